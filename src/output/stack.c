#include "output/stack.h"

#include <sys/param.h>

#include "output/escape.h"

#define SYMBOL_WIDTH 50
#define INDENT_MAX 1024

void write_stack(struct writer *writer, const struct stack *stack, size_t indent)
{
	write_text(writer, "\n");
	for (size_t i = 0; i < stack->count; i++) {
		const char *text = stack->frames[i]->text;
		write_repeated(writer, ' ', MIN(indent, INDENT_MAX));
		write_escaped(writer, text, strlen(text), ESCAPE_CONTROLS, 0);
		write_text(writer, "\n");
	}
}

void write_frames(struct writer *writer, const struct value *value, struct optional_number indent)
{
	if (value->type.kind == VALUE_STACK) {
		write_stack(writer, value->stack,
		            indent.is_set ? indent.value : STACK_INDENT_DEFAULT);
		return;
	}
	write_text(writer, "  ");
	write_escaped(writer, value->text, value->length, ESCAPE_CONTROLS, -SYMBOL_WIDTH);
}

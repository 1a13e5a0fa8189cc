/* Gives the words of stacks and symbols their names. In keys, frames that read the same are one
 * struct frame, so that rows merge by name. */
#include <inttypes.h>
#include <stddef.h>

#include "consume/internal.h"

static void spell_interpreted(struct buffer *text, const struct frame_name *name)
{
	buffer_printf(text, "%s", name->function);
	if (!name->source_file || !*name->source_file)
		return;
	buffer_printf(text, " (%s", name->source_file);
	if (name->line)
		buffer_printf(text, ":%" PRIu32, name->line);
	buffer_printf(text, ")");
}

static void spell_code(struct buffer *text, const struct frame_name *name, bool is_whole_function)
{
	if (name->module)
		buffer_printf(text, "%s`", name->module);
	if (!name->function) {
		buffer_printf(text, "0x%" PRIx64,
		              is_whole_function && name->module ? name->function_address
		                                                : name->address);
		return;
	}
	buffer_printf(text, "%s%s", name->function,
	              name->is_cold && !is_whole_function ? ".cold" : "");
	if (name->offset && !is_whole_function)
		buffer_printf(text, "+0x%" PRIx64, name->offset);
}

static void spell(struct buffer *text, const struct frame_name *name, enum value_kind kind)
{
	text->size = 0;
	if (name->kind == NAME_INTERPRETED)
		spell_interpreted(text, name);
	else if (kind == VALUE_MODULE && name->kind != NAME_UNKNOWN)
		buffer_printf(text, "%s", name->module ? name->module : GENERATED_MODULE);
	else
		spell_code(text, name, kind == VALUE_FUNCTION);
}

static struct frame *keep_frame(struct arena *arena, const struct frame_name *name,
                                struct buffer *text)
{
	struct frame *frame = arena_new(arena, struct frame);
	*frame = (struct frame){ *name, arena_strdup(arena, buffer_text(text)) };
	return frame;
}

static struct frame *share_frame(struct frame_book *book, const struct frame_name *name)
{
	struct frame *frame =
		map_get(&book->by_text, buffer_text(&book->text), book->text.size + 1);
	if (!frame) {
		frame = keep_frame(&book->lasting, name, &book->text);
		map_put(&book->by_text, book->text.bytes, book->text.size + 1, frame);
	}
	return frame;
}

/* Interpreted frames may follow it. */
static const struct frame *last_native_frame(const struct stack *stack)
{
	size_t last = stack->count - 1;
	while (last && stack->frames[last]->name.kind == NAME_INTERPRETED)
		last--;
	return stack->frames[last];
}

static void advise_on_cut(struct consumer *consumer, const struct stack *stack)
{
	bool *has_advised = &consumer->book.has_advised[stack->cut];
	bool is_unasked = stack->cut == STACK_TOO_DEEP ? stack->count == STACK_FRAMES_DEFAULT
	                                               : stack->cut && stack->count;
	if (*has_advised || !is_unasked)
		return;
	*has_advised = true;
	if (stack->cut == STACK_TOO_DEEP)
		report(consumer,
		       "a stack was cut at %d frames; -x ustackframes and -x jstackframes allow up "
		       "to %d",
		       STACK_FRAMES_DEFAULT, STACK_FRAMES_MAX);
	else if (stack->cut == STACK_TORN)
		report(consumer, "a stack lacks interpreted frames, which its interpreter was "
		                 "changing at that instant");
	else
		report(consumer,
		       "a stack ends early at %.512s, whose caller cannot be found; code needs "
		       "unwind tables or frame pointers",
		       last_native_frame(stack)->text);
}

/* Takes the marks off the end, and returns how many frames are left. */
static size_t read_marks(const uint64_t *words, size_t count, uint64_t *image, enum stack_cut *cut)
{
	if (count && frame_kind(words[count - 1]) == FRAME_IMAGE)
		*image = frame_payload(words[--count]);
	if (count && frame_kind(words[count - 1]) == FRAME_CUT) {
		uint64_t reason = frame_payload(words[--count]);
		*cut = reason == STACK_TOO_DEEP || reason == STACK_TORN ? reason : STACK_UNWALKABLE;
	}
	return count;
}

size_t stack_size(size_t frame_count)
{
	return offsetof(struct stack, frames) + frame_count * sizeof(struct frame *);
}

void value_set_stack(struct value *value, const struct stack *stack)
{
	value->stack = stack;
	value->text = value->type.kind != VALUE_STACK && stack->count ? stack->frames[0]->text : "";
	value->length = strlen(value->text);
}

/* Keys repeat their words. Only generated code may get another name later. */
static const struct frame *name_word(struct consumer *consumer, uint64_t word, uint64_t image,
                                     enum value_kind kind, bool is_key)
{
	struct frame_book *book = &consumer->book;
	const uint64_t use[] = { word, kind };
	struct frame *frame = is_key ? map_get(&book->by_word, use, sizeof use) : NULL;
	if (frame)
		return frame;
	struct frame_name name = { .address = frame_payload(word) };
	if (consumer->options.name_frame)
		consumer->options.name_frame(consumer->options.argument, word, image, &name);
	spell(&book->text, &name, kind);
	if (!is_key)
		return keep_frame(&book->passing, &name, &book->text);
	frame = share_frame(book, &name);
	if (frame_kind(word) != FRAME_ADDRESS && name.kind != NAME_UNKNOWN)
		map_put(&book->by_word, use, sizeof use, frame);
	return frame;
}

void frames_name(struct consumer *consumer, struct value *value, bool is_key)
{
	struct frame_book *book = &consumer->book;
	const uint64_t *words = (const uint64_t *)(const void *)value->text;
	uint64_t image = 0;
	enum stack_cut cut = STACK_WHOLE;
	size_t count = read_marks(words, value->length / sizeof *words, &image, &cut);

	struct stack *stack = arena_alloc(&book->passing, stack_size(count));
	stack->count = count;
	stack->cut = cut;
	for (size_t i = 0; i < count; i++)
		stack->frames[i] = name_word(consumer, words[i], image, value->type.kind, is_key);
	advise_on_cut(consumer, stack);
	value_set_stack(value, stack);
}

void frames_release(struct consumer *consumer)
{
	if (consumer->book.passing.size)
		arena_deinit(&consumer->book.passing);
}

void frames_deinit(struct consumer *consumer)
{
	struct frame_book *book = &consumer->book;
	map_deinit(&book->by_text);
	map_deinit(&book->by_word);
	arena_deinit(&book->lasting);
	arena_deinit(&book->passing);
	buffer_deinit(&book->text);
}

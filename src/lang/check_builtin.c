/* The built-in variables that have rules of their own, and what built-ins need from a firing. */
#include <string.h>

#include "abi/area.h"
#include "lang/argument.h"
#include "lang/symbol.h"

static const struct {
	const char *name, *instead;
} kernel_variables[] = {
	{ "caller", "; ucaller is the caller in the program" },
	{ "chip", "" },
	{ "curthread", "; tid, curpsinfo and curlwpsinfo describe the thread" },
	{ "ipl", "" },
	{ "lgrp", "" },
	{ "stackdepth", "" },
};

void refuse_kernel_variable(struct compiler *compiler, const struct syntax *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(kernel_variables); i++)
		if (strcmp(kernel_variables[i].name, name->text) == 0)
			fail(compiler, name->position, TAG_UNSUPPORTED,
			     "%s exists only in the kernel, and dscope traces processes%s",
			     name->text, kernel_variables[i].instead);
}

static bool is_global(const struct syntax *syntax, const char *name)
{
	return syntax->kind == SYNTAX_NAME && syntax->scope == SCOPE_GLOBAL &&
	       strcmp(syntax->text, name) == 0;
}

void refuse_whole_array(struct compiler *compiler, const struct syntax *name)
{
	if (is_global(name, "args") || is_global(name, "uregs"))
		fail(compiler, name->position, "D_IDENT_BADREF",
		     "%s can only be read, and only with an index: %s[0]", name->text, name->text);
}

static bool is_element_of(const struct syntax *syntax, const char *array)
{
	return syntax->kind == SYNTAX_INDEX && is_global(syntax->operands.items[0], array);
}

static int64_t constant_index(struct compiler *compiler, const struct syntax *element)
{
	const char *array = element->operands.items[0]->text;
	if (element->operands.count != 2)
		fail(compiler, element->position, "D_PROTO_LEN",
		     "%s[ ] prototype mismatch: %zu keys passed, 1 expected", array,
		     element->operands.count - 1);
	const struct node *index = check_expression(compiler, element->operands.items[1]);
	if (index->kind != NODE_INTEGER || !type_is_integer(index->type))
		fail(compiler, index->position, "D_PROTO_ARG",
		     "%s[ ] takes an integer constant as its index", array);
	return (int64_t)index->value;
}

/* `second` may be NULL, and `first` too. */
static struct syntax *make_syntax(struct compiler *compiler, const struct syntax *at,
                                  enum syntax_kind kind, const char *text,
                                  const struct syntax *first, const struct syntax *second)
{
	struct syntax *syntax = arena_new(&compiler->arena, struct syntax);
	*syntax = (struct syntax){
		.kind = kind, .height = at->height, .position = at->position, .text = text
	};
	if (first)
		list_push(compiler, &syntax->operands, first);
	if (second)
		list_push(compiler, &syntax->operands, second);
	return syntax;
}

static const struct syntax *make_cast(struct compiler *compiler, const struct syntax *value,
                                      const struct type *type)
{
	struct syntax *cast = make_syntax(compiler, value, SYNTAX_CAST, NULL, value, NULL);
	cast->type = type;
	return cast;
}

static const struct syntax *make_element(struct compiler *compiler, const char *array,
                                         const struct syntax *key)
{
	return make_syntax(compiler, key, SYNTAX_INDEX, NULL,
	                   make_syntax(compiler, key, SYNTAX_NAME, array, NULL, NULL), key);
}

static const struct syntax *expand_declared(struct compiler *compiler, const struct syntax *word,
                                            struct argument argument)
{
	if (type_is_float(argument.passed) && argument.passed->size <= sizeof(uint64_t) &&
	    type_equal(argument.passed, argument.shown)) {
		struct syntax *number = make_syntax(compiler, word, SYNTAX_BITS, NULL, word, NULL);
		number->type = argument.shown;
		return number;
	}
	if (!type_is_scalar(argument.passed) && !type_is_string(argument.passed))
		fail(compiler, word->position, "D_ARGS_TYPE",
		     "args[ ] cannot yield a value of type %s; %s holds its first 8 bytes",
		     argument.passed->name, word->text);
	const struct syntax *passed = make_cast(compiler, word, argument.passed);
	const struct type *shown = argument.shown;
	if (type_equal(argument.passed, shown))
		return passed;
	if (!type_is_record(type_is_pointer(shown) ? shown->pointee : shown))
		return make_cast(compiler, passed, shown);
	struct syntax *translation = make_syntax(compiler, word, SYNTAX_XLATE, NULL, passed, NULL);
	translation->type = shown;
	return translation;
}

static const struct syntax *expand_argument(struct compiler *compiler, const struct syntax *element)
{
	struct argument argument =
		clause_argument(compiler, element, constant_index(compiler, element));
	const struct syntax *word =
		make_syntax(compiler, element, SYNTAX_NAME,
	                    arena_printf(&compiler->arena, "arg%u", argument.source), NULL, NULL);
	if (argument.passed)
		return expand_declared(compiler, word, argument);
	switch (argument.type) {
	case ARGUMENT_INT:
		return make_cast(compiler, word, &type_int);
	case ARGUMENT_UINT64:
		return make_cast(compiler, word, &type_uint64);
	case ARGUMENT_UINT:
		return make_cast(compiler, word, &type_uint);
	case ARGUMENT_CHARS:
		return make_cast(compiler, word, &type_char_pointer);
	case ARGUMENT_STRING:
		return make_syntax(compiler, element, SYNTAX_CALL, "copyinstr", word, NULL);
	case ARGUMENT_PROCESS:
		return make_element(compiler, "__psinfo", word);
	case ARGUMENT_THREAD:
		return make_element(compiler, "__lwpsinfo", word);
	case ARGUMENT_SIGNAL_INFO:
		return make_cast(compiler, word,
		                 type_pointer_to(&compiler->arena, type_named(compiler, "siginfo_t",
		                                                              element->position)));
	case ARGUMENT_POINTER:
		return make_cast(compiler, word, &type_void_pointer);
	default:
		return make_cast(compiler, word, &type_int64);
	}
}

void refuse_undeclared_pointer(struct compiler *compiler, const struct syntax *selector)
{
	const struct syntax *element = selector->operands.items[0];
	if (!is_element_of(element, "args"))
		return;
	int64_t index = constant_index(compiler, element);
	if (clause_argument(compiler, element, index).is_undeclared)
		fail(compiler, selector->position,
		     selector->kind != SYNTAX_MEMBER ? "D_DEREF_NONPTR"
		     : selector->op == TOKEN_DOT     ? "D_OP_SOU"
		                                     : "D_OP_PTR",
		     "the type of args[%d] is not known, since no module that is loaded at the "
		     "start "
		     "declares it; cast arg%d, or give the provider's .d file with -s or #include",
		     (int)index, (int)index);
}

static const struct syntax *expand_register(struct compiler *compiler, const struct syntax *element)
{
	int64_t index = constant_index(compiler, element);
	if (index < 0 || index >= UREG_COUNT)
		fail(compiler, element->position, "D_UNKNOWN",
		     "uregs[ ] has no index %lld; use a name such as R_PC or R_RAX",
		     (long long)index);
	return make_syntax(compiler, element, SYNTAX_CALL, "__uregs", element->operands.items[1],
	                   NULL);
}

const struct syntax *expand_builtin_element(struct compiler *compiler, const struct syntax *syntax)
{
	if (is_element_of(syntax, "args"))
		return expand_argument(compiler, syntax);
	return is_element_of(syntax, "uregs") ? expand_register(compiler, syntax) : syntax;
}

static uint64_t bit_of_first_operand(const struct node *call)
{
	const struct node *first = call->operands[0];
	return first->kind == NODE_INTEGER && first->value < 64 ? (uint64_t)1 << first->value
	                                                        : UINT64_MAX;
}

static void note_call(struct usage *usage, const struct node *call)
{
	enum routine_id id = call->call.routine->id;
	if (id == ROUTINE_FACT || id == ROUTINE_FACT_TEXT)
		usage->facts |= bit_of_first_operand(call);
	if (id == ROUTINE_PROGENYOF)
		usage->facts |= FACT_BIT(FACT_ANCESTORS);
	usage->walks_stack |= id == ROUTINE_USTACK || id == ROUTINE_JSTACK;
	if (id == ROUTINE_UREGS)
		usage->registers |= (uint32_t)bit_of_first_operand(call);
}

void note_builtin_usage(struct usage *usage, const struct node *node)
{
	static const uint64_t facts[] = {
		[BUILTIN_PPID] = FACT_BIT(FACT_PPID),
		[BUILTIN_UID] = FACT_BIT(FACT_UID),
		[BUILTIN_GID] = FACT_BIT(FACT_GID),
		[BUILTIN_VTIMESTAMP] = FACT_BIT(FACT_CPU_TIME),
	};
	if (node->kind == NODE_CALL)
		note_call(usage, node);
	if (node->kind == NODE_BUILTIN && node->builtin->id < ARRAY_LENGTH(facts))
		usage->facts |= facts[node->builtin->id];
	if (node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_UCALLER)
		usage->uses_caller = true;
	if (node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_UTAG)
		usage->uses_tag = true;
	if (node->kind == NODE_BUILTIN && node->builtin->id == BUILTIN_USTACKDEPTH)
		usage->walks_stack = true;
	if (usage->uses_caller || usage->walks_stack || usage->uses_tag ||
	    usage->facts & FACT_BIT(FACT_ARGS))
		usage->reads_memory = true;
}

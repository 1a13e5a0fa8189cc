/* Checks calls against the rows of ROUTINES. */
#include <string.h>

#include "base/alloc.h"
#include "lang/call_checkers.h"
#include "lang/hint.h"

const struct routine *resolve_routine(struct compiler *compiler, const struct syntax *call)
{
	const struct routine *routine = routine_in_version(compiler, call->text);
	if (routine)
		return routine;
	if (builtin_find(call->text) || variable_find(compiler, SCOPE_GLOBAL, call->text))
		fail(compiler, call->position, "D_FUNC_IDKIND",
		     "variable '%s' may not be referenced as a function", call->text);
	reject_refused_routine(compiler, call);
	fail(compiler, call->position, "D_FUNC_UNDEF", "undefined function name: %s%s", call->text,
	     hint_routine(compiler, call->text));
}

void fail_argument(struct compiler *compiler, const struct syntax *call, size_t index,
                   const char *tag, const char *wanted, const struct type *found)
{
	fail(compiler, call->operands.items[index]->position, tag,
	     "%s( ) argument #%zu is incompatible with prototype: expected %s, got %s", call->text,
	     index + 1, wanted, found->name);
}

void check_argument_count(struct compiler *compiler, const struct syntax *call, size_t least,
                          size_t most)
{
	size_t count = call->operands.count;
	if (count >= least && count <= most)
		return;
	const char *bound = count < least ? "at least " : "at most ";
	fail(compiler, call->position, "D_PROTO_LEN",
	     "%s( ) prototype mismatch: %zu arg%s passed, %s%zu expected", call->text, count,
	     plural(count), least == most ? "" : bound, count < least ? least : most);
}

static const struct type *parameter_type(char letter)
{
	switch (letter) {
	case 'i':
	case 'b':
		return &type_int;
	case 'l':
		return &type_int64;
	case 'a':
	case 'm':
		return &type_uintptr;
	case 'p':
		return &type_void_pointer;
	case 's':
	case 'S':
		return &type_string;
	default:
		return &type_size;
	}
}

static bool fits_parameter(const struct routine *routine, char letter, const struct node *value)
{
	const struct type *type = value->type;
	if (letter == 'm')
		return type_is_value(type) || type_is_array(type);
	if (letter == 'a')
		return type_is_scalar(type) || type_is_array(type);
	if (routine->class == ROUTINE_CLASS_AGGREGATING)
		return type_is_scalar(type);
	if (letter == 'p' && type_is_string(type))
		return false;
	if (type_is_string(parameter_type(letter)) && type_equal(type, &type_void_pointer))
		return true;
	return is_assignable(parameter_type(letter), value);
}

static const char *mismatch_tag(const struct routine *routine, size_t index)
{
	if (index == 0 && routine->class == ROUTINE_CLASS_AGGREGATING)
		return "D_AGG_SCALAR";
	return index == 0 && routine->id == ROUTINE_TRACEMEM ? "D_TRACEMEM_ADDR" : "D_PROTO_ARG";
}

static const struct node *convert_argument(struct compiler *compiler, const struct routine *routine,
                                           const struct syntax *call, size_t index,
                                           const struct node *value)
{
	char letter = routine_parameter(routine, index);
	const struct type *type = parameter_type(letter);
	if (!fits_parameter(routine, letter, value))
		fail_argument(compiler, call, index, mismatch_tag(routine, index), type->name,
		              value->type);
	if (letter == 'n' && (value->kind != NODE_INTEGER || (int64_t)value->value <= 0))
		fail(compiler, value->position, "D_TRACEMEM_SIZE",
		     "%s( ) argument #%zu must be a non-zero positive integral constant expression",
		     call->text, index + 1);
	return node_convert(compiler, value, type);
}

void convert_arguments(struct compiler *compiler, const struct routine *routine,
                       const struct syntax *call, const struct node **arguments)
{
	for (size_t i = 0; i < call->operands.count; i++)
		arguments[i] = convert_argument(compiler, routine, call, i, arguments[i]);
}

const struct node **check_arguments(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call)
{
	const char *letters = routine->parameters;
	size_t required = strcspn(letters, "|");
	check_argument_count(compiler, call, required,
	                     strlen(letters) - (letters[required] == '|'));
	const struct node **arguments = check_operands(compiler, call, 0);
	convert_arguments(compiler, routine, call, arguments);
	return arguments;
}

struct node *node_call(struct compiler *compiler, const struct routine *routine,
                       struct position position, const struct node *const *arguments, size_t count)
{
	struct node *node =
		node_create(compiler, NODE_CALL, routine->result, position, arguments, count);
	node->call.routine = routine;
	return node;
}

const struct node *check_plain_call(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call)
{
	const struct node **arguments = check_arguments(compiler, routine, call);
	if (routine->class == ROUTINE_CLASS_AGGREGATING)
		fail(compiler, call->position, "D_CG_EXPR",
		     "%s( ) may only be assigned to an aggregation, as in @name = %s(...)",
		     call->text, call->text);
	return node_call(compiler, routine, call->position, arguments, call->operands.count);
}

const struct node *check_call(struct compiler *compiler, const struct syntax *call)
{
	static call_checker *const checkers[] = {
#define X(id, checker) [ROUTINE_##id] = (checker),
		CALL_CHECKERS(X)
#undef X
	};
	const struct routine *routine = resolve_routine(compiler, call);
	if (routine->id < ARRAY_LENGTH(checkers) && checkers[routine->id])
		return checkers[routine->id](compiler, routine, call);
	return check_plain_call(compiler, routine, call);
}

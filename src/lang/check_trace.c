/* The actions that show a value without a format: trace and print. */
#include <string.h>

#include "lang/call_checkers.h"

static const struct node *only_argument(struct compiler *compiler, const struct syntax *call)
{
	check_argument_count(compiler, call, 1, 1);
	return check_expression(compiler, call->operands.items[0]);
}

const struct node *check_trace(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	const struct node *value = only_argument(compiler, call);
	bool is_void = value->type->kind == TYPE_VOID;
	if (!type_is_recordable(value->type))
		fail(compiler, value->position, is_void ? "D_TRACE_VOID" : "D_TRACE_DYN",
		     "%s( ) may not be applied to %s", call->text,
		     is_void ? "a void expression" : "an aggregation; use printa( )");
	return node_call(compiler, routine, call->position, &value, 1);
}

struct describer {
	struct compiler *compiler;
	struct position position;
};

static const struct shown_type *describe(struct describer *describer, const struct type *type,
                                         unsigned depth);

static const struct shown_type *describe_part(struct describer *describer, struct shown_type *whole,
                                              const struct type *type, unsigned depth)
{
	const struct shown_type *part =
		depth + 1 < PRINT_DEPTH_MAX ? describe(describer, type, depth + 1) : NULL;
	if (!part || part->height == PRINT_DEPTH_MAX)
		fail(describer->compiler, describer->position, "D_PRINT_SIZE",
		     "print( ) cannot show a type that is nested more than %d deep",
		     PRINT_DEPTH_MAX);
	if (part->height >= whole->height)
		whole->height = part->height + 1;
	return part;
}

static void describe_members(struct describer *describer, struct shown_type *shown,
                             const struct record_body *record, unsigned depth)
{
	struct shown_member *members =
		arena_alloc(&describer->compiler->arena, record->member_count * sizeof *members);
	for (size_t i = 0; i < record->member_count; i++) {
		const struct member *member = &record->members[i];
		members[i] = (struct shown_member){
			member->name, describe_part(describer, shown, member->type, depth),
			member->offset, member->bit_offset, member->bit_width
		};
	}
	shown->members = members;
	shown->count = record->member_count;
}

static void describe_constants(struct arena *arena, struct shown_type *shown,
                               const struct enumeration *enumeration)
{
	struct shown_constant *constants =
		arena_alloc(arena, enumeration->count * sizeof *constants);
	for (size_t i = 0; i < enumeration->count; i++)
		constants[i] = (struct shown_constant){ enumeration->items[i].name,
			                                enumeration->items[i].value };
	shown->constants = constants;
	shown->count = enumeration->count;
}

static enum shown_kind kind_of(const struct type *type)
{
	static const enum shown_kind kinds[] = {
		[TYPE_INTEGER] = SHOWN_INTEGER, [TYPE_POINTER] = SHOWN_POINTER,
		[TYPE_FLOAT] = SHOWN_FLOAT,     [TYPE_STRING] = SHOWN_STRING,
		[TYPE_ARRAY] = SHOWN_ARRAY,     [TYPE_STRUCT] = SHOWN_RECORD,
		[TYPE_UNION] = SHOWN_RECORD,
	};
	return strcmp(type->name, "char") == 0 ? SHOWN_CHARACTER : kinds[type->kind];
}

static const char *name_of(const struct type *type)
{
	if (!type_is_record(type) || !strchr(type->name, '{'))
		return type->name;
	return type->kind == TYPE_UNION ? "union" : "struct";
}

/* Each type once: members that share one could otherwise double the work at each level. */
static const struct shown_type *describe(struct describer *describer, const struct type *type,
                                         unsigned depth)
{
	struct compiler *compiler = describer->compiler;
	uintptr_t key = (uintptr_t)type;
	struct shown_type *shown = map_get(&compiler->shown_types, &key, sizeof key);
	if (shown)
		return shown;
	shown = arena_new(&compiler->arena, struct shown_type);
	*shown = (struct shown_type){ .kind = kind_of(type),
		                      .name = name_of(type),
		                      .size = type->size,
		                      .height = 1,
		                      .is_signed = type->is_signed,
		                      .count = type->length };
	if (type_is_record(type))
		describe_members(describer, shown, type->record, depth);
	else if (type_is_array(type))
		shown->element = describe_part(describer, shown, type->element, depth);
	else if (type->enumeration)
		describe_constants(&compiler->arena, shown, type->enumeration);
	map_put(&compiler->shown_types, &key, sizeof key, shown);
	return shown;
}

/* Oracle's print takes a pointer, and illumos's the struct or array itself. */
const struct node *check_print(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	const struct node *value = only_argument(compiler, call);
	const struct type *type = value->type;
	if (type_is_composite(type))
		value = node_address(compiler, value);
	else if (type_is_pointer(type))
		type = type->pointee;
	else
		fail_argument(compiler, call, 0, "D_PROTO_ARG", "a pointer, a struct or an array",
		              type);
	if (!type->size)
		fail(compiler, value->position, "D_PRINT_SIZE",
		     "print( ) cannot show %s, which has no size", type->name);
	struct node *node = node_call(compiler, routine, call->position, &value, 1);
	node->call.shown = describe(&(struct describer){ compiler, value->position }, type, 0);
	return node;
}

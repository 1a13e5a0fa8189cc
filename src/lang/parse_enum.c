/* Enums, and their constants. */
#include "lang/check.h"
#include "lang/declaration.h"

const struct type *enum_create(struct arena *arena, const char *name)
{
	struct type type = type_int;
	type.enumeration = arena_new(arena, struct enumeration);
	return type_alias(arena, &type, name);
}

/* In D a constant must fit an int. Headers also have masks, such as 1u << 31 and 0xffffffff. */
static int64_t parse_value(struct parser *parser, const char *name, bool *is_mask)
{
	const struct syntax *syntax = parse_conditional(parser);
	const struct node *node = check_constant(parser->compiler, syntax);
	if (node->kind != NODE_INTEGER || !type_is_integer(node->type))
		fail(parser->compiler, syntax->position, "D_DECL_ENCONST",
		     "enumerator '%s' must be assigned to an integral constant expression", name);
	bool is_decimal = syntax->kind == SYNTAX_NUMBER &&
	                  syntax->position.source->text[syntax->position.offset] != '0';
	*is_mask = !is_decimal && (!node->type->is_signed || (int64_t)node->value >= 0);
	return (int64_t)node->value;
}

static const struct type *constant_type(int64_t value)
{
	if (value == (int32_t)value)
		return &type_int;
	return value == (uint32_t)value ? &type_uint : &type_ulong;
}

/* enumerator: name [ '=' constant ]. `start` is where its enum's body starts. */
static struct enumerator parse_enumerator(struct parser *parser, int64_t value,
                                          struct position start)
{
	struct compiler *compiler = parser->compiler;
	struct token name = expect(parser, TOKEN_NAME);
	bool is_mask = false;
	parse_attributes(parser, &(struct attributes){ 0 });
	if (take_if(parser, TOKEN_ASSIGN))
		value = parse_value(parser, name.text, &is_mask);
	const struct type *type = constant_type(value);
	if (type != &type_int && !is_mask)
		fail(compiler, name.position, "D_DECL_ENOFLOW",
		     "enumerator '%s' value does not fit an int", name.text);
	const struct symbol *earlier = symbol_find_declared(compiler, name.text, name.position);
	if (earlier && earlier->position.source == start.source &&
	    earlier->position.offset >= start.offset)
		fail(compiler, name.position, "D_UNKNOWN",
		     "failed to define enumerator '%s': Duplicate member name", name.text);
	symbol_declare(compiler, &(struct symbol){ SYMBOL_ENUMERATOR, name.text, name.position,
	                                           type, .value = value });
	return (struct enumerator){ name.text, value };
}

static bool holds_constants(const struct type *type)
{
	for (size_t i = 0; i < type->enumeration->count; i++) {
		uint64_t value = type->enumeration->items[i].value;
		if (type_wrap(type, value) != value)
			return false;
	}
	return true;
}

/* An enum is an int, unless it is packed or has masks that an int cannot hold. */
static void fit_constants(struct type *type, const struct attributes *attributes)
{
	if (attributes->is_packed || attributes->integer_size)
		type->size = attributes->integer_size ? attributes->integer_size : 1;
	while (!holds_constants(type)) {
		if (!type->is_signed)
			type->size *= 2;
		type->is_signed = !type->is_signed;
	}
	type->alignment = type->size;
}

/* enum-body: enumerator { ',' enumerator } [ ',' ] '}' attributes */
void parse_enum_body(struct parser *parser, const struct type *type, struct attributes *attributes)
{
	struct position start = peek(parser)->position;
	VEC(struct enumerator) items = { 0 };
	uint64_t next = 0;
	do {
		list_push(parser->compiler, &items, parse_enumerator(parser, (int64_t)next, start));
		next = (uint64_t)items.items[items.count - 1].value + 1;
	} while (take_if(parser, TOKEN_COMMA) && peek(parser)->kind != TOKEN_CLOSE_BRACE);
	expect(parser, TOKEN_CLOSE_BRACE);
	parse_attributes(parser, attributes);
	*type->enumeration = (struct enumeration){ items.items, items.count };
	fit_constants((struct type *)type, attributes);
}

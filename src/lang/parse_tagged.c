/* Tags, and the bodies of structs and unions. */
#include <string.h>

#include "lang/check.h"
#include "lang/declaration.h"

#define MEMBERS_MAX 4096

/* A member as written. Its place is known only after the '}', which attributes may follow. */
struct field {
	struct member member;
	bool is_bit_field;
	struct attributes attributes;
	struct position position;
};

struct fields {
	VEC(struct field) list;
	VEC(const char *) names; /* those in unnamed members too */
};

static void claim_names(struct compiler *compiler, struct fields *fields,
                        const struct member *member, struct position position)
{
	if (!member->name) {
		const struct record_body *inner = member->type->record;
		for (size_t i = 0; inner && i < inner->member_count; i++)
			claim_names(compiler, fields, &inner->members[i], position);
		return;
	}
	vec_for_each(name, &fields->names)
		if (strcmp(*name, member->name) == 0)
			fail(compiler, position, "D_UNKNOWN",
			     "failed to define member '%s': Duplicate member name", member->name);
	if (fields->names.count == MEMBERS_MAX)
		fail(compiler, position, "D_SYNTAX",
		     "a struct or union may have at most %d members", MEMBERS_MAX);
	list_push(compiler, &fields->names, member->name);
}

static void add_field(struct compiler *compiler, struct fields *fields, struct field field)
{
	struct member *member = &field.member;
	member->type = object_type(compiler, member->type, member->name, field.position);
	claim_names(compiler, fields, member, field.position);
	list_push(compiler, &fields->list, field);
}

static uint8_t parse_bit_width(struct parser *parser, const struct declarator *declarator)
{
	struct compiler *compiler = parser->compiler;
	const char *name = declarator->name ? declarator->name : "(anonymous)";
	const struct node *width = check_constant(compiler, parse_conditional(parser));
	if (width->kind != NODE_INTEGER || (int64_t)width->value < (declarator->name ? 1 : 0))
		fail(compiler, width->position, "D_DECL_BFCONST",
		     "positive integral constant expression expected as bit-field size");
	if (!type_is_integer(declarator->type))
		fail(compiler, declarator->position, "D_DECL_BFTYPE",
		     "invalid type for bit-field: %s", name);
	if (width->value > 8 * (uint64_t)declarator->type->size)
		fail(compiler, width->position, "D_DECL_BFSIZE", "bit-field too big for type: %s",
		     name);
	return width->value;
}

/* An enum that has no negative constant needs no sign bit. */
static const struct type *bit_field_type(struct arena *arena, const struct type *declared)
{
	if (!declared->enumeration)
		return declared;
	struct type type = *declared;
	type.is_signed = false;
	for (size_t i = 0; i < type.enumeration->count; i++)
		type.is_signed |= type.enumeration->items[i].value < 0;
	return type_alias(arena, &type, type.name);
}

/* field: declarator | [ declarator ] ':' constant */
static struct field parse_field(struct parser *parser, const struct specifiers *specifiers)
{
	enum naming naming = peek(parser)->kind == TOKEN_COLON ? NAME_FORBIDDEN : NAME_OF_MEMBER;
	struct declarator declarator = parse_declarator(parser, specifiers, naming);
	reject_keys(parser->compiler, &declarator);
	struct field field = {
		.member = { .name = declarator.name, .type = declarator.type },
		.is_bit_field = take_if(parser, TOKEN_COLON),
		.attributes = declarator.attributes,
		.position = declarator.position,
	};
	if (field.is_bit_field) {
		field.member.bit_width = parse_bit_width(parser, &declarator);
		field.member.type = bit_field_type(&parser->compiler->arena, declarator.type);
	}
	parse_attributes(parser, &field.attributes);
	return field;
}

/* fields: specifiers [ field { ',' field } ] ';' */
static void parse_fields(struct parser *parser, struct fields *fields)
{
	struct specifiers specifiers = parse_specifiers(parser, false);
	if (!specifiers.has_tag || peek(parser)->kind != TOKEN_SEMICOLON) {
		do
			add_field(parser->compiler, fields, parse_field(parser, &specifiers));
		while (take_if(parser, TOKEN_COMMA));
	} else if (specifiers.is_anonymous_tag && type_is_record(specifiers.type)) {
		struct field unnamed = { .member.type = specifiers.type,
			                 .position = specifiers.position };
		add_field(parser->compiler, fields, unnamed);
	}
	expect(parser, TOKEN_SEMICOLON);
}

static void place_field(struct compiler *compiler, struct record_layout *layout,
                        struct field *field, bool is_packed)
{
	uint32_t packing = field->position.source->is_predefined ? 0 : compiler->packing;
	is_packed |= field->attributes.is_packed;
	if (field->is_bit_field && (is_packed || packing))
		fail(compiler, field->position, TAG_UNSUPPORTED,
		     "dscope does not support packed bit-fields");
	uint32_t alignment = is_packed ? 1 : field->member.type->alignment;
	if (field->attributes.alignment > alignment)
		alignment = field->attributes.alignment;
	if (packing && alignment > packing)
		alignment = packing;
	if (field->is_bit_field)
		record_place_bits(layout, &field->member);
	else
		record_place(layout, &field->member, alignment);
	if (layout->bits / 8 > TYPE_SIZE_MAX)
		fail(compiler, field->position, "D_DECL_ARRBIG",
		     "%s is too big: a type may take at most %u MiB", layout->type->name,
		     TYPE_SIZE_MAX >> 20);
}

static void lay_out(struct compiler *compiler, const struct type *type, struct fields *fields,
                    const struct attributes *attributes)
{
	struct record_layout layout = { .type = type, .alignment = attributes->alignment };
	VEC(struct member) members = { 0 };
	unsigned depth = 0;
	vec_for_each(field, &fields->list) {
		place_field(compiler, &layout, field, attributes->is_packed);
		if (field->member.name || !field->is_bit_field)
			list_push(compiler, &members, field->member);
		if (type_depth(field->member.type) > depth)
			depth = type_depth(field->member.type);
	}
	record_complete(&layout, members.items, members.count);
	type->record->depth = depth + 1;
}

static void reject_second_body(struct compiler *compiler, const struct type *type,
                               struct position position)
{
	if (type->enumeration ? type->enumeration->count > 0 : !type_is_incomplete(type))
		fail(compiler, position, "D_DECL_TYPERED", "type redeclared: %s", type->name);
}

/* record-body: { fields | ';' } '}' attributes */
static void parse_record_body(struct parser *parser, const struct type *type,
                              struct attributes *attributes)
{
	struct position position = peek(parser)->position;
	struct fields fields = { 0 };
	while (!take_if(parser, TOKEN_CLOSE_BRACE))
		if (!take_if(parser, TOKEN_SEMICOLON))
			parse_fields(parser, &fields);
	parse_attributes(parser, attributes);
	reject_second_body(parser->compiler, type, position); /* one may be among the members */
	lay_out(parser->compiler, type, &fields, attributes);
}

static const struct type *tagged_create(struct arena *arena, enum token_kind keyword,
                                        const char *name)
{
	if (keyword != TOKEN_ENUM)
		return type_record(arena, keyword == TOKEN_STRUCT ? TYPE_STRUCT : TYPE_UNION, name);
	return enum_create(arena, name);
}

/* The type of a tag, which its first mention declares. */
static const struct type *parse_tag(struct parser *parser, enum token_kind keyword)
{
	struct compiler *compiler = parser->compiler;
	struct token tag = expect(parser, TOKEN_NAME);
	const char *name =
		arena_printf(&compiler->arena, "%s %s", token_spelling(keyword), tag.text);
	enum token_kind next = peek(parser)->kind;
	const struct symbol *earlier = next == TOKEN_OPEN_BRACE || next == TOKEN_SEMICOLON
	                                       ? symbol_find_declared(compiler, name, tag.position)
	                                       : symbol_find(compiler, name, tag.position);
	if (earlier)
		return earlier->type;
	const struct type *type = tagged_create(&compiler->arena, keyword, name);
	symbol_declare(compiler, &(struct symbol){ SYMBOL_TYPE, name, tag.position, .type = type });
	return type;
}

/* tagged: ( 'struct' | 'union' | 'enum' ) attributes ( name | [ name ] '{' body ) */
const struct type *parse_tagged(struct parser *parser, struct specifiers *specifiers)
{
	struct arena *arena = &parser->compiler->arena;
	struct token keyword = take(parser);
	struct attributes attributes = { 0 };
	parse_attributes(parser, &attributes);
	specifiers->has_tag = true;
	specifiers->is_anonymous_tag = peek(parser)->kind == TOKEN_OPEN_BRACE;
	const struct type *type =
		specifiers->is_anonymous_tag
			? tagged_create(arena, keyword.kind,
	                                arena_printf(arena, "%s {...}", keyword.text))
			: parse_tag(parser, keyword.kind);
	if (!take_if(parser, TOKEN_OPEN_BRACE))
		return type;
	reject_second_body(parser->compiler, type, keyword.position);
	if (keyword.kind == TOKEN_ENUM)
		parse_enum_body(parser, type, &attributes);
	else
		parse_record_body(parser, type, &attributes);
	return type;
}

static struct member parse_offsetof_member(struct parser *parser, const struct type *type)
{
	struct token name = expect_c_name(parser);
	struct member member;
	if (!type_is_record(type) || type_is_incomplete(type))
		fail(parser->compiler, name.position, "D_OFFSETOF_TYPE",
		     "offsetof needs a struct or union with members, not %s", type->name);
	if (!type_find_member(type, name.text, &member))
		fail(parser->compiler, name.position, "D_UNKNOWN",
		     "failed to determine offset of %s: %s has no such member", name.text,
		     type->name);
	if (member.bit_width)
		fail(parser->compiler, name.position, "D_OFFSETOF_BITFIELD",
		     "cannot take offset of a bit-field: %s", name.text);
	return member;
}

/* offsetof: '(' type-name ',' name { '.' name } ')' */
uint32_t parse_offsetof(struct parser *parser)
{
	expect(parser, TOKEN_OPEN_PAREN);
	struct member member = { .type = parse_type_name(parser) };
	expect(parser, TOKEN_COMMA);
	uint32_t offset = 0;
	do {
		member = parse_offsetof_member(parser, member.type);
		offset += member.offset;
	} while (take_if(parser, TOKEN_DOT));
	expect(parser, TOKEN_CLOSE_PAREN);
	return offset;
}

/* The parts of the grammar of declarations. Private to the files that parse them. */
#pragma once

#include "lang/parser.h"
#include "lang/symbol.h"

/* Limits the nesting of a declaration, and of the members and elements of a type. */
#define DECLARATION_DEPTH_MAX 64
#define PARAMETERS_MAX 127

/* Those of gcc's attributes that change a layout. */
struct attributes {
	bool is_packed;
	uint32_t alignment;    /* or 0 */
	uint32_t integer_size; /* or 0 */
	uint32_t vector_size;  /* or 0 */
};

struct specifiers {
	struct position position;
	enum token_kind storage_class; /* TOKEN_END if there is none */
	const struct type *type;
	bool is_inline;
	bool is_implicit;      /* no word names a type, which makes it int */
	bool has_tag;          /* there is a struct, union or enum keyword */
	bool is_anonymous_tag; /* and no name after it */
	struct attributes attributes;
};

enum naming {
	NAME_REQUIRED,
	NAME_OF_MEMBER,
	NAME_OF_PARAMETER, /* may be left out */
	NAME_FORBIDDEN,
};

struct declarator {
	const char *name; /* or NULL */
	struct position position;
	const struct type *type; /* of the elements, if there are keys */
	parameter_list keys;
	bool has_zero_length; /* an array was written with [0] rather than [] */
	struct attributes attributes;
};

/* parse_specifier.c */

struct specifiers parse_specifiers(struct parser *parser, bool may_have_class);
/* For a name that stands where only a type can. */
_Noreturn void fail_unknown_type(struct compiler *compiler, const char *name,
                                 struct position position);
/* Every cycle in the grammar of declarations passes between these two. */
void enter_declaration(struct parser *parser);
void leave_declaration(struct parser *parser);

/* parse_declarator.c */

struct declarator parse_declarator(struct parser *parser, const struct specifiers *specifiers,
                                   enum naming naming);
/* `number` counts from 1. */
struct parameter parse_parameter(struct parser *parser, size_t number);
/* From after the '(' to after the ')'. */
parameter_list parse_parameters(struct parser *parser, bool may_be_variadic);
void reject_keys(struct compiler *compiler, const struct declarator *declarator);
/* Checks that there can be an object of `type`, and returns it as a member or element has it. */
const struct type *object_type(struct compiler *compiler, const struct type *type, const char *name,
                               struct position position);
/* How many levels of members and elements there are in it. */
unsigned type_depth(const struct type *type);

/* parse_tagged.c */

/* A struct, union or enum specifier. */
const struct type *parse_tagged(struct parser *parser, struct specifiers *specifiers);

/* parse_enum.c */

const struct type *enum_create(struct arena *arena, const char *name);
/* From after the '{', for a type that enum_create has made. */
void parse_enum_body(struct parser *parser, const struct type *type, struct attributes *attributes);

/* parse_attribute.c */

/* Reads any number of `__attribute__((...))` and `__asm__(...)`, and adds to `attributes`. */
void parse_attributes(struct parser *parser, struct attributes *attributes);
/* Takes a qualifier or attributes, if that is next. */
bool take_qualifier(struct parser *parser, struct attributes *attributes);
const struct type *apply_attributes(struct arena *arena, const struct type *type,
                                    const struct attributes *attributes);
/* Takes all from `open` to the `close` that matches it. */
void skip_brackets(struct parser *parser, enum token_kind open, enum token_kind close);

/* parse_noted_probe.c */

/* From after the '(', with no token pending, to after the ')'. */
parameter_list parse_noted_parameters(struct parser *parser);

/* parse_inline.c, parse_provider.c */

/* From the '=' on. */
void parse_inline(struct parser *parser, const struct declarator *declarator);
void parse_translator(struct parser *parser);
void parse_provider(struct parser *parser);

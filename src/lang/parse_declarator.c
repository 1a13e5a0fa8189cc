/* Declarators: the pointers, arrays, keys and parameters around a declared name. */
#include <string.h>

#include "lang/check.h"
#include "lang/declaration.h"

#define DERIVATIONS_MAX 32

struct derivation {
	enum {
		DERIVE_POINTER,
		DERIVE_ARRAY,
		DERIVE_KEYS,
		DERIVE_FUNCTION
	} kind;
	struct position position;
	uint64_t length;
	parameter_list parameters;
};

struct reading {
	struct declarator declarator;
	enum naming naming;
	VEC(struct derivation) derivations; /* from the name outwards */
};

void reject_keys(struct compiler *compiler, const struct declarator *declarator)
{
	if (declarator->keys.count)
		fail(compiler, declarator->position, "D_DECL_DYNOBJ",
		     "only a variable or an inline can be an associative array");
}

unsigned type_depth(const struct type *type)
{
	unsigned depth = 0;
	for (; type_is_array(type); type = type->element)
		depth++;
	return depth + (type_is_record(type) ? type->record->depth : 0);
}

const struct type *object_type(struct compiler *compiler, const struct type *type, const char *name,
                               struct position position)
{
	name = name ? name : "(anonymous)";
	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION)
		fail(compiler, position, "D_DECL_VOIDOBJ", "cannot have %s object: %s",
		     type->kind == TYPE_VOID ? "void" : "function", name);
	if (type_is_incomplete(type))
		fail(compiler, position, "D_DECL_INCOMPLETE", "incomplete struct/union/enum %s: %s",
		     type->name, name);
	if (type_depth(type) >= DECLARATION_DEPTH_MAX)
		fail(compiler, position, "D_SYNTAX",
		     "type is too complex: it is more than %d levels deep", DECLARATION_DEPTH_MAX);
	return type_is_string(type) ? type_string_of(&compiler->arena, string_size_now(compiler))
	                            : type;
}

/* parameter: specifiers declarator */
struct parameter parse_parameter(struct parser *parser, size_t number)
{
	struct compiler *compiler = parser->compiler;
	struct specifiers specifiers = parse_specifiers(parser, true);
	if (specifiers.storage_class != TOKEN_END && specifiers.storage_class != TOKEN_REGISTER)
		fail(compiler, specifiers.position, "D_DECL_PARMCLASS",
		     "inappropriate storage class for function or associative array parameter");
	struct declarator declarator = parse_declarator(parser, &specifiers, NAME_OF_PARAMETER);
	if (declarator.keys.count)
		fail(compiler, specifiers.position, "D_DECL_PROTO_TYPE",
		     "a prototype may not have an associative array: parameter #%zu", number);
	if (number > PARAMETERS_MAX)
		fail(compiler, specifiers.position, "D_PROTO_LEN",
		     "a prototype may have at most %d parameters", PARAMETERS_MAX);
	return (struct parameter){ declarator.name, declarator.type, specifiers.position };
}

/* parameters: [ 'void' | parameter { ',' parameter } [ ',' '...' ] | '...' ] ')' */
parameter_list parse_parameters(struct parser *parser, bool may_be_variadic)
{
	struct compiler *compiler = parser->compiler;
	parameter_list list = { 0 };
	if (take_if(parser, TOKEN_CLOSE_PAREN))
		return list;
	do {
		struct position position = peek(parser)->position;
		if (take_if(parser, TOKEN_ELLIPSIS)) {
			if (!may_be_variadic)
				fail(compiler, position, "D_DECL_PROTO_VARARGS",
				     "this prototype may not use a variable-length argument list");
			break;
		}
		struct parameter parameter = parse_parameter(parser, list.count + 1);
		if (parameter.type->kind != TYPE_VOID)
			list_push(compiler, &list, parameter);
		else if (list.count || peek(parser)->kind == TOKEN_COMMA)
			fail(compiler, position, "D_DECL_PROTO_VOID",
			     "void must be sole parameter");
		else if (parameter.name)
			fail(compiler, position, "D_DECL_PROTO_NAME",
			     "void parameter may not have a name: %s", parameter.name);
	} while (take_if(parser, TOKEN_COMMA));
	expect(parser, TOKEN_CLOSE_PAREN);
	return list;
}

/* keys: parameter { ',' parameter } */
static parameter_list parse_keys(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	parameter_list keys = { 0 };
	do {
		if (peek(parser)->kind == TOKEN_ELLIPSIS)
			fail(compiler, peek(parser)->position, "D_DECL_PROTO_VARARGS",
			     "array prototype may not use a variable-length argument list");
		struct parameter key = parse_parameter(parser, keys.count + 1);
		if (!key.type->size && !type_is_string(key.type))
			fail(compiler, key.position, "D_DECL_PROTO_TYPE",
			     "array prototype may not use parameter of type %s: parameter #%zu",
			     key.type->name, keys.count + 1);
		if (keys.count == TUPLE_KEYS_MAX)
			fail(compiler, key.position, "D_PROTO_LEN",
			     "an array may have at most %d keys", TUPLE_KEYS_MAX);
		list_push(compiler, &keys, key);
	} while (take_if(parser, TOKEN_COMMA));
	return keys;
}

static uint64_t parse_length(struct parser *parser)
{
	const struct node *length = check_constant(parser->compiler, parse_conditional(parser));
	if (length->kind != NODE_INTEGER || !type_is_integer(length->type) ||
	    (length->type->is_signed && (int64_t)length->value < 0))
		fail(parser->compiler, length->position, "D_DECL_ARRSUB",
		     "positive integral constant expression or tuple signature expected as array "
		     "declaration subscript");
	return length->value;
}

static bool starts_parameter(struct parser *parser)
{
	const struct token *token = peek(parser);
	return starts_type(parser, token) || token->role == ROLE_STORAGE_CLASS ||
	       token->kind == TOKEN_ELLIPSIS;
}

static void skip_qualifiers(struct parser *parser)
{
	struct attributes ignored = { 0 };
	while (take_qualifier(parser, &ignored))
		continue;
}

/* subscript: '[' [ constant | keys ] ']' */
static struct derivation parse_subscript(struct parser *parser, struct reading *reading)
{
	struct derivation derivation = { DERIVE_ARRAY, .position = take(parser).position };
	skip_qualifiers(parser);
	if (starts_parameter(parser)) {
		derivation.kind = DERIVE_KEYS;
		derivation.parameters = parse_keys(parser);
	} else if (reading->naming == NAME_OF_PARAMETER && peek(parser)->kind == TOKEN_NAME &&
	           !symbol_find(parser->compiler, peek(parser)->text, peek(parser)->position)) {
		take(parser); /* the length is another parameter */
	} else if (peek(parser)->kind != TOKEN_CLOSE_BRACKET) {
		derivation.length = parse_length(parser);
		reading->declarator.has_zero_length |= derivation.length == 0;
	}
	expect(parser, TOKEN_CLOSE_BRACKET);
	return derivation;
}

static void derive(struct parser *parser, struct reading *reading, struct derivation derivation)
{
	if (reading->derivations.count == DERIVATIONS_MAX)
		fail(parser->compiler, derivation.position, "D_SYNTAX",
		     "a type may have at most %d levels of pointers and arrays", DERIVATIONS_MAX);
	list_push(parser->compiler, &reading->derivations, derivation);
}

/* After the '('. */
static void derive_function(struct parser *parser, struct reading *reading)
{
	struct derivation function = { DERIVE_FUNCTION, .position = peek(parser)->position };
	function.parameters = parse_parameters(parser, true);
	derive(parser, reading, function);
}

static bool is_c_name(const struct token *token)
{
	enum token_kind kind = token->kind;
	return kind == TOKEN_NAME || kind == TOKEN_SELF || kind == TOKEN_THIS ||
	       kind == TOKEN_STRING || kind == TOKEN_PROVIDER || kind == TOKEN_TRANSLATOR ||
	       kind == TOKEN_XLATE;
}

struct token expect_c_name(struct parser *parser)
{
	if (!is_c_name(peek(parser)))
		fail_syntax(parser);
	return take(parser);
}

static void read_declarator(struct parser *parser, struct reading *reading);

/* core: name | '(' declarator ')' | nothing, where no name is needed */
static void read_core(struct parser *parser, struct reading *reading)
{
	enum naming naming = reading->naming;
	bool needs_name = naming == NAME_REQUIRED || naming == NAME_OF_MEMBER;
	if (take_if(parser, TOKEN_OPEN_PAREN)) {
		if (!needs_name &&
		    (starts_parameter(parser) || peek(parser)->kind == TOKEN_CLOSE_PAREN)) {
			derive_function(parser, reading);
			return;
		}
		read_declarator(parser, reading);
		expect(parser, TOKEN_CLOSE_PAREN);
	} else if (needs_name || (naming == NAME_OF_PARAMETER && is_c_name(peek(parser)))) {
		struct token name = naming == NAME_REQUIRED ? expect(parser, TOKEN_NAME)
		                                            : expect_c_name(parser);
		reading->declarator.name = name.text;
		reading->declarator.position = name.position;
	}
}

/* declarator: { '*' { qualifier } } core { subscript | '(' parameters } */
static void read_declarator(struct parser *parser, struct reading *reading)
{
	struct derivation pointer = { DERIVE_POINTER, .position = peek(parser)->position };
	size_t pointers = 0;
	enter_declaration(parser);
	for (; take_if(parser, TOKEN_STAR); pointers++)
		skip_qualifiers(parser);
	read_core(parser, reading);
	for (;;) {
		if (peek(parser)->kind == TOKEN_OPEN_BRACKET)
			derive(parser, reading, parse_subscript(parser, reading));
		else if (take_if(parser, TOKEN_OPEN_PAREN))
			derive_function(parser, reading);
		else
			break;
	}
	while (pointers--)
		derive(parser, reading, pointer);
	leave_declaration(parser);
}

static const struct type *array_type(struct compiler *compiler, const struct declarator *declarator,
                                     const struct derivation *array)
{
	const struct type *element =
		object_type(compiler, declarator->type, declarator->name, declarator->position);
	if (array->length > TYPE_SIZE_MAX || array->length * element->size > TYPE_SIZE_MAX)
		fail(compiler, array->position, "D_DECL_ARRBIG",
		     "array dimension too big: a type may take at most %u MiB",
		     TYPE_SIZE_MAX >> 20);
	return type_array_of(&compiler->arena, element, array->length);
}

static const struct type *function_type(struct compiler *compiler, const struct type *result,
                                        const parameter_list *parameters)
{
	VEC(char) text = { 0 };
	for (size_t i = 0; i < parameters->count; i++) {
		const char *name = parameters->items[i].type->name;
		for (const char *c = i ? arena_printf(&compiler->arena, ", %s", name) : name; *c;
		     c++)
			list_push(compiler, &text, *c);
	}
	list_push(compiler, &text, '\0');
	return type_function(&compiler->arena, result, text.items);
}

static void apply(struct compiler *compiler, struct declarator *declarator,
                  const struct derivation *derivation)
{
	reject_keys(compiler, declarator);
	check_note_memory(compiler, derivation->position);
	switch (derivation->kind) {
	case DERIVE_POINTER:
		declarator->type = type_pointer_to(&compiler->arena, declarator->type);
		break;
	case DERIVE_ARRAY:
		declarator->type = array_type(compiler, declarator, derivation);
		break;
	case DERIVE_KEYS:
		declarator->keys = derivation->parameters;
		break;
	case DERIVE_FUNCTION:
		declarator->type =
			function_type(compiler, declarator->type, &derivation->parameters);
		break;
	}
}

struct declarator parse_declarator(struct parser *parser, const struct specifiers *specifiers,
                                   enum naming naming)
{
	struct reading reading = { .naming = naming };
	struct declarator *declarator = &reading.declarator;
	declarator->position = peek(parser)->position;
	declarator->attributes = specifiers->attributes;
	read_declarator(parser, &reading);
	enum token_kind next = peek(parser)->kind;
	if (specifiers->is_implicit && declarator->name &&
	    (next == TOKEN_NAME || next == TOKEN_STAR))
		fail_unknown_type(parser->compiler, declarator->name, declarator->position);
	parse_attributes(parser, &declarator->attributes);
	declarator->type = apply_attributes(&parser->compiler->arena, specifiers->type,
	                                    &declarator->attributes);
	for (size_t i = reading.derivations.count; i--;)
		apply(parser->compiler, declarator, &reading.derivations.items[i]);
	return *declarator;
}

/* type-name: specifiers declarator, without a name */
const struct type *parse_type_name(struct parser *parser)
{
	struct specifiers specifiers = parse_specifiers(parser, false);
	struct declarator declarator = parse_declarator(parser, &specifiers, NAME_FORBIDDEN);
	reject_keys(parser->compiler, &declarator);
	return declarator.type;
}

/* alignof: '(' type-name ')' */
uint32_t parse_alignof(struct parser *parser)
{
	struct position position = expect(parser, TOKEN_OPEN_PAREN).position;
	const struct type *type = parse_type_name(parser);
	expect(parser, TOKEN_CLOSE_PAREN);
	return object_type(parser->compiler, type, NULL, position)->alignment;
}

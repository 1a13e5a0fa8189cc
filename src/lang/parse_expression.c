/* C's expression grammar, with ^^, stringof, aggregations and tuple subscripts. */
#include <string.h>

#include "lang/parser.h"

/* Of the binary operators; 0 for other tokens. */
static const uint8_t precedences[TOKEN_KIND_COUNT] = {
	[TOKEN_LOGICAL_OR] = 1, [TOKEN_LOGICAL_XOR] = 2, [TOKEN_LOGICAL_AND] = 3,
	[TOKEN_BAR] = 4,        [TOKEN_CARET] = 5,       [TOKEN_AMPERSAND] = 6,
	[TOKEN_EQUAL] = 7,      [TOKEN_NOT_EQUAL] = 7,   [TOKEN_LESS] = 8,
	[TOKEN_LESS_EQUAL] = 8, [TOKEN_GREATER] = 8,     [TOKEN_GREATER_EQUAL] = 8,
	[TOKEN_SHIFT_LEFT] = 9, [TOKEN_SHIFT_RIGHT] = 9, [TOKEN_PLUS] = 10,
	[TOKEN_MINUS] = 10,     [TOKEN_STAR] = 11,       [TOKEN_SLASH] = 11,
	[TOKEN_PERCENT] = 11,
};

typedef const struct syntax *grammar_rule(struct parser *parser);
static grammar_rule parse_unary;

static _Noreturn void fail_too_deep(struct parser *parser, struct position position)
{
	fail(parser->compiler, position, "D_SYNTAX",
	     "expression is too complex: it is more than %d levels deep", SYNTAX_DEPTH_MAX);
}

/* Every cycle in the grammar passes through here. */
static const struct syntax *descend(struct parser *parser, grammar_rule *rule)
{
	if (++parser->depth > SYNTAX_DEPTH_MAX)
		fail_too_deep(parser, peek(parser)->position);
	const struct syntax *syntax = rule(parser);
	parser->depth--;
	return syntax;
}

static struct syntax *syntax_create(struct parser *parser, enum syntax_kind kind,
                                    struct token token)
{
	struct syntax *syntax = arena_new(&parser->compiler->arena, struct syntax);
	syntax->kind = kind;
	syntax->op = token.kind;
	syntax->height = 1;
	syntax->position = token.position;
	syntax->text = token.text;
	syntax->value = token.value;
	syntax->type = token.type;
	return syntax;
}

static struct syntax *add_operand(struct parser *parser, struct syntax *parent,
                                  const struct syntax *operand)
{
	if (operand->height >= parent->height)
		parent->height = operand->height + 1;
	if (parent->height > SYNTAX_DEPTH_MAX)
		fail_too_deep(parser, parent->position);
	list_push(parser->compiler, &parent->operands, operand);
	return parent;
}

/* Takes the operator that follows `first`. */
static struct syntax *continue_from(struct parser *parser, enum syntax_kind kind,
                                    const struct syntax *first)
{
	return add_operand(parser, syntax_create(parser, kind, take(parser)), first);
}

/* list: assignment { ',' assignment } */
static void parse_list(struct parser *parser, struct syntax *parent)
{
	do
		add_operand(parser, parent, descend(parser, parse_assignment));
	while (take_if(parser, TOKEN_COMMA));
}

/* group: '(' expression ')', after its '(' */
static const struct syntax *parse_group(struct parser *parser)
{
	const struct syntax *inner = descend(parser, parse_expression);
	expect(parser, TOKEN_CLOSE_PAREN);
	return inner;
}

/* local: ( 'self' | 'this' ) '->' name */
static const struct syntax *parse_local(struct parser *parser)
{
	struct syntax *name = syntax_create(parser, SYNTAX_NAME, take(parser));
	name->scope = name->op == TOKEN_SELF ? SCOPE_THREAD : SCOPE_CLAUSE;
	expect(parser, TOKEN_ARROW);
	name->text = expect(parser, TOKEN_NAME).text;
	return name;
}

/* xlate: 'xlate' '<' type-name '>' group */
static const struct syntax *parse_xlate(struct parser *parser)
{
	struct syntax *xlate = syntax_create(parser, SYNTAX_XLATE, take(parser));
	expect(parser, TOKEN_LESS);
	xlate->type = parse_type_name(parser);
	expect(parser, TOKEN_GREATER);
	expect(parser, TOKEN_OPEN_PAREN);
	return add_operand(parser, xlate, parse_group(parser));
}

/* measure: 'offsetof' offsetof | '__alignof__' alignof */
static const struct syntax *parse_measure(struct parser *parser)
{
	struct syntax *number = syntax_create(parser, SYNTAX_NUMBER, take(parser));
	number->type = &type_size;
	number->value =
		number->op == TOKEN_GNU_ALIGNOF ? parse_alignof(parser) : parse_offsetof(parser);
	return number;
}

/* primary: number | string | name | aggregation | local | xlate | measure */
static const struct syntax *parse_primary(struct parser *parser)
{
	switch (peek(parser)->kind) {
	case TOKEN_NUMBER:
		return syntax_create(parser, SYNTAX_NUMBER, take(parser));
	case TOKEN_TEXT:
		return syntax_create(parser, SYNTAX_TEXT, take(parser));
	case TOKEN_NAME:
		if (named_type(parser, peek(parser)))
			fail_syntax(parser);
		return syntax_create(parser, SYNTAX_NAME, take(parser));
	case TOKEN_AGGREGATION:
		return syntax_create(parser, SYNTAX_AGGREGATION, take(parser));
	case TOKEN_SELF:
	case TOKEN_THIS:
		return parse_local(parser);
	case TOKEN_XLATE:
		return parse_xlate(parser);
	case TOKEN_OFFSETOF:
	case TOKEN_GNU_OFFSETOF:
	case TOKEN_GNU_ALIGNOF:
		return parse_measure(parser);
	default:
		fail_syntax(parser);
	}
}

/* call: name '(' [ list ] ')' */
static const struct syntax *parse_call(struct parser *parser, const struct syntax *callee)
{
	struct syntax *call = syntax_create(parser, SYNTAX_CALL, take(parser));
	if (callee->kind != SYNTAX_NAME || callee->scope != SCOPE_GLOBAL)
		fail(parser->compiler, callee->position, "D_FUNC_IDENT",
		     "function designator is not of function type");
	call->text = callee->text;
	call->position = callee->position;
	if (peek(parser)->kind != TOKEN_CLOSE_PAREN)
		parse_list(parser, call);
	expect(parser, TOKEN_CLOSE_PAREN);
	return call;
}

/* postfix: ( primary | group ) { call | '[' list ']' | ( '.' | '->' ) name | '++' | '--' } */
static const struct syntax *parse_postfix(struct parser *parser, const struct syntax *operand)
{
	for (;;) {
		struct syntax *outer;
		switch (peek(parser)->kind) {
		case TOKEN_OPEN_PAREN:
			operand = parse_call(parser, operand);
			continue;
		case TOKEN_OPEN_BRACKET:
			outer = continue_from(parser, SYNTAX_INDEX, operand);
			outer->position = operand->position;
			parse_list(parser, outer);
			expect(parser, TOKEN_CLOSE_BRACKET);
			break;
		case TOKEN_DOT:
		case TOKEN_ARROW:
			outer = continue_from(parser, SYNTAX_MEMBER, operand);
			outer->text = expect_c_name(parser).text;
			break;
		case TOKEN_INCREMENT:
		case TOKEN_DECREMENT:
			outer = continue_from(parser, SYNTAX_POSTFIX, operand);
			break;
		default:
			return operand;
		}
		operand = outer;
	}
}

/* cast: '(' type-name ')' unary. A '(' that no type follows opens a group. */
static const struct syntax *parse_cast(struct parser *parser)
{
	struct token open = take(parser);
	if (!starts_type(parser, peek(parser)))
		return parse_postfix(parser, parse_group(parser));
	struct syntax *cast = syntax_create(parser, SYNTAX_CAST, open);
	cast->type = parse_type_name(parser);
	expect(parser, TOKEN_CLOSE_PAREN);
	return add_operand(parser, cast, descend(parser, parse_unary));
}

/* sizeof: 'sizeof' ( '(' type-name ')' | unary ) */
static const struct syntax *parse_sizeof(struct parser *parser)
{
	struct syntax *size = syntax_create(parser, SYNTAX_PREFIX, take(parser));
	if (!take_if(parser, TOKEN_OPEN_PAREN))
		return add_operand(parser, size, descend(parser, parse_unary));
	if (!starts_type(parser, peek(parser)))
		return add_operand(parser, size, parse_postfix(parser, parse_group(parser)));
	size->kind = SYNTAX_SIZEOF_TYPE;
	size->type = parse_type_name(parser);
	expect(parser, TOKEN_CLOSE_PAREN);
	return size;
}

/* <errno.h> makes `errno` a macro for `(*__errno_location())`. */
static const struct syntax *restore_errno(struct syntax *prefix)
{
	const struct syntax *call = prefix->operands.items[0];
	if (prefix->op == TOKEN_STAR && call->kind == SYNTAX_CALL && !call->operands.count &&
	    strcmp(call->text, "__errno_location") == 0)
		*prefix = (struct syntax){ SYNTAX_NAME, .height = 1, .position = call->position,
			                   .text = "errno" };
	return prefix;
}

/* unary: prefix-operator unary | cast | sizeof | postfix */
static const struct syntax *parse_unary(struct parser *parser)
{
	switch (peek(parser)->kind) {
	case TOKEN_OPEN_PAREN:
		return parse_cast(parser);
	case TOKEN_SIZEOF:
		return parse_sizeof(parser);
	case TOKEN_INCREMENT:
	case TOKEN_DECREMENT:
	case TOKEN_PLUS:
	case TOKEN_MINUS:
	case TOKEN_TILDE:
	case TOKEN_BANG:
	case TOKEN_STAR:
	case TOKEN_AMPERSAND:
	case TOKEN_STRINGOF: {
		struct syntax *prefix = syntax_create(parser, SYNTAX_PREFIX, take(parser));
		return restore_errno(add_operand(parser, prefix, descend(parser, parse_unary)));
	}
	default:
		return parse_postfix(parser, parse_primary(parser));
	}
}

/* binary: unary { binary-operator unary }, of the operators that bind tighter than `floor` */
static const struct syntax *parse_binary(struct parser *parser, unsigned floor)
{
	const struct syntax *left = parse_unary(parser);
	while (precedences[peek(parser)->kind] > floor) {
		struct syntax *binary = continue_from(parser, SYNTAX_BINARY, left);
		left = add_operand(parser, binary, parse_binary(parser, precedences[binary->op]));
	}
	return left;
}

/* conditional: binary [ '?' expression ':' conditional ] */
const struct syntax *parse_conditional(struct parser *parser)
{
	const struct syntax *condition = parse_binary(parser, 0);
	if (peek(parser)->kind != TOKEN_QUESTION)
		return condition;
	struct syntax *choice = continue_from(parser, SYNTAX_CONDITIONAL, condition);
	add_operand(parser, choice, descend(parser, parse_expression));
	expect(parser, TOKEN_COLON);
	return add_operand(parser, choice, descend(parser, parse_conditional));
}

static bool is_assignment(enum token_kind kind)
{
	return kind == TOKEN_ASSIGN || token_without_assign(kind) != kind;
}

/* assignment: conditional [ assignment-operator assignment ] */
const struct syntax *parse_assignment(struct parser *parser)
{
	const struct syntax *target = parse_conditional(parser);
	if (!is_assignment(peek(parser)->kind))
		return target;
	struct syntax *assignment = continue_from(parser, SYNTAX_ASSIGN, target);
	return add_operand(parser, assignment, descend(parser, parse_assignment));
}

/* expression: list */
const struct syntax *parse_expression(struct parser *parser)
{
	const struct syntax *first = parse_assignment(parser);
	if (peek(parser)->kind != TOKEN_COMMA)
		return first;
	struct syntax *sequence = continue_from(parser, SYNTAX_SEQUENCE, first);
	parse_list(parser, sequence);
	return sequence;
}

/* The top level of a source: clauses, with declarations between them. */
#include <string.h>

#include "lang/hint.h"
#include "lang/parser.h"

#define IF_DEPTH_MAX 256

/* predicate: '/' expression '/' */
static const struct syntax *parse_predicate(struct parser *parser)
{
	if (!take_if(parser, TOKEN_SLASH))
		return NULL;
	parser->in_predicate = true;
	const struct syntax *predicate = parse_expression(parser);
	expect(parser, TOKEN_PREDICATE_END);
	parser->in_predicate = false;
	return predicate;
}

static void parse_statement(struct parser *parser, syntax_list *statements);

/* body: '{' { statement } '}' */
static void parse_body(struct parser *parser, syntax_list *statements)
{
	expect(parser, TOKEN_OPEN_BRACE);
	while (!take_if(parser, TOKEN_CLOSE_BRACE))
		parse_statement(parser, statements);
}

static struct syntax *statement_create(struct parser *parser, enum syntax_kind kind)
{
	struct syntax *syntax = arena_new(&parser->compiler->arena, struct syntax);
	*syntax = (struct syntax){ .kind = kind, .position = peek(parser)->position };
	return syntax;
}

/* branch: body | statement */
static const struct syntax *parse_branch(struct parser *parser)
{
	struct syntax *branch = statement_create(parser, SYNTAX_SEQUENCE);
	if (peek(parser)->kind == TOKEN_OPEN_BRACE)
		parse_body(parser, &branch->operands);
	else
		parse_statement(parser, &branch->operands);
	return branch;
}

/* if: 'if' '(' expression ')' branch [ 'else' branch ] */
static const struct syntax *parse_if(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	struct syntax *syntax = statement_create(parser, SYNTAX_IF);
	if (++parser->depth > IF_DEPTH_MAX)
		fail(compiler, syntax->position, "D_SYNTAX",
		     "if statements are more than %d levels deep; each else if is one level",
		     IF_DEPTH_MAX);
	expect(parser, TOKEN_IF);
	expect(parser, TOKEN_OPEN_PAREN);
	list_push(compiler, &syntax->operands, parse_expression(parser));
	expect(parser, TOKEN_CLOSE_PAREN);
	list_push(compiler, &syntax->operands, parse_branch(parser));
	list_push(compiler, &syntax->operands,
	          take_if(parser, TOKEN_ELSE) ? parse_branch(parser)
	                                      : statement_create(parser, SYNTAX_SEQUENCE));
	parser->depth--;
	return syntax;
}

/* statement: if | [ expression ] ';'
 * The last one of a body needs no ';'. */
static void parse_statement(struct parser *parser, syntax_list *statements)
{
	if (take_if(parser, TOKEN_SEMICOLON))
		return;
	if (peek(parser)->kind == TOKEN_IF) {
		list_push(parser->compiler, statements, parse_if(parser));
		return;
	}
	list_push(parser->compiler, statements, parse_expression(parser));
	if (peek(parser)->kind != TOKEN_CLOSE_BRACE)
		expect(parser, TOKEN_SEMICOLON);
}

static _Noreturn void fail_without_body(struct parser *parser, const struct syntax_clause *clause)
{
	const struct probe_description *last =
		&clause->descriptions.items[clause->descriptions.count - 1];
	if (clause->predicate)
		fail(parser->compiler, clause->predicate->position, "D_SYNTAX",
		     "expected actions { } following probe description and predicate");
	enum token_kind next = peek(parser)->kind;
	bool is_like_declaration =
		!*skip_name(last->raw) && (next == TOKEN_NAME || next == TOKEN_STAR);
	fail(parser->compiler, last->position, "D_SYNTAX",
	     "expected predicate and/or actions following probe description%s%s",
	     is_like_declaration ? " (or, if this is a declaration, the type is unknown)" : "",
	     is_like_declaration ? hint_type(parser->compiler, last->raw) : "");
}

/* clause: description { ',' description } [ predicate ] body */
static void parse_clause(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	refuse_in_note(compiler, peek(parser)->position);
	struct syntax_clause *clause = arena_new(&compiler->arena, struct syntax_clause);
	for (;;) {
		list_push(compiler, &clause->descriptions, parse_description(parser));
		if (!take_if(parser, TOKEN_COMMA))
			break;
		peek_description(parser, false);
	}
	clause->predicate = parse_predicate(parser);
	enum token_kind next = peek(parser)->kind;
	if (next == TOKEN_OPEN_BRACE)
		parse_body(parser, &clause->statements);
	else if (next != TOKEN_END || parser->source_kind < SOURCE_ARGUMENT)
		fail_without_body(parser, clause);
	list_push(compiler, &compiler->clauses, clause);
}

/* source: { clause | declaration | ';' } */
void parse_source(struct parser *parser)
{
	lexer_start(parser);
	struct position start = lexer_position(parser);
	const struct token *token = peek_description(parser, true);
	if (token->kind == TOKEN_END && !parser->has_directive && !parser->main->is_library &&
	    !parser->compiler->settings->allows_empty)
		fail(parser->compiler, start, "D_EMPTY", "empty D program translation unit");
	for (; token->kind != TOKEN_END; token = peek_description(parser, true)) {
		if (token->kind == TOKEN_DESCRIPTION)
			parse_clause(parser);
		else if (!take_if(parser, TOKEN_SEMICOLON))
			parse_declaration(parser);
	}
}

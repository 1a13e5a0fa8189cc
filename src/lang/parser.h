/* The lexer and the recursive-descent parser. Private to src/lang.
 *
 * Probe descriptions do not follow the lexical rules of the rest of D, so a token is read only when
 * the parser asks for it, and the parser says where a description may stand. */
#pragma once

#include <ctype.h>

#include "lang/compiler.h"
#include "lang/syntax.h"

struct parser {
	struct compiler *compiler;
	const struct source *source; /* `main`, or a file that it includes */
	const struct source *main;
	enum source_kind source_kind;

	const char *next; /* the first byte that is not in a token yet */
	const char *line_start;
	uint32_t line;
	bool line_has_token;
	bool in_predicate;
	bool has_directive;
	bool accepts_unknown_types;
	bool is_abandoned;              /* the rest of a library was skipped */
	struct position after_previous; /* the end of the last token that was taken */

	struct token token; /* valid while `has_token` */
	bool has_token;
	unsigned depth, declaration_depth;
};

static inline bool is_name_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

static inline const char *skip_name(const char *text)
{
	while (is_name_character(*text))
		text++;
	return text;
}

/* lexer.c */

void lexer_start(struct parser *parser);
struct position lexer_position(const struct parser *parser);
/* Skips a comment if one is next, and tells whether it did. */
bool lexer_skip_comment(struct parser *parser);
/* Makes `token` a keyword or a name. */
void lexer_classify_name(struct token *token, const char *name);
const struct token *peek(struct parser *parser);
/* Like peek, where a probe description may come. No token may be pending. */
const struct token *peek_description(struct parser *parser, bool may_be_declaration);
struct token take(struct parser *parser);
bool take_if(struct parser *parser, enum token_kind kind);
struct token expect(struct parser *parser, enum token_kind kind);
/* Fails on the next token. */
_Noreturn void fail_syntax(struct parser *parser);

/* literal.c: each reads from parser->next, and fills in a token whose position is set. */

void lex_number(struct parser *parser, struct token *token);
void lex_string(struct parser *parser, struct token *token);
void lex_character(struct parser *parser, struct token *token);
/* Reads the integer constant that starts `text`, and returns its end. */
const char *read_integer(struct compiler *compiler, const char *text, const char *overflow_tag,
                         struct token *token);

/* macro.c */

/* Reads `$name` or `$$name`, if that is next. */
bool lex_macro(struct parser *parser, struct token *token);
char *expand_macros(struct compiler *compiler, const char *text, struct position position);

/* directive.c */

/* Reads from the '#' to the end of the line, and acts on it. */
void lex_directive(struct parser *parser);
/* The directive's next word; "" at the end of the line. */
char *directive_word(struct parser *parser);

/* stability.c: each reads the rest of its pragma. */

void pragma_attributes(struct parser *parser, struct position position);
void pragma_binding(struct parser *parser, struct position position);

/* encoding.c: these fail on a character that only looks like one of D's. */

/* `at` is in the current line. */
void refuse_lookalike(struct parser *parser, const char *at);
/* From parser->next on. */
void refuse_lookalikes_until(struct parser *parser, const char *end);

/* description.c */

struct probe_description parse_description(struct parser *parser);

/* pragma_pack.c */

/* Reads what follows `#pragma`, if it is `pack(...)`, and tells whether it was. */
bool pragma_pack(struct parser *parser, struct position position);

/* parse_*.c */

void parse_source(struct parser *parser);
void parse_declaration(struct parser *parser);
/* The type that a name stands for, or NULL. */
const struct type *named_type(struct parser *parser, const struct token *token);
bool starts_type(struct parser *parser, const struct token *token);
const struct type *parse_type_name(struct parser *parser);
const struct syntax *parse_expression(struct parser *parser);
const struct syntax *parse_assignment(struct parser *parser);
const struct syntax *parse_conditional(struct parser *parser);
/* Each from its '(' on. */
uint32_t parse_offsetof(struct parser *parser);
uint32_t parse_alignof(struct parser *parser);
/* Takes a name, or a word that only D reserves: C's members and parameters may have those. */
struct token expect_c_name(struct parser *parser);

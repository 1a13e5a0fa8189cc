/* Cuts a source into tokens, on demand. */
#include <string.h>

#include "lang/hint.h"
#include "lang/parser.h"

#define QUOTED_TOKEN_MAX 64

static const struct spelling {
	const char *text;
	enum keyword_role role;
	bool is_keyword;
} spellings[TOKEN_KIND_COUNT] = {
#define PUNCTUATOR(id, text) [TOKEN_##id] = { text, ROLE_NONE, false },
#define KEYWORD(id, text, role) [TOKEN_##id] = { text, ROLE_##role, true },
	PUNCTUATORS(PUNCTUATOR) KEYWORDS(KEYWORD)
};

const char *token_spelling(enum token_kind kind)
{
	return spellings[kind].text;
}

enum token_kind token_without_assign(enum token_kind kind)
{
	static const enum token_kind operators[TOKEN_KIND_COUNT] = {
		[TOKEN_PLUS_ASSIGN] = TOKEN_PLUS,
		[TOKEN_MINUS_ASSIGN] = TOKEN_MINUS,
		[TOKEN_STAR_ASSIGN] = TOKEN_STAR,
		[TOKEN_SLASH_ASSIGN] = TOKEN_SLASH,
		[TOKEN_PERCENT_ASSIGN] = TOKEN_PERCENT,
		[TOKEN_AMPERSAND_ASSIGN] = TOKEN_AMPERSAND,
		[TOKEN_BAR_ASSIGN] = TOKEN_BAR,
		[TOKEN_CARET_ASSIGN] = TOKEN_CARET,
		[TOKEN_SHIFT_LEFT_ASSIGN] = TOKEN_SHIFT_LEFT,
		[TOKEN_SHIFT_RIGHT_ASSIGN] = TOKEN_SHIFT_RIGHT,
	};
	return operators[kind] ? operators[kind] : kind;
}

static bool starts_with(const char *text, const char *prefix)
{
	return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

struct position lexer_position(const struct parser *parser)
{
	return (struct position){
		.source = parser->source,
		.line = parser->line,
		.column = parser->next - parser->line_start + 1,
		.offset = parser->next - parser->source->text,
	};
}

static void advance_to(struct parser *parser, const char *end)
{
	for (; parser->next < end; parser->next++) {
		if (*parser->next == '\n') {
			parser->line++;
			parser->line_start = parser->next + 1;
			parser->line_has_token = false;
		}
	}
}

void lexer_start(struct parser *parser)
{
	const struct source *source = parser->main = parser->source;
	parser->next = parser->line_start = source->text;
	parser->line = 1;
	parser->after_previous = lexer_position(parser);

	const char *flaw = source_flaw(source->text, source->size);
	if (!flaw)
		return;
	if (strlen(source->text) < source->size)
		advance_to(parser, strchr(source->text, '\0'));
	fail(parser->compiler, lexer_position(parser), "D_SYNTAX", "%s", flaw);
}

/* The end of the comment that starts at `text`; NULL if it has none, `text` if there is none. */
static const char *comment_end(const char *text)
{
	if (starts_with(text, "//"))
		return strchrnul(text, '\n');
	if (!starts_with(text, "/*"))
		return text;
	for (text += 2; *text; text++)
		if (text[0] == '*' && text[1] == '/')
			return text + 2;
	return NULL;
}

bool lexer_skip_comment(struct parser *parser)
{
	const char *end = comment_end(parser->next);
	if (!end)
		fail(parser->compiler, lexer_position(parser), "D_SYNTAX",
		     "end-of-file encountered before matching */");
	bool found = end != parser->next;
	advance_to(parser, end);
	return found;
}

static const char *skip_spaces(const char *text)
{
	for (;;) {
		if (*text && strchr(" \t\n\f\v", *text))
			text++;
		else if (starts_with(text, "\\\n"))
			text += 2;
		else
			return text;
	}
}

static void skip_to_token(struct parser *parser)
{
	for (;;) {
		advance_to(parser, skip_spaces(parser->next));
		if (*parser->next == '#' && !parser->line_has_token)
			lex_directive(parser);
		else if (!lexer_skip_comment(parser))
			return;
	}
}

/* A '/' in a predicate divides, unless no operand can follow. */
static bool ends_predicate(const char *after_slash)
{
	for (const char *next = skip_spaces(after_slash);;) {
		const char *end = *next == '#' ? strchrnul(next, '\n') : comment_end(next);
		if (!end || end == next)
			return !end || !*next || strchr("{;", *next);
		next = skip_spaces(end);
	}
}

void lexer_classify_name(struct token *token, const char *name)
{
	token->kind = TOKEN_NAME;
	token->text = name;
	for (enum token_kind kind = 0; kind < TOKEN_KIND_COUNT; kind++) {
		const struct spelling *keyword = &spellings[kind];
		if (keyword->is_keyword && keyword->text[0] == name[0] &&
		    strcmp(keyword->text, name) == 0) {
			token->kind = kind;
			token->role = keyword->role;
			return;
		}
	}
}

static const char *read_up_to(struct parser *parser, const char *end)
{
	const char *start = parser->next;
	parser->next = end;
	return arena_strndup(&parser->compiler->arena, start, end - start);
}

static bool lex_punctuator(struct parser *parser, struct token *token)
{
	if (*parser->next == '/' && parser->in_predicate && ends_predicate(parser->next + 1)) {
		token->kind = TOKEN_PREDICATE_END;
		parser->next++;
		return true;
	}
	for (enum token_kind kind = 0; kind < TOKEN_KIND_COUNT; kind++) {
		const char *text = spellings[kind].text;
		if (text && starts_with(parser->next, text)) {
			token->kind = kind;
			parser->next += strlen(text);
			return true;
		}
	}
	return false;
}

static _Noreturn void fail_character(struct parser *parser)
{
	struct position position = lexer_position(parser);
	refuse_lookalike(parser, parser->next);
	uint8_t byte = *parser->next;
	if (byte == '`')
		fail(parser->compiler, position, TAG_UNSUPPORTED,
		     "` names a kernel symbol, and dscope traces only processes");
	if (byte > ' ' && byte < 0x7f)
		fail(parser->compiler, position, "D_SYNTAX", "syntax error near \"%c\"", byte);
	fail(parser->compiler, position, "D_SYNTAX",
	     "%s (byte 0x%02x) may stand only in a string or a comment",
	     byte < 0x80 ? "a control character" : "non-ASCII text", byte);
}

static void lex_token(struct parser *parser, struct token *token)
{
	const char *next = parser->next;
	if (!*next) {
		token->kind = TOKEN_END;
	} else if (isdigit((uint8_t)next[0]) || (next[0] == '.' && isdigit((uint8_t)next[1]))) {
		lex_number(parser, token);
	} else if (is_name_character(*next)) {
		/* These two name dtrace's own containers of types; here there is only one. */
		if (starts_with(next, "D`") || starts_with(next, "C`"))
			parser->next = next += 2;
		lexer_classify_name(token, read_up_to(parser, skip_name(next)));
	} else if (*next == '@') {
		token->kind = TOKEN_AGGREGATION;
		token->text = read_up_to(parser, skip_name(next + 1)) + 1;
	} else if (*next == '"') {
		lex_string(parser, token);
	} else if (*next == '\'') {
		lex_character(parser, token);
	} else if (!lex_macro(parser, token) && !lex_punctuator(parser, token)) {
		fail_character(parser);
	}
}

static void begin_token(struct parser *parser)
{
	skip_to_token(parser);
	parser->token = (struct token){ .position = lexer_position(parser) };
}

static const struct token *end_token(struct parser *parser)
{
	parser->token.length = lexer_position(parser).offset - parser->token.position.offset;
	parser->has_token = true;
	parser->line_has_token = true;
	return &parser->token;
}

const struct token *peek(struct parser *parser)
{
	if (parser->has_token)
		return &parser->token;
	begin_token(parser);
	lex_token(parser, &parser->token);
	return end_token(parser);
}

static const char *skip_description(const char *text)
{
	while (is_name_character(*text) || (*text && strchr("-+$:.?*[]!^~<>`\\", *text)))
		text++;
	return text;
}

/* `int`, `int*p` and `self` start declarations; `int:::`, `integer` and `self-test` do not. */
static bool is_declaration(struct parser *parser, const char *word_end)
{
	const char *word = parser->next;
	const char *name_end = skip_name(word);
	if (memchr(word, ':', word_end - word) || (name_end < word_end && *name_end != '*'))
		return false;
	struct token first = { .position = lexer_position(parser) };
	lexer_classify_name(&first, arena_strndup(&parser->compiler->arena, word, name_end - word));
	return starts_type(parser, &first) || first.role == ROLE_STORAGE_CLASS ||
	       first.role == ROLE_DECLARATION;
}

const struct token *peek_description(struct parser *parser, bool may_be_declaration)
{
	begin_token(parser);
	const char *end = skip_description(parser->next);
	if (end == parser->next || (may_be_declaration && is_declaration(parser, end)))
		return peek(parser);
	parser->token.kind = TOKEN_DESCRIPTION;
	parser->token.text = read_up_to(parser, end);
	return end_token(parser);
}

struct token take(struct parser *parser)
{
	struct token token = *peek(parser);
	parser->after_previous = lexer_position(parser);
	parser->has_token = false;
	return token;
}

bool take_if(struct parser *parser, enum token_kind kind)
{
	if (peek(parser)->kind != kind)
		return false;
	take(parser);
	return true;
}

struct token expect(struct parser *parser, enum token_kind kind)
{
	if (peek(parser)->kind != kind)
		fail_syntax(parser);
	return take(parser);
}

/* A cast to a misspelt type fails at the token after "(name)" or "(name *". */
static const char *hint_cast(struct parser *parser)
{
	const char *start = parser->source->text, *end = start + parser->after_previous.offset;
	if (end == start || !strchr(")*", end[-1]))
		return "";
	for (end--; end > start && end[-1] == ' ';)
		end--;
	const char *name = end;
	while (name > start && is_name_character(name[-1]))
		name--;
	if (name == start || name[-1] != '(')
		return "";
	return hint_type(parser->compiler,
	                 arena_strndup(&parser->compiler->arena, name, end - name));
}

void fail_syntax(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	const struct token *token = peek(parser);
	if (token->kind == TOKEN_END)
		fail(compiler, parser->after_previous, "D_SYNTAX",
		     "syntax error near end of input");
	fail(compiler, token->position, "D_SYNTAX", "syntax error near \"%.*s\"%s",
	     token->length < QUOTED_TOKEN_MAX ? (int)token->length : QUOTED_TOKEN_MAX,
	     parser->source->text + token->position.offset,
	     token->role == ROLE_RESERVED ? ", a reserved word that has no meaning in D"
	                                  : hint_cast(parser));
}

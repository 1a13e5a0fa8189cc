/* D's tokens. Private to src/lang. */
#pragma once

#include "lang/tree.h"

/* X(ID, spelling). A spelling comes before all that it starts with. */
#define PUNCTUATORS(X)                                                                             \
	X(SHIFT_LEFT_ASSIGN, "<<=")                                                                \
	X(SHIFT_RIGHT_ASSIGN, ">>=")                                                               \
	X(ELLIPSIS, "...")                                                                         \
	X(ARROW, "->")                                                                             \
	X(INCREMENT, "++")                                                                         \
	X(DECREMENT, "--")                                                                         \
	X(SHIFT_LEFT, "<<")                                                                        \
	X(SHIFT_RIGHT, ">>")                                                                       \
	X(LESS_EQUAL, "<=")                                                                        \
	X(GREATER_EQUAL, ">=")                                                                     \
	X(EQUAL, "==")                                                                             \
	X(NOT_EQUAL, "!=")                                                                         \
	X(LOGICAL_AND, "&&")                                                                       \
	X(LOGICAL_OR, "||")                                                                        \
	X(LOGICAL_XOR, "^^")                                                                       \
	X(PLUS_ASSIGN, "+=")                                                                       \
	X(MINUS_ASSIGN, "-=")                                                                      \
	X(STAR_ASSIGN, "*=")                                                                       \
	X(SLASH_ASSIGN, "/=")                                                                      \
	X(PERCENT_ASSIGN, "%=")                                                                    \
	X(AMPERSAND_ASSIGN, "&=")                                                                  \
	X(BAR_ASSIGN, "|=")                                                                        \
	X(CARET_ASSIGN, "^=")                                                                      \
	X(ASSIGN, "=")                                                                             \
	X(PLUS, "+")                                                                               \
	X(MINUS, "-")                                                                              \
	X(STAR, "*")                                                                               \
	X(SLASH, "/")                                                                              \
	X(PERCENT, "%")                                                                            \
	X(AMPERSAND, "&")                                                                          \
	X(BAR, "|")                                                                                \
	X(CARET, "^")                                                                              \
	X(TILDE, "~")                                                                              \
	X(BANG, "!")                                                                               \
	X(LESS, "<")                                                                               \
	X(GREATER, ">")                                                                            \
	X(QUESTION, "?")                                                                           \
	X(COLON, ":")                                                                              \
	X(SEMICOLON, ";")                                                                          \
	X(COMMA, ",")                                                                              \
	X(DOT, ".")                                                                                \
	X(OPEN_PAREN, "(")                                                                         \
	X(CLOSE_PAREN, ")")                                                                        \
	X(OPEN_BRACKET, "[")                                                                       \
	X(CLOSE_BRACKET, "]")                                                                      \
	X(OPEN_BRACE, "{")                                                                         \
	X(CLOSE_BRACE, "}")

enum keyword_role {
	ROLE_NONE,
	ROLE_BASE_TYPE,
	ROLE_TYPE_MODIFIER,
	ROLE_QUALIFIER,
	ROLE_STORAGE_CLASS,
	ROLE_DECLARATION, /* starts a declaration with a grammar of its own */
	ROLE_RESERVED,    /* C has it, and D gives it no meaning */
};

/* X(ID, spelling, role) */
#define KEYWORDS(X)                                                                                \
	X(AUTO, "auto", STORAGE_CLASS)                                                             \
	X(BREAK, "break", RESERVED)                                                                \
	X(CASE, "case", RESERVED)                                                                  \
	X(CHAR, "char", BASE_TYPE)                                                                 \
	X(CONST, "const", QUALIFIER)                                                               \
	X(CONTINUE, "continue", RESERVED)                                                          \
	X(DEFAULT, "default", RESERVED)                                                            \
	X(DO, "do", RESERVED)                                                                      \
	X(DOUBLE, "double", BASE_TYPE)                                                             \
	X(ELSE, "else", NONE)                                                                      \
	X(ENUM, "enum", BASE_TYPE)                                                                 \
	X(EXTERN, "extern", STORAGE_CLASS)                                                         \
	X(FLOAT, "float", BASE_TYPE)                                                               \
	X(FOR, "for", RESERVED)                                                                    \
	X(GNU_ALIGNOF, "__alignof__", NONE)                                                        \
	X(GNU_ASM, "__asm__", NONE)                                                                \
	X(GNU_ATTRIBUTE, "__attribute__", QUALIFIER)                                               \
	X(GNU_EXTENSION, "__extension__", QUALIFIER)                                               \
	X(GNU_INLINE, "__inline", QUALIFIER)                                                       \
	X(GNU_INLINE_LONG, "__inline__", QUALIFIER)                                                \
	X(GNU_NORETURN, "_Noreturn", QUALIFIER)                                                    \
	X(GNU_OFFSETOF, "__builtin_offsetof", NONE)                                                \
	X(GNU_RESTRICT, "__restrict", QUALIFIER)                                                   \
	X(GNU_RESTRICT_LONG, "__restrict__", QUALIFIER)                                            \
	X(GNU_SIGNED, "__signed__", TYPE_MODIFIER)                                                 \
	X(GNU_VOLATILE, "__volatile__", QUALIFIER)                                                 \
	X(GOTO, "goto", RESERVED)                                                                  \
	X(IF, "if", NONE)                                                                          \
	X(INLINE, "inline", DECLARATION)                                                           \
	X(INT, "int", BASE_TYPE)                                                                   \
	X(LONG, "long", TYPE_MODIFIER)                                                             \
	X(OFFSETOF, "offsetof", NONE)                                                              \
	X(PROVIDER, "provider", DECLARATION)                                                       \
	X(REGISTER, "register", STORAGE_CLASS)                                                     \
	X(RESTRICT, "restrict", QUALIFIER)                                                         \
	X(RETURN, "return", RESERVED)                                                              \
	X(SELF, "self", STORAGE_CLASS)                                                             \
	X(SHORT, "short", TYPE_MODIFIER)                                                           \
	X(SIGNED, "signed", TYPE_MODIFIER)                                                         \
	X(SIZEOF, "sizeof", NONE)                                                                  \
	X(STATIC, "static", STORAGE_CLASS)                                                         \
	X(STRING, "string", BASE_TYPE)                                                             \
	X(STRINGOF, "stringof", NONE)                                                              \
	X(STRUCT, "struct", BASE_TYPE)                                                             \
	X(SWITCH, "switch", RESERVED)                                                              \
	X(THIS, "this", STORAGE_CLASS)                                                             \
	X(TRANSLATOR, "translator", DECLARATION)                                                   \
	X(TYPEDEF, "typedef", STORAGE_CLASS)                                                       \
	X(UNION, "union", BASE_TYPE)                                                               \
	X(UNSIGNED, "unsigned", TYPE_MODIFIER)                                                     \
	X(VOID, "void", BASE_TYPE)                                                                 \
	X(VOLATILE, "volatile", QUALIFIER)                                                         \
	X(WHILE, "while", RESERVED)                                                                \
	X(XLATE, "xlate", NONE)

enum token_kind {
	TOKEN_END,
	TOKEN_NAME,          /* `text` */
	TOKEN_AGGREGATION,   /* `text`, without the '@' */
	TOKEN_NUMBER,        /* `value` and `type`; a character constant too */
	TOKEN_TEXT,          /* `text`: a string literal, unescaped */
	TOKEN_DESCRIPTION,   /* `text` */
	TOKEN_PREDICATE_END, /* the '/' that does not divide */
#define X(id, ...) TOKEN_##id,
	PUNCTUATORS(X)
	KEYWORDS(X)
#undef X
		TOKEN_KIND_COUNT
};

struct token {
	enum token_kind kind;
	enum keyword_role role;
	struct position position;
	uint32_t length; /* in the source */
	const char *text;
	uint64_t value;
	const struct type *type;
};

/* Of a punctuator or a keyword. */
const char *token_spelling(enum token_kind kind);
/* TOKEN_PLUS for TOKEN_PLUS_ASSIGN, and so on; any other kind stays as it is. */
enum token_kind token_without_assign(enum token_kind kind);

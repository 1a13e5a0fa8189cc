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

/* X(ID, spelling, role, is supported) */
#define KEYWORDS(X)                                                                                \
	X(AUTO, "auto", STORAGE_CLASS, true)                                                       \
	X(BREAK, "break", RESERVED, true)                                                          \
	X(CASE, "case", RESERVED, true)                                                            \
	X(CHAR, "char", BASE_TYPE, true)                                                           \
	X(CONST, "const", QUALIFIER, true)                                                         \
	X(CONTINUE, "continue", RESERVED, true)                                                    \
	X(DEFAULT, "default", RESERVED, true)                                                      \
	X(DO, "do", RESERVED, true)                                                                \
	X(DOUBLE, "double", BASE_TYPE, true)                                                       \
	X(ELSE, "else", NONE, true)                                                                \
	X(ENUM, "enum", BASE_TYPE, true)                                                           \
	X(EXTERN, "extern", STORAGE_CLASS, true)                                                   \
	X(FLOAT, "float", BASE_TYPE, true)                                                         \
	X(FOR, "for", RESERVED, true)                                                              \
	X(GNU_ALIGNOF, "__alignof__", NONE, true) \
	X(GNU_ASM, "__asm__", NONE, true)                                                          \
	X(GNU_ATTRIBUTE, "__attribute__", QUALIFIER, true)                                         \
	X(GNU_EXTENSION, "__extension__", QUALIFIER, true)                                         \
	X(GNU_INLINE, "__inline", QUALIFIER, true)                                                 \
	X(GNU_INLINE_LONG, "__inline__", QUALIFIER, true)                                          \
	X(GNU_NORETURN, "_Noreturn", QUALIFIER, true)                                              \
	X(GNU_OFFSETOF, "__builtin_offsetof", NONE, true) \
	X(GNU_RESTRICT, "__restrict", QUALIFIER, true)                                             \
	X(GNU_RESTRICT_LONG, "__restrict__", QUALIFIER, true)                                      \
	X(GNU_SIGNED, "__signed__", TYPE_MODIFIER, true)                                           \
	X(GNU_VOLATILE, "__volatile__", QUALIFIER, true)                                           \
	X(GOTO, "goto", RESERVED, true)                                                            \
	X(IF, "if", NONE, true)                                                                    \
	X(INLINE, "inline", DECLARATION, true)                                                     \
	X(INT, "int", BASE_TYPE, true)                                                             \
	X(LONG, "long", TYPE_MODIFIER, true)                                                       \
	X(OFFSETOF, "offsetof", NONE, true)                                                        \
	X(PROVIDER, "provider", DECLARATION, true)                                                 \
	X(REGISTER, "register", STORAGE_CLASS, true)                                               \
	X(RESTRICT, "restrict", QUALIFIER, true)                                                   \
	X(RETURN, "return", RESERVED, true)                                                        \
	X(SELF, "self", STORAGE_CLASS, true)                                                       \
	X(SHORT, "short", TYPE_MODIFIER, true)                                                     \
	X(SIGNED, "signed", TYPE_MODIFIER, true)                                                   \
	X(SIZEOF, "sizeof", NONE, true)                                                            \
	X(STATIC, "static", STORAGE_CLASS, true)                                                   \
	X(STRING, "string", BASE_TYPE, true)                                                       \
	X(STRINGOF, "stringof", NONE, true)                                                        \
	X(STRUCT, "struct", BASE_TYPE, true)                                                       \
	X(SWITCH, "switch", RESERVED, true)                                                        \
	X(THIS, "this", STORAGE_CLASS, true)                                                       \
	X(TRANSLATOR, "translator", DECLARATION, true)                                             \
	X(TYPEDEF, "typedef", STORAGE_CLASS, true)                                                 \
	X(UNION, "union", BASE_TYPE, true)                                                         \
	X(UNSIGNED, "unsigned", TYPE_MODIFIER, true)                                               \
	X(VOID, "void", BASE_TYPE, true)                                                           \
	X(VOLATILE, "volatile", QUALIFIER, true)                                                   \
	X(WHILE, "while", RESERVED, true)                                                          \
	X(XLATE, "xlate", NONE, true)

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

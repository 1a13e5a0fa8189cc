/* Clauses as they were written. The checker only reads these, so it may go over one twice.
 * Private to src/lang. */
#pragma once

#include "base/vec.h"
#include "lang/token.h"

/* Limits both the nesting of an expression and the length of a chain of operators. */
#define SYNTAX_DEPTH_MAX 500

/* [0], [1] and [2] are the operands. */
enum syntax_kind {
	SYNTAX_NUMBER,      /* `value` of `type` */
	SYNTAX_TEXT,        /* `text` */
	SYNTAX_NAME,        /* `text` in `scope` */
	SYNTAX_AGGREGATION, /* @`text` */
	SYNTAX_INDEX,       /* [0] [ the other operands ] */
	SYNTAX_CALL,        /* `text` ( operands ) */
	SYNTAX_MEMBER,      /* [0] `op` `text` */
	SYNTAX_PREFIX,      /* `op` [0], with sizeof and stringof */
	SYNTAX_POSTFIX,     /* [0] `op` */
	SYNTAX_SIZEOF_TYPE, /* sizeof ( `type` ) */
	SYNTAX_CAST,        /* ( `type` ) [0] */
	SYNTAX_BITS,        /* the float or double `type` whose bits are [0] */
	SYNTAX_XLATE,       /* xlate < `type` > ( [0] ) */
	SYNTAX_BINARY,      /* [0] `op` [1] */
	SYNTAX_CONDITIONAL, /* [0] ? [1] : [2] */
	SYNTAX_ASSIGN,      /* [0] `op` [1] */
	SYNTAX_SEQUENCE,    /* operands, with commas between */
	SYNTAX_IF, /* a statement: if ( [0] ) [1] else [2], both SYNTAX_SEQUENCEs of statements */
};

typedef VEC(const struct syntax *) syntax_list;

struct syntax {
	enum syntax_kind kind;
	enum token_kind op;
	enum variable_scope scope;
	uint32_t height;
	struct position position;
	const char *text;
	uint64_t value;
	const struct type *type;
	syntax_list operands;
};

struct syntax_clause {
	VEC(struct probe_description) descriptions;
	const struct syntax *predicate; /* or NULL */
	syntax_list statements;
};

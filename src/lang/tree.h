/* A checked D program. Every conversion is a node of its own and constant operands are folded, so
 * a reader needs none of the language's type rules.
 *
 * Think of a scalar as 64 bits, extended from its type's size by its type's sign (type_wrap).
 * Operands are evaluated once each, left to right, unless a node says otherwise. 0 and NULL become
 * the null string where a string is wanted; it reads as "", except that it has no characters. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/aggregation.h"
#include "abi/format.h"
#include "abi/typed_value.h"
#include "lang/builtin.h"
#include "lang/type.h"

/* No expression is deeper than this, so a reader may recurse. */
#define TREE_DEPTH_MAX 1024
#define TUPLE_KEYS_MAX 10

/* A value that is known only by its bytes: a struct, a union, an array, or a floating-point number.
 */
static inline bool type_is_composite(const struct type *type)
{
	return type_is_record(type) || type_is_array(type) || type_is_float(type);
}

/* The bytes that a value takes behind a pointer. */
static inline uint32_t type_room(const struct type *type, uint32_t string_size)
{
	return type_is_string(type) && !type->size ? string_size : type->size;
}

/* The `text` of the NODE_STRING for the null string, which is known by this address. */
extern const char null_text[];

struct source {
	unsigned index; /* counts the sources from 0, except for libraries */
	bool is_library;
	const char *name;
	const char *text;
	size_t size;
	bool is_predefined; /* it is dscope's own, and has the index of the source that needed it */
	const char *written;           /* if `text` is the preprocessor's output, its input */
	const struct source *includer; /* of an included file, which is a part of that one's text */
};

struct position {
	const struct source *source;
	uint32_t line, column; /* from 1; the column counts bytes */
	uint32_t offset;       /* in the source's text */
};

/* The types of the keys of an associative array or an aggregation. */
struct signature {
	const struct type *types[TUPLE_KEYS_MAX];
	size_t count;
};

enum variable_scope {
	SCOPE_GLOBAL,
	SCOPE_THREAD, /* self-> */
	SCOPE_CLAUSE, /* this->: lives through the clauses of one firing, and has no keys */
};

struct variable {
	const char *name;
	unsigned index; /* in program.variables */
	enum variable_scope scope;
	const struct type *type; /* of the elements, if there are keys */
	struct signature keys;   /* empty unless it is an associative array */
	struct position position;
};

struct aggregation {
	const char *name; /* without the '@', so it may be empty */
	unsigned index;   /* in program.aggregations */
	const struct routine *function;
	struct bucket_scale scale; /* of lquantize and llquantize */
	struct signature keys;
	struct position position;
};

enum operator_id {
	/* NODE_BINARY */
	OPERATOR_ADD,
	OPERATOR_SUBTRACT,
	OPERATOR_MULTIPLY,
	OPERATOR_DIVIDE,    /* faults on zero; the least value divided by -1 wraps to itself */
	OPERATOR_REMAINDER, /* faults on zero; is 0 for a divisor of -1 */
	OPERATOR_AND,
	OPERATOR_OR,
	OPERATOR_XOR,
	OPERATOR_SHIFT_LEFT, /* shifts act on all 64 bits, by the count modulo 64 */
	OPERATOR_SHIFT_RIGHT,
	/* NODE_COMPARE */
	OPERATOR_EQUAL,
	OPERATOR_NOT_EQUAL,
	OPERATOR_LESS,
	OPERATOR_LESS_EQUAL,
	OPERATOR_GREATER,
	OPERATOR_GREATER_EQUAL,
	/* NODE_LOGICAL */
	OPERATOR_LOGICAL_AND,
	OPERATOR_LOGICAL_OR,
};

/* [0], [1] and [2] are the node's operands. */
enum node_kind {
	NODE_INTEGER, /* `value`, already wrapped; the type may be a pointer */
	NODE_STRING,  /* `text`, already cut to the string size */
	NODE_BUILTIN, /* `builtin` */

	/* Places: they are read, unless they are [0] of NODE_ASSIGN, NODE_UPDATE or another place.
	 * One that holds a char array may have a string's type instead. */
	NODE_VARIABLE,    /* `variable`; the operands are its keys, of its signature's types */
	NODE_DEREFERENCE, /* what pointer [0] points to; a store into the target faults */
	NODE_MEMBER,      /* `member` of struct or union [0] */
	NODE_ELEMENT,     /* of array [0] at int64_t index [1], which faults if it is outside */
	NODE_CHARACTER,   /* the char of string [0] at int64_t index [1], which faults if it is
	                     outside the string size */

	NODE_ADDRESS,   /* a pointer to member, element or composite [0]; to a copy of one that lies
	                   in an associative array */
	NODE_RECORD,    /* a composite of zeros, but for `members`, which have the operands */
	NODE_CONVERT,   /* scalar [0] wrapped to the node's scalar type */
	NODE_STRING_AT, /* the string at address [0], in the target or in scratch memory */
	NODE_STRING_ADDRESS, /* a pointer to a copy of string [0] in scratch memory */

	/* `op` on [0] and [1], wrapped to the node's type. The operands have that type's size and
	 * sign (at least int), except for a shift's count. Pointer arithmetic is already scaled.
	 * Unary operators arrive as 0 - x, x ^ ~0 and x == 0, and `a ^^ b` as !a != !b. */
	NODE_BINARY,
	NODE_COMPARE,     /* `op` on two strings, bytewise, or two scalars of one size and sign */
	NODE_LOGICAL,     /* `op` on scalars, evaluating [1] only if needed; like a comparison, it
	                     yields the int 0 or 1 */
	NODE_CONDITIONAL, /* scalar [0] ? [1] : [2], both of the node's type, which may be void */
	NODE_SEQUENCE,    /* evaluates all operands; yields the last, unless the type is void */

	/* Evaluates [1], then the operands of place [0], and stores. Both have the node's type. */
	NODE_ASSIGN,
	/* `+=`, `++` and their kin. Evaluates [1], then the operands of scalar place [0], once.
	 * Stores wrap(place's type, wrap(`update.type`, old) `update.op` [1]); the operation is
	 * that of a NODE_BINARY of `update.type`. Yields the new value, or the old if
	 * `update.yields_old`. A variable that [1] changes is read before [1]. */
	NODE_UPDATE,

	/* `call.routine` on the operands, as its row says. For printf, the operands are what
	 * `call.format` consumes, in order: an int for each `*`, then the conversion's scalar or
	 * string. For printa they are NODE_AGGREGATIONs whose keys agree in number and in which are
	 * strings, and the format may be NULL. For ustack and jstack, [0] is a NODE_INTEGER, the
	 * most frames. A stack or a symbol that is a statement arrives as a trace of it. */
	NODE_CALL,
	NODE_AGGREGATION, /* names `aggregation` */
	/* Updates `aggregation`, as a whole statement. The operands are its keys, of its
	 * signature's types, and then its function's value and weight, where it has them. */
	NODE_AGGREGATE,
	/* Only ever a whole statement. If scalar [0] holds, the next `then_count` operands are the
	 * statements to run, and otherwise the rest are. */
	NODE_IF,
};

struct node {
	enum node_kind kind;
	uint32_t height; /* 1 for a leaf */
	const struct type *type;
	struct position position;
	const struct node **operands;
	size_t operand_count;
	union {
		uint64_t value;
		const char *text;
		const struct builtin *builtin;
		const struct variable *variable;
		const struct aggregation *aggregation;
		struct member member;
		const struct member *members;
		enum operator_id op;
		size_t then_count;
		struct {
			enum operator_id op;
			const struct type *type;
			bool yields_old;
		} update;
		struct {
			const struct routine *routine;
			const struct format *format;
			const struct shown_type *shown; /* of print, whose operand points to one */
		} call;
	};
};

/* Whether the statement is an action that makes its clause produce a record. */
static inline bool statement_records(const struct node *node)
{
	return node->kind == NODE_CALL && node->call.routine->class == ROUTINE_CLASS_ACTION &&
	       node->call.routine->id != ROUTINE_COMMIT &&
	       node->call.routine->id != ROUTINE_DISCARD;
}

/* The four fields are globs with macros expanded; one that was left out is "". */
struct probe_description {
	const char *provider, *module, *function, *name;
	const char *raw; /* the whole of it as written, such as "pid$target:::entry" */
	struct position position;
};

/* What a clause, or any clause of a program, needs from a firing. */
struct usage {
	uint32_t args;     /* bit n is set if arg<n> is read */
	bool reads_memory; /* it may read the target's memory */
	bool uses_errno;
	bool signals, writes_memory;
	const struct node *destructive_call; /* the first that needs -w, or NULL */
	bool uses_caller, uses_tag;
	bool walks_stack;
	uint32_t registers; /* a bit for each index of uregs[] */
	uint64_t facts;     /* FACT_BIT of each (abi/facts.h) */
};

struct clause {
	unsigned index; /* in program.clauses */
	struct position position;
	const struct probe_description *descriptions;
	size_t description_count;
	const struct node *predicate; /* a scalar, or NULL */
	const struct node **statements;
	size_t statement_count;
	struct usage usage;
};

struct parameter {
	const char *name; /* or NULL */
	const struct type *type;
	struct position position;
};

/* `probe name(parameters) : (arguments);`. Without the second list, the two are the same. */
struct declared_probe {
	const char *name; /* as written, with "__" where a description has '-' */
	struct position position;
	const struct parameter *parameters; /* what the program passes */
	size_t parameter_count;
	const struct parameter *arguments; /* what a script sees as args[] */
	size_t argument_count;
	const unsigned *sources; /* for each argument, the index of its parameter */
};

struct declared_provider {
	const char *name;
	struct position position;
	const struct declared_probe *probes;
	size_t probe_count;
};

struct program {
	const struct clause *clauses; /* in source order */
	size_t clause_count;
	const struct variable **variables;
	size_t variable_count;
	const struct aggregation **aggregations; /* in order of first appearance */
	size_t aggregation_count;
	const struct declared_provider *providers;
	size_t provider_count;
	uint32_t string_size; /* the most characters in a string, not counting its NUL */
	struct usage usage;
};

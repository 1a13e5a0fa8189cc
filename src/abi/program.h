/* What the compiler tells the area and the consumer about a script. It lives in the tracer only,
 * and is complete before the area is made: code generated later adds nothing to it. */
#pragma once

#include <stdint.h>

#include "abi/aggregation.h"
#include "abi/format.h"
#include "abi/typed_value.h"
#include "abi/value.h"

/* One way in which statements spell the keys of an aggregation: @a[probefunc] and @a["x"] have a
 * shape each. The consumer merges them. */
struct key_shape {
	uint32_t aggregation;
	const struct value_type *keys; /* as many as the aggregation has */
};

#define KEY_SHAPES_MAX 65535
/* Bytes of a key and a row, or of a key and an array element, together. */
#define ENTRY_SIZE_MAX (256 * 1024)

enum action_kind {
	ACTION_PRINTF,    /* the format's values in order, those for `*` included */
	ACTION_TRACE,     /* one value */
	ACTION_PRINT,     /* an address, and the VALUE_BYTES there */
	ACTION_TRACEMEM,  /* one VALUE_BYTES */
	ACTION_PRINTA,    /* no value */
	ACTION_CLEAR,     /* no value */
	ACTION_TRUNC,     /* how many rows to keep: the highest, or if it is negative the lowest */
	ACTION_NORMALIZE, /* the divisor */
	/* Each has one word, a SPECULATION_TOKEN, and comes first in its record. */
	ACTION_SPECULATE, /* the rest of the record waits for a commit */
	ACTION_COMMIT,    /* this and the next are alone in their record, which is not shown */
	ACTION_DISCARD,
	/* These have an effect in the tracer. */
	ACTION_SYSTEM,    /* as for printf */
	ACTION_FREOPEN,   /* as for printf */
	ACTION_FTRUNCATE, /* no value */
	ACTION_SETOPT,    /* one or two strings */
};

/* exit() and the default action need none of these: they make a record, and put nothing in it. */
struct action_desc {
	enum action_kind kind;
	uint32_t value_count;
	const struct value_type *values;
	const struct format *format;    /* of printf, and of printa if it has one */
	const struct shown_type *shown; /* of print */
	uint32_t aggregation_count;     /* of printa, clear, trunc and normalize */
	const uint32_t *aggregations;
	uint32_t clause;
};

/* For the message about a fault. */
struct clause_desc {
	const char *source; /* the script's path, or NULL for text from the command line */
	uint32_t line;
};

/* Parts of the area that take no address space unless the script needs them. */
enum program_need {
	NEED_GLOBAL_ARRAYS = 1,
	NEED_THREAD_ARRAYS = 2,
	NEED_PROBE_TEXT = 4, /* it computes with probefunc or its kin; to print them needs none */
	/* Each of these three comes with those above it. */
	NEED_MODULE_MAP = 8,   /* it turns addresses into frames (abi/stack.h) */
	NEED_UNWINDING = 16,   /* it walks stacks */
	NEED_INTERPRETED = 32, /* it calls jstack() */
};

struct program_desc {
	const struct clause_desc *clauses;
	const struct action_desc *actions;
	const struct aggregation_desc *aggregations; /* in order of first appearance */
	const struct key_shape *shapes;
	uint32_t clause_count, action_count, aggregation_count, shape_count;
	uint32_t strsize; /* the longest string, not counting its NUL */
	/* Bytes, each a multiple of 8. */
	uint32_t globals_size;
	uint32_t thread_size;      /* self-> */
	uint32_t locals_size;      /* this-> */
	uint32_t open_locals_size; /* the first of those, which D pointers can reach */
	uint32_t keyless_size;     /* the rows of aggregations without keys */
	uint32_t record_max;       /* the most that a clause passes to rt_record_begin */
	uint32_t needs;            /* enum program_need */
	uint32_t node_count;       /* a measure of how much code it can come to */
};

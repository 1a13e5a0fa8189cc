/* One row for each option. Private to options.c and option_table.c. */
#pragma once

#include "trace/options.h"

enum option_kind {
	OPTION_FLAG,            /* bool */
	OPTION_SIZE,            /* uint64_t: positive, with k, m, g or t */
	OPTION_NUMBER,          /* uint64_t: may be 0 */
	OPTION_OPTIONAL_NUMBER, /* struct optional_number */
	OPTION_INTERVAL,        /* int64_t: nanoseconds */
	OPTION_CHOICE,          /* int: counts the words of `value` from 1 */
	OPTION_VERSION,         /* uint32_t: a LANGUAGE_VERSION */
	OPTION_ATTRIBUTES,      /* struct stability */
	OPTION_LIST,            /* text_list: each use adds `prefix` and the value */
	OPTION_ANY,             /* takes any value or none, and has no field */
};

struct option {
	const char *name;
	enum option_kind kind;
	enum option_time latest;
	size_t field;
	const char *value; /* as --help shows it; for a choice, the words with '|' between them */
	const char *help;  /* NULL if the value is only checked: the option has no effect */
	const char *prefix;
	uint64_t least, most; /* of a size or a number; 0 for no limit */
};

/* It ends with a row that has no name. */
extern const struct option option_table[];

/* How aggregations are sorted and shown. A zeroed one holds the defaults. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define STACK_INDENT_DEFAULT 14

/* For a setting whose default is not 0. */
struct optional_number {
	uint64_t value;
	bool is_set;
};

struct table_options {
	bool by_key, reversed;
	uint64_t key_position;     /* of the key that is compared first */
	uint64_t column_position;  /* likewise, among the aggregations of one printa */
	bool bars, packed, zoomed; /* agghist, aggpack and aggzoom */
	struct optional_number stack_indent;
};

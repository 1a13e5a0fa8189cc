/* How aggregations are sorted and shown. A zeroed one holds the defaults. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct table_options {
	bool by_key, reversed;
	uint64_t key_position;     /* of the key that is compared first */
	uint64_t column_position;  /* likewise, among the aggregations of one printa */
	bool bars, packed, zoomed; /* agghist, aggpack and aggzoom */
};

/* Sorts rows by one word of what they are ordered by. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ranked_row {
	union {
		uint64_t word;
		const struct stack *stack; /* until it has been given a word */
	};
	uint32_t place, column; /* in the first column that has the key */
};

/* By rising word. */
void radix_sort(struct ranked_row *rows, size_t count);

/* The contents of a perf map file: lines of "START SIZE name", in hexadecimal, by which a runtime
 * names the code that it generates. A line replaces what earlier ones said of its addresses. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/vec.h"

struct perf_symbol {
	uint64_t start, end;
	const char *name;
};

/* Addresses of which `symbol` has the last word. */
struct perf_span {
	uint64_t start, end;
	size_t symbol;
};

typedef VEC(struct perf_span) perf_spans;

/* A zeroed one is empty. */
struct perf_map {
	VEC(struct perf_symbol) symbols; /* in the order of the lines */
	perf_spans spans;                /* the index of the first `indexed` of them */
	size_t indexed;
};

/* Adds the lines that are complete, with their names in `arena`, and passes over those that are
 * malformed. Returns how many bytes they took. */
size_t perf_map_parse(struct perf_map *map, const char *text, size_t size, struct arena *arena);
/* NULL if no line covers the address. Valid until more is parsed. */
const struct perf_symbol *perf_map_find(struct perf_map *map, uint64_t address);
/* Leaves it empty. */
void perf_map_deinit(struct perf_map *map);

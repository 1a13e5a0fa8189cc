/* However a map's text is cut up as it grows, an address is named by the last line to cover it. */
#include "fuzz.h"

#include "names/perf_map.h"

enum {
	CHECKED_MAX = 64
};

static const struct perf_symbol *last_to_cover(const struct perf_map *map, uint64_t address)
{
	const struct perf_symbol *last = NULL;
	vec_for_each(symbol, &map->symbols)
		if (symbol->start <= address && address < symbol->end)
			last = symbol;
	return last;
}

static void check_edges(struct perf_map *map)
{
	for (size_t i = 0; i < map->symbols.count && i < CHECKED_MAX; i++) {
		const struct perf_symbol symbol = map->symbols.items[i];
		const uint64_t edges[] = { symbol.start - 1, symbol.start, symbol.end - 1,
			                   symbol.end };
		EXPECT(symbol.start < symbol.end && *symbol.name);
		for (size_t j = 0; j < ARRAY_LENGTH(edges); j++)
			EXPECT(perf_map_find(map, edges[j]) == last_to_cover(map, edges[j]));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data;
	struct perf_map whole = { 0 }, grown = { 0 };
	struct arena arena = { 0 };
	size_t used = perf_map_parse(&whole, text, size, &arena);
	size_t first = perf_map_parse(&grown, text, size / 2, &arena);
	check_edges(&grown);
	EXPECT(first + perf_map_parse(&grown, text + first, size - first, &arena) == used);
	EXPECT(grown.symbols.count == whole.symbols.count);
	check_edges(&grown);
	check_edges(&whole);
	perf_map_deinit(&whole);
	perf_map_deinit(&grown);
	arena_deinit(&arena);
	return 0;
}

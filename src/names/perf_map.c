#include "names/perf_map.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "image/sorted.h"

enum {
	NAME_SIZE_MAX = 4096
};

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

/* Also takes the blanks that must follow. */
static bool take_number(const char **text, const char *end, uint64_t *value)
{
	const char *at = *text;
	if (end - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	const char *first = at;
	for (*value = 0; at < end && isxdigit((unsigned char)*at); at++) {
		if (*value >> 60)
			return false;
		*value = *value << 4 | (*at <= '9' ? *at - '0' : (*at | ' ') - 'a' + 10);
	}
	*text = skip_blanks(at, end);
	return at > first && *text > at;
}

static void parse_line(struct perf_map *map, const char *at, const char *end, struct arena *arena)
{
	uint64_t start, size;
	while (end > at && isspace((unsigned char)end[-1]))
		end--;
	at = skip_blanks(at, end);
	if (take_number(&at, end, &start) && take_number(&at, end, &size) && start + size > start &&
	    !memchr(at, '\0', end - at))
		vec_push(&map->symbols, { start, start + size,
		                          arena_strndup(arena, at, MIN(end - at, NAME_SIZE_MAX)) });
}

size_t perf_map_parse(struct perf_map *map, const char *text, size_t size, struct arena *arena)
{
	size_t used = 0;
	for (const char *end; used < size && (end = memchr(text + used, '\n', size - used));
	     used = end + 1 - text)
		parse_line(map, text + used, end, arena);
	return used;
}

/* Takes both lists, each ascending and without overlaps, and returns one such. */
static perf_spans overlay(perf_spans below, perf_spans above)
{
	perf_spans both = { 0 };
	size_t next = 0;
	for (size_t i = 0; i <= above.count; i++) {
		uint64_t gap_start = i ? above.items[i - 1].end : 0;
		uint64_t gap_end = i < above.count ? above.items[i].start : UINT64_MAX;
		for (; next < below.count; next++) {
			const struct perf_span *span = &below.items[next];
			uint64_t start = MAX(span->start, gap_start), end = MIN(span->end, gap_end);
			if (start < end)
				vec_push(&both, { start, end, span->symbol });
			if (span->end > gap_end)
				break;
		}
		if (i < above.count)
			vec_push(&both, above.items[i]);
	}
	vec_deinit(&below);
	vec_deinit(&above);
	return both;
}

/* A merge sort, so no pattern of overlaps makes it slow. */
static perf_spans index_symbols(const struct perf_map *map, size_t first, size_t end)
{
	if (end - first > 1) {
		size_t middle = first + (end - first) / 2;
		return overlay(index_symbols(map, first, middle), index_symbols(map, middle, end));
	}
	perf_spans one = { 0 };
	vec_push(&one, { map->symbols.items[first].start, map->symbols.items[first].end, first });
	return one;
}

const struct perf_symbol *perf_map_find(struct perf_map *map, uint64_t address)
{
	if (map->indexed < map->symbols.count) {
		map->spans =
			overlay(map->spans, index_symbols(map, map->indexed, map->symbols.count));
		map->indexed = map->symbols.count;
	}
	size_t below = vec_count_up_to(&map->spans, address);
	const struct perf_span *span = below ? &map->spans.items[below - 1] : NULL;
	return span && address < span->end ? &map->symbols.items[span->symbol] : NULL;
}

void perf_map_deinit(struct perf_map *map)
{
	vec_deinit(&map->symbols);
	vec_deinit(&map->spans);
	map->indexed = 0;
}

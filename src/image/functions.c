/* Turns symbols into functions: one for each address, with its aliases, cold parts and clones. */
#include <ctype.h>

#include "image/demangle.h"
#include "image/internal.h"

typedef VEC(const struct symbol *) symbol_refs;

/* The length of the parent's name in "f.cold", "f.cold.3" or "f.__part.3"; otherwise 0. */
static size_t cold_parent_length(const char *name)
{
	size_t length = strlen(name), digits = length;
	while (digits && isdigit((unsigned char)name[digits - 1]))
		digits--;
	if (digits < length && digits && name[digits - 1] == '.')
		length = digits - 1;
	static const char *const suffixes[] = { ".cold", ".__part" };
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		size_t size = strlen(suffixes[i]);
		if (length > size && !memcmp(name + length - size, suffixes[i], size))
			return length - size;
	}
	return 0;
}

int image_compare_aliases(const struct symbol *a, const struct symbol *b)
{
	int order = a->is_old_version - b->is_old_version;
	if (!order)
		order = (a->type != STT_GNU_IFUNC) - (b->type != STT_GNU_IFUNC);
	if (!order)
		order = (a->source_file != 0) - (b->source_file != 0);
	if (!order)
		order = (int)strspn(a->name, "_") - (int)strspn(b->name, "_");
	if (!order)
		order = (int)strlen(a->name) - (int)strlen(b->name);
	return order ? order : strcmp(a->name, b->name);
}

static int by_address_then_preference(const void *left, const void *right)
{
	const struct symbol *a = *(const struct symbol *const *)left;
	const struct symbol *b = *(const struct symbol *const *)right;
	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return image_compare_aliases(a, b);
}

static uint64_t size_of(struct image *image, uint64_t address, uint64_t claimed)
{
	if (claimed && claimed <= image_extent(image).end - address)
		return claimed;
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, address);
	return entry && entry->range.start == address ? entry->range.end - address : 0;
}

static void add_function(struct image *image, const struct symbol *const *aliases, size_t count)
{
	const char **names = arena_alloc(&image->arena, count * sizeof *names);
	struct image_function function = { .address = aliases[0]->address, .names = names };
	for (size_t i = 0; i < count; i++) {
		size_t known = 0;
		while (known < function.name_count && strcmp(names[known], aliases[i]->name))
			known++;
		if (known == function.name_count)
			names[function.name_count++] = aliases[i]->name;
		function.is_ifunc |= aliases[i]->type == STT_GNU_IFUNC;
		if (aliases[i]->size > function.size)
			function.size = aliases[i]->size;
	}
	function.size = size_of(image, function.address, function.size);
	function.may_be_data = aliases[0]->type == STT_NOTYPE &&
	                       !image_unwind_entry_at(image, function.address) &&
	                       !image_is_called_through_plt(image, function.address);
	vec_push(&image->functions, function);
}

static struct image_function *function_starting_at(struct image *image, uint64_t address)
{
	size_t below = vec_count_up_to(&image->functions, address);
	struct image_function *function = below ? &image->functions.items[below - 1] : NULL;
	return function && function->address == address ? function : NULL;
}

/* A cold part, and the best claims so far to be its parent. */
struct orphan {
	const struct symbol *symbol, *parent;
	int claim;
	bool is_disputed;
	struct orphan *next; /* whose parent has the same name */
};

static void offer_parent(struct orphan *orphan, const struct symbol *parent)
{
	/* Linkers turn hidden functions into local ones of no particular source file. */
	int claim = parent->source_file == orphan->symbol->source_file ? 3
	            : parent->source_file == 0                         ? 2
	                                                               : 1;
	if (claim > orphan->claim)
		*orphan = (struct orphan){ orphan->symbol, parent, claim, false, orphan->next };
	else if (claim == orphan->claim && parent->address != orphan->parent->address)
		orphan->is_disputed = true;
}

static void attach(struct image *image, const struct orphan *orphan)
{
	uint64_t start = orphan->symbol->address;
	struct image_range range = { start, start + size_of(image, start, orphan->symbol->size) };
	struct image_function *parent = function_starting_at(image, orphan->parent->address);
	if (range.start == range.end || function_starting_at(image, start))
		return;
	size_t count = parent->cold_part_count;
	struct image_range *parts = arena_alloc(&image->arena, (count + 1) * sizeof *parts);
	for (size_t i = 0; i < count; i++) {
		if (parent->cold_parts[i].start == start)
			return;
		parts[i] = parent->cold_parts[i];
	}
	parts[parent->cold_part_count++] = range;
	parent->cold_parts = parts;
	vec_push(&image->cold_parts, { range, parent });
}

static void attach_cold_parts(struct image *image, symbol_refs *hot, symbol_refs *cold)
{
	if (cold->count == 0)
		return;
	struct orphan *orphans = xcalloc(cold->count, sizeof *orphans);
	struct map by_parent_name = { 0 };
	for (size_t i = 0; i < cold->count; i++) {
		const char *name = cold->items[i]->name;
		size_t length = cold_parent_length(name);
		orphans[i].symbol = cold->items[i];
		orphans[i].next = map_get(&by_parent_name, name, length);
		map_put(&by_parent_name, name, length, &orphans[i]);
	}
	vec_for_each(symbol, hot) {
		const char *name = (*symbol)->name;
		for (struct orphan *orphan = map_get(&by_parent_name, name, strlen(name)); orphan;
		     orphan = orphan->next)
			offer_parent(orphan, *symbol);
	}
	for (size_t i = 0; i < cold->count; i++)
		if (orphans[i].parent && !orphans[i].is_disputed)
			attach(image, &orphans[i]);
	vec_sort(&image->cold_parts, by_leading_address);
	map_deinit(&by_parent_name);
	free(orphans);
}

/* A global label in the text, outside all functions, that is not a linker's mark. */
static bool is_untyped_function(struct image *image, const struct symbol *symbol)
{
	if (symbol->type != STT_NOTYPE || symbol->source_file ||
	    !strncmp(symbol->name, "__start_", 8) || !strncmp(symbol->name, "__stop_", 7))
		return false;
	size_t count;
	const struct image_range *ranges = image_code_ranges(image, &count);
	size_t below = count_up_to(ranges, count, sizeof *ranges, symbol->address);
	if (below == 0 || symbol->address >= ranges[below - 1].end ||
	    image_function_at(image, symbol->address))
		return false;
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, symbol->address);
	return !entry || entry->range.start == symbol->address;
}

static void add_functions(struct image *image, symbol_refs *symbols)
{
	vec_sort(symbols, by_address_then_preference);
	for (size_t first = 0, end = 0; first < symbols->count; first = end) {
		while (end < symbols->count &&
		       symbols->items[end]->address == symbols->items[first]->address)
			end++;
		add_function(image, symbols->items + first, end - first);
	}
}

/* Assembly programmers often leave out a function's type. */
static void add_untyped_functions(struct image *image)
{
	symbol_refs untyped = { 0 };
	vec_for_each(symbol, &image->all.symbols)
		if (is_untyped_function(image, symbol))
			vec_push(&untyped, symbol);
	add_functions(image, &untyped);
	if (untyped.count)
		vec_sort(&image->functions, by_leading_address);
	vec_deinit(&untyped);
}

static void read_functions(struct image *image)
{
	symbol_refs hot = { 0 }, cold = { 0 };
	struct symbol_list *all = image_all_symbols(image);
	vec_for_each(symbol, &all->symbols)
		if ((symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
		    image_is_executable(image, symbol->address))
			vec_push(cold_parent_length(symbol->name) ? &cold : &hot, symbol);
	add_functions(image, &hot);
	add_untyped_functions(image);
	attach_cold_parts(image, &hot, &cold);
	vec_deinit(&hot);
	vec_deinit(&cold);
}

static void need_functions(struct image *image)
{
	if (image->has_functions)
		return;
	image->has_functions = true;
	read_functions(image);
}

const struct image_function *image_functions(struct image *image, size_t *count)
{
	need_functions(image);
	*count = image->functions.count;
	return image->functions.items;
}

const struct image_function *image_function_at(struct image *image, uint64_t address)
{
	enum {
		NESTING_LIMIT = 4 /* hand-written functions may have entry points inside them */
	};
	need_functions(image);
	size_t below = vec_count_up_to(&image->cold_parts, address);
	if (below && address < image->cold_parts.items[below - 1].range.end)
		return image->cold_parts.items[below - 1].parent;
	below = vec_count_up_to(&image->functions, address);
	for (size_t back = 1; back <= below && back <= NESTING_LIMIT; back++) {
		const struct image_function *function = &image->functions.items[below - back];
		if (address == function->address || address - function->address < function->size)
			return function;
	}
	return NULL;
}

const struct image_function *image_function_or_unwind_entry(struct image *image, uint64_t address)
{
	need_functions(image);
	struct image_function *function = function_starting_at(image, address);
	if (!function)
		function = map_get(&image->nameless_functions, &address, sizeof address);
	if (function)
		return function;
	uint64_t size = size_of(image, address, 0);
	if (size == 0)
		return NULL;
	function = arena_new(&image->arena, struct image_function);
	*function = (struct image_function){ .address = address, .size = size };
	map_put(&image->nameless_functions, &address, sizeof address, function);
	return function;
}

struct clone {
	const struct image_function *function;
	struct clone *next;
};

/* The length of the original's name in "f.isra.0" or "f.part.0.constprop.1"; otherwise 0. */
static size_t original_length(const char *name)
{
	static const char *const marks[] = { ".constprop.", ".isra.", ".part." };
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
		for (size_t i = 0; i < ARRAY_LENGTH(marks); i++)
			if (!strncmp(dot, marks[i], strlen(marks[i])))
				return dot - name;
	return 0;
}

static void index_clones(struct image *image)
{
	vec_for_each(function, &image->functions)
		for (size_t i = 0; i < function->name_count; i++) {
			const char *name = function->names[i];
			size_t length = original_length(name);
			if (length == 0)
				continue;
			struct clone *clone = arena_new(&image->arena, struct clone);
			*clone = (struct clone){ function, map_get(&image->clones, name, length) };
			map_put(&image->clones, name, length, clone);
		}
}

const struct image_function *image_next_clone(struct image *image,
                                              const struct image_function *function,
                                              const struct image_function *previous)
{
	need_functions(image);
	if (!image->has_clones)
		index_clones(image);
	image->has_clones = true;
	const struct image_function *next = NULL;
	for (size_t i = 0; i < function->name_count; i++) {
		const char *name = function->names[i];
		for (const struct clone *clone = map_get(&image->clones, name, strlen(name)); clone;
		     clone = clone->next)
			if (clone->function != function &&
			    (!previous || clone->function > previous) &&
			    (!next || clone->function < next))
				next = clone->function;
	}
	return next;
}

const char *image_demangle(struct image *image, const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return name;
	size_t length = strlen(name);
	char *known = map_get(&image->demangled, name, length);
	if (known)
		return known;
	char *plain = demangle_name(name);
	known = arena_strdup(&image->arena, plain ? plain : name);
	free(plain);
	map_put(&image->demangled, name, length, known);
	return known;
}

/* Any file is refused, or is read and gets a plan whose writes lie apart and within its code. */
#include "fuzz.h"

#include <string.h>

#include "base/cursor.h"
#include "base/vec.h"
#include "image/extract.h"
#include "image/place.h"
#include "image/sorted.h"
#include "patch/patch.h"

enum {
	PAGE = 4096,
	LOAD_ADDRESS = 0x10000000
};

typedef VEC(struct patch_site) site_list;

static void add_function(struct patch_module *module, const struct image_function *function,
                         site_list *sites)
{
	const struct patch_exit *exits;
	size_t count;
	struct error err;
	vec_push(sites, { .kind = PATCH_ENTRY, .function = function });
	if (patch_module_exits(module, function, &exits, &count, &err) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		vec_push(sites,
		         { .kind = PATCH_EXIT, .address = exits[i].address, .function = function });
}

static void add_functions(struct image *image, struct patch_module *module, site_list *sites)
{
	size_t count, choices;
	const struct image_function *functions = image_functions(image, &count);
	for (size_t i = 0; i < count; i++) {
		image_demangle(image, functions[i].names[0]);
		image_next_clone(image, &functions[i], NULL);
		add_function(module, &functions[i], sites);
		if (functions[i].is_ifunc)
			patch_module_implementations(module, &functions[i], &choices);
	}
}

static void add_notes_and_syscalls(struct image *image, struct patch_module *module,
                                   site_list *sites)
{
	size_t count;
	const struct image_usdt *notes = image_usdt_notes(image, &count);
	for (size_t i = 0; i < count; i++) {
		image_function_at(image, notes[i].address);
		vec_push(sites, { .kind = PATCH_BEFORE, .address = notes[i].address });
	}
	const char *const *texts = image_declarations(image, &count);
	for (size_t i = 0; i < count; i++)
		EXPECT(texts[i] != NULL);
	image_needed_library(image, 1);
	image_library_path(image, false);
	const struct patch_syscall *calls = patch_module_syscalls(module, &count);
	for (size_t i = 0; i < count; i++) {
		vec_push(sites, { .kind = PATCH_BEFORE, .address = calls[i].address });
		vec_push(sites, { .kind = PATCH_AFTER_SYSCALL, .address = calls[i].address });
	}
}

static void write_stub(void *context, const struct patch_place *place, struct buffer *pool)
{
	(void)context;
	buffer_put_u8(pool, (uint8_t)place->site->kind);
}

static bool is_in_code(struct image *image, uint64_t address)
{
	size_t count;
	struct image_range tail;
	const struct image_segment *segments = image_segments(image, &count);
	for (size_t i = 0; i < count; i++)
		if (segments[i].executable && address - segments[i].address < segments[i].file_size)
			return true;
	image_page_tail(image, &tail);
	return image_range_holds(tail, address);
}

static void check_writes(struct image *image, const struct patch_plan *plan)
{
	size_t count;
	const struct patch_write *writes = patch_plan_writes(plan, &count);
	struct patch_write *sorted = xmemdup(writes, count * sizeof *writes);
	qsort(sorted, count, sizeof *sorted, by_leading_address);
	for (size_t i = 0; i < count; i++) {
		uint64_t end = sorted[i].address + sorted[i].size;
		EXPECT(is_in_code(image, sorted[i].address) && is_in_code(image, end - 1));
		EXPECT(i + 1 == count || end <= sorted[i + 1].address);
	}
	free(sorted);
}

static void plan_everything(struct image *image)
{
	struct patch_module *module = patch_module_create(image);
	site_list sites = { 0 };
	struct buffer pool = { 0 };
	struct error err;
	add_functions(image, module, &sites);
	add_notes_and_syscalls(image, module, &sites);
	struct patch_plan *plan =
		patch_plan_create(module, sites.items, sites.count, &pool, write_stub, NULL);
	vec_for_each(site, &sites)
		EXPECT(site->tactic != PATCH_FAILED || site->failure);
	if (patch_plan_link(plan, 0, 1 << 28, &err) == 0)
		check_writes(image, plan);
	patch_plan_destroy(plan);
	buffer_deinit(&pool);
	vec_deinit(&sites);
	patch_module_destroy(module);
}

static void name_from_extract(struct image *image)
{
	size_t count, size = image_extract_size(image);
	uint8_t *extract = xcalloc(size, 1);
	const struct image_source source = { -1, cursor_over(extract, size) };
	struct image *copy;
	struct error err;
	EXPECT(image_extract(image, extract));
	if (image_create_from_sources(&source, NULL, "input", &copy, &err) == 0) {
		const struct image_range *code = image_code_ranges(image, &count);
		for (size_t i = 0; i < count; i++)
			for (uint64_t at = code[i].start; at < code[i].start + 64; at += 8)
				EXPECT(image_place_of(copy, at).part <= at);
		image_destroy(copy);
	}
	free(extract);
}

/* As if the whole file were mapped at LOAD_ADDRESS. */
static bool read_memory(const void *file, uint64_t address, void *bytes, size_t size)
{
	struct cursor rest = *(const struct cursor *)file;
	cursor_take(&rest, address - LOAD_ADDRESS);
	const void *found = cursor_take(&rest, size);
	return found && memcpy(bytes, found, size);
}

/* A quarter of the inputs are taken for the memory of a process whose file is gone. */
static int create_image(struct cursor file, struct image **image, struct error *err)
{
	const struct image_memory memory = { read_memory, &file, file.next, LOAD_ADDRESS, 0 };
	return file.left >= PAGE && file.left % 4 == 1
	               ? image_create_from_memory(&memory, "input", "", image, err)
	               : image_create_from_bytes(file.next, file.left, "input", image, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image *image;
	struct image_symbol symbol;
	struct error err;
	int64_t offset;
	if (create_image(cursor_over(data, size), &image, &err) < 0)
		return 0;
	image_soname(image);
	image_interpreter(image);
	image_find_symbol(image, "main", &symbol);
	image_find_thread_symbol(image, "per_thread", &offset);
	plan_everything(image);
	name_from_extract(image);
	image_destroy(image);
	return 0;
}

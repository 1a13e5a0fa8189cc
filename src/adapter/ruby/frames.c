#include "adapter/ruby/frames.h"

#include <string.h>

#include "abi/ruby_frames.h"
#include "base/alloc.h"
#include "x86_64/engine/tls.h"
#include "x86_64/rewrite/instruction.h"

struct version {
	int32_t major, minor;
};

static const struct release {
	struct version version;
	struct ruby_layout layout;
} releases[] = {
	/* control_frame_size, running_context, line_table, last_operator */
	{ { 3, 1 }, { 64, 520, 120, 169, .has_length_in_flags = true } },
	{ { 3, 2 }, { 64, 520, 112, 169, .merges_clauses = false } },
	{ { 3, 3 }, { 56, 384, 112, 169, .merges_clauses = false } },
	{ { 3, 4 }, { 56, 384, 112, 170, .merges_clauses = true, .attached_object = 128 } },
	{ { 4, 0 }, { 56, 320, 112, 171, .merges_clauses = true, .attached_object = 136 } },
};

static bool read_constant(const struct host *host, const char *name, void *value, size_t size)
{
	size_t available;
	uint64_t address = host_file_address(host, name);
	const uint8_t *bytes = address ? image_bytes(host_image(host), address, &available) : NULL;
	if (!bytes || available < size)
		return false;
	memcpy(value, bytes, size);
	return true;
}

static const struct release *find_release(const struct host *host, struct error *err)
{
	const struct release *last = &releases[ARRAY_LENGTH(releases) - 1];
	struct version version;
	if (!read_constant(host, "ruby_api_version", &version, sizeof version)) {
		error_set(err, "it does not say which version of Ruby it is");
		return NULL;
	}
	for (const struct release *release = releases; release <= last; release++)
		if (release->version.major == version.major &&
		    release->version.minor == version.minor)
			return release;
	error_set(err, "it is Ruby %d.%d, and dscope knows %d.%d to %d.%d", version.major,
	          version.minor, releases->version.major, releases->version.minor,
	          last->version.major, last->version.minor);
	return NULL;
}

int ruby_check_version(const struct host *host, struct error *err)
{
	return find_release(host, err) ? 0 : -1;
}

enum reference {
	TO_DATA,
	TO_THREAD_VARIABLE,
	TO_TAIL_CALLEE
};

/* A stripped Ruby hides what the reader needs, but small functions that it exports refer to it.
 * Returns the first such reference in one of them, or 0. */
static uint64_t find_reference(struct image *image, const char *function, enum reference kind)
{
	struct image_symbol symbol;
	struct instruction instruction;
	if (!image_find_symbol(image, function, &symbol))
		return 0;
	const struct image_range range = { symbol.address, symbol.address + symbol.size };
	for (uint64_t at = range.start; at < range.end; at = instruction_end(&instruction)) {
		size_t size;
		const uint8_t *bytes = image_bytes(image, at, &size);
		if (!bytes || !instruction_decode(bytes, size, at, &instruction))
			break;
		if (instruction.target && !image_range_holds(range, instruction.target) &&
		    instruction.flow == (kind == TO_TAIL_CALLEE ? FLOW_JUMP : FLOW_PLAIN) &&
		    (kind != TO_THREAD_VARIABLE ||
		     tls_is_module_index_access(cursor_over(bytes, size))))
			return instruction.target;
	}
	return 0;
}

/* Both ways to evaluate a file end by calling it. */
static bool find_loop(struct image *image, struct image_range *loop)
{
	struct image_symbol symbol;
	if (image_find_symbol(image, "rb_vm_exec", &symbol)) {
		*loop = (struct image_range){ symbol.address, symbol.address + symbol.size };
		return true;
	}
	uint64_t start = find_reference(image, "rb_iseq_eval", TO_TAIL_CALLEE);
	const struct image_unwind_entry *entry = image_unwind_entry_at(image, start);
	if (!entry || entry->range.start != start ||
	    find_reference(image, "rb_iseq_eval_main", TO_TAIL_CALLEE) != start)
		return false;
	*loop = entry->range;
	return true;
}

static bool needs_glibc(struct image *image)
{
	const char *name;
	for (size_t i = 0; (name = image_needed_library(image, i)); i++)
		if (strcmp(name, "libc.so.6") == 0)
			return true;
	return false;
}

static bool find_context(const struct host *host, struct tag_source *source)
{
	struct image *image = host_image(host);
	int64_t offset;
	if (image_find_thread_symbol(image, "ruby_current_ec", &offset)) {
		*source = (struct tag_source){ .access = TLS_FIXED_OFFSET, .operand = offset };
		return true;
	}
	uint64_t index = find_reference(image, "rb_errinfo", TO_THREAD_VARIABLE);
	*source =
		(struct tag_source){ .access = TLS_MODULE_INDEX,
		                     .operand = host->module->bias + index,
		                     .libc = needs_glibc(image) ? TAG_LIBC_GLIBC : TAG_LIBC_MUSL };
	return index;
}

int ruby_describe_frames(const struct host *host, struct interpreter_row *out, struct error *err)
{
	const struct release *release = find_release(host, err);
	if (!release)
		return -1;
	int32_t patch_level;
	if (!read_constant(host, "ruby_patchlevel", &patch_level, sizeof patch_level) ||
	    patch_level < 0)
		return error_set(err, "it is a preview or a development build of Ruby, whose "
		                      "structures may differ from the release's");

	struct ruby_interpreter ruby = { .layout = release->layout };
	struct image_range loop;
	uint64_t symbols = find_reference(host_image(host), "rb_sym_immortal_count", TO_DATA);
	if (!symbols)
		return error_set(err, "cannot find this Ruby's table of method names");
	if (!find_context(host, &ruby.context))
		return error_set(err, "cannot find where this Ruby keeps a thread's state");
	if (!find_loop(host_image(host), &loop))
		return error_set(err, "this Ruby has no symbol rb_vm_exec; install its debug file");
	ruby.symbols = host->module->bias + symbols;
	ruby.loop_start = host->module->bias + loop.start;
	ruby.loop_size = loop.end - loop.start;
	out->language = LANGUAGE_RUBY;
	memcpy(out->layout, &ruby, sizeof ruby);
	return 0;
}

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

/* The table is not exported, but a function that loads its first field and returns is. */
static uint64_t find_symbol_table(const struct host *host)
{
	struct instruction instruction;
	for (uint64_t address = host_file_address(host, "rb_sym_immortal_count"); address;
	     address = instruction_end(&instruction)) {
		size_t size;
		const uint8_t *bytes = image_bytes(host_image(host), address, &size);
		if (!bytes || !instruction_decode(bytes, size, address, &instruction) ||
		    instruction.flow != FLOW_PLAIN)
			break;
		if (instruction.target)
			return instruction.target;
	}
	return 0;
}

static bool needs_glibc(struct image *image)
{
	const char *name;
	for (size_t i = 0; (name = image_needed_library(image, i)); i++)
		if (strcmp(name, "libc.so.6") == 0)
			return true;
	return false;
}

static bool find_context(const struct host *host, struct ruby_interpreter *ruby)
{
	static const char name[] = "ruby_current_ec";
	struct image *image = host_image(host);
	if (image_find_thread_symbol(image, name, &ruby->context_offset))
		return true;
	uint64_t slot = image_find_own_relocation(image, TLS_MODULE_RELOCATION);
	ruby->module_slot = host->module->bias + slot;
	ruby->libc = needs_glibc(image) ? TAG_LIBC_GLIBC : TAG_LIBC_MUSL;
	return slot && image_find_block_offset(image, name, &ruby->context_offset);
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
	struct image_symbol loop;
	if (!image_find_symbol(host_image(host), "rb_vm_exec", &loop) || !find_context(host, &ruby))
		return error_set(err, "this build of Ruby has no symbol for rb_vm_exec or "
		                      "ruby_current_ec; install its debug symbols");
	uint64_t symbols = find_symbol_table(host);
	if (!symbols)
		return error_set(err, "cannot find this Ruby's table of method names");
	ruby.symbols = host->module->bias + symbols;
	ruby.loop_start = host->module->bias + loop.address;
	ruby.loop_size = loop.size;
	out->language = LANGUAGE_RUBY;
	memcpy(out->layout, &ruby, sizeof ruby);
	return 0;
}

#include "target/files.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "target/origin.h"

/* Each holds a descriptor, and a build or a plugin host goes through any number of them. */
enum {
	UNUSED_FILES_MAX = 128
};

#define EMBEDDED_DEVICE UINT64_MAX

struct file_key {
	uint64_t device, inode;
};

struct known_file {
	struct module_file file; /* first */
	struct file_key key;
	char *name;
	struct known_file *outdated; /* what the inode held before, which modules may still mean */
	bool is_used;
	const struct target_hooks *rehearser; /* while `rehearsal` has the file to itself */
	pthread_t rehearsal;
};

static void await_rehearsal(struct known_file *known)
{
	if (known && known->rehearser) {
		pthread_join(known->rehearsal, NULL);
		known->rehearser = NULL;
	}
}

static bool is_same_file(const struct mapping *mapping, struct file_key key)
{
	return mapping->device == key.device && mapping->inode == key.inode;
}

/* NULL if the file is of no use. That is not remembered, as the file may be put right. */
static struct known_file *find_or_read(struct target *target, const struct origin *origin)
{
	struct file_key key = { origin->code->device, origin->code->inode };
	struct known_file *known = NULL, *last = map_get(&target->files, &key, sizeof key);
	await_rehearsal(last);
	if (last && origin_is_read_in(origin, last->file.image))
		return last;
	struct image *image;
	struct error err;
	char *path = origin_path(origin);
	bool is_read = origin_read(origin, &image, &err) == 0;
	if ((!is_read || image_is_snapshot(image)) && origin_was_unloaded(origin)) {
		image_destroy(image);
	} else if (is_read) {
		known = xcalloc(1, sizeof *known);
		*known =
			(struct known_file){ { .image = image, .code = patch_module_create(image) },
			                     key,
			                     xstrdup(basename(path)),
			                     .outdated = last };
		map_put(&target->files, &key, sizeof key, known);
	} else if (!procfs_is_dead(origin->process.tid)) {
		target_notice(target, "no probes in %s: %s", path, err.message);
	}
	free(path);
	return known;
}

static void *rehearse(void *argument)
{
	const struct known_file *known = argument;
	known->rehearser->rehearse(known->rehearser->context, &known->file);
	return NULL;
}

void files_rehearse_own_libc(struct target *target)
{
	struct mappings mappings;
	struct origin origin;
	struct known_file *known = NULL;
	mappings_init(&mappings, getpid());
	const struct mapping *code = mappings_find(&mappings, (uintptr_t)gnu_get_libc_version);
	if (code && origin_init(&origin, (struct origin_process){ getpid(), -1 }, &mappings, code))
		known = find_or_read(target, &origin);
	mappings_deinit(&mappings);
	if (!known)
		return;
	known->rehearser = &target->options.hooks;
	if (pthread_create(&known->rehearsal, NULL, rehearse, known) != 0)
		known->rehearser = NULL;
}

struct module_file *files_find_embedded(struct target *target, const uint8_t *bytes, size_t size,
                                        struct error *err)
{
	const struct file_key key = { EMBEDDED_DEVICE, (uintptr_t)bytes };
	struct known_file *known = map_get(&target->files, &key, sizeof key);
	struct image *image;
	if (known)
		return &known->file;
	if (image_create_from_bytes(bytes, size, "adapter", &image, err) < 0)
		return NULL;
	known = xcalloc(1, sizeof *known);
	*known =
		(struct known_file){ .file = { .image = image, .code = patch_module_create(image) },
		                     .key = key };
	map_put(&target->files, &key, sizeof key, known);
	return &known->file;
}

bool files_module_is_mapped(const struct mappings *mappings, const struct module *module)
{
	if (module->host)
		return true;
	const struct known_file *known = (const struct known_file *)module->file;
	size_t count;
	const struct image_segment *segments = image_segments(known->file.image, &count);
	for (size_t i = 0; i < count; i++) {
		if (!segments[i].executable || !segments[i].file_size)
			continue;
		uint64_t last = segments[i].file_size - 1,
			 address = segments[i].address + module->bias;
		const struct mapping *mapping = mappings_find(mappings, address + last);
		if (!mapping || !is_same_file(mapping, known->key) || mapping->is_shared ||
		    !mappings_find(mappings, address) ||
		    mapping->offset - mapping->start != segments[i].offset - address)
			return false;
	}
	return true;
}

bool files_find_module(const struct thread *thread, const struct mappings *mappings,
                       const struct mapping *mapping, struct module *module)
{
	struct origin_process process = { thread->tid, thread->space->memory };
	struct origin origin;
	/* Writing to a shared mapping would change the file. */
	if (!mapping->is_executable || mapping->is_shared ||
	    !(mapping->inode || mapping_is_vdso(mapping)) ||
	    !origin_init(&origin, process, mappings, mapping))
		return false;
	struct known_file *known = find_or_read(thread->space->target, &origin);
	if (!known)
		return false;
	*module = (struct module){ .file = &known->file, .name = known->name };
	return image_load_bias(known->file.image, mapping->start, mapping->offset, true,
	                       &module->bias) &&
	       files_module_is_mapped(mappings, module);
}

/* Returns what is left of the chain, with the marks cleared. */
static struct known_file *close_unmarked(struct known_file *chain)
{
	for (struct known_file **link = &chain, *known; (known = *link);) {
		if (known->is_used) {
			known->is_used = false;
			link = &known->outdated;
			continue;
		}
		*link = known->outdated;
		await_rehearsal(known);
		patch_module_destroy(known->file.code);
		image_destroy(known->file.image);
		free(known->name);
		free(known);
	}
	return chain;
}

static void close_all_unmarked(struct target *target)
{
	struct map kept = { 0 };
	map_for_each(entry, &target->files) {
		struct known_file *chain = close_unmarked(entry->value);
		if (chain)
			map_put(&kept, &chain->key, sizeof chain->key, chain);
	}
	map_deinit(&target->files);
	target->files = kept;
}

static size_t count_files(const struct target *target)
{
	size_t count = 0;
	map_for_each(entry, &target->files)
		for (const struct known_file *known = entry->value; known; known = known->outdated)
			count++;
	return count;
}

/* Returns how many marks it has changed. */
static size_t mark_used(const struct target *target, bool mark)
{
	size_t count = 0;
	vec_for_each(space, &target->spaces)
		vec_for_each(mapped, &(*space)->modules) {
			struct known_file *known = (struct known_file *)mapped->module.file;
			count += known->is_used != mark;
			known->is_used = mark;
		}
	return count;
}

void files_close_unused(struct target *target)
{
	size_t count = count_files(target);
	if (count <= UNUSED_FILES_MAX)
		return;
	if (count - mark_used(target, true) > UNUSED_FILES_MAX)
		close_all_unmarked(target);
	else
		mark_used(target, false);
}

/* Finds the modules among a process's mappings, and puts them in the loader's order. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "modules/internal.h"

struct loaded_module *modules_at(const struct modules *modules, uint64_t address)
{
	vec_for_each(module, &modules->list)
		if (module_holds(*module, address))
			return *module;
	return NULL;
}

static bool segment_is_mapped(const struct mappings *mappings, const struct mapping *file,
                              const struct image_segment *segment, uint64_t bias)
{
	uint64_t address = segment->address + bias;
	const struct mapping *mapping = mappings_find(mappings, address);
	return !segment->file_size ||
	       (mapping && mappings_are_of_one_file(mapping, file) &&
	        mapping->offset - mapping->start == segment->offset - address);
}

/* Programs also map ELF files, or parts of them, for their own ends. The segments in between may
 * have been moved to huge pages. */
static bool is_loaded(const struct mappings *mappings, const struct mapping *file,
                      const struct loaded_module *module)
{
	size_t count;
	const struct image_segment *segments = image_segments(module->image, &count);
	return segment_is_mapped(mappings, file, &segments[0], module->bias) &&
	       segment_is_mapped(mappings, file, &segments[count - 1], module->bias);
}

static struct image_range text_of(struct image *image)
{
	struct image_range text = image_section(image, ".text");
	if (text.end)
		return text;
	size_t count;
	const struct image_range *code = image_code_ranges(image, &count);
	return count ? (struct image_range){ code[0].start, code[count - 1].end } : text;
}

static void note_omission(struct modules *modules, const struct origin *origin, const char *path,
                          const char *why)
{
	if (!origin_was_unloaded(origin))
		vec_push(&modules->omissions,
		         arena_printf(&modules->arena, "%s is left out: %s", path, why));
}

/* `mapping` is executable, unless the loader has told of it in `link`. */
static void add_module(struct modules *modules, const struct mappings *mappings,
                       const struct mapping *mapping, const struct link *link)
{
	struct origin origin;
	struct error err;
	if (!origin_init(&origin, modules->process, mappings, mapping))
		return;
	/* It is in the list from the start, so that it is freed if memory runs out. */
	struct loaded_module *module = arena_new(&modules->arena, struct loaded_module);
	vec_push(&modules->list, module);
	char *path = origin_path(&origin);
	module->path = arena_strdup(&modules->arena, path);
	free(path);
	module->is_vdso = mapping_is_vdso(mapping);
	module->bias = link ? link->bias : 0;
	if (origin_read(&origin, &module->image, &err) < 0) {
		note_omission(modules, &origin, module->path, err.message);
	} else if ((link || image_load_bias(module->image, mapping->start, mapping->offset, true,
	                                    &module->bias)) &&
	           is_loaded(mappings, mapping, module) &&
	           !(image_is_snapshot(module->image) && origin_was_unloaded(&origin))) {
		module->text = text_of(module->image);
		module->build_id = image_build_id_text(module->image);
		return;
	}
	image_destroy(module->image);
	modules->list.count--;
}

/* Moves the module that the link describes to `place`, and returns whether there is one. */
static bool put_in_place(struct modules *modules, const struct link *link, size_t place)
{
	struct loaded_module **items = modules->list.items;
	for (size_t i = place; i < modules->list.count; i++) {
		struct loaded_module *module = items[i];
		if (module->bias != link->bias || !module_holds(module, link->dynamic_section))
			continue;
		module->link_map = link->record;
		memmove(items + place + 1, items + place, (i - place) * sizeof *items);
		items[place] = module;
		return true;
	}
	return false;
}

static bool has_code_mapped(const struct mappings *mappings, const struct mapping *file)
{
	vec_for_each(mapping, &mappings->list)
		if (mapping->is_executable && mappings_are_of_one_file(mapping, file))
			return true;
	return false;
}

static void follow_loader(struct modules *modules, const struct mappings *mappings)
{
	struct loader_state loader;
	loader_state_init(&loader, modules);
	size_t placed = 0;
	vec_for_each(link, &loader.links) {
		/* A library may hold nothing but data. */
		const struct mapping *mapping = mappings_find(mappings, link->dynamic_section);
		if (mapping && mapping->inode && !modules_at(modules, link->dynamic_section) &&
		    !has_code_mapped(mappings, mapping))
			add_module(modules, mappings, mapping, link);
		placed += put_in_place(modules, link, placed);
	}
	vec_for_each(record, &loader.global_scope)
		vec_for_each(module, &modules->list)
			if ((*module)->link_map == *record)
				vec_push(&modules->global_scope, *module);
	loader_state_deinit(&loader);
}

static int open_process(struct modules *modules, pid_t pid, struct error *err)
{
	if (!procfs_has_our_ids())
		return refuse(err, ENOENT, "/proc is not mounted, or is of another PID namespace");
	pid_t tid = pid ? procfs_live_thread(pid) : gettid();
	if (!tid)
		return refuse(err, ESRCH, "there is no process %d", pid);
	modules->is_caller = !pid || pid == getpid();
	modules->process = (struct origin_process){ tid, procfs_open(tid, "mem", O_RDONLY) };
	modules->is_open = modules->process.memory >= 0;
	/* A process that has changed its user may not open even its own. */
	if (modules->is_open || modules->is_caller)
		return 0;
	int code = errno == ENOENT ? ESRCH : errno;
	return refuse(err, code, "cannot read process %d: %s", pid, strerror(code));
}

int modules_read(struct modules *modules, pid_t pid, struct error *err)
{
	struct mappings mappings;
	if (open_process(modules, pid, err) < 0)
		return -1;
	mappings_init(&mappings, modules->process.tid);
	vec_for_each(mapping, &mappings.list)
		if (mapping->is_executable && (mapping->inode || mapping_is_vdso(mapping)) &&
		    !modules_at(modules, mapping->start) && !modules_at(modules, mapping->end - 1))
			add_module(modules, &mappings, mapping, NULL);
	follow_loader(modules, &mappings);
	mappings_deinit(&mappings);
	if (modules->list.count)
		return 0;
	if (modules->omissions.count)
		return refuse(err, ENOEXEC, "%s", modules->omissions.items[0]);
	return refuse(err, ESRCH,
	              "process %d shows no modules: it has exited, is the kernel's, or is in exec",
	              modules->process.tid);
}

void modules_deinit(struct modules *modules)
{
	if (modules->is_open)
		close(modules->process.memory);
	vec_for_each(module, &modules->list)
		image_destroy((*module)->image);
	vec_deinit(&modules->list);
	vec_deinit(&modules->global_scope);
	vec_deinit(&modules->omissions);
	arena_deinit(&modules->arena);
}

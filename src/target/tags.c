#include "target/tags.h"

#include <sys/param.h>

#include "runtime/blob.h"
#include "target/control.h"
#include "target/lanes.h"
#include "x86_64/engine/tls.h"

static void list_sources(const struct space *space, struct tag_sources *sources)
{
	*sources = (struct tag_sources){ .asks_kernel = tls_pointer_needs_kernel() };
	vec_for_each(mapped, &space->modules) {
		if (!mapped->tags.load)
			continue;
		sources->rows[mapped->tag_row] = mapped->tags;
		sources->count = MAX(sources->count, mapped->tag_row + 1);
	}
}

static int read_source(const struct module *module, const struct image_tag_note *note,
                       struct tag_source *source, struct error *err)
{
	size_t size = 0;
	if (note->version != TAG_FORMAT_VERSION)
		return error_set(err, "their format is version %u, and this dscope knows %d",
		                 note->version, TAG_FORMAT_VERSION);
	const uint8_t *code = image_bytes(module->file->image, note->locator, &size);
	if (!tls_decode_locator(cursor_over(code, size), note->locator + module->bias, source))
		return error_set(err, "its note does not lead to code that dscope knows");
	source->libc = note->libc;
	source->load = note->load + module->bias;
	return 0;
}

/* A module keeps its row, since threads read the table while it is being written. */
static int choose_row(const struct space *space, uint32_t *row, struct error *err)
{
	struct tag_sources sources;
	list_sources(space, &sources);
	for (*row = 0; *row < TAG_SOURCES_MAX; ++*row)
		if (!sources.rows[*row].load)
			return 0;
	return error_set(err, "more than %d modules of one process have tags", TAG_SOURCES_MAX);
}

static void examine(struct space *space, struct mapped_module *mapped)
{
	const struct target_hooks *hooks = &space->target->options.hooks;
	const struct image_tag_note *note = image_tag_note(mapped->module.file->image);
	struct error err;
	mapped->knows_tags = true;
	if (!note)
		return;
	hooks->found_tags(hooks->context);
	if (choose_row(space, &mapped->tag_row, &err) < 0 ||
	    read_source(&mapped->module, note, &mapped->tags, &err) < 0)
		target_notice(space->target, "utag does not show the tags of %s: %s",
		              mapped->module.name, err.message);
}

void tags_update(struct space *space)
{
	struct tag_sources sources;
	if (!space->target->options.hooks.found_tags || !space->guest.area)
		return;
	vec_for_each(mapped, &space->modules)
		if (!mapped->knows_tags)
			examine(space, mapped);
	list_sources(space, &sources);
	space_write(space, space->guest.code_region + RUNTIME_OFFSET(rt_tag_sources), &sources,
	            sizeof sources);
}

void tags_describe(const struct thread *thread, struct thread_tags *tags)
{
	struct cpu_state cpu;
	list_sources(thread->space, &tags->sources);
	tags->thread_pointer = thread_get_cpu(thread, &cpu) ? cpu_thread_pointer(&cpu)
	                                                    : lane_engine(thread)->thread_pointer;
}

#include "adapter/dotnet/events.h"

#include <string.h>
#include <sys/param.h>

#include "adapter/dotnet/tracepoint.h"
#include "base/cursor.h"
#include "x86_64/rewrite/mentions.h"

struct image_range dotnet_tracepoints(struct image *image)
{
	return image_section(image, "__tracepoints");
}

static const char *string_at(struct image *image, uint64_t address)
{
	size_t size = 0;
	const uint8_t *bytes = address ? image_bytes(image, address, &size) : NULL;
	struct cursor text = cursor_over(bytes, size);
	return bytes ? cursor_string(&text) : NULL;
}

void dotnet_read_events(struct image *image, struct arena *arena, dotnet_event_list *events)
{
	struct image_range range = dotnet_tracepoints(image);
	size_t size = range.end - range.start, in_file;
	if (!size || size % sizeof(struct tracepoint) ||
	    !image_bytes(image, range.start, &in_file) || in_file < size)
		return;
	struct tracepoint *table = xcalloc(size, 1);
	image_relocated_pointers(image, range, (uint64_t *)table);
	for (size_t i = 0; i < size / sizeof *table; i++) {
		const char *name = string_at(image, table[i].name);
		const char *signature = string_at(image, table[i].signature);
		const char *colon = name ? strchr(name, ':') : NULL;
		if (!colon || !signature) {
			events->count = 0;
			break;
		}
		vec_push(events,
		         { arena_printf(arena, "%.*s", (int)(colon - name), name), colon + 1,
		           signature, range.start + i * sizeof *table, 0, false });
	}
	free(table);
}

/* The runtime's generator emits two functions for each event: one that tests whether it is enabled,
 * and then its writer, which alone loads the callbacks. Code that a compiler has arranged otherwise
 * may have other arguments, and is not believed. */
struct uses {
	const struct image_unwind_entry *first_test, *writer;
	unsigned writers;
};

struct survey {
	struct image *image;
	uint64_t table;
	struct uses *uses; /* by event */
};

static void note_use(void *context, uint64_t instruction, uint64_t variable)
{
	const struct survey *survey = context;
	const struct image_unwind_entry *function =
		image_unwind_entry_at(survey->image, instruction);
	struct uses *uses = &survey->uses[(variable - survey->table) / sizeof(struct tracepoint)];
	size_t member = (variable - survey->table) % sizeof(struct tracepoint);
	if (member == offsetof(struct tracepoint, lttng_state) && !uses->first_test)
		uses->first_test = function;
	if (member == offsetof(struct tracepoint, callbacks) && function != uses->writer) {
		uses->writer = function;
		uses->writers++;
	}
}

static void note_call(void *context, uint64_t instruction, uint64_t address)
{
	(void)instruction;
	vec_for_each(event, (dotnet_event_list *)context)
		event->is_raised |= event->writer == address;
}

static void find_calls(struct image *image, dotnet_event_list *events)
{
	struct image_range writers = { UINT64_MAX, 0 };
	vec_for_each(event, events)
		if (event->writer)
			writers = (struct image_range){ MIN(writers.start, event->writer),
				                        MAX(writers.end, event->writer + 1) };
	mentions_visit(image, writers, note_call, events);
}

void dotnet_find_writers(struct image *image, dotnet_event_list *events)
{
	const struct image_range table = dotnet_tracepoints(image);
	struct survey survey = { image, table.start, xcalloc(events->count, sizeof(struct uses)) };
	mentions_visit(image, table, note_use, &survey);
	for (size_t i = 0; i < events->count; i++) {
		const struct uses *uses = &survey.uses[i];
		if (uses->writers == 1 && uses->first_test && uses->first_test + 1 == uses->writer)
			events->items[i].writer = uses->writer->range.start;
	}
	free(survey.uses);
	find_calls(image, events);
}

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "area/frame_texts.h"
#include "names/internal.h"

struct names *names_create(const struct names_options *options)
{
	struct names *names = xcalloc(1, sizeof *names);
	names->options = *options;
	if (options->depot)
		generated_take_folder(names, open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC));
	return names;
}

void names_destroy(struct names *names)
{
	if (!names)
		return;
	native_deinit(names);
	generated_deinit(names);
	map_deinit(&names->interpreted_frames);
	map_deinit(&names->said);
	arena_deinit(&names->arena);
	free(names);
}

void names_notice(struct names *names, const char *subject, const char *format, ...)
{
	struct error text;
	va_list arguments;
	if (map_get(&names->said, subject, strlen(subject)))
		return;
	map_put(&names->said, subject, strlen(subject), names);
	va_start(arguments, format);
	vsnprintf(text.message, sizeof text.message, format, arguments);
	va_end(arguments);
	names->options.notice(names->options.context, text.message);
}

void names_take_parcels(struct names *names)
{
	struct parcel parcel;
	struct cursor contents;
	int fd;
	while (names->options.depot && depot_take(names->options.depot, &parcel, &contents, &fd)) {
		if (parcel.kind == PARCEL_PROCESS)
			generated_take_process(names, &parcel);
		else if (parcel.kind == PARCEL_FOLDER)
			generated_take_folder(names, fd);
		else
			native_take(names, &parcel, contents, fd);
	}
}

void names_refresh(struct names *names)
{
	names->round++;
	names_take_parcels(names);
}

/* NULL if there is no such text. */
static const struct frame_name *interpreted_function(struct names *names, uint32_t id)
{
	struct frame_name *name = map_get(&names->interpreted_frames, &id, sizeof id);
	struct frame_text_copy text;
	if (name || !area_frame_text(names->options.area, id, &text))
		return name;
	name = arena_new(&names->arena, struct frame_name);
	name->kind = NAME_INTERPRETED;
	name->function = arena_strdup(&names->arena, text.function);
	name->source_file = *text.file ? arena_strdup(&names->arena, text.file) : NULL;
	map_put(&names->interpreted_frames, &id, sizeof id, name);
	return name;
}

static void interpreted_name(struct names *names, uint64_t word, struct frame_name *out)
{
	const struct frame_name *name = interpreted_function(names, frame_text(word));
	*out = name ? *name : (struct frame_name){ NAME_INTERPRETED, .function = "?" };
	out->line = frame_line(word);
}

void names_frame(struct names *names, uint64_t word, uint64_t image, struct frame_name *out)
{
	*out = (struct frame_name){ .kind = NAME_UNKNOWN };
	if (frame_kind(word) == FRAME_FILE)
		native_name(names, word, out);
	else if (frame_kind(word) == FRAME_ADDRESS)
		generated_name(names, word, image, out);
	else if (frame_kind(word) == FRAME_INTERPRETED)
		interpreted_name(names, word, out);
}

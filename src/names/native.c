/* Names the frames that lie in files. A file is read when the first of them is asked for. */
#include <unistd.h>

#include "base/buffer.h"
#include "image/extract.h"
#include "image/place.h"
#include "names/internal.h"

struct source {
	struct image_source bytes;
	struct file_version version;
};

struct native_file {
	const char *name, *path, *build_id;
	const char *flaw; /* why it cannot be read */
	struct source main, debug;
	bool has_debug_file, was_opened;
	struct image *image;
};

static struct native_file *file_of(const struct names *names, uint64_t number)
{
	return number < names->files.count ? names->files.items[number] : NULL;
}

void native_take(struct names *names, const struct parcel *parcel, struct cursor contents, int fd)
{
	const char *name = cursor_string(&contents), *path = cursor_string(&contents);
	const struct source source = { { fd, contents }, parcel->version };
	bool is_missing = parcel->has_descriptor && fd < 0;
	while (names->files.count <= parcel->number)
		vec_push(&names->files, NULL);
	struct native_file **file = &names->files.items[parcel->number];
	if (!*file) {
		*file = arena_new(&names->arena, struct native_file);
		**file = (struct native_file){ name, path, .main = source, .debug.bytes.fd = -1 };
	}
	if (parcel->kind == PARCEL_DEBUG_FILE) {
		(*file)->debug = source;
		(*file)->has_debug_file = !is_missing;
	} else if (parcel->kind == PARCEL_LOST_FILE) {
		(*file)->flaw = cursor_string(&contents);
	} else if (is_missing) {
		(*file)->flaw = "too many files are open (see `ulimit -n`)";
	}
}

static bool was_overwritten(const struct source *source)
{
	struct stat now;
	return source->bytes.fd >= 0 &&
	       (fstat(source->bytes.fd, &now) < 0 ||
	        !file_version_equal(source->version, file_version_of(&now)));
}

static void close_sources(struct native_file *file)
{
	if (file->main.bytes.fd >= 0)
		close(file->main.bytes.fd);
	if (file->debug.bytes.fd >= 0)
		close(file->debug.bytes.fd);
	file->main.bytes.fd = file->debug.bytes.fd = -1;
}

static int read_file(struct native_file *file, struct error *err)
{
	if (file->flaw)
		return error_set(err, "%s", file->flaw);
	if (was_overwritten(&file->main))
		return error_set(err, "it has been overwritten in place; move a new file over it "
		                      "instead");
	bool has_debug_file = file->has_debug_file && !was_overwritten(&file->debug);
	if (image_create_from_sources(&file->main.bytes, has_debug_file ? &file->debug.bytes : NULL,
	                              file->path, &file->image, err) < 0)
		return -1;
	file->build_id = image_build_id_text(file->image);
	return 0;
}

static void open_file(struct names *names, struct native_file *file)
{
	struct error err;
	file->was_opened = true;
	if (read_file(file, &err) < 0)
		names_notice(names, file->path, "frames in %s have no names: %s", file->path,
		             err.message);
	close_sources(file);
}

static void name_function(struct names *names, struct image *image, uint64_t word,
                          struct frame_name *name)
{
	struct image_place place = image_place_of(image, address_to_name(word, name->address));
	struct error err;
	if (place.function)
		name->function_address = place.function;
	if (!place.name) {
		if (image_check(image, &err) < 0)
			names_notice(names, name->module_path, "some frames have no names: %s",
			             err.message);
		return;
	}
	name->function = image_demangle(image, place.name);
	if (place.is_plt)
		name->function = arena_printf(&names->arena, "%s@plt", name->function);
	name->offset = name->address - place.part;
	name->is_cold = place.part != place.function;
}

/* NULL if the supervisor has not numbered such a file. */
static struct frame_name *look_up(struct names *names, uint64_t word)
{
	/* Even a known file's debug file may have come since. */
	names_take_parcels(names);
	struct native_file *file = file_of(names, frame_file(word));
	if (!file)
		return NULL;
	if (!file->was_opened)
		open_file(names, file);
	struct frame_name *name = arena_new(&names->arena, struct frame_name);
	*name = (struct frame_name){ NAME_NATIVE,
		                     file->name,
		                     file->path,
		                     file->build_id,
		                     .address = frame_file_address(word),
		                     .function_address = frame_file_address(word) };
	if (file->image)
		name_function(names, file->image, word, name);
	map_put(&names->native_frames, &word, sizeof word, name);
	return name;
}

void native_name(struct names *names, uint64_t word, struct frame_name *out)
{
	const struct frame_name *name = map_get(&names->native_frames, &word, sizeof word);
	if (name || (name = look_up(names, word)))
		*out = *name;
	else
		out->address = out->function_address = frame_file_address(word);
}

bool native_has_module(const struct names *names, const char *prefix)
{
	vec_for_each(file, &names->files)
		if (*file && !strncmp((*file)->name, prefix, strlen(prefix)))
			return true;
	return false;
}

void native_deinit(struct names *names)
{
	vec_for_each(file, &names->files) {
		if (!*file)
			continue;
		close_sources(*file);
		image_destroy((*file)->image);
	}
	vec_deinit(&names->files);
	map_deinit(&names->native_frames);
}

/* Finds the separate file that holds a stripped image's symbols, where gdb would look. */
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "image/internal.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

struct search {
	struct image *image;
	const char *root;
	/* What a candidate must have: the same build id, or for want of one this checksum. */
	struct cursor build_id;
	uint32_t checksum;
};

static bool has_identity(struct image *file, const struct search *search)
{
	if (search->build_id.left == 0)
		return image_file_has_checksum(
			file, &(struct checked_range){ 0, file->file_size, search->checksum });
	struct cursor id = image_build_id(file);
	return id.left == search->build_id.left && !memcmp(id.next, search->build_id.next, id.left);
}

/* A link may well name a stripped file: the image itself, when the real one is further on. */
static int open_candidate(const struct search *search, int fd, const char *path, struct image **out,
                          struct error *err)
{
	struct image *file;
	if (image_open_headers(fd, path, &file, err) < 0)
		return -1;
	bool has_symbols = image_section_header(file, ".symtab");
	bool belongs = has_symbols && has_identity(file, search);
	int result = image_check(file, err);
	if (result == 0 && has_symbols && !belongs)
		result = error_set(err, "%s is from another build", path);
	if (result == 0 && belongs)
		*out = file;
	else
		image_destroy(file);
	return result;
}

/* Frees `path`. */
static struct image *try_path(char *path, const struct search *search)
{
	struct image *image = search->image, *file = NULL;
	struct error err;
	/* The target chooses these names, and a FIFO must not hang us. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0) {
		if (open_candidate(search, fd, path + strlen(search->root), &file, &err) < 0)
			image->debug_file_flaw = arena_strdup(&image->arena, err.message);
		close(fd);
	}
	free(path);
	return file;
}

static struct image *find_by_build_id(const struct search *search)
{
	if (search->build_id.left < 2)
		return NULL;
	struct buffer path = { 0 };
	buffer_printf(&path, "%s" DEBUG_DIRECTORY "/.build-id/", search->root);
	for (size_t i = 0; i < search->build_id.left; i++)
		buffer_printf(&path, i == 0 ? "%02x/" : "%02x", search->build_id.next[i]);
	buffer_printf(&path, ".debug");
	return try_path(buffer_text(&path), search);
}

static struct image *find_by_link(struct search *search)
{
	struct image *image = search->image;
	const Elf64_Shdr *section = image_section_header(image, ".gnu_debuglink");
	if (!section)
		return NULL;
	struct cursor link = image_section_bytes(image, section);
	const char *name = cursor_string(&link);
	cursor_take(&link, link.left % 4);
	search->checksum = cursor_uint(&link, 4);
	if (link.failed || strchr(name, '/'))
		return NULL;
	static const struct {
		const char *above, *below;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	const char *slash = strrchr(image->path, '/');
	int directory_length = slash ? slash + 1 - image->path : 0;
	struct image *file = NULL;
	for (size_t i = 0; !file && i < ARRAY_LENGTH(places); i++)
		file = try_path(xasprintf("%s%s%.*s%s%s", search->root, places[i].above,
		                          directory_length, image->path, places[i].below, name),
		                search);
	return file;
}

/* Ours serves for a process in a container without debug files, and after chroot. */
struct image *image_open_debug_file(struct image *image)
{
	const char *roots[] = { image->root, "" };
	struct search search = { image, .build_id = image_build_id(image) };
	struct image *file = NULL;
	for (size_t i = !*image->root; !file && i < ARRAY_LENGTH(roots); i++) {
		search.root = roots[i];
		file = find_by_build_id(&search);
		if (!file)
			file = find_by_link(&search);
	}
	return file;
}

/* Finds the separate file that holds a stripped image's symbols, where gdb would look. */
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/buffer.h"
#include "image/internal.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

/* What a candidate must have: the same build id, or for want of one this checksum. */
struct identity {
	struct cursor build_id;
	uint32_t checksum;
};

static bool has_checksum(const struct image *file, uint32_t expected)
{
	uint8_t chunk[32 * 1024];
	uLong checksum = 0;
	for (uint64_t offset = 0; offset < file->file_size; offset += sizeof chunk) {
		uint64_t left = file->file_size - offset;
		size_t size = left < sizeof chunk ? left : sizeof chunk;
		if (!image_copy(file, offset, chunk, size))
			return false;
		checksum = crc32(checksum, chunk, size);
	}
	return checksum == expected;
}

static bool has_identity(struct image *file, const struct identity *identity)
{
	if (identity->build_id.left == 0)
		return has_checksum(file, identity->checksum);
	struct cursor id = image_build_id(file);
	return id.left == identity->build_id.left &&
	       !memcmp(id.next, identity->build_id.next, id.left);
}

/* Frees `path`. */
static struct image *try_path(char *path, const struct identity *identity)
{
	struct image *file = NULL;
	struct error ignored;
	/* The target chooses these names, and a FIFO must not hang us. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0) {
		if (image_open_headers(fd, path, &file, &ignored) == 0 &&
		    !(has_identity(file, identity) && image_section_header(file, ".symtab"))) {
			image_destroy(file);
			file = NULL;
		}
		close(fd);
	}
	free(path);
	return file;
}

static struct image *find_by_build_id(const char *root, const struct identity *identity)
{
	if (identity->build_id.left < 2)
		return NULL;
	struct buffer path = { 0 };
	buffer_printf(&path, "%s" DEBUG_DIRECTORY "/.build-id/", root);
	for (size_t i = 0; i < identity->build_id.left; i++)
		buffer_printf(&path, i == 0 ? "%02x/" : "%02x", identity->build_id.next[i]);
	buffer_printf(&path, ".debug");
	return try_path(buffer_text(&path), identity);
}

static struct image *find_by_link(struct image *image, struct identity *identity)
{
	const Elf64_Shdr *section = image_section_header(image, ".gnu_debuglink");
	if (!section)
		return NULL;
	struct cursor link = image_section_bytes(image, section);
	const char *name = cursor_string(&link);
	cursor_take(&link, link.left % 4);
	identity->checksum = cursor_uint(&link, 4);
	if (link.failed || strchr(name, '/'))
		return NULL;
	static const struct {
		const char *above, *below;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_DIRECTORY, "" } };
	const char *slash = strrchr(image->path, '/');
	int directory_length = slash ? slash + 1 - image->path : 0;
	struct image *file = NULL;
	for (size_t i = 0; !file && i < ARRAY_LENGTH(places); i++)
		file = try_path(xasprintf("%s%s%.*s%s%s", image->root, places[i].above,
		                          directory_length, image->path, places[i].below, name),
		                identity);
	return file;
}

struct image *image_open_debug_file(struct image *image)
{
	struct identity identity = { .build_id = image_build_id(image) };
	struct image *file = find_by_build_id(image->root, &identity);
	if (!file && *image->root)
		file = find_by_build_id("", &identity);
	return file ? file : find_by_link(image, &identity);
}

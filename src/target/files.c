#include "target/files.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/control.h"

struct file_key {
	uint64_t device, inode;
};

/* It keeps the file open, so no other can take its inode. */
struct known_file {
	struct module_file file; /* first */
	struct file_key key;
	char *name;
};

static bool is_vdso(const struct mapping *mapping)
{
	return strcmp(mapping->path, "[vdso]") == 0;
}

static bool is_same_file(const struct mapping *mapping, struct file_key key)
{
	return mapping->device == key.device && mapping->inode == key.inode;
}

/* The nearest mapping of the file's first page at or below this one. */
static const struct mapping *first_page(const struct mappings *mappings,
                                        const struct mapping *mapping)
{
	struct file_key key = { mapping->device, mapping->inode };
	for (size_t i = (size_t)(mapping - mappings->list.items) + 1; i-- > 0;)
		if (is_same_file(&mappings->list.items[i], key) &&
		    mappings->list.items[i].offset == 0)
			return &mappings->list.items[i];
	return NULL;
}

/* A path may by now name another file, and on overlay file systems the inode does not tell. The
 * first page does: it holds the layout and the build-id. */
static int open_if_same(pid_t tid, char *name, const uint8_t *page)
{
	uint8_t bytes[PAGE];
	struct stat status;
	int fd = procfs_open(tid, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	free(name);
	if (fd < 0)
		return -1;
	ssize_t size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
	                       ? pread(fd, bytes, sizeof bytes, 0)
	                       : 0;
	if (size > 0 && memcmp(bytes, page, (size_t)size) == 0)
		return fd;
	close(fd);
	return -1;
}

static int open_mapped_file(pid_t tid, const struct mapping *mapping, const uint8_t *page)
{
	int fd = open_if_same(
		tid, xasprintf("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end),
		page);
	if (fd < 0)
		fd = open_if_same(
			tid, xasprintf("root%s", procfs_path_from_root(tid, mapping->path)), page);
	/* It may have been loaded before a chroot. */
	if (fd < 0)
		fd = open_if_same(getpid(), xasprintf("root%s", mapping->path), page);
	if (fd < 0)
		fd = open_if_same(tid, xstrdup("exe"), page);
	return fd;
}

static char *path_of(const struct mapping *mapping)
{
	static const char deleted[] = " (deleted)";
	char *path = xstrdup(is_vdso(mapping) ? "linux-vdso.so.1" : mapping->path);
	size_t length = strlen(path), suffix = sizeof deleted - 1;
	if (length > suffix && strcmp(path + length - suffix, deleted) == 0)
		path[length - suffix] = '\0';
	return path;
}

static int load_vdso(const struct space *space, const struct mapping *mapping, const char *path,
                     struct image **image, struct error *err)
{
	size_t size = mapping->end - mapping->start;
	uint8_t *bytes = xcalloc(size, 1);
	size = space_read_some(space, mapping->start, bytes, size);
	int result = image_create_from_bytes(bytes, size, path, image, err);
	free(bytes);
	return result;
}

static int load_file(pid_t tid, const struct mapping *mapping, const uint8_t *page,
                     const char *path, struct image **image, struct error *err)
{
	int fd = open_mapped_file(tid, mapping, page);
	if (fd < 0)
		return error_set(err, "the file has been deleted or replaced, or may not be read");
	char *root = xasprintf("/proc/%d/root", tid);
	int result = image_create(fd, procfs_path_from_root(tid, path), root, image, err);
	free(root);
	close(fd);
	return result;
}

/* A failure is not remembered: this process may have died, or another may have a way to the file.
 */
static struct known_file *load(const struct thread *thread, const struct mapping *first)
{
	uint8_t page[PAGE];
	if (!space_read(thread->space, first->start, page, sizeof page) ||
	    memcmp(page, ELFMAG, SELFMAG) != 0)
		return NULL;
	struct known_file *known = NULL;
	struct image *image;
	struct error err;
	char *path = path_of(first);
	if ((is_vdso(first) ? load_vdso(thread->space, first, path, &image, &err)
	                    : load_file(thread->tid, first, page, path, &image, &err)) == 0) {
		known = xcalloc(1, sizeof *known);
		*known = (struct known_file){ { image, patch_module_create(image) },
			                      { first->device, first->inode },
			                      xstrdup(basename(path)) };
		map_put(&thread->space->target->files, &known->key, sizeof known->key, known);
	} else if (!procfs_is_dead(thread->tid)) {
		target_notice(thread->space->target, "no probes in %s: %s", path, err.message);
	}
	free(path);
	return known;
}

bool files_module_is_mapped(const struct mappings *mappings, const struct module *module)
{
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
	/* Writing to a shared mapping would change the file. */
	if (!mapping->is_executable || mapping->is_shared || !(mapping->inode || is_vdso(mapping)))
		return false;
	struct file_key key = { mapping->device, mapping->inode };
	struct known_file *known = map_get(&thread->space->target->files, &key, sizeof key);
	const struct mapping *first = known ? NULL : first_page(mappings, mapping);
	if (first)
		known = load(thread, first);
	if (!known)
		return false;
	*module = (struct module){ .file = &known->file, .name = known->name };
	return image_load_bias(known->file.image, mapping->start, mapping->offset, true,
	                       &module->bias) &&
	       files_module_is_mapped(mappings, module);
}

void files_close_all(struct target *target)
{
	map_for_each(entry, &target->files) {
		struct known_file *known = entry->value;
		patch_module_destroy(known->file.code);
		image_destroy(known->file.image);
		free(known->name);
		free(known);
	}
	map_deinit(&target->files);
}

#include "target/origin.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static const char deleted[] = " (deleted)";

bool mapping_is_vdso(const struct mapping *mapping)
{
	return strcmp(mapping->path, "[vdso]") == 0;
}

bool mappings_are_of_one_file(const struct mapping *a, const struct mapping *b)
{
	return a->device == b->device && a->inode == b->inode;
}

static bool is_deleted(const struct mapping *mapping)
{
	size_t length = strlen(mapping->path), suffix = sizeof deleted - 1;
	return length > suffix && strcmp(mapping->path + length - suffix, deleted) == 0;
}

static ssize_t peek_some(const struct origin_process *process, uint64_t address, void *bytes,
                         size_t size)
{
	if (process->memory >= 0)
		return pread(process->memory, bytes, size, (off_t)address);
	return process_vm_readv(process->tid, &(struct iovec){ bytes, size }, 1,
	                        &(struct iovec){ (void *)address, size }, 1, 0);
}

bool origin_peek(const struct origin_process *process, uint64_t address, void *bytes, size_t size)
{
	return peek_some(process, address, bytes, size) == (ssize_t)size;
}

bool origin_init(struct origin *origin, struct origin_process process,
                 const struct mappings *mappings, const struct mapping *code)
{
	origin->process = process;
	origin->code = code;
	for (size_t i = (size_t)(code - mappings->list.items) + 1; i-- > 0;) {
		const struct mapping *mapping = &mappings->list.items[i];
		if (mappings_are_of_one_file(mapping, code) && mapping->offset == 0)
			return origin_peek(&process, mapping->start, origin->first_page,
			                   sizeof origin->first_page) &&
			       memcmp(origin->first_page, ELFMAG, SELFMAG) == 0;
	}
	return false;
}

char *origin_path(const struct origin *origin)
{
	char *path =
		xstrdup(mapping_is_vdso(origin->code) ? "linux-vdso.so.1" : origin->code->path);
	if (is_deleted(origin->code))
		path[strlen(path) - strlen(deleted)] = '\0';
	return path;
}

static bool read_memory(const void *process, uint64_t address, void *bytes, size_t size)
{
	return origin_peek(process, address, bytes, size);
}

static struct image_memory memory_of(const struct origin *origin)
{
	return (struct image_memory){ read_memory, &origin->process, origin->first_page,
		                      origin->code->start, origin->code->offset };
}

bool origin_is_read_in(const struct origin *origin, struct image *image)
{
	/* Nothing keeps another file from taking the inode of one that was read from memory. */
	struct image_memory memory = memory_of(origin);
	return image_is_snapshot(image) ? image_is_in_memory(image, &memory)
	                                : mapping_is_vdso(origin->code) || image_is_current(image);
}

bool origin_was_unloaded(const struct origin *origin)
{
	struct mappings now;
	mappings_init(&now, origin->process.tid);
	const struct mapping *code = mappings_find(&now, origin->code->start);
	bool is_gone = now.list.count && (!code || !mappings_are_of_one_file(code, origin->code));
	mappings_deinit(&now);
	return is_gone;
}

struct search {
	const struct origin *origin;
	char *path, *root;
	const char *inner_path; /* as the process sees it */
	struct image *image;
	bool is_corrupt; /* the file has been found, and `err` says what is wrong with it */
	struct error *err;
};

static bool starts_alike(int fd, const struct origin *origin)
{
	uint8_t bytes[sizeof origin->first_page];
	ssize_t size = pread(fd, bytes, sizeof bytes, 0);
	return size > 0 && memcmp(bytes, origin->first_page, (size_t)size) == 0;
}

/* Overlay file systems show another inode than the mapping has, so the kernel's word for the name
 * counts too. A file that has neither may be a copy, which its contents must prove. */
static void try_file(struct search *search, int fd, bool is_named_by_kernel)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || !starts_alike(fd, search->origin))
		return;
	struct image_memory memory = memory_of(search->origin);
	bool is_certain = is_named_by_kernel || status.st_ino == search->origin->code->inode;
	if (image_create(fd, search->inner_path, search->root, &search->image, search->err) < 0) {
		search->is_corrupt = is_certain;
	} else if (!is_certain && !image_is_in_memory(search->image, &memory)) {
		image_destroy(search->image);
		search->image = NULL;
	}
}

/* Frees `name`. Returns whether the search is over. */
static bool try_name(struct search *search, char *name, bool is_named_by_kernel)
{
	struct stat status;
	/* Merely opening a device or a FIFO has effects. */
	int fd = stat(name, &status) == 0 && S_ISREG(status.st_mode)
	                 ? open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
	                 : -1;
	free(name);
	if (fd >= 0) {
		try_file(search, fd, is_named_by_kernel);
		close(fd);
	}
	return search->image || search->is_corrupt;
}

/* A library that is loaded from a memfd, or deleted at once, is still open just then. */
static bool try_descriptors(struct search *search)
{
	char *folder = xasprintf("/proc/%d/fd", search->origin->process.tid);
	DIR *directory = opendir(folder);
	bool is_over = false;
	struct stat status;
	for (const struct dirent *entry; directory && !is_over && (entry = readdir(directory));)
		if (fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
		    status.st_ino == search->origin->code->inode)
			is_over =
				try_name(search, xasprintf("%s/%s", folder, entry->d_name), false);
	if (directory)
		closedir(directory);
	free(folder);
	return is_over;
}

/* map_files needs a capability. A file that was loaded before a chroot lies outside the root. */
static bool find_file(struct search *search)
{
	const struct mapping *code = search->origin->code;
	pid_t tid = search->origin->process.tid;
	return try_name(search, xasprintf("%s%s", search->root, search->inner_path),
	                !is_deleted(code)) ||
	       try_name(search,
	                xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, code->start,
	                          code->end),
	                true) ||
	       try_name(search, xasprintf("/proc/%d/exe", tid), false) ||
	       try_name(search, xstrdup(search->path), false) || try_descriptors(search);
}

static int read_vdso(const struct origin *origin, const char *path, struct image **image,
                     struct error *err)
{
	size_t size = origin->code->end - origin->code->start;
	uint8_t *bytes = xcalloc(size, 1);
	ssize_t got = peek_some(&origin->process, origin->code->start, bytes, size);
	int result = image_create_from_bytes(bytes, got < 0 ? 0 : got, path, image, err);
	free(bytes);
	return result;
}

static int read_file(struct search *search)
{
	struct image_memory memory = memory_of(search->origin);
	if (find_file(search))
		return search->is_corrupt ? -1 : 0;
	if (image_create_from_memory(&memory, search->inner_path, search->root, &search->image,
	                             search->err) < 0)
		return error_wrap(search->err, "the file is gone or may not be read, and ");
	return 0;
}

int origin_read(const struct origin *origin, struct image **image, struct error *err)
{
	struct search search = { origin, origin_path(origin),
		                 xasprintf("/proc/%d/root", origin->process.tid), .err = err };
	search.inner_path = procfs_path_from_root(origin->process.tid, search.path);
	int result = mapping_is_vdso(origin->code)
	                     ? read_vdso(origin, search.path, &search.image, err)
	                     : read_file(&search);
	*image = search.image;
	free(search.path);
	free(search.root);
	return result;
}

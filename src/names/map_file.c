#include "names/map_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"

enum {
	FILE_SIZE_MAX = 1 << 29,
	CHUNK_SIZE = 1 << 20,
	CHECKED_SIZE = 4096 /* at either end of a prefix */
};

struct file_version file_version_of(const struct stat *status)
{
	return (struct file_version){ status->st_ino, status->st_size, status->st_mtim };
}

bool file_version_equal(struct file_version a, struct file_version b)
{
	return a.inode == b.inode && a.size == b.size && a.written.tv_sec == b.written.tv_sec &&
	       a.written.tv_nsec == b.written.tv_nsec;
}

static struct map_prefix prefix_of(int fd, uint64_t size)
{
	uint8_t bytes[CHECKED_SIZE];
	ssize_t length = MIN(size, sizeof bytes);
	const off_t offsets[] = { 0, (off_t)size - length };
	struct map_prefix prefix = { size, 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(offsets); i++) {
		if (pread(fd, bytes, length, offsets[i]) != length)
			return (struct map_prefix){ 0 };
		prefix.checksum = prefix.checksum << 32 | crc32(0, bytes, length);
	}
	return prefix;
}

/* Its size if the file still begins with it, and otherwise 0. */
static uint64_t surviving_size(int fd, struct map_prefix prefix)
{
	struct map_prefix now = prefix_of(fd, prefix.size);
	return now.checksum == prefix.checksum ? now.size : 0;
}

static int check_status(const struct map_origin *origin, const struct stat *status,
                        struct error *err)
{
	if (!S_ISREG(status->st_mode))
		return error_set(err, "it is not a regular file");
	if (status->st_uid != origin->owner && status->st_uid != 0)
		return error_set(err, "it belongs to another user than the process");
	if (status->st_nlink > 1)
		return error_set(err, "it is a hard link");
	if (status->st_size > FILE_SIZE_MAX)
		return error_set(err, "it is larger than %d MiB", FILE_SIZE_MAX >> 20);
	return 0;
}

/* Leaves `fd` at -1 if there is no file. Merely opening a device or a FIFO has effects, so it is
 * looked at first. */
static int open_map(const struct map_origin *origin, int folder, int *fd, struct stat *status,
                    struct error *err)
{
	char name[32];
	snprintf(name, sizeof name, "perf-%d.map", origin->inner_pid);
	*fd = -1;
	int place = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (place < 0)
		return errno == ENOENT ? 0 : error_set_errno(err, errno, "cannot open it");
	int result = fstat(place, status) < 0 ? error_set_errno(err, errno, "cannot open it")
	                                      : check_status(origin, status, err);
	snprintf(name, sizeof name, "/proc/self/fd/%d", place);
	if (result == 0 && (*fd = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
		result = error_set_errno(err, errno, "cannot open it");
	close(place);
	return result;
}

void map_origin_find_stale(struct map_origin *origin, int folder, int64_t began)
{
	int fd;
	struct stat status;
	struct error err;
	if (open_map(origin, folder, &fd, &status, &err) < 0 || fd < 0)
		return;
	if (status.st_mtim.tv_sec < INT64_MAX / NS_PER_SECOND && status.st_mtim.tv_sec >= 0 &&
	    status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec < began)
		origin->stale = prefix_of(fd, status.st_size);
	close(fd);
}

/* Returns where the last complete line ends. What is left of one longer than a chunk is
 * malformed. */
static uint64_t parse_range(struct perf_map *map, int fd, uint64_t at, uint64_t end,
                            struct arena *arena)
{
	char *chunk = xrealloc(NULL, CHUNK_SIZE, 1);
	for (ssize_t size, used = 1; used && at < end; at += used) {
		size = pread(fd, chunk, MIN(end - at, CHUNK_SIZE), (off_t)at);
		used = size > 0 ? (ssize_t)perf_map_parse(map, chunk, size, arena) : 0;
		if (used == 0 && size == CHUNK_SIZE)
			used = size;
	}
	free(chunk);
	return at;
}

/* Runtimes either append, or write the file anew. Then its lines still follow the old ones, which
 * go on naming code that has been freed. */
int map_file_update(struct map_file *file, int folder, struct arena *arena, struct error *err)
{
	int fd;
	struct stat status;
	if (open_map(&file->origin, folder, &fd, &status, err) < 0)
		return -1;
	if (fd < 0)
		return 0;
	if (!file_version_equal(file->version, file_version_of(&status))) {
		uint64_t stale = surviving_size(fd, file->origin.stale);
		uint64_t parsed = surviving_size(fd, file->parsed);
		uint64_t end = file->is_superseded ? surviving_size(fd, file->limit)
		                                   : (uint64_t)status.st_size;
		file->version = file_version_of(&status);
		file->parsed =
			prefix_of(fd, parse_range(&file->map, fd, MAX(stale, parsed), end, arena));
	}
	close(fd);
	return 0;
}

/* A process's /tmp/perf-PID.map. Anybody can have put it there, and an earlier process of that pid
 * may have left it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"
#include "names/perf_map.h"

struct file_version {
	uint64_t inode, size;
	struct timespec written;
};

struct file_version file_version_of(const struct stat *status);
bool file_version_equal(struct file_version a, struct file_version b);

/* The first `size` bytes of a file, which can be recognised after more were appended. */
struct map_prefix {
	uint64_t size, checksum;
};

/* What the supervisor finds out while the process lives. */
struct map_origin {
	pid_t pid, inner_pid; /* in our namespace and in its own */
	uid_t owner;
	uint64_t folder_device, folder_inode; /* of its /tmp */
	struct map_prefix stale;              /* written before the process began */
};

/* `folder` is the process's /tmp, and `began` is on the real-time clock, in nanoseconds. */
void map_origin_find_stale(struct map_origin *origin, int folder, int64_t began);

/* A zeroed one with an `origin` is yet to be read. */
struct map_file {
	struct map_origin origin;
	/* Another process has had the pid since, and only `limit` can be ours. */
	bool is_superseded;
	struct map_prefix limit;
	struct file_version version;
	struct map_prefix parsed;
	struct perf_map map;
};

/* Reads what is new. Fails if there is a file that cannot be used. What has been read is kept when
 * the file goes. */
int map_file_update(struct map_file *file, int folder, struct arena *arena, struct error *err);

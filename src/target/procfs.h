/* What /proc tells of a process. Any thread's id will do for `pid`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/vec.h"

/* If it was mounted for another PID namespace, our ids name other processes in it. */
bool procfs_has_our_ids(void);

/* Close-on-exec; -1 with errno set. */
int procfs_open(pid_t pid, const char *name, int flags);
int procfs_read(pid_t pid, const char *name, struct buffer *out);

/* Empty if the process is gone. */
void procfs_name(pid_t pid, char *name, size_t size);
/* From a file whose lines are "field: number". */
bool procfs_number(pid_t pid, const char *file, const char *field, int base, uint64_t *value);
/* A number from the status file, such as "SigCgt" in base 16. */
bool procfs_status(pid_t pid, const char *field, int base, uint64_t *value);
bool procfs_is_dead(pid_t tid);
/* A path from the maps file as the process itself would write it, which differs after chroot. */
const char *procfs_path_from_root(pid_t pid, const char *path);

typedef VEC(pid_t) pid_list;

void procfs_processes(pid_list *pids);
void procfs_threads(pid_t pid, pid_list *tids);
/* The leader may have exited before the others. 0 if all have. */
pid_t procfs_live_thread(pid_t pid);

struct process_facts {
	pid_t parent;
	uint64_t start_time, mapped_size, stack_start;
	int cpu;
	bool is_kernel_thread;
};

bool procfs_facts(pid_t pid, struct process_facts *facts);

struct schedule {
	int64_t last_ran; /* in nanoseconds, on the scheduler's clock of `cpu` */
	uint64_t sleeps;
	int cpu;
};

/* Not every kernel tells. */
bool procfs_schedule(pid_t tid, struct schedule *schedule);

struct descriptor_facts {
	mode_t mode;
	dev_t device;
	uint64_t flags;
	bool is_stream_socket;
};

bool procfs_descriptor(pid_t pid, int fd, struct descriptor_facts *facts);

/* 0 if absent. */
uint64_t procfs_auxv(pid_t pid, uint64_t type);

struct mapping {
	uint64_t start, end, offset, device, inode;
	bool is_writable, is_executable, is_shared;
	const char *path; /* empty for anonymous memory */
};

struct mappings {
	VEC(struct mapping) list; /* ascending */
	struct buffer text;
};

/* Empty if the process is gone. */
void mappings_init(struct mappings *mappings, pid_t pid);
void mappings_deinit(struct mappings *mappings);
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);

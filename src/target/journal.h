/* Each private mapping that we make in a target starts with a header, and a pool's lists the
 * changes that go with it, before they are made. That is all that undoing needs, so a forked
 * child, or a process whose supervisor has died, is restored the same way as any other. */
#pragma once

#include "target/procfs.h"
#include "target/tracee.h"

struct journal_header {
	char mark[16];
	uint64_t address, size; /* of the mapping */
	/* Where the changes are: those to code, then those to semaphores. */
	uint64_t changes;
	uint32_t code_changes, semaphore_changes;
	uint64_t run; /* the inode of its run's shared area; a run's mappings refer to each other */
};

struct change {
	uint64_t address;
	uint16_t size;
	/* A thread that stands `hop_at` bytes in, on a jump that the change made in free space,
	 * goes on `hop_to` bytes into the mapping. 0 if there is no such jump. */
	uint16_t hop_at;
	uint32_t hop_to;
	uint8_t before[PATCH_WRITE_MAX], after[PATCH_WRITE_MAX];
};

typedef VEC(struct change) change_list;
typedef VEC(struct journal_header) journal_list;

/* Maps executable memory, at `address` unless that is 0. It gets its header, or else goes away
 * again, however the supervisor ends. Returns as an injection does. */
int64_t journal_map(struct thread *thread, uint64_t address, size_t size);
/* Fills in the mark, and the run unless there is one. */
bool journal_write_header(const struct space *space, struct journal_header *header);

void journal_find_all(const struct space *space, const struct mappings *mappings,
                      journal_list *found);

/* Whether the code is as it was `before` all changes, or else as it is after all. */
bool journal_code_is(const struct space *space, const struct change *changes, size_t count,
                     bool before);
/* In their order, so that the code is correct wherever the supervisor dies. */
bool journal_change_code(const struct space *space, const struct change *changes, size_t count);

void journal_read_code_changes(const struct space *space, const struct journal_header *header,
                               change_list *changes);
/* Undoes those changes that are in place, and strikes all out. Threads must be stopped. */
void journal_undo(const struct space *space, struct journal_header *header);

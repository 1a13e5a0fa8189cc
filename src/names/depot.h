/* Where the supervisor leaves what the front end needs to name frames, however long ago their
 * process ended or their file went. The supervisor never waits for the front end. */
#pragma once

#include <sys/types.h>

#include "image/image.h"

struct depot;

/* Before the fork. */
int depot_create(struct depot **out, struct error *err);
void depot_destroy(struct depot *depot);

/* These are for any thread of the supervisor, before a frame can hold the number. */

/* The file of a FRAME_FILE. A process that has loaded it must still be there, but `image` need not
 * outlive the call. `name` is the module's. */
void depot_put_file(struct depot *depot, uint32_t number, struct image *image, const char *name);

struct depot_process {
	uint64_t number;      /* of its FRAME_IMAGE, from 1 */
	uint64_t parent;      /* the number of the image that it was forked from, or 0 */
	pid_t pid, inner_pid; /* in our namespace and in its own */
	uid_t owner;
	int folder;    /* its /tmp, or -1 */
	int64_t began; /* a map that was last written before this real time is not its own */
};

void depot_put_process(struct depot *depot, const struct depot_process *process);

/* Finds what a process has really loaded. The path that it shows may by now name another file, or
 * none. */
#pragma once

#include "target/procfs.h"
#include "target/tracee.h"

/* An ELF file as one process has it. */
struct origin {
	const struct thread *thread;
	const struct mapping *code;
	uint8_t first_page[PAGE];
};

/* False if the executable mapping is not of an ELF file. */
bool origin_init(struct origin *origin, const struct thread *thread,
                 const struct mappings *mappings, const struct mapping *code);

/* The name that the file has, or last had. The caller frees it. */
char *origin_path(const struct origin *origin);
/* Opens the file, or failing that copies it out of the process. */
int origin_read(const struct origin *origin, struct image **image, struct error *err);
/* Whether an image that was read for the same device and inode still stands for the file. */
bool origin_is_read_in(const struct origin *origin, struct image *image);

bool mapping_is_vdso(const struct mapping *mapping);

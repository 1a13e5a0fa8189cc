/* Finds what a process has really loaded. The path that it shows may by now name another file, or
 * none. */
#pragma once

#include "image/image.h"
#include "target/procfs.h"

/* It need be neither traced nor stopped. */
struct origin_process {
	pid_t tid;
	int memory; /* its mem file, or -1 */
};

bool origin_peek(const struct origin_process *process, uint64_t address, void *bytes, size_t size);

/* An ELF file as one process has it. */
struct origin {
	struct origin_process process;
	const struct mapping *code;
	uint8_t first_page[4096];
};

/* False if the executable mapping is not of an ELF file. */
bool origin_init(struct origin *origin, struct origin_process process,
                 const struct mappings *mappings, const struct mapping *code);

/* The name that the file has, or last had. The caller frees it. */
char *origin_path(const struct origin *origin);
/* Opens the file, or failing that copies it out of the process. */
int origin_read(const struct origin *origin, struct image **image, struct error *err);
/* Whether an image that was read for the same device and inode still stands for the file. */
bool origin_is_read_in(const struct origin *origin, struct image *image);
/* A process runs on while it is first looked at, and may put another library in the same place. */
bool origin_was_unloaded(const struct origin *origin);

bool mapping_is_vdso(const struct mapping *mapping);
bool mappings_are_of_one_file(const struct mapping *a, const struct mapping *b);

/* Opens the ELF files of a process without tracing it, and those of a command without running it.
 * What cannot be read is left out; tracing reports it. */
#pragma once

#include "image/image.h"
#include "target/procfs.h"

typedef VEC(struct image *) image_list;

/* It owns the images, and opens each file once. */
struct preview *preview_create(void);
void preview_destroy(struct preview *preview);

void preview_process(struct preview *preview, pid_t pid, image_list *images);
/* The file that execvp would run, or its interpreter, and the libraries that the loader would add.
 */
void preview_command(struct preview *preview, const char *program, image_list *images);

/* The provider blocks of a checked program, as the files of -h and -G. Both depend on nothing but
 * the declarations: not on a path, the time or the environment. */
#pragma once

#include "base/buffer.h"
#include "lang/lang.h"

/* C and C++ macros that fire and test each probe. They need no object. */
int gen_header(const struct program *program, struct buffer *out, struct error *err);
/* A relocatable ELF file with the semaphores and the declared types. */
int gen_object(const struct program *program, bool is_32_bit, struct buffer *out,
               struct error *err);
/* Whether that is where the file came from. */
bool gen_wrote_object(const char *path);

/* The files that `gen` makes. They stay in memory until all are complete. A zeroed set is empty. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

struct generated_file {
	char *name;
	struct buffer text;
};

struct generated_files {
	VEC(struct generated_file *) list;
};

/* Starts the file `stem` + `suffix`. The buffer lasts as long as the set. */
struct buffer *generated_files_add(struct generated_files *files, const char *stem,
                                   const char *suffix);
/* Makes `directory` if need be. After a failure it is as it was before. */
int generated_files_write(const struct generated_files *files, const char *directory,
                          struct error *err);
void generated_files_deinit(struct generated_files *files);

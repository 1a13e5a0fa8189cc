/* -L: directories of D files that are read before the script. */
#pragma once

#include "lang/lang.h"
#include "trace/options.h"
#include "trace/trace.h"

struct library {
	char *path;
	const char *name; /* the end of `path` */
	bool is_begun;
	enum library_answer answer;
};

/* A zeroed one, with the first two fields set, is empty. */
struct libraries {
	struct program *program;
	const struct trace_request *request;
	VEC(struct library) list;
	unsigned depth;
};

/* Parses each NAME.d, after those that it depends on. The first directory with a name wins. */
int libraries_read(struct libraries *libraries, const text_list *directories, struct error *err);
/* For lang_settings.need_library. */
enum library_answer libraries_need(struct libraries *libraries, const char *name,
                                   struct error *err);
void libraries_deinit(struct libraries *libraries);

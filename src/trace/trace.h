/* One run of dscope, as the command line asked for it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "lang/lang.h"

struct script_source {
	enum source_kind kind;
	const char *path;   /* NULL for text from the command line */
	struct buffer text; /* with a NUL behind it */
};

/* -c or -p */
struct named_process {
	char **command; /* ends in NULL */
	pid_t pid;
};

enum trace_mode {
	TRACE_RUN,
	TRACE_LIST,
	TRACE_COMPILE
};

struct trace_request {
	enum trace_mode mode;
	VEC(struct script_source) sources;
	VEC(struct named_process) processes;
	bool takes_all;
	bool passes_status;          /* the exit status is that of a command that ends by itself */
	bool is_verbose;             /* -v */
	VEC(const char *) options;   /* "name[=value]"; these override pragmas */
	VEC(const char *) arguments; /* $0, $1, ... */
	int output;                  /* a descriptor */
	struct profile *profile;     /* if not NULL, it gets the stack-keyed aggregations */
	void (*message)(const char *text); /* a line for stderr */
};

/* Reads no more than it takes to refuse a file that is too large. */
int trace_read_script(const char *path, struct buffer *text, struct error *err);

/* Returns the exit status, or -1. */
int trace_run(const struct trace_request *request, struct error *err);

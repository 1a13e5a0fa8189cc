/* D text to a checked program: create, parse each source, then check.
 *
 * A failure carries dtrace's D_* tag, and a message of four lines: "line N: reason",
 * "FILE:LINE:COLUMN:", the source line, and a caret.
 * After one, only program_failed_source and program_destroy may be called. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "lang/argument_type.h"
#include "lang/note.h"
#include "lang/stability.h"
#include "lang/tree.h"

#define STRING_SIZE_DEFAULT 256
#define SOURCE_SIZE_MAX (4 << 20)
#define SOURCE_SIZE_MAX_TEXT "4 MiB"
#define LIBRARY_DEPTH_MAX 64
/* Of one provider block. */
#define PROVIDER_NAME_MAX 63
#define PROVIDER_PROBES_MAX 4096
/* Stands for the file's name, where a source has none. */
#define NAMELESS_SOURCE "<command line>"

enum library_answer {
	LIBRARY_READ,
	LIBRARY_PASSED_OVER, /* it needs the kernel */
	LIBRARY_MISSING,
	LIBRARY_CIRCULAR,
	LIBRARY_TOO_DEEP,
	LIBRARY_FAILED, /* with an error */
};

/* The program borrows this and reads each field when it needs it, so `set_option` may change it. */
struct lang_settings {
	int target; /* $target; 0 if there is none, which makes its use an error */
	const char *const *arguments; /* $0, $1, ...; $0 names the script or the command */
	size_t argument_count;
	bool default_arguments; /* an argument that was not given is 0 or "" */
	uint32_t string_size;   /* read by program_check; 0 means STRING_SIZE_DEFAULT */
	uint64_t scratch_size;  /* likewise; 0 means SCRATCH_SIZE_DEFAULT */
	uint64_t ustack_frames, jstack_frames; /* likewise; 0 means STACK_FRAMES_DEFAULT */
	/* Gets `#pragma D option name[=value]`; `value` is NULL without the '='. Both strings live
	 * as long as the program. It rejects the option by returning -1 with the reason in `err`.
	 * If it is NULL, all options are ignored. */
	int (*set_option)(void *context, const char *name, const char *value, struct error *err);
	/* Parses a library that the one being parsed depends on, unless that has been done. */
	enum library_answer (*need_library)(void *context, const char *name, struct error *err);
	void *context;
	/* These two may be NULL. The first fills in the four fields for -i, if it can. */
	bool (*name_probe)(unsigned long id, struct probe_description *description);
	bool (*is_kernel_provider)(const char *name);
	struct stability least_attributes; /* that a clause must have */
	uint32_t version;                  /* a LANGUAGE_VERSION, or 0 for the newest */
	bool allows_empty;
	/* Of args[index]. If it is NULL, all are int64_t. */
	enum argument_type (*argument_type)(const struct probe_description *, unsigned index);
	/* For ARGUMENT_OF_MODULE: the probes that match, in the modules that are known by now. They
	 * last until the next call. It may be NULL. */
	const struct static_probe *(*find_probes)(void *context, const struct probe_description *,
	                                          size_t *count);
	/* A name that is neither the script's nor predefined is sought in these. */
	struct note *const *notes;
	size_t note_count;
};

enum source_kind {
	SOURCE_LIBRARY,  /* -L: it may be empty, and its clauses are dropped */
	SOURCE_SCRIPT,   /* -s */
	SOURCE_ARGUMENT, /* -n: the last clause may end after its descriptions or its predicate */
	/* These are like -n, with other descriptions. */
	SOURCE_FUNCTION, /* -f */
	SOURCE_MODULE,   /* -m */
	SOURCE_PROVIDER, /* -P */
	SOURCE_ID,       /* -i */
};

/* Why these bytes cannot be a script at all, or NULL. */
const char *source_flaw(const char *text, size_t size);
/* Drops a byte order mark, and ends each line with LF. Writes a NUL after the size it returns. */
size_t source_clean(char *text, size_t size);

struct program *program_create(const struct lang_settings *settings);
/* Copies `name` and `text`. Later sources see the declarations and variables of earlier ones.
 * Returns 1 for a library that was given up because it needs the kernel. */
int program_parse(struct program *program, enum source_kind kind, const char *name,
                  const char *text, size_t size, struct error *err);
/* The same for the preprocessor's output; errors quote `written` where they can. */
int program_parse_preprocessed(struct program *program, enum source_kind kind, const char *name,
                               const char *text, size_t size, const char *written,
                               struct error *err);
/* Call it once, after the last source. It fills in `program`. */
int program_check(struct program *program, struct error *err);
/* The source that the last error is in. */
const struct source *program_failed_source(const struct program *program);
/* The first of $1, $2, ... that was given and that no source names, or 0. dtrace refuses such a
 * program (D_MACRO_UNUSED) unless the argref option is set. */
size_t program_unused_argument(const struct program *program);
/* The least among the names that a clause uses. */
struct stability program_clause_attributes(const struct program *program, size_t clause);
void program_destroy(struct program *program);

/* Describes an error at `position` in the form above, for the later stages too. Returns -1. */
int error_at(struct error *err, struct position position, const char *tag, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

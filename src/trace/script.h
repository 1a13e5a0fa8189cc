/* The sources of a run, compiled. */
#pragma once

#include <sys/types.h>

#include "ir/program.h"
#include "lang/lang.h"
#include "trace/library.h"
#include "trace/options.h"
#include "trace/prospect.h"
#include "trace/trace.h"
#include "x86_64/codegen/code.h"

struct description {
	const struct probe_description *pattern;
	const struct clause *clause;
};

typedef VEC(uint32_t) index_list;

struct script {
	const struct trace_request *request;
	struct options options;
	struct lang_settings settings;
	struct libraries libraries;
	struct prospect *prospect;
	struct program *program;
	struct ir_program *ir;
	struct code *code;
	VEC(struct description) descriptions; /* in the order of their clauses */
};

/* Without a process, `target` is 0 and `prospect` may be NULL. Deinit it after a failure too. */
int script_init(struct script *script, const struct trace_request *request, pid_t target,
                struct prospect *prospect, struct error *err);
void script_deinit(struct script *script);

/* Makes an error of error_at's into a compile error, as dtrace words one. Returns -1. */
int script_blame(const struct script *script, const struct source *source, struct error *err);

/* "script PATH" or "description TEXT", with `quote` around the last. Free it. */
char *script_title(const struct script_source *source, const char *quote);

/* For a list that is filled in the order of the descriptions. */
static inline void clause_list_add(index_list *clauses, const struct description *description)
{
	if (!clauses->count || clauses->items[clauses->count - 1] != description->clause->index)
		vec_push(clauses, description->clause->index);
}

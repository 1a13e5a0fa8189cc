/* The settings of -x and #pragma D option. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

enum overflow_policy {
	OVERFLOW_BY_PROCESS,
	OVERFLOW_WAIT,
	OVERFLOW_DROP
};
enum exit_policy {
	ON_EXIT_BY_DEFAULT,
	ON_EXIT_KILL,
	ON_EXIT_DETACH
};

enum follow_policy {
	FOLLOW_BY_DEFAULT,
	FOLLOW_ON,
	FOLLOW_OFF
};

enum seccomp_policy {
	SECCOMP_BY_DEFAULT,
	SECCOMP_REFUSE,
	SECCOMP_TRUST
};

/* A zeroed one holds the defaults. */
struct options {
	bool quiet, allows_no_match, error_tags, default_arguments, allows_unused_arguments;
	bool patch_statistics;
	uint64_t buffer_size, aggregation_size, variable_size, scratch_size, string_size, threads;
	int64_t switch_interval;
	int overflow; /* enum overflow_policy */
	int follow;   /* enum follow_policy */
	int seccomp;  /* enum seccomp_policy */
	int on_exit;  /* enum exit_policy */
};

/* `value` is NULL where there is no '='. */
int options_set(struct options *options, const char *name, const char *value, struct error *err);
/* "name" or "name=value" */
int options_assign(struct options *options, const char *assignment, struct error *err);
/* A line for each option, for --help. */
void options_describe(struct buffer *out);

/* The settings of -x and #pragma D option. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "consume/table_options.h"
#include "lang/stability.h"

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

enum adapter_policy {
	ADAPTERS_BY_DEFAULT,
	ADAPTERS_ON,
	ADAPTERS_OFF
};

enum seccomp_policy {
	SECCOMP_BY_DEFAULT,
	SECCOMP_REFUSE,
	SECCOMP_TRUST
};

enum sampling_policy {
	SAMPLING_BY_DEFAULT,
	SAMPLING_CPU,
	SAMPLING_WALL
};

enum cpp_dialect {
	CPP_TRADITIONAL = 3
};

/* When an option is set. Each may be set up to some time, and by default by a pragma. */
enum option_time {
	OPTION_ON_COMMAND_LINE = -1,
	OPTION_IN_SCRIPT,
	OPTION_AT_RUN_TIME
};

typedef VEC(char *) text_list;

struct cpp_options {
	bool is_wanted, lists_headers;
	int dialect;        /* enum cpp_dialect */
	text_list programs; /* the last one counts */
	text_list arguments;
};

/* A zeroed one holds the defaults. */
struct options {
	bool quiet, allows_no_match, error_tags, default_arguments, allows_unused_arguments;
	bool patch_statistics, shows_code, allows_empty, skips_libraries;
	bool allows_destructive, flow_indent, raw_bytes, drop_tags;
	uint64_t speculations, speculation_size;
	int buffer_policy; /* enum buffer_policy */
	uint64_t buffer_size, aggregation_size, variable_size, scratch_size, string_size, threads;
	uint64_t print_size, ustack_frames, jstack_frames;
	int64_t switch_interval;
	int overflow; /* enum overflow_policy */
	int adapters; /* enum adapter_policy */
	int follow;   /* enum follow_policy */
	int seccomp;  /* enum seccomp_policy */
	int sampling; /* enum sampling_policy */
	int on_exit;  /* enum exit_policy */
	uint32_t version;
	int output_format; /* for output_format() */
	struct stability least_attributes;
	struct cpp_options cpp;
	struct table_options tables;
	text_list library_directories;
	VEC(const void *) pinned; /* the rows that the command line has set */
};

/* `value` is NULL where there is no '='. A failure changes nothing, and neither does a pragma for
 * an option that the command line has set. */
int options_set(struct options *options, const char *name, const char *value, enum option_time time,
                struct error *err);
/* "name" or "name=value", from the command line. */
int options_assign(struct options *options, const char *assignment, struct error *err);
/* A line for each option, for --help. */
void options_describe(struct buffer *out);
void options_deinit(struct options *options);

/* Compiles D text and runs it in this process, through the real runtime, area and consumer. A
 * clause belongs to the probe that the last field of its description names. */
#pragma once

#include "area/runner.h"
#include "consume/consume.h"
#include "lang/lang.h"
#include "x86_64/codegen/code.h"

enum probe {
	PROBE_BEGIN = 1,
	PROBE_END,
	PROBE_ERROR,
	PROBE_ENTRY,  /* pid:libc:malloc:entry */
	PROBE_RETURN, /* pid:libc:free:return */
	PROBE_LIMIT
};

#define SCRIPT_LANES 2

struct script {
	struct lang_settings settings;
	struct program *source;
	struct ir_program *program;
	struct code *code;
	struct area *area;
	struct runner *runner;
	struct sink *sink;
	struct consumer *consumer;
	int output_fd;
	struct buffer output, messages;
	/* For the next firings. */
	uint32_t lane;
	struct argument_form forms[PROBE_ARGS_MAX];
};

/* The IR is checked after each step. */
struct script *script_create(const char *text, bool optimized);
void script_destroy(struct script *script);
struct firing_code script_code(struct script *script, enum probe probe);
/* A function that fires as a site does: by way of the snippet, if there is one. */
uint32_t script_entry(struct script *script, enum probe probe);
/* Runs any function of the code region. */
void script_run(struct script *script, uint32_t function, enum probe probe,
                const int64_t args[PROBE_ARGS_MAX]);
#define script_fire(script, probe, ...)                                                            \
	script_run(script, script_entry(script, probe), probe,                                     \
	           (const int64_t[PROBE_ARGS_MAX]){ __VA_ARGS__ })
/* All that has been printed so far. */
const char *script_output(struct script *script);

/* Fires BEGIN and then END, with the passes on and off. `message` is part of what must be
 * reported, or NULL if nothing may be. */
void expect_output(const char *text, const char *output, const char *message);

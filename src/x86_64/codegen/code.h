/* The text of the code region: the runtime, then generated code. Offsets count from the blob's
 * start, as in runtime/blob.h. The text only grows: bytes once handed out never change. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "ir/passes.h"
#include "ir/program.h"
#include "x86_64/encode/snippet.h"

/* What the caller of a function that needs no stack may keep on the private one. */
#define CALLER_STACK_MAX 1024

struct code;

/* A function `void fire(void)` that runs clauses on the lane's private stack, with GS set, the
 * context filled and `lane.firing` set. It clobbers the arithmetic flags. */
struct firing_code {
	uint32_t offset;
	uint32_t clobbered;      /* REG_BIT of each register that it may change */
	uint32_t used_arguments; /* bit n: it reads context.args[n] */
	/* If set, it needs the private stack, aligned as the C ABI says. If not, any stack at any
	 * alignment will do: it moves to the private one by itself where it must. */
	bool needs_stack;
	/* NULL, or what a caller may run in place of the function. It lives as long as the code. */
	const struct snippet *snippet;
	const struct firing_code *after_exit; /* the function to call if the snippet takes one */
};

/* Borrows `program`. */
struct code *code_create(const struct ir_program *program);
void code_destroy(struct code *code);

/* The region from offset 0, where the runtime's variables are zeros, to the end of the text.
 * Others may append code of their own between calls. */
struct buffer *code_region(struct code *code);

struct code_options {
	bool unoptimized;
	struct ir_observer observer; /* also sees each function as it was lowered */
};

void code_set_options(struct code *code, struct code_options options);

/* Names the clauses that a fault fires. Call it at most once, before any code_firing. */
void code_set_error_clauses(struct code *code, const uint32_t *clauses, size_t count);

/* Generates the function, or finds it. `forms` has PROBE_ARGS_MAX elements, or is NULL when all
 * arguments are values; the forms of unused arguments are ignored. */
struct firing_code code_firing(struct code *code, const uint32_t *clauses, size_t count,
                               const struct argument_form *forms);

/* The declarations that a program carries in a .note.dscope note: types and provider blocks.
 *
 * The text is untrusted. Each note has a compiler to itself, so it is a scope of its own, and
 * nothing in it can reach a script's options, variables or clauses. */
#pragma once

#include "abi/area.h"
#include "base/error.h"
#include "lang/tree.h"

struct note;

/* Copies the text. */
int note_create(const char *text, size_t size, struct note **out, struct error *err);
/* A program that has used the note must go first. */
void note_destroy(struct note *note);
/* A parameter whose type D does not know has an incomplete type of that name. */
const struct declared_provider *note_providers(const struct note *note, size_t *count);

/* A static probe, as one module has it. */
struct static_probe {
	const struct declared_probe *declaration; /* or NULL */
	struct {
		uint8_t size; /* 0 if there is no such operand */
		bool is_signed;
	} operands[PROBE_ARGS_MAX];
};

/* Fails if a clause's args[] would yield wrong values at a probe that `description` matches. */
int program_check_probe(const struct program *program, const struct probe_description *description,
                        const struct static_probe *probe, struct error *err);
/* If not, there is nothing to check, and no note need be read. */
bool program_reads_args(const struct program *program, const struct probe_description *description);

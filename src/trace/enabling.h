/* The script's clauses on the probes that belong to no module. */
#pragma once

#include "provider/fixed.h"
#include "trace/catalog.h"
#include "trace/script.h"

struct enabling {
	struct fixed_probe probe;
	uint32_t id;
	index_list clauses;
	uint32_t function; /* once generated */
	const struct snippet *snippet;
};

struct enablings {
	uint64_t facts; /* FACT_BIT of each that a clause uses */
	bool uses_caller;
	VEC(struct enabling) list; /* only probes that have clauses */
	struct syscall_action syscalls[SYSCALL_ACTIONS];
	const struct snippet *entry_snippets[SYSCALL_ACTIONS];
};

/* Puts every fixed probe, and the matches, in the catalog. */
void enablings_init(struct enablings *enablings, const struct script *script,
                    struct catalog *catalog);
void enablings_deinit(struct enablings *enablings);

/* Generates their code, names them in the area, and fills `syscalls`. */
int enablings_arm(struct enablings *enablings, const struct script *script, struct area *area,
                  struct error *err);

/* NULL if the script has no clause for it. */
const struct enabling *enablings_find(const struct enablings *enablings, enum fixed_kind kind);

/* The snippet of a call's entry probe, if it has one and the call needs nothing else. A negative
 * number is an unknown one. */
const struct snippet *enablings_syscall_snippet(const struct enablings *enablings, int number);

/* The names and argument types of run-time probes, checked. */
#pragma once

#include <stddef.h>

#include "lib/failure.h"

enum {
	DECLARED_NAME_MAX = 127,
	DECLARED_ARGUMENTS_MAX = 12
};

struct declared_type {
	const char *name;
	int size; /* negative if it is signed, as in a USDT operand */
};

/* Names are spelled as in notes, with "__" for a dash. */
struct declared_probe {
	char name[DECLARED_NAME_MAX + 1];
	const struct declared_type *types[DECLARED_ARGUMENTS_MAX];
	size_t count;
	struct declared_probe *next;
};

struct declared_provider {
	char name[DECLARED_NAME_MAX + 1];
	struct declared_probe *probes;
	size_t count;
};

int declare_provider(struct declared_provider *provider, const char *name, struct failure *failure);
int declare_probe(struct declared_probe *probe, const char *name, const char *types,
                  struct failure *failure);

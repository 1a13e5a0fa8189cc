/* Why a description matches nothing: how far the nearest probes came, and what they are called. */
#pragma once

#include "base/suggest.h"
#include "provider/provider.h"

enum probe_field {
	FIELD_PROVIDER,
	FIELD_MODULE,
	FIELD_FUNCTION,
	FIELD_NAME
};

/* A zeroed one has seen no probe. It holds no pointer to what the supervisor has allocated. */
struct diagnosis {
	enum probe_field field; /* the last that any probe got to, and failed at */
	struct suggestion suggestion;
	bool lacks_pid;                                  /* the provider exists, with another pid */
	char stripped_module[SUGGESTION_LENGTH_MAX + 1]; /* one that was searched, or "" */
};

/* In memory that a fork shares, so that the front end reads what the supervisor has found. */
struct diagnosis *diagnoses_create(size_t count);
void diagnoses_destroy(struct diagnosis *diagnoses, size_t count);

/* Takes in the probes of a module in which the description has matched nothing. */
void diagnosis_add_module(struct diagnosis *diagnosis, const struct probe_description *pattern,
                          const struct module *module, pid_t pid);
/* The reason, with a cure or a suggestion; a provider may have given `known`. Free it. */
char *diagnosis_explain(const struct diagnosis *diagnosis, const struct probe_description *pattern,
                        const char *known);

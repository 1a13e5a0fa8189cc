/* What the header and the object agree on. Private to src/gen. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "lang/lang.h"

struct named_probe {
	const char *provider;
	const struct declared_probe *declared;
	const char *macro, *semaphore;
};

struct provider_model {
	VEC(struct named_probe) probes;
	struct buffer declarations; /* the text of the note */
	/* Stands for that text. It names the note's COMDAT group, so that a binary has one copy. */
	const char *signature;
	struct arena arena;
};

/* Refuses what no header could express. Deinit it after a failure too. */
int provider_model_init(struct provider_model *model, const struct program *program,
                        struct error *err);
void provider_model_deinit(struct provider_model *model);

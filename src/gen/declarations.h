#pragma once

#include "base/buffer.h"
#include "lang/lang.h"

/* Fills an empty buffer with D text that stands alone: the provider blocks, after the types that
 * they depend on. */
int declarations_put(struct buffer *out, const struct program *program, struct error *err);

/* Decodes the instructions that compilers use most from a small table, several times faster than
 * the general decoder, and with the same result. */
#pragma once

#include "x86_64/rewrite/instruction.h"

/* False says only that the bytes are not such an instruction. */
bool common_decode(const uint8_t *bytes, size_t size, uint64_t address, struct instruction *out);
/* Likewise, for the moves between registers that set up a system call. */
bool common_effects(const uint8_t *bytes, size_t length, struct effects *out);

/* Just below a lane's index (abi/tables.h) lie hints, by a hash of the address that a key's string
 * was copied from. Each is 0, or one more than where an entry of the current bank begins, in words
 * from the start of the first bank. */
#pragma once

#include <stdint.h>

#define HINT_BITS 10
#define HINTS_SIZE (sizeof(uint32_t) << HINT_BITS)

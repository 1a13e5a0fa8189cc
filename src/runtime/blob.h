/* The built runtime, as the tracer holds it. Offsets count from the blob's start: zeroed
 * variables up to RUNTIME_OFFSET(rt_text_start), then `runtime_text`. */
#pragma once

#include <stdint.h>

#include "runtime_symbols.h"

/* For any global symbol of the runtime whose name starts with rt_. */
#define RUNTIME_OFFSET(symbol) RUNTIME_SYMBOL_##symbol

extern const uint8_t runtime_text[], runtime_text_end[];

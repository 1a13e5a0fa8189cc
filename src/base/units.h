/* Numbers with units, as dtrace's options and probe names write them. All must be positive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* 512, 4k, 16m, 1g, 1t */
bool units_parse_size(const char *text, uint64_t *bytes);
/* 10ms, 1s, 2min, or a rate: 10hz, or just 10 */
bool units_parse_interval(const char *text, int64_t *nanoseconds);

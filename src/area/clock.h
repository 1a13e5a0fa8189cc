/* The clock behind D's `timestamp`. */
#pragma once

#include "abi/area.h"

/* Takes about a third of a millisecond. */
void clock_calibrate(struct clock *clock);
uint64_t clock_now(const struct clock *clock);

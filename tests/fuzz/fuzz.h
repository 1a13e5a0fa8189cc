/* Each NAME_fuzz.c is a libFuzzer target; scripts/fuzz seeds and runs them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, no build turns it off. */
#define EXPECT(condition) expect(condition, #condition)

static inline void expect(int condition, const char *text)
{
	if (condition)
		return;
	fprintf(stderr, "expected %s\n", text);
	abort();
}

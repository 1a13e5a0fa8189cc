/* Searches code for byte patterns, a block at a time. */
#pragma once

#include <emmintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
	PATTERN_BLOCK = 64,
	LONGEST_PATTERN = 6,
};

/* All ones in each byte at which a pattern starts, given that byte and the next. */
typedef __m128i pattern_test(__m128i first, __m128i second);
/* `bytes` is the pattern at offset `at`, with LONGEST_PATTERN bytes; those past the end are 0. */
typedef void pattern_visitor(void *context, const uint8_t *bytes, size_t at);

static inline __m128i bytes_like(__m128i bytes, uint8_t mask, uint8_t value)
{
	return _mm_cmpeq_epi8(bytes & _mm_set1_epi8((char)mask), _mm_set1_epi8((char)value));
}

/* Ascending. Both functions are meant to be inlined with it. */
__attribute__((always_inline)) static inline void patterns_visit(const uint8_t *bytes, size_t size,
                                                                 pattern_test *test,
                                                                 pattern_visitor *visit,
                                                                 void *context)
{
	for (size_t at = 0; at < size; at += PATTERN_BLOCK) {
		const uint8_t *block = bytes + at;
		uint8_t padded[PATTERN_BLOCK + LONGEST_PATTERN];
		if (size - at < sizeof padded)
			block = memcpy(memset(padded, 0, sizeof padded), block, size - at);
		uint64_t found = 0;
#pragma GCC unroll 4
		for (size_t i = 0; i < PATTERN_BLOCK; i += sizeof(__m128i))
			found |= (uint64_t)_mm_movemask_epi8(
					 test(_mm_loadu_si128((const void *)(block + i)),
			                      _mm_loadu_si128((const void *)(block + i + 1))))
			         << i;
		for (; found; found &= found - 1)
			visit(context, block + __builtin_ctzll(found), at + __builtin_ctzll(found));
	}
}

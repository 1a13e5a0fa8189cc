/* Text into memory that is known to have room. Each returns the end of what it has put. */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The room that put_decimal needs, since it stores whole words. */
#define DECIMAL_ROOM 24

/* Two moves, which may overlap, cover `unit` to twice as many bytes. */
static inline void put_both_ends(char *to, const char *from, size_t size, size_t unit)
{
	memcpy(to, from, unit);
	memcpy(to + size - unit, from + size - unit, unit);
}

/* Most pieces of a line are shorter than a call of memcpy is worth. */
static inline char *put_bytes(char *to, const char *from, size_t size)
{
	if (size < 4) {
		for (size_t i = 0; i < size; i++)
			to[i] = from[i];
	} else if (size < 8) {
		put_both_ends(to, from, size, 4);
	} else if (size <= 16) {
		put_both_ends(to, from, size, 8);
	} else {
		memcpy(to, from, size);
	}
	return to + size;
}

#define EIGHT_DIGITS 100000000
#define EIGHT_ZEROS 0x3030303030303030

/* The digits of a number below EIGHT_DIGITS, one a byte, the first in the lowest. Each step divides
 * all parts of the word at once: by 10,000, by 100 and by 10. */
static inline uint64_t spread_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
	return tens | (pairs - tens * 10) << 8;
}

/* The last `count` of the eight. */
static inline char *put_digits(char *to, uint32_t value, unsigned count)
{
	uint64_t text = htole64((spread_digits(value) | EIGHT_ZEROS) >> 8 * (8 - count));
	memcpy(to, &text, sizeof text);
	return to + count;
}

/* The count comes from the logarithm, so what follows need not wait for the digits. */
static inline char *put_first_digits(char *to, uint32_t value)
{
	static const uint32_t least[] = { 0,      10,      100,      1000,        10000,
		                          100000, 1000000, 10000000, EIGHT_DIGITS };
	unsigned guess = (32 - __builtin_clz(value | 1)) * 1233 >> 12;
	return put_digits(to, value, guess + (value >= least[guess]));
}

static inline char *put_decimal(char *to, int64_t value, bool is_signed)
{
	uint64_t rest = value;
	if (is_signed && value < 0) {
		*to++ = '-';
		rest = -rest;
	}
	if (rest < EIGHT_DIGITS)
		return put_first_digits(to, rest);
	uint64_t upper = rest / EIGHT_DIGITS;
	if (upper < EIGHT_DIGITS) {
		to = put_first_digits(to, upper);
	} else {
		to = put_first_digits(to, upper / EIGHT_DIGITS);
		to = put_digits(to, upper % EIGHT_DIGITS, 8);
	}
	return put_digits(to, rest % EIGHT_DIGITS, 8);
}

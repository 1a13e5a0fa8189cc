/* A printf or printa format, parsed once by the compiler. */
#pragma once

#include <stdint.h>

enum format_flag {
	FORMAT_LEFT = 1 << 0,          /* - */
	FORMAT_PLUS = 1 << 1,          /* + */
	FORMAT_SPACE = 1 << 2,         /* a blank */
	FORMAT_ALTERNATE = 1 << 3,     /* # */
	FORMAT_ZERO = 1 << 4,          /* 0 */
	FORMAT_GROUP = 1 << 5,         /* ' */
	FORMAT_AGGREGATE = 1 << 6,     /* @: takes printa's next aggregation, not its next key */
	FORMAT_WIDTH_ARG = 1 << 7,     /* *: an integer value before the one to be shown */
	FORMAT_PRECISION_ARG = 1 << 8, /* .*: likewise, after the width's */
};

#define FORMAT_NO_PRECISION (-1)
/* The size in %lc and %ls: that of a wchar_t. */
#define FORMAT_WIDE 4

/* Literal text, then at most one conversion. "%%" is part of the text, as one '%'. */
struct format_piece {
	const char *text;
	uint32_t text_length;
	char conversion; /* d i u o x X p a A k c C s S Y T e E f F g G, or 0 for none */
	uint8_t size;    /* bytes that a prefix such as h or l asks for; 0 leaves the value's own */
	uint16_t flags;
	int32_t width;     /* 0 for none; `?` is 16 */
	int32_t precision; /* or FORMAT_NO_PRECISION */
};

struct format {
	const struct format_piece *pieces;
	uint32_t piece_count;
};

/* Stacks and symbols as values. Each is laid out like a VALUE_BYTES: a length in bytes, that many
 * bytes of words, and a word of zeros. The words are, in this order:
 *
 *   the frames, innermost first
 *   FRAME_CUT,   if the walk did not reach the bottom
 *   FRAME_IMAGE, if a frame is a FRAME_ADDRESS
 *
 * Frames do not depend on where a file is loaded, so equal stacks of different processes are equal
 * bytes. A symbol is a stack of one exact frame. Targets can write any word: check what it says. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/value.h"

enum frame_kind {
	FRAME_ADDRESS,     /* in no file: generated code, or anything given to usym() */
	FRAME_FILE,        /* the run's number for a file, and an unrelocated address in it */
	FRAME_INTERPRETED, /* the id of an interned function and file, and a line */
	FRAME_CUT,         /* an enum stack_cut */
	FRAME_IMAGE,       /* the run's number for a process between two execs */
};

enum stack_cut {
	STACK_WHOLE,      /* in no word: a whole stack has no FRAME_CUT */
	STACK_TOO_DEEP,   /* it has more frames than were asked for */
	STACK_UNWALKABLE, /* the last frame's caller could not be found */
	STACK_TORN /* the native frames are whole, but not all interpreted ones could be followed */
};

#define FRAME_KIND_SHIFT 61
/* The PC of the innermost frame, or of one that a signal interrupted. Any other is a return
 * address, and belongs to the function of the byte before it. */
#define FRAME_EXACT ((uint64_t)1 << 60)
#define FRAME_FILE_SHIFT 44
#define FRAME_FILES_MAX (1u << 16)
#define FRAME_TEXT_SHIFT 28
#define FRAME_LINE_MAX ((1u << FRAME_TEXT_SHIFT) - 1)

#define STACK_FRAMES_DEFAULT 512
#define STACK_FRAMES_MAX 4096
#define STACK_MARKS_MAX 2
/* The most bytes that a value of so many frames takes. */
#define STACK_SIZE(frames) STRING_SIZE(((uint64_t)(frames) + STACK_MARKS_MAX) * 8)

/* The address of a FRAME_ADDRESS, the reason of a FRAME_CUT, the number of a FRAME_IMAGE. */
static inline uint64_t frame_payload(uint64_t word)
{
	return word & (FRAME_EXACT - 1);
}

static inline uint64_t frame_make(enum frame_kind kind, uint64_t payload)
{
	return (uint64_t)kind << FRAME_KIND_SHIFT | frame_payload(payload);
}

/* May be none of enum frame_kind. */
static inline enum frame_kind frame_kind(uint64_t word)
{
	return (enum frame_kind)(word >> FRAME_KIND_SHIFT);
}

static inline bool frame_is_exact(uint64_t word)
{
	return word & FRAME_EXACT;
}

static inline uint64_t frame_file_address(uint64_t word)
{
	return word & (((uint64_t)1 << FRAME_FILE_SHIFT) - 1);
}

static inline uint32_t frame_file(uint64_t word)
{
	return (uint32_t)(frame_payload(word) >> FRAME_FILE_SHIFT);
}

static inline uint64_t frame_in_file(uint32_t file, uint64_t address)
{
	return frame_make(FRAME_FILE,
	                  (uint64_t)file << FRAME_FILE_SHIFT | frame_file_address(address));
}

static inline uint32_t frame_text(uint64_t word)
{
	return (uint32_t)(frame_payload(word) >> FRAME_TEXT_SHIFT);
}

/* 0 if it is not known. */
static inline uint32_t frame_line(uint64_t word)
{
	return word & FRAME_LINE_MAX;
}

static inline uint64_t frame_interpreted(uint32_t text, uint32_t line)
{
	return frame_make(FRAME_INTERPRETED,
	                  (uint64_t)text << FRAME_TEXT_SHIFT | (line > FRAME_LINE_MAX ? 0 : line));
}

/* Completes the value at `cursor`, whose `count` words lie at cursor + 1. Returns its end. */
static inline uint64_t *stack_close(uint64_t *cursor, uint64_t count)
{
	cursor[0] = count * 8;
	cursor[count + 1] = 0;
	return cursor + count + 2;
}

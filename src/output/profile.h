/* Weighted stacks of named frames: what a flame graph, folded stacks and a pprof file are written
 * from (output/format.h). Equal frames and equal stacks are kept once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

enum profile_frame_kind {
	PROFILE_NATIVE,
	PROFILE_INTERPRETED,
	PROFILE_GENERATED,
	PROFILE_KEY,  /* `function` is the text of a key beside the stack */
	PROFILE_MARK, /* `function` is a remark, such as that the stack was cut short */
};

/* Texts may hold any byte but NUL. NULL, "" and 0 stand for what is not known. */
struct profile_frame {
	enum profile_frame_kind kind;
	const char *function;
	const char *module, *module_path, *build_id; /* the last in hex */
	const char *file;
	uint32_t line;
	uint64_t address; /* in a module it is unrelocated */
	uint64_t start;   /* of a function that has no name: it stands for one */
};

/* A frame as the profile keeps it: its texts are never NULL, and have had ESCAPE_CONTROLS. */
struct profile_entry {
	struct profile_frame frame;
	uint32_t index;
};

struct profile_sample {
	int64_t value;
	uint32_t measure, depth;
	uint32_t frames[]; /* indices of entries, outermost first */
};

/* What the values count. Those of two measures cannot be compared. */
struct profile_measure {
	const char *name; /* "samples", "@bytes" */
	const char *unit; /* the plural that follows a value, or "" */
};

/* A zeroed one is empty. The caller sets the first fields, at any time, and keeps their texts. */
struct profile {
	const char *title;
	int64_t start_ns; /* since the epoch */
	int64_t duration_ns;
	int64_t period_ns; /* the time that one sample of the first measure stands for, or 0 */
	bool is_wall_time; /* rather than CPU time */
	VEC(struct profile_measure) measures;

	VEC(struct profile_entry *) entries;
	VEC(struct profile_sample *) samples;
	struct map texts, entry_index, sample_index;
	struct buffer key;
	struct arena arena;
};

/* The index for a frame, whose texts are copied. */
uint32_t profile_intern(struct profile *profile, const struct profile_frame *frame);
/* The sample of that stack, whose value the caller adds to. `frames` are outermost first. */
struct profile_sample *profile_sample(struct profile *profile, uint32_t measure,
                                      const uint32_t *frames, uint32_t depth);
void profile_deinit(struct profile *profile);

static inline const struct profile_frame *
profile_frame_at(const struct profile *profile, const struct profile_sample *sample, uint32_t depth)
{
	return &profile->entries.items[sample->frames[depth]]->frame;
}

/* Appends the name of an entry's frame: "write", "libc.so.6`0x2724a" or "run (app.py:12)". */
void profile_frame_label(const struct profile_frame *frame, struct buffer *out);

/* The values of -x oformat. A new format is a file of this folder, and a row here. */
#pragma once

#include "output/profile.h"
#include "output/writer.h"

#define OUTPUT_FORMATS(ROW)                                                                        \
	ROW(text, .ending = NULL)                                                                  \
	ROW(flamegraph, .ending = ".svg", .write_profile = write_flamegraph)                       \
	ROW(folded, .ending = ".folded", .write_profile = write_folded)                            \
	ROW(pprof, .ending = ".pb.gz", .write_profile = write_pprof, .is_binary = true,            \
	    .has_negatives = true)

#define OUTPUT_FORMAT_WORD(word, ...) "|" #word
/* The names, with '|' between them. */
#define OUTPUT_FORMAT_WORDS (&OUTPUT_FORMATS(OUTPUT_FORMAT_WORD)[1])

struct output_format {
	const char *name;
	const char *ending; /* of its files' names */
	bool is_binary;
	bool has_negatives; /* the others leave out a stack whose value is negative */
	/* NULL unless it is a profile format. */
	void (*write_profile)(struct writer *writer, const struct profile *profile);
};

/* `choice` counts the rows from 1, and 0 is the default. */
const struct output_format *output_format(int choice);
/* By the name's ending; NULL if no format has it. */
const struct output_format *output_format_of_path(const char *path);

/* Returns 0, or the errno of what failed. With `replaces`, a file loses what it held. */
int profile_save(const struct output_format *format, const struct profile *profile, int fd,
                 bool replaces);

void write_flamegraph(struct writer *writer, const struct profile *profile);
void write_folded(struct writer *writer, const struct profile *profile);
void write_pprof(struct writer *writer, const struct profile *profile);

/* The profile of a run that was asked for one, by -x oformat or by the request. */
#pragma once

#include "consume/sink.h"
#include "output/format.h"
#include "trace/session.h"

/* A zeroed one is for a run that makes none. */
struct profile_output {
	const struct session *session;
	const struct output_format *format; /* NULL unless it is to be written here */
	struct profile *profile;            /* the request's, or `own`, or NULL */
	struct profile own;
	struct sink *sink;
	bool takes_stdout;
	int64_t began;
};

/* Fails if the script or the output does not suit the format. Call it while the commands are
 * held: it keeps their output from the profile's. */
int profile_output_init(struct profile_output *output, const struct session *session,
                        struct error *err);
void profile_output_deinit(struct profile_output *output);

/* The descriptor for all that is not the profile. */
int profile_output_text_fd(const struct profile_output *output);
/* The sink for the consumer: `text`, or one in front of it. */
struct sink *profile_output_sink(struct profile_output *output, struct sink *text);

/* These two enclose the time in which probes fire. */
void profile_output_begin(struct profile_output *output);
void profile_output_end(struct profile_output *output);
/* Once the consumer has finished. Returns 0, or the errno of a write that failed. */
int profile_output_write(struct profile_output *output);

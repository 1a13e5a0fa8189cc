#include "output/format.h"

#include <errno.h>
#include <unistd.h>

#define ROW(word, ...) { .name = #word, __VA_ARGS__ },

static const struct output_format formats[] = { OUTPUT_FORMATS(ROW) };

const struct output_format *output_format(int choice)
{
	return &formats[choice ? choice - 1 : 0];
}

const struct output_format *output_format_of_path(const char *path)
{
	size_t length = strlen(path);
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		const char *ending = formats[i].ending;
		if (ending && length >= strlen(ending) &&
		    strcmp(path + length - strlen(ending), ending) == 0)
			return &formats[i];
	}
	return NULL;
}

int profile_save(const struct output_format *format, const struct profile *profile, int fd,
                 bool replaces)
{
	/* A terminal or a pipe has nothing to cut. */
	if (replaces && ftruncate(fd, 0) < 0 && errno != EINVAL)
		return errno;
	int failure = 0;
	struct writer *writer = xcalloc(1, sizeof *writer);
	writer->fd = fd;
	writer->error = &failure;
	format->write_profile(writer, profile);
	writer_flush(writer);
	free(writer);
	return failure;
}

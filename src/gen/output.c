#include "gen/output.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static bool write_and_close(FILE *file, const struct buffer *contents)
{
	bool is_written = !contents->size || fwrite(contents->bytes, contents->size, 1, file) == 1;
	return fclose(file) == 0 && is_written;
}

/* Leaves the cause of a failure in errno. */
static bool replace(const char *path, const struct buffer *contents)
{
	int folder = (int)(basename(path) - path);
	char *draft = NULL;
	FILE *file = NULL;
	for (unsigned attempt = 0; !attempt || (!file && errno == EEXIST); attempt++) {
		free(draft);
		draft = xasprintf("%.*s.dscope-%d-%u", folder, path, getpid(), attempt);
		file = fopen(draft, "wxe");
	}
	bool is_done = file && write_and_close(file, contents) && rename(draft, path) == 0;
	int cause = errno;
	if (file && !is_done)
		unlink(draft);
	free(draft);
	errno = cause;
	return is_done;
}

static bool write_through(const char *path, const struct buffer *contents)
{
	FILE *file = fopen(path, "we");
	return file && write_and_close(file, contents);
}

int output_write(const char *path, const struct buffer *contents, struct error *err)
{
	struct stat status;
	bool is_special = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
	if (is_special ? write_through(path, contents) : replace(path, contents))
		return 0;
	return error_set_errno(err, errno, "failed to write %s", path);
}

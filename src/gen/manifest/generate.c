#include "gen/manifest/generate.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "gen/manifest/emit.h"
#include "gen/manifest/read.h"
#include "gen/manifest/xml.h"

int manifest_generate(const struct buffer *document, bool lttng, struct generated_files *files,
                      struct error *err)
{
	struct manifest manifest = { 0 };
	int result = manifest_read(document, &manifest, err);
	for (size_t i = 0; result == 0 && i < manifest.provider_count; i++)
		manifest_emit(&manifest.providers[i], lttng, files);
	arena_deinit(&manifest.arena);
	return result;
}

static int read_document(const char *path, struct buffer *document, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_set_errno(err, errno, "cannot open %s", path);
	int result = buffer_read_up_to(document, fd, XML_DOCUMENT_MAX + 1);
	if (result < 0)
		error_format(err, NULL, errno, "cannot read %s", path);
	close(fd);
	return result;
}

int manifest_generate_into(const char *directory, const char *path, bool lttng, struct error *err)
{
	struct buffer document = { 0 };
	struct generated_files files = { 0 };
	int result = read_document(path, &document, err);
	if (result == 0 && manifest_generate(&document, lttng, &files, err) < 0)
		result = error_wrap(err, "%s:", path);
	if (result == 0)
		result = generated_files_write(&files, directory, err);
	generated_files_deinit(&files);
	buffer_deinit(&document);
	return result;
}

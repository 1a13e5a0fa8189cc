#include "trace/library.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

/* What these of dtrace's own libraries declare is built in. */
static const char *const built_in[] = { "errno.d", "io.d",     "procfs.d", "regs.d",
	                                "sched.d", "signal.d", "unistd.d" };

static struct library *find(const struct libraries *libraries, const char *name)
{
	vec_for_each(library, &libraries->list)
		if (strcmp(library->name, name) == 0)
			return library;
	return NULL;
}

static int is_d_file(const struct dirent *entry)
{
	return fnmatch("*.d", entry->d_name, FNM_PERIOD) == 0;
}

static int add_directory(struct libraries *libraries, const char *directory, struct error *err)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_d_file, alphasort);
	if (count < 0)
		return error_set_errno(err, errno, "failed to read the library directory %s",
		                       directory);
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", directory, entries[i]->d_name);
		const char *name = path + strlen(directory) + 1;
		struct stat status;
		if (!find(libraries, name) && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			vec_push(&libraries->list, (struct library){ .path = path, .name = name });
		else
			free(path);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

/* A script may well lie beside its libraries. */
static bool is_script(const struct libraries *libraries, const struct buffer *text)
{
	vec_for_each(source, &libraries->request->sources)
		if (source->path && source->text.size == text->size &&
		    memcmp(source->text.bytes, text->bytes, text->size) == 0)
			return true;
	return strncmp((const char *)text->bytes, "#!", 2) == 0;
}

static enum library_answer parse(struct libraries *libraries, const char *path, struct error *err)
{
	struct buffer text = { 0 };
	int result = trace_read_script(path, &text, err);
	if (result == 0 && !is_script(libraries, &text))
		result = program_parse(libraries->program, SOURCE_LIBRARY, path,
		                       (const char *)text.bytes, text.size, err);
	buffer_deinit(&text);
	if (result < 0)
		return LIBRARY_FAILED;
	return result == 0 ? LIBRARY_READ : LIBRARY_PASSED_OVER;
}

enum library_answer libraries_need(struct libraries *libraries, const char *name, struct error *err)
{
	struct library *library = find(libraries, name);
	if (!library) {
		for (size_t i = 0; i < ARRAY_LENGTH(built_in); i++)
			if (strcmp(name, built_in[i]) == 0)
				return LIBRARY_READ;
		return LIBRARY_MISSING;
	}
	if (library->is_begun)
		return library->answer;
	if (libraries->depth == LIBRARY_DEPTH_MAX)
		return LIBRARY_TOO_DEEP;
	library->is_begun = true;
	library->answer = LIBRARY_CIRCULAR;
	libraries->depth++;
	library->answer = parse(libraries, library->path, err);
	libraries->depth--;
	return library->answer;
}

int libraries_read(struct libraries *libraries, const text_list *directories, struct error *err)
{
	vec_for_each(directory, directories)
		if (add_directory(libraries, *directory, err) < 0)
			return -1;
	vec_for_each(library, &libraries->list)
		if (libraries_need(libraries, library->name, err) == LIBRARY_FAILED)
			return -1;
	return 0;
}

void libraries_deinit(struct libraries *libraries)
{
	vec_for_each(library, &libraries->list)
		free(library->path);
	vec_deinit(&libraries->list);
}

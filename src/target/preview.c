#include "target/preview.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "target/library_path.h"
#include "target/origin.h"
#include "target/privilege.h"

enum {
	LIBRARIES_MAX = 1024
};

struct file_key {
	uint64_t device, inode;
};

struct preview {
	struct map images; /* by file_key */
};

struct preview *preview_create(void)
{
	return xcalloc(1, sizeof(struct preview));
}

void preview_destroy(struct preview *preview)
{
	map_for_each(entry, &preview->images)
		image_destroy(entry->value);
	map_deinit(&preview->images);
	free(preview);
}

static void add_once(image_list *images, struct image *image)
{
	vec_for_each(known, images)
		if (*known == image)
			return;
	vec_push(images, image);
}

static struct image *read_mapping(struct preview *preview, struct origin_process process,
                                  const struct mappings *mappings, const struct mapping *mapping)
{
	const struct file_key key = { mapping->device, mapping->inode };
	struct image *image = map_get(&preview->images, &key, sizeof key);
	struct origin origin;
	struct error err;
	if (image)
		return image;
	if (!origin_init(&origin, process, mappings, mapping) ||
	    origin_read(&origin, &image, &err) < 0)
		return NULL;
	map_put(&preview->images, &key, sizeof key, image);
	return image;
}

void preview_process(struct preview *preview, pid_t pid, image_list *images)
{
	pid_t tid = procfs_live_thread(pid);
	struct origin_process process = { tid, procfs_open(tid, "mem", O_RDONLY) };
	struct mappings mappings;
	if (process.memory < 0)
		return;
	mappings_init(&mappings, tid);
	vec_for_each(mapping, &mappings.list) {
		struct image *image =
			mapping->is_executable && !mapping->is_shared && mapping->inode
				? read_mapping(preview, process, &mappings, mapping)
				: NULL;
		if (image)
			add_once(images, image);
	}
	mappings_deinit(&mappings);
	close(process.memory);
}

/* Under its real name, which is the one that its module will have. */
static struct image *read_file(struct preview *preview, const char *path)
{
	struct stat status;
	struct error err;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NULL;
	const struct file_key key = { status.st_dev, status.st_ino };
	struct image *image = map_get(&preview->images, &key, sizeof key);
	if (image)
		return image;
	char *real = realpath(path, NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0 && image_create(fd, real ? real : path, "", &image, &err) == 0)
		map_put(&preview->images, &key, sizeof key, image);
	if (fd >= 0)
		close(fd);
	free(real);
	return image;
}

struct loading {
	struct preview *preview;
	image_list *images;
};

static bool try_library(void *context, const char *path)
{
	const struct loading *loading = context;
	struct image *image = read_file(loading->preview, path);
	if (image)
		add_once(loading->images, image);
	return image;
}

static bool has_soname(const image_list *images, const char *name)
{
	vec_for_each(image, images)
		if (image_soname(*image) && strcmp(image_soname(*image), name) == 0)
			return true;
	return false;
}

static void add_libraries(struct loading *loading)
{
	const image_list *images = loading->images;
	struct library_search search = { images->items[0], .try = try_library, .context = loading };
	char *preloaded = xstrdup(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "");
	const char *name;
	for (char *rest = preloaded; (name = strsep(&rest, ": "));)
		if (*name)
			library_search_run(&search, search.program, name);
	free(preloaded);
	for (size_t i = 0; i < images->count && i < LIBRARIES_MAX; i++)
		for (size_t j = 0;
		     j < LIBRARIES_MAX && (name = image_needed_library(images->items[i], j)); j++)
			if (!has_soname(images, name))
				library_search_run(&search, images->items[i], name);
	library_search_deinit(&search);
}

/* As execvp does. The caller frees it. */
static char *find_on_path(const char *program)
{
	if (strchr(program, '/'))
		return xstrdup(program);
	char *folders = xstrdup(getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin"), *path = NULL;
	struct stat status;
	for (char *rest = folders, *folder; !path && (folder = strsep(&rest, ":"));) {
		path = xasprintf("%s/%s", *folder ? folder : ".", program);
		if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			continue;
		free(path);
		path = NULL;
	}
	free(folders);
	return path;
}

/* The NAME of a "#!/usr/bin/env NAME" line, or NULL. The caller frees it. */
static char *program_run_by_env(const char *path)
{
	char line[SCRIPT_LINE_MAX], *rest;
	char *interpreter = privilege_read_interpreter(path, line, &rest);
	if (!interpreter || strcmp(basename(interpreter), "env") != 0)
		return NULL;
	for (const char *word; (word = strsep(&rest, " \t"));)
		if (*word && *word != '-' && !strchr(word, '='))
			return xstrdup(word);
	return NULL;
}

static struct image *read_program(struct preview *preview, const char *program, int depth)
{
	char *path = find_on_path(program);
	if (!path)
		return NULL;
	char *named = depth < SCRIPT_DEPTH_MAX ? program_run_by_env(path) : NULL;
	char *run = privilege_find_program(getpid(), AT_FDCWD, path);
	struct image *image =
		named ? read_program(preview, named, depth + 1) : read_file(preview, run);
	free(run);
	free(named);
	free(path);
	return image;
}

void preview_command(struct preview *preview, const char *program, image_list *images)
{
	struct image *image = read_program(preview, program, 0);
	if (!image)
		return;
	vec_push(images, image);
	if (image_interpreter(image))
		add_libraries(&(struct loading){ preview, images });
}

#include "target/library_path.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cursor.h"

#define CACHE_PATH "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define USUAL_FOLDERS "/lib64:/usr/lib64:/lib:/usr/local/lib:/usr/lib"

struct cache_header {
	char magic[sizeof CACHE_MAGIC - 1];
	uint32_t count, unused[6];
};

struct cache_entry {
	uint32_t flags, name, path, unused[3];
};

/* $ORIGIN is the folder of `owner`. */
static bool try_folder(const struct library_search *search, const char *folder,
                       const struct image *owner, const char *name)
{
	static const char *const origins[] = { "$ORIGIN", "${ORIGIN}" };
	const char *own = image_path(owner);
	int own_length = 0;
	for (size_t i = 0; i < ARRAY_LENGTH(origins); i++)
		if (strncmp(folder, origins[i], strlen(origins[i])) == 0) {
			folder += strlen(origins[i]);
			own_length = (int)(basename(own) - own);
		}
	char *path = xasprintf("%.*s%s/%s", own_length, own, *folder ? folder : ".", name);
	bool is_found = search->try(search->context, path);
	free(path);
	return is_found;
}

static bool try_folders(const struct library_search *search, const char *list,
                        const struct image *owner, const char *name)
{
	if (!list || !*list)
		return false;
	char *folders = xstrdup(list);
	bool is_found = false;
	for (char *rest = folders, *folder; !is_found && (folder = strsep(&rest, ":"));)
		is_found = try_folder(search, folder, owner, name);
	free(folders);
	return is_found;
}

static bool try_cache(struct library_search *search, const char *name)
{
	int fd = search->cache.size ? -1 : open(CACHE_PATH, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		buffer_read_all(&search->cache, fd);
		close(fd);
	}
	/* An older format may come first, and offsets count from the newer one's header. */
	const char *all = buffer_text(&search->cache);
	const char *start = memmem(all, search->cache.size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = start ? search->cache.size - (size_t)(start - all) : 0;
	struct cursor cursor = cursor_over(start, size);
	const struct cache_header *header = cursor_take(&cursor, sizeof *header);
	const struct cache_entry *entry;
	for (uint32_t i = 0;
	     header && i < header->count && (entry = cursor_take(&cursor, sizeof *entry)); i++)
		if (entry->name < size && entry->path < size &&
		    strcmp(start + entry->name, name) == 0 &&
		    search->try(search->context, start + entry->path))
			return true;
	return false;
}

static bool try_old_path(const struct library_search *search, struct image *owner, const char *name)
{
	return !image_library_path(owner, false) &&
	       try_folders(search, image_library_path(owner, true), owner, name);
}

void library_search_run(struct library_search *search, struct image *user, const char *name)
{
	const char *run_path = image_library_path(user, false);
	if (strchr(name, '/')) {
		search->try(search->context, name);
		return;
	}
	if (!run_path &&
	    (try_old_path(search, user, name) || try_old_path(search, search->program, name)))
		return;
	if (!try_folders(search, getenv("LD_LIBRARY_PATH"), search->program, name) &&
	    !try_folders(search, run_path, user, name) && !try_cache(search, name))
		try_folders(search, USUAL_FOLDERS, user, name);
}

void library_search_deinit(struct library_search *search)
{
	buffer_deinit(&search->cache);
}

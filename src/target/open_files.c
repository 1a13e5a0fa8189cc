#include "target/open_files.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "target/procfs.h"

/* DTrace's words for a descriptor that is not open, and for what a file does not have. */
#define NOT_OPEN "<none>"
#define UNKNOWN "<unknown>"

static void put_text(char text[FACT_TEXT_MAX], const char *from, size_t length)
{
	snprintf(text, FACT_TEXT_MAX, "%.*s", (int)length, from);
}

static void put_string(char text[FACT_TEXT_MAX], const char *from)
{
	put_text(text, from, strlen(from));
}

static bool read_link(pid_t tid, const char *name, char path[PATH_MAX])
{
	char link[64];
	snprintf(link, sizeof link, "/proc/%d/%s", tid, name);
	ssize_t length = readlink(link, path, PATH_MAX - 1);
	path[length < 0 ? 0 : length] = '\0';
	return length >= 0;
}

static const char *inside_root(pid_t tid, const char *path)
{
	char root[PATH_MAX];
	if (*path != '/' || !read_link(tid, "root", root) || strcmp(root, "/") == 0)
		return path;
	return strcmp(root, path) == 0 ? "/" : procfs_path_from_root(tid, path);
}

void open_files_name_directory(pid_t tid, enum fact fact, char text[FACT_TEXT_MAX])
{
	char path[PATH_MAX];
	read_link(tid, fact == FACT_CWD ? "cwd" : "root", path);
	put_string(text, fact == FACT_CWD ? inside_root(tid, path) : path);
}

/* The kernel calls a file without a path something like "pipe:[123]". */
static bool name_file(pid_t tid, int fd, enum fact fact, char text[FACT_TEXT_MAX])
{
	char name[32], link[PATH_MAX];
	snprintf(name, sizeof name, "fd/%d", fd);
	if (!read_link(tid, name, link)) {
		put_string(text, NOT_OPEN);
		return false;
	}
	const char *path = inside_root(tid, link);
	const char *slash = *path == '/' ? strrchr(path, '/') : NULL;
	if (fact == FACT_FILE_PATH)
		put_string(text, path);
	else if (fact == FACT_FILE_NAME)
		put_string(text, slash && slash[1] ? slash + 1 : path);
	else if (slash)
		put_text(text, path, slash == path ? 1 : (size_t)(slash - path));
	else
		put_string(text, UNKNOWN);
	return true;
}

static int64_t info_number(pid_t tid, int fd, const char *field, int base)
{
	char name[32];
	uint64_t value;
	snprintf(name, sizeof name, "fdinfo/%d", fd);
	return procfs_number(tid, name, field, base, &value) ? (int64_t)value : -1;
}

/* A space, and whatever else would upset the table, is written as \ and three octal digits. */
static void put_field(char text[FACT_TEXT_MAX], const char *field)
{
	size_t length = 0;
	for (; *field && *field != ' ' && length < FACT_TEXT_MAX - 1; field++) {
		char character = *field;
		if (character == '\\' && strspn(field + 1, "01234567") >= 3) {
			character =
				(char)((field[1] & 7) << 6 | (field[2] & 7) << 3 | (field[3] & 7));
			field += 3;
		}
		text[length++] = character;
	}
	text[length] = '\0';
}

/* A line is: id, parent, device, root, mount point, options and more, "-", file system, more. */
static const char *mount_field(const char *line, enum fact fact)
{
	enum {
		FIELDS_BEFORE_MOUNT_POINT = 4
	};
	const char *space = fact == FACT_FILE_SYSTEM ? strstr(line, " - ") : line;
	int skipped = fact == FACT_FILE_SYSTEM ? 1 : FIELDS_BEFORE_MOUNT_POINT;
	for (; space && skipped; skipped--)
		space = strchr(space + 1, ' ');
	return space ? space + 1 : UNKNOWN;
}

static bool name_mount(pid_t tid, int fd, enum fact fact, char text[FACT_TEXT_MAX])
{
	int64_t mount = info_number(tid, fd, "mnt_id", 10);
	put_string(text, mount < 0 ? NOT_OPEN : UNKNOWN);
	struct buffer table = { 0 };
	procfs_read(tid, "mountinfo", &table);
	for (char *rest = buffer_text(&table), *line; (line = strsep(&rest, "\n")) && *line;)
		if (strtoll(line, NULL, 10) == mount)
			put_field(text, mount_field(line, fact));
	buffer_deinit(&table);
	return mount >= 0;
}

void open_files_describe(pid_t tid, int fd, enum fact fact, struct answer *answer)
{
	if (fact == FACT_FILE_OFFSET)
		answer->number = info_number(tid, fd, "pos", 10);
	else if (fact == FACT_FILE_FLAGS)
		answer->number = info_number(tid, fd, "flags", 8);
	else if (fact == FACT_FILE_MOUNT || fact == FACT_FILE_SYSTEM)
		answer->number = name_mount(tid, fd, fact, answer->text) ? 0 : -1;
	else
		answer->number = name_file(tid, fd, fact, answer->text) ? 0 : -1;
}

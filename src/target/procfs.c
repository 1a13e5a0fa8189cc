#include "target/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int procfs_open(pid_t pid, const char *name, int flags)
{
	char *path = xasprintf("/proc/%d/%s", pid, name);
	int fd = open(path, flags | O_CLOEXEC);
	free(path);
	return fd;
}

int procfs_read(pid_t pid, const char *name, struct buffer *out)
{
	int fd = procfs_open(pid, name, O_RDONLY);
	if (fd < 0)
		return -1;
	int result = buffer_read_all(out, fd);
	close(fd);
	return result;
}

void procfs_name(pid_t pid, char *name, size_t size)
{
	struct buffer text = { 0 };
	procfs_read(pid, "comm", &text);
	snprintf(name, size, "%.*s", text.size ? (int)text.size - 1 : 0, buffer_text(&text));
	buffer_deinit(&text);
}

bool procfs_status(pid_t pid, const char *field, int base, uint64_t *value)
{
	struct buffer text = { 0 };
	char *label = xasprintf("\n%s:", field);
	procfs_read(pid, "status", &text);
	const char *line = strstr(buffer_text(&text), label);
	if (line)
		*value = strtoull(line + strlen(label), NULL, base);
	free(label);
	buffer_deinit(&text);
	return line;
}

bool procfs_is_dead(pid_t tid)
{
	struct buffer text = { 0 };
	procfs_read(tid, "stat", &text);
	const char *name_end = strrchr(buffer_text(&text), ')');
	bool is_dead =
		!name_end || strncmp(name_end, ") Z", 3) == 0 || strncmp(name_end, ") X", 3) == 0;
	buffer_deinit(&text);
	return is_dead;
}

static void list_numbers(const char *path, pid_list *numbers)
{
	DIR *directory = opendir(path);
	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
		if (number > 0)
			vec_push(numbers, number);
	}
	closedir(directory);
}

void procfs_processes(pid_list *pids)
{
	list_numbers("/proc", pids);
}

void procfs_threads(pid_t pid, pid_list *tids)
{
	char *path = xasprintf("/proc/%d/task", pid);
	list_numbers(path, tids);
	free(path);
}

pid_t procfs_live_thread(pid_t pid)
{
	pid_list tids = { 0 };
	pid_t live = 0;
	if (!procfs_is_dead(pid))
		return pid;
	procfs_threads(pid, &tids);
	vec_for_each(tid, &tids)
		if (!live && !procfs_is_dead(*tid))
			live = *tid;
	vec_deinit(&tids);
	return live;
}

bool procfs_facts(pid_t pid, struct process_facts *facts)
{
	/* Fields of the stat file, which count from 1. */
	enum {
		PARENT = 4,
		START_TIME = 22,
		MAPPED_SIZE = 23,
		STACK_START = 28
	};
	uint64_t fields[STACK_START + 1] = { 0 };
	struct buffer text = { 0 };
	procfs_read(pid, "stat", &text);
	char *at = strrchr(buffer_text(&text), ')');
	bool is_there = at && strlen(at) > strlen(") S");
	if (is_there)
		at += strlen(") S");
	for (int i = PARENT; is_there && i <= STACK_START; i++)
		fields[i] = strtoull(at, &at, 10);
	buffer_deinit(&text);
	*facts = (struct process_facts){ (pid_t)fields[PARENT], fields[START_TIME],
		                         fields[MAPPED_SIZE], fields[STACK_START] };
	return is_there;
}

uint64_t procfs_auxv(pid_t pid, uint64_t type)
{
	struct buffer bytes = { 0 };
	uint64_t entry[2], value = 0;
	procfs_read(pid, "auxv", &bytes);
	for (size_t at = 0; at + sizeof entry <= bytes.size; at += sizeof entry) {
		memcpy(entry, bytes.bytes + at, sizeof entry);
		if (entry[0] == type)
			value = entry[1];
	}
	buffer_deinit(&bytes);
	return value;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static struct mapping parse_mapping(char *line)
{
	struct mapping mapping = { .start = strtoull(line, &line, 16) };
	mapping.end = strtoull(line + 1, &line, 16);
	mapping.is_writable = line[2] == 'w';
	mapping.is_executable = line[3] == 'x';
	mapping.is_shared = line[4] == 's';
	mapping.offset = strtoull(line + 5, &line, 16);
	mapping.device = strtoull(line, &line, 16) << 32;
	mapping.device |= strtoull(line + 1, &line, 16);
	mapping.inode = strtoull(line, &line, 10);
	mapping.path = line + strspn(line, " ");
	return mapping;
}

void mappings_init(struct mappings *mappings, pid_t pid)
{
	*mappings = (struct mappings){ 0 };
	procfs_read(pid, "maps", &mappings->text);
	char *line = buffer_text(&mappings->text);
	for (char *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		vec_push(&mappings->list, parse_mapping(line));
	}
}

void mappings_deinit(struct mappings *mappings)
{
	vec_deinit(&mappings->list);
	buffer_deinit(&mappings->text);
}

static int compare_address(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct mapping *mapping = item;
	return address < mapping->start ? -1 : address >= mapping->end;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	if (!mappings->list.count)
		return NULL;
	return bsearch(&address, mappings->list.items, mappings->list.count, sizeof(struct mapping),
	               compare_address);
}

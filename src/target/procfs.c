#include "target/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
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

/* What follows the colon on the line that starts with `field`, or NULL. */
static char *find_field(struct buffer *text, const char *field)
{
	size_t length = strlen(field);
	for (char *line = buffer_text(text); line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (strncmp(line, field, length) == 0 &&
		    line[length + strspn(line + length, " ")] == ':')
			return strchr(line + length, ':') + 1;
	}
	return NULL;
}

bool procfs_number(pid_t pid, const char *file, const char *field, int base, uint64_t *value)
{
	struct buffer text = { 0 };
	procfs_read(pid, file, &text);
	const char *number = find_field(&text, field);
	bool is_there = number;
	if (is_there)
		*value = strtoull(number, NULL, base);
	buffer_deinit(&text);
	return is_there;
}

bool procfs_status(pid_t pid, const char *field, int base, uint64_t *value)
{
	return procfs_number(pid, "status", field, base, value);
}

bool procfs_has_our_ids(void)
{
	struct buffer text = { 0 };
	int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	buffer_read_all(&text, fd);
	close(fd);
	/* One id for each namespace from that of /proc down to ours; none without namespaces. */
	char *ids = find_field(&text, "NSpid");
	bool is_ours = !ids || (strtol(ids, &ids, 10) == getpid() && *ids == '\n');
	buffer_deinit(&text);
	return is_ours;
}

const char *procfs_path_from_root(pid_t pid, const char *path)
{
	char root[PATH_MAX], *link = xasprintf("/proc/%d/root", pid);
	ssize_t length = readlink(link, root, sizeof root);
	free(link);
	bool is_inside =
		length > 1 && strncmp(path, root, (size_t)length) == 0 && path[length] == '/';
	return is_inside ? path + length : path;
}

bool procfs_is_dead(pid_t tid)
{
	struct buffer text = { 0 };
	/* The file one level up adds up the times of all the process's threads. */
	char name[32];
	snprintf(name, sizeof name, "task/%d/stat", tid);
	procfs_read(tid, name, &text);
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
		FLAGS = 9,
		START_TIME = 22,
		MAPPED_SIZE = 23,
		STACK_START = 28,
		CPU = 39
	};
	const uint64_t kernel_thread_flag = 0x200000;
	uint64_t fields[CPU + 1] = { 0 };
	struct buffer text = { 0 };
	procfs_read(pid, "stat", &text);
	char *at = strrchr(buffer_text(&text), ')');
	bool is_there = at && strlen(at) > strlen(") S");
	if (is_there)
		at += strlen(") S");
	for (int i = PARENT; is_there && i <= CPU; i++)
		fields[i] = strtoull(at, &at, 10);
	buffer_deinit(&text);
	*facts =
		(struct process_facts){ (pid_t)fields[PARENT], fields[START_TIME],
		                        fields[MAPPED_SIZE],   fields[STACK_START],
		                        (int)fields[CPU],      fields[FLAGS] & kernel_thread_flag };
	return is_there;
}

bool procfs_schedule(pid_t tid, struct schedule *schedule)
{
	struct buffer text = { 0 };
	struct process_facts facts;
	procfs_read(tid, "sched", &text);
	char *last_ran = find_field(&text, "se.exec_start"),
	     *sleeps = find_field(&text, "nr_voluntary_switches");
	bool is_known = last_ran && sleeps && procfs_facts(tid, &facts);
	if (is_known) {
		/* In milliseconds, with six decimals. */
		schedule->last_ran = strtoll(last_ran, &last_ran, 10) * 1000000;
		schedule->last_ran += *last_ran == '.' ? strtoll(last_ran + 1, NULL, 10) : 0;
		schedule->sleeps = strtoull(sleeps, NULL, 10);
		schedule->cpu = facts.cpu;
	}
	buffer_deinit(&text);
	return is_known;
}

bool procfs_descriptor(pid_t pid, int fd, struct descriptor_facts *facts)
{
	char *path = xasprintf("/proc/%d/fd/%d", pid, fd), *info = xasprintf("fdinfo/%d", fd);
	char protocol[32] = "";
	struct stat status;
	bool is_known =
		stat(path, &status) == 0 && procfs_number(pid, info, "flags", 8, &facts->flags);
	if (is_known) {
		if (S_ISSOCK(status.st_mode))
			getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
		facts->mode = status.st_mode;
		facts->device = status.st_rdev;
		facts->is_stream_socket = strstr(protocol, "TCP") || strstr(protocol, "STREAM");
	}
	free(path);
	free(info);
	return is_known;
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

/* Moves past the number and its separator. strtoull would take three times as long. */
static uint64_t take_digits(char **at, unsigned base)
{
	uint64_t value = 0;
	for (; isxdigit((unsigned char)**at); ++*at)
		value = value * base + (unsigned)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
	*at += **at != '\0';
	return value;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static struct mapping parse_mapping(char *line)
{
	struct mapping mapping = { .start = take_digits(&line, 16) };
	mapping.end = take_digits(&line, 16);
	mapping.is_writable = line[1] == 'w';
	mapping.is_executable = line[2] == 'x';
	mapping.is_shared = line[3] == 's';
	line += strlen("rwxp ");
	mapping.offset = take_digits(&line, 16);
	mapping.device = take_digits(&line, 16) << 32;
	mapping.device |= take_digits(&line, 16);
	mapping.inode = take_digits(&line, 10);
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

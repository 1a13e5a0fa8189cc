#include "target/facts.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/open_files.h"
#include "target/procfs.h"

/* Fields of the stat file, which count from 1. */
enum stat_field {
	STAT_STATE = 3,
	STAT_PARENT,
	STAT_GROUP,
	STAT_SESSION,
	STAT_TERMINAL,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_PRIORITY = 18,
	STAT_THREADS = 20,
	STAT_STACK_START = 28,
	STAT_CPU = 39,
	STAT_ARGS_START = 48,
	STAT_ARGS_END,
};

enum id_column {
	ID_REAL,
	ID_EFFECTIVE
};

/* The files one level up describe the whole process. */
static void read_thread_file(pid_t tid, const char *file, struct buffer *text)
{
	char name[48];
	snprintf(name, sizeof name, "task/%d/%s", tid, file);
	procfs_read(tid, name, text);
}

static int64_t stat_field(pid_t tid, enum stat_field wanted)
{
	struct buffer text = { 0 };
	read_thread_file(tid, "stat", &text);
	const char *at = strrchr(buffer_text(&text), ')');
	for (unsigned field = STAT_STATE; at && field <= wanted; field++)
		at = strchr(at + 1, ' ');
	int64_t value = -1;
	if (at)
		value = wanted == STAT_STATE ? at[1] : strtoll(at, NULL, 10);
	buffer_deinit(&text);
	return value;
}

static int64_t status_id(pid_t tid, const char *line, enum id_column column)
{
	struct buffer text = { 0 };
	read_thread_file(tid, "status", &text);
	char *at = strstr(buffer_text(&text), line);
	int64_t id = at ? strtoll(at + strlen(line), &at, 10) : -1;
	if (at && column == ID_EFFECTIVE)
		id = strtoll(at, NULL, 10);
	buffer_deinit(&text);
	return id;
}

static pid_t process_of(pid_t tid)
{
	return (pid_t)status_id(tid, "\nTgid:", ID_REAL);
}

static int64_t cpu_time(pid_t tid)
{
	struct timespec own;
	if (tid == gettid() && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own) == 0)
		return own.tv_sec * NS_PER_SECOND + own.tv_nsec;
	struct buffer text = { 0 };
	read_thread_file(tid, "schedstat", &text);
	int64_t time = strtoll(buffer_text(&text), NULL, 10);
	buffer_deinit(&text);
	/* Not every kernel has that file. */
	return time ? time
	            : (stat_field(tid, STAT_USER_TIME) + stat_field(tid, STAT_SYSTEM_TIME)) *
	                       (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

/* The first stack begins with argc; then come argv, a null pointer and the environment. */
static int64_t first_stack(pid_t tid, enum fact fact)
{
	const int64_t start = stat_field(tid, STAT_STACK_START), word = sizeof(void *);
	uint32_t count;
	int memory = procfs_open(tid, "mem", O_RDONLY);
	if (memory < 0)
		return -1;
	bool is_read = pread(memory, &count, sizeof count, start) == sizeof count;
	close(memory);
	if (!is_read)
		return -1;
	if (fact == FACT_ARGC)
		return count;
	return start + word + (fact == FACT_ENVP ? (count + (int64_t)1) * word : 0);
}

static int64_t thread_number(pid_t tid, enum fact fact)
{
	static const enum stat_field fields[FACT_COUNT] = {
		[FACT_ARGS_START] = STAT_ARGS_START,
		[FACT_ARGS_END] = STAT_ARGS_END,
		[FACT_PPID] = STAT_PARENT,
		[FACT_PGID] = STAT_GROUP,
		[FACT_SID] = STAT_SESSION,
		[FACT_TERMINAL] = STAT_TERMINAL,
		[FACT_THREADS] = STAT_THREADS,
		[FACT_FLAGS] = STAT_FLAGS,
		[FACT_STATE] = STAT_STATE,
		[FACT_PRIORITY] = STAT_PRIORITY,
		[FACT_CPU] = STAT_CPU,
	};
	switch (fact) {
	case FACT_UID:
	case FACT_EUID:
		return status_id(tid, "\nUid:", fact == FACT_UID ? ID_REAL : ID_EFFECTIVE);
	case FACT_GID:
	case FACT_EGID:
		return status_id(tid, "\nGid:", fact == FACT_GID ? ID_REAL : ID_EFFECTIVE);
	case FACT_PID:
		return process_of(tid);
	case FACT_TID:
		return tid;
	case FACT_ARGC:
	case FACT_ARGV:
	case FACT_ENVP:
		return first_stack(tid, fact);
	case FACT_CPU_TIME:
		return cpu_time(tid);
	default:
		return fields[fact] ? stat_field(tid, fields[fact]) : -1;
	}
}

static void list_ancestors(pid_t tid, int32_t ancestors[ANCESTORS_MAX])
{
	for (int i = 0; i < ANCESTORS_MAX && tid; i++) {
		int64_t parent = stat_field(tid, STAT_PARENT);
		ancestors[i] = tid = parent > 0 ? (pid_t)parent : 0;
	}
}

static void read_arguments(pid_t tid, char text[FACT_TEXT_MAX])
{
	struct buffer line = { 0 };
	procfs_read(tid, "cmdline", &line);
	size_t length = line.size < FACT_TEXT_MAX ? line.size : FACT_TEXT_MAX - 1;
	memcpy(text, buffer_text(&line), length);
	text[join_arguments(text, length)] = '\0';
	buffer_deinit(&line);
}

static void describe_thread(pid_t tid, enum fact fact, struct answer *answer)
{
	switch (fact) {
	case FACT_ANCESTORS:
		list_ancestors(tid, answer->ancestors);
		break;
	case FACT_NAME:
	case FACT_THREAD_NAME:
		procfs_name(fact == FACT_NAME ? process_of(tid) : tid, answer->text, FACT_TEXT_MAX);
		break;
	case FACT_ARGS:
		read_arguments(tid, answer->text);
		break;
	case FACT_CWD:
	case FACT_ROOT:
		open_files_name_directory(tid, fact, answer->text);
		break;
	default:
		answer->number = thread_number(tid, fact);
	}
}

/* A probe in the tracer may have no stopped thread behind it. */
static int64_t stopped_register(pid_t tid, int64_t index)
{
	uint64_t value;
	return syscall(SYS_ptrace, PTRACE_PEEKUSER, tid, (uint64_t)index * sizeof value, &value) < 0
	               ? 0
	               : (int64_t)value;
}

void facts_answer(int32_t asker, struct question question, struct answer *answer)
{
	*answer = (struct answer){ .number = -1 };
	if (fact_is_of_thread(question.fact)) {
		pid_t tid = question.subject ? (pid_t)question.subject : asker;
		describe_thread(tid, question.fact, answer);
		/* It stands still, or waits for this answer, only because it is traced. */
		if (question.fact == FACT_STATE && tid == asker)
			answer->number = 'R';
	} else if (question.fact == FACT_REGISTER) {
		answer->number = stopped_register(asker, question.subject);
	} else if (question.fact < FACT_COUNT) {
		open_files_describe(asker, (int)question.subject, question.fact, answer);
	}
}

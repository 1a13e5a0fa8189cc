/* What only the kernel knows of a thread. The tracer looks it up in /proc, also for a clause in a
 * target: so ids are the tracer's in any namespace, and a target needs no /proc, no descriptor and
 * no system call that a seccomp filter might punish. */
#pragma once

#include <stdint.h>

/* The subject is a thread's id, or 0 for the thread that fires. A target keeps the first kind. */
#define KEPT_FACTS(X) X(UID) X(EUID) X(GID) X(EGID) X(ARGS_START) X(ARGS_END) X(PPID)
/* clang-format off */
#define THREAD_FACTS(X) \
	X(PID) X(TID) X(PGID) X(SID) X(TERMINAL) X(THREADS) X(ARGC) X(ARGV) X(ENVP) X(FLAGS) \
	X(STATE) X(PRIORITY) X(CPU) X(CPU_TIME) X(ANCESTORS) X(NAME) X(THREAD_NAME) X(ARGS) \
	X(CWD) X(ROOT)
/* clang-format on */
/* The subject is a descriptor of the thread that fires. */
#define FILE_FACTS(X)                                                                              \
	X(FILE_OFFSET)                                                                             \
	X(FILE_FLAGS) X(FILE_PATH) X(FILE_NAME) X(FILE_DIRECTORY) X(FILE_MOUNT) X(FILE_SYSTEM)
/* REGISTER's subject is an index of uregs[], and is asked only by clauses in the tracer. */
#define FACTS(X) KEPT_FACTS(X) THREAD_FACTS(X) FILE_FACTS(X) X(REGISTER)

enum fact {
#define X(id) FACT_##id,
	FACTS(X)
#undef X
	FACT_COUNT,
	FACTS_KEPT = FACT_PPID + 1
};

#define FACT_BIT(fact) ((uint64_t)1 << (fact))
/* Those that a target keeps until a system call of its own changes them. */
#define IDENTITY_FACTS ((FACT_BIT(FACT_PPID) - 1) | FACT_BIT(FACT_ARGS))
#define FILE_TEXT_FACTS (FACT_BIT(FACT_FILE_SYSTEM + 1) - FACT_BIT(FACT_FILE_PATH))

#define FACT_TEXT_MAX 1024
#define ANCESTORS_MAX 64

static inline int fact_is_of_thread(uint32_t fact)
{
	return fact < FACT_FILE_OFFSET;
}

struct question {
	uint32_t fact;
	int64_t subject;
};

/* What cannot be found out is -1, or the empty text. A text about an open file comes with 0. */
struct answer {
	int64_t number;
	union {
		char text[FACT_TEXT_MAX];
		int32_t ancestors[ANCESTORS_MAX]; /* the parent first; a 0 ends a shorter list */
	};
};

/* In each thread's context. */
struct inquiry {
	uint32_t asker; /* a futex: the thread's id, until the supervisor has answered */
	struct question question;
	struct answer answer;
};

#define KEPT_PATHS 8

/* A text about an open file. */
struct kept_path {
	uint64_t stamp;
	int32_t fd;
	uint32_t fact;
	char text[176];
};

struct kept_facts {
	uint64_t known; /* FACT_BIT of each */
	int64_t numbers[FACTS_KEPT];
	int64_t parent_stamp, ancestors_stamp;
	int32_t ancestors[ANCESTORS_MAX];
	uint64_t cpu_time, cpu_time_at;
	uint64_t seen_running_at; /* later than cpu_time_at if the kernel had to be asked */
	struct kept_path paths[KEPT_PATHS];
};

/* Puts spaces between arguments that end in NULs, and returns their length without the last. */
static inline uint64_t join_arguments(char *text, uint64_t length)
{
	while (length && !text[length - 1])
		length--;
	for (uint64_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
	return length;
}

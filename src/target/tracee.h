/* What the supervisor knows of its tracees. Event handlers only mark things as gone; they are
 * freed between events, so that pointers survive a wait. */
#pragma once

#include <signal.h>

#include "base/map.h"
#include "target/activity.h"
#include "target/ledger.h"
#include "target/own_calls.h"
#include "target/procfs.h"
#include "target/target.h"
#include "x86_64/engine/cpu.h"

#define PAGE 4096

struct range {
	uint64_t start, end;
};

static inline bool range_holds(struct range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* A module's trampolines. Forked children share the record. */
struct pool {
	unsigned users;
	struct arming arming;
	struct range mapping;
	uint64_t code, steps; /* where the plan's bytes and the lanes' step buffers are */
};

struct mapped_module {
	struct module module;
	struct pool *pool; /* NULL where nothing is patched */
	bool owes_semaphores;
	bool owes_switch; /* its adapter is yet to be switched on */
	bool knows_tags;  /* whether it has any */
	uint32_t tag_row;
	struct tag_source tags; /* zeroed if it has none */
	bool knows_interpreter;
	struct interpreter_row interpreter; /* zeroed if it is none */
};

struct lane_chunk {
	uint32_t first_lane, end_lane;
	uint64_t address;
};

/* What the loader's record said at its last event. */
enum loader_phase {
	LOADER_UNKNOWN,
	LOADER_IDLE,
	LOADER_ADDING /* and it was idle before */
};

/* An address space. A vfork child shares its parent's. */
struct space {
	struct target *target;
	VEC(struct thread *) threads;
	int memory;                   /* /proc/PID/mem */
	struct guest_addresses guest; /* zero until the runtime is in */
	struct range region;          /* the mapping that holds the code region */
	size_t code_written;
	VEC(struct lane_chunk) chunks;
	VEC(struct mapped_module) modules;
	struct module_map *map; /* of those, as its threads have it; or NULL */
	uint64_t map_version, image_number;
	enum loader_phase loader_phase;
	VEC(uint64_t) spare_finishers;
	unsigned holds;     /* while there is one, threads stop and stay stopped */
	bool holds_outside; /* and they must first leave our code */
	bool drains_vforks; /* but vfork children run on */
	bool is_unpatched;  /* its pools remain, but no jump leads to them */
	bool is_new;        /* held, and still without the runtime */
	bool has_execed;    /* under our eyes */
	bool wants_scan;
	bool wants_release;
	bool lacks_descriptor; /* there was none to spare for `memory`, so it cannot be traced */
	bool awaits_start;     /* held until target_start_commands */
};

/* What is known of a process's seccomp filters. Children inherit it, and exec keeps it. */
struct filters {
	uint32_t count;
	struct bans bans;
	bool are_too_strict; /* nothing may be injected */
};

struct process {
	pid_t pid;
	char name[EXECNAME_MAX + 1];
	struct filters filters;
	unsigned threads;
	unsigned live_threads; /* those that have not begun to exit */
	bool is_named;         /* by the user, rather than found */
	bool is_command;
	bool waits;       /* for room, where others drop */
	bool is_unwanted; /* a child that is not to be followed, while it shares its parent's memory
	                   */
	bool is_starting; /* named, and its modules are not all armed yet */
	bool is_armed;    /* it, or an ancestor, has been given its first patches */
	bool is_descendant; /* forked, with no exec since */
	/* For roster.h: its clock, and how much of that has been found in its threads. */
	int64_t cpu_time, explained_time;
};

enum thread_state {
	THREAD_RUNNING,
	THREAD_HELD,
	THREAD_VFORKING, /* in the kernel until its child execs or exits */
	THREAD_EXITING,
	THREAD_GONE,
};

/* A handler that was shown a moved instruction's original address, and may return there. */
struct shown_fault {
	uint64_t frame; /* 0 until the handler has begun */
	uint64_t shown_pc, pool_pc;
};

/* A system call with a timeout, which a stop has interrupted. */
struct wait {
	int64_t due; /* 0 if there is none */
	uint64_t pc, sp;
	long number;
	struct schedule sleep; /* from just before the stop */
};

/* A signal whose handler is about to begin. */
struct delivery {
	siginfo_t info; /* its number is 0 if there is none */
	uint64_t interrupted_sp;
};

/* A blocked thread's registers, which spare it further stops. */
struct sleep {
	struct cpu_state cpu;
	uint64_t turns; /* on a CPU, by the time it was blocked again; 0 until it is seen so */
};

struct sampling {
	bool is_counted, is_watched;
	bool was_asleep; /* at the last look */
	bool is_due;     /* it has been asked to stop for a sample */
	bool is_leaving; /* but it is on its way to the checkpoint first */
	unsigned steps;  /* out of our code, for that sample */
	uint32_t cpu;
	uint64_t switches; /* the voluntary ones that are accounted for */
	struct activity activity;
	struct run_times at_look, at_stop;
	int64_t reviewed_time, stirred_at;
	struct ledger ledger;
	struct sleep *sleep;
	uint64_t thread_pointer; /* as of its last trap */
};

struct thread {
	pid_t tid;
	struct process *process;
	struct space *space;
	enum thread_state state;
	uint32_t lane;
	uint64_t lane_base;
	size_t chunks_known; /* how many the space had when it last ran: a fork has those for sure
	                      */
	bool is_newborn;     /* it has not yet been given a lane */
	bool is_unheralded;  /* we saw it created, and have yet to tell of its start */
	bool is_vfork_child;
	bool is_group_stopped;
	bool is_stepping; /* on its way to the checkpoint, where no signal will stop it */
	uint64_t step_origin;
	unsigned laps;         /* branches backwards, on its way out of our code */
	siginfo_t kept_signal; /* due once it is out; its number is 0 if there is none */
	long blocked_call; /* the last that a stop interrupted, which restart_syscall may stand for
	                    */
	VEC(struct shown_fault) faults;
	struct delivery delivery;
	struct wait wait;
	struct sampling sampling;
	const struct cpu_state *shown_cpu; /* while the hook is told of a sample */
	uint64_t finisher;                 /* its mapping for transfer.h, or 0 */
};

/* What stacks.c has given out. */
struct stack_support {
	uint32_t file_count;
	uint64_t image_count, map_count;
	VEC(struct unwind_table) tables;
	size_t tables_size;
	bool told_of_modules, told_of_tables;
};

struct target {
	struct target_options options;
	struct map threads; /* by tid */
	VEC(struct space *) spaces;
	VEC(struct process *) processes;
	pid_list commands;  /* traced or let go; the front end reaps them only after us */
	pid_list strays;    /* new threads that stopped before their parents told of them */
	pid_list abandoned; /* threads to be let go at their next stop */
	struct map files;
	struct stack_support stacks;
	struct search *search;
	struct sampler *sampler; /* NULL unless threads are sampled */
	struct errand *errand;   /* while one is under way */
	int64_t next_deadline;
	struct doorbell *doorbell;
	int child_signals;
	bool *lane_is_taken;
	bool told_ready, told_no_lane, has_gone_threads;
	bool has_failed;
	struct error failure;
};

static inline bool thread_must_stop(const struct thread *thread)
{
	return thread->space->holds && !(thread->space->drains_vforks && thread->is_vfork_child);
}

/* It goes at the next sweep unless it has a thread by then. */
struct space *space_create(struct target *target, pid_t pid);
/* Leaves `memory` closed rather than take one of the supervisor's last descriptors. */
void space_open_memory(struct space *space, pid_t tid);
void space_close_memory(struct space *space);
/* What a forked child has of it. */
struct space *space_fork(const struct space *parent, pid_t child, size_t chunks_known);
/* A thread whose /proc files show the space, or NULL if all are gone. */
struct thread *space_live_thread(const struct space *space);
/* One that is free to run injected code, or NULL. */
struct thread *space_held_thread(const struct space *space);

struct process *process_create(struct target *target, pid_t pid);

struct thread *thread_create(struct process *process, struct space *space, pid_t tid);
struct thread *thread_find(const struct target *target, pid_t tid);
void thread_move(struct thread *thread, struct space *space);
void thread_rename(struct thread *thread, pid_t tid);
/* It is no longer ours: dead or detached. */
void thread_forget(struct thread *thread);

/* Says that the thread's process is no longer traced, and why. */
void process_report_release(const struct thread *thread, const char *reason);

/* Frees what is gone. */
void target_sweep(struct target *target);
void target_notice(struct target *target, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

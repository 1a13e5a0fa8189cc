/* What the supervisor shares with the code that it puts into a target. */
#pragma once

#include <stdint.h>

/* Clauses fire only while the gate is open. The kernel sets FUTEX_OWNER_DIED in `owner` when the
 * supervisor dies, so one load of the four bytes from GATE_TEST_OFFSET tests both words. */
struct gate {
	uint32_t owner;   /* a robust futex that holds the supervisor's thread id */
	uint32_t stopped; /* 1 once the script has called exit(), or the run is ending */
};

#define GATE_TEST_OFFSET 3

static inline int gate_has_owner(const volatile struct gate *gate)
{
	return !(gate->owner >> 24);
}

static inline int gate_is_open(const volatile struct gate *gate)
{
	return gate_has_owner(gate) && !gate->stopped;
}

/* In the area's header. */
struct engine_shared {
	struct gate gate;
	uint8_t own_cache_line[56];
	uint32_t doorbell;  /* a futex that targets bump to call the supervisor */
	uint32_t inquiries; /* another, for a question of abi/facts.h */
};

/* Why a thread rang the doorbell. */
enum engine_request {
	REQUEST_NONE,
	REQUEST_CODE_MAPPED,  /* it mapped a file's code; the file's data may not be there yet */
	REQUEST_LOADER_EVENT, /* the loader is between two objects */
	REQUEST_GUARD,        /* it is about to do a guarded act */
	REQUEST_EXEC_FAILED,  /* the first of `act_args` is the errno */
	REQUEST_WARNING,      /* of an adapter's guest; the first of `act_args` points to it */
};

/* After these we might not be able to serve a process, or would harm it. */
enum guarded_act {
	ACT_EXEC,           /* a directory's descriptor, and the address of a name */
	ACT_INSTALL_FILTER, /* the address of a struct sock_fprog */
	ACT_ENTER_STRICT_MODE,
	ACT_TAKE_LANE_BASE,
	ACT_ENABLE_SHADOW_STACK,
	ACT_DISPATCH_CALLS,
	ACT_FORBID_CLOCK,
	ACT_CLOSE_MEMORY,
	ACT_LOCK_MEMORY,
};

/* With this for `how`, rt_sigprocmask reads the mask and then fails. */
#define SIGNAL_MASK_NO_ACTION (-1)

/* A thread that must leave our code before it takes a signal runs on to rt_checkpoint with
 * signals blocked. It unblocks them itself there, so it needs no living supervisor. */
struct checkpoint {
	uint64_t saved[16];
	uint64_t resume;
	uint64_t signal_mask;
	int32_t kept_signal[32]; /* a siginfo_t that the supervisor owes the thread, or zeros */
	uint32_t is_due;
};

/* A system call that has begun. Several are open when a signal handler interrupts one. */
struct open_syscall {
	uint32_t site; /* the low half of the instruction's address */
	uint32_t number;
};

#define OPEN_SYSCALLS_MAX 16

/* During a firing, its return address is this far above `engine_thread.frame`. */
#define FIRING_RETURN_OFFSET 16

/* In `lane.firing` while the thread waits for the supervisor: a time that holds no record back. */
#define FIRING_PARKED UINT64_MAX

/* In each thread's context. */
struct engine_thread {
	uint64_t saved[16]; /* the program's registers during a firing */
	uint64_t frame;
	uint64_t syscall_resume;
	uint64_t act_args[2];
	uint64_t thread_pointer; /* as of its last call of the supervisor, if it is needed */
	uint32_t act;            /* enum guarded_act */
	uint32_t is_muted;       /* no system call probe fires in it */
	uint64_t wait_began;     /* on the clock of `timestamp` */
	uint32_t wait_site;
	uint32_t is_descendant; /* it runs code that was patched for another process */
	uint32_t request;       /* enum engine_request; a futex, cleared by the supervisor */
	uint32_t open_count;    /* wraps around, forgetting calls that were left by longjmp */
	struct open_syscall open[OPEN_SYSCALLS_MAX];
	struct checkpoint checkpoint;
};

static inline void engine_open_syscall(struct engine_thread *thread, uint32_t site, uint32_t number)
{
	thread->open[thread->open_count++ % OPEN_SYSCALLS_MAX] =
		(struct open_syscall){ site, number };
}

/* Work that the engine needs done around a system call, whether or not it is probed. */
enum syscall_hook {
	HOOK_FORGET_MEMORY = 1, /* it may make memory unreadable */
	HOOK_WATCH_CODE = 2,    /* it may map a module */
	HOOK_NOTE_ERRNO = 4,
	HOOK_NOTE_WAIT = 8, /* a stop would make it begin its timeout anew */
	HOOK_GUARD = 16,    /* it may make the process unfit for tracing */
	HOOK_TELL_FAILED_EXEC = 32,
	HOOK_FORGET_FACTS = 64,  /* it may change one that the thread keeps */
	HOOK_FORGET_PATHS = 128, /* it may change the path behind a descriptor */
};

#define HOOKS_ON_ENTRY_ONLY (HOOK_NOTE_WAIT | HOOK_GUARD)

/* Functions are offsets in the code region; 0 is none. */
struct syscall_action {
	uint32_t entry_probe, entry_function;
	uint32_t return_probe, return_function;
	uint32_t hooks;
};

/* The last row serves every number from there on. */
#define SYSCALL_ACTIONS 513

static inline int syscall_action_has_return(const struct syscall_action *action)
{
	return action->return_function || action->hooks & ~HOOKS_ON_ENTRY_ONLY;
}

/* rt_engine: private to each process, and written by the supervisor. */
struct engine_process {
	uint64_t area, code_region;
	struct syscall_action syscalls[SYSCALL_ACTIONS];
};

/* The control message that passes one descriptor over a socket: SOL_SOCKET, SCM_RIGHTS. */
struct descriptor_message {
	uint64_t length;
	int32_t level, type, fd, padding;
};

#define DESCRIPTOR_MESSAGE(fd)                                                                     \
	{                                                                                          \
		20, 1, 1, fd, 0                                                                    \
	}

#define INJECTION_STACK_SIZE 8192

/* rt_idle_lane serves threads that have no lane. It looks like one in mid-firing, so that they
 * fire nothing. Their GS base is this far into it. */
#define IDLE_LANE_BASE 8192

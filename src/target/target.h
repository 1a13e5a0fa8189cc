/* The supervisor's hold on live processes: it follows their threads, children and modules, puts
 * the runtime and patches into them, and takes all that out again. It may die between any two of
 * its system calls without harm to them. It knows nothing of D. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "abi/interpreter.h"
#include "abi/tag.h"
#include "abi/unwind.h"
#include "area/area.h"
#include "base/buffer.h"
#include "base/vec.h"
#include "patch/patch.h"

/* One ELF file, shared by all processes that map it. */
struct module_file {
	struct image *image;
	struct patch_module *code;
	uint32_t number; /* for frames, from 1; 0 if the script has none */
	struct unwind_table table;
	int64_t planning_time; /* the last time, in nanoseconds; 0 before the first */
};

/* The ELF file that is built from an adapter's guest/. */
struct adapter_guest {
	const uint8_t *start, *end;
};

/* The part of an adapter that says where its probes come from. */
struct probe_supply {
	const char *provider;
	/* Where the probes are read from the host's file, and lie in it. May be NULL. */
	const struct provider *own_provider;
	/* May be NULL. Its probes take the place of the host's own of the same names. */
	const struct adapter_guest *guest;
};

/* What an adapter does for a language runtime's module. A zeroed one does nothing. */
struct adaptation {
	const struct adapter *adapter; /* only the hooks know what that is */
	struct probe_supply supply;
	struct module_file *guest;
	uint64_t guest_bias;
	bool is_fresh; /* it was loaded under our eyes, and none of its code has run */
};

/* That of a symbol of the guest, which must exist. */
uint64_t adaptation_address(const struct adaptation *adaptation, const char *name);

/* A file as one process has it. */
struct module {
	struct module_file *file;
	const char *name; /* the file's base name */
	uint64_t bias;
	bool is_main, is_loader;
	struct module_file *host; /* if this is an adapter's guest, which has its host's name */
	struct adaptation adaptation;
};

/* Where a process has the runtime. */
struct guest_addresses {
	uint64_t code_region, area;
};

/* What is to be done to a module. A zeroed one leaves it alone. */
struct arming {
	struct patch_plan *plan;
	struct buffer pool;       /* the plan's */
	VEC(uint64_t) semaphores; /* the file's addresses, each once */
};

#define NO_LANE UINT32_MAX

/* Each is told on behalf of one thread. The comments name its arguments. */
enum process_event_kind {
	EVENT_CREATE,     /* in the parent: the child's pid */
	EVENT_START,      /* in the child */
	EVENT_LWP_CREATE, /* in the parent: the new thread's id, and its process's */
	EVENT_LWP_START,
	EVENT_LWP_EXIT,
	EVENT_EXEC,         /* the address of the path */
	EVENT_EXEC_FAILURE, /* the errno */
	EVENT_EXEC_SUCCESS,
	EVENT_EXIT,          /* CLD_EXITED, CLD_KILLED or CLD_DUMPED */
	EVENT_SIGNAL_HANDLE, /* the signal, and the addresses of its siginfo_t and handler, or 0 */
	EVENT_KINDS,
	EVENT_SAMPLE = EVENT_KINDS /* of the sampler, not of the proc provider: 0, and the PC */
};

struct sample {
	size_t rate; /* an index into the sampling options' intervals */
	int64_t firings;
	struct thread_instant instant;
};

struct process_event {
	enum process_event_kind kind;
	int64_t args[3];
	pid_t pid, tid;
	uint32_t lane; /* the thread does not use it meanwhile */
	const char *name;
	int32_t error_number;             /* of its last system call, if those are watched */
	const struct sample *sample;      /* for EVENT_SAMPLE */
	const struct thread_stack *stack; /* NULL unless the script has stacks or symbols */
	const struct thread_tags *tags;   /* NULL unless tags or interpreted frames are read */
	const struct interpreters *interpreters; /* NULL unless the latter are */
};

struct process_end {
	pid_t pid;
	const char *name;
	bool is_named;
	int status; /* as from waitpid */
};

struct space;

struct target_hooks {
	void *context;
	/* Fills `out`, which stays where it is. It may add to the code. */
	void (*plan)(void *context, pid_t pid, const struct module *module,
	             const struct guest_addresses *guest, struct arming *out);
	/* For a process that is only being looked at: whether the module is reason to trace it. */
	bool (*matches)(void *context, pid_t pid, const struct module *module);
	/* The last thread of a process is stopped on its way out. */
	void (*ending)(void *context, const struct process_end *end);
	void (*notice)(void *context, const char *text);
	void (*event)(void *context, const struct process_event *event);
	/* Whether the module gets an adapter. If so, it fills in `adaptation` up to `guest_size`.
	 */
	bool (*adapt)(void *context, pid_t pid, struct module *module);
	/* Once for an adapted module, when the libraries that it needs are there. All threads are
	 * held. */
	int (*switch_on)(void *context, pid_t pid, const struct module *module, struct space *space,
	                 struct error *err);
	/* May be NULL. If not, commands run on until they have loaded such a module, or have ended.
	 */
	bool (*is_awaited)(void *context, const struct module *module);
	/* A module has user tags. NULL if the script reads none, and then none are looked for. */
	void (*found_tags)(void *context);
	/* Fills `out` if the module is an interpreter. NULL unless the script calls jstack(). */
	void (*find_interpreter)(void *context, const struct module *module,
	                         struct interpreter_row *out);
	/* Does beforehand what it can of `plan`'s work on a file. It runs beside the other hooks.
	 */
	void (*rehearse)(void *context, const struct module_file *file);
};

struct sampling_options {
	const int64_t *intervals; /* in nanoseconds; none if there is no sampling */
	size_t count;
	bool is_by_wall_clock; /* rather than by each thread's CPU time */
	/* One that no thread gets, for all samples; or NO_LANE if each needs its thread's own. */
	uint32_t lane;
};

struct target_options {
	struct area *area;
	struct depot *depot;       /* if the script has stacks or symbols */
	uint32_t first_lane;       /* those below are not for threads */
	const struct buffer *code; /* the code region, from offset 0; it may grow */
	const struct syscall_action *syscalls;
	uint32_t watched_events; /* a bit for each process_event_kind */
	/* For room in a full ring, rather than drop; each with its descendants. */
	bool commands_wait, others_wait;
	bool follows;        /* children */
	bool takes_all;      /* of the user's processes that match, now and later */
	bool trusts_filters; /* of seccomp, where they cannot be read */
	struct sampling_options sampling;
	struct target_hooks hooks;
};

struct target;

/* Makes the calling thread the gate's owner, and takes over its SIGCHLD. */
int target_create(const struct target_options *options, struct target **out, struct error *err);

/* Takes a command that is about to exec. It is followed until its libraries are loaded and armed,
 * and then waits for target_start_commands. */
int target_add_command(struct target *target, pid_t pid, struct error *err);
/* Sampling begins with this too. */
void target_start_commands(struct target *target);
/* Prepares for their likely files on another CPU. Events may have to wait for that, so it is only
 * for a run without running processes. */
void target_expect_commands(struct target *target);
/* Whether anything is known to stand in the way of target_add_process. */
int target_check_process(const struct target *target, pid_t pid, struct error *err);
/* Attaches to a running process. It is armed before TARGET_READY, with its descendants. */
int target_add_process(struct target *target, pid_t pid, struct error *err);
/* Passes the modules of a process to the `matches` hook, and leaves the process alone. */
int target_inspect(struct target *target, pid_t pid, struct error *err);
/* The same for all of the user's own. */
void target_inspect_all(struct target *target);

enum target_news {
	TARGET_READY,   /* every process is armed, or gone; reported once */
	TARGET_ENDED,   /* every process that was named is gone */
	TARGET_FAILED,  /* a process that was named cannot be traced */
	TARGET_READABLE /* the caller's descriptor */
};

/* Serves the processes until there is news. */
enum target_news target_run(struct target *target, int fd, struct error *err);

/* Kills the commands, but not their descendants. */
void target_kill_commands(struct target *target);

/* Undoes everything in every process, and lets them go. The caller is to exit, which frees the
 * target sooner than it could be taken apart. */
void target_leave(struct target *target);

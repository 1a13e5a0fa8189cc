#include "target/own_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "abi/engine.h"
#include "base/alloc.h"
#include "target/bpf.h"
#include "x86_64/engine/syscall_names.h"
#include "x86_64/engine/tls.h"

/* An argument that varies. For a trial it is a value that is no address, size or descriptor. */
#define ANY INT64_MIN
#define ANY_ON_TRIAL (-2)

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define CODE (PROT_READ | PROT_EXEC)
#define DATA (PROT_READ | PROT_WRITE)

enum need {
	MUST_WORK,
	MAY_FAIL /* there is another way, or a message */
};

static const struct own_call {
	enum call_purpose purpose;
	enum need need;
	int number;
	int64_t args[6];
} calls[] = {
	{ CALLS_TO_RUN, MUST_WORK, SYS_mmap, { ANY, ANY, CODE, ANONYMOUS, -1 } },
	{ CALLS_TO_RUN,
	  MUST_WORK,
	  SYS_mmap,
	  { ANY, ANY, CODE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1 } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_munmap, { ANY, ANY } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_rt_sigprocmask, { SIG_SETMASK, ANY, 0, 8, ANY, ANY } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_rt_sigprocmask, { SIGNAL_MASK_NO_ACTION, ANY, 0, 8 } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_futex, { ANY, FUTEX_WAKE, 1 } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_futex, { ANY, FUTEX_WAIT, ANY, ANY } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_clock_gettime, { CLOCK_REALTIME, ANY } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_clock_gettime, { CLOCK_MONOTONIC, ANY } },
	{ CALLS_TO_RUN, MUST_WORK, SYS_gettid, { ANY, ANY, ANY, ANY, ANY, ANY } },
	{ CALLS_TO_RUN, MAY_FAIL, SYS_getpid, { ANY, ANY, ANY, ANY, ANY, ANY } },
	{ CALLS_TO_RUN, MAY_FAIL, SYS_rt_tgsigqueueinfo, { ANY, ANY, ANY, ANY, ANY, ANY } },
	{ CALLS_TO_RUN, MAY_FAIL, SYS_getcpu, { ANY } },
	{ CALLS_TO_RUN, MAY_FAIL, SYS_mremap, { ANY, 0, ANY, MREMAP_MAYMOVE } },
	{ CALLS_TO_RUN | CALLS_TO_STOP,
	  MUST_WORK,
	  SYS_restart_syscall,
	  { ANY, ANY, ANY, ANY, ANY, ANY } },
	{ CALLS_FOR_CPU_TIME, MUST_WORK, SYS_clock_gettime, { CLOCK_THREAD_CPUTIME_ID, ANY } },
	{ CALLS_FOR_PARENT, MAY_FAIL, SYS_getppid, { 0 } },
	{ CALLS_FOR_TAGS, MUST_WORK, SYS_arch_prctl, { TLS_POINTER_REQUEST, ANY } },
	{ CALLS_FOR_STACKS, MAY_FAIL, SYS_mmap, { 0, ANY, DATA, ANONYMOUS, -1 } },
	{ CALLS_FOR_STACKS, MAY_FAIL, SYS_sched_getaffinity, { ANY, ANY, ANY } },
	{ CALLS_TO_INSTALL, MUST_WORK, SYS_mmap, { ANY, ANY, DATA, ANONYMOUS | MAP_FIXED, -1 } },
	{ CALLS_TO_INSTALL,
	  MUST_WORK,
	  SYS_mmap,
	  { 0, ANY, DATA, MAP_SHARED | MAP_NORESERVE, ANY } },
	{ CALLS_TO_INSTALL, MUST_WORK, SYS_close, { ANY } },
	{ CALLS_TO_INSTALL, MAY_FAIL, SYS_openat, { AT_FDCWD, ANY, O_RDWR | O_CLOEXEC } },
	{ CALLS_TO_INSTALL, MAY_FAIL, SYS_madvise, { ANY, ANY, MADV_DONTDUMP } },
	{ CALLS_TO_RECEIVE,
	  MUST_WORK,
	  SYS_socketpair,
	  { AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ANY } },
	{ CALLS_TO_RECEIVE,
	  MUST_WORK,
	  SYS_recvmsg,
	  { ANY, ANY, MSG_DONTWAIT | MSG_CMSG_CLOEXEC, 0, 0, ANY } },
	{ CALLS_TO_SIGNAL, MUST_WORK, SYS_kill, { ANY, ANY } },
	{ CALLS_TO_WRITE, MAY_FAIL, SYS_process_vm_writev, { ANY, ANY, 1, ANY, 1 } },
};

_Static_assert(ARRAY_LENGTH(calls) <= 32, "each call needs a bit");

static struct bpf_call describe(const struct own_call *own)
{
	struct bpf_call call = { .number = own->number };
	for (size_t i = 0; i < ARRAY_LENGTH(call.args); i++) {
		call.args[i] = own->args[i] == ANY ? ANY_ON_TRIAL : own->args[i];
		call.unknown_args |= (own->args[i] == ANY) << i;
	}
	return call;
}

void bans_add_program(struct bans *bans, const struct sock_filter *program, size_t length)
{
	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
		const struct bpf_call call = describe(&calls[i]);
		enum bpf_answer answer = bpf_worst_answer(program, length, &call);
		bans->denied |= (uint32_t)(answer == BPF_DENIES) << i;
		bans->fatal |= (uint32_t)(answer == BPF_KILLS) << i;
	}
}

struct trial {
	size_t next;
	struct bans bans;
};

/* The kernel's own complaints about such arguments are other errors than a filter's. */
__attribute__((noreturn)) static void try_calls(volatile struct trial *trial)
{
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	for (; trial->next < ARRAY_LENGTH(calls); trial->next++) {
		const struct bpf_call call = describe(&calls[trial->next]);
		if (syscall(call.number, call.args[0], call.args[1], call.args[2], call.args[3],
		            call.args[4], call.args[5]) < 0 &&
		    (errno == EPERM || errno == ENOSYS || errno == EACCES))
			trial->bans.denied |= 1U << trial->next;
	}
	_exit(0);
}

static struct bans run_trials(void)
{
	struct trial *trial = mmap(NULL, sizeof *trial, DATA, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (trial == MAP_FAILED)
		return (struct bans){ .fatal = UINT32_MAX };
	while (trial->next < ARRAY_LENGTH(calls)) {
		pid_t child = fork();
		if (child == 0)
			try_calls(trial);
		if (child > 0)
			TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		if (trial->next < ARRAY_LENGTH(calls))
			trial->bans.fatal |= 1U << trial->next++;
	}
	struct bans bans = trial->bans;
	munmap(trial, sizeof *trial);
	return bans;
}

void bans_add_own(struct bans *bans)
{
	static struct bans own;
	static bool is_tried;
	if (!is_tried)
		own = run_trials();
	is_tried = true;
	bans->denied |= own.denied;
	bans->fatal |= own.fatal;
}

static unsigned run_extension;

void bans_extend_run(unsigned purposes)
{
	run_extension |= purposes;
}

int bans_check(struct bans bans, unsigned purposes, struct error *err)
{
	if (purposes & CALLS_TO_RUN)
		purposes |= run_extension;
	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
		bool is_fatal = bans.fatal >> i & 1;
		if (calls[i].purpose & purposes &&
		    (is_fatal || (bans.denied >> i & 1 && calls[i].need == MUST_WORK)))
			return error_set(err, "%s %s, which tracing needs",
			                 is_fatal ? "may kill it for" : "denies",
			                 syscall_name(calls[i].number));
	}
	return 0;
}

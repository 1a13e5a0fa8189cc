/*
 * Usage: hardened MEASURE... [-- COMMAND...]. Takes the measures, and runs the command.
 *
 * Without one it serves 100 requests, takes the measures, serves 100 more, prints "ready", waits
 * for the end of its input, serves another 100 and prints "finished". By then it makes no system
 * call but read, write and exit.
 *
 * A measure is a word of take_measure(), or a part of a seccomp filter:
 *   default=ACTION     begins one; ACTION is allow, errno, trap or kill
 *   ACTION=CALL,...    adds rules
 *   load               installs it
 *   load-unseen        installs it from generated code
 */
#include <asm/prctl.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

enum {
	SET_CALL_DISPATCH = 59,
	REFUSE_EXEC_GAIN = 65
};

static scmp_filter_ctx filter;

PROBED long serve(long request, const char *name)
{
	return request * 3 + name[0];
}

static void serve_batch(void)
{
	for (long i = 0; i < 100; i++)
		require(serve(i, "x") == i * 3 + 'x', "an answer is right");
}

static uint32_t action_named(const char *name)
{
	if (strcmp(name, "allow") == 0)
		return SCMP_ACT_ALLOW;
	if (strcmp(name, "errno") == 0)
		return SCMP_ACT_ERRNO(EPERM);
	return strcmp(name, "trap") == 0 ? SCMP_ACT_TRAP : SCMP_ACT_KILL_PROCESS;
}

static int add_rules(const char *action, char *calls)
{
	if (strcmp(action, "default") == 0)
		return (filter = seccomp_init(action_named(calls))) ? 0 : -1;
	for (const char *call; (call = strsep(&calls, ","));)
		if (seccomp_rule_add(filter, action_named(action),
		                     seccomp_syscall_resolve_name(call), 0))
			return -1;
	return 0;
}

static long load_unseen(void)
{
	/* mov $SYS_seccomp, %eax; syscall; ret */
	static const unsigned char code[] = { 0xb8, 0x3d, 0x01, 0, 0, 0x0f, 0x05, 0xc3 };
	static struct sock_filter steps[BPF_MAXINSNS];
	int file = memfd_create("filter", MFD_CLOEXEC);
	require(seccomp_export_bpf(filter, file) == 0, "the filter is exported");
	const struct sock_fprog program = { pread(file, steps, sizeof steps, 0) / sizeof *steps,
		                            steps };
	close(file);
	void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(page, code, sizeof code);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	return ((long (*)(long, long, const void *))page)(SECCOMP_SET_MODE_FILTER, 0, &program);
}

static void say(const char *line)
{
	require(write(1, line, strlen(line)) > 0, "it can write");
}

/* dscope sets GS first, and its patches come some milliseconds later. */
static long await_dscope(void)
{
	unsigned long base = 0;
	say("ready for dscope\n");
	while (syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && !base)
		usleep(100);
	return base ? 0 : -1;
}

static long take_measure(char *word)
{
	static char selector;
	const char *name = strsep(&word, "=");
	if (word)
		return add_rules(name, word);
	if (strcmp(name, "load") == 0)
		return seccomp_load(filter);
	if (strcmp(name, "load-unseen") == 0)
		return load_unseen();
	if (strcmp(name, "await-dscope") == 0)
		return await_dscope();
	if (strcmp(name, "strict") == 0)
		return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
	if (strcmp(name, "gs") == 0)
		return syscall(SYS_arch_prctl, ARCH_SET_GS, &selector);
	if (strcmp(name, "undumpable") == 0)
		return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
	if (strcmp(name, "no-clock") == 0)
		return prctl(PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0);
	if (strcmp(name, "dispatch") == 0)
		return prctl(SET_CALL_DISPATCH, 1, 0, 0, &selector);
	if (strcmp(name, "no-exec-gain") == 0)
		return prctl(REFUSE_EXEC_GAIN, 1, 0, 0, 0);
	if (strcmp(name, "no-files") == 0)
		return setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 });
	return -1;
}

int main(int argc, char **argv)
{
	char byte = 0;
	serve_batch();
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") == 0)
			require(execvp(argv[i + 1], argv + i + 1) == 0, "the command runs");
		require(take_measure(argv[i]) == 0, argv[i]);
	}
	serve_batch();
	say("ready\n");
	require(read(0, &byte, 1) == 0, "the input ends");
	serve_batch();
	say("finished\n");
	return (int)syscall(SYS_exit, 0);
}

/*
 * Usage: lineage STEP... Takes the steps in order. A number works that many times. A step that
 * makes a process or thread hands the remaining steps to it; the maker waits, and works once more.
 */
#define _SDT_HAS_SEMAPHORES 1
#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

volatile unsigned short lineage_step_semaphore __attribute__((section(".probes")));

static char *program;
static pthread_t leader;

static void take_steps(char **steps);

PROBED void work(void)
{
	if (lineage_step_semaphore)
		DTRACE_PROBE(lineage, step);
	getppid();
}

static int sum_code(struct dl_phdr_info *module, size_t size, void *sum)
{
	for (const ElfW(Phdr) *part = module->dlpi_phdr;
	     part < module->dlpi_phdr + module->dlpi_phnum; part++) {
		const unsigned char *bytes = (void *)(module->dlpi_addr + part->p_vaddr);
		for (size_t i = 0;
		     part->p_type == PT_LOAD && part->p_flags & PF_X && i < part->p_filesz; i++)
			*(size_t *)sum += bytes[i] * (i + size);
	}
	return 0;
}

static int has_line_with(const char *path, const char *text)
{
	char line[1024];
	int is_found = 0;
	FILE *file = fopen(path, "r");
	require(file != NULL, path);
	while (fgets(line, sizeof line, file))
		is_found |= strstr(line, text) != NULL;
	fclose(file);
	return is_found;
}

static void inspect(void)
{
	size_t sum = 0;
	dl_iterate_phdr(sum_code, &sum);
	printf("ptraced %d\nsemaphore %d\narea %d\ncode %zx\n",
	       !has_line_with("/proc/thread-self/status", "TracerPid:\t0"), lineage_step_semaphore,
	       has_line_with("/proc/thread-self/maps", "memfd:"), sum);
}

static void await_input(void)
{
	char byte = 0;
	puts("ready");
	require(read(0, &byte, 1) >= 0, "read");
}

static void use_plugin(void)
{
	void *library = dlopen("./plugin.so", RTLD_NOW);
	require(library != NULL, "dlopen");
	((long (*)(long))dlsym(library, "plugin_work"))(1);
	dlclose(library);
}

/* The step just taken makes room for the program's name. */
static char **command_for(char **steps)
{
	steps[-1] = program;
	return steps - 1;
}

static void reap(pid_t child)
{
	int status = 0;
	require(child > 0 && waitpid(child, &status, 0) == child, "waitpid");
	printf("status %#x\n", status);
	work();
}

static int run_child(void *steps)
{
	take_steps(steps);
	_exit(7);
}

static void by_exec(char **steps)
{
	execv(program, command_for(steps));
	require(0, "exec");
}

static void by_fork(char **steps)
{
	pid_t child = fork();
	if (child == 0)
		run_child(steps);
	reap(child);
}

static void by_vfork(char **steps)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): under test */
	if (child == 0)
		run_child(steps); /* NOLINT(clang-analyzer-unix.Vfork) */
	reap(child);
}

static void by_sharing_memory(char **steps)
{
	static char stack[1 << 18] __attribute__((aligned(16)));
	reap(clone(run_child, stack + sizeof stack, CLONE_VM | SIGCHLD, steps));
}

static void by_spawn(char **steps)
{
	pid_t child = 0;
	require(!posix_spawn(&child, program, NULL, NULL, command_for(steps), environ), "spawn");
	reap(child);
}

static void by_system(char **steps)
{
	char line[1024] = "";
	for (char **word = command_for(steps); *word; word++)
		snprintf(line + strlen(line), sizeof line - strlen(line), "%s ", *word);
	printf("status %#x\n", system(line)); /* NOLINT(cert-env33-c): under test */
	work();
}

/* The pipe ends when the daemon does. */
static void by_daemon(char **steps)
{
	int ends[2];
	char byte = 0;
	require(!pipe(ends), "pipe");
	pid_t child = fork();
	if (child == 0) {
		pid_t middle = setsid();
		if (fork() != 0)
			_exit(0);
		while (getppid() == middle)
			usleep(100);
		run_child(steps);
	}
	close(ends[1]);
	require(read(ends[0], &byte, 1) == 0, "the daemon ends");
	reap(child);
}

static void by_orphan(char **steps)
{
	if (fork() == 0)
		run_child(steps);
}

static void *run_thread(void *steps)
{
	take_steps(steps);
	return NULL;
}

static void by_thread(char **steps)
{
	pthread_t thread;
	require(!pthread_create(&thread, NULL, run_thread, steps), "pthread_create");
	pthread_join(thread, NULL);
	work();
}

static void *outlive_leader(void *steps)
{
	pthread_join(leader, NULL);
	while (!has_line_with("/proc/self/status", "zombie"))
		usleep(100);
	return run_thread(steps);
}

static void by_heir(char **steps)
{
	pthread_t thread;
	leader = pthread_self();
	require(!pthread_create(&thread, NULL, outlive_leader, steps), "pthread_create");
	pthread_exit(NULL);
}

static void fail_to_exec(void)
{
	pid_t child = 0;
	char *missing[] = { "/missing", NULL };
	require(execv(missing[0], missing) < 0, "exec fails");
	printf("error %d\n", posix_spawn(&child, missing[0], NULL, NULL, missing, environ));
}

static void on_signal(int number)
{
	KEEP(number);
	work(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe */
}

static void take_signals(void)
{
	signal(SIGUSR1, on_signal);
	for (int i = 0; i < 200; i++)
		raise(SIGUSR1);
}

static const struct {
	const char *name;
	void (*act)(void);
	void (*hand_over)(char **steps);
} known_steps[] = {
	{ "inspect", inspect, NULL },
	{ "wait", await_input, NULL },
	{ "plugin", use_plugin, NULL },
	{ "miss", fail_to_exec, NULL },
	{ "signals", take_signals, NULL },
	{ "exec", NULL, by_exec },
	{ "fork", NULL, by_fork },
	{ "vfork", NULL, by_vfork },
	{ "share", NULL, by_sharing_memory },
	{ "spawn", NULL, by_spawn },
	{ "system", NULL, by_system },
	{ "daemon", NULL, by_daemon },
	{ "orphan", NULL, by_orphan },
	{ "thread", NULL, by_thread },
	{ "heir", NULL, by_heir },
};

static void take_steps(char **steps)
{
	for (; *steps; steps++) {
		for (long left = strtol(*steps, NULL, 10); left > 0; left--)
			work();
		for (size_t i = 0; i < sizeof known_steps / sizeof *known_steps; i++) {
			if (strcmp(*steps, known_steps[i].name) != 0)
				continue;
			if (known_steps[i].hand_over) {
				known_steps[i].hand_over(steps + 1);
				return;
			}
			known_steps[i].act();
		}
	}
}

int main(int argc, char **argv)
{
	require(argc > 1, "usage");
	setvbuf(stdout, NULL, _IOLBF, 0);
	program = argv[0];
	take_steps(argv + 1);
	return 0;
}

/* Makes probes with libdscope. Each argument is a step, as NAME or NAME=NUMBER. */
#include <dscope/dynamic.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static dscope_provider *provider;
static dscope_probe *tick;
static struct threads threads;
static atomic_long laps;
static atomic_bool is_over;

static void check(int succeeded, dscope_error **error)
{
	if (succeeded)
		return;
	printf("%s: %s\n", strerrorname_np(dscope_error_code(*error)),
	       dscope_error_message(*error));
	dscope_error_destroy(*error);
	exit(0);
}

static dscope_probe *add(const char *name, const char *types)
{
	dscope_error *error = NULL;
	dscope_probe *probe = dscope_provider_add_probe(provider, name, types, &error);
	check(probe != NULL, &error);
	return probe;
}

static void create(const char *name)
{
	dscope_error *error = NULL;
	provider = dscope_provider_create(name, &error);
	check(provider != NULL, &error);
}

static void load(void)
{
	dscope_error *error = NULL;
	check(dscope_provider_load(provider, &error) == 0, &error);
}

static void fire(long value)
{
	if (dscope_probe_is_enabled(tick))
		dscope_probe_fire(tick, &(uint64_t){ value }, 1);
}

/* The number of other probes decides where `tick` and its semaphore are. */
static void make(long others)
{
	char name[32];
	create("jit");
	for (long i = 0; i < others; i++) {
		snprintf(name, sizeof name, "other%ld", i);
		add(name, NULL);
	}
	tick = add("tick", "int");
	load();
}

static void fire_every_type(long unused)
{
	(void)unused;
	union {
		double number;
		uint64_t bits;
	} half = { 0.5 };
	const uint64_t ones = UINT64_MAX;
	const uint64_t words[] = { ones,
		                   ones,
		                   ones,
		                   ones,
		                   ones,
		                   ones,
		                   ones,
		                   ones,
		                   (uintptr_t) "text",
		                   (uintptr_t) "more",
		                   half.bits,
		                   0x1234,
		                   99 };
	create("my-vm");
	dscope_probe *all =
		add("every-type", "int8_t,uint8_t, short, unsigned  short, int, uint32_t,"
	                          "int64_t, size_t, const char*, string, double, void *");
	dscope_probe *none = add("none", " void ");
	load();
	dscope_probe_fire(all, words, 13);
	dscope_probe_fire(all, words, 1);
	dscope_probe_fire(none, NULL, 0);
}

static void show_state(long unused)
{
	(void)unused;
	const volatile uint16_t *semaphore = dscope_probe_semaphore(tick);
	printf("enabled %d, semaphore %d\n", dscope_probe_is_enabled(tick),
	       semaphore ? *semaphore : -1);
}

static void unload(long unused)
{
	(void)unused;
	dscope_provider_unload(provider);
}

static void make_and_destroy(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		make(i % 3);
		fire(i);
		dscope_provider_destroy(provider);
	}
}

static void make_many(long count)
{
	char name[32];
	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof name, "jit%ldx", i);
		create(name);
		tick = add("tick", "int");
		load();
		fire(i);
	}
}

static void *keep_firing(void *unused)
{
	for (; !is_over; laps++) {
		fire(0);
		dscope_probe_fire(tick, NULL, 0);
	}
	return unused;
}

static void start_threads(long count)
{
	threads_start(&threads, count, keep_firing);
}

static void let_threads_fire(void)
{
	for (long before = laps; threads.count && laps < before + 100;)
		usleep(1);
}

static void reload(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		let_threads_fire();
		dscope_provider_unload(provider);
		load();
		fire(1);
	}
}

static void reload_in_children(long count)
{
	for (long i = 0; i < count; i++) {
		int status = 1;
		let_threads_fire();
		pid_t child = fork();
		if (child == 0) {
			threads.count = 0;
			fire(2);
			reload(1);
			_exit(0);
		}
		require(waitpid(child, &status, 0) == child && status == 0, "the child");
	}
}

static void close_descriptors(long first)
{
	require(close_range(first, ~0U, 0) == 0, "close_range");
}

static void open_descriptor(long wanted)
{
	require(open("/dev/null", O_RDONLY) == wanted, "the lowest descriptor");
}

static void require_descriptor(long fd)
{
	require(fcntl(fd, F_GETFD) >= 0, "the program's own descriptor");
}

static void deny_system_call(long number)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { sizeof code / sizeof *code, code };
	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	                !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter),
	        "seccomp");
}

static void limit_file_size(long size)
{
	require(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ size, size }), "setrlimit");
}

static void pause_for_input(long number)
{
	printf("ready %ld, heap %zu\n", number, mallinfo2().uordblks);
	require(getchar() == '\n', "a line of input");
}

static const struct {
	const char *name;
	void (*run)(long number);
} steps[] = {
	{ "make", make },
	{ "fire", fire },
	{ "types", fire_every_type },
	{ "state", show_state },
	{ "unload", unload },
	{ "reload", reload },
	{ "rounds", make_and_destroy },
	{ "many", make_many },
	{ "threads", start_threads },
	{ "forks", reload_in_children },
	{ "close", close_descriptors },
	{ "open", open_descriptor },
	{ "has", require_descriptor },
	{ "deny", deny_system_call },
	{ "fsize", limit_file_size },
	{ "pause", pause_for_input },
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		const char *name = strsep(&argv[i], "=");
		size_t step = 0;
		while (strcmp(steps[step].name, name) != 0)
			require(++step < sizeof steps / sizeof *steps, name);
		steps[step].run(argv[i] ? strtol(argv[i], NULL, 0) : 0);
	}
	is_over = 1;
	threads_join(&threads);
	return 0;
}

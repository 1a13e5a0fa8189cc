/* Takes the steps that its arguments name. At "mark" a script is to look at the tag.
 * With -DUNTAGGED only its libraries have tags. */
#ifdef UNTAGGED
#define DSCOPE_NO_PROBES
#endif

#include <dlfcn.h>
#include <dscope/probe.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

/* musl has no kernel headers. */
enum {
	ARCH_SET_FS = 0x1002,
	ARCH_GET_FS = 0x1003
};

DSCOPE_DECLARE_PROBE(tags, mark);

static dscope_tag_token token;
static dscope_tag_state saved;
static void *plugin;
static volatile sig_atomic_t signals;

/* Without libc, which needs FS. */
static inline long system_call(long number, long first, long second)
{
	__asm__ volatile("syscall"
	                 : "+a"(number)
	                 : "D"(first), "S"(second)
	                 : "rcx", "r11", "memory");
	return number;
}

PROBED void mark(void)
{
	DSCOPE_FIRE(tags, mark);
	system_call(SYS_getppid, 0, 0);
}

static void on_alarm(int number)
{
	dscope_tag_state interrupted;
	mark();
	dscope_tag_save(&interrupted);
	dscope_tag_set("the handler's");
	dscope_tag_restore(&interrupted);
	signals += number == SIGALRM;
}

static void set_under_signals(long count)
{
	char tags[3][DSCOPE_TAG_MAX + 1] = { "" };
	for (size_t i = 0; i < 3; i++)
		memset(tags[i], 'a' + (int)i, DSCOPE_TAG_MAX - 20 * i);
	dscope_tag_set(tags[0]);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	/* One signal at a time, so that the loop gets on however slow they are. */
	for (long i = 0, ordered = 0; signals < count; i++) {
		dscope_tag_state now;
		if (signals == ordered && ordered++ < count)
			setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 100 },
			          NULL);
		dscope_tag_set(tags[i % 3]);
		dscope_tag_save(&now);
		require(!strcmp(now.current.text, tags[i % 3]), "the tag is the one that was set");
	}
}

/* With FS at nothing, at a page that cannot be read, and amid wild pointers. */
static void mark_with_foreign_fs(void)
{
	const long half = 1 << 20;
	char *memory = mmap(NULL, 4 * half, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(!mprotect(memory, 2 * half, PROT_READ | PROT_WRITE), "mprotect");
	memset(memory, 0x41, 2 * half);
	const long bases[] = { 0, (long)memory + 3 * half, (long)memory + half };
	sigset_t all;
	long own = 0;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	system_call(SYS_arch_prctl, ARCH_GET_FS, (long)&own);
	for (size_t i = 0; i < 3; i++) {
		system_call(SYS_arch_prctl, ARCH_SET_FS, bases[i]);
		mark();
	}
	system_call(SYS_arch_prctl, ARCH_SET_FS, own);
}

static void *plugin_function(const char *name)
{
	void *function = dlsym(plugin, name);
	require(function != NULL, name);
	return function;
}

static int take_tag_step(const char *step, const char *value)
{
	if (!strcmp(step, "own"))
		dscope_tag_set(value);
	else if (!strcmp(step, "spread"))
		printf("spread %d\n", dscope_tag_spread(value[0] == '1'));
	else if (!strcmp(step, "capture"))
		dscope_tag_capture(&token);
	else if (!strcmp(step, "adopt"))
		dscope_tag_adopt(&token);
	else if (!strcmp(step, "plain"))
		dscope_tag_adopt(NULL);
	else if (!strcmp(step, "save"))
		dscope_tag_save(&saved);
	else if (!strcmp(step, "restore"))
		dscope_tag_restore(&saved);
	else if (!strcmp(step, "reset"))
		dscope_tag_restore(NULL);
	else if (!strcmp(step, "scribble"))
		memset(&saved, 'x', sizeof saved);
	else
		return 0;
	return 1;
}

static void *take_step(void *word)
{
	char *step = strtok(word, "="), *value = strtok(NULL, "") ?: "";
	if (!strcmp(step, "mark")) {
		mark();
	} else if (!strcmp(step, "open")) {
		plugin = dlopen(value, RTLD_NOW | RTLD_LOCAL);
		require(plugin != NULL, dlerror());
	} else if (!strcmp(step, "close")) {
		require(!dlclose(plugin), "dlclose");
	} else if (!strcmp(step, "set")) {
		((void (*)(const char *))plugin_function("plugin_set"))(value);
	} else if (!strcmp(step, "get")) {
		printf("<%s>\n", ((const char *(*)(void))plugin_function("plugin_get"))());
	} else if (!strcmp(step, "signals")) {
		set_under_signals(strtol(value, NULL, 0));
	} else if (!strcmp(step, "foreign")) {
		mark_with_foreign_fs();
	} else if (!strcmp(step, "wait")) {
		puts("ready");
		getchar();
	} else {
		require(take_tag_step(step, value), step);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	setbuf(stdout, NULL);
	for (int i = 1; i < argc; i++) {
		pthread_t thread;
		if (!strcmp(argv[i], "aside")) { /* the next step, in a thread of its own */
			require(!pthread_create(&thread, NULL, take_step, argv[++i]), "a thread");
			pthread_join(thread, NULL);
		} else if (!strcmp(argv[i], "fork")) {
			if (fork())
				return wait(NULL) < 0;
		} else if (!strcmp(argv[i], "exec")) {
			execv("/nonexistent", argv);
			execv(argv[0], memcpy(&argv[i], argv, sizeof *argv));
		} else {
			take_step(argv[i]);
		}
	}
	return 0;
}

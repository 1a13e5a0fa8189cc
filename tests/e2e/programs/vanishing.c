/* vanishing BLOCKS: passes a probe memory that was readable and no longer is, with SIGSEGV and
 * SIGBUS blocked or not. Then it needs its own handlers. */
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bystander.h"

enum {
	PAGE = 4096
};

static sigjmp_buf escape;

PROBED void look(const char *text)
{
	static volatile int looks;
	KEEP(text);
	looks++;
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	printf("signal %d\n", signal);
	siglongjmp(escape, 1);
}

static void touch(const volatile char *address)
{
	if (!sigsetjmp(escape, 1))
		KEEP(*address);
}

/* No hook in this process sees it. */
static void truncate_in_child(int file)
{
	if (fork() == 0)
		_exit(ftruncate(file, 0));
	wait(NULL);
}

int main(int argc, char **argv)
{
	long blocks = number_argument(argc, argv, 1, 0);
	sigset_t faults, before;
	int file = memfd_create("vanishing", 0);
	require(write(file, "here", 4) == 4, "write");
	char *shrinking = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
	char *protected = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
	handle(SIGSEGV, on_fault, 0);
	handle(SIGBUS, on_fault, 0);
	sigemptyset(&faults);
	if (blocks)
		sigfillset(&faults);
	sigprocmask(SIG_SETMASK, &faults, NULL);

	look((char *)8);
	look(protected);
	require(!mprotect(protected, PAGE, PROT_NONE), "mprotect");
	look(protected);
	look(shrinking);
	if (blocks)
		require(!ftruncate(file, 0), "ftruncate");
	else
		truncate_in_child(file);
	look(shrinking);

	sigemptyset(&faults);
	sigprocmask(SIG_SETMASK, &faults, &before);
	printf("blocked %d %d\n", sigismember(&before, SIGSEGV), sigismember(&before, SIGBUS));
	touch(protected);
	touch(shrinking);
	return 0;
}

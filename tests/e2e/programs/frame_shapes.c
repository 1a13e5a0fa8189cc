/*
 * Usage: frame_shapes calls|steps|hostile|generated|plugins [LIBRARY...]
 * Calls mark() from under frames of many shapes. `steps` calls it from a signal handler after each
 * instruction of shapes().
 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define FRAME __attribute__((noinline, used))
/* Keeps a call from becoming a jump, and its operand from being optimised away. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
	PAGE = 4096,
	TRAP_FLAG = 0x100,
	STACK_SIZE = 64 * PAGE,
	HOSTILE_ROUNDS = 2000,
	LOADS = 20
};

void bare(void (*function)(void));
void on_stack(void *sp, void *fp, void (*function)(void));

static volatile int is_stepping, is_done, size = 100;

/* The first has no call frame information, and that of the second is false. */
__asm__(".text\n"
        ".type bare, @function\n"
        "bare:	push %rbx\n"
        "	push %rbp\n"
        "	sub $40, %rsp\n"
        "	mov $1, %ebp\n"
        "	call *%rdi\n"
        "	add $40, %rsp\n"
        "	pop %rbp\n"
        "	pop %rbx\n"
        "	ret\n"
        ".size bare, . - bare\n"
        ".type on_stack, @function\n"
        "on_stack:\n"
        "	.cfi_startproc\n"
        "	push %rbp\n"
        "	push %rbx\n"
        "	mov %rsp, %rbx\n"
        "	mov %rdi, %rsp\n"
        "	mov %rsi, %rbp\n"
        "	call *%rdx\n"
        "	mov %rbx, %rsp\n"
        "	pop %rbx\n"
        "	pop %rbp\n"
        "	ret\n"
        "	.cfi_endproc\n"
        ".size on_stack, . - on_stack\n");

FRAME void mark(void)
{
	KEEP(size + size);
}

FRAME void leaf(void)
{
	if (!is_stepping)
		mark();
	KEEP(0);
}

FRAME __attribute__((cold)) void rarely(void)
{
	leaf();
	KEEP(0);
}

FRAME void with_cold_part(int count)
{
	if (count == size) {
		rarely();
		KEEP(count);
	}
	leaf();
	KEEP(count);
}

FRAME void realigned(int count)
{
	_Alignas(64) char aligned[64];
	KEEP(aligned);
	KEEP(alloca(count));
	with_cold_part(count);
	KEEP(aligned);
}

FRAME void large(int count)
{
	char pages[10 * PAGE];
	KEEP(pages);
	realigned(count);
	KEEP(pages);
}

FRAME int compare(const void *left, const void *right)
{
	leaf();
	return *(const int *)left - *(const int *)right;
}

FRAME void through_library(void)
{
	int numbers[] = { 2, 1 };
	char text[32];
	struct timespec resolution;
	qsort(numbers, 2, sizeof *numbers, compare);
	KEEP(snprintf(text, sizeof text, "%d %s %x", size, "and", size));
	KEEP(clock_getres(CLOCK_MONOTONIC, &resolution));
}

FRAME void shapes(void)
{
	large(size);
	through_library();
	if (is_stepping)
		bare(leaf);
	KEEP(0);
}

FRAME void handler(int number)
{
	mark();
	KEEP(number);
}

FRAME void raises(int number)
{
	KEEP(raise(number));
}

FRAME void outer_handler(int number)
{
	raises(SIGUSR2);
	KEEP(number);
}

FRAME void *in_thread(void *argument)
{
	large(size);
	return argument;
}

static void handle(int number, void (*function)(int), int flags)
{
	sigaction(number, &(struct sigaction){ .sa_handler = function, .sa_flags = flags }, NULL);
}

FRAME void calls(void)
{
	pthread_t thread;
	sigaltstack(&(stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE }, NULL);
	handle(SIGUSR1, outer_handler, 0);
	handle(SIGUSR2, handler, SA_ONSTACK);
	shapes();
	raises(SIGUSR1);
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	if (vfork() == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		_exit(0);
	KEEP(wait(NULL));
}

FRAME void on_step(int number, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
	*flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
	mark();
	KEEP(number + info->si_code);
}

FRAME void steps(void)
{
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
	          NULL);
	is_stepping = 1;
	__asm__ volatile("int3" : : : "memory");
	shapes();
	is_stepping = 0;
	KEEP(0);
}

static void *map(size_t length, int protection)
{
	return mmap(NULL, length, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *generate(const char *code, size_t length)
{
	char *page = map(PAGE, PROT_READ | PROT_WRITE);
	memcpy(page + 16, code, length);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	return page + 16;
}

FRAME void runs_generated(void (*code)(void (*)(void)))
{
	KEEP(alloca(size));
	code(leaf);
	KEEP(0);
}

/* In the second, the frame pointer is still that of runs_generated. */
FRAME void generated(void)
{
	/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
	runs_generated(generate("\x55\x48\x89\xe5\xff\xd7\x5d\xc3", 8));
	/* push %rax; call *%rdi; pop %rax; ret */
	runs_generated(generate("\x50\xff\xd7\x58\xc3", 5));
	KEEP(0);
}

static uintptr_t returns[8];
static size_t return_count;

FRAME void collect(int number)
{
	returns[return_count++] = (uintptr_t)__builtin_return_address(0);
	KEEP(number);
}

FRAME void collect_in_frame(void)
{
	KEEP(alloca(size));
	collect(0);
	KEEP(0);
}

/* Stacks of real return addresses, pointers into themselves and beyond their end, and noise. */
FRAME void hostile(void)
{
	uintptr_t *stack = map(STACK_SIZE + PAGE, PROT_READ | PROT_WRITE);
	uintptr_t *end = stack + STACK_SIZE / sizeof *stack, *sp = end - 64;
	mprotect(end, PAGE, PROT_NONE);
	collect(0);
	collect_in_frame();
	handle(SIGUSR1, collect, 0);
	raise(SIGUSR1);
	returns[return_count++] = (uintptr_t)generate("\xff\xd7", 2) + 2;
	for (int round = 0; round < HOSTILE_ROUNDS; round++) {
		for (uintptr_t *word = sp; word < end; word++) {
			const uintptr_t choices[] = { returns[random() % return_count],
				                      returns[random() % return_count],
				                      (uintptr_t)(sp + random() % 80),
				                      (uintptr_t)random() << random() % 40 };
			*word = choices[random() % 4];
		}
		on_stack(sp, sp + random() % 80, leaf);
	}
}

FRAME void *keeps_marking(void *argument)
{
	do
		large(size);
	while (!is_done);
	return argument;
}

FRAME void through_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	((void (*)(void (*)(void)))dlsym(library, "relay"))(leaf);
	dlclose(library);
}

/* The libraries take turns at one address, while another thread's stack is being walked. */
FRAME void plugins(char **paths)
{
	pthread_t thread;
	pthread_create(&thread, NULL, keeps_marking, NULL);
	for (int i = 0; i < LOADS; i++)
		through_plugin(paths[i % 2]);
	is_done = 1;
	pthread_join(thread, NULL);
	if (fork() == 0) {
		through_plugin(paths[0]);
		_exit(0);
	}
	KEEP(wait(NULL));
}

int main(int argc, char **argv)
{
	if (argc == 4 && strcmp(argv[1], "plugins") == 0)
		plugins(argv + 2);
	else if (argc == 2 && strcmp(argv[1], "steps") == 0)
		steps();
	else if (argc == 2 && strcmp(argv[1], "hostile") == 0)
		hostile();
	else if (argc == 2 && strcmp(argv[1], "generated") == 0)
		generated();
	else
		calls();
	puts("done");
	return 0;
}

/* moved CASE ROUNDS: takes signals in instructions that an entry probe moves. */
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "bystander.h"

#define PACKED_FUNCTION(name, body)                                                                \
	__asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n"                \
	        ".cfi_startproc\n" body "\n.cfi_endproc\n.size " #name ", .-" #name "\n")
#define FUNCTION(name, body)                                                                       \
	__asm__(".text\n.p2align 4");                                                              \
	PACKED_FUNCTION(name, body)

/* The first five bytes of each lie under the jump. */
FUNCTION(load, "xor %eax, %eax; at_load: mov (%rdi), %eax; inc %eax; inc %eax; ret");
FUNCTION(divide, "mov %edi, %eax; cltd; at_divide: idiv %esi; inc %eax; inc %eax; ret");
FUNCTION(refuse, "mov %edi, %eax; at_refusal: ud2; inc %eax; inc %eax; ret");
FUNCTION(spin, "1: mov (%rdi), %eax; test %eax, %eax; jz 1b; ret");
FUNCTION(descend, "push %rbx; incq (%rdi); call descend; pop %rbx; ret");
/* `tiny` has no room for a jump, and no padding near it. Its hop goes where the scan of `beside`
 * was. */
FUNCTION(filler, ".fill 159, 1, 0xf5; ret");
PACKED_FUNCTION(tiny, "or $-1, %eax; ret");
PACKED_FUNCTION(
	beside,
	"xor %eax, %eax; mov %rsi, %rcx; repe scasb; mov %rcx, %rax; .fill 150, 1, 0xf5; ret");
/* Calls `function` with `value`, on a stack that starts at `top`. */
FUNCTION(call_on, "push %rbp; mov %rsp, %rbp; mov %rdx, %rsp; call *%rsi; leave; ret");

int load(const int *address), divide(int dividend, int divisor), refuse(int value);
int spin(volatile int *flag), tiny(void), beside(const char *zeros, long count);
void descend(long *depth);
void call_on(long *value, void function(long *), char *top);
extern const char at_load[], at_divide[], at_refusal[];

enum {
	PAGE = 4096,
	STACK_SIZE = 4 * PAGE,
	TWO_BYTES = 2
};

static char *page;
static sigjmp_buf escape;
static volatile int flag;
static long rounds;

PROBED void handled(void)
{
	require(getpid() > 0, "a system call in a handler");
}

static void expect_fault(void *context, const char *pc, const siginfo_t *info, const void *address)
{
	require(registers_of(context)[REG_RIP] == (greg_t)pc, "the PC");
	require(info->si_addr == address, "the address");
	handled();
}

static void unprotect(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	expect_fault(context, at_load, info, page);
	require(!mprotect(page, PAGE, PROT_READ), "mprotect");
}

static void skip(int signal, siginfo_t *info, void *context)
{
	expect_fault(context, signal == SIGILL ? at_refusal : at_load, info,
	             signal == SIGILL ? at_refusal : page);
	registers_of(context)[REG_RIP] += TWO_BYTES;
	registers_of(context)[REG_RAX] = 40;
	handled();
}

static void mend_divisor(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	expect_fault(context, at_divide, info, at_divide);
	registers_of(context)[REG_RSI] = 2;
}

static void jump_out(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	expect_fault(context, at_load, info, page);
	siglongjmp(escape, 1);
}

static void end_spin(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	/* A handler that is running when a tracer attaches may find its saved PC moved. */
	require(!rounds || is_in_a_module(registers_of(context)[REG_RIP]), "the PC");
	handled();
	flag = 1;
}

/* Lets the stack grow by a page once, and then gives up. */
static void on_overflow(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	uintptr_t pc = registers_of(context)[REG_RIP], depth = (char *)info->si_addr - page;
	require(pc - (uintptr_t)descend < 16, "the PC");
	require(depth < (uintptr_t)2 * PAGE, "the address");
	if (depth < PAGE)
		siglongjmp(escape, 1);
	handled();
	require(!mprotect(page + PAGE, PAGE, PROT_READ | PROT_WRITE), "mprotect");
}

static long retry(void)
{
	handle(SIGSEGV, unprotect, 0);
	require(!mprotect(page, PAGE, PROT_NONE), "mprotect");
	return load((int *)page);
}

static long skip_load(void)
{
	handle(SIGSEGV, skip, SA_ONSTACK);
	return load((int *)page);
}

static long skip_illegal(void)
{
	handle(SIGILL, skip, 0);
	return refuse(1);
}

static long mend(void)
{
	handle(SIGFPE, mend_divisor, 0);
	return divide(80, 0);
}

static long leave_by_longjmp(void)
{
	handle(SIGSEGV, jump_out, 0);
	return sigsetjmp(escape, 1) ? 1 : load((int *)page);
}

static long wait_in_loop(void)
{
	handle(SIGVTALRM, end_spin, 0);
	flag = 0;
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = 100 }, NULL);
	return spin(&flag);
}

/* Each round meets the guard page with another of a probe's pushes. */
static long overflow(void)
{
	static long depth, shift;
	handle(SIGSEGV, on_overflow, SA_ONSTACK);
	require(!mprotect(page, STACK_SIZE, PROT_READ | PROT_WRITE), "mprotect");
	require(!mprotect(page, (size_t)2 * PAGE, PROT_NONE), "mprotect");
	shift = (shift + 1) % 16;
	depth = 0;
	if (!sigsetjmp(escape, 1))
		call_on(&depth, descend, page + STACK_SIZE - shift);
	return depth;
}

/* A fault and another signal may come at once. */
static void tick(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info;
	require(is_in_a_module(registers_of(context)[REG_RIP]), "the PC");
}

static void set_timer(long ns)
{
	static timer_t timer;
	static bool exists;
	struct sigevent event = { .sigev_signo = SIGRTMIN };
	require(exists || !timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
	exists = true;
	timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = ns }, NULL);
}

static long retry_under_timer(void)
{
	static long delay;
	handle(SIGRTMIN, tick, 0);
	handle(SIGSEGV, unprotect, 0);
	require(!mprotect(page, PAGE, PROT_NONE), "mprotect");
	set_timer(1 + delay++ * 97 % 20000);
	return load((int *)page);
}

static long run_beside_hop(void)
{
	static char zeros[1 << 16];
	require(beside(zeros, sizeof zeros) == 0, "the neighbor's result");
	return tiny();
}

static void unprotect_at_hop(int signal, siginfo_t *info, void *context)
{
	/* A constant would show the scan's address to the planner, as a branch target. */
	static const volatile greg_t scan_offset = 5;
	(void)signal;
	usleep(100); /* so that most detaches find the handler running */
	require(registers_of(context)[REG_RIP] - (greg_t)beside == scan_offset, "the PC");
	require(info->si_addr == page, "the address");
	require(!mprotect(page, PAGE, PROT_READ), "mprotect");
}

static long fault_at_hop(void)
{
	handle(SIGSEGV, unprotect_at_hop, 0);
	require(!mprotect(page, PAGE, PROT_NONE), "mprotect");
	require(beside(page, 1) == 0, "the neighbor's result");
	return tiny();
}

static const struct {
	const char *name;
	long (*run)(void);
} cases[] = {
	{ "retry", retry },
	{ "skip", skip_load },
	{ "illegal", skip_illegal },
	{ "mend", mend },
	{ "longjmp", leave_by_longjmp },
	{ "loop", wait_in_loop },
	{ "overflow", overflow },
	{ "timer", retry_under_timer },
	{ "neighbor", run_beside_hop },
	{ "neighbor-fault", fault_at_hop },
};

int main(int argc, char **argv)
{
	static char alternate[1 << 16];
	long sum = 0;
	rounds = number_argument(argc, argv, 2, 0);
	page = mmap(NULL, STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = sizeof alternate }, NULL);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		for (long round = 0; !strcmp(argv[1], cases[i].name) && goes_on(round, rounds);
		     round++)
			sum += cases[i].run();
	printf("%ld\n", sum);
	return 0;
}

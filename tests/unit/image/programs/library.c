/* One of each thing that an image describes. */
#include <sys/sdt.h>

unsigned short demo_tick_semaphore __attribute__((section(".probes"))); // NOLINT
static volatile int counter;
__thread long first_local = 1, second_local;

void complain(int n) __attribute__((cold, noinline));
int split(int n);

void complain(int n)
{
	counter = n;
}

static __attribute__((noinline)) int scale(int n, int factor)
{
	for (int i = 0; i < n; i++)
		counter += factor;
	return counter;
}

int split(int n)
{
	STAP_PROBE1(demo, tick, n);
	if (n == 7) {
		complain(n);
		complain(n + 1);
	}
	return scale(n, 3) + scale(n + 1, 3);
}

extern int __split_alias(int n) __attribute__((alias("split")));

__asm__(".text; .globl sizeless; .type sizeless, @function\n"
        "sizeless: .cfi_startproc; nop; nop; ret; .cfi_endproc");

/* Prints where a variable lies, counted from the thread pointer. */
int main(void)
{
	return __builtin_printf("%ld", (char *)&second_local - (char *)__builtin_thread_pointer()) <
	       0;
}

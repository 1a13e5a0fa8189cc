/* Plays a thread that reaches probes in the middle of a firing, which signals never make it do. */
#include <stdint.h>
#include <unistd.h>

__attribute__((noinline)) void probed(void)
{
	__asm__ volatile("");
}

/* The flag is the first word of the thread's lane. */
static void set_firing(uint64_t value)
{
	__asm__ volatile("mov %0, %%gs:0" : : "r"(value) : "memory");
}

static void reach_probes(void)
{
	for (int i = 0; i < 5; i++)
		probed();
	getppid();
}

int main(void)
{
	reach_probes();
	set_firing(1);
	reach_probes();
	set_firing(0);
	reach_probes();
	return 0;
}

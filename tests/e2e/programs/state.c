/* state ROUNDS: checks that probes change nothing that a thread can see, with or without a signal
 * that arrives meanwhile. */
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <time.h>

#include "bystander.h"

enum {
	ARITHMETIC_FLAGS = 0x8d5,
	DIRECTION_FLAG = 0x400,
	RAX = 0,
	RCX = 1,
	R11 = 9,
	/* In XSAVE's layout. */
	X87_TAGS = 4,
	X87_REGISTERS = 32,
	XMM_REGISTERS = 160,
	XMM_END = 416,
	FEATURES = 512,
	YMM_HALVES = 576,
	YMM_END = 832,
	X87_SSE_AVX = 7
};

struct state {
	uint64_t general[16], flags, red_zone[16];
	_Alignas(64) uint8_t extended[4096];
};

void round_trip(const struct state *in, struct state *out, void (*site)(void));
void through_return(void), through_usdt(void), through_branch(void), through_pointer(void);
void through_syscall(void);

static struct state in, out;
static timer_t timer;
static volatile bool is_timer_set;

static void scramble(void *bytes, size_t size)
{
	static uint64_t seed = 1;
	for (size_t at = 0; at < size; at += sizeof seed) {
		seed = seed * 6364136223846793005U + 1442695040888963407U;
		memcpy((char *)bytes + at, &seed, sizeof seed);
	}
}

static void invent_state(long round)
{
	scramble(&in, offsetof(struct state, extended));
	in.flags = in.flags >> 32 & (ARITHMETIC_FLAGS | DIRECTION_FLAG);
	in.extended[X87_TAGS] = 0xff;
	in.extended[FEATURES] = __builtin_cpu_supports("avx") ? X87_SSE_AVX : 3;
	for (size_t i = 0; i < 8; i++)
		scramble(in.extended + X87_REGISTERS + 16 * i, 8);
	scramble(in.extended + XMM_REGISTERS, XMM_END - XMM_REGISTERS);
	if (__builtin_cpu_supports("avx"))
		scramble(in.extended + YMM_HALVES, YMM_END - YMM_HALVES);
	if (!is_timer_set) {
		is_timer_set = true;
		timer_settime(timer, 0,
		              &(struct itimerspec){ .it_value.tv_nsec = 20000 + round % 9973 },
		              NULL);
	}
}

static bool is_same(size_t start, size_t end)
{
	return !memcmp(in.extended + start, out.extended + start, end - start);
}

static void check(void (*site)(void))
{
	errno = EDOM;
	round_trip(&in, &out, site);
	require(errno == EDOM, "errno");
	for (int i = 0; i < 15; i++)
		require(out.general[i] == in.general[i] ||
		                (site == through_syscall && (i == RAX || i == RCX || i == R11)),
		        "a general register");
	require((out.flags & (ARITHMETIC_FLAGS | DIRECTION_FLAG)) == in.flags, "the flags");
	/* After the return, the lowest word is no longer safe from a handler. */
	require(!memcmp(in.red_zone + 1, out.red_zone + 1, sizeof in.red_zone - 8), "the red zone");
	require(is_same(X87_REGISTERS, XMM_REGISTERS), "an x87 register");
	require(is_same(XMM_REGISTERS, XMM_END), "an XMM register");
	require(is_same(YMM_HALVES, YMM_END), "a YMM register");
}

static void on_timer(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)info, (void)context;
	is_timer_set = false;
}

int main(int argc, char **argv)
{
	long rounds = number_argument(argc, argv, 1, 0);
	__asm__("fxsave %0" : "=m"(in.extended));
	memset(in.extended + XMM_END, 0, FEATURES - XMM_END);
	handle(SIGALRM, on_timer, 0);
	require(!timer_create(CLOCK_MONOTONIC, NULL, &timer), "timer_create");
	for (long round = 0; goes_on(round, rounds); round++) {
		invent_state(round);
		check(through_return);
		check(through_usdt);
		check(through_branch);
		check(through_pointer);
		check(through_syscall);
	}
	return 0;
}

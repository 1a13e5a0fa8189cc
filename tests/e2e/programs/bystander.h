/* For programs that look at what a signal interrupted, and that a tracer may attach to. */
#pragma once

#include <link.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "common.h"

static inline int holds_address(struct dl_phdr_info *module, size_t size, void *address)
{
	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return 1;
	}
	return 0;
}

static inline bool is_in_a_module(uintptr_t address)
{
	return dl_iterate_phdr(holds_address, (void *)address);
}

static inline greg_t *registers_of(void *context)
{
	return ((ucontext_t *)context)->uc_mcontext.gregs;
}

static inline void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action;
	action.sa_sigaction = handler;
	action.sa_flags = SA_SIGINFO | flags;
	sigemptyset(&action.sa_mask);
	require(!sigaction(signal, &action, NULL), "sigaction");
}

/* Without a limit, a program says that it is ready, and goes on until its input ends. */
static inline bool goes_on(long round, long limit)
{
	struct pollfd input = { 0, POLLIN, 0 };
	if (limit)
		return round < limit;
	if (round == 1) {
		puts("ready");
		fflush(stdout);
	}
	return round == 0 || poll(&input, 1, 0) <= 0;
}

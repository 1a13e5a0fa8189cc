/* Works out what a seccomp program may answer, when only part of a call is known. */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

/* In ascending order of harm. */
enum bpf_answer {
	BPF_ALLOWS,
	BPF_DENIES, /* the call fails */
	BPF_KILLS,  /* or traps, or lets another program decide */
};

struct bpf_call {
	int number;
	uint64_t args[6];
	unsigned unknown_args; /* a bit for each */
};

/* The worst answer for any value of what is unknown, the caller's address included. A malformed
 * program kills. */
enum bpf_answer bpf_worst_answer(const struct sock_filter *program, size_t length,
                                 const struct bpf_call *call);

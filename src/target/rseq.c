#include "target/rseq.h"

#include <linux/rseq.h>
#include <stddef.h>
#include <sys/ptrace.h>

#include "target/control.h"

void rseq_abort(const struct thread *thread, struct cpu_state *cpu)
{
	struct __ptrace_rseq_configuration registered = { 0 };
	struct rseq_cs sequence;
	uint64_t address = 0;
	ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof registered, &registered);
	if (registered.rseq_abi_pointer)
		space_read(thread->space,
		           registered.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &address,
		           sizeof address);
	if (address && space_read(thread->space, address, &sequence, sizeof sequence) &&
	    cpu_pc(cpu) - sequence.start_ip < sequence.post_commit_offset)
		cpu_set_pc(cpu, sequence.abort_ip);
}

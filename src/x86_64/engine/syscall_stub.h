/* The code before and after a syscall instruction. It goes to the runtime's dispatcher. */
#pragma once

#include "base/buffer.h"
#include "x86_64/encode/snippet.h"
#include "x86_64/engine/location.h"

struct syscall_stub {
	uint64_t dispatcher;  /* the address of rt_before_syscall or rt_after_syscall */
	uint64_t instruction; /* the address of the syscall instruction */
	bool keeps_registers; /* other paths lead here, on which RCX and R11 may be live */
	const struct location *return_slot; /* NULL unless the script reads ucaller */
	/* For a known call that only has an entry probe to fire. It runs in the stub, and the
	 * dispatcher is left with all that is unusual. */
	const struct snippet *snippet;
	uint32_t probe;
	uint64_t gate;
};

void syscall_stub_write(struct buffer *pool, const struct syscall_stub *stub);

#include "x86_64/engine/injection.h"

#include <signal.h>
#include <sys/syscall.h>

static void put_syscall(struct buffer *out)
{
	buffer_append(out, "\x0f\x05", SYSCALL_INSTRUCTION_SIZE);
}

/* The mask is at the start of the code. */
static void put_mask_restore(struct buffer *out)
{
	encode_constant(out, RAX, SYS_rt_sigprocmask);
	encode_constant(out, RDI, SIG_SETMASK);
	encode_lea(out, RSI, at_reg(RIP, 0));
	encode_constant(out, RDX, 0);
	encode_constant(out, R10, sizeof(uint64_t));
	put_syscall(out);
}

/* Constants rather than a frame: the thread's own stack may have no room. */
static void put_return(struct buffer *out, struct cpu_state cpu)
{
	if (cpu_will_restart(&cpu)) {
		bool has_block = cpu_syscall_result(&cpu) == RESTART_WITH_BLOCK;
		cpu_set(&cpu, RAX, has_block ? SYS_restart_syscall : cpu_syscall_number(&cpu));
		cpu_set_pc(&cpu, cpu_pc(&cpu) - SYSCALL_INSTRUCTION_SIZE);
	}
	for (enum reg reg = RAX; reg < REG_COUNT; reg++)
		if (REG_BIT(reg) & CALLER_SAVED_REGS)
			encode_constant(out, reg, cpu_get(&cpu, reg));
	encode_jump_far(out, cpu_pc(&cpu));
}

static void put_call(struct buffer *out)
{
	buffer_append(out, "\x9c\x9c\xfc", 3); /* pushf, twice for the alignment; cld */
	encode_call_through(out, in_reg(RAX));
	buffer_put_u8(out, 0x9d); /* popf */
	encode_load(out, R9, in_reg(RAX), 8, false);
}

/* The size is still in its register. An error number is no page's address, so it unmaps nothing. */
static void put_unmap(struct buffer *out)
{
	encode_load(out, RDI, in_reg(RAX), 8, false);
	encode_constant(out, RAX, SYS_munmap);
	put_syscall(out);
}

void injection_code_init(struct injection_code *code, const struct injection *injection,
                         uint64_t address, const struct cpu_state *cpu, uint64_t signal_mask)
{
	struct buffer *out = &code->bytes;
	*code = (struct injection_code){ .start = *cpu };
	buffer_put_u64(out, signal_mask);
	cpu_set_pc(&code->start, address + out->size);
	cpu_forget_syscall(&code->start);
	code->finish = code->start;
	for (unsigned i = 0; i < 6; i++)
		cpu_set_syscall_arg(&code->start, i, injection->args[i]);

	if (injection->function) {
		cpu_set(&code->start, RAX, injection->function);
		cpu_set(&code->start, RCX, injection->args[3]);
		cpu_set(&code->start, RSP, injection->stack_top);
		put_call(out);
		/* Handlers may run once the mask is back, and need the thread's own stack. */
		encode_constant(out, RSP, cpu_sp(cpu));
	} else {
		cpu_set(&code->start, RAX, (uint64_t)injection->number);
		put_syscall(out);
		code->last_syscall_end = address + out->size;
		if (injection->is_tentative)
			put_unmap(out);
	}
	cpu_set_pc(&code->finish, address + out->size);
	put_mask_restore(out);
	if (injection->function)
		code->last_syscall_end = address + out->size;
	put_return(out, *cpu);
}

int64_t injection_result(const struct injection *injection, const struct cpu_state *cpu)
{
	return (int64_t)cpu_get(cpu, injection->function ? R9 : RAX);
}

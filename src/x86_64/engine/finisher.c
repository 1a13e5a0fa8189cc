#include "x86_64/engine/finisher.h"

#include <errno.h>
#include <string.h>

void finisher_init(struct finisher *finisher, uint8_t code[FINISHER_CODE_MAX], uint64_t address,
                   const struct cpu_state *cpu)
{
	static const char call[] = "\x0f\x05"              /* syscall */
				   "\x48\x89\xc1"          /* mov %rax, %rcx */
				   "\x48\x0f\xc9"          /* bswap %rcx */
				   "\x0f\xb6\xc9"          /* movzbl %cl, %ecx: the sign */
				   "\xe3\x05"              /* jrcxz over the next */
				   "\xb8\x00\x00\x00\x00"; /* mov $0, %eax: an error adds nothing */
	static const enum reg changed[] = { RDI, RSI, RDX, R10, R8 };
	struct buffer out = { 0 };
	*finisher = (struct finisher){ .first = address,
		                       .pc = cpu_pc(cpu),
		                       .number = cpu_syscall_number(cpu),
		                       .done = cpu_syscall_result(cpu) };
	for (unsigned i = 0; i < 6; i++)
		finisher->args[i] = cpu_syscall_arg(cpu, i);

	buffer_append(&out, call, sizeof call - 1);
	for (size_t i = 0; i < sizeof changed / sizeof changed[0]; i++)
		encode_constant(&out, changed[i], cpu_get(cpu, changed[i]));
	encode_lea(&out, RAX, at_reg(RAX, (int32_t)finisher->done));
	finisher->last = address + out.size;
	encode_jump_far(&out, finisher->pc);
	memcpy(code, out.bytes, out.size);
	buffer_deinit(&out);
}

void finisher_enter(const struct finisher *finisher, struct cpu_state *cpu)
{
	cpu_set(cpu, RAX, (uint64_t)cpu_syscall_number(cpu));
	cpu_set_pc(cpu, finisher->first);
	cpu_forget_syscall(cpu);
}

void finisher_leave(const struct finisher *finisher, struct cpu_state *cpu)
{
	uint64_t pc = cpu_pc(cpu);
	int64_t result = pc == finisher->first ? -EINTR : cpu_syscall_result(cpu);
	bool has_just_returned =
		pc == finisher->first + SYSCALL_INSTRUCTION_SIZE && cpu_syscall_number(cpu) >= 0;
	bool is_cut =
		pc == finisher->first ||
		(has_just_returned && (result > 0 || result == -EINTR || cpu_will_restart(cpu)));
	if (pc != finisher->last)
		cpu_set_syscall_result(cpu, finisher->done + (result > 0 ? result : 0));
	for (unsigned i = 0; i < 6; i++)
		cpu_set_syscall_arg(cpu, i, finisher->args[i]);
	cpu_set_pc(cpu, finisher->pc);
	cpu->regs.orig_rax = is_cut ? (uint64_t)finisher->number : -1ULL;
}

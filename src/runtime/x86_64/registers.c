/* The program's registers at a firing: uregs[], ucaller, and where a walk begins. */
#include "runtime/engine/engine.h"
#include "runtime/unwind/internal.h"

enum {
	SYSCALL_SIZE = 2,
	NOP_SIZE = 7,
	RED_ZONE_SIZE = 128,
	STACK_POINTER = 4, /* its place in engine.saved */
	USER_CODE_SEGMENT = 0x33,
	USER_DATA_SEGMENT = 0x2b,
	FLAG_INTERRUPTS = 0x200,
	FLAG_OVERFLOW = 0x800
};

/* NULL unless a system call's dispatcher has begun the firing. */
static const struct syscall_frame *syscall_frame_of(const struct context *context)
{
	const struct engine_thread *thread = &context->engine;
	if (thread->frame + FIRING_RETURN_OFFSET != (uint64_t)&thread->syscall_resume)
		return NULL;
	return (const struct syscall_frame *)(context->stack_top - sizeof(uint64_t)) - 1;
}

/* As the kernel shows it: after the instruction, which lies within 2 GiB of its stub. */
static uint64_t syscall_pc(const struct syscall_frame *frame)
{
	uint64_t stub = (uint64_t)frame->resume;
	return stub + (int32_t)(syscall_frame_site(frame) - (uint32_t)stub) + SYSCALL_SIZE;
}

/* One that keeps RCX and R11 says so by the base register of its nop. */
static uint64_t pushed_by_stub(const struct syscall_frame *frame)
{
	return frame->resume[2] & 1 ? RED_ZONE_SIZE + 2 * sizeof(uint64_t) : 0;
}

static uint64_t flags_from(uint64_t ax)
{
	return (ax >> 8 & 0xff) | (ax & 1 ? FLAG_OVERFLOW : 0) | FLAG_INTERRUPTS;
}

static uint64_t at_syscall(const struct context *context, const struct syscall_frame *frame,
                           enum ureg index)
{
	static const uint8_t arguments[] = { UREG_RDI, UREG_RSI, UREG_RDX,
		                             UREG_R10, UREG_R8,  UREG_R9 };
	for (size_t i = 0; i < sizeof arguments; i++)
		if (arguments[i] == index)
			return frame->args[i];
	switch (index) {
	case UREG_R15 ... UREG_RBX:
		return frame->preserved[index];
	case UREG_RAX:
		return frame->number_or_result;
	case UREG_RCX:
	case UREG_RIP:
		return syscall_pc(frame);
	case UREG_RSP:
		return context->engine.saved[STACK_POINTER] + pushed_by_stub(frame);
	default:
		return flags_from(frame->flags);
	}
}

uint64_t rt___uregs(uint32_t index)
{
	struct context *context = current_context();
	if (index == UREG_CS || index == UREG_SS)
		return index == UREG_CS ? USER_CODE_SEGMENT : USER_DATA_SEGMENT;
	if (index == UREG_ERR || index > UREG_RSP)
		return 0;
	if (context->runtime.instant.registers)
		return context->runtime.instant.registers[index];
	if (context->runtime.in_tracer)
		return ask(context, FACT_REGISTER, index)->number;
	const struct syscall_frame *frame = syscall_frame_of(context);
	if (frame)
		return at_syscall(context, frame, index);
	uint64_t value = context->registers.values[index];
	return index == UREG_RFL ? flags_from(value) : value;
}

/* Returns whether the firing is at a system call. */
static bool complete_registers(struct context *context)
{
	const struct syscall_frame *frame =
		context->runtime.in_tracer ? NULL : syscall_frame_of(context);
	for (enum ureg index = 0; frame && index <= UREG_RSP; index++)
		context->registers.values[index] = at_syscall(context, frame, index);
	return frame;
}

void walk_note_thread(struct context *context)
{
	if (context->runtime.layout.unwind_tables_size && !complete_registers(context))
		context->registers = (struct site_registers){ .values[UREG_PC] = PC_OUT_OF_REACH };
}

/* The PC of a system call is like a return address: it may lie beyond the function's end. */
void walk_take_registers(struct walk *walk)
{
	const uint64_t *values = walk->context->registers.values;
	walk->is_exact = !complete_registers(walk->context);
	copy_words(walk->registers, values, UREG_PC + 1);
	walk->pc = values[UREG_PC];
	walk->sp = values[UREG_SP];
}

/* If the script reads ucaller, the stub has a second nop after the one that names the site. */
static uint64_t return_slot_at(const struct context *context, const struct syscall_frame *frame)
{
	int32_t place;
	__builtin_memcpy(&place, frame->resume + 2 * (size_t)NOP_SIZE - sizeof place, sizeof place);
	if (place == CALLER_UNKNOWN)
		return 0;
	return at_syscall(context, frame, place & CALLER_FROM_FRAME_POINTER ? UREG_RBP : UREG_RSP) +
	       (place & ~CALLER_FROM_FRAME_POINTER);
}

static OUT_OF_LINE uint64_t walk_to_caller(struct context *context)
{
	struct walk walk;
	walk_begin(&walk, context);
	bool has_callee = walk_next(&walk);
	return has_callee && walk_next(&walk) ? walk.pc : 0;
}

uint64_t rt_ucaller(void)
{
	struct context *context = current_context();
	if (context->runtime.instant.registers)
		return walk_to_caller(context);
	if (context->runtime.in_tracer)
		return 0;
	const struct syscall_frame *frame = syscall_frame_of(context);
	uint64_t slot = frame ? return_slot_at(context, frame) : context->registers.return_slot;
	uint64_t caller;
	return slot && target_read(context, &caller, slot, sizeof caller) ? caller : 0;
}

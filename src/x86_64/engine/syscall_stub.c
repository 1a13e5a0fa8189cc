#include "x86_64/engine/syscall_stub.h"

#include "base/alloc.h"
#include "x86_64/engine/cpu.h"
#include "x86_64/engine/pieces.h"

/* The syscall instruction destroys both, so they can hold these without a stack. */
#define KEPT_RAX R11
#define KEPT_FLAGS RCX

/* A nop, whose displacement and base register the runtime reads. */
static void write_note(struct buffer *pool, uint32_t note, enum reg base)
{
	buffer_append(pool, "\x0f\x1f", 2);
	buffer_put_u8(pool, 0x80 | base);
	buffer_put_u32(pool, note);
}

static int32_t caller_note(const struct location *slot)
{
	if (slot->kind != LOCATION_MEMORY)
		return CALLER_UNKNOWN;
	return (int32_t)slot->value | (slot->base == RBP ? CALLER_FROM_FRAME_POINTER : 0);
}

static void call_dispatcher(struct buffer *pool, const struct syscall_stub *stub)
{
	if (stub->keeps_registers) {
		try_stack(pool, RED_ZONE_SIZE + 16);
		encode_lea(pool, RSP, at_reg(RSP, -RED_ZONE_SIZE));
		encode_push(pool, RCX);
		encode_push(pool, R11);
	}
	encode_constant(pool, RCX, stub->dispatcher);
	encode_lea(pool, R11, at_reg(RIP, 0));
	size_t resume = pool->size;
	encode_jump_through(pool, in_reg(RCX));
	encode_aim_here(pool, resume);
	write_note(pool, (uint32_t)stub->instruction, stub->keeps_registers ? RCX : RAX);
	if (stub->return_slot)
		write_note(pool, (uint32_t)caller_note(stub->return_slot), RAX);
	if (stub->keeps_registers) {
		encode_pop(pool, R11);
		encode_pop(pool, RCX);
		encode_lea(pool, RSP, at_reg(RSP, RED_ZONE_SIZE));
	}
}

static void fill_context(struct buffer *pool, const struct syscall_stub *stub)
{
	static const enum reg arguments[] = { RDI, RSI, RDX, R10, R8, R9 };
	for (size_t i = 0; i < PROBE_ARGS_MAX; i++) {
		struct operand slot = at_gs(GS_CONTEXT(args) + 8 * (int32_t)i);
		if (!(stub->snippet->used_arguments >> i & 1))
			continue;
		if (i < ARRAY_LENGTH(arguments))
			encode_store(pool, slot, arguments[i], 8);
		else
			encode_store_constant(pool, slot, 0, 8);
	}
	if (stub->snippet->reads_probe)
		encode_store_constant(pool, at_gs(GS_CONTEXT(probe)), (int32_t)stub->probe, 4);
}

static size_t jump_if_set(struct buffer *pool, int32_t offset, int size)
{
	encode_compare_constant(pool, at_gs(offset), 0, size);
	return encode_jump_if(pool, CC_NE);
}

static void end_firing(struct buffer *pool, const struct snippet *snippet)
{
	transfer_registers(pool, snippet->clobbered, false);
	encode_store_constant(pool, at_gs(GS_LANE(firing)), 0, 8);
}

static void restore_flags_and_rax(struct buffer *pool)
{
	encode_load(pool, RAX, in_reg(KEPT_FLAGS), 4, false);
	encode_flags_from_ax(pool);
	encode_load(pool, RAX, in_reg(KEPT_RAX), 8, false);
}

/* Falls out if the dispatcher must do the firing. Returns the jump that is taken otherwise. */
static size_t try_snippet(struct buffer *pool, const struct syscall_stub *stub)
{
	const struct snippet *snippet = stub->snippet;
	encode_load(pool, KEPT_RAX, in_reg(RAX), 8, false);
	encode_flags_to_ax(pool);
	encode_load(pool, KEPT_FLAGS, in_reg(RAX), 4, false);
	size_t closed = jump_if_closed(pool, stub->gate, false);
	size_t reentered = jump_if_set(pool, GS_LANE(firing), 8);
	size_t muted = jump_if_set(pool, GS_CONTEXT(engine.is_muted), 4);

	encode_store_constant(pool, at_gs(GS_LANE(firing)), FIRING_INLINE, 8);
	fill_context(pool, stub);
	transfer_registers(pool, snippet->clobbered, true);
	size_t start = pool->size;
	buffer_append(pool, snippet->bytes, snippet->size);
	end_firing(pool, snippet);
	restore_flags_and_rax(pool);
	size_t done = encode_jump(pool);

	for (size_t i = 0; i < snippet->exit_count; i++)
		encode_aim_here(pool, start + snippet->exits[i]);
	if (snippet->exit_count)
		end_firing(pool, snippet);
	encode_aim_here(pool, closed);
	encode_aim_here(pool, reentered);
	encode_aim_here(pool, muted);
	restore_flags_and_rax(pool);
	return done;
}

void syscall_stub_write(struct buffer *pool, const struct syscall_stub *stub)
{
	size_t done = stub->snippet ? try_snippet(pool, stub) : 0;
	call_dispatcher(pool, stub);
	if (stub->snippet)
		encode_aim_here(pool, done);
}

#include "x86_64/engine/routine.h"

#include "abi/hook.h"
#include "base/alloc.h"
#include "x86_64/engine/cpu.h"
#include "x86_64/engine/pieces.h"

/* The thread's stack inside a routine, from the stack pointer up. The red zone comes next, after
 * the datum if there is one. */
enum {
	SLOT_FLAGS = 0,
	SLOT_RAX = 8,
	SLOT_RETURN = 16,
	SLOT_PROBE = 24,
	SLOT_DATUM = 32
};

_Static_assert(SLOT_RETURN == FIRING_RETURN_OFFSET, "the supervisor redirects the return");

enum {
	ADD_TO_REGISTER = 0x03,
	INCREMENT = 0xff
};

bool routine_needs_datum(const struct routine_spec *spec)
{
	for (int i = 0; i < PROBE_ARGS_MAX; i++)
		if (spec->used_arguments >> i & 1 && spec->args[i].kind == LOCATION_DATUM)
			return true;
	return false;
}

static int32_t red_zone_of(bool lacks_red_zone)
{
	return lacks_red_zone ? 0 : RED_ZONE_SIZE;
}

static int32_t pushed_by_stub(bool has_datum, bool lacks_red_zone)
{
	return red_zone_of(lacks_red_zone) + (has_datum ? 16 : 8);
}

/* Where the program's value of a register other than RSP is. */
static struct operand program_register(enum reg reg)
{
	return reg == RAX ? at_reg(RSP, SLOT_RAX) : in_reg(reg);
}

static void add_to_rax(struct buffer *out, struct operand term)
{
	encode_modrm(out, ADD_TO_REGISTER, 8, RAX, term, 0, 0);
}

static void load_address(struct buffer *out, const struct location *arg, int32_t depth)
{
	encode_constant(out, RAX, (uint64_t)arg->value + (arg->base == RSP ? depth : 0));
	if (arg->base != NO_REG)
		add_to_rax(out, program_register(arg->base));
	for (int i = 0; arg->index != NO_REG && i < arg->scale; i++)
		add_to_rax(out, program_register(arg->index));
	/* The first word of a thread's control block is its own address. */
	if (arg->is_thread_local)
		add_to_rax(out, (struct operand){ true, NO_REG, NO_REG, 1, SEGMENT_FS, 0 });
}

static void load_register(struct buffer *out, const struct location *arg, int32_t depth)
{
	struct operand source = in_reg(RAX);
	if (arg->kind == LOCATION_VECTOR) {
		buffer_put_u8(out, 0x66); /* movq */
		encode_modrm(out, 0x0f7e, 8, arg->base, in_reg(RAX), 0, 0);
	} else if (arg->kind == LOCATION_HIGH_BYTE) {
		encode_load(out, RAX, program_register(arg->base), 4, false);
		buffer_append(out, "\x88\xe0", 2); /* mov %ah, %al */
	} else if (arg->base == RSP) {
		encode_lea(out, RAX, at_reg(RSP, depth));
	} else {
		source = program_register(arg->base);
	}
	encode_load(out, RAX, source, arg->size, arg->is_signed);
}

/* Only RAX is free. `depth` is the distance to the program's stack pointer. */
static void load_argument(struct buffer *out, const struct location *arg, int32_t depth)
{
	switch ((enum location_kind)arg->kind) {
	case LOCATION_CONSTANT:
		encode_constant(out, RAX, (uint64_t)arg->value);
		break;
	case LOCATION_REGISTER:
	case LOCATION_HIGH_BYTE:
	case LOCATION_VECTOR:
		load_register(out, arg, depth);
		break;
	case LOCATION_FRAME:
		encode_load(out, RAX, at_reg(RSP, depth + (int32_t)arg->value), arg->size,
		            arg->is_signed);
		break;
	case LOCATION_MEMORY:
		load_address(out, arg, depth);
		break;
	case LOCATION_DATUM:
		encode_load(out, RAX, at_reg(RSP, SLOT_DATUM), 8, false);
		break;
	}
}

static void store_location(struct buffer *out, struct operand to, const struct location *from,
                           int32_t depth)
{
	bool is_at_hand = from->kind == LOCATION_REGISTER && from->size == 8 && from->base != RAX &&
	                  from->base != RSP;
	if (!is_at_hand)
		load_argument(out, from, depth);
	encode_store(out, to, is_at_hand ? from->base : RAX, 8);
}

static struct location location_of_register(const struct routine_spec *spec, enum ureg index,
                                            int32_t depth)
{
	static const uint8_t general[] = {
		[UREG_R15] = R15, [UREG_R14] = R14, [UREG_R13] = R13, [UREG_R12] = R12,
		[UREG_RBP] = RBP, [UREG_RBX] = RBX, [UREG_R11] = R11, [UREG_R10] = R10,
		[UREG_R9] = R9,   [UREG_R8] = R8,   [UREG_RAX] = RAX, [UREG_RCX] = RCX,
		[UREG_RDX] = RDX, [UREG_RSI] = RSI, [UREG_RDI] = RDI, [UREG_RSP] = RSP,
	};
	if (index == UREG_RIP)
		return (struct location){ .kind = LOCATION_CONSTANT, .value = (int64_t)spec->pc };
	if (index == UREG_RFL)
		return (struct location){ .kind = LOCATION_FRAME,
			                  .size = 2,
			                  .value = SLOT_FLAGS - depth };
	return (struct location){ .kind = LOCATION_REGISTER, .size = 8, .base = general[index] };
}

static void fill_registers(struct buffer *out, const struct routine_spec *spec, int32_t depth)
{
	for (enum ureg index = 0; index <= UREG_RSP; index++) {
		if (!(spec->used_registers & UREG_BIT(index)))
			continue;
		const struct location location = location_of_register(spec, index, depth);
		store_location(out, at_gs(GS_CONTEXT(registers.values) + 8 * (int32_t)index),
		               &location, depth);
	}
	if (spec->uses_caller)
		store_location(out, at_gs(GS_CONTEXT(registers.return_slot)), &spec->return_slot,
		               depth);
}

/* From the stack pointer inside a routine to the program's. */
static int32_t depth_of(const struct routine_spec *spec)
{
	return SLOT_PROBE + pushed_by_stub(routine_needs_datum(spec), spec->lacks_red_zone);
}

/* `stub` is NULL in a routine, which finds the datum and the probe on the stack. */
static void fill_arguments(struct buffer *out, const struct routine_spec *spec, uint32_t used,
                           const struct stub *stub)
{
	for (int i = 0; i < PROBE_ARGS_MAX; i++) {
		struct operand slot = at_gs(GS_CONTEXT(args) + 8 * i);
		if (!(used >> i & 1))
			continue;
		if (stub && spec->args[i].kind == LOCATION_DATUM)
			encode_store_constant(out, slot, stub->datum, 8);
		else
			store_location(out, slot, &spec->args[i], depth_of(spec));
	}
}

static void fill_probe(struct buffer *out, const struct stub *stub)
{
	if (stub) {
		encode_store_constant(out, at_gs(GS_CONTEXT(probe)), (int32_t)stub->probe, 4);
		return;
	}
	encode_load(out, RAX, at_reg(RSP, SLOT_PROBE), 4, false);
	encode_store(out, at_gs(GS_CONTEXT(probe)), RAX, 4);
}

static size_t jump_if_descendant_is(struct buffer *out, bool is_descendant)
{
	encode_compare_constant(out, at_gs(GS_CONTEXT(engine.is_descendant)), 0, 4);
	return encode_jump_if(out, is_descendant ? CC_NE : CC_E);
}

static void call_function(struct buffer *out, const struct routine_spec *spec)
{
	encode_constant(out, RAX, spec->function);
	if (spec->descendant_function && spec->descendant_function != spec->function) {
		size_t chosen = jump_if_descendant_is(out, false);
		encode_constant(out, RAX, spec->descendant_function);
		encode_aim_here(out, chosen);
	}
	encode_call_through(out, in_reg(RAX));
}

static void write_firing(struct buffer *out, const struct routine_spec *spec)
{
	encode_store(out, at_gs(GS_CONTEXT(engine.frame)), RSP, 8);
	encode_store_constant(out, at_gs(GS_LANE(firing)), FIRING_STARTED, 8);
	fill_arguments(out, spec, spec->used_arguments, NULL);
	fill_registers(out, spec, depth_of(spec));
	fill_probe(out, NULL);
	transfer_registers(out, spec->clobbered, true);
	encode_load(out, RSP, at_gs(GS_CONTEXT(stack_top)), 8, false);
	call_function(out, spec);
	encode_load(out, RSP, at_gs(GS_CONTEXT(engine.frame)), 8, false);
	transfer_registers(out, spec->clobbered, false);
	encode_store_constant(out, at_gs(GS_LANE(firing)), 0, 8);
}

/* The branches that pass a firing by. */
struct bypass {
	size_t closed, unwanted, reentered;
};

static struct bypass write_tests(struct buffer *out, const struct routine_spec *spec)
{
	struct bypass bypass = { .closed = jump_if_closed(out, spec->gate, spec->ignores_stop) };
	if (!spec->function || !spec->descendant_function)
		bypass.unwanted = jump_if_descendant_is(out, spec->function);
	encode_compare_constant(out, at_gs(GS_LANE(firing)), 0, 8);
	bypass.reentered = encode_jump_if(out, CC_NE);
	return bypass;
}

static void end_bypass(struct buffer *out, struct bypass bypass)
{
	encode_aim_here(out, bypass.closed);
	if (bypass.unwanted)
		encode_aim_here(out, bypass.unwanted);
}

static void count_reentry(struct buffer *out, size_t branch, size_t leave)
{
	encode_aim_here(out, branch);
	encode_modrm(out, INCREMENT, 8, 0, at_gs(GS_LANE(reentered)), 0, 0);
	encode_aim(out, encode_jump(out), (int64_t)leave);
}

static void leave_snippet(struct buffer *out, const struct snippet *snippet)
{
	transfer_registers(out, snippet->clobbered, false);
	encode_store_constant(out, at_gs(GS_LANE(firing)), 0, 8);
}

/* Returns the place of the snippet's first byte. */
static size_t write_snippet(struct buffer *out, const struct routine_spec *spec,
                            const struct stub *stub)
{
	const struct snippet *snippet = spec->snippet;
	encode_store_constant(out, at_gs(GS_LANE(firing)), FIRING_INLINE, 8);
	fill_arguments(out, spec, snippet->used_arguments, stub);
	if (snippet->reads_probe)
		fill_probe(out, stub);
	transfer_registers(out, snippet->clobbered, true);
	size_t start = out->size;
	buffer_append(out, snippet->bytes, snippet->size);
	leave_snippet(out, snippet);
	return start;
}

static void receive_exits(struct buffer *out, const struct snippet *snippet, size_t start)
{
	for (size_t i = 0; i < snippet->exit_count; i++)
		encode_aim_here(out, start + snippet->exits[i]);
	leave_snippet(out, snippet);
}

size_t routine_write(struct buffer *pool, const struct routine_spec *spec)
{
	enum {
		ALIGNMENT = 64,
		INT3 = 0xcc
	};
	buffer_fill(pool, INT3, -pool->size % ALIGNMENT);
	size_t start = pool->size, snippet = 0;

	encode_push(pool, RAX);
	encode_flags_to_ax(pool);
	encode_push(pool, RAX);
	struct bypass bypass = write_tests(pool, spec);
	if (spec->snippet)
		snippet = write_snippet(pool, spec, NULL);
	else
		write_firing(pool, spec);

	size_t leave = pool->size;
	end_bypass(pool, bypass);
	encode_pop(pool, RAX);
	encode_flags_from_ax(pool);
	encode_pop(pool, RAX);
	encode_ret(pool);

	count_reentry(pool, bypass.reentered, leave);
	if (spec->snippet && spec->snippet->exit_count) {
		receive_exits(pool, spec->snippet, snippet);
		write_firing(pool, spec);
		encode_aim(pool, encode_jump(pool), (int64_t)leave);
	}
	return start;
}

static void call_routine(struct buffer *pool, const struct stub *stub)
{
	if (stub->has_datum)
		encode_push_constant(pool, stub->datum);
	encode_push_constant(pool, (int32_t)stub->probe);
	encode_aim(pool, encode_call(pool), (int64_t)stub->routine);
}

void stub_write(struct buffer *pool, const struct stub *stub)
{
	int32_t pushed = pushed_by_stub(stub->has_datum, stub->lacks_red_zone);
	try_stack(pool, SLOT_PROBE + pushed);
	if (!stub->lacks_red_zone)
		encode_lea(pool, RSP, at_reg(RSP, -RED_ZONE_SIZE));
	call_routine(pool, stub);
	encode_lea(pool, RSP, at_reg(RSP, pushed));
}

static void restore_flags_and_rax(struct buffer *pool)
{
	encode_load(pool, RAX, at_reg(RSP, SLOT_FLAGS), 4, false);
	encode_flags_from_ax(pool);
	encode_load(pool, RAX, at_reg(RSP, SLOT_RAX), 8, false);
}

/* Its frame is a routine's, less the return address, the probe and the datum, whose slots stay
 * empty. */
struct stub_tail inline_stub_write(struct buffer *pool, const struct routine_spec *spec,
                                   const struct stub *stub)
{
	struct stub_tail tail = { .spec = spec, .stub = stub };
	int32_t depth = depth_of(spec);
	try_stack(pool, depth);
	encode_lea(pool, RSP, at_reg(RSP, -depth));
	encode_store(pool, at_reg(RSP, SLOT_RAX), RAX, 8);
	encode_flags_to_ax(pool);
	encode_store(pool, at_reg(RSP, SLOT_FLAGS), RAX, 4);
	struct bypass bypass = write_tests(pool, spec);
	tail.reentered = bypass.reentered;
	tail.snippet = write_snippet(pool, spec, stub);
	tail.leave = pool->size;
	end_bypass(pool, bypass);
	restore_flags_and_rax(pool);
	tail.last = pool->size;
	encode_lea(pool, RSP, at_reg(RSP, depth));
	return tail;
}

/* It comes back to the stub's last instruction, since the supervisor takes a jump back to one of
 * the program's for a loop. */
void stub_tail_write(struct buffer *pool, const struct stub_tail *tail)
{
	const struct snippet *snippet = tail->spec->snippet;
	int32_t depth = depth_of(tail->spec);
	count_reentry(pool, tail->reentered, tail->leave);
	if (!snippet->exit_count)
		return;
	receive_exits(pool, snippet, tail->snippet);
	restore_flags_and_rax(pool);
	encode_lea(pool, RSP, at_reg(RSP, depth - red_zone_of(tail->stub->lacks_red_zone)));
	call_routine(pool, tail->stub);
	encode_lea(pool, RSP, at_reg(RSP, -SLOT_PROBE));
	encode_aim(pool, encode_jump(pool), (int64_t)tail->last);
}

void hook_stub_write(struct buffer *pool, uint64_t entry, uint64_t handler, uint64_t site)
{
	try_stack(pool, RED_ZONE_SIZE + 24);
	encode_lea(pool, RSP, at_reg(RSP, -RED_ZONE_SIZE));
	encode_push_constant(pool, HOOK_MARK);
	encode_push_constant(pool, 0);
	encode_push(pool, RAX);
	encode_lea(pool, RAX, at_reg(RIP, 0));
	size_t resume = pool->size;
	encode_store(pool, at_reg(RSP, 8), RAX, 8);
	encode_constant(pool, RAX, handler);
	encode_jump_far(pool, entry);
	buffer_put_u64(pool, site);
	encode_aim_here(pool, resume);
}

size_t return_stub_write(struct buffer *pool, uint64_t function)
{
	static const enum reg saved[] = { RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11 };
	const int32_t depth = 8 * (ARRAY_LENGTH(saved) + 1);
	for (size_t i = 0; i < ARRAY_LENGTH(saved); i++)
		encode_push(pool, saved[i]);
	encode_flags_to_ax(pool);
	encode_push(pool, RAX);
	encode_lea(pool, RDI, at_reg(RSP, depth));
	encode_lea(pool, RSI, at_reg(RIP, 0));
	size_t place = pool->size;
	encode_constant(pool, RAX, function);
	encode_call_through(pool, in_reg(RAX));
	encode_pop(pool, RAX);
	encode_flags_from_ax(pool);
	for (size_t i = ARRAY_LENGTH(saved); i-- > 0;)
		encode_pop(pool, saved[i]);
	/* A detach could send the thread from the copy of the `ret` back to the original. */
	encode_ret(pool);
	return place;
}

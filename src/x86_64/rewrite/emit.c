/* Taken instructions go into the pool in the order of their addresses, each as
 *
 *     door:   stubs for the system call before it
 *     outer:  entry stubs            where calls and branches arrive
 *     inner:  other stubs            where the function's own loops arrive
 *             the instruction
 *             a jump back, unless the next instruction is taken too */
#include "x86_64/rewrite/emit.h"

#include <string.h>

#include "image/sorted.h"

enum {
	RED_ZONE = 128,
	DOOR_ALIGNMENT = 16,
	INT3 = 0xcc,
	OPCODE_CMP = 0x3b,
	OPCODE_LOAD = 0x8b,
	OPCODE_CMOV = 0x0f40,
	OPCODE_GROUP5 = 0xff,
	GROUP5_JUMP = 4,
	GROUP5_PUSH = 6,
};

enum stage {
	STAGE_ALONE,
	STAGE_HOP,
	STAGE_SHORT_DOOR,
	STAGE_PUN
};

struct copy {
	uint64_t address;
	struct instruction *instruction;
	const struct hook *hooks;
	size_t hook_count;
	size_t door, outer, inner;
};

/* A field that ends at `handle` in the pool, and is filled when all code is there. */
struct pending_jump {
	size_t handle;
	const struct instruction *original;
};

struct pending_constant {
	size_t handle;
	uint64_t address;
};

struct emitter {
	struct layout *layout;
	struct draft *draft;
	struct buffer *pool;
	VEC(struct copy) copies;
	VEC(struct pending_jump) jumps;
	VEC(struct pending_constant) constants;
};

static const struct copy *copy_at(const struct emitter *emitter, uint64_t address)
{
	size_t below = vec_count_up_to(&emitter->copies, address);
	const struct copy *copy = below ? &emitter->copies.items[below - 1] : NULL;
	return copy && copy->address == address ? copy : NULL;
}

/* Aims the last 4 bytes of the pool at the module. */
static void aim_at_module(struct emitter *emitter, uint64_t address)
{
	size_t end = emitter->pool->size;
	vec_push(&emitter->draft->fixups, { end - 4, end, address });
}

/* Emits an instruction whose operand in memory holds an address of the module. */
static void emit_with_constant(struct emitter *emitter, uint32_t opcode, int size, unsigned reg,
                               uint64_t address)
{
	encode_modrm(emitter->pool, opcode, size, reg, at_reg(RIP, 0), 0, 0);
	vec_push(&emitter->constants, { emitter->pool->size, address });
}

/* The next instruction of the pool sees the registers as the one at `address` would. */
static void stand_for(struct emitter *emitter, uint64_t address)
{
	vec_push(&emitter->draft->to_original, { emitter->pool->size, address });
}

static void emit_jump_back(struct emitter *emitter, uint64_t address)
{
	stand_for(emitter, address);
	encode_jump(emitter->pool);
	aim_at_module(emitter, address);
}

static void emit_jump_like(struct emitter *emitter, const struct instruction *original)
{
	vec_push(&emitter->jumps, { encode_jump(emitter->pool), original });
}

static void emit_stub(struct emitter *emitter, const struct hook *hook, uint64_t next)
{
	struct patch_place place = { hook->site, hook->is_shared };
	stand_for(emitter, next);
	emitter->draft->write_stub(emitter->draft->context, &place, emitter->pool);
}

static void emit_stubs(struct emitter *emitter, const struct copy *copy, enum patch_site_kind kind)
{
	for (size_t i = 0; i < copy->hook_count; i++)
		if (copy->hooks[i].site->kind == kind)
			emit_stub(emitter, &copy->hooks[i], copy->address);
}

static void emit_verbatim(struct emitter *emitter, const struct instruction *instruction)
{
	size_t start = emitter->pool->size;
	stand_for(emitter, instruction->address);
	buffer_append(emitter->pool, bytes_of(instruction), instruction->length);
	if (instruction->relative_size)
		vec_push(&emitter->draft->fixups, { start + instruction->relative_at,
		                                    emitter->pool->size, instruction->target });
}

static bool leaves_by_branch(const struct hook *hook)
{
	return hook->site->kind == PATCH_EXIT && !body_holds(hook->body, hook->instruction->target);
}

static void emit_branch(struct emitter *emitter, const struct copy *copy)
{
	const struct instruction *branch = copy->instruction;
	struct buffer *pool = emitter->pool;
	bool has_stubs = false;
	for (size_t i = 0; i < copy->hook_count; i++)
		has_stubs |= leaves_by_branch(&copy->hooks[i]);
	stand_for(emitter, branch->address);
	size_t not_taken;
	if (branch->traits & IS_COUNTING_BRANCH) {
		buffer_append(pool, bytes_of(branch), branch->length - 1);
		buffer_put_u8(pool, JUMP_SIZE);
		not_taken = encode_jump(pool);
	} else if (has_stubs) {
		not_taken = encode_jump_if(pool, branch->condition ^ 1);
	} else {
		vec_push(&emitter->jumps, { encode_jump_if(pool, branch->condition), branch });
		return;
	}
	for (size_t i = 0; i < copy->hook_count; i++)
		if (leaves_by_branch(&copy->hooks[i]))
			emit_stub(emitter, &copy->hooks[i], branch->target);
	emit_jump_like(emitter, branch);
	encode_aim_here(pool, not_taken);
}

/* Emits an instruction with the operand of an indirect jump or call, `pushed` bytes further down
 * the stack. */
static void emit_with_operand(struct emitter *emitter, uint32_t opcode, unsigned reg,
                              const struct instruction *original, int pushed)
{
	struct operand operand = destination_of(original);
	if (operand.is_memory && operand.base == RSP)
		operand.displacement += pushed;
	encode_modrm(emitter->pool, opcode, 8, reg, operand, 0, 0);
	if (operand.base == RIP)
		aim_at_module(emitter, original->target);
}

/* The callee returns to the original address, so unwinders and longjmp see nothing new. */
static void emit_call(struct emitter *emitter, const struct instruction *call)
{
	stand_for(emitter, call->address);
	emit_with_constant(emitter, OPCODE_GROUP5, 4, GROUP5_PUSH, instruction_end(call));
	if (call->flow == FLOW_CALL)
		emit_jump_like(emitter, call);
	else
		emit_with_operand(emitter, OPCODE_GROUP5, GROUP5_JUMP, call, 8);
}

/* If reading a jump's operand faults, it must do so before any register is changed. A cmov whose
 * condition is false reads memory and does nothing else. */
static void emit_trial_read(struct emitter *emitter, const struct instruction *jump)
{
	size_t on_overflow = encode_jump_if(emitter->pool, CC_O);
	stand_for(emitter, jump->address);
	emit_with_operand(emitter, OPCODE_CMOV | CC_O, RAX, jump, 0);
	size_t done = encode_jump(emitter->pool);
	encode_aim_here(emitter->pool, on_overflow);
	stand_for(emitter, jump->address);
	emit_with_operand(emitter, OPCODE_CMOV | CC_NO, RAX, jump, 0);
	encode_aim_here(emitter->pool, done);
}

static void emit_restore(struct buffer *pool)
{
	encode_flags_from_ax(pool);
	encode_pop(pool, RAX);
	encode_pop(pool, RCX);
	encode_lea(pool, RSP, at_reg(RSP, RED_ZONE));
}

/* Runs the stub unless the jump stays in the function. A jump to the entry is a call anew. */
static void emit_indirect_exit(struct emitter *emitter, const struct hook *hook)
{
	struct buffer *pool = emitter->pool;
	const struct body *body = hook->body;
	/* A full stack must fault while the registers are the program's. */
	stand_for(emitter, hook->address);
	encode_store_constant(pool, at_reg(RSP, -RED_ZONE - 16), 0, 1);
	if (destination_of(hook->instruction).is_memory)
		emit_trial_read(emitter, hook->instruction);
	encode_lea(pool, RSP, at_reg(RSP, -RED_ZONE));
	encode_push(pool, RCX);
	emit_with_operand(emitter, OPCODE_LOAD, RCX, hook->instruction, RED_ZONE + 8);
	encode_push(pool, RAX);
	encode_flags_to_ax(pool);
	VEC(size_t) to_inside = { 0 };
	for (size_t i = 0; i < body->parts.count; i++) {
		struct image_range part = body->parts.items[i];
		emit_with_constant(emitter, OPCODE_CMP, 8, RCX,
		                   i == 0 ? body->entry->address + 1 : part.start);
		size_t below = encode_jump_if(pool, CC_B);
		emit_with_constant(emitter, OPCODE_CMP, 8, RCX, part.end);
		vec_push(&to_inside, encode_jump_if(pool, CC_B));
		encode_aim_here(pool, below);
	}
	emit_restore(pool);
	emit_stub(emitter, hook, hook->address);
	size_t done = encode_jump(pool);
	vec_for_each(handle, &to_inside)
		encode_aim_here(pool, *handle);
	vec_deinit(&to_inside);
	emit_restore(pool);
	encode_aim_here(pool, done);
}

static void emit_exits_before(struct emitter *emitter, const struct copy *copy)
{
	enum flow flow =
		is_indirect_jump(copy->instruction) ? FLOW_JUMP_INDIRECT : copy->instruction->flow;
	if (flow == FLOW_RETURN || flow == FLOW_JUMP)
		emit_stubs(emitter, copy, PATCH_EXIT);
	for (size_t i = 0; flow == FLOW_JUMP_INDIRECT && i < copy->hook_count; i++)
		if (copy->hooks[i].site->kind == PATCH_EXIT)
			emit_indirect_exit(emitter, &copy->hooks[i]);
}

/* Returns whether control runs on in the pool. */
static bool emit_instruction(struct emitter *emitter, const struct copy *copy)
{
	const struct instruction *instruction = copy->instruction;
	if (stays_in_place(instruction)) {
		emit_jump_back(emitter, instruction->address);
		return false;
	}
	switch (instruction->flow) {
	case FLOW_CALL:
	case FLOW_CALL_INDIRECT:
		emit_call(emitter, instruction);
		return false;
	case FLOW_JUMP:
		stand_for(emitter, instruction->address);
		emit_jump_like(emitter, instruction);
		return false;
	case FLOW_BRANCH:
		emit_branch(emitter, copy);
		return true;
	default:
		emit_verbatim(emitter, instruction);
		return falls_through(instruction);
	}
}

static bool emit_copy(struct emitter *emitter, struct copy *copy)
{
	copy->door = emitter->pool->size;
	emit_stubs(emitter, copy, PATCH_AFTER_SYSCALL);
	copy->outer = emitter->pool->size;
	emit_stubs(emitter, copy, PATCH_ENTRY);
	copy->inner = emitter->pool->size;
	emit_stubs(emitter, copy, PATCH_BEFORE);
	emit_exits_before(emitter, copy);
	if (!emit_instruction(emitter, copy))
		return false;
	for (size_t i = 0; i < copy->hook_count; i++)
		if (copy->hooks[i].site->kind == PATCH_EXIT &&
		    copy->hooks[i].body->last == copy->instruction)
			emit_stub(emitter, &copy->hooks[i], instruction_end(copy->instruction));
	return true;
}

static void align_pool(struct buffer *pool, size_t unit)
{
	buffer_fill(pool, INT3, align_up(pool->size, unit) - pool->size);
}

static void emit_copies(struct emitter *emitter)
{
	bool runs_on = false;
	vec_for_each(copy, &emitter->copies) {
		if (!runs_on)
			align_pool(emitter->pool, DOOR_ALIGNMENT);
		runs_on = emit_copy(emitter, copy);
		uint64_t next = instruction_end(copy->instruction);
		if (runs_on && !copy_at(emitter, next)) {
			emit_jump_back(emitter, next);
			runs_on = false;
		}
		if (!layout_has_door(emitter->layout, copy->instruction) &&
		    !stays_in_place(copy->instruction))
			vec_push(&emitter->draft->to_pool, { copy->address, copy->outer });
	}
}

static bool loops_to(const struct copy *copy, const struct instruction *jump)
{
	for (size_t i = 0; copy && is_direct_jump(jump) && i < copy->hook_count; i++) {
		const struct hook *hook = &copy->hooks[i];
		if (hook->site->kind == PATCH_ENTRY && body_holds(hook->body, jump->address) &&
		    (jump->target == hook->address || jump->target == hook->body->address))
			return true;
	}
	return false;
}

/* Where in the pool a direct jump or call leads; false if it leads to the module. */
static bool find_destination(const struct emitter *emitter, const struct instruction *jump,
                             size_t *offset)
{
	enum {
		ENDBR_SIZE = 4
	};
	const struct copy *copy = copy_at(emitter, jump->target);
	const struct copy *entry = copy ? copy : copy_at(emitter, jump->target + ENDBR_SIZE);
	if (loops_to(entry, jump))
		*offset = entry->inner;
	else if (copy)
		*offset = copy->outer;
	else
		return false;
	return true;
}

static void resolve_pending(struct emitter *emitter)
{
	struct buffer *pool = emitter->pool;
	vec_for_each(jump, &emitter->jumps) {
		size_t offset;
		if (find_destination(emitter, jump->original, &offset))
			encode_aim(pool, jump->handle, offset);
		else
			vec_push(&emitter->draft->fixups,
			         { jump->handle - 4, jump->handle, jump->original->target });
	}
	vec_for_each(constant, &emitter->constants) {
		align_pool(pool, sizeof(uint64_t));
		encode_aim_here(pool, constant->handle);
		vec_push(&emitter->draft->fixups, { pool->size, 0, constant->address });
		buffer_put_u64(pool, 0);
	}
}

static void add_write(struct emitter *emitter, struct draft_write write)
{
	memcpy(write.write.original, layout_original(emitter->layout, write.write.address),
	       write.write.size);
	vec_push(&emitter->draft->writes, write);
}

static uint8_t distance_of(const struct door *door)
{
	return door->hop - (door->address + SHORT_JUMP_SIZE);
}

/* `previous` is the door at the next lower address, if any. */
static void write_door(struct emitter *emitter, const struct door *door,
                       const struct door *previous)
{
	size_t offset = copy_at(emitter, door->address)->door;
	struct patch_write jump = {
		door->hop ? door->hop : door->address, JUMP_SIZE, { OPCODE_JUMP }, { 0 }
	};
	if (previous && previous->pads_next) {
		jump.bytes[0] = distance_of(previous);
		jump.bytes[1] = OPCODE_JUMP;
		jump.size++;
	}
	add_write(emitter,
	          (struct draft_write){ jump, door->hop ? STAGE_HOP : STAGE_ALONE, true, offset });
	if (!door->hop)
		return;
	struct patch_write short_jump = { door->address,
		                          door->is_pun ? 1 : SHORT_JUMP_SIZE,
		                          { OPCODE_SHORT_JUMP, distance_of(door) },
		                          { 0 } };
	add_write(emitter,
	          (struct draft_write){ .write = short_jump,
	                                .stage = door->is_pun ? STAGE_PUN : STAGE_SHORT_DOOR });
	vec_push(&emitter->draft->hop_to_pool, { door->hop, offset });
}

static void write_retarget(struct emitter *emitter, const struct instruction *jump)
{
	size_t offset;
	struct patch_write field = { .address = jump->address + jump->relative_at, .size = 4 };
	if (!layout_is_taken(emitter->layout, jump) && find_destination(emitter, jump, &offset))
		add_write(emitter, (struct draft_write){ field, STAGE_ALONE, true, offset });
}

static void list_copies(struct emitter *emitter, const hook_list *hooks)
{
	vec_for_each(taken, &emitter->layout->taken)
		vec_push(&emitter->copies, { .address = (*taken)->address, .instruction = *taken });
	vec_sort(&emitter->copies, by_leading_address);
	size_t next = 0;
	vec_for_each(copy, &emitter->copies)
		for (; next < hooks->count && hooks->items[next].address == copy->address; next++)
			if (copy->hook_count++ == 0)
				copy->hooks = &hooks->items[next];
}

void emit_layout(struct layout *layout, const hook_list *hooks, struct draft *draft)
{
	struct emitter emitter = { .layout = layout, .draft = draft, .pool = draft->pool };
	list_copies(&emitter, hooks);
	emit_copies(&emitter);
	resolve_pending(&emitter);
	vec_sort(&layout->doors, by_leading_address);
	vec_for_each(door, &layout->doors)
		write_door(&emitter, door, door == layout->doors.items ? NULL : door - 1);
	vec_for_each(jump, &layout->retargeted)
		write_retarget(&emitter, *jump);
	vec_deinit(&emitter.copies);
	vec_deinit(&emitter.jumps);
	vec_deinit(&emitter.constants);
}

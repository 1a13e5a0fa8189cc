/* A function's frame, the order of its blocks, and its branches and calls. */
#include "x86_64/codegen/emit.h"

#include "abi/area.h"
#include "x86_64/codegen/emitter.h"

enum {
	FUNCTION_ALIGNMENT = 16,
	FILLER = 0xcc,
	OPCODE_PUSH = 0xff,
	/* Longer code gains little, and a signal makes the supervisor step through it. */
	SNIPPET_INSTRUCTIONS_MAX = 64,
};

struct branch {
	size_t handle;
	uint32_t label;
};

struct writer {
	struct emitter emitter;
	const struct linkage *linkage;
	bool needs_stack;
	uint32_t saved_regs;
	int32_t frame_size;
	bool rare;
	size_t *label_offsets;
	VEC(struct branch) branches;
};

/* Appends the blocks that are rare, or those that are not. */
static void lay_out(const struct ir_function *function, bool wanted, struct ir_function *laid_out)
{
	bool rare = false, falls = true;
	for (size_t at = 0; at < function->code.count; at++) {
		const struct ir_instruction *instruction = &function->code.items[at];
		if (instruction->op == IR_LABEL && instruction->is_rare != rare) {
			if (rare == wanted && falls)
				ir_jump(laid_out, instruction->label);
			rare = !rare;
		}
		if (rare == wanted)
			vec_push(&laid_out->code, *instruction);
		falls = !ir_has(instruction->op, IR_NEVER_NEXT);
	}
}

static void push_regs(struct buffer *out, uint32_t regs)
{
	for (enum reg reg = 0; reg < REG_COUNT; reg++)
		if (regs & REG_BIT(reg))
			encode_push(out, reg);
}

static void pop_regs(struct buffer *out, uint32_t regs)
{
	for (enum reg reg = REG_COUNT; reg--;)
		if (regs & REG_BIT(reg))
			encode_pop(out, reg);
}

static void move_stack(struct buffer *out, int32_t distance)
{
	if (distance)
		emit_alu_constant(out, ALU_ADD, in_reg(RSP), distance);
}

static bool needs_stack(const struct allocation *allocation)
{
	return allocation->calls || allocation->slot_count ||
	       allocation->used_regs & ~CALLER_SAVED_REGS;
}

static void emit_prologue(struct writer *writer)
{
	const struct allocation *allocation = &writer->emitter.allocation;
	writer->saved_regs = allocation->used_regs & ~CALLER_SAVED_REGS;
	writer->needs_stack = needs_stack(allocation);
	if (!writer->needs_stack)
		return;
	uint32_t words = 1 + __builtin_popcount(writer->saved_regs) + allocation->slot_count;
	writer->frame_size = (int32_t)(8 * (allocation->slot_count + words % 2));
	push_regs(writer->emitter.out, writer->saved_regs);
	move_stack(writer->emitter.out, -writer->frame_size);
}

static void emit_return(struct writer *writer)
{
	move_stack(writer->emitter.out, writer->frame_size);
	pop_regs(writer->emitter.out, writer->saved_regs);
	encode_ret(writer->emitter.out);
}

static bool is_wanted(const enum reg *sources, enum reg reg)
{
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
		if (sources[i] == reg)
			return true;
	return false;
}

/* Makes one move whose destination no other needs. If there is none, all lie on cycles, and it
 * opens one. Returns false when none is left. */
static bool move_one_argument(struct buffer *out, enum reg *sources)
{
	enum reg blocked = NO_REG;
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++) {
		if (sources[i] == NO_REG)
			continue;
		if (!is_wanted(sources, argument_regs[i])) {
			encode_store(out, in_reg(argument_regs[i]), sources[i], 8);
			sources[i] = NO_REG;
			return true;
		}
		blocked = argument_regs[i];
	}
	if (blocked == NO_REG)
		return false;
	encode_store(out, in_reg(VALUE_SCRATCH), blocked, 8);
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
		if (sources[i] == blocked)
			sources[i] = VALUE_SCRATCH;
	return true;
}

static void emit_bare_call(struct writer *writer, const struct ir_instruction *call)
{
	struct emitter *emitter = &writer->emitter;
	enum reg sources[IR_OPERANDS_MAX];
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++) {
		enum reg reg = emitter_reg(emitter, call->operands[i]);
		sources[i] = reg == argument_regs[i] ? NO_REG : reg;
	}
	while (move_one_argument(emitter->out, sources))
		;
	for (size_t i = 0; i < IR_OPERANDS_MAX && call->operands[i].kind; i++)
		if (emitter_reg(emitter, call->operands[i]) == NO_REG)
			emit_load(emitter, argument_regs[i], call->operands[i]);
	encode_aim(emitter->out, encode_call(emitter->out),
	           writer->linkage->routines[call->routine]);
}

/* Leaves the old RSP on top of the new stack, which is then one word short of alignment. */
static void enter_private_stack(struct buffer *out, int32_t parking)
{
	encode_store(out, at_gs(parking), RSP, 8);
	encode_load(out, RSP, at_gs(GS_CONTEXT(stack_top)), 8, false);
	move_stack(out, -CALLER_STACK_MAX);
	encode_modrm(out, OPCODE_PUSH, 4, 6, at_gs(parking), 0, 0);
}

/* Keeps every register, so that the usual path need not have them saved. Their odd number, and one
 * more word, keep the stack aligned. The result waits in the parking slot. */
static void emit_rare_call(struct writer *writer, const struct ir_instruction *call)
{
	struct emitter *emitter = &writer->emitter;
	struct buffer *out = emitter->out;
	struct ir_value parking = { IR_SLOT, writer->linkage->parking };
	uint32_t written_regs = emitter->written_regs;
	if (writer->needs_stack)
		move_stack(out, -8);
	else
		enter_private_stack(out, writer->linkage->parking);
	push_regs(out, CALLER_SAVED_REGS);
	emitter->pushed = 8 * (__builtin_popcount(CALLER_SAVED_REGS) + 1);
	emit_bare_call(writer, call);
	emitter->pushed = 0;
	emitter->written_regs = written_regs;
	if (call->result.kind)
		emit_result(emitter, parking, RAX);
	pop_regs(out, CALLER_SAVED_REGS);
	if (writer->needs_stack)
		move_stack(out, 8);
	else
		encode_pop(out, RSP);
	if (call->result.kind)
		emit_operation(emitter, &(struct ir_instruction){ .op = IR_MOVE,
		                                                  .result = call->result,
		                                                  .operands = { parking } });
}

static void emit_call(struct writer *writer, const struct ir_instruction *call)
{
	if (writer->rare) {
		emit_rare_call(writer, call);
		return;
	}
	emit_bare_call(writer, call);
	writer->emitter.written_regs |= CALLER_SAVED_REGS;
	if (call->result.kind)
		emit_result(&writer->emitter, call->result, RAX);
}

static bool label_is_at(const struct ir_instruction *at, const struct ir_instruction *end,
                        uint32_t label)
{
	for (; at < end && at->op == IR_LABEL; at++)
		if (at->label == label)
			return true;
	return false;
}

/* Returns the number of instructions that it took: a branch around a jump becomes one branch. */
static size_t emit_branch(struct writer *writer, const struct ir_instruction *branch,
                          const struct ir_instruction *end)
{
	enum condition condition = emit_test(&writer->emitter, branch);
	bool around = branch[1].op == IR_JUMP && label_is_at(branch + 2, end, branch->label);
	size_t handle = encode_jump_if(writer->emitter.out, condition ^ around);
	vec_push(&writer->branches, { handle, branch[around].label });
	return 1 + around;
}

static size_t emit_next(struct writer *writer, const struct ir_instruction *instruction,
                        const struct ir_instruction *end)
{
	struct buffer *out = writer->emitter.out;
	switch (instruction->op) {
	case IR_BRANCH:
		return emit_branch(writer, instruction, end);
	case IR_JUMP:
		if (!label_is_at(instruction + 1, end, instruction->label))
			vec_push(&writer->branches, { encode_jump(out), instruction->label });
		break;
	case IR_LABEL:
		writer->label_offsets[instruction->label] = out->size;
		writer->rare = instruction->is_rare;
		break;
	case IR_CALL:
		emit_call(writer, instruction);
		break;
	case IR_RETURN:
		emit_return(writer);
		break;
	default:
		emit_operation(&writer->emitter, instruction);
	}
	return 1;
}

static void emit_body(struct writer *writer, const struct ir_function *function)
{
	struct ir_function laid_out = { 0 };
	lay_out(function, false, &laid_out);
	lay_out(function, true, &laid_out);
	const struct ir_instruction *code = laid_out.code.items;
	for (size_t at = 0; at < laid_out.code.count;)
		at += emit_next(writer, code + at, code + laid_out.code.count);
	vec_for_each(branch, &writer->branches)
		encode_aim(writer->emitter.out, branch->handle,
		           (int64_t)writer->label_offsets[branch->label]);
	ir_function_deinit(&laid_out);
}

static uint32_t clobbered_by(const struct emitter *emitter)
{
	return (emitter->written_regs | emitter->allocation.used_regs) & CALLER_SAVED_REGS;
}

static void writer_deinit(struct writer *writer)
{
	free(writer->emitter.allocation.homes);
	free(writer->label_offsets);
	vec_deinit(&writer->branches);
}

static size_t align_text(struct buffer *out)
{
	buffer_fill(out, FILLER, align_up(out->size, FUNCTION_ALIGNMENT) - out->size);
	return out->size;
}

struct firing_code emit_function(struct buffer *out, const struct ir_function *function,
                                 const struct linkage *linkage)
{
	struct writer writer = {
		.emitter = { out, allocate_registers(function), .literals = align_text(out) },
		.linkage = linkage,
		.label_offsets = xcalloc(function->label_count + 1, sizeof(size_t)),
	};
	buffer_append(out, function->literals.bytes, function->literals.size);
	struct firing_code code = { .offset = align_text(out) };
	emit_prologue(&writer);
	emit_body(&writer, function);
	code.needs_stack = writer.needs_stack;
	code.clobbered = clobbered_by(&writer.emitter);
	writer_deinit(&writer);
	return code;
}

/* Returns the first return, or NULL if the code before it cannot be copied. */
static const struct ir_instruction *find_snippet_end(const struct ir_function *function)
{
	for (size_t at = 0; at < function->code.count && at <= SNIPPET_INSTRUCTIONS_MAX; at++) {
		const struct ir_instruction *instruction = &function->code.items[at];
		if (instruction->op == IR_RETURN)
			return instruction;
		if (instruction->op == IR_CALL || instruction->place.space == IR_LITERAL)
			break;
	}
	return NULL;
}

static void note_read(struct snippet *snippet, int64_t offset)
{
	uint64_t argument = (uint64_t)(offset - GS_CONTEXT(args)) / 8;
	if (argument < PROBE_ARGS_MAX)
		snippet->used_arguments |= 1u << argument;
	snippet->reads_probe |= offset == GS_CONTEXT(probe);
}

static void note_reads(struct snippet *snippet, const struct ir_instruction *instruction)
{
	if (instruction->op == IR_LOAD && instruction->place.space == IR_THREAD)
		note_read(snippet, instruction->place.offset);
	for (size_t i = 0; i < IR_OPERANDS_MAX; i++)
		if (instruction->operands[i].kind == IR_SLOT)
			note_read(snippet, instruction->operands[i].number);
}

/* Rare blocks stay where they are, since nothing may follow the end. */
static struct snippet *write_snippet(struct writer *writer, const struct ir_function *function,
                                     const struct ir_instruction *end, struct arena *arena)
{
	struct snippet *snippet = arena_new(arena, struct snippet);
	struct buffer *out = writer->emitter.out;
	const struct ir_instruction *code = function->code.items;
	for (const struct ir_instruction *at = code; at < end; at++)
		note_reads(snippet, at);
	for (uint32_t label = 0; label < function->label_count; label++)
		writer->label_offsets[label] = SIZE_MAX;
	for (const struct ir_instruction *at = code; at < end;)
		at += emit_next(writer, at, end);

	size_t *exits = arena_alloc(arena, (writer->branches.count + 1) * sizeof *exits);
	vec_for_each(branch, &writer->branches) {
		size_t destination = writer->label_offsets[branch->label];
		if (destination == SIZE_MAX)
			exits[snippet->exit_count++] = branch->handle;
		else
			encode_aim(out, branch->handle, (int64_t)destination);
	}
	snippet->exits = exits;
	snippet->size = out->size;
	snippet->bytes = arena_memdup(arena, buffer_text(out), snippet->size);
	snippet->clobbered = clobbered_by(&writer->emitter);
	return snippet;
}

const struct snippet *emit_snippet(const struct ir_function *function, struct arena *arena)
{
	const struct ir_instruction *end = find_snippet_end(function);
	if (!end)
		return NULL;
	struct buffer out = { 0 };
	struct writer writer = {
		.emitter = { &out, allocate_registers(function) },
		.label_offsets = xcalloc(function->label_count + 1, sizeof(size_t)),
	};
	const struct snippet *snippet = needs_stack(&writer.emitter.allocation)
	                                        ? NULL
	                                        : write_snippet(&writer, function, end, arena);
	writer_deinit(&writer);
	buffer_deinit(&out);
	return snippet;
}

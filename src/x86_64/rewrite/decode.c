/* Decodes one region, and judges whether it is all code. */
#include "image/sorted.h"
#include "x86_64/rewrite/code.h"

enum {
	LOCK_PREFIX = 0xf0,
	USE_DISTANCE = 32 /* how many instructions after a lea its result is watched */
};

static const char HOLDS_DATA[] = "the code around it is mixed with data";

struct instruction *region_instruction_holding(const struct region *region, uint64_t address)
{
	size_t below = count_up_to(region->instructions, region->count, sizeof(struct instruction),
	                           address);
	struct instruction *instruction = below ? &region->instructions[below - 1] : NULL;
	return instruction && address < instruction_end(instruction) ? instruction : NULL;
}

struct instruction *region_instruction_at(const struct region *region, uint64_t address)
{
	struct instruction *instruction = region_instruction_holding(region, address);
	return instruction && instruction->address == address ? instruction : NULL;
}

static const char *check_transfer(const struct code *code, const struct instruction *transfer)
{
	const struct region *region = transfer->region;
	/* A weak function that the linker did not find is at address 0. */
	if (!image_range_holds(region->range, transfer->target))
		return image_range_holds(code->text, transfer->target) || transfer->target == 0
		               ? NULL
		               : "the code around it branches out of the module";
	struct instruction *target = region_instruction_holding(region, transfer->target);
	if (target->address == transfer->target) {
		bool is_redirectable =
			is_direct_jump(transfer) && !(transfer->traits & IS_IMMOVABLE);
		target->traits |= is_redirectable ? IS_BRANCHED_TO : IS_POINTED_TO;
		return NULL;
	}
	/* glibc jumps over a lock prefix while there is only one thread. */
	if (transfer->target != target->address + 1 || *bytes_of(target) != LOCK_PREFIX)
		return "the code around it branches into the middle of an instruction";
	target->traits |= IS_IMMOVABLE;
	return NULL;
}

/* Whether the address that a lea yields is soon used to read memory. */
static bool is_dereferenced(const struct instruction *lea)
{
	enum reg pointer = effects_of(lea).to;
	const struct instruction *end = lea->region->instructions + lea->region->count;
	for (const struct instruction *user = lea + 1;
	     pointer != NO_REG && user < end && user - lea <= USE_DISTANCE; user++) {
		struct effects effects = effects_of(user);
		if (effects.accesses_memory &&
		    (effects.operand.base == pointer || effects.operand.index == pointer))
			return true;
		if ((effects.written & REG_BIT(pointer)) || !falls_through(user) || is_call(user))
			break;
	}
	return false;
}

static const char *check_operand(const struct code *code, const struct instruction *instruction)
{
	const struct region *region = instruction->region;
	if (image_range_holds(code->restartable_sequences, code_operand_address(code, instruction)))
		return "the code around it has a restartable sequence, which must stay in place";
	if (!instruction->relative_size || !image_range_holds(region->range, instruction->target))
		return NULL;
	bool is_label = (instruction->traits & IS_LEA) &&
	                region_instruction_at(region, instruction->target) &&
	                !is_dereferenced(instruction);
	return is_label ? NULL : HOLDS_DATA;
}

static const char *check(const struct code *code, const struct instruction *instruction)
{
	const uint8_t *bytes = bytes_of(instruction);
	bool is_zeros = instruction->length == 2 && bytes[0] == 0 && bytes[1] == 0;
	if ((instruction->traits & IS_IMPLAUSIBLE) ||
	    (is_zeros && !instruction->region->is_bounded))
		return HOLDS_DATA;
	return is_direct_transfer(instruction) ? check_transfer(code, instruction)
	                                       : check_operand(code, instruction);
}

/* Coroutine libraries make up a return address one nop into a function. Go's runtime does that,
 * and after a panic also resumes at a call that only its own tables name. */
static bool is_resumed_at(const struct code *code, const struct instruction *call)
{
	const struct instruction *first = call->region->instructions;
	return code->holds_go ||
	       (call == first + 1 && (first->traits & IS_FILLER) && first->length == 1);
}

/* A retpoline is: call 1f; (a trap for speculation); 1: mov %reg, (%rsp); ret */
static void recognise_thunk(const struct code *code, struct instruction *jump)
{
	enum {
		CALL_SIZE = 5,
		TAIL_SIZE = 5
	};
	size_t size;
	const uint8_t *thunk = image_bytes(code->image, jump->target, &size);
	if (size < CALL_SIZE || thunk[0] != 0xe8 || thunk[2] || thunk[3] || thunk[4] ||
	    size < (size_t)CALL_SIZE + thunk[1] + TAIL_SIZE)
		return;
	const uint8_t *tail = thunk + CALL_SIZE + thunk[1];
	if ((tail[0] & 0xfb) != 0x48 || tail[1] != 0x89 || (tail[2] & 0xc7) != 0x04 ||
	    tail[3] != 0x24 || tail[4] != 0xc3)
		return;
	jump->traits |= IS_THROUGH_THUNK;
	jump->thunk_register = (tail[0] & 4) << 1 | tail[2] >> 3;
}

/* As far as they go. */
static void decode_instructions(struct code *code, struct region *region)
{
	size_t available, size = region->range.end - region->range.start, at = 0, count = 0;
	region->bytes = image_bytes(code->image, region->range.start, &available);
	for (; at < size && available >= size; count++) {
		code->scratch.items =
			vec_make_room(code->scratch.items, count, &code->scratch.capacity,
		                      sizeof(struct instruction));
		struct instruction *next = &code->scratch.items[count];
		if (!instruction_decode(region->bytes + at, size - at, region->range.start + at,
		                        next))
			break;
		next->region = region;
		at += next->length;
	}
	if (at < size && !region->flaw)
		region->flaw = "the code around it holds data or an unknown instruction";
	region->count = count;
	region->instructions = arena_alloc(&code->arena, (count + 1) * sizeof(struct instruction));
	if (count)
		memcpy(region->instructions, code->scratch.items,
		       count * sizeof(struct instruction));
}

void region_decode(struct code *code, struct region *region)
{
	region->is_decoded = true;
	decode_instructions(code, region);
	if (region->count && region->is_bounded)
		region->instructions[0].traits |= IS_POINTED_TO;
	region_for_each(instruction, region)
	{
		if (!region->flaw)
			region->flaw = check(code, instruction);
		if (is_call(instruction) && is_resumed_at(code, instruction))
			instruction->traits |= IS_POINTED_TO;
		if (instruction->flow == FLOW_JUMP &&
		    !image_range_holds(region->range, instruction->target))
			recognise_thunk(code, instruction);
	}
}

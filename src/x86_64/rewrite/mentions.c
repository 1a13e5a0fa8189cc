#include "x86_64/rewrite/mentions.h"

#include <string.h>

enum {
	OPCODE_LOAD = 0x8b,
	OPCODE_WITH_BYTE = 0x83, /* cmp and its kin */
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_ESCAPE = 0x0f,
	OPCODE_BRANCH = 0x80, /* after the escape, with the condition in its low half */
	MODRM_PLACE = 0xc7,
	RIP_RELATIVE = 0x05,
	HEAD = 2, /* the bytes before a displacement that tell the instruction */
};

static bool has_relative_operand(const uint8_t *head, uint8_t opcode)
{
	return head[0] == opcode && (head[1] & MODRM_PLACE) == RIP_RELATIVE;
}

static bool is_branch(const uint8_t *head)
{
	return head[1] == OPCODE_CALL || head[1] == OPCODE_JUMP ||
	       (head[0] == OPCODE_ESCAPE && (head[1] & 0xf0) == OPCODE_BRANCH);
}

void mentions_visit(struct image *image, struct image_range addresses, mention_visitor *visit,
                    void *context)
{
	size_t count, size;
	const struct image_range *ranges = image_code_ranges(image, &count);
	for (const struct image_range *range = ranges; range < ranges + count; range++) {
		const uint8_t *code = image_bytes(image, range->start, &size);
		if (code && size > range->end - range->start)
			size = range->end - range->start;
		for (size_t at = HEAD; code && at + sizeof(int32_t) <= size; at++) {
			const uint8_t *head = code + at - HEAD;
			int32_t displacement;
			memcpy(&displacement, code + at, sizeof displacement);
			uint64_t address = range->start + at + sizeof displacement + displacement;
			if (!image_range_holds(addresses, address))
				continue;
			if (has_relative_operand(head, OPCODE_WITH_BYTE))
				address++;
			else if (!has_relative_operand(head, OPCODE_LOAD) && !is_branch(head))
				continue;
			if (image_range_holds(addresses, address))
				visit(context, range->start + at - 1, address);
		}
	}
}

#include "x86_64/rewrite/loads.h"

#include <string.h>

enum {
	OPCODE_LOAD = 0x8b,
	OPCODE_WITH_BYTE = 0x83, /* cmp and its kin */
	MODRM_PLACE = 0xc7,
	RIP_RELATIVE = 0x05,
	DISPLACEMENT_END = 6, /* counted from the opcode */
};

void loads_visit(struct image *image, struct image_range variables, load_visitor *visit,
                 void *context)
{
	size_t count, size;
	const struct image_range *ranges = image_code_ranges(image, &count);
	for (const struct image_range *range = ranges; range < ranges + count; range++) {
		const uint8_t *code = image_bytes(image, range->start, &size);
		if (code && size > range->end - range->start)
			size = range->end - range->start;
		for (size_t at = 0; code && at + DISPLACEMENT_END <= size; at++) {
			int32_t displacement;
			memcpy(&displacement, code + at + 2, sizeof displacement);
			uint64_t variable = range->start + at + DISPLACEMENT_END + displacement +
			                    (code[at] == OPCODE_WITH_BYTE);
			if (image_range_holds(variables, variable) &&
			    (code[at] == OPCODE_LOAD || code[at] == OPCODE_WITH_BYTE) &&
			    (code[at + 1] & MODRM_PLACE) == RIP_RELATIVE)
				visit(context, range->start + at, variable);
		}
	}
}

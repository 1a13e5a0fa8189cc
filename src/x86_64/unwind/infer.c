#include "x86_64/unwind/rows.h"

void rows_infer(struct rows *rows, struct image_range gap)
{
	rows_add(rows, gap.start, &(struct unwind_rule){ .kind = RULE_FRAME_POINTER });
}

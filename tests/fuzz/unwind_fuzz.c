/* Any file gets an unwind table whose rows ascend from 0, and name rules that are there. */
#include "fuzz.h"

#include "x86_64/unwind/table.h"

static void check_rule(const struct unwind_rule *rule)
{
	EXPECT(rule->kind <= RULE_FRAME_POINTER);
	EXPECT(rule->base <= UREG_COUNT && rule->index <= UREG_COUNT);
	for (int i = 0; rule->kind == RULE_PLAIN && i < UREGS_KEPT; i++)
		EXPECT(rule->kept[i].kind ==
		       (rule->changed & UREG_BIT(i) ? PLACE_IN_FRAME : PLACE_UNCHANGED));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image *image;
	struct error err;
	struct buffer table = { 0 };
	if (image_create_from_bytes(data, size, "input", &image, &err) < 0)
		return 0;
	const size_t count = unwind_table_write(image, &table);
	const struct unwind_row *rows = (const void *)table.bytes;
	const struct unwind_rule *rules = (const void *)(rows + count);
	const size_t rule_count = (table.size - count * sizeof *rows) / sizeof *rules;
	EXPECT(count && rows[0].address == 0);
	for (size_t i = 0; i < count; i++) {
		EXPECT(i == 0 || rows[i - 1].address < rows[i].address);
		EXPECT(rows[i].rule < rule_count);
		check_rule(&rules[rows[i].rule]);
	}
	buffer_deinit(&table);
	image_destroy(image);
	return 0;
}

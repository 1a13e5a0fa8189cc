#include "x86_64/unwind/table.h"

#include <sys/param.h>

#include "x86_64/unwind/rows.h"

/* Code without tables is slow to read. Beyond this much, frame pointers must do. */
#define INFERENCE_MAX (8 << 20)

static uint32_t number_of(struct rows *rows, const struct unwind_rule *rule)
{
	uint32_t *number = map_get(&rows->numbers, rule, sizeof *rule);
	if (!number) {
		number = arena_new(&rows->arena, uint32_t);
		*number = rows->rules.count;
		vec_push(&rows->rules, *rule);
		map_put(&rows->numbers, rule, sizeof *rule, number);
	}
	return *number;
}

void rows_add(struct rows *rows, uint64_t address, const struct unwind_rule *rule)
{
	if (address - rows->base > UINT32_MAX)
		return;
	const struct unwind_row row = { address - rows->base, number_of(rows, rule) };
	while (rows->rows.count && rows->rows.items[rows->rows.count - 1].address >= row.address)
		rows->rows.count--;
	if (!rows->rows.count || rows->rows.items[rows->rows.count - 1].rule != row.rule)
		vec_push(&rows->rows, row);
}

struct function {
	struct rows *rows;
	bool is_signal_frame;
	uint64_t done;
};

static bool add_frame(void *context, struct image_range range, const struct call_frame *frame)
{
	struct function *function = context;
	const struct unwind_rule rule = rule_for_frame(frame, function->is_signal_frame);
	rows_add(function->rows, range.start, &rule);
	function->done = range.end;
	return true;
}

bool is_go_bottom(struct image *image, uint64_t address)
{
	static const char *const names[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
		                             "runtime.mcall", "runtime.morestack" };
	const struct image_function *function = image_range_holds(image_go(image)->text, address)
	                                                ? image_function_at(image, address)
	                                                : NULL;
	for (size_t i = 0; function && function->name_count && i < ARRAY_LENGTH(names); i++) {
		size_t length = strlen(names[i]);
		const char *name = function->names[0];
		if (!strncmp(name, names[i], length) &&
		    (!name[length] || !strcmp(name + length, ".abi0")))
			return true;
	}
	return false;
}

static void add_function(struct rows *rows, const struct frame_program *program)
{
	struct function function = { rows, program->is_signal_frame, program->range.start };
	if (is_go_bottom(rows->image, program->range.start))
		rows_add(rows, program->range.start, &(struct unwind_rule){ .kind = RULE_BOTTOM });
	else if (!frame_program_run(program, add_frame, &function))
		rows_add(rows, function.done, &(struct unwind_rule){ .kind = RULE_FRAME_POINTER });
}

/* Takes the programs from `*next` on that start before the code ends. */
static void add_code(struct rows *rows, struct image_range code, const frame_program_list *programs,
                     size_t *next)
{
	uint64_t done = code.start;
	for (; *next < programs->count && programs->items[*next].range.start < code.end; ++*next) {
		struct frame_program program = programs->items[*next];
		if (program.range.start < done)
			continue;
		program.range.end = MIN(program.range.end, code.end);
		rows_infer(rows, (struct image_range){ done, program.range.start });
		add_function(rows, &program);
		done = program.range.end;
	}
	rows_infer(rows, (struct image_range){ done, code.end });
	rows_add(rows, code.end, &(struct unwind_rule){ .kind = RULE_UNKNOWN });
}

uint32_t unwind_table_write(struct image *image, struct buffer *table)
{
	struct rows rows = { image, image_extent(image).start, .inference_left = INFERENCE_MAX };
	frame_program_list programs = { 0 };
	size_t count, next = 0;
	const struct image_range *code = image_code_ranges(image, &count);
	image_list_frame_programs(image, &programs);
	rows_add(&rows, rows.base, &(struct unwind_rule){ .kind = RULE_UNKNOWN });
	for (size_t i = 0; i < count; i++)
		add_code(&rows, code[i], &programs, &next);

	uint32_t row_count = rows.rows.count;
	buffer_append(table, rows.rows.items, row_count * sizeof *rows.rows.items);
	buffer_append(table, rows.rules.items, rows.rules.count * sizeof *rows.rules.items);
	vec_deinit(&programs);
	vec_deinit(&rows.rows);
	vec_deinit(&rows.rules);
	map_deinit(&rows.numbers);
	arena_deinit(&rows.arena);
	return row_count;
}

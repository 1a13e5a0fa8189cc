#include "area/plan.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "abi/hints.h"
#include "abi/interpreter.h"
#include "abi/runtime.h"
#include "abi/stack.h"
#include "abi/subroutines.h"
#include "abi/tables.h"
#include "abi/unwind.h"
#include "base/alloc.h"

#define KIB ((uint64_t)1024)
#define MIB (1024 * KIB)
#define SIZE_MIN (4 * KIB)
#define LANES_DEFAULT 4096
#define SPECULATIONS_DEFAULT 256
#define RUNTIME_STACK (16 * KIB)
/* A clause has room for this many temporary strings of the greatest length. */
#define TEMPORARY_STRINGS 512
/* A clause is compiled anew for each list of clauses that it is in. This allows for dozens. */
#define CODE_PER_NODE (4 * KIB)
#define CODE_SIZE_MIN (512 * KIB)
/* Under a limit on address space, the tracer's lanes take one part in this many. */
#define LANES_SHARE 4
/* The same for unwind tables. */
#define UNWIND_TABLES_SHARE 32
#define UNWIND_TABLES_SIZE (256 * MIB)
/* Rings and tables are by default this much larger where stacks go into them. */
#define STACK_ROOM_FACTOR 4

static uint64_t address_space_limit(void)
{
	struct rlimit limit;
	return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static uint64_t power_of_two_from(uint64_t value)
{
	uint64_t power = 1;
	while (power < value)
		power *= 2;
	return power;
}

static uint64_t choose_size(uint64_t size, uint64_t fallback)
{
	return align_up(size ? size : fallback, 8);
}

static uint64_t largest_entry(const struct program_desc *program)
{
	uint64_t largest = 0;
	for (uint32_t i = 0; i < program->shape_count; i++) {
		const struct key_shape *shape = &program->shapes[i];
		const struct aggregation_desc *desc = &program->aggregations[shape->aggregation];
		uint64_t size = sizeof(union entry_header) + aggregation_words(desc) * 8;
		for (uint32_t key = 0; key < desc->key_count; key++) {
			struct value_type type = shape->keys[key];
			if (type.kind == VALUE_BYTES)
				size += STRING_SIZE(type.size);
			else if (value_has_frames(type.kind))
				size += STACK_SIZE(type.size);
			else
				size += type.kind == VALUE_STRING ? STRING_SIZE(program->strsize)
				                                  : 8;
		}
		largest = MAX(largest, size);
	}
	return largest;
}

/* Returns where the next thing may start. */
static uint64_t place_arrays(struct array_layout *arrays, uint64_t offset, uint64_t size,
                             uint64_t bytes_per_bucket)
{
	arrays->offset = align_up(offset, CACHE_LINE);
	arrays->bucket_count = power_of_two_from(MAX(size / bytes_per_bucket, 2));
	arrays->heap_words = size / 8;
	return align_up(arrays->offset + array_heap_offset(arrays) + size, CACHE_LINE);
}

static uint64_t plan_fixed_part(struct layout *layout, const struct program_desc *program,
                                const struct area_limits *limits)
{
	layout->speculation_count = limits->speculations;
	layout->speculations =
		place_arrays(&layout->global_arrays, AREA_GLOBALS + layout->globals_size,
	                     program->needs & NEED_GLOBAL_ARRAYS ? limits->dynvarsize : 0, 64);
	layout->probe_table = align_up(
		layout->speculations + layout->speculation_count * sizeof(uint32_t), CACHE_LINE);
	if (program->needs & NEED_UNWINDING) {
		layout->unwind_tables = layout->probe_table;
		layout->unwind_tables_size = align_down(
			MIN(address_space_limit() / UNWIND_TABLES_SHARE, UNWIND_TABLES_SIZE),
			CACHE_LINE);
		layout->probe_table += layout->unwind_tables_size;
	}
	if (program->needs & NEED_INTERPRETED) {
		layout->frame_texts = layout->probe_table;
		layout->probe_table += sizeof(struct frame_texts);
	}
	if (!(program->needs & NEED_PROBE_TEXT))
		return layout->probe_table;
	layout->probe_text = layout->probe_table + PROBE_IDS_MAX * sizeof(struct probe_entry);
	return layout->probe_text + PROBE_TEXT_SIZE;
}

/* Downwards from the GS base. */
static uint64_t plan_private_half(struct layout *layout, const struct program_desc *program,
                                  const struct area_limits *limits)
{
	layout->strings_end = GS_LOCALS(program);
	layout->strings = layout->strings_end - TEMPORARY_STRINGS * STRING_SIZE(program->strsize);
	layout->scratch_size = limits->scratchsize;
	layout->scratch = layout->strings - KEPT_STRINGS * STRING_SIZE(program->strsize) -
	                  limits->scratchsize;
	layout->jstack_workspace =
		layout->scratch - (program->needs & NEED_INTERPRETED ? JSTACK_WORKSPACE_SIZE : 0);
	layout->walk_memory = layout->jstack_workspace -
	                      (program->needs & NEED_UNWINDING ? sizeof(struct walk_memory) : 0);
	layout->discard =
		layout->walk_memory - MAX(record_size_max(program), largest_entry(program));
	return -layout->discard;
}

/* A ring or a bank grows to hold two of the largest things that go into it. */
static uint64_t plan_shared_half(struct layout *layout, const struct program_desc *program,
                                 const struct area_limits *limits)
{
	/* Few buckets, because they are cleared for each thread that takes the lane over. */
	layout->index = place_arrays(
		&layout->thread_arrays, GS_KEYLESS_ROWS(program) + program->keyless_size,
		program->needs & NEED_THREAD_ARRAYS ? limits->dynvarsize / 4 : 0, 256);
	layout->index += HINTS_SIZE;

	uint64_t bank = MAX(MAX(limits->aggsize / 2, SIZE_MIN), 2 * largest_entry(program));
	layout->bank_words = program->shape_count ? bank / 8 : 0;
	/* An entry has three words at least, so the index stays half empty. */
	layout->index_slots = power_of_two_from(MAX(layout->bank_words / 3 * 2, INDEX_SLOTS_MIN));
	layout->both_banks_words = 2 * (uint64_t)layout->bank_words;
	layout->banks = layout->index + layout->index_slots * sizeof(uint32_t);

	layout->ring = align_up(layout->banks + layout->both_banks_words * 8, CACHE_LINE);
	layout->ring_size = power_of_two_from(
		MAX(MAX(limits->bufsize, SIZE_MIN), 2 * record_size_max(program)));
	return layout->ring + layout->ring_size + record_size_max(program);
}

/* The tracer maps all lanes. Two are the fewest that can trace anything. */
static void fit_address_space(struct area_plan *plan)
{
	uint64_t affordable = MAX(address_space_limit() / LANES_SHARE / plan->lane_size, 2);
	plan->is_cramped = affordable < plan->lanes;
	plan->lanes = MIN(plan->lanes, affordable);
}

int area_plan_make(const struct program_desc *program, const struct area_limits *limits,
                   struct area_plan *plan, struct error *err)
{
	uint64_t room = program->needs & NEED_UNWINDING ? STACK_ROOM_FACTOR * MIB : MIB;
	const struct area_limits chosen = {
		.bufsize = choose_size(limits->bufsize, room),
		.aggsize = choose_size(limits->aggsize, 2 * room),
		.dynvarsize = MAX(choose_size(limits->dynvarsize, 4 * MIB), KIB),
		.scratchsize = choose_size(limits->scratchsize, SCRATCH_SIZE_DEFAULT),
		.speculations = limits->speculations ? limits->speculations : SPECULATIONS_DEFAULT,
	};
	if (largest_entry(program) > ENTRY_SIZE_MAX)
		return error_set(err,
		                 "an aggregation's keys take more than %d bytes; lower strsize",
		                 ENTRY_SIZE_MAX);

	size_t page = sysconf(_SC_PAGESIZE);
	struct layout layout = { .strsize = program->strsize,
		                 .globals_size = program->globals_size,
		                 .open_locals_size = program->open_locals_size,
		                 .thread_size = program->thread_size };
	plan->lanes = limits->lanes ? limits->lanes : LANES_DEFAULT;
	plan->fixed_size = align_up(plan_fixed_part(&layout, program, &chosen), page);
	plan->stack_size = FIRING_STACK_MAX + RUNTIME_STACK;
	plan->gs_offset =
		align_up(plan->stack_size + plan_private_half(&layout, program, &chosen), page);
	plan->lane_size =
		plan->gs_offset + align_up(plan_shared_half(&layout, program, &chosen), page);
	plan->code_size = align_up(
		MIN(CODE_SIZE_MIN +
	                    ((uint64_t)program->node_count + program->clause_count) * CODE_PER_NODE,
	            AREA_SIZE_MAX),
		page);
	plan->layout = layout;
	fit_address_space(plan);
	return 0;
}

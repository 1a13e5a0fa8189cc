/* Cuts the text into regions, and finds instructions by address. */
#include <string.h>

#include "image/sorted.h"
#include "x86_64/rewrite/code.h"

enum {
	/* A gap up to this size is tried without symbols, which may mean opening a debug file. */
	SMALL_GAP = 256,
	/* A sweep takes a forward branch that is longer to lead to another function. */
	LONGEST_LOCAL_BRANCH = 4096,
};

typedef VEC(struct region) region_list;

void code_init(struct code *code, struct image *image)
{
	*code = (struct code){ .image = image,
		               .is_position_independent = image_is_position_independent(image) };
	size_t count;
	const struct image_range *ranges = image_code_ranges(image, &count);
	if (count && ranges[count - 1].end - ranges[0].start <= INT32_MAX)
		code->text = (struct image_range){ ranges[0].start, ranges[count - 1].end };
	else if (count)
		code->flaw = "the module's code is spread over more than 2 GB";
	if (image_has_text_relocations(image))
		code->flaw = "the module has text relocations, so the loader rewrites its code";
	code->holds_go = image_holds_go(image);
	code->restartable_sequences = image_section(image, "__rseq_cs");
}

void code_deinit(struct code *code)
{
	code_free_bodies(code);
	vec_deinit(&code->spans);
	vec_deinit(&code->scratch);
	vec_deinit(&code->references);
	vec_deinit(&code->syscalls);
	free(code->reference_buckets);
	arena_deinit(&code->arena);
}

bool code_is_signal_return(struct code *code, uint64_t address)
{
	/* mov $15, %rax; syscall */
	static const uint8_t pattern[] = { 0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05 };
	size_t size;
	const uint8_t *bytes = image_bytes(code->image, address, &size);
	return size >= sizeof pattern && !memcmp(bytes, pattern, sizeof pattern);
}

static void add_span(struct code *code, uint64_t start, uint64_t end, bool is_gap)
{
	if (start < end)
		vec_push(&code->spans, { .range = { start, end }, .is_gap = is_gap });
}

void code_find_spans(struct code *code)
{
	if (code->spans.items)
		return;
	size_t range_count, count, next = 0;
	const struct image_range *ranges = image_code_ranges(code->image, &range_count);
	const struct image_unwind_entry *entries = image_unwind_entries(code->image, &count);
	for (size_t i = 0; i < range_count; i++) {
		uint64_t done = ranges[i].start;
		for (; next < count && entries[next].range.start < ranges[i].end; next++) {
			struct image_range range = entries[next].range;
			if (range.start < done || range.end > ranges[i].end)
				continue;
			/* Unwinders look one byte back, so this entry starts within padding. */
			if (entries[next].is_signal_frame &&
			    code_is_signal_return(code, range.start + 1))
				range.start++;
			add_span(code, done, range.start, true);
			add_span(code, range.start, range.end, false);
			done = range.end;
		}
		add_span(code, done, ranges[i].end, true);
	}
}

/* The end of the stretch at the start of `rest`: where control cannot go on and no branch leads
 * further. Clears `is_clean` if the sweep lost its step. */
static uint64_t sweep(struct code *code, struct image_range rest, bool *is_clean)
{
	size_t size;
	const uint8_t *bytes = image_bytes(code->image, rest.start, &size);
	if (!bytes)
		return rest.end;
	uint64_t at = rest.start, reach = at;
	while (at < rest.end && bytes[at - rest.start] == 0)
		at++;
	if (at - rest.start >= 2 || at == rest.end)
		return at;
	for (at = rest.start; at < rest.end;) {
		struct instruction instruction;
		uint64_t aligned = align_up(at + 1, FUNCTION_ALIGNMENT);
		if (!instruction_decode(bytes + (at - rest.start), rest.end - at, at,
		                        &instruction) ||
		    (aligned < instruction_end(&instruction) &&
		     code_may_be_called(code, aligned))) {
			*is_clean = false;
			return aligned < rest.end ? aligned : rest.end;
		}
		*is_clean &= !(instruction.traits & IS_IMPLAUSIBLE);
		at = instruction_end(&instruction);
		if (is_direct_jump(&instruction) && instruction.target > reach &&
		    (instruction.flow == FLOW_BRANCH || instruction.relative_size == 1) &&
		    instruction.target - at < LONGEST_LOCAL_BRANCH)
			reach = instruction.target;
		if (!falls_through(&instruction) && at > reach &&
		    (at == rest.end || bytes[at - rest.start] != 0xcc))
			break;
	}
	return at;
}

static bool sweep_all(struct code *code, struct image_range rest, region_list *regions)
{
	bool is_clean = true;
	while (rest.start < rest.end) {
		uint64_t end = sweep(code, rest, &is_clean);
		vec_push(regions, { .range = { rest.start, end } });
		rest.start = end;
	}
	return is_clean;
}

/* V8 maps its builtins a second time, near its generated code. A copy from the file lacks our
 * jumps, and one from memory, which it makes once the file has been replaced, has them aimed at
 * nothing. */
static const char *flaw_by_name(const struct image_function *function)
{
	static const char prefix[] = "Builtins_";
	for (size_t i = 0; i < function->name_count; i++)
		if (strncmp(function->names[i], prefix, sizeof prefix - 1) == 0)
			return "it is a builtin of V8, which copies that code and runs it "
			       "elsewhere";
	return NULL;
}

static void cut_at_symbols(struct code *code, struct image_range rest, region_list *regions)
{
	size_t count;
	const struct image_function *functions = image_functions(code->image, &count);
	size_t next =
		rest.start ? count_up_to(functions, count, sizeof *functions, rest.start - 1) : 0;
	for (; next < count && functions[next].address < rest.end; next++) {
		uint64_t start = functions[next].address, end = start + functions[next].size;
		if (start < rest.start)
			continue;
		sweep_all(code, (struct image_range){ rest.start, start }, regions);
		rest.start = end < rest.end ? end : rest.end;
		if (start < end)
			vec_push(regions, { .range = { start, rest.start },
			                    .flaw = flaw_by_name(&functions[next]),
			                    .is_bounded = true });
	}
	sweep_all(code, rest, regions);
}

static void cut_span(struct code *code, struct span *span)
{
	region_list regions = { 0 };
	if (!span->is_gap) {
		vec_push(&regions, { .range = span->range, .is_bounded = true });
	} else if (span->range.end - span->range.start > SMALL_GAP ||
	           !sweep_all(code, span->range, &regions)) {
		regions.count = 0;
		cut_at_symbols(code, span->range, &regions);
	}
	span->regions =
		arena_memdup(&code->arena, regions.items, regions.count * sizeof *regions.items);
	span->region_count = regions.count;
	vec_deinit(&regions);
}

struct region *code_region_at(struct code *code, uint64_t address)
{
	if (code->last_region && image_range_holds(code->last_region->range, address))
		return code->last_region;
	if (!image_range_holds(code->text, address))
		return NULL;
	code_find_spans(code);
	size_t below = vec_count_up_to(&code->spans, address);
	struct span *span = below && code->spans.items ? &code->spans.items[below - 1] : NULL;
	if (!span || address >= span->range.end)
		return NULL;
	if (!span->regions)
		cut_span(code, span);
	below = count_up_to(span->regions, span->region_count, sizeof *span->regions, address);
	if (below == 0)
		return NULL;
	struct region *region = &span->regions[below - 1];
	if (!region->is_decoded)
		region_decode(code, region);
	return code->last_region = region;
}

struct instruction *code_instruction_holding(struct code *code, uint64_t address)
{
	const struct region *region = code_region_at(code, address);
	return region ? region_instruction_holding(region, address) : NULL;
}

struct instruction *code_instruction_at(struct code *code, uint64_t address)
{
	const struct region *region = code_region_at(code, address);
	return region ? region_instruction_at(region, address) : NULL;
}

struct instruction *code_next(struct code *code, struct instruction *instruction)
{
	const struct region *region = instruction->region;
	if (instruction + 1 < region->instructions + region->count)
		return instruction + 1;
	return code_instruction_at(code, instruction_end(instruction));
}

struct instruction *code_previous(struct code *code, struct instruction *instruction)
{
	if (instruction > instruction->region->instructions)
		return instruction - 1;
	return code_instruction_holding(code, instruction->address - 1);
}

const char *code_flaw_at(struct code *code, uint64_t address)
{
	if (code->flaw)
		return code->flaw;
	const struct region *region = code_region_at(code, address);
	if (!region)
		return "the address is not in the module's code";
	if (region->flaw)
		return region->flaw;
	return region_instruction_at(region, address) ? NULL
	                                              : "no instruction starts at the address";
}

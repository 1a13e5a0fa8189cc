/* The walk, as far as it is the same on all CPUs. */
#include "runtime/unwind/internal.h"

#define PAGE_BYTES 4096
/* Hidden frames count too. */
#define STEPS_MAX (1 << 20)
/* To a lower address: from a signal's stack, a coroutine's or an interpreter's. */
#define SWITCHES_MAX 16
/* The tracer's copy of the stack begins this far below the word that is wanted. */
#define WINDOW_LEAD 256
#define FRAME_SIZE_USUAL (1 << 20)

static ALWAYS_INLINE struct known_pc *look_up(struct walk *walk, uint64_t address)
{
	struct known_pc *known = &walk->memory->known[(address ^ address >> 10) % KNOWN_PCS];
	if (unlikely(known->address != address || known->version != walk->version)) {
		describe_address(walk->context, address, known);
		known->version = walk->version;
	}
	return known;
}

struct known_pc *walk_look_up(struct walk *walk, uint64_t address)
{
	return look_up(walk, address);
}

static void set_readable(struct walk *walk, uint64_t start, uint64_t size, uint64_t copy)
{
	walk->readable = start;
	walk->readable_size = size < WORD ? 0 : size - (WORD - 1);
	walk->readable_bias = copy - start;
}

static OUT_OF_LINE bool read_elsewhere(struct walk *walk, uint64_t address, uint64_t *value)
{
	struct context *context = walk->context;
	const uint64_t page = address & -(uint64_t)PAGE_BYTES;
	const bool is_near = address + WINDOW_LEAD - walk->sp < FRAME_SIZE_USUAL;
	if (is_near && context->runtime.in_tracer) {
		uint8_t *window = walk->memory->window;
		uint64_t start = address - smaller(address - page, WINDOW_LEAD);
		set_readable(walk, start,
		             target_read_some(context, window, start, STACK_WINDOW_SIZE),
		             (uint64_t)window);
		if (address - start >= walk->readable_size)
			return false;
		*value = load_word(address + walk->readable_bias);
		return true;
	}
	const uint64_t fault = context->fault, fault_value = context->fault_value;
	if (!target_read(context, value, address, sizeof *value))
		return raise_fault(context, fault, fault_value); /* as it was */
	if (is_near)
		set_readable(walk, page, PAGE_BYTES, page);
	return true;
}

static ALWAYS_INLINE bool read_word(struct walk *walk, uint64_t address, uint64_t *value)
{
	if (unlikely(address - walk->readable >= walk->readable_size))
		return read_elsewhere(walk, address, value);
	*value = load_word(address + walk->readable_bias);
	return true;
}

bool walk_read(struct walk *walk, uint64_t address, uint64_t *value)
{
	return read_word(walk, address, value);
}

bool walk_register(struct walk *walk, enum ureg index, uint64_t *value)
{
	if (index > UREG_SP || walk->lost & UREG_BIT(index))
		return false;
	*value = index == UREG_SP ? walk->sp : walk->registers[index];
	return !(walk->unread & UREG_BIT(index)) || read_word(walk, *value, value);
}

void walk_begin(struct walk *walk, struct context *context)
{
	walk->context = context;
	walk->memory = from_gs(context, context->runtime.layout.walk_memory);
	walk->known = NULL;
	walk->version = shared_load(rt_modules.version);
	walk->steps_left = STEPS_MAX;
	walk->switches_left = SWITCHES_MAX;
	walk->lost = ~UREGS_WALKED;
	walk->unread = 0;
	walk->readable = walk->readable_size = 0;
	walk_take_registers(walk);
}

/* Saved registers are read only if they are wanted. */
static ALWAYS_INLINE bool step_plainly(struct walk *walk, const struct unwind_rule *rule)
{
	uint64_t base = walk->sp;
	if (rule->base != UREG_SP && !walk_register(walk, rule->base, &base))
		return false;
	const uint64_t frame = base + rule->offset;
	const uint32_t changed = rule->changed & (UREG_BIT(UREGS_KEPT) - 1);
	for (uint32_t left = changed; left; left &= left - 1) {
		int index = __builtin_ctz(left);
		walk->registers[index] = frame + rule->kept[index].at * WORD;
	}
	walk->unread |= changed;
	walk->lost = (walk->lost | UREGS_CLOBBERED) & ~changed;
	walk->is_exact = false;
	walk->sp = frame;
	return read_word(walk, frame - WORD, &walk->pc);
}

static ALWAYS_INLINE bool end_walk(struct walk *walk, enum stack_cut cut)
{
	walk->cut = cut;
	return false;
}

static ALWAYS_INLINE bool go_to_caller(struct walk *walk)
{
	const struct unwind_rule *rule = &walk->known->rule;
	const uint64_t sp = walk->sp;
	if (likely(rule->kind == RULE_PLAIN && !rule->is_inferred)) {
		if (unlikely(!step_plainly(walk, rule)))
			return end_walk(walk, STACK_UNWALKABLE);
	} else if (rule->kind == RULE_BOTTOM) {
		return end_walk(walk, STACK_WHOLE);
	} else if (!walk_step(walk)) {
		return end_walk(walk, walk_is_at_birth(walk) ? STACK_WHOLE : STACK_UNWALKABLE);
	}
	if (unlikely(!--walk->steps_left))
		return end_walk(walk, STACK_TOO_DEEP);
	if (unlikely(walk->sp <= sp) && !walk->switches_left--)
		return end_walk(walk, STACK_UNWALKABLE);
	/* A call through a null pointer is a frame. A return address there is none, and 0 is how
	 * coroutine libraries mark the bottom. */
	if (unlikely(walk->pc - PAGE_BYTES >= FRAME_EXACT - PAGE_BYTES) && !walk->is_exact)
		return end_walk(walk,
		                walk->pc || rule->is_inferred ? STACK_UNWALKABLE : STACK_WHOLE);
	return true;
}

static ALWAYS_INLINE bool next_frame(struct walk *walk)
{
	const struct known_pc *known;
	if (unlikely(!walk->sp))
		return end_walk(walk, walk->known || walk->pc ? STACK_UNWALKABLE : STACK_WHOLE);
	do {
		if (likely(walk->known) && !go_to_caller(walk))
			return false;
		walk->known = known = look_up(walk, walk->pc - !walk->is_exact);
	} while (unlikely(known->is_hidden));
	walk->word = walk->is_exact ? known->word | FRAME_EXACT : known->word + 1;
	/* No call comes before the code to which a handler returns. */
	if (unlikely(known->rule.kind == RULE_SIGNAL))
		walk->word |= FRAME_EXACT;
	return true;
}

bool walk_next(struct walk *walk)
{
	return next_frame(walk);
}

static uint64_t *finish(uint64_t *cursor, uint64_t count, enum stack_cut cut, bool has_address)
{
	if (cut != STACK_WHOLE)
		cursor[++count] = frame_make(FRAME_CUT, cut);
	if (has_address)
		cursor[++count] = frame_make(FRAME_IMAGE, rt_modules.image);
	return stack_close(cursor, count);
}

uint64_t *stack_finish(uint64_t *cursor, uint64_t count, enum stack_cut cut)
{
	bool has_address = false;
	for (uint64_t i = 1; i <= count; i++)
		has_address |= frame_kind(cursor[i]) == FRAME_ADDRESS;
	return finish(cursor, count, cut, has_address);
}

/* Most stacks have only plain frames, for which three registers are enough. NULL for any other,
 * and then the walk is still at its beginning. */
static uint64_t *put_plain_stack(struct walk *walk, uint64_t *cursor, uint64_t frames)
{
	uint64_t sp = walk->sp, address = walk->pc - !walk->is_exact, saved_fp = 0;
	uint64_t extra = walk->is_exact ? FRAME_EXACT : 1;
	for (uint64_t count = 1; sp && sp - walk->sp < FRAME_SIZE_USUAL; count++, extra = 1) {
		const struct known_pc *known = look_up(walk, address);
		const struct unwind_rule *rule = &known->rule;
		if (unlikely(known->is_hidden || rule->is_inferred ||
		             (rule->kind != RULE_PLAIN && rule->kind != RULE_BOTTOM)))
			break;
		if (unlikely(count > frames))
			return finish(cursor, frames, STACK_TOO_DEEP, false);
		cursor[count] = known->word + extra;
		if (unlikely(rule->kind == RULE_BOTTOM))
			return finish(cursor, count, STACK_WHOLE, false);
		uint64_t frame = sp, word;
		if (rule->base != UREG_SP) {
			word = walk->registers[UREG_FP];
			if (rule->base != UREG_FP ||
			    (saved_fp && !read_word(walk, saved_fp, &word)))
				break;
			frame = word;
		}
		frame += rule->offset;
		if (rule->changed & UREG_BIT(UREG_FP))
			saved_fp = frame + rule->kept[UREG_FP].at * WORD;
		if (unlikely(frame <= sp || !read_word(walk, frame - WORD, &word)))
			break;
		sp = frame;
		address = word - 1;
	}
	return NULL;
}

uint64_t *rt_put_ustack(uint64_t *cursor, uint64_t frames)
{
	struct walk walk;
	uint64_t count = 0;
	bool has_address = false;
	walk_begin(&walk, current_context());
	uint64_t *end = put_plain_stack(&walk, cursor, frames);
	if (likely(end))
		return end;
	while (next_frame(&walk)) {
		if (count == frames)
			return finish(cursor, count, STACK_TOO_DEEP, has_address);
		cursor[++count] = walk.word;
		has_address |= frame_kind(walk.word) == FRAME_ADDRESS;
	}
	return finish(cursor, count, walk.cut, has_address);
}

uint64_t rt_ustackdepth(void)
{
	struct walk walk;
	uint64_t count = 0;
	for (walk_begin(&walk, current_context()); walk_next(&walk);)
		count++;
	return count;
}

uint64_t rt_walked_ucaller(void)
{
	struct walk walk;
	int count = 0;
	for (walk_begin(&walk, current_context()); walk_next(&walk);)
		if (++count == 2)
			return walk.pc;
	return 0;
}

uint64_t *rt_put_symbol(uint64_t *cursor, uint64_t address)
{
	struct known_pc known;
	describe_address(current_context(), address, &known);
	cursor[1] = known.word | FRAME_EXACT;
	return stack_finish(cursor, 1, STACK_WHOLE);
}

/* The steps of a walk that are out of the ordinary. */
#include "abi/hook.h"
#include "runtime/unwind/internal.h"

#define HOOK_RESUME_AT                                                                             \
	(((int64_t)offsetof(struct hooked_call, resume) -                                          \
	  (int64_t)offsetof(struct hooked_call, return_address)) /                                 \
	 WORD)

enum {
	PLT_ENTRY_SIZE = 16,
	CONTEXT_REGISTERS = 40, /* in a ucontext_t */
	PUSH_RBP = 0x55,
	RET = 0xc3,
	RET_AND_POP = 0xc2,
	INT3 = 0xcc,
	CALL = 0xe8,
	JUMP = 0xe9,
	GROUP_FIVE = 0xff,
	SYSCALL = 0x050f,
	MOV_RBP_RSP = 0xe58948,
	MOV_RBP_RSP_REVERSED = 0xec8b48,
};

#define GENERATED_FRAME_MAX UINT64_C(65536)

/* What comes before an address. */
enum call_site {
	SITE_UNSEEN,
	SITE_NO_CALL,
	SITE_CALL,
	SITE_CALL_OF_DESCRIBED /* a direct one, of a function that has call frame information */
};

static bool locate(struct walk *walk, struct register_place place, uint64_t frame, uint64_t *found)
{
	if (place.kind == PLACE_IN_REGISTER)
		return walk_register(walk, (uint8_t)place.at, found);
	if (place.kind == PLACE_BY_FRAME_POINTER ? !walk_register(walk, UREG_FP, &frame)
	                                         : place.kind != PLACE_IN_FRAME)
		return false;
	*found = frame + place.at * WORD;
	return true;
}

static bool fetch(struct walk *walk, struct register_place place, uint64_t frame, uint64_t *value)
{
	return locate(walk, place, frame, value) &&
	       (place.kind == PLACE_IN_REGISTER || walk_read(walk, *value, value));
}

static bool find_frame(struct walk *walk, const struct unwind_rule *rule, uint64_t *frame)
{
	uint64_t index = 0;
	if (!walk_register(walk, rule->base, frame))
		return false;
	*frame += rule->offset;
	if (rule->kind == RULE_PLT && (int64_t)(walk->pc % PLT_ENTRY_SIZE) >= rule->extra)
		*frame += WORD;
	if (rule->kind != RULE_LOADED)
		return true;
	if ((rule->index != UREG_COUNT && !walk_register(walk, rule->index, &index)) ||
	    !walk_read(walk, *frame + index * WORD, frame))
		return false;
	*frame += rule->extra;
	return true;
}

/* The place where a caller goes on, and its frame. */
struct caller {
	uint64_t frame, pc, sp;
};

static bool find_caller(struct walk *walk, const struct unwind_rule *rule, struct caller *caller)
{
	if (!find_frame(walk, rule, &caller->frame))
		return false;
	caller->sp = caller->frame;
	return fetch(walk, rule->return_address, caller->frame, &caller->pc) &&
	       (rule->stack_pointer.kind == PLACE_UNCHANGED ||
	        fetch(walk, rule->stack_pointer, caller->frame, &caller->sp));
}

static bool return_to(struct walk *walk, const struct unwind_rule *rule,
                      const struct caller *caller)
{
	uint64_t found[UREGS_KEPT];
	uint32_t lost = walk->lost | UREGS_CLOBBERED, unread = walk->unread;
	for (int i = 0; i < UREGS_KEPT; i++) {
		found[i] = walk->registers[i];
		if (rule->kept[i].kind == PLACE_UNCHANGED)
			continue;
		bool is_found = locate(walk, rule->kept[i], caller->frame, &found[i]);
		lost = (lost & ~UREG_BIT(i)) | (uint32_t)!is_found << i;
		unread = (unread & ~UREG_BIT(i)) |
		         (uint32_t)(rule->kept[i].kind != PLACE_IN_REGISTER) << i;
	}
	copy_words(walk->registers, found, UREGS_KEPT);
	walk->lost = lost;
	walk->unread = unread;
	walk->pc = caller->pc;
	walk->sp = caller->sp;
	walk->is_exact = false;
	return true;
}

static bool leave_signal_frame(struct walk *walk)
{
	static const uint8_t saved[] = { UREG_R8,  UREG_R9,  UREG_R10, UREG_R11, UREG_R12,
		                         UREG_R13, UREG_R14, UREG_R15, UREG_RDI, UREG_RSI,
		                         UREG_RBP, UREG_RBX, UREG_RDX, UREG_RAX, UREG_RCX };
	uint64_t at = walk->sp + CONTEXT_REGISTERS;
	for (size_t i = 0; i < sizeof saved; i++, at += WORD)
		walk->registers[saved[i]] = at;
	walk->unread = UREGS_WALKED & ~(UREG_BIT(UREG_PC) | UREG_BIT(UREG_SP));
	walk->lost = ~(walk->unread | UREG_BIT(UREG_SP));
	walk->is_exact = true;
	return walk_read(walk, at + WORD, &walk->pc) && walk_read(walk, at, &walk->sp);
}

/* `code` holds the eight bytes before a return address. */
static bool ends_in_indirect_call(uint64_t code)
{
	for (int length = 2; length < WORD; length++) {
		uint64_t bytes = code >> (WORD - length) * 8;
		uint8_t mode = bytes >> 14 & 3, operation = bytes >> 11 & 7,
			operand = bytes >> 8 & 7;
		bool has_index = mode != 3 && operand == 4;
		uint8_t base = has_index ? bytes >> 16 & 7 : operand;
		int displacement = mode == 2 || (mode == 0 && base == 5) ? 4 : mode == 1;
		if ((uint8_t)bytes == GROUP_FIVE && operation == 2 &&
		    length == 2 + has_index + displacement)
			return true;
	}
	return false;
}

static enum call_site examine_site(struct walk *walk, const struct known_pc *site, uint64_t pc)
{
	struct known_pc callee;
	uint64_t code;
	if (site->rule.kind == RULE_SIGNAL || site->rule.kind == RULE_BOTTOM)
		return SITE_CALL;
	if (site->rule.kind == RULE_UNKNOWN || !walk_read(walk, pc - WORD, &code))
		return SITE_NO_CALL;
	const uint8_t opcode = code >> 24, last = code >> 56;
	if (opcode == CALL) {
		describe_address(walk->context, pc + (int32_t)(code >> 32), &callee);
		return callee.rule.kind == RULE_PLAIN && !callee.rule.is_inferred
		               ? SITE_CALL_OF_DESCRIBED
		               : SITE_CALL;
	}
	/* One of our own patches may lie over a call that it has moved. */
	bool may_be_moved =
		frame_kind(site->word) == FRAME_FILE && (opcode == JUMP || last == INT3);
	return may_be_moved || ends_in_indirect_call(code) ? SITE_CALL : SITE_NO_CALL;
}

static enum call_site site_before(struct walk *walk, uint64_t pc)
{
	struct known_pc *site = walk_look_up(walk, pc - 1);
	/* Code may yet be generated where there is none. */
	if (site->call_site <= SITE_NO_CALL)
		site->call_site = examine_site(walk, site, pc);
	return site->call_site;
}

/* For generated code, whose frame is not there at either end of a function. */
static struct unwind_rule guess_rule(struct walk *walk)
{
	struct unwind_rule rule = { .kind = RULE_GENERAL,
		                    .base = UREG_FP,
		                    .offset = 2 * WORD,
		                    .return_address = { PLACE_IN_FRAME, -1 } };
	uint64_t code = 0;
	if (walk->is_exact && !walk_read(walk, walk->pc, &code))
		code = RET; /* a call has just led nowhere */
	const uint32_t first = code & 0xff, three = code & 0xffffff;
	if (first == PUSH_RBP || first == RET || first == RET_AND_POP) {
		rule.base = UREG_SP;
		rule.offset = WORD;
		return rule;
	}
	if (three == MOV_RBP_RSP || three == MOV_RBP_RSP_REVERSED)
		rule.base = UREG_SP;
	for (int i = 0; i < UREGS_KEPT; i++)
		rule.kept[i].kind = PLACE_LOST;
	rule.kept[UREG_FP] = (struct register_place){ PLACE_IN_FRAME, -2 };
	return rule;
}

/* HotSpot's interpreter pushes the address to which a call returns, so no call comes before it.
 * Then the evidence is that it leads from generated code to more, with a frame just above. */
static bool is_pushed_return(struct walk *walk, const struct unwind_rule *rule,
                             const struct caller *caller)
{
	uint64_t above, code;
	bool is_on_stack =
		caller->pc - caller->frame + GENERATED_FRAME_MAX < 2 * GENERATED_FRAME_MAX;
	return !is_on_stack && frame_kind(walk->word) == FRAME_ADDRESS &&
	       frame_kind(walk_look_up(walk, caller->pc - 1)->word) == FRAME_ADDRESS &&
	       (rule->kept[UREG_FP].kind == PLACE_UNCHANGED
	                ? walk_register(walk, UREG_FP, &above)
	                : fetch(walk, rule->kept[UREG_FP], caller->frame, &above)) &&
	       above % WORD == 0 && above - caller->frame < GENERATED_FRAME_MAX &&
	       walk_read(walk, caller->pc, &code);
}

/* If the call was of a function with tables, the frame is that one's: the code that we are in has
 * merely left the frame pointer alone, and following it would skip callers. That is unless
 * there is no room between the two, and then the function has made a tail call. */
static bool follow_frame_pointer(struct walk *walk)
{
	const struct unwind_rule rule = guess_rule(walk);
	struct caller caller;
	if (!find_frame(walk, &rule, &caller.frame) || caller.frame % WORD ||
	    caller.frame == walk->sp || !find_caller(walk, &rule, &caller))
		return false;
	enum call_site site = site_before(walk, caller.pc);
	bool is_adjacent = caller.frame - walk->sp <= 2 * WORD;
	bool is_sound = site == SITE_NO_CALL ? is_pushed_return(walk, &rule, &caller)
	                                     : site == SITE_CALL || is_adjacent;
	return is_sound && return_to(walk, &rule, &caller);
}

bool walk_step(struct walk *walk)
{
	const struct unwind_rule rule = walk->known->rule;
	const bool is_hook = walk->known->is_hidden && rule.return_address.at == HOOK_RESUME_AT;
	struct caller caller;
	if (rule.kind == RULE_UNKNOWN)
		return false;
	if (rule.kind == RULE_SIGNAL)
		return leave_signal_frame(walk);
	if (rule.kind == RULE_FRAME_POINTER)
		return follow_frame_pointer(walk);
	bool is_found = find_caller(walk, &rule, &caller);
	if (rule.is_inferred && (!is_found || site_before(walk, caller.pc) == SITE_NO_CALL))
		return follow_frame_pointer(walk);
	if (!is_found)
		return false;
	return_to(walk, &rule, &caller);
	walk->is_exact = is_hook;
	return !is_hook || walk_read(walk, walk->pc - WORD, &walk->pc);
}

bool walk_is_at_birth(struct walk *walk)
{
	uint64_t result, code;
	return walk_register(walk, UREG_RAX, &result) && result == 0 &&
	       walk_read(walk, walk->pc - WORD, &code) && code >> 48 == SYSCALL;
}

/* Jumps only go forward, so one pass will do: each instruction is reached with what all the paths
 * that lead to it agree on. */
#include "target/bpf.h"

#include <linux/seccomp.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "x86_64/engine/abi.h"

struct word {
	uint32_t value;
	bool is_known;
};

/* The scratch words come first. */
enum {
	ACCUMULATOR = BPF_MEMWORDS,
	INDEX,
	WORDS
};

struct state {
	struct word words[WORDS];
	bool is_reached;
};

struct walk {
	const struct bpf_call *call;
	struct state *states;
	size_t length;
	enum bpf_answer worst;
};

static const struct word unknown;

static struct word known(uint32_t value)
{
	return (struct word){ value, true };
}

static void note_answer(struct walk *walk, enum bpf_answer answer)
{
	if (answer > walk->worst)
		walk->worst = answer;
}

static void reach(struct walk *walk, size_t index, const struct state *state)
{
	if (index >= walk->length) {
		note_answer(walk, BPF_KILLS);
		return;
	}
	struct state *there = &walk->states[index];
	if (!there->is_reached)
		*there = *state;
	for (int i = 0; i < WORDS; i++)
		there->words[i].is_known &=
			state->words[i].is_known && state->words[i].value == there->words[i].value;
}

static struct word load_field(const struct bpf_call *call, uint32_t offset)
{
	uint32_t in_args = offset - offsetof(struct seccomp_data, args), arg = in_args / 8;
	if (offset == offsetof(struct seccomp_data, nr))
		return known(call->number);
	if (offset == offsetof(struct seccomp_data, arch))
		return known(NATIVE_AUDIT_ARCH);
	if (arg >= ARRAY_LENGTH(call->args) || call->unknown_args >> arg & 1)
		return unknown;
	return known((uint32_t)(call->args[arg] >> in_args % 8 * 8));
}

static struct word load(const struct walk *walk, const struct state *state, struct sock_filter step)
{
	switch (BPF_MODE(step.code)) {
	case BPF_IMM:
		return known(step.k);
	case BPF_ABS:
		return load_field(walk->call, step.k);
	case BPF_LEN:
		return known(sizeof(struct seccomp_data));
	default:
		return state->words[step.k % BPF_MEMWORDS];
	}
}

static uint32_t calculate(int operation, uint32_t left, uint32_t right)
{
	switch (operation) {
	case BPF_ADD:
		return left + right;
	case BPF_SUB:
		return left - right;
	case BPF_MUL:
		return left * right;
	case BPF_DIV:
		return right ? left / right : 0;
	case BPF_AND:
		return left & right;
	case BPF_OR:
		return left | right;
	case BPF_XOR:
		return left ^ right;
	case BPF_LSH:
		return left << right % 32;
	case BPF_RSH:
		return left >> right % 32;
	default:
		return -left;
	}
}

static struct word operand_of(const struct state *state, struct sock_filter step)
{
	return BPF_SRC(step.code) == BPF_X ? state->words[INDEX] : known(step.k);
}

static void do_arithmetic(struct walk *walk, struct state *state, struct sock_filter step)
{
	struct word *left = &state->words[ACCUMULATOR], right = operand_of(state, step);
	/* Dividing by zero ends the program with 0, which kills. */
	if (BPF_OP(step.code) == BPF_DIV && !(right.is_known && right.value))
		note_answer(walk, BPF_KILLS);
	/* That is how libseccomp ignores the upper half of an argument. */
	bool clears = BPF_OP(step.code) == BPF_AND && right.is_known && !right.value;
	*left = (struct word){ calculate(BPF_OP(step.code), left->value, right.value),
		               clears || (left->is_known && right.is_known) };
}

static bool holds(int condition, uint32_t left, uint32_t right)
{
	switch (condition) {
	case BPF_JEQ:
		return left == right;
	case BPF_JGT:
		return left > right;
	case BPF_JGE:
		return left >= right;
	default:
		return left & right;
	}
}

static void jump(struct walk *walk, size_t next, const struct state *state, struct sock_filter step)
{
	if (BPF_OP(step.code) == BPF_JA) {
		reach(walk, next + step.k, state);
		return;
	}
	struct word left = state->words[ACCUMULATOR], right = operand_of(state, step);
	bool is_open = !left.is_known || !right.is_known;
	bool is_taken = holds(BPF_OP(step.code), left.value, right.value);
	if (is_open || is_taken)
		reach(walk, next + step.jt, state);
	if (is_open || !is_taken)
		reach(walk, next + step.jf, state);
}

static enum bpf_answer answer_of(struct word result)
{
	if (!result.is_known)
		return BPF_KILLS;
	switch (result.value & SECCOMP_RET_ACTION_FULL) {
	case SECCOMP_RET_ALLOW:
	case SECCOMP_RET_LOG:
		return BPF_ALLOWS;
	case SECCOMP_RET_ERRNO:
	case SECCOMP_RET_TRACE: /* ENOSYS, since we do not ask for such stops */
		return BPF_DENIES;
	default:
		return BPF_KILLS;
	}
}

static void take_step(struct walk *walk, size_t index, struct sock_filter step)
{
	struct state state = walk->states[index];
	struct word *words = state.words;
	int class = BPF_CLASS(step.code);
	switch (class) {
	case BPF_LD:
	case BPF_LDX:
		words[class == BPF_LD ? ACCUMULATOR : INDEX] = load(walk, &state, step);
		break;
	case BPF_ST:
	case BPF_STX:
		words[step.k % BPF_MEMWORDS] = words[class == BPF_ST ? ACCUMULATOR : INDEX];
		break;
	case BPF_ALU:
		do_arithmetic(walk, &state, step);
		break;
	case BPF_JMP:
		jump(walk, index + 1, &state, step);
		return;
	case BPF_RET:
		note_answer(walk, answer_of(BPF_RVAL(step.code) == BPF_A ? words[ACCUMULATOR]
		                                                         : known(step.k)));
		return;
	default:
		if (BPF_MISCOP(step.code) == BPF_TAX)
			words[INDEX] = words[ACCUMULATOR];
		else
			words[ACCUMULATOR] = words[INDEX];
	}
	reach(walk, index + 1, &state);
}

enum bpf_answer bpf_worst_answer(const struct sock_filter *program, size_t length,
                                 const struct bpf_call *call)
{
	struct walk walk = { call, xcalloc(length + 1, sizeof *walk.states), length, BPF_ALLOWS };
	const struct state first = { .words = { [ACCUMULATOR] = known(0), [INDEX] = known(0) },
		                     .is_reached = true };
	reach(&walk, 0, &first);
	for (size_t i = 0; i < length; i++)
		if (walk.states[i].is_reached)
			take_step(&walk, i, program[i]);
	free(walk.states);
	return walk.worst;
}

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "target/bpf.h"
#include "unit.h"

#define STEP(code, k) ((struct sock_filter)BPF_STMT(code, k))
#define BRANCH(code, k, yes, no) ((struct sock_filter)BPF_JUMP(BPF_JMP | (code), k, yes, no))
#define LOAD(field) STEP(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW STEP(BPF_RET, SECCOMP_RET_ALLOW)
#define DENY STEP(BPF_RET, SECCOMP_RET_ERRNO | EPERM)
#define KILL STEP(BPF_RET, SECCOMP_RET_KILL_PROCESS)
#define ANSWER(call, ...)                                                                          \
	bpf_worst_answer((struct sock_filter[]){ __VA_ARGS__ },                                    \
	                 ARRAY_LENGTH(((struct sock_filter[]){ __VA_ARGS__ })), call)

static const struct bpf_call partly_known = { .args = { 7, 7 }, .unknown_args = 2 };

static void what_is_unknown_takes_both_branches(void **state)
{
	const struct sock_filter is_7 = BRANCH(BPF_JEQ, 7, 0, 1);
	assert_int_equal(ANSWER(&partly_known, LOAD(args[0]), is_7, ALLOW, KILL), BPF_ALLOWS);
	assert_int_equal(ANSWER(&partly_known, LOAD(args[1]), is_7, ALLOW, KILL), BPF_KILLS);
	assert_int_equal(ANSWER(&partly_known, LOAD(args[1]), is_7, DENY, ALLOW), BPF_DENIES);
	assert_int_equal(ANSWER(&partly_known, LOAD(instruction_pointer), is_7, KILL, ALLOW),
	                 BPF_KILLS);
}

static enum bpf_answer return_either(uint32_t one, uint32_t other)
{
	return ANSWER(&partly_known, LOAD(args[1]), BRANCH(BPF_JEQ, 7, 0, 2),
	              STEP(BPF_LD | BPF_IMM, one), STEP(BPF_JMP | BPF_JA, 1),
	              STEP(BPF_LD | BPF_IMM, other), STEP(BPF_RET | BPF_A, 0));
}

static void paths_that_meet_keep_what_they_agree_on(void **state)
{
	assert_int_equal(return_either(SECCOMP_RET_LOG, SECCOMP_RET_LOG), BPF_ALLOWS);
	assert_int_equal(return_either(SECCOMP_RET_LOG, SECCOMP_RET_TRAP), BPF_KILLS);
	assert_int_equal(return_either(SECCOMP_RET_TRAP, SECCOMP_RET_LOG), BPF_KILLS);
}

static void malformed_programs_kill(void **state)
{
	assert_int_equal(bpf_worst_answer(NULL, 0, &partly_known), BPF_KILLS);
	assert_int_equal(ANSWER(&partly_known, LOAD(nr)), BPF_KILLS);
	assert_int_equal(ANSWER(&partly_known, STEP(BPF_JMP | BPF_JA, UINT32_MAX), ALLOW),
	                 BPF_KILLS);
}

static uint32_t below(uint32_t limit)
{
	static uint64_t seed = 1;
	seed = seed * 6364136223846793005 + 1442695040888963407;
	return (uint32_t)(seed >> 33) % limit;
}

/* `room` is how many instructions follow. */
static struct sock_filter random_step(uint32_t room)
{
	static const uint16_t operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_DIV, BPF_AND,
		                               BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH };
	static const uint16_t conditions[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	static const uint16_t moves[] = { BPF_ST,           BPF_STX,
		                          BPF_LD | BPF_MEM, BPF_LDX | BPF_MEM,
		                          BPF_LD | BPF_LEN, BPF_LDX | BPF_IMM,
		                          BPF_MISC,         BPF_MISC | BPF_TXA,
		                          BPF_ALU | BPF_NEG };
	uint16_t source = below(2) ? BPF_X : BPF_K;
	switch (below(4)) {
	case 0:
		return STEP(BPF_LD | BPF_ABS, offsetof(struct seccomp_data, args) + 4 * below(12));
	case 1:
		return STEP(BPF_ALU | operations[below(ARRAY_LENGTH(operations))] | source,
		            1 + below(7));
	case 2:
		return STEP(moves[below(ARRAY_LENGTH(moves))], 0);
	default:
		return BRANCH(conditions[below(ARRAY_LENGTH(conditions))] | source, below(8),
		              below(room < 3 ? room : 3), below(room < 3 ? room : 3));
	}
}

static enum bpf_answer ask_kernel(const struct sock_fprog *program, const uint64_t *args)
{
	int status;
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program, 0, 0) < 0)
			_exit(UINT8_MAX);
		long result =
			syscall(SYS_getppid, args[0], args[1], args[2], args[3], args[4], args[5]);
		_exit(result < 0 ? BPF_DENIES : BPF_ALLOWS);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return WIFSIGNALED(status) ? BPF_KILLS : WEXITSTATUS(status);
}

static void random_programs_answer_as_in_the_kernel(void **state)
{
	enum {
		START = 6,
		BODY = 12,
		END = START + BODY
	};
	unsigned seen[BPF_KILLS + 1] = { 0 };
	for (int round = 0; round < 300; round++) {
		struct sock_filter steps[] = { LOAD(nr),
			                       BRANCH(BPF_JEQ, SYS_getppid, 1, 0),
			                       ALLOW,
			                       LOAD(args[0]),
			                       STEP(BPF_ST, 0),
			                       STEP(BPF_MISC | BPF_TAX, 0),
			                       [END] = BRANCH(BPF_JSET, 1 << below(3), 0, 1),
			                       DENY,
			                       ALLOW };
		struct bpf_call call = { .number = SYS_getppid };
		for (size_t i = 0; i < ARRAY_LENGTH(call.args); i++)
			call.args[i] = (uint64_t)below(8) << 32 | below(8);
		for (int i = START; i < END; i++)
			steps[i] = random_step(END - i);
		enum bpf_answer answer = bpf_worst_answer(steps, ARRAY_LENGTH(steps), &call);
		assert_int_equal(
			answer,
			ask_kernel(&(struct sock_fprog){ ARRAY_LENGTH(steps), steps }, call.args));
		seen[answer]++;
		call.unknown_args = below(64);
		assert_true(bpf_worst_answer(steps, ARRAY_LENGTH(steps), &call) >= answer);
	}
	assert_true(seen[BPF_ALLOWS] && seen[BPF_DENIES] && seen[BPF_KILLS]);
}

UNIT_TESTS(cmocka_unit_test(what_is_unknown_takes_both_branches),
           cmocka_unit_test(paths_that_meet_keep_what_they_agree_on),
           cmocka_unit_test(malformed_programs_kill),
           cmocka_unit_test(random_programs_answer_as_in_the_kernel))

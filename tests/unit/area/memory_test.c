#include <signal.h>
#include <ucontext.h>

#include "area/one_lane.h"

#define PAGE 4096

/* Two pages that can be read, and one that cannot. */
static char *map_pages(void)
{
	char *pages =
		mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(pages, MAP_FAILED);
	assert_int_equal(mprotect(pages + 2 * PAGE, PAGE, PROT_NONE), 0);
	RT(rt_memory_forget)();
	return memset(pages, 'x', 2 * PAGE);
}

static void assert_fault(bool succeeded, enum fault fault, uint64_t value)
{
	assert_false(succeeded);
	assert_int_equal(current_context()->fault, fault);
	assert_int_equal(current_context()->fault_value, value);
	current_context()->fault = 0;
}

static void check_copy(const char *text, uint64_t limit)
{
	char *expected = strndup(text, limit < STRSIZE ? limit : STRSIZE);
	RT(rt_memory_forget)();
	for (int pass = 0; pass < 2; pass++) { /* by the kernel, then directly */
		begin_firing(1);
		assert_text(RT(rt_copyinstr)((uint64_t)text, limit), expected);
	}
	free(expected);
}

static void strings_are_read_at_every_edge(void **state)
{
	static const uint64_t limits[] = { 0, 1, 7, 8, 9, 16, UINT64_MAX };
	char *pages = map_pages();
	char *ends[] = { pages + 100, pages + PAGE - 1, pages + PAGE, pages + PAGE + 11,
		         pages + 2 * PAGE - 1 };
	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++) {
		*ends[i] = 0;
		for (int length = 0; length < STRSIZE + 10; length++)
			for (size_t j = 0; j < ARRAY_LENGTH(limits); j++)
				check_copy(ends[i] - length, limits[j]);
		*ends[i] = 'x';
	}
	char *end = pages + 2 * PAGE;
	check_copy(end - 16, 16);
	assert_fault(string_of(end - 16), FAULT_BAD_ADDRESS, (uint64_t)end);
	assert_fault(string_of(NULL), FAULT_BAD_ADDRESS, 0);
	uint64_t alias = (uint64_t)pages + ((uint64_t)1 << 48);
	assert_fault(RT(rt_load)(alias, 8).ok, FAULT_BAD_ADDRESS, alias);
}

static void bytes_are_read_at_every_size_and_edge(void **state)
{
	char *pages = map_pages(), *end = pages + 2 * PAGE;
	for (int i = 0; i < 2 * PAGE; i++)
		pages[i] = (char)(1 + i % 251);
	for (int size = 1; size <= 24; size++) {
		const char *starts[] = { pages + 3, pages + PAGE - 9, end - size };
		for (size_t i = 0; i < 2 * ARRAY_LENGTH(starts); i++) { /* the second directly */
			uint64_t copy[8] = { 0 }, wanted[8] = { size };
			memcpy(wanted + 1, starts[i / 2], size);
			assert_non_null(RT(rt_put_bytes)(copy, (uint64_t)starts[i / 2], size));
			assert_memory_equal(copy, wanted, sizeof copy);
		}
	}
	assert_fault(RT(rt_load)((uint64_t)end - 7, 8).ok, FAULT_BAD_ADDRESS, (uint64_t)end);
}

static volatile int redirections;

/* As the supervisor does. */
static void redirect(int signal, siginfo_t *info, void *argument)
{
	greg_t *pc = &((ucontext_t *)argument)->uc_mcontext.gregs[REG_RIP];
	uint64_t offset = *pc - (uint64_t)guest_code;
	if (offset < RUNTIME_OFFSET(rt_load_begin) || offset >= RUNTIME_OFFSET(rt_load_end))
		abort();
	*pc = (greg_t)guest_code + RUNTIME_OFFSET(rt_load_failed);
	redirections++;
}

static void only_a_page_that_is_not_forgotten_faults(void **state)
{
	struct sigaction action = { .sa_sigaction = redirect, .sa_flags = SA_SIGINFO }, old;
	char *pages = map_pages();
	assert_int_equal(RT(rt_load)((uint64_t)pages, 2).value, 0x7878);
	assert_int_equal(mprotect(pages, PAGE, PROT_NONE), 0);
	sigaction(SIGSEGV, &action, &old);
	assert_fault(string_of(pages), FAULT_BAD_ADDRESS, (uint64_t)pages);
	assert_fault(RT(rt_load)((uint64_t)pages, 8).ok, FAULT_BAD_ADDRESS, (uint64_t)pages);
	assert_true(redirections >= 2);

	redirections = 0;
	RT(rt_memory_forget)();
	assert_fault(string_of(pages), FAULT_BAD_ADDRESS, (uint64_t)pages);
	assert_int_equal(redirections, 0);
	sigaction(SIGSEGV, &old, NULL);
}

static void pointers_stay_within_their_space(void **state)
{
	char text[] = "0123456789";
	uint64_t copy = RT(rt_copyin)((uint64_t)text, 10), zeros = RT(rt_alloca)(8);
	assert_text(RT(rt_copyinstr)(copy + 4, UINT64_MAX), "456789");
	assert_int_equal(RT(rt_load)(zeros, 8).value, 0);
	assert_true(RT(rt_copyinto)(copy, 3, zeros));
	assert_true(RT(rt_store)(zeros + 3, 1, 0x4141));
	assert_text(RT(rt_copyinstr)(zeros, UINT64_MAX), "012A");

	assert_fault(RT(rt_load)(zeros + 1, 8).ok, FAULT_BAD_ADDRESS, zeros + 1);
	assert_fault(RT(rt_store)(copy - 1, 1, 0), FAULT_BAD_ADDRESS, copy - 1);
	assert_fault(RT(rt_copyinto)((uint64_t)text, -1, copy), FAULT_BAD_ADDRESS, copy);
	assert_fault(RT(rt_store)((uint64_t)text, 1, 0), FAULT_BAD_ADDRESS, (uint64_t)text);
	assert_fault(RT(rt_alloca)(SCRATCHSIZE), FAULT_NO_SCRATCH, SCRATCHSIZE);
	assert_fault(RT(rt_alloca)(-1), FAULT_NO_SCRATCH, -1);
	begin_firing(1);
	assert_fault(RT(rt_load)(copy, 1).ok, FAULT_BAD_ADDRESS, copy);
	assert_int_equal(RT(rt_load)(RT(rt_alloca)(SCRATCHSIZE), 8).value, 0);
}

static struct loaded loaded_in_tracer;

static void load_first_argument(void)
{
	loaded_in_tracer = RT(rt_load)(current_context()->args[0], 4);
}

static void the_tracer_reads_only_the_process_it_is_given(void **state)
{
	struct runner *runner = NULL;
	struct error err;
	int value = 1234;
	RT(rt_memory_forget)(); /* this copy of the runtime has also served as a target's */
	assert_int_equal(runner_create(area, NULL, NULL, &runner, &err), 0);
	struct tracer_firing firing = { .memory_pid = getpid(), .args = { (int64_t)&value } };
	fire_in_tracer(runner, firing, load_first_argument);
	assert_int_equal(loaded_in_tracer.value, 1234);
	firing.memory_pid = 0;
	fire_in_tracer(runner, firing, load_first_argument);
	assert_false(loaded_in_tracer.ok);
	runner_destroy(runner);
}

UNIT_TESTS(TEST(strings_are_read_at_every_edge), TEST(bytes_are_read_at_every_size_and_edge),
           TEST(only_a_page_that_is_not_forgotten_faults), TEST(pointers_stay_within_their_space),
           TEST(the_tracer_reads_only_the_process_it_is_given))

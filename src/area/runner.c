#include "area/runner.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/shared.h"
#include "area/internal.h"
#include "base/alloc.h"
#include "runtime/blob.h"
#include "runtime/x86_64/host.h"

#define NO_LANE UINT32_MAX

struct runner {
	struct area *area;
	uint8_t *code; /* reserved whole, so that code never moves */
	size_t code_size;
	uint8_t *lane_memory; /* private up to the GS base, and a lane of the area from there on */
	struct context *context;
	uint32_t lane;
};

static uint8_t *reserve(size_t size, int protection)
{
	void *memory =
		mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static int runner_init(struct runner *runner, struct error *err)
{
	struct area *area = runner->area;
	size_t text = RUNTIME_OFFSET(rt_text_start);
	runner->code_size = area_code_size(area);
	runner->code = reserve(runner->code_size, PROT_NONE);
	runner->lane_memory = reserve(area_lane_size(area), PROT_READ | PROT_WRITE);
	if (!runner->code || !runner->lane_memory ||
	    mprotect(runner->code, text, PROT_READ | PROT_WRITE) < 0)
		return error_set_errno(
			err, errno, "cannot map memory for the tracer's clauses (see `ulimit -v`)");

	uint8_t *gs_base = runner->lane_memory + area_gs_offset(area);
	runner->context = (struct context *)gs_base - 1;
	area_init_context(area, runner->context, (uint64_t)gs_base, (uint64_t)area_header(area));
	size_t text_size = (uintptr_t)runtime_text_end - (uintptr_t)runtime_text;
	return runner_write_code(runner, text, runtime_text, text_size, err);
}

int runner_create(struct area *area, void (*consume)(void *argument), void *argument,
                  struct runner **out, struct error *err)
{
	struct runner *runner = xcalloc(1, sizeof *runner);
	runner->area = area;
	runner->lane = NO_LANE;
	if (runner_init(runner, err) < 0) {
		runner_destroy(runner);
		return -1;
	}
	struct runtime_state *state = &runner->context->runtime;
	state->in_tracer = true;
	state->patience = consume ? PATIENCE_CONSUMER : PATIENCE_BRIEF;
	state->consume = consume;
	state->consume_argument = argument;
	*out = runner;
	return 0;
}

void runner_destroy(struct runner *runner)
{
	if (!runner)
		return;
	if (runner->code)
		munmap(runner->code, runner->code_size);
	if (runner->lane_memory)
		munmap(runner->lane_memory, area_lane_size(runner->area));
	free(runner);
}

void runner_set_answerer(struct runner *runner,
                         void (*answer)(int32_t asker, struct question, struct answer *))
{
	runner->context->runtime.answer = answer;
}

int runner_write_code(struct runner *runner, size_t offset, const void *code, size_t size,
                      struct error *err)
{
	if (offset < RUNTIME_OFFSET(rt_text_start) || offset > runner->code_size ||
	    size > runner->code_size - offset)
		return error_set(err, "the script's code does not fit the tracer's code region");
	if (!size)
		return 0;
	size_t start = align_down(offset, sysconf(_SC_PAGESIZE));
	size_t span = offset + size - start;
	if (mprotect(runner->code + start, span, PROT_READ | PROT_WRITE) < 0)
		return error_set_errno(err, errno, "cannot write the script's code");
	memcpy(runner->code + offset, code, size);
	if (mprotect(runner->code + start, span, PROT_READ | PROT_EXEC) < 0)
		return error_set_errno(err, errno, "cannot make the script's code executable");
	return 0;
}

static int use_lane(struct runner *runner, uint32_t lane, struct error *err)
{
	if (lane == runner->lane)
		return 0;
	const struct area *area = runner->area;
	size_t gs_offset = area_gs_offset(area);
	runner->lane = NO_LANE;
	/* An old size of 0 makes a second mapping of the same pages, whatever is behind them. */
	if (mremap(area_lane(area, lane), 0, area_lane_size(area) - gs_offset,
	           MREMAP_MAYMOVE | MREMAP_FIXED, runner->lane_memory + gs_offset) == MAP_FAILED)
		return error_set_errno(err, errno, "cannot map a thread's buffers");
	runner->lane = lane;
	runner->context->runtime.lane_number = lane;
	runner->context->runtime.hopeless_room = 0;
	return 0;
}

int runner_fire(struct runner *runner, const struct tracer_firing *firing, struct error *err)
{
	struct context *context = runner->context;
	if (use_lane(runner, firing->lane, err) < 0)
		return -1;
	int result = set_current_context(context);
	if (result < 0)
		return error_set_errno(err, -result, "cannot set up the tracer's thread state");

	context->runtime.remote_pid = firing->memory_pid;
	context->runtime.instant = firing->instant;
	/* The CPU's own answer would be where the tracer runs. */
	if (firing->instant.registers)
		context->runtime.clock.cpu_source = CPU_BY_SYSCALL;
	context->runtime.ring_limit = 0;
	context->probe = firing->probe;
	context->pid = firing->pid;
	context->tid = firing->tid;
	context->error_number = firing->error_number;
	context_set_execname(runner->area, context, firing->execname);
	memcpy(context->args, firing->args, sizeof context->args);
	if (firing->stack) {
		memcpy(runner->code + RUNTIME_OFFSET(rt_modules), &firing->stack->modules,
		       sizeof firing->stack->modules);
		context->registers = firing->stack->registers;
	}
	if (firing->tags) {
		memcpy(runner->code + RUNTIME_OFFSET(rt_tag_sources), &firing->tags->sources,
		       sizeof firing->tags->sources);
		context->engine.thread_pointer = firing->tags->thread_pointer;
	}
	if (firing->interpreters)
		memcpy(runner->code + RUNTIME_OFFSET(rt_interpreters), firing->interpreters,
		       sizeof *firing->interpreters);

	/* A thread that is exiting may have been killed inside a firing, with a lock. */
	area_lane_close(runner->area, firing->lane);
	struct lane *lane = area_lane(runner->area, firing->lane);
	shared_store(lane->firing, FIRING_STARTED);
	((void (*)(void))(runner->code + firing->function))();
	shared_store(lane->firing, 0);
	return 0;
}

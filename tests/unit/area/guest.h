/* Makes the test's own threads into targets: maps the built runtime, and gives them lanes. */
#pragma once

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "abi/runtime.h"
#include "abi/shared.h"
#include "abi/tables.h"
#include "area/runner.h"
#include "base/alloc.h"
#include "runtime/blob.h"
#include "runtime/x86_64/host.h"
#include "unit.h"

#define RT(name) ((__typeof__(&name))(guest_code + RUNTIME_OFFSET(name)))
#define STRSIZE 64
#define TEST_PID 4711

static inline size_t guest_size(void)
{
	return RUNTIME_OFFSET(rt_text_start) +
	       ((uintptr_t)runtime_text_end - (uintptr_t)runtime_text);
}

/* Weak, so that all the files of a test share it. */
__attribute__((weak)) uint8_t *guest_code;

static inline uint8_t *map_guest(void)
{
	size_t text = RUNTIME_OFFSET(rt_text_start);
	uint8_t *code = mmap(NULL, guest_size(), PROT_READ | PROT_WRITE,
	                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(code, MAP_FAILED);
	memcpy(code + text, runtime_text, guest_size() - text);
	assert_int_equal(mprotect(code + text, guest_size() - text, PROT_READ | PROT_EXEC), 0);
	return code;
}

static inline struct area *new_area(const struct program_desc *program, struct area_limits limits)
{
	struct area *area = NULL;
	struct error err;
	limits.lanes = 16;
	if (!guest_code)
		guest_code = map_guest();
	assert_int_equal(area_create(program, &limits, &area, &err), 0);
	return area;
}

static inline struct lane_owner owner_of(const struct area *area, uint32_t lane, bool waits)
{
	uint64_t base = (uint64_t)area_header(area);
	return (struct lane_owner){
		TEST_PID, 100 + lane, "tester", base, base + area_lane_offset(area, lane), waits
	};
}

/* Opens the lane for the calling thread. */
static inline struct context *enter_lane(struct area *area, uint32_t lane, bool waits)
{
	struct lane_owner owner = owner_of(area, lane, waits);
	area_lane_open(area, lane, &owner);
	set_current_context(area_context(area, lane));
	return area_context(area, lane);
}

static inline struct lane *own_lane(void)
{
	return (struct lane *)current_context()->gs_base;
}

static inline void begin_firing(uint32_t probe)
{
	struct context *context = current_context();
	shared_store(own_lane()->firing, FIRING_STARTED);
	context->probe = probe;
	context->strings_used = context->scratch_used = 0;
}

static inline void end_firing(void)
{
	shared_store(own_lane()->firing, 0);
}

static inline const struct string *string_of(const char *text)
{
	return RT(rt_copyinstr)((uint64_t)text, UINT64_MAX);
}

/* Checks the padding too. */
static inline void assert_text(const struct string *string, const char *expected)
{
	assert_non_null(string);
	assert_string_equal(string->text, expected);
	assert_int_equal(string->length, strlen(expected));
	for (uint64_t i = string->length; i < STRING_SIZE(string->length) - 8; i++)
		assert_int_equal(string->text[i], 0);
}

/* Has the runner call a function of the test's, from code at a fresh page of its region. */
static inline void fire_in_tracer(struct runner *runner, struct tracer_firing firing,
                                  void (*function)(void))
{
	uint8_t jump[14] = { 0xff, 0x25 }; /* jmp [rip] */
	struct error err;
	memcpy(jump + 6, &function, sizeof function);
	firing.function = align_up(guest_size(), 4096) + 8192;
	assert_int_equal(runner_write_code(runner, firing.function, jump, sizeof jump, &err), 0);
	assert_int_equal(runner_fire(runner, &firing, &err), 0);
}

static inline uint64_t next_random(uint64_t *seed)
{
	*seed += 0x9e3779b97f4a7c15u;
	return hash_mix(0, hash_mix(0, *seed));
}

struct worker {
	pthread_t thread;
	struct area *area;
	uint32_t lane;
	bool waits, done;
	void (*work)(uint32_t lane);
};

static inline void *worker_main(void *argument)
{
	struct worker *worker = argument;
	enter_lane(worker->area, worker->lane, worker->waits);
	worker->work(worker->lane);
	shared_store(worker->done, true);
	area_ring_bell(worker->area);
	return NULL;
}

/* On the lanes from 1 on. */
static inline void start_workers(struct worker *workers, size_t count, struct worker pattern)
{
	for (size_t i = 0; i < count; i++) {
		workers[i] = pattern;
		workers[i].lane = i + 1;
		assert_int_equal(pthread_create(&workers[i].thread, NULL, worker_main, &workers[i]),
		                 0);
	}
}

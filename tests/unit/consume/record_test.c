#include <linux/futex.h>
#include <signal.h>
#include <sys/time.h>

#include "consume/rig.h"

#define RECORDS 20000

static const struct area_limits tiny = { .bufsize = 4096 };

static void record_many(uint32_t lane)
{
	for (int i = 0; i < RECORDS; i++) {
		begin_firing(PROBE_MAIN);
		if (i % 2)
			RT(rt_timestamp)(); /* so that it may wait with the time already read */
		record_number(lane, i);
		end_firing();
	}
}

static void threads_that_wait_lose_nothing_and_stay_in_order(void **state)
{
	rig_start(tiny);
	rig_run(record_many, true, NULL);
	assert_int_equal(rig.records, THREADS * RECORDS);
	assert_string_equal(buffer_text(&rig.messages), "");
}

static void every_record_is_printed_or_reported(void **state)
{
	rig_start(tiny);
	record_many(0);
	rig_run(record_many, false, NULL);
	assert_true(rig_reported("drops on CPU") > 0);
	assert_int_equal(rig.records + rig_reported(" on CPU"), (THREADS + 1) * RECORDS);
}

static void a_closed_gate_ends_the_wait(void **state)
{
	for (int died = 0; died < 2; died++) {
		rig_start(tiny);
		enter_lane(rig.area, 0, true);
		if (died)
			area_header(rig.area)->engine.gate.owner = FUTEX_OWNER_DIED;
		else
			area_stop(rig.area);
		record_many(0);
		assert_false(consumer_has_waiters(rig.consumer));
		consumer_drain(rig.consumer);
		assert_int_equal(rig.records + rig_reported("drops on CPU"), RECORDS);
		rig_stop(state);
	}
}

static void record_in_one_firing(void)
{
	for (int i = 0; i < RECORDS; i++)
		record_number(0, i);
}

static void fire_once(void (*consume)(void *), void (*function)(void))
{
	struct runner *runner = NULL;
	struct error err;
	assert_int_equal(runner_create(rig.area, consume, rig.consumer, &runner, &err), 0);
	fire_in_tracer(runner, (struct tracer_firing){ .probe = 1 }, function);
	runner_destroy(runner);
	consumer_drain(rig.consumer);
}

static void the_front_end_makes_its_own_room(void **state)
{
	rig_start(tiny);
	area_stop(rig.area);
	fire_once(consumer_make_room, record_in_one_firing);
	assert_int_equal(rig.records, RECORDS);
}

static void the_supervisor_gives_up_waiting(void **state)
{
	rig_start(tiny);
	fire_once(NULL, record_in_one_firing);
	assert_int_equal(rig.records + rig_reported("drops on CPU"), RECORDS);
}

static void record_last(void)
{
	record_number(0, RECORDS);
}

static void the_supervisor_has_room_in_a_full_ring(void **state)
{
	rig_start(tiny);
	record_many(0);
	fire_once(NULL, record_last);
	assert_int_equal(rig.next_number[0], RECORDS + 1);
}

/* Lane 1 stays inside a firing that is older than lane 2's record. */
static void hold_a_record_back(void)
{
	rig_start(tiny);
	enter_lane(rig.area, 1, false);
	begin_firing(PROBE_MAIN);
	RT(rt_record_begin)(0, 8);
	enter_lane(rig.area, 2, false);
	begin_firing(PROBE_MAIN);
	record_number(2, 0);
	end_firing();
	consumer_poll(rig.consumer);
	assert_int_equal(rig.records, 0);
}

static void closing_a_lane_forgets_its_unfinished_record(void **state)
{
	hold_a_record_back();
	area_lane_close(rig.area, 1);
	area_lane(rig.area, 0)->firing = FIRING_PARKED;
	consumer_poll(rig.consumer);
	assert_int_equal(rig.records, 1);
	assert_string_equal(buffer_text(&rig.messages), "");
}

static void a_stalled_thread_is_reported_and_passed(void **state)
{
	hold_a_record_back();
	while (!rig.records) {
		consumer_wait(rig.consumer, -1);
		consumer_poll(rig.consumer);
	}
	assert_non_null(strstr(buffer_text(&rig.messages), "thread 101 has stalled"));
}

static void a_fault_replaces_the_record_and_fires_error(void **state)
{
	rig_start(tiny);
	struct context *context = current_context();
	begin_firing(PROBE_MAIN);
	context->args[1] = 77;
	*RT(rt_record_begin)(0, 8) = ACTION_TABLE;
	assert_null(RT(rt_copyinstr)(0x10, 8));
	RT(rt_fault)(0);
	RT(rt_error_enter)(0);
	assert_int_equal(context->probe, PROBE_ID_ERROR);
	assert_memory_equal(context->args, ((int64_t[]){ 0, PROBE_MAIN, 0, 0, 1, 0x10 }), 48);
	RT(rt_error_leave)();
	assert_int_equal(context->probe, PROBE_MAIN);
	assert_int_equal(context->args[1], 77);
	end_firing();
	own_lane()->reentered = 1;

	consumer_drain(rig.consumer);
	assert_int_equal(rig.tables, 0);
	assert_string_equal(buffer_text(&rig.messages),
	                    "error in test.d at line 12 for probe ID 4 (pid4711:a.out:main:entry): "
	                    "invalid address (0x10)\n"
	                    "1 firing skipped: the thread was already in a clause\n");
}

static void exit_closes_the_gate_and_rings(void **state)
{
	int status = 0;
	rig_start(tiny);
	assert_false(consumer_exited(rig.consumer, &status));
	RT(rt_exit)(3);
	RT(rt_exit)(7);
	consumer_wait(rig.consumer, -1);
	assert_false(gate_is_open(&area_header(rig.area)->engine.gate));
	assert_true(consumer_exited(rig.consumer, &status));
	assert_int_equal(status, 7);
}

static volatile sig_atomic_t signalled;

static void note_signal(int number)
{
	signalled = 1;
}

static void a_signal_ends_the_sleep(void **state)
{
	rig_start(tiny);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART },
	          NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 10000 }, { 0, 10000 } }, NULL);
	consumer_wait(rig.consumer, -1);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	assert_true(signalled);
}

UNIT_TESTS(TEST(threads_that_wait_lose_nothing_and_stay_in_order),
           TEST(every_record_is_printed_or_reported), TEST(a_closed_gate_ends_the_wait),
           TEST(the_front_end_makes_its_own_room), TEST(the_supervisor_gives_up_waiting),
           TEST(the_supervisor_has_room_in_a_full_ring),
           TEST(closing_a_lane_forgets_its_unfinished_record),
           TEST(a_stalled_thread_is_reported_and_passed),
           TEST(a_fault_replaces_the_record_and_fires_error), TEST(exit_closes_the_gate_and_rings),
           TEST(a_signal_ends_the_sleep))

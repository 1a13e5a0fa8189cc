#include "target/sampler.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/control.h"
#include "target/deadline.h"
#include "target/herald.h"
#include "target/leave.h"
#include "target/restart.h"
#include "target/roster.h"

enum {
	REST_AFTER_ROUND = 2, /* times what it cost, so that other stops are served too */
	LATE_ROUNDS_MAX = 4,
	DEBT_SAMPLES_MAX = 64,
	STEPS_MAX = 16,
	RESTART_TURNS_MAX = 2 /* the second if its system calls are watched */
};

#define LATENESS_MAX_NS (50 * NS_PER_MS)
#define DEBT_MAX_NS (250 * NS_PER_MS)
/* A thread that has been woken needs no longer to get back to its program. */
#define WAKING_NS 50000
#define SPIN_NS 30000

struct sampler {
	int timer;
	bool is_started;
	int64_t interval; /* the shortest */
	int64_t slot;     /* the start of the interval in which the last round fell */
	uint64_t counter; /* for random numbers */
	struct roster roster;
	/* By a program's name: the debt that its ended threads have left to its next one. Else
	 * threads that live for less than an interval would never be corrected. */
	struct map estates;
	int64_t charged, written_off;
};

static struct sampler *sampler_of(const struct thread *thread)
{
	struct sampler *sampler = thread->space->target->sampler;
	return sampler && sampler->is_started ? sampler : NULL;
}

static bool is_by_wall_clock(const struct target *target)
{
	return target->options.sampling.is_by_wall_clock;
}

static uint64_t random_number(struct sampler *sampler)
{
	return ledger_scramble(sampler->counter++);
}

/* Since Linux 6.12, a thread with a short time slice gets the CPU as soon as it wakes. Else a
 * round on a busy machine tends to begin just when a target has gone to sleep. */
static void ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice, deadline, period;
	} attributes = { 0 };
	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) < 0)
		return;
	attributes.slice = 100000;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

int sampler_create(struct target *target, struct error *err)
{
	const struct sampling_options *options = &target->options.sampling;
	if (!options->count)
		return 0;
	if (access("/proc/self/schedstat", R_OK) < 0)
		return error_set(err,
		                 "profile-N needs /proc/PID/schedstat, which this kernel lacks "
		                 "(CONFIG_SCHED_INFO)");
	/* Unlike a timeout it has no slack, by which it would expire with a target's timers. */
	int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timer < 0)
		return error_set_errno(err, errno, "cannot set up the sampler");
	if (options->lane != NO_LANE)
		area_lane_open(target->options.area, options->lane,
		               &(struct lane_owner){ .execname = "" });
	struct sampler *sampler = target->sampler = xcalloc(1, sizeof *sampler);
	sampler->timer = timer;
	sampler->counter = clock_monotonic_ns();
	sampler->interval = options->intervals[0];
	for (size_t i = 1; i < options->count; i++)
		sampler->interval = MIN(sampler->interval, options->intervals[i]);
	return 0;
}

/* Chance alone leaves a few samples of debt, or of credit, with each program. */
static void report_losses(struct target *target)
{
	const struct sampler *sampler = target->sampler;
	int64_t debt = 0, taken = sampler->charged / sampler->interval;
	map_for_each(entry, &sampler->estates)
		debt += *(int64_t *)entry->value;
	int64_t unpaid = debt / sampler->interval, lost = sampler->written_off / sampler->interval;
	if (unpaid > DEBT_SAMPLES_MAX + taken / 20)
		lost += unpaid;
	if (lost)
		target_notice(target,
		              "%ld of %ld profile samples were lost: the threads could not be "
		              "looked at in time; use a lower rate, or a less busy machine",
		              lost, lost + taken);
}

void sampler_destroy(struct target *target)
{
	struct sampler *sampler = target->sampler;
	if (!sampler)
		return;
	map_for_each(entry, &target->threads)
		sampler_note_end(entry->value);
	report_losses(target);
	map_for_each(entry, &sampler->estates)
		free(entry->value);
	map_deinit(&sampler->estates);
	vec_deinit(&sampler->roster.watched);
	close(sampler->timer);
	free(sampler);
	target->sampler = NULL;
}

static void plan_round(struct sampler *sampler, int64_t earliest)
{
	int64_t offset = (int64_t)(random_number(sampler) % sampler->interval);
	int64_t due = MAX(sampler->slot + sampler->interval + offset, earliest);
	const struct itimerspec timer = { .it_value = { due / NS_PER_SECOND,
		                                        due % NS_PER_SECOND } };
	timerfd_settime(sampler->timer, TFD_TIMER_ABSTIME, &timer, NULL);
}

void sampler_start(struct target *target)
{
	struct sampler *sampler = target->sampler;
	if (!sampler)
		return;
	ask_for_prompt_wakeups();
	sampler->is_started = true;
	map_for_each(entry, &target->threads)
		sampler_note_thread(entry->value);
	sampler->slot = clock_monotonic_ns() - sampler->interval;
	plan_round(sampler, 0);
}

int sampler_fd(const struct target *target)
{
	return target->sampler ? target->sampler->timer : -1;
}

void sampler_note_thread(struct thread *thread)
{
	struct sampler *sampler = sampler_of(thread);
	struct sampling *sampling = &thread->sampling;
	if (!sampler || thread->process->is_unwanted || thread->state >= THREAD_EXITING)
		return;
	activity_times(&sampling->activity, thread->tid, &sampling->at_stop);
	sampling->reviewed_time = sampling->at_stop.ran;
	sampling->ledger.seed = random_number(sampler);
	sampling->is_counted = true;
	roster_add(&sampler->roster, thread);
}

static int64_t *estate_of(struct sampler *sampler, const struct thread *thread)
{
	const char *name = thread->process->name;
	int64_t *estate = map_get(&sampler->estates, name, strlen(name) + 1);
	if (!estate) {
		estate = xcalloc(1, sizeof *estate);
		map_put(&sampler->estates, name, strlen(name) + 1, estate);
	}
	return estate;
}

void sampler_note_end(struct thread *thread)
{
	struct sampler *sampler = sampler_of(thread);
	struct sampling *sampling = &thread->sampling;
	struct run_times times = sampling->at_stop;
	if (!sampler || !sampling->is_counted)
		return;
	activity_times(&sampling->activity, thread->tid, &times);
	thread->process->explained_time += times.ran - sampling->reviewed_time;
	if (!is_by_wall_clock(thread->space->target) && thread->lane != NO_LANE)
		*estate_of(sampler, thread) +=
			sampling->ledger.debt + MAX(times.ran - sampling->at_stop.ran, 0);
	roster_remove(&sampler->roster, thread);
	activity_close(&sampling->activity);
	free(sampling->sleep);
	*sampling = (struct sampling){ 0 };
}

void sampler_note_exec(struct thread *thread)
{
	activity_close(&thread->sampling.activity);
	sampler_note_end(thread);
	sampler_note_thread(thread);
}

static void fire(struct thread *thread, const struct cpu_state *cpu, int64_t weight)
{
	struct target *target = thread->space->target;
	const struct sampling_options *options = &target->options.sampling;
	struct ledger *ledger = &thread->sampling.ledger;
	for (size_t rate = 0; rate < options->count; rate++) {
		int64_t interval = options->intervals[rate];
		const struct sample sample = {
			.rate = rate,
			.firings = ledger_firings(ledger, weight, interval,
			                          interval != target->sampler->interval),
			.instant = { cpu_uregs(cpu), thread->sampling.cpu },
		};
		if (sample.firings)
			herald_sample(thread, cpu, &sample);
	}
	ledger->charged += weight;
	target->sampler->charged += weight;
}

static int64_t take_exposure(struct sampling *sampling)
{
	int64_t exposure = sampling->ledger.exposure;
	sampling->ledger.exposure = 0;
	return exposure;
}

/* One that is on its way to a signal handler must stop only where that has been planned. */
static void ask_to_stop(struct thread *thread)
{
	if (thread->sampling.is_due || thread->is_stepping || thread->kept_signal.si_signo ||
	    thread->space->holds)
		return;
	thread->sampling.is_due = true;
	thread_interrupt(thread);
}

/* Were one stopped again that has had no CPU since its last stop, it would never get on. */
static bool has_had_turn(const struct sampling *sampling, const struct run_times *times)
{
	return times->turns != sampling->at_stop.turns;
}

static void look_for_running(struct thread *thread, int64_t elapsed)
{
	struct sampling *sampling = &thread->sampling;
	struct run_state state;
	struct run_times times;
	/* The times are cheaper to read than the state. */
	if (!activity_times(&sampling->activity, thread->tid, &times) ||
	    (sampling->was_asleep && times.turns == sampling->at_look.turns) ||
	    !activity_state(&sampling->activity, thread->tid, &state))
		return;
	if (!sampling->is_due)
		sampling->at_look = times;
	sampling->was_asleep = !state.is_runnable && !sampling->is_due;
	if (!state.is_runnable)
		return;
	sampling->ledger.exposure += elapsed;
	sampling->cpu = state.cpu;
	sampling->stirred_at = sampler_of(thread)->slot;
	if (has_had_turn(sampling, &sampling->at_look))
		ask_to_stop(thread);
}

static bool has_sampler_lane(const struct thread *thread)
{
	return thread->space->target->options.sampling.lane != NO_LANE;
}

/* Whether it has gone straight back to sleep after its last stop. */
static bool is_same_sleep(const struct sampling *sampling, const struct cpu_state *blocked,
                          const struct run_times *times)
{
	const struct sleep *sleep = sampling->sleep;
	return sleep && times->turns - sampling->at_stop.turns <= RESTART_TURNS_MAX &&
	       cpu_sp(&sleep->cpu) == cpu_sp(blocked) && cpu_pc(&sleep->cpu) == cpu_pc(blocked);
}

static void look_at_blocked(struct thread *thread, const struct run_times *times)
{
	struct sampling *sampling = &thread->sampling;
	struct cpu_state blocked;
	if (!activity_blocked_call(thread->tid, &blocked))
		return;
	if (is_same_sleep(sampling, &blocked, times)) {
		sampling->sleep->turns = times->turns;
		fire(thread, &sampling->sleep->cpu, take_exposure(sampling));
	} else if (restart_can_hide(&blocked)) {
		deadline_note_sleep(thread);
		ask_to_stop(thread);
	} else if (has_sampler_lane(thread) && !leave_is_needed(thread->space, cpu_pc(&blocked))) {
		cpu_set_thread_pointer(&blocked, sampling->thread_pointer);
		fire(thread, &blocked, take_exposure(sampling));
	} else {
		sampler_of(thread)->written_off += take_exposure(sampling);
	}
}

static void look_at_any(struct thread *thread, int64_t elapsed)
{
	struct sampling *sampling = &thread->sampling;
	struct run_times times;
	struct run_state state;
	sampling->ledger.exposure += elapsed;
	if (sampling->is_due || !activity_times(&sampling->activity, thread->tid, &times))
		return;
	if (sampling->sleep && sampling->sleep->turns == times.turns) {
		fire(thread, &sampling->sleep->cpu, take_exposure(sampling));
	} else if (activity_state(&sampling->activity, thread->tid, &state)) {
		sampling->cpu = state.cpu;
		if (!state.is_runnable && thread->state != THREAD_VFORKING)
			look_at_blocked(thread, &times);
		else if (has_had_turn(sampling, &times))
			ask_to_stop(thread);
	}
}

static bool can_be_sampled(const struct thread *thread)
{
	return (thread->state == THREAD_RUNNING || thread->state == THREAD_VFORKING) &&
	       thread->lane != NO_LANE && thread->process->is_armed && !thread->is_group_stopped &&
	       !thread->is_newborn;
}

/* A thread on another CPU stops sooner than we could fall asleep and be woken. */
static bool await_stop(const struct sampler *sampler)
{
	struct stop stop;
	vec_for_each(thread, &sampler->roster.watched) {
		const struct sampling *sampling = &(*thread)->sampling;
		if (!sampling->is_due || (int)sampling->cpu == sched_getcpu())
			continue;
		for (int64_t end = clock_monotonic_ns() + SPIN_NS; clock_monotonic_ns() < end;)
			if (stop_peek((*thread)->tid, &stop))
				return true;
		break;
	}
	return false;
}

bool sampler_look(struct target *target)
{
	struct sampler *sampler = target->sampler;
	int64_t now = clock_monotonic_ns(), began = clock_thread_ns();
	int64_t elapsed = (now - sampler->slot) / sampler->interval * sampler->interval;
	/* What one instant may stand for. */
	int64_t covered = MIN(elapsed, MAX(LATE_ROUNDS_MAX * sampler->interval, LATENESS_MAX_NS));
	sampler->slot += elapsed;
	if (!is_by_wall_clock(target))
		roster_review(&sampler->roster, target, now);
	vec_for_each(thread, &sampler->roster.watched) {
		if (!can_be_sampled(*thread))
			continue;
		if (is_by_wall_clock(target)) {
			sampler->written_off += elapsed - covered;
			look_at_any(*thread, covered);
		} else {
			look_for_running(*thread, covered);
		}
	}
	plan_round(sampler, now + (1 + REST_AFTER_ROUND) * (clock_thread_ns() - began));
	return await_stop(sampler);
}

/* A thread that has been woken is runnable before it runs, and then stops on its way out of the
 * call in which it slept. So does one that has yielded. Neither was using a CPU there. */
static bool was_only_waiting(struct thread *thread, const struct cpu_state *cpu,
                             const struct run_times *times)
{
	struct sampling *sampling = &thread->sampling;
	uint64_t switches, known = sampling->switches;
	if (times->turns == sampling->at_look.turns ||
	    times->ran - sampling->at_look.ran > WAKING_NS)
		return false;
	if (cpu_syscall_number(cpu) == SYS_sched_yield)
		return true;
	if (!restart_knows_wait(cpu_syscall_number(cpu)) ||
	    !procfs_status(thread->tid, "voluntary_ctxt_switches", 10, &switches))
		return false;
	sampling->switches = switches;
	return switches > known;
}

static int64_t weigh(struct thread *thread, const struct cpu_state *cpu,
                     const struct run_times *times)
{
	struct sampler *sampler = sampler_of(thread);
	struct sampling *sampling = &thread->sampling;
	struct ledger *ledger = &sampling->ledger;
	int64_t ran = times->ran - sampling->at_stop.ran;
	if (!sampling->steps && was_only_waiting(thread, cpu, times)) {
		ledger->debt += ran;
		ledger->exposure = 0;
		return 0;
	}
	if (!ledger->charged) {
		int64_t *estate = estate_of(sampler, thread);
		ledger->debt += *estate;
		*estate = 0;
	}
	int64_t allowed = MAX(DEBT_SAMPLES_MAX * sampler->interval, DEBT_MAX_NS) + ledger->exposure;
	int64_t excess = MAX(ledger->debt + ran - allowed, 0);
	ledger->debt -= excess;
	sampler->written_off += excess;
	return ledger_weigh(ledger, ran, times->waited - sampling->at_stop.waited,
	                    sampler->interval);
}

static enum leave_outcome reach_program(struct thread *thread, struct cpu_state *cpu)
{
	if (leave_shows_program(thread->space, &(uint64_t){ cpu_pc(cpu) }))
		return LEAVE_DONE;
	if (thread->sampling.steps++ == STEPS_MAX || thread_has_pending_fault(thread))
		return LEAVE_STUCK;
	return leave_our_code(thread, cpu, LEAVE_FIRING);
}

static void note_sleep(struct thread *thread, const struct cpu_state *cpu)
{
	struct sampling *sampling = &thread->sampling;
	free(sampling->sleep);
	sampling->sleep = NULL;
	if (!cpu_will_restart(cpu) || !has_sampler_lane(thread))
		return;
	sampling->sleep = xcalloc(1, sizeof *sampling->sleep);
	sampling->sleep->cpu = *cpu;
}

static void take_sample(struct thread *thread, struct cpu_state cpu)
{
	struct sampling *sampling = &thread->sampling;
	bool is_by_wall = is_by_wall_clock(thread->space->target);
	struct run_times times;
	uint64_t pc = cpu_pc(&cpu);
	if (!leave_shows_program(thread->space, &pc) ||
	    !activity_times(&sampling->activity, thread->tid, &times))
		return;
	cpu_set_pc(&cpu, pc);
	fire(thread, &cpu, is_by_wall ? take_exposure(sampling) : weigh(thread, &cpu, &times));
	sampling->at_stop = times;
	if (is_by_wall)
		note_sleep(thread, &cpu);
}

void sampler_note_trap(struct thread *thread, struct cpu_state *cpu)
{
	struct sampling *sampling = &thread->sampling;
	sampling->thread_pointer = cpu_thread_pointer(cpu);
	if (!sampling->is_due)
		return;
	/* Each stop counts as a switch that the thread has made of its own will. */
	sampling->switches++;
	/* A clause would have to wait for an errand, and the thread with it. */
	bool is_bad_time =
		thread->space->holds || thread->space->target->errand || !can_be_sampled(thread);
	enum leave_outcome outcome = is_bad_time ? LEAVE_STUCK : reach_program(thread, cpu);
	sampling->is_leaving = outcome == LEAVE_UNDER_WAY;
	if (sampling->is_leaving)
		return;
	if (outcome == LEAVE_DONE)
		take_sample(thread, *cpu);
	sampling->is_due = false;
	sampling->steps = 0;
}

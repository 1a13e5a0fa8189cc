#include "target/roster.h"

#include <sys/param.h>

#include "base/clock.h"

enum {
	ALWAYS_WATCHED = 16, /* as long as there are no more threads than this */
	/* Each takes about one part in so many of a CPU. */
	REVIEW_SHARE = 100,
	RECALL_SHARE = 10
};

/* The more threads are watched, the sooner each counts as idle. */
#define IDLE_NS_IN_ALL (4 * NS_PER_SECOND)
#define REVIEW_GAP_MIN_NS (4 * NS_PER_MS)
#define REVIEW_GAP_MAX_NS (20 * NS_PER_MS)

void roster_add(struct roster *roster, struct thread *thread)
{
	thread->sampling.is_watched = true;
	thread->sampling.stirred_at = clock_monotonic_ns();
	vec_push(&roster->watched, thread);
}

static void remove_at(struct roster *roster, size_t index)
{
	struct sampling *sampling = &roster->watched.items[index]->sampling;
	sampling->is_watched = false;
	activity_close(&sampling->activity);
	vec_swap_remove(&roster->watched, index);
}

void roster_remove(struct roster *roster, struct thread *thread)
{
	for (size_t i = roster->watched.count; thread->sampling.is_watched && i-- > 0;)
		if (roster->watched.items[i] == thread)
			remove_at(roster, i);
}

static bool has_stirred(struct thread *thread)
{
	struct sampling *sampling = &thread->sampling;
	struct run_times times;
	if (!activity_times(&sampling->activity, thread->tid, &times) ||
	    times.ran == sampling->reviewed_time)
		return false;
	thread->process->explained_time += times.ran - sampling->reviewed_time;
	sampling->reviewed_time = times.ran;
	return true;
}

static void review_watched(struct roster *roster, int64_t now)
{
	int64_t idle = IDLE_NS_IN_ALL / (int64_t)(roster->watched.count + 1);
	for (size_t i = roster->watched.count; i-- > 0;) {
		struct sampling *sampling = &roster->watched.items[i]->sampling;
		if (has_stirred(roster->watched.items[i]))
			sampling->stirred_at = now;
		else if (now - sampling->stirred_at > idle && !sampling->is_due)
			remove_at(roster, i);
	}
}

static bool is_unexplained(const struct process *process)
{
	return process->cpu_time > process->explained_time;
}

static void recall_stirring(struct roster *roster, struct target *target)
{
	map_for_each(entry, &target->threads) {
		struct thread *thread = entry->value;
		if (thread->sampling.is_watched || thread->state >= THREAD_EXITING ||
		    !is_unexplained(thread->process))
			continue;
		if (has_stirred(thread))
			roster_add(roster, thread);
		else
			activity_close(&thread->sampling.activity);
	}
	/* The rest is that of threads which have ended. */
	vec_for_each(process, &target->processes)
		(*process)->explained_time = MAX((*process)->explained_time, (*process)->cpu_time);
}

void roster_review(struct roster *roster, struct target *target, int64_t now)
{
	size_t count = roster->watched.count;
	if (now < roster->next_review ||
	    (count == target->threads.count && count <= ALWAYS_WATCHED))
		return;
	int64_t began = clock_thread_ns();
	bool has_unexplained = false;
	/* First, so that the processes' clocks are never ahead of their watched threads'. */
	vec_for_each(process, &target->processes)
		(*process)->cpu_time = activity_of_process((*process)->pid);
	review_watched(roster, now);
	vec_for_each(process, &target->processes)
		has_unexplained |= is_unexplained(*process);
	int64_t reviewed = clock_thread_ns();
	roster->next_review = now + MIN(MAX((reviewed - began) * REVIEW_SHARE, REVIEW_GAP_MIN_NS),
	                                REVIEW_GAP_MAX_NS);
	if (has_unexplained && now >= roster->next_recall) {
		recall_stirring(roster, target);
		roster->next_recall = now + (clock_thread_ns() - reviewed) * RECALL_SHARE;
	}
}

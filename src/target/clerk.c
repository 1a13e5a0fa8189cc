#include "target/clerk.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "abi/shared.h"
#include "target/facts.h"

/* A target learns nothing through us of any thread but the one that has the lane. */
static void serve_lane(struct area *area, uint32_t lane)
{
	struct inquiry *inquiry = &area_context(area, lane)->inquiry;
	uint32_t tid = (uint32_t)area_lane_thread(area, lane);
	if (!tid || shared_load(inquiry->asker) != tid)
		return;
	const struct question question = { shared_load(inquiry->question.fact),
		                           shared_load(inquiry->question.subject) };
	struct answer answer = { .number = -1 };
	if (!fact_is_of_thread(question.fact) || !question.subject)
		facts_answer((int32_t)tid, question, &answer);
	/* The thread may have been killed meanwhile, and its lane given to another. */
	if (shared_load(inquiry->asker) != tid)
		return;
	inquiry->answer = answer;
	if (shared_replace(inquiry->asker, tid, 0))
		syscall(SYS_futex, &inquiry->asker, FUTEX_WAKE, 1, NULL, NULL, 0);
}

static void *serve(void *argument)
{
	struct area *area = argument;
	uint32_t *inquiries = &area_header(area)->engine.inquiries;
	for (;;) {
		uint32_t heard = shared_load(*inquiries);
		for (uint32_t lane = 0; lane < area_lanes_used(area); lane++)
			serve_lane(area, lane);
		syscall(SYS_futex, inquiries, FUTEX_WAIT, heard, NULL, NULL, 0);
	}
	return NULL;
}

int clerk_start(struct area *area, struct error *err)
{
	pthread_t thread;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	int failure = pthread_create(&thread, NULL, serve, area);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (failure)
		return error_set_errno(err, failure, "cannot set up the supervisor");
	pthread_detach(thread);
	return 0;
}

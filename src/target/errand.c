#include "target/errand.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "target/control.h"
#include "target/deadline.h"
#include "target/events.h"

struct errand {
	pthread_t thread;
	void (*work)(void *);
	void *context;
	int done; /* an eventfd */
};

static void *do_work(void *argument)
{
	const struct errand *errand = argument;
	errand->work(errand->context);
	eventfd_write(errand->done, 1);
	return NULL;
}

void errand_await(struct target *target)
{
	if (target->errand)
		pthread_join(target->errand->thread, NULL);
	target->errand = NULL;
}

void errand_run(struct target *target, void (*work)(void *), void *context)
{
	struct errand errand = { .work = work, .context = context };
	errand.done = eventfd(0, EFD_CLOEXEC);
	if (errand.done >= 0 && pthread_create(&errand.thread, NULL, do_work, &errand) == 0)
		target->errand = &errand;
	else
		work(context);
	while (target->errand) {
		struct pollfd sources[] = { { errand.done, POLLIN, 0 },
			                    { target->child_signals, POLLIN, 0 } };
		bool is_busy = events_handle_one(target);
		int timeout = deadline_serve(target);
		poll(sources, ARRAY_LENGTH(sources), is_busy ? 0 : timeout);
		if (sources[0].revents)
			break;
		if (sources[1].revents)
			stop_sleep(0);
	}
	errand_await(target);
	if (errand.done >= 0)
		close(errand.done);
}

/* The runtime, with all that it takes to be traced: four probes, and a token in each message. */
#include "runtime.h"

#include <dscope/probe.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* the new process, and its name */
DSCOPE_DECLARE_PROBE(actors, process__spawn, const char *, const char *);
/* the process, and its reason */
DSCOPE_DECLARE_PROBE(actors, process__exit, const char *, const char *);
/* the sender, the receiver, and the reason */
DSCOPE_DECLARE_PROBE(actors, process__exit_signal, const char *, const char *, const char *);
/* the process that leaves its thread */
DSCOPE_DECLARE_PROBE(actors, process__unscheduled, const char *);

#define PID_TEXT(actor) DSCOPE_FORMAT("<0.%d.0>", (actor)->id)

enum {
	SCHEDULERS = 3
};

struct message {
	STAILQ_ENTRY(message) in_mailbox;
	dscope_tag_token token;
	enum message_kind kind;
	char text[];
};

struct actor {
	STAILQ_ENTRY(actor) in_run_queue;
	SLIST_ENTRY(actor) in_all;
	STAILQ_HEAD(, message) mailbox;
	int id;
	actor_behaviour *behaviour;
	struct actor *parent;
	bool is_busy; /* in the run queue, or running */
	bool has_exited;
	dscope_tag_state tags; /* while it does not run */
};

/* One lock guards the mailboxes, `is_busy`, and all of this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, actor) run_queue = STAILQ_HEAD_INITIALIZER(run_queue);
static SLIST_HEAD(, actor) all_actors;
static int last_id, running_count;

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);
	if (!memory)
		abort();
	return memory;
}

static void schedule_if_ready(struct actor *actor)
{
	if (!actor->is_busy && !STAILQ_EMPTY(&actor->mailbox)) {
		actor->is_busy = true;
		STAILQ_INSERT_TAIL(&run_queue, actor, in_run_queue);
	}
	pthread_cond_broadcast(&changed);
}

/* Spawns and exit signals are messages too, so this is the only place that captures a tag. */
static void post(struct actor *receiver, enum message_kind kind, const char *text)
{
	size_t size = strlen(text) + 1;
	struct message *message = allocate(sizeof *message + size);
	message->kind = kind;
	memcpy(message->text, text, size);
	dscope_tag_capture(&message->token);

	pthread_mutex_lock(&lock);
	STAILQ_INSERT_TAIL(&receiver->mailbox, message, in_mailbox);
	schedule_if_ready(receiver);
	pthread_mutex_unlock(&lock);
}

struct actor *actor_spawn(struct actor *parent, const char *name, actor_behaviour *behaviour,
                          const char *argument)
{
	struct actor *actor = allocate(sizeof *actor);
	actor->behaviour = behaviour;
	actor->parent = parent;
	STAILQ_INIT(&actor->mailbox);

	pthread_mutex_lock(&lock);
	actor->id = ++last_id;
	SLIST_INSERT_HEAD(&all_actors, actor, in_all);
	pthread_mutex_unlock(&lock);

	DSCOPE_FIRE_IF_ENABLED(actors, process__spawn, PID_TEXT(actor), name);
	post(actor, MESSAGE_START, argument);
	return actor;
}

void actor_send(struct actor *receiver, const char *text)
{
	post(receiver, MESSAGE_PLAIN, text);
}

void actor_exit(struct actor *self, const char *reason)
{
	self->has_exited = true;
	DSCOPE_FIRE_IF_ENABLED(actors, process__exit, PID_TEXT(self), reason);
	if (self->parent) {
		DSCOPE_FIRE_IF_ENABLED(actors, process__exit_signal, PID_TEXT(self),
		                       PID_TEXT(self->parent), reason);
		post(self->parent, MESSAGE_EXIT, reason);
	}
}

/* Tags belong to the actor, which only borrows the thread. */
static void deliver(struct actor *actor, const struct message *message)
{
	dscope_tag_restore(&actor->tags);
	dscope_tag_adopt(&message->token);
	actor->behaviour(actor, message->kind, message->text);
	DSCOPE_FIRE_IF_ENABLED(actors, process__unscheduled, PID_TEXT(actor));
	dscope_tag_save(&actor->tags);
	dscope_tag_restore(NULL);
}

/* Gives the first actor in the queue one message. Holds the lock before and after. */
static void run_next(void)
{
	struct actor *actor = STAILQ_FIRST(&run_queue);
	STAILQ_REMOVE_HEAD(&run_queue, in_run_queue);
	struct message *message = STAILQ_FIRST(&actor->mailbox);
	STAILQ_REMOVE_HEAD(&actor->mailbox, in_mailbox);
	running_count++;
	pthread_mutex_unlock(&lock);

	if (!actor->has_exited)
		deliver(actor, message);
	free(message);

	pthread_mutex_lock(&lock);
	running_count--;
	actor->is_busy = false;
	schedule_if_ready(actor);
}

static void *run_scheduler(void *unused)
{
	pthread_mutex_lock(&lock);
	while (running_count || !STAILQ_EMPTY(&run_queue)) {
		if (STAILQ_EMPTY(&run_queue))
			pthread_cond_wait(&changed, &lock);
		else
			run_next();
	}
	pthread_mutex_unlock(&lock);
	return unused;
}

void runtime_run(void)
{
	pthread_t threads[SCHEDULERS];
	for (int i = 0; i < SCHEDULERS; i++)
		if (pthread_create(&threads[i], NULL, run_scheduler, NULL))
			abort();
	for (int i = 0; i < SCHEDULERS; i++)
		pthread_join(threads[i], NULL);

	while (!SLIST_EMPTY(&all_actors)) {
		struct actor *actor = SLIST_FIRST(&all_actors);
		SLIST_REMOVE_HEAD(&all_actors, in_all);
		free(actor);
	}
}

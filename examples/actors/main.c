/* A service on the actor runtime. Only the client knows whose request is whose:
 *
 *	client -> router -> store -spawn-> writer -exit signal-> store
 *
 * Each argument is a request, USER:TEXT or just TEXT.
 */
#include <dscope/probe.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

static struct actor *router, *store;
static char **requests;

static void run_writer(struct actor *self, enum message_kind kind, const char *text)
{
	(void)kind;
	printf("writing %s\n", text);
	actor_exit(self, text);
}

static void run_store(struct actor *self, enum message_kind kind, const char *text)
{
	if (kind == MESSAGE_PLAIN) {
		printf("storing %s\n", text);
		actor_spawn(self, "writer", run_writer, text);
	} else if (kind == MESSAGE_EXIT) {
		printf("finished %s\n", text);
	}
}

static void run_router(struct actor *self, enum message_kind kind, const char *text)
{
	(void)self;
	if (kind == MESSAGE_PLAIN) {
		printf("routing %s\n", text);
		actor_send(store, text);
	}
}

static void run_client(struct actor *self, enum message_kind kind, const char *text)
{
	(void)kind;
	(void)text;
	dscope_tag_spread(1);
	for (char **request = requests; *request; request++) {
		const char *colon = strchr(*request, ':');
		dscope_tag_set_bytes(*request, colon ? (size_t)(colon - *request) : 0);
		actor_send(router, colon ? colon + 1 : *request);
	}
	dscope_tag_set(NULL);
	actor_exit(self, "normal");
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		fprintf(stderr, "usage: actors [USER:]TEXT...\n");
		return 2;
	}
	requests = argv + 1;
	/* Each line is then a write of the thread that printed it. */
	setvbuf(stdout, NULL, _IOLBF, 0);

	store = actor_spawn(NULL, "store", run_store, "");
	router = actor_spawn(NULL, "router", run_router, "");
	actor_spawn(NULL, "client", run_client, "");
	runtime_run();
	return 0;
}

/* A small actor runtime: each actor has a mailbox, and a few threads take turns at running them. */
#ifndef RUNTIME_H
#define RUNTIME_H

struct actor;

enum message_kind {
	MESSAGE_START, /* an actor's first; the text is the argument of its spawn */
	MESSAGE_PLAIN,
	MESSAGE_EXIT, /* a child has exited; the text is its reason */
};

/* Handles one message. An actor runs on one thread at a time, but not always the same. */
typedef void actor_behaviour(struct actor *self, enum message_kind kind, const char *text);

/* `parent` gets the new actor's exit signal, and may be NULL. */
struct actor *actor_spawn(struct actor *parent, const char *name, actor_behaviour *behaviour,
                          const char *argument);
void actor_send(struct actor *receiver, const char *text);
/* The actor gets no more messages. */
void actor_exit(struct actor *self, const char *reason);

/* Runs until no message is left, and then frees all actors. */
void runtime_run(void);

#endif

/* The probes of what one process sends to another: exit signals and messages. */
#include "adapter/erlang/guest/text.h"

enum {
	TOKEN_LABEL = 1 /* in its tuple */
};

/* Of seq_trace; all 0 without one. */
struct token {
	int label, previous, current;
};

/* Literals are not counted, unless they lie in this range. */
struct literal_range {
	const term *start;
	uintptr_t words;
};

IMPORTED uintptr_t size_object_x(term value, const struct literal_range *range);
IMPORTED term node_1(void *caller, const term *arguments, const void *code);

DEFINE_PROBE(erlang, process__exit_signal);
DEFINE_PROBE(erlang, process__exit_signal__remote);
DEFINE_PROBE(erlang, message__send);

/* Handlers run before the send has advanced the sender's token. */
static struct token next_token(const union beam_process *sender)
{
	const term *fields;
	int count, label;
	if (!sender || !enif_get_tuple(NULL, sender->token, &count, &fields))
		return (struct token){ 0 };
	if (!enif_get_int(NULL, fields[TOKEN_LABEL], &label))
		label = INT32_MIN;
	return (struct token){ label, (int)sender->token_previous, (int)sender->token_clock + 1 };
}

static const char *text_of_signalled_reason(struct text *text, term reason)
{
	/* The receiver decodes what another node has sent. */
	if (reason == NON_VALUE)
		return "<encoded>";
	text_of_term(text, reason);
	return text_equals(text, "kill") ? "killed" : text->bytes;
}

/* Like Erlang's own probe, it leaves out signals from ports and to processes that are gone. */
static HOLDS_PROBE void send_exit_signal(term from, term to, const char *reason)
{
	struct text sender, receiver;
	if (IS_ENABLED(erlang, process__exit_signal) && enif_is_pid(NULL, from) && find_process(to))
		FIRE(erlang, process__exit_signal, text_of_term(&sender, from),
		     text_of_term(&receiver, to), reason);
}

static void signal_with_reason(term from, term to, term why)
{
	struct text reason;
	send_exit_signal(from, to, text_of_signalled_reason(&reason, why));
}

HANDLER(at_exit_signal)
{
	signal_with_reason(call->args[1], call->args[2], call->args[3]);
}

HANDLER(at_link_exit)
{
	const union beam_link *link = (const void *)call->args[2];
	signal_with_reason(call->args[1], link->other_end, call->args[3]);
}

HANDLER(at_lost_link)
{
	const union beam_link *link = (const void *)call->args[0];
	const union beam_link *twin = link->offset_in_pair ? link - 1 : link + 1;
	send_exit_signal(twin->other_end, link->other_end, "noconnection");
}

HANDLER(at_incoming_exit)
{
	signal_with_reason(call->args[1], call->args[2], call->args[5]);
}

static HOLDS_PROBE void send_remote_exit_signal(term from, term to, term why, struct token token)
{
	struct text sender, node, receiver, reason;
	if (!IS_ENABLED(erlang, process__exit_signal__remote))
		return;
	term node_name = node_1(NULL, &to, NULL);
	FIRE(erlang, process__exit_signal__remote, text_of_term(&sender, from),
	     text_of_term(&node, node_name), text_of_pair(&receiver, to, node_name),
	     text_of_term(&reason, why), token.label, token.previous, token.current);
}

HANDLER(at_remote_link_exit)
{
	const union beam_process *sender = (const void *)call->args[1];
	send_remote_exit_signal(sender->pid, call->args[2], call->args[3], next_token(sender));
}

HANDLER(at_remote_exit)
{
	send_remote_exit_signal(call->args[1], call->args[2], call->args[3], next_token(NULL));
}

/* A local send shares literals, so a huge persistent term must cost no more here than there. */
static uint32_t words_copied(term message, bool is_local)
{
	int saved_errno = *errno_location();
	uintptr_t words = size_object_x(message, is_local ? &(struct literal_range){ 0 } : NULL);
	*errno_location() = saved_errno;
	return words < UINT32_MAX ? (uint32_t)words : UINT32_MAX;
}

static HOLDS_PROBE void send_message(const union beam_process *from, term to, term message,
                                     bool is_local)
{
	struct text sender, receiver;
	if (!IS_ENABLED(erlang, message__send))
		return;
	struct token token = next_token(from);
	uint32_t words = to == from->pid ? 0 : words_copied(message, is_local);
	FIRE(erlang, message__send, text_of_term(&sender, from->pid), text_of_term(&receiver, to),
	     words, token.label, token.previous, token.current);
}

HANDLER(at_send)
{
	const union beam_process *receiver = (const void *)call->args[1];
	send_message((const void *)call->args[0], receiver->pid, call->args[3], true);
}

HANDLER(at_send_to_alias)
{
	send_message((const void *)call->args[0], call->args[2], call->args[3], true);
}

HANDLER(at_remote_send)
{
	const union beam_remote_send *send = (const void *)call->args[0];
	send_message(send->sender, call->args[1], call->args[2], false);
}

HANDLER(at_remote_send_to_name)
{
	const union beam_remote_send *send = (const void *)call->args[0];
	send_message(send->sender, call->args[2], call->args[3], false);
}

/* User tags, which scripts read as `utag`. Programs include <dscope/probe.h>, not this file.
 *
 * A thread has a tag of its own. While it handles a message that carried a token, it has that
 * token's tag instead. docs/adding-probes/tags.md is the manual. */
#ifndef DSCOPE_DETAIL_TAG_H
#define DSCOPE_DETAIL_TAG_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "sdt.h"

/* Longer tags are cut, between two UTF-8 characters. */
#define DSCOPE_TAG_MAX 63

/* Travels with a message, a spawn or an exit signal. Plain bytes; all zeros is no tag. */
typedef struct dscope_tag_token {
	char text[DSCOPE_TAG_MAX + 1];
} dscope_tag_token;

/* All that a thread or an actor has. Plain bytes; all zeros is that of a new thread. */
typedef struct dscope_tag_state {
	dscope_tag_token current, own;
	unsigned char spreads, own_spreads, is_adopted, unused[5];
} dscope_tag_state;

#if defined(DSCOPE_NO_PROBES) || !DSCOPE_SDT_SUPPORTED

static inline void dscope_tag_set_bytes(const char *bytes, size_t length)
{
	(void)bytes;
	(void)length;
}

static inline void dscope_tag_set(const char *text)
{
	(void)text;
}

static inline const char *dscope_tag_get(void)
{
	return "";
}

static inline int dscope_tag_spread(int on)
{
	(void)on;
	return 0;
}

/* This and dscope_tag_save still write, since the reader may have been compiled with tags. */
static inline void dscope_tag_capture(dscope_tag_token *token)
{
	token->text[0] = 0;
}

static inline void dscope_tag_adopt(const dscope_tag_token *token)
{
	(void)token;
}

static inline void dscope_tag_save(dscope_tag_state *state)
{
	memset(state, 0, sizeof *state);
}

static inline void dscope_tag_restore(const dscope_tag_state *state)
{
	(void)state;
}

#else

#include "tag_slot.h"

/* A change is written beside the state in force, and then counted. So a probe in a signal handler
 * sees the old tag or the new, never a mixture. */
struct dscope_detail_tag_slot {
	uint64_t load; /* the module's number, by which a tracer knows that this is a live slot */
	uint64_t changes;
	dscope_tag_state states[2]; /* the low bit of `changes` says which is in force */
};

static inline struct dscope_detail_tag_slot *dscope_detail_tag_open(void)
{
	const struct dscope_detail_tag_place place = dscope_detail_tag_locate();
#ifdef __cplusplus
	dscope_detail_tag_slot *slot = static_cast<dscope_detail_tag_slot *>(place.slot);
#else
	struct dscope_detail_tag_slot *slot = place.slot;
#endif
	if (!slot->load) {
		uint64_t first = 0;
		const uint64_t fresh = dscope_detail_tag_unique();
		__atomic_compare_exchange_n(place.load, &first, fresh, 0, __ATOMIC_RELAXED,
		                            __ATOMIC_RELAXED);
		slot->load = first ? first : fresh;
	}
	return slot;
}

/* These two start again if a signal handler has changed the tag in the middle. */
static inline void dscope_tag_save(dscope_tag_state *state)
{
	const struct dscope_detail_tag_slot *slot = dscope_detail_tag_open();
	uint64_t changes;
	do {
		changes = __atomic_load_n(&slot->changes, __ATOMIC_ACQUIRE);
		*state = slot->states[changes & 1];
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (changes != __atomic_load_n(&slot->changes, __ATOMIC_RELAXED));
}

static inline void dscope_tag_restore(const dscope_tag_state *state)
{
	struct dscope_detail_tag_slot *slot = dscope_detail_tag_open();
	uint64_t changes;
	do {
		changes = __atomic_load_n(&slot->changes, __ATOMIC_ACQUIRE);
		if (state)
			slot->states[~changes & 1] = *state;
		else
			memset(&slot->states[~changes & 1], 0, sizeof *state);
	} while (!dscope_detail_tag_advance(&slot->changes, changes));
}

/* Sets the thread's own tag, which takes the place of an adopted one. */
static inline void dscope_tag_set_bytes(const char *bytes, size_t length)
{
	dscope_tag_state state;
	if (length > DSCOPE_TAG_MAX) {
		length = DSCOPE_TAG_MAX;
		while (length > DSCOPE_TAG_MAX - 3 && (bytes[length] & 0xc0) == 0x80)
			length--;
	}
	dscope_tag_save(&state);
	memset(&state.own, 0, sizeof state.own);
	if (length)
		memcpy(state.own.text, bytes, length);
	state.current = state.own;
	state.spreads = state.own_spreads;
	state.is_adopted = 0;
	dscope_tag_restore(&state);
}

/* NULL or "" is no tag. */
static inline void dscope_tag_set(const char *text)
{
	dscope_tag_set_bytes(text, text ? strlen(text) : 0);
}

/* What `utag` would be now. Good until the thread next changes anything about its tag. */
static inline const char *dscope_tag_get(void)
{
	const struct dscope_detail_tag_slot *slot = dscope_detail_tag_open();
	return slot->states[slot->changes & 1].current.text;
}

/* Says whether tokens take the current tag along, and returns the previous setting. That of the
 * thread's own tag is off at first, and lasts; that of an adopted tag is on at first. */
static inline int dscope_tag_spread(int on)
{
	dscope_tag_state state;
	int previous;
	dscope_tag_save(&state);
	previous = state.spreads;
	state.spreads = on != 0;
	if (!state.is_adopted)
		state.own_spreads = state.spreads;
	dscope_tag_restore(&state);
	return previous;
}

/* For the sender. */
static inline void dscope_tag_capture(dscope_tag_token *token)
{
	dscope_tag_state state;
	dscope_tag_save(&state);
	if (state.spreads)
		*token = state.current;
	else
		memset(token, 0, sizeof *token);
}

/* For the receiver, at every message. NULL or an empty token brings its own tag back. */
static inline void dscope_tag_adopt(const dscope_tag_token *token)
{
	dscope_tag_state state;
	dscope_tag_save(&state);
	if (token && token->text[0]) {
		state.current = *token;
		state.current.text[DSCOPE_TAG_MAX] = 0; /* it may have come over a network */
		state.spreads = state.is_adopted = 1;
	} else {
		state.current = state.own;
		state.spreads = state.own_spreads;
		state.is_adopted = 0;
	}
	dscope_tag_restore(&state);
}

#endif
#endif

/* Keeps speculative records until the record of their commit or discard arrives.
 *
 * Records come in the order in which their firings began, and firings overlap. So those of an id's
 * next use may come before the commit of this one, and a speculative record after its own commit.
 */
#include <string.h>

#include "consume/internal.h"

#define SPECSIZE_DEFAULT (512 << 10)
/* Of an id's uses, so many are remembered for the sake of late records. */
#define USES_KEPT 8

struct speculation_use {
	uint32_t generation;
	enum action_kind state; /* the kind of its commit or discard, or ACTION_SPECULATE */
	struct held_records records;
};

struct speculation {
	VEC(struct speculation_use) uses; /* the oldest first */
};

static void forget_use(struct consumer *consumer, struct speculation *speculation, size_t index)
{
	struct speculation_use *use = &speculation->uses.items[index];
	for (struct raw_record record; held_pop(&use->records, &record);)
		consumer->speculative_drops++;
	held_deinit(&use->records);
	memmove(use, use + 1, (--speculation->uses.count - index) * sizeof *use);
}

/* No more uses can overlap than there are threads. Further open ones have lost their last record.
 */
static void make_room(struct consumer *consumer, struct speculation *speculation)
{
	size_t count = speculation->uses.count, ended = 0;
	if (count < USES_KEPT)
		return;
	while (ended < count && speculation->uses.items[ended].state == ACTION_SPECULATE)
		ended++;
	if (ended < count)
		forget_use(consumer, speculation, ended);
	else if (count >= USES_KEPT + 2 * consumer->lanes.count)
		forget_use(consumer, speculation, 0);
}

static struct speculation_use *find_use(struct consumer *consumer, uint64_t token)
{
	uint32_t count = consumer->layout->speculation_count, index = SPECULATION_ID(token) - 1;
	if (index >= count)
		return NULL;
	if (!consumer->speculations)
		consumer->speculations = xcalloc(count, sizeof *consumer->speculations);
	struct speculation *speculation = &consumer->speculations[index];
	for (size_t i = speculation->uses.count; i-- > 0;)
		if (speculation->uses.items[i].generation == SPECULATION_GENERATION(token))
			return &speculation->uses.items[i];
	make_room(consumer, speculation);
	vec_push(&speculation->uses,
	         (struct speculation_use){ .generation = SPECULATION_GENERATION(token),
	                                   .state = ACTION_SPECULATE });
	return &speculation->uses.items[speculation->uses.count - 1];
}

static bool add_record(struct consumer *consumer, struct speculation_use *use,
                       struct raw_record record)
{
	if (use->state != ACTION_SPECULATE)
		return use->state == ACTION_DISCARD || policy_deliver(consumer, record);
	if (use->records.size + record.size > (consumer->options.specsize ?: SPECSIZE_DEFAULT))
		consumer->speculative_drops++;
	else
		held_push(&use->records, record);
	return true;
}

bool speculation_take(struct consumer *consumer, enum action_kind kind, uint64_t token,
                      struct raw_record record)
{
	struct speculation_use *use = find_use(consumer, token);
	if (!use)
		return false;
	if (kind == ACTION_SPECULATE)
		return add_record(consumer, use, record);
	bool is_sound = true;
	use->state = kind;
	for (struct raw_record held; kind == ACTION_COMMIT && held_pop(&use->records, &held);)
		is_sound &= policy_deliver(consumer, held);
	held_deinit(&use->records);
	return is_sound;
}

void speculations_deinit(struct consumer *consumer)
{
	if (!consumer->speculations)
		return;
	for (uint32_t i = 0; i < consumer->layout->speculation_count; i++) {
		vec_for_each(use, &consumer->speculations[i].uses)
			held_deinit(&use->records);
		vec_deinit(&consumer->speculations[i].uses);
	}
	free(consumer->speculations);
}

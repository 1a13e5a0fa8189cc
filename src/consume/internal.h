/* The consumer's state, and what its files ask of each other. */
#pragma once

#include "abi/shared.h"
#include "abi/tables.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"
#include "consume/consume.h"
#include "consume/held.h"
#include "consume/radix.h"
#include "consume/row_set.h"

/* The consumer's own account of a lane. What it has published there, it never reads back. */
struct lane_view {
	struct lane *shared;
	uint64_t head, tail, published_tail;
	uint64_t next_time; /* of the record at the tail */
	uint32_t folded;
	uint32_t words_seen; /* of the bank in use */
	bool is_private;
	struct buffer bank_seen, keyless_seen; /* the rows, without keys, as last folded */
	uint64_t firing_time;                  /* of the unfinished firing, or 0 */
	uint64_t stalled_for;
	uint64_t drops[DROP_KINDS], reentered; /* as reported */
};

/* All threads' rows of one aggregation, added up. */
struct totals {
	struct row_set
		rows; /* keys are in the shown types; a stack or a symbol is a struct stack */
	/* Rows with frames wait here until an action needs them. So reading symbols keeps no thread
	 * waiting for room, and a perf map has had the time to name its code. */
	struct row_set unnamed;
	bool has_frames;
	int64_t divisor;
	uint32_t clearings;
	bool printed;
};

struct frame_book {
	struct map by_text;   /* the frames of keys */
	struct map by_word;   /* the same, by a word and the kind of its value */
	struct arena lasting; /* of those */
	struct arena passing; /* until frames_release */
	struct buffer text;
	bool has_advised[STACK_TORN + 1];
};

enum {
	SHORT_OF_SCRATCH = DROP_KINDS,
	SHORT_OF_SPECSIZE,
	SHORTAGES
};

struct lull {
	uint64_t since;
	uint64_t bytes_consumed; /* until then */
	bool wants_bell;         /* as last set in the header */
};

struct consumer {
	struct area *area;
	const struct program_desc *program;
	const struct layout *layout;
	struct consumer_options options;
	VEC(struct lane_view) lanes;
	VEC(struct lane_view *) queue; /* a heap, by next_time */
	struct totals *totals;
	uint64_t *news;           /* of the row being folded */
	bool has_snapshot;        /* all lanes have been folded in this pass over the rings */
	struct lane_view *source; /* of the record being decoded */
	uint8_t *record;          /* a copy of the one being decoded */
	struct value *values;     /* of one action */
	struct line *lines;       /* by action; NULL if no printf has one */
	struct arena line_storage;
	uint32_t known_probe; /* the last that a line was checked for, or 0 */
	struct buffer key;
	struct frame_book book;
	char provider[256]; /* the last name that needed a pid added */
	uint64_t bytes_consumed;
	uint64_t untraced_threads; /* as reported */
	uint64_t polled_at, drops_reported_at;
	struct lull lull;
	bool held_back; /* the last poll left records behind */
	bool has_advised[SHORTAGES];
	struct speculation *speculations; /* by id, once one is used */
	uint64_t speculative_drops;       /* since the last report */
	struct held_records latest;       /* of the ring policy */
	uint64_t filled;                  /* of the fill policy */
	bool is_ending;                   /* no policy applies any more */
};

/* report.c */
void report(struct consumer *consumer, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void report_drops(struct consumer *consumer);
void report_error(struct consumer *consumer, const struct record *record, const char *text);
bool report_fault(struct consumer *consumer, const struct record *record, enum fault fault,
                  struct cursor *body);

/* decode.c, speculation.c and policy.c. They return false for bytes that the runtime cannot have
 * written. */
bool decode_compound(struct consumer *consumer, struct cursor *cursor, struct value_type type,
                     struct value *value);
static inline bool decode_value(struct consumer *consumer, struct cursor *cursor,
                                struct value_type type, struct value *value)
{
	if (type.kind != VALUE_INTEGER)
		return decode_compound(consumer, cursor, type, value);
	int64_t integer = integer_extend(cursor_uint(cursor, 8), type.size, type.is_signed);
	*value = (struct value){ .type = type, .integer = integer, .text = "" };
	return !cursor->failed;
}
bool decode_record(struct consumer *consumer, struct raw_record raw);
/* For one that neither a speculation nor the buffer policy holds back. */
bool decode_shown_record(struct consumer *consumer, struct raw_record raw);
/* `kind` is that of the record's first action. */
bool speculation_take(struct consumer *consumer, enum action_kind kind, uint64_t token,
                      struct raw_record record);
void speculations_deinit(struct consumer *consumer);
bool policy_deliver(struct consumer *consumer, struct raw_record record);
/* Shows what the policy has held back, and lets all later records through. */
void policy_end(struct consumer *consumer);

static inline const struct record_header *ring_record(const struct layout *layout,
                                                      const struct lane *lane, uint64_t position)
{
	return (const void *)((const uint8_t *)lane + layout->ring +
	                      (position & (layout->ring_size - 8)));
}

static inline bool policy_shows_all(const struct consumer *consumer)
{
	enum buffer_policy policy = consumer->options.policy;
	return (policy != BUFFER_FILL && policy != BUFFER_RING) || consumer->is_ending;
}

/* frames.c */
/* Completes a stack or a symbol from decode_value. It lasts until frames_release, but the frames of
 * a key last for ever. */
void frames_name(struct consumer *consumer, struct value *value, bool is_key);
void frames_release(struct consumer *consumer);
void frames_deinit(struct consumer *consumer);
size_t stack_size(size_t frame_count);
void value_set_stack(struct value *value, const struct stack *stack);

/* key.c: keys as the totals have them, one way for all shapes. */
void key_append(struct buffer *key, const struct value_type *shown, const struct value *value);
static inline struct cursor key_cursor(struct row_key key)
{
	return cursor_over(key.words, key.count * sizeof *key.words);
}
/* The next value of a key of `totals.rows`. */
void key_take(struct consumer *consumer, struct cursor *key, struct value_type type,
              struct value *value);
/* Spells a key of `totals.unnamed` in consumer->key, as one of `totals.rows`. */
void key_name(struct consumer *consumer, const struct aggregation_desc *desc, struct cursor key);

/* lines.c */
void lines_compile(struct consumer *consumer);
/* Prints records from the view's tail on, as long as they are sound, hold only lines, and are no
 * later than `until`. It stops once the tail has reached `enough`. Returns whether there was one.
 */
bool lines_print(struct consumer *consumer, struct lane_view *view, uint64_t until,
                 uint64_t enough);

/* rings.c: consumes the records up to `horizon`, of those that were committed at the call. */
void rings_consume(struct consumer *consumer, uint64_t horizon);
/* Publishes the view's tail and banks, and wakes the thread if it waits for them. */
void lane_give_room(struct lane_view *view);

/* fold.c */
void fold_full_bank(struct consumer *consumer, struct lane_view *view);
void fold_lane(struct consumer *consumer, struct lane_view *view);
void fold_everything(struct consumer *consumer);

/* totals.c */
void totals_create(struct consumer *consumer);
void totals_destroy(struct consumer *consumer);
/* From consumer->news to the row of consumer->key. */
void totals_add(struct consumer *consumer, uint32_t aggregation);
/* For an action that names aggregations. */
void totals_act(struct consumer *consumer, const struct record *record,
                const struct action_desc *action, const struct value *values);
/* Those that printa never did. */
void totals_print_rest(struct consumer *consumer);

/* table.c */
void table_print(struct consumer *consumer, const struct action_desc *printa,
                 const uint32_t *aggregations, size_t count);
/* The rows of its totals, by rising value. The caller frees the list. */
struct ranked_row *table_rank(struct consumer *consumer, uint32_t aggregation);

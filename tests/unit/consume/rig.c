#include "consume/rig.h"

#include <inttypes.h>

struct rig rig;

static const struct value_type integer = { VALUE_INTEGER, 8, true };
static const struct value_type string = { .kind = VALUE_STRING };
static const struct value_type function = { .kind = VALUE_PROBE_FUNCTION };
static const struct value_type record_values[] = { { VALUE_INTEGER, 4, false },
	                                           { VALUE_INTEGER, 8, false },
	                                           { .kind = VALUE_STRING } };
static const char *const words[] = { "", "short", "of a middling length", "exactly8" };

static const struct program_desc program = {
	.clauses = &(const struct clause_desc){ "test.d", 12 },
	.clause_count = 1,
	.needs = NEED_GLOBAL_ARRAYS | NEED_THREAD_ARRAYS | NEED_PROBE_TEXT,
	.actions =
		(const struct action_desc[]){
			[ACTION_NUMBERS] = { ACTION_PRINTF, .value_count = 3,
	                                     .values = record_values },
			[ACTION_TABLE] = { ACTION_PRINTA, .aggregation_count = 1,
	                                   .aggregations = &(const uint32_t){ BY_NUMBER } },
		},
	.action_count = ACTIONS,
	.aggregations =
		(const struct aggregation_desc[]){
			[BY_NUMBER] = { "number", AGGREGATE_COUNT, 1, &integer, 0 },
			[BY_NAME] = { "name", AGGREGATE_SUM, 1, &string, 0 },
			[LEAST] = { "least", AGGREGATE_MIN, 0, NULL, SLOT_LEAST * 8 },
			[GREATEST] = { "greatest", AGGREGATE_MAX, 0, NULL, SLOT_GREATEST * 8 },
			[MEAN] = { "mean", AGGREGATE_AVG, 0, NULL, SLOT_MEAN * 8 },
			[SPREAD] = { "spread", AGGREGATE_QUANTIZE, 0, NULL, SLOT_SPREAD * 8 },
		},
	.aggregation_count = AGGREGATIONS,
	.shapes = (const struct key_shape[]){ [SHAPE_NUMBER] = { BY_NUMBER, &integer },
	                                      [SHAPE_TEXT] = { BY_NAME, &string },
	                                      [SHAPE_FUNCTION] = { BY_NAME, &function } },
	.shape_count = SHAPES,
	.strsize = STRSIZE,
	.keyless_size = KEYLESS_WORDS * 8,
	.record_max = 24 + STRING_SIZE(STRSIZE),
};

void record_number(uint32_t thread, uint64_t number)
{
	const char *word = words[number % ARRAY_LENGTH(words)];
	uint64_t *cursor = RT(rt_record_begin)(0, program.record_max);
	uint64_t text[8] = { strlen(word) };
	memcpy(text + 1, word, text[0]);
	*cursor++ = ACTION_NUMBERS;
	*cursor++ = thread;
	*cursor++ = number;
	RT(rt_record_commit)(RT(rt_put_string)(cursor, (const struct string *)text));
}

void record_printa(void)
{
	uint64_t *cursor = RT(rt_record_begin)(0, 8);
	*cursor++ = ACTION_TABLE;
	RT(rt_record_commit)(cursor);
}

void count_number(uint64_t key)
{
	++*RT(rt_aggregate_word)(AGGREGATE_SELECTOR(SHAPE_NUMBER, 1), key,
	                         hash_words(0, &(uint64_t){ key }, 1));
}

static void update_extreme(volatile uint64_t *row, uint64_t flipped)
{
	if (flipped > row[0])
		row[0] = flipped;
	if (!flipped)
		row[1] = 1;
}

void aggregate_without_keys(int64_t value)
{
	volatile uint64_t *rows = (uint64_t *)((char *)own_lane() + GS_KEYLESS_ROWS(&program));
	update_extreme(rows + SLOT_LEAST, value ^ AGGREGATE_MIN_FLIP);
	update_extreme(rows + SLOT_GREATEST, value ^ AGGREGATE_MAX_FLIP);
	uint64_t count = ++rows[SLOT_MEAN];
	rows[SLOT_MEAN + 1] += value;
	rows[SLOT_MEAN + 2] = count;
	rows[SLOT_SPREAD + 1 + quantize_bucket(value)]++;
	rows[SLOT_SPREAD]++;
}

static void note_record(struct sink *sink, const struct record *record)
{
	if (rig.checks_order)
		assert_true(record->time >= rig.last_time);
	rig.last_time = record->time;
}

static void note_action(struct sink *sink, const struct action_desc *action,
                        const struct value *values)
{
	rig.records++;
	if (!rig.checks_order)
		return;
	assert_in_range(values[0].integer, 0, THREADS);
	uint64_t number = values[1].integer, *next = &rig.next_number[values[0].integer];
	assert_true(number >= *next);
	*next = number + 1;
	const char *word = words[number % ARRAY_LENGTH(words)];
	assert_int_equal(values[2].length, strlen(word));
	assert_memory_equal(values[2].text, word, values[2].length);
}

static void note_row(const struct table *table, const struct table_row *row)
{
	buffer_printf(&rig.rows, "%s", table->columns[0].desc->name);
	if (table->key_count && row->keys->type.kind == VALUE_STRING)
		buffer_printf(&rig.rows, " %.*s", (int)row->keys->length, row->keys->text);
	else if (table->key_count)
		buffer_printf(&rig.rows, " %" PRId64, row->keys->integer);
	if (table->columns[0].desc->function != AGGREGATE_QUANTIZE)
		buffer_printf(&rig.rows, " %" PRId64, *row->cells[0]);
	else
		for (int bucket = 0; bucket < QUANTIZE_BUCKETS; bucket++)
			if (row->cells[0][bucket])
				buffer_printf(&rig.rows, " %" PRId64 ":%" PRId64,
				              quantize_label(bucket), row->cells[0][bucket]);
	buffer_printf(&rig.rows, "\n");
}

static void note_table(struct sink *sink, const struct action_desc *printa,
                       const struct table *table)
{
	rig.tables++;
	if (printa)
		rig.rows.size = 0;
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row row = table->row(table, i);
		note_row(table, &row);
	}
}

static void ignore(struct sink *sink)
{
}

static const struct probe_names *names_of(void *argument, uint32_t id)
{
	static const struct probe_names names = { "pid", "a.out", "main", "entry", true };
	return id && id <= PROBE_MAIN ? &names : NULL;
}

static void note_message(void *argument, const char *text)
{
	buffer_printf(&rig.messages, "%s\n", text);
}

void rig_start(struct area_limits limits)
{
	rig = (struct rig){
		.sink = { note_record, note_action, note_table, ignore, ignore, ignore, 0 },
		.area = new_area(&program, limits),
		.checks_order = true,
	};
	struct consumer_options options = { &rig.sink, names_of, .message = note_message };
	rig.consumer = consumer_create(rig.area, &options);
	enter_lane(rig.area, 0, false);
}

int rig_stop(void **state)
{
	consumer_destroy(rig.consumer);
	area_destroy(rig.area);
	buffer_deinit(&rig.rows);
	buffer_deinit(&rig.messages);
	rig = (struct rig){ 0 };
	return 0;
}

void rig_run(void (*work)(uint32_t lane), bool waits, void (*meanwhile)(void))
{
	static struct worker workers[THREADS];
	start_workers(workers, THREADS,
	              (struct worker){ .area = rig.area, .waits = waits, .work = work });
	for (int i = 0; i < THREADS; i++) {
		while (!shared_load(workers[i].done)) {
			consumer_wait(rig.consumer, meanwhile ? 0 : -1);
			if (meanwhile)
				meanwhile();
			consumer_poll(rig.consumer);
		}
		pthread_join(workers[i].thread, NULL);
	}
	consumer_drain(rig.consumer);
}

uint64_t rig_reported(const char *text)
{
	char *copy = xstrdup(buffer_text(&rig.messages)), *rest = copy;
	uint64_t sum = 0;
	for (char *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, text))
			sum += strtoull(line, NULL, 10);
	free(copy);
	return sum;
}

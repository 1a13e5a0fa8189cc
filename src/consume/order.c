/* Sorts a table's rows as dtrace does. What they are ordered by is spelt as a series of words:
 * those of each column, and then those of each key. All rows are sorted by the first word, then
 * each run of equals by the second, and so on. So a row is looked at once for each word that
 * matters. */
#include <sys/param.h>

#include "consume/join.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
#define SIGN_BIT ((uint64_t)1 << 63)
/* A word has this much of a text, and in its last byte how much is left, if that is no more. */
#define TEXT_STEP 7

enum histogram_word {
	RANK_HIGH,
	RANK_LOW,
	ZEROS,
};

/* Rows that are equal in all words before `word` of `field`. */
struct run {
	struct ranked_row *rows;
	size_t count;
	uint32_t field, word;
};

struct sorter {
	const struct join *join;
	size_t column_fields;           /* those of the keys come after them */
	size_t first_key, first_column; /* each series starts there, and wraps around */
	VEC(struct run) runs;
};

static size_t key_of_field(const struct sorter *sorter, size_t field)
{
	return (sorter->first_key + field - sorter->column_fields) % sorter->join->table.key_count;
}

static uint64_t word_of_double(double number)
{
	union {
		double number;
		uint64_t bits;
	} as = { number };
	return number < 0 ? ~as.bits : as.bits | SIGN_BIT;
}

/* Zeros add nothing to a histogram's rank, so they break ties. */
static uint64_t word_of_histogram(const struct column *column, const int64_t *cell,
                                  enum histogram_word word)
{
	if (word == ZEROS) {
		for (size_t bucket = 0; bucket < column->bucket_count; bucket++)
			if (!column->bucket_values[bucket])
				return cell[bucket] ^ SIGN_BIT;
		return 0;
	}
	long double rank = 0;
	for (size_t bucket = 0; bucket < column->bucket_count; bucket++)
		if (cell[bucket])
			rank += (long double)column->bucket_values[bucket] * cell[bucket];
	double high = (double)rank;
	return word_of_double(word == RANK_HIGH ? high : (double)(rank - high));
}

static uint64_t word_of_text(const struct value *key, size_t word)
{
	size_t start = MIN(word * TEXT_STEP, key->length), left = key->length - start;
	uint64_t bytes = 0;
	for (size_t i = 0; i < TEXT_STEP; i++)
		bytes = bytes << 8 | (i < left ? (uint8_t)key->text[start + i] : 0);
	return bytes << 8 | MIN(left, TEXT_STEP + 1);
}

static void fetch_ahead(const struct sorter *sorter, const struct run *run, size_t index)
{
	if (index + JOIN_READ_AHEAD < run->count)
		__builtin_prefetch(join_row(sorter->join, &run->rows[index + JOIN_READ_AHEAD]));
}

/* Sorts by the run's word, and queues the runs of equals that are left. */
static void split(struct sorter *sorter, struct run run, bool (*goes_on)(uint64_t word))
{
	radix_sort(run.rows, run.count);
	for (size_t start = 0, end; start < run.count; start = end) {
		uint64_t word = run.rows[start].word;
		for (end = start + 1; end < run.count && run.rows[end].word == word;)
			end++;
		if (end - start == 1)
			continue;
		bool same_field = goes_on && goes_on(word);
		vec_push(&sorter->runs, { run.rows + start, end - start, run.field + !same_field,
		                          same_field ? run.word + 1 : 0 });
	}
}

static bool always(uint64_t word)
{
	(void)word;
	return true;
}

static bool text_goes_on(uint64_t word)
{
	return (uint8_t)word > TEXT_STEP;
}

static void sort_by_column(struct sorter *sorter, struct run run)
{
	size_t index = (sorter->first_column + run.field) % sorter->column_fields;
	const struct column *column = &sorter->join->table.columns[index];
	for (size_t i = 0; i < run.count; i++) {
		fetch_ahead(sorter, &run, i);
		const int64_t *cell = join_cell(sorter->join, &run.rows[i], index);
		run.rows[i].word = column->bucket_count ? word_of_histogram(column, cell, run.word)
		                                        : *cell ^ SIGN_BIT;
	}
	split(sorter, run, column->bucket_count && run.word < ZEROS ? always : NULL);
}

static int compare_stacks(const struct stack *a, const struct stack *b)
{
	for (size_t i = 0; i < MIN(a->count, b->count); i++)
		if (a->frames[i] != b->frames[i])
			return strcmp(a->frames[i]->text, b->frames[i]->text);
	return a->count != b->count ? ORDER(a->count, b->count) : ORDER(a->cut, b->cut);
}

static int compare_stack_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;
	return compare_stacks(a->stack, b->stack);
}

/* Stacks are too long to spell out, so they are compared, and each gets its rank for a word. */
static void rank_stacks(struct run run)
{
	qsort(run.rows, run.count, sizeof *run.rows, compare_stack_rows);
	const struct stack *last = run.rows->stack;
	for (size_t i = 0, rank = 0; i < run.count; i++) {
		rank += compare_stacks(last, run.rows[i].stack) != 0;
		last = run.rows[i].stack;
		run.rows[i].word = rank;
	}
}

static void sort_by_key(struct sorter *sorter, struct run run)
{
	const struct join *join = sorter->join;
	size_t index = key_of_field(sorter, run.field);
	const struct value *key = &join->keys[index];
	for (size_t i = 0; i < run.count; i++) {
		fetch_ahead(sorter, &run, i);
		join_keys(join, &run.rows[i], index + 1);
		if (key->type.kind == VALUE_INTEGER)
			run.rows[i].word = key->integer;
		else if (key->type.kind == VALUE_STACK)
			run.rows[i].stack = key->stack;
		else
			run.rows[i].word = word_of_text(key, run.word);
	}
	if (key->type.kind == VALUE_STACK)
		rank_stacks(run);
	bool is_text = key->type.kind != VALUE_INTEGER && key->type.kind != VALUE_STACK;
	split(sorter, run, is_text ? text_goes_on : NULL);
}

/* A position past the end counts as the first. */
void join_sort(struct join *join, bool by_key)
{
	const struct table *table = &join->table;
	const struct table_options *options = &table->options;
	struct sorter sorter = {
		.join = join,
		.column_fields = by_key ? 0 : table->column_count,
		.first_key = options->key_position < table->key_count ? options->key_position : 0,
		.first_column = options->column_position < table->column_count
		                        ? options->column_position
		                        : 0,
	};
	if (table->row_count > 1)
		vec_push(&sorter.runs, { join->rows, table->row_count, 0, 0 });
	while (sorter.runs.count) {
		struct run run = sorter.runs.items[--sorter.runs.count];
		if (run.field < sorter.column_fields)
			sort_by_column(&sorter, run);
		else if (run.field < sorter.column_fields + table->key_count)
			sort_by_key(&sorter, run);
	}
	vec_deinit(&sorter.runs);
}

#include "output/profile_sink.h"

#include <inttypes.h>
#include <string.h>

struct addend {
	struct profile_sample *sample;
	int64_t value;
};

/* An aggregation that is printed again, and was not cleared in between, still holds what it held.
 * So its latest table is kept, to be taken back. */
struct source {
	uint32_t measure;
	uint32_t clearings;
	VEC(struct addend) latest;
};

struct profile_sink {
	struct sink sink;
	struct sink *rest;
	struct profile *profile;
	const struct program_desc *program;
	struct source *sources; /* by aggregation */
	struct map entries;     /* by the address of a struct frame of the table in hand */
	VEC(uint32_t) frames;   /* of the row in hand */
};

bool aggregation_has_stack(const struct aggregation_desc *desc)
{
	for (uint32_t i = 0; i < desc->key_count; i++)
		if (desc->keys[i].kind == VALUE_STACK)
			return true;
	return false;
}

bool aggregation_is_profile(const struct aggregation_desc *desc)
{
	return aggregation_has_stack(desc) &&
	       (desc->function == AGGREGATE_COUNT || desc->function == AGGREGATE_SUM);
}

static struct profile_sink *gatherer_of(struct sink *sink)
{
	return (struct profile_sink *)sink;
}

static void push_text(struct profile_sink *gatherer, enum profile_frame_kind kind, const char *text)
{
	const struct profile_frame frame = { .kind = kind, .function = text };
	vec_push(&gatherer->frames, profile_intern(gatherer->profile, &frame));
}

static struct profile_frame frame_of(const struct frame_name *name)
{
	static const enum profile_frame_kind kinds[] = {
		[NAME_UNKNOWN] = PROFILE_GENERATED,
		[NAME_NATIVE] = PROFILE_NATIVE,
		[NAME_GENERATED] = PROFILE_GENERATED,
		[NAME_INTERPRETED] = PROFILE_INTERPRETED,
	};
	return (struct profile_frame){ .kind = kinds[name->kind],
		                       .function = name->function,
		                       .module = name->module,
		                       .module_path = name->module_path,
		                       .build_id = name->build_id,
		                       .file = name->source_file,
		                       .line = name->line,
		                       .address = name->address,
		                       .start = name->function_address };
}

static void push_frame(struct profile_sink *gatherer, const struct frame *frame)
{
	uintptr_t key = (uintptr_t)frame;
	struct profile_entry *entry = map_get(&gatherer->entries, &key, sizeof key);
	if (!entry) {
		const struct profile_frame named = frame_of(&frame->name);
		uint32_t index = profile_intern(gatherer->profile, &named);
		entry = gatherer->profile->entries.items[index];
		map_put(&gatherer->entries, &key, sizeof key, entry);
	}
	vec_push(&gatherer->frames, entry->index);
}

static void push_stack(struct profile_sink *gatherer, const struct stack *stack)
{
	static const char *const marks[] = {
		[STACK_TOO_DEEP] = "[deeper frames]",
		[STACK_UNWALKABLE] = "[unknown callers]",
		[STACK_TORN] = "[missing interpreted frames]",
	};
	if (!stack->count)
		push_text(gatherer, PROFILE_MARK, "[no stack]");
	else if (stack->cut != STACK_WHOLE)
		push_text(gatherer, PROFILE_MARK, marks[stack->cut]);
	for (size_t i = stack->count; i-- > 0;)
		push_frame(gatherer, stack->frames[i]);
}

static void push_key(struct profile_sink *gatherer, const struct value *key)
{
	struct buffer text = { 0 };
	if (key->type.kind == VALUE_INTEGER)
		buffer_printf(&text, key->type.is_signed ? "%" PRId64 : "%" PRIu64, key->integer);
	else if (key->type.kind == VALUE_BYTES)
		for (size_t i = 0; i < key->length; i++)
			buffer_printf(&text, "%02x", (uint8_t)key->text[i]);
	else
		buffer_append(&text, key->text, key->length);
	push_text(gatherer, PROFILE_KEY, text.size ? buffer_text(&text) : "\"\"");
	buffer_deinit(&text);
}

static struct profile_sample *sample_of(struct profile_sink *gatherer, uint32_t measure,
                                        const struct value *keys, size_t key_count)
{
	gatherer->frames.count = 0;
	for (const struct value *key = keys; key < keys + key_count; key++)
		if (key->type.kind == VALUE_STACK)
			push_stack(gatherer, key->stack);
		else
			push_key(gatherer, key);
	return profile_sample(gatherer->profile, measure, gatherer->frames.items,
	                      gatherer->frames.count);
}

/* It wraps around, as sum() does. */
static void add_to(struct profile_sample *sample, uint64_t value)
{
	sample->value = (int64_t)((uint64_t)sample->value + value);
}

static void gather(struct profile_sink *gatherer, const struct table *table, size_t index)
{
	const struct column *column = &table->columns[index];
	struct source *source = &gatherer->sources[column->desc - gatherer->program->aggregations];
	if (source->clearings == column->clearings)
		vec_for_each(addend, &source->latest)
			add_to(addend->sample, -(uint64_t)addend->value);
	source->clearings = column->clearings;
	source->latest.count = 0;
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row row = table->row(table, i);
		int64_t value = column_divide(column, *row.cells[index]);
		if (!value)
			continue;
		struct profile_sample *sample =
			sample_of(gatherer, source->measure, row.keys, table->key_count);
		add_to(sample, value);
		vec_push(&source->latest, { sample, value });
	}
}

static void take_table(struct sink *sink, const struct action_desc *printa,
                       const struct table *table)
{
	struct profile_sink *gatherer = gatherer_of(sink);
	bool has_others = false;
	for (size_t i = 0; i < table->column_count; i++)
		if (aggregation_is_profile(table->columns[i].desc))
			gather(gatherer, table, i);
		else
			has_others = true;
	map_deinit(&gatherer->entries);
	if (has_others)
		gatherer->rest->table(gatherer->rest, printa, table);
}

static void pass_record_begin(struct sink *sink, const struct record *record)
{
	struct sink *rest = gatherer_of(sink)->rest;
	rest->record_begin(rest, record);
}

static void pass_action(struct sink *sink, const struct action_desc *action,
                        const struct value *values)
{
	struct sink *rest = gatherer_of(sink)->rest;
	rest->action(rest, action, values);
}

static void pass_record_end(struct sink *sink)
{
	struct sink *rest = gatherer_of(sink)->rest;
	rest->record_end(rest);
}

/* A script that makes nothing but the profile prints no empty line. */
static void pass_run_end(struct sink *sink)
{
	struct profile_sink *gatherer = gatherer_of(sink);
	if (gatherer->program->aggregation_count > gatherer->profile->measures.count)
		gatherer->rest->run_end(gatherer->rest);
}

static void pass_flush(struct sink *sink)
{
	struct sink *rest = gatherer_of(sink)->rest;
	rest->flush(rest);
	sink->error = rest->error;
}

struct sink *profile_sink_create(struct profile *profile, const struct program_desc *program,
                                 struct sink *rest)
{
	struct profile_sink *gatherer = xcalloc(1, sizeof *gatherer);
	gatherer->sink = (struct sink){
		.record_begin = pass_record_begin,
		.action = pass_action,
		.table = take_table,
		.record_end = pass_record_end,
		.run_end = pass_run_end,
		.flush = pass_flush,
	};
	gatherer->rest = rest;
	gatherer->profile = profile;
	gatherer->program = program;
	gatherer->sources = xcalloc(program->aggregation_count + 1, sizeof *gatherer->sources);
	for (uint32_t i = 0; i < program->aggregation_count; i++) {
		const struct aggregation_desc *desc = &program->aggregations[i];
		if (!aggregation_is_profile(desc))
			continue;
		gatherer->sources[i].measure = profile->measures.count;
		vec_push(&profile->measures,
		         { arena_printf(&profile->arena, "@%s", desc->name), "" });
	}
	return &gatherer->sink;
}

void profile_sink_destroy(struct sink *sink)
{
	struct profile_sink *gatherer = gatherer_of(sink);
	if (!gatherer)
		return;
	for (uint32_t i = 0; i < gatherer->program->aggregation_count; i++)
		vec_deinit(&gatherer->sources[i].latest);
	vec_deinit(&gatherer->frames);
	free(gatherer->sources);
	free(gatherer);
}

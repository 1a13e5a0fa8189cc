/* Turns the bytes of a record into calls to the sink. */
#include <stdio.h>

#include "consume/internal.h"

static bool decode_probe_part(struct consumer *consumer, uint64_t word, enum probe_part part,
                              struct value *value)
{
	const struct probe_names *names =
		consumer->options.probe_names(consumer->options.argument, (uint32_t)word);
	if (!names)
		return false;
	const char *text = probe_names_part(names, part);
	if (part == PROBE_PART_PROVIDER && names->per_process) {
		snprintf(consumer->provider, sizeof consumer->provider, "%s%u", text,
		         (unsigned)(word >> 32));
		text = consumer->provider;
	}
	value->type.kind = VALUE_STRING;
	value->text = text;
	value->length = strnlen(text, consumer->program->strsize);
	return true;
}

bool decode_compound(struct consumer *consumer, struct cursor *cursor, struct value_type type,
                     struct value *value)
{
	uint64_t word = cursor_uint(cursor, 8);
	*value = (struct value){ .type = type, .text = "" };
	if (cursor->failed)
		return false;
	switch (type.kind) {
	case VALUE_STACK ... VALUE_MODULE:
		if (word % 8 || (type.size && word > STACK_SIZE(type.size)))
			return false;
		__attribute__((fallthrough));
	case VALUE_STRING:
	case VALUE_BYTES:
		if (word > (type.kind == VALUE_STRING ? consumer->program->strsize : cursor->left))
			return false;
		value->length = word;
		value->text = cursor_take(cursor, STRING_SIZE(word) - 8);
		return value->text;
	default:
		return decode_probe_part(consumer, word, type.kind - VALUE_PROBE_PROVIDER, value);
	}
}

static const struct action_desc *take_action(const struct consumer *consumer, struct cursor *body)
{
	uint64_t index = cursor_uint(body, 8);
	return body->failed || index >= consumer->program->action_count
	               ? NULL
	               : &consumer->program->actions[index];
}

static bool is_speculative(const struct action_desc *action)
{
	return action->kind == ACTION_SPECULATE || action->kind == ACTION_COMMIT ||
	       action->kind == ACTION_DISCARD;
}

static bool has_effect(const struct action_desc *action)
{
	return action->kind == ACTION_SYSTEM || action->kind == ACTION_FREOPEN ||
	       action->kind == ACTION_FTRUNCATE || action->kind == ACTION_SETOPT;
}

static bool decode_action(struct consumer *consumer, const struct record *record,
                          struct cursor *body)
{
	const struct consumer_options *options = &consumer->options;
	const struct action_desc *action = take_action(consumer, body);
	if (!action)
		return false;
	frames_release(consumer);
	for (uint32_t i = 0; i < action->value_count; i++) {
		if (!decode_value(consumer, body, action->values[i], &consumer->values[i]))
			return false;
		if (value_has_frames(action->values[i].kind))
			frames_name(consumer, &consumer->values[i], false);
	}

	struct error err;
	if (is_speculative(action))
		return action->kind == ACTION_SPECULATE;
	if (action->aggregation_count)
		totals_act(consumer, record, action, consumer->values);
	else if (!has_effect(action))
		options->sink->action(options->sink, action, consumer->values);
	else if (options->perform(options->argument, record, action, consumer->values, &err) < 0)
		report_error(consumer, record, err.message);
	return true;
}

static bool decode_header(const struct consumer *consumer, struct raw_record raw,
                          struct record *record, struct cursor *body)
{
	*body = cursor_over(raw.bytes, raw.size);
	const struct record_header *header = cursor_take(body, sizeof *header);
	if (!header || header->clause >= consumer->program->clause_count)
		return false;
	*record = (struct record){
		.time = header->time,
		.cpu = header->cpu,
		.clause = header->clause,
		.probe = header->probe,
		.names = consumer->options.probe_names(consumer->options.argument, header->probe),
		.pid = header->pid,
		.tid = header->tid,
		.is_private = raw.is_private,
	};
	return record->names;
}

bool decode_shown_record(struct consumer *consumer, struct raw_record raw)
{
	struct record record;
	struct cursor body;
	if (!decode_header(consumer, raw, &record, &body))
		return false;
	struct sink *sink = consumer->options.sink;
	bool sound = true;
	sink->record_begin(sink, &record);
	while (sound && body.left)
		sound = decode_action(consumer, &record, &body);
	sink->record_end(sink);
	return sound;
}

bool decode_record(struct consumer *consumer, struct raw_record raw)
{
	struct record record;
	struct cursor body = cursor_over(raw.bytes, raw.size);
	const struct record_header *header = cursor_take(&body, sizeof *header);
	if (!header)
		return false;
	if (header->fault)
		return decode_header(consumer, raw, &record, &body) &&
		       report_fault(consumer, &record, header->fault, &body);
	const struct action_desc *first = take_action(consumer, &body);
	if (!first || !is_speculative(first))
		return policy_deliver(consumer, raw);
	uint64_t token = cursor_uint(&body, 8);
	return speculation_take(consumer, first->kind, token, raw);
}

/* The consumer's messages: faults and drops. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "consume/internal.h"

/* No thread can count this far between two reports. */
#define COUNT_PLAUSIBLE ((uint64_t)1 << 48)

void report(struct consumer *consumer, const char *format, ...)
{
	char text[2048];
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	consumer->options.sink->flush(consumer->options.sink);
	consumer->options.message(consumer->options.argument, text);
}

/* Once a run, on a line of its own: the counts keep the words that dtrace has for them. */
static void advise(struct consumer *consumer, int shortage)
{
	static const char *const cures[SHORTAGES] = {
		[DROP_RECORD] = "to lose no records, raise -x bufsize or set -x overflow=wait",
		[DROP_AGGREGATION] =
			"to lose no aggregation keys, raise -x aggsize or set -x overflow=wait",
		[DROP_VARIABLE] = ("to lose no array elements, raise -x dynvarsize, or assign 0 to "
		                   "those that have served"),
		[SHORT_OF_SCRATCH] = "for more scratch space, raise -x scratchsize",
	};
	if (!consumer->has_advised[shortage])
		report(consumer, "%s", cures[shortage]);
	consumer->has_advised[shortage] = true;
}

static const struct {
	const char *text;
	enum {
		SHOW_NOTHING,
		SHOW_HEX,
		SHOW_DECIMAL
	} value;
} faults[] = {
	[FAULT_BAD_ADDRESS] = { "invalid address", SHOW_HEX },
	[FAULT_BAD_ALIGNMENT] = { "invalid alignment", SHOW_HEX },
	[FAULT_ILLEGAL_OPERATION] = { "illegal operation", SHOW_NOTHING },
	[FAULT_DIVIDE_BY_ZERO] = { "divide-by-zero", SHOW_NOTHING },
	[FAULT_NO_SCRATCH] = { "out of scratch space", SHOW_NOTHING },
	[FAULT_READ_DENIED] = { "the system forbids dscope to read address", SHOW_HEX },
	[FAULT_BAD_SIZE] = { "invalid size", SHOW_HEX },
	[FAULT_BAD_INDEX] = { "index out of bounds", SHOW_DECIMAL },
};

bool report_fault(struct consumer *consumer, const struct record *record, enum fault fault,
                  struct cursor *body)
{
	uint64_t value = cursor_uint(body, 8);
	struct value provider;
	if (fault >= ARRAY_LENGTH(faults) || !faults[fault].text ||
	    !decode_value(consumer, body, (struct value_type){ .kind = VALUE_PROBE_PROVIDER },
	                  &provider))
		return false;

	char detail[32] = "";
	if (faults[fault].value == SHOW_HEX)
		snprintf(detail, sizeof detail, " (0x%" PRIx64 ")", value);
	else if (faults[fault].value == SHOW_DECIMAL)
		snprintf(detail, sizeof detail, " (%" PRId64 ")", (int64_t)value);
	const struct clause_desc *clause = &consumer->program->clauses[record->clause];
	report(consumer, "error in %s at line %u for probe ID %u (%.*s:%.256s:%.512s:%.256s): %s%s",
	       clause->source ? clause->source : "clause", clause->line, record->probe,
	       (int)provider.length, provider.text,
	       probe_names_part(record->names, PROBE_PART_MODULE),
	       probe_names_part(record->names, PROBE_PART_FUNCTION),
	       probe_names_part(record->names, PROBE_PART_NAME), faults[fault].text, detail);
	/* Without a size it is the room for temporary strings, which is fixed. */
	if (fault == FAULT_NO_SCRATCH && value)
		advise(consumer, SHORT_OF_SCRATCH);
	return true;
}

static uint64_t take_count(struct consumer *consumer, const uint64_t *counter, uint64_t *reported)
{
	uint64_t count = shared_load(*counter) - *reported;
	*reported += count;
	if (count < COUNT_PLAUSIBLE)
		return count;
	area_note_damage(consumer->area);
	return 0;
}

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct cpu_drops {
	uint32_t cpu;
	uint64_t count;
};

/* A thread's drops are put down to the CPU of its latest. */
static void report_by_cpu(struct consumer *consumer, enum drop_kind kind, const char *what)
{
	VEC(struct cpu_drops) cpus = { 0 };
	vec_for_each(view, &consumer->lanes) {
		uint64_t count =
			take_count(consumer, &view->shared->drops[kind], &view->drops[kind]);
		if (!count)
			continue;
		uint32_t cpu = shared_load(view->shared->drop_cpu);
		size_t i = 0;
		while (i < cpus.count && cpus.items[i].cpu != cpu)
			i++;
		if (i == cpus.count)
			vec_push(&cpus, (struct cpu_drops){ .cpu = cpu });
		cpus.items[i].count += count;
	}
	vec_for_each(drops, &cpus)
		report(consumer, "%" PRIu64 " %s%s on CPU %u", drops->count, what,
		       plural(drops->count), drops->cpu);
	if (cpus.count)
		advise(consumer, (int)kind);
	vec_deinit(&cpus);
}

static void report_untraced_threads(struct consumer *consumer)
{
	uint64_t count = area_untraced_threads(consumer->area) - consumer->untraced_threads;
	consumer->untraced_threads += count;
	if (count)
		report(consumer, "%" PRIu64 " thread%s not traced", count, plural(count));
}

void report_drops(struct consumer *consumer)
{
	report_untraced_threads(consumer);
	/* The counters are among what cannot be believed. */
	if (area_is_damaged(consumer->area))
		return;
	report_by_cpu(consumer, DROP_RECORD, "drop");
	report_by_cpu(consumer, DROP_AGGREGATION, "aggregation drop");

	uint64_t variables = 0, reentered = 0;
	vec_for_each(view, &consumer->lanes) {
		variables += take_count(consumer, &view->shared->drops[DROP_VARIABLE],
		                        &view->drops[DROP_VARIABLE]);
		reentered += take_count(consumer, &view->shared->reentered, &view->reentered);
	}
	if (variables) {
		report(consumer, "%" PRIu64 " dynamic variable drop%s", variables,
		       plural(variables));
		advise(consumer, DROP_VARIABLE);
	}
	if (reentered)
		report(consumer, "%" PRIu64 " firing%s skipped: the thread was already in a clause",
		       reentered, plural(reentered));
}

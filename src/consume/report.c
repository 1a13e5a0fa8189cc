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
		[DROP_NO_SPECULATION] = "for more speculations at a time, raise -x nspec",
		[SHORT_OF_SPECSIZE] = "to lose no speculative records, raise -x specsize",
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

void report_error(struct consumer *consumer, const struct record *record, const char *text)
{
	const struct clause_desc *clause = &consumer->program->clauses[record->clause];
	char pid[16] = "";
	if (record->names->per_process)
		snprintf(pid, sizeof pid, "%d", record->pid);
	report(consumer,
	       "error in %s at line %u for probe ID %u (%.256s%s:%.256s:%.512s:%.256s): %s",
	       clause->source ? clause->source : "clause", clause->line, record->probe,
	       probe_names_part(record->names, PROBE_PART_PROVIDER), pid,
	       probe_names_part(record->names, PROBE_PART_MODULE),
	       probe_names_part(record->names, PROBE_PART_FUNCTION),
	       probe_names_part(record->names, PROBE_PART_NAME), text);
}

bool report_fault(struct consumer *consumer, const struct record *record, enum fault fault,
                  struct cursor *body)
{
	uint64_t value = cursor_uint(body, 8);
	if (fault >= ARRAY_LENGTH(faults) || !faults[fault].text || body->failed)
		return false;

	char detail[32] = "";
	if (faults[fault].value == SHOW_HEX)
		snprintf(detail, sizeof detail, " (0x%" PRIx64 ")", value);
	else if (faults[fault].value == SHOW_DECIMAL)
		snprintf(detail, sizeof detail, " (%" PRId64 ")", (int64_t)value);
	char text[128];
	snprintf(text, sizeof text, "%s%s", faults[fault].text, detail);
	report_error(consumer, record, text);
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

static const char *tag_of(const struct consumer *consumer, int shortage)
{
	static const char *const tags[SHORTAGES] = {
		[DROP_RECORD] = "[DTRACEDROP_PRINCIPAL] ",
		[DROP_AGGREGATION] = "[DTRACEDROP_AGGREGATION] ",
		[DROP_VARIABLE] = "[DTRACEDROP_DYNAMIC] ",
		[DROP_NO_SPECULATION] = "[DTRACEDROP_SPECUNAVAIL] ",
		[SHORT_OF_SPECSIZE] = "[DTRACEDROP_SPEC] ",
	};
	return consumer->options.drop_tags ? tags[shortage] : "";
}

static void report_total(struct consumer *consumer, int shortage, uint64_t count, const char *what,
                         const char *remark)
{
	if (!count)
		return;
	report(consumer, "%s%" PRIu64 " %s%s%s", tag_of(consumer, shortage), count, what,
	       plural(count), remark);
	advise(consumer, shortage);
}

static uint64_t take_total(struct consumer *consumer, enum drop_kind kind)
{
	uint64_t total = 0;
	vec_for_each(view, &consumer->lanes)
		total += take_count(consumer, &view->shared->drops[kind], &view->drops[kind]);
	return total;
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
		report(consumer, "%s%" PRIu64 " %s%s on CPU %u", tag_of(consumer, (int)kind),
		       drops->count, what, plural(drops->count), drops->cpu);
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
	report_total(consumer, DROP_VARIABLE, take_total(consumer, DROP_VARIABLE),
	             "dynamic variable drop", "");
	report_total(consumer, DROP_NO_SPECULATION, take_total(consumer, DROP_NO_SPECULATION),
	             "failed speculation", " (no speculative buffer available)");
	report_total(consumer, SHORT_OF_SPECSIZE, consumer->speculative_drops, "speculative drop",
	             "");
	consumer->speculative_drops = 0;

	uint64_t reentered = 0;
	vec_for_each(view, &consumer->lanes)
		reentered += take_count(consumer, &view->shared->reentered, &view->reentered);
	if (reentered)
		report(consumer, "%" PRIu64 " firing%s skipped: the thread was already in a clause",
		       reentered, plural(reentered));
}

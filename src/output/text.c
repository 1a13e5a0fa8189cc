#include "output/text.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "output/dump.h"
#include "output/escape.h"
#include "output/flow.h"
#include "output/print.h"
#include "output/printf.h"
#include "output/stack.h"
#include "output/table.h"

#define PROBE_COLUMN_WIDTH 32

struct text_sink {
	struct sink sink;
	struct text_options options;
	bool header_written;
	struct flow flow;
	struct writer writer;
};

static struct text_sink *text_of(struct sink *sink)
{
	return (struct text_sink *)sink;
}

static void write_probe(struct writer *writer, const struct probe_names *names)
{
	const char *function = probe_names_part(names, PROBE_PART_FUNCTION);
	const char *name = probe_names_part(names, PROBE_PART_NAME);
	int before_colon =
		PROBE_COLUMN_WIDTH - 1 - (int)escaped_length(name, strlen(name), ESCAPE_CONTROLS);
	write_escaped(writer, function, strlen(function), ESCAPE_CONTROLS, MAX(before_colon, 0));
	write_text(writer, ":");
	write_escaped(writer, name, strlen(name), ESCAPE_CONTROLS, 0);
}

static void record_begin(struct sink *sink, const struct record *record)
{
	struct text_sink *text = text_of(sink);
	struct writer *writer = &text->writer;
	if (text->options.flow) {
		if (!text->header_written)
			flow_write_header(writer);
		text->header_written = true;
		flow_write_prefix(&text->flow, writer, record);
		return;
	}
	if (text->options.quiet)
		return;
	if (!text->header_written)
		write_text(writer, "CPU     ID                    FUNCTION:NAME\n");
	text->header_written = true;
	write_integer(writer, record->cpu, false, 3);
	write_text(writer, " ");
	write_integer(writer, record->probe, false, 6);
	write_text(writer, " ");
	write_probe(writer, record->names);
	write_text(writer, " ");
}

static void record_end(struct sink *sink)
{
	struct text_sink *text = text_of(sink);
	if (!text->options.quiet)
		text_sink_newline(sink);
	/* Between records, so that a target's own output does not land inside one. */
	if (text->writer.used > WRITER_CAPACITY - WRITER_CAPACITY / 8)
		writer_flush(&text->writer);
}

static struct text_room lend(struct sink *sink)
{
	struct text_sink *text = text_of(sink);
	struct writer *writer = &text->writer;
	if (!text->options.quiet || text->options.flow)
		return (struct text_room){ 0 };
	return (struct text_room){ writer->bytes + writer->used, writer->bytes + WRITER_CAPACITY };
}

static void keep(struct sink *sink, const char *end)
{
	struct writer *writer = &text_of(sink)->writer;
	writer->used = end - writer->bytes;
	record_end(sink);
}

static void write_raw_bytes(struct text_sink *text, const struct value *value)
{
	bool is_integer = value->type.kind == VALUE_INTEGER;
	size_t size = is_integer ? value->type.size : (size_t)text->options.string_size + 1;
	char *bytes = xcalloc(1, size);
	memcpy(bytes, is_integer ? (const char *)&value->integer : value->text,
	       is_integer ? size : MIN(size, value->length));
	write_dump(&text->writer, &(struct value){ .text = bytes, .length = size });
	free(bytes);
}

static int trace_width(struct value_type type)
{
	static const int widths[] = { [1] = 3, [2] = 5, [4] = 10 };
	if (type.size < ARRAY_LENGTH(widths))
		return widths[type.size];
	return type.is_signed ? 19 : 20;
}

static void write_trace(struct text_sink *text, const struct value *value)
{
	struct writer *writer = &text->writer;
	if (value->type.kind == VALUE_BYTES) {
		write_dump(writer, value);
	} else if (value->stack) {
		write_frames(writer, value, text->options.stack_indent);
	} else if (text->options.raw_bytes) {
		write_raw_bytes(text, value);
	} else if (value->type.kind == VALUE_INTEGER) {
		write_text(writer, text->options.quiet ? "" : " ");
		write_integer(writer, value->integer, value->type.is_signed,
		              text->options.quiet ? 0 : trace_width(value->type));
	} else if (text->options.quiet) {
		write_bytes(writer, value->text, value->length);
	} else {
		write_text(writer, "  ");
		write_escaped(writer, value->text, value->length, ESCAPE_TERMINAL, -33);
	}
}

static void write_action(struct sink *sink, const struct action_desc *action,
                         const struct value *values)
{
	struct text_sink *text = text_of(sink);
	if (action->kind == ACTION_PRINTF)
		write_printf(&text->writer, action->format, values, action->value_count);
	else if (action->kind == ACTION_PRINT)
		write_print(&text->writer, action->shown, values,
		            text->options.print_size ?: PRINT_BYTES_MAX);
	else if (action->kind == ACTION_TRACEMEM)
		write_dump(&text->writer, values);
	else
		write_trace(text, values);
}

static void show_table(struct sink *sink, const struct action_desc *printa,
                       const struct table *table)
{
	write_table(&text_of(sink)->writer, printa, table);
}

static void flush(struct sink *sink)
{
	writer_flush(&text_of(sink)->writer);
}

void text_sink_newline(struct sink *sink)
{
	write_text(&text_of(sink)->writer, "\n");
}

struct sink *text_sink_create(const struct text_options *options)
{
	struct text_sink *text = xcalloc(1, sizeof *text);
	text->sink = (struct sink){
		.record_begin = record_begin,
		.action = write_action,
		.table = show_table,
		.record_end = record_end,
		.run_end = text_sink_newline,
		.flush = flush,
		.lend = lend,
		.keep = keep,
	};
	text->options = *options;
	text->writer.fd = options->fd;
	text->writer.error = &text->sink.error;
	return &text->sink;
}

void text_sink_configure(struct sink *sink, const struct text_options *options)
{
	struct text_sink *text = text_of(sink);
	if (options->fd != text->writer.fd)
		flush(sink);
	text->options = *options;
	text->writer.fd = options->fd;
}

void text_sink_destroy(struct sink *sink)
{
	if (!sink)
		return;
	flush(sink);
	flow_deinit(&text_of(sink)->flow);
	free(sink);
}

#include "output/table.h"

#include <sys/param.h>

#include "output/dump.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "output/printf.h"
#include "output/stack.h"

#define CHART_KEY_WIDTH 16

/* dtrace goes by a key's size alone: narrow ones are unsigned, and wide ones signed. */
static void write_integer_key(struct writer *writer, const struct value *key, int width)
{
	uint8_t size = key->type.size;
	write_text(writer, " ");
	write_integer(writer, integer_extend(key->integer, size, size >= 4), true, width);
}

static void write_key(struct writer *writer, const struct table *table, const struct value *key)
{
	static const int widths[] = { [1] = 3, [2] = 5, [4] = 8, [8] = 16 };
	if (key->type.kind == VALUE_INTEGER) {
		write_integer_key(writer, key, widths[key->type.size]);
	} else if (key->type.kind == VALUE_BYTES) {
		write_dump(writer, key);
	} else if (key->stack) {
		write_frames(writer, key, table->options.stack_indent);
	} else {
		write_text(writer, "  ");
		write_escaped(writer, key->text, key->length, ESCAPE_CONTROLS, -50);
	}
}

static void write_row(struct writer *writer, const struct table *table, const struct table_row *row)
{
	for (size_t i = 0; i < table->key_count; i++)
		write_key(writer, table, &row->keys[i]);
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		if (column->bucket_count) {
			write_histogram(writer, column, row->cells[i]);
		} else {
			write_text(writer, " ");
			write_integer(writer, column_divide(column, *row->cells[i]), true, 16);
		}
	}
	write_text(writer, "\n");
}

/* In a chart all keys have one width, so that the bars line up. */
static int chart_key_width(const struct table *table)
{
	size_t width = CHART_KEY_WIDTH;
	for (size_t row = 0; row < table->row_count; row++) {
		const struct value *keys = table->row(table, row).keys;
		for (const struct value *key = keys; key < keys + table->key_count; key++)
			width = MAX(width, escaped_length(key->text, key->length, ESCAPE_CONTROLS));
	}
	return (int)width;
}

static void write_chart_keys(struct writer *writer, const struct table *table,
                             const struct table_row *row, int width)
{
	if (!table->key_count)
		write_repeated(writer, ' ', 1 + width);
	for (const struct value *key = row->keys; key < row->keys + table->key_count; key++) {
		if (key->type.kind == VALUE_INTEGER) {
			write_integer_key(writer, key, width);
			continue;
		}
		write_text(writer, " ");
		write_escaped(writer, key->text, key->length, ESCAPE_CONTROLS, width);
	}
}

static void write_chart_corner(struct writer *writer, const struct table *table, int width)
{
	write_text(writer, "\n");
	write_aligned(writer, "key", 3, (1 + width) * (int)MAX(table->key_count, 1));
}

/* -x agghist: a bar for each row. */
static void write_bar_chart(struct writer *writer, const struct table *table)
{
	int width = chart_key_width(table);
	struct bar_scale scale = { .is_zoomed = table->columns->is_zoomed };
	for (size_t i = 0; i < table->row_count; i++)
		bar_scale_add(&scale, *table->row(table, i).cells[0]);
	write_chart_corner(writer, table, width);
	write_bar_header(writer);
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row row = table->row(table, i);
		write_chart_keys(writer, table, &row, width);
		write_bar(writer, &scale, table->columns, *row.cells[0]);
	}
}

/* -x aggpack: a line for each histogram, all over the same buckets. */
static void write_packed_chart(struct writer *writer, const struct table *table)
{
	int width = chart_key_width(table);
	struct bucket_range range = { 0 };
	for (size_t i = 0; i < table->row_count; i++)
		bucket_range_add(&range, table->columns, table->row(table, i).cells[0]);
	write_chart_corner(writer, table, width);
	write_packed_header(writer, table->columns, range);
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row row = table->row(table, i);
		write_chart_keys(writer, table, &row, width);
		write_packed(writer, table->columns, range, row.cells[0]);
	}
}

/* Returns whether the options ask for one that suits the table. */
static bool write_chart(struct writer *writer, const struct table *table)
{
	if (table->column_count != 1 || !table->row_count)
		return false;
	for (size_t i = 0; i < table->key_count; i++)
		if (table->row(table, 0).keys[i].type.kind == VALUE_STACK)
			return false;
	if (table->columns->bucket_count && table->options.packed)
		write_packed_chart(writer, table);
	else if (!table->columns->bucket_count && table->options.bars)
		write_bar_chart(writer, table);
	else
		return false;
	return true;
}

void write_table(struct writer *writer, const struct action_desc *printa, const struct table *table)
{
	const struct format *format = printa ? printa->format : NULL;
	if (printa && !format)
		write_text(writer, "\n");
	if (!format && write_chart(writer, table))
		return;
	for (size_t i = 0; i < table->row_count; i++) {
		struct table_row row = table->row(table, i);
		if (format)
			write_printa_row(writer, format, table, &row);
		else
			write_row(writer, table, &row);
	}
}

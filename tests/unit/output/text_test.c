#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "consume/statistics.h"
#include "output/text.h"
#include "unit.h"

#define INTEGER(bytes, sign, number)                                                               \
	((struct value){ { VALUE_INTEGER, bytes, sign }, number, "", 0, NULL })
#define STRING(text) ((struct value){ { .kind = VALUE_STRING }, 0, text, strlen(text), NULL })
#define HISTOGRAM_HEADER "\n           value  ------------- Distribution ------------- count    \n"

static const struct aggregation_desc count = { .function = AGGREGATE_COUNT };
static const struct aggregation_desc quantize = { .function = AGGREGATE_QUANTIZE };
static struct sink *sink;
static int fd;

static void start(bool quiet)
{
	fd = memfd_create("output", 0);
	sink = text_sink_create(&(struct text_options){ .fd = fd, .quiet = quiet });
}

static int stop(void **state)
{
	text_sink_destroy(sink);
	return close(fd);
}

static void expect(const char *expected)
{
	struct buffer output = { 0 };
	sink->flush(sink);
	lseek(fd, 0, SEEK_SET);
	assert_int_equal(buffer_read_all(&output, fd), 0);
	assert_string_equal(buffer_text(&output), expected);
	assert_int_equal(ftruncate(fd, 0), 0);
	lseek(fd, 0, SEEK_SET);
	buffer_deinit(&output);
}

static void print(struct format_piece piece, const struct value *values, uint32_t value_count)
{
	struct action_desc action = { ACTION_PRINTF, .value_count = value_count,
		                      .format = &(struct format){ &piece, 1 } };
	sink->action(sink, &action, values);
}

static void convert(char conversion, int width, int precision, struct value value)
{
	print((struct format_piece){ "<", 1, conversion, 0, 0, width, precision }, &value, 1);
}

static void trace(struct value value)
{
	sink->action(sink, &(struct action_desc){ .kind = ACTION_TRACE }, &value);
}

static void check_against_libc(char conversion, unsigned flags, int width, int precision)
{
	static const int64_t numbers[] = { 0, 1, -1, 255, INT64_MAX, INT64_MIN };
	struct buffer format = { 0 }, expected = { 0 };
	buffer_put_u8(&format, '%');
	for (int bit = 0; bit < 5; bit++)
		if (flags >> bit & 1)
			buffer_put_u8(&format, "-+ #0"[bit]);
	buffer_printf(&format, "*.*l%c", conversion);
	struct format_piece piece = { .conversion = conversion,
		                      .flags = flags | FORMAT_WIDTH_ARG | FORMAT_PRECISION_ARG };
	for (size_t i = 0; i < ARRAY_LENGTH(numbers); i++) {
		struct value values[] = { INTEGER(4, true, width), INTEGER(4, true, precision),
			                  INTEGER(8, true, numbers[i]) };
		print(piece, values, 3);
		buffer_printf(&expected, buffer_text(&format), width, precision, numbers[i]);
	}
	expect(buffer_text(&expected));
	buffer_deinit(&format);
	buffer_deinit(&expected);
}

static void integers_print_as_in_libc(void **state)
{
	static const int widths[] = { 0, 2, 25, -7 }, precisions[] = { -1, 0, 2, 24 };
	start(true);
	for (const char *conversion = "diuoxX"; *conversion; conversion++)
		for (unsigned flags = 0; flags < 32; flags++)
			for (int i = 0; i < 16; i++)
				check_against_libc(*conversion, flags, widths[i % 4],
				                   precisions[i / 4]);
}

static void conversions_follow_the_type(void **state)
{
	start(true);
	convert('d', 0, -1, INTEGER(8, false, -1));
	convert('x', 0, -1, INTEGER(4, true, -1));
	convert('u', 0, -1, INTEGER(1, true, -1));
	convert('p', 0, -1, INTEGER(8, false, 0xabc));
	convert('c', 2, -1, INTEGER(4, true, 'a'));
	expect("<18446744073709551615<ffffffff<255<abc< a");

	convert('s', 5, 3, STRING("abcdef"));
	convert('s', 0, -1, STRING("\033[0m"));
	convert('S', 0, -1, STRING("a\n\"\033\xe9"));
	expect("<  abc<\033[0m<a\\n\\\"\\033\\351");

	setenv("TZ", "UTC", 1);
	tzset();
	convert('Y', 0, -1, INTEGER(8, true, 123787200000000000));
	convert('T', 0, -1, INTEGER(8, true, 123787200000000000));
	expect("<1973 Dec  3 17:20:00<Mon, 03 Dec 1973 17:20:00 UTC");
}

static void trace_twice(void)
{
	struct probe_names names = { "pid", "a.out", "main", "entry", true };
	for (int i = 0; i < 2; i++) {
		sink->record_begin(sink,
		                   &(struct record){ .cpu = 1, .probe = 42, .names = &names });
		trace(i ? STRING("a\033") : INTEGER(4, true, -5));
		sink->record_end(sink);
	}
	sink->run_end(sink);
}

static void records_have_columns(void **state)
{
	char expected[512];
	start(false);
	trace_twice();
	snprintf(expected, sizeof expected,
	         "%3s %6s %32s\n%3d %6d %32s  %10d\n%3d %6d %32s   %-33s\n\n", "CPU", "ID",
	         "FUNCTION:NAME", 1, 42, "main:entry", -5, 1, 42, "main:entry", "a\\033");
	expect(expected);
}

static void quiet_records_are_bare(void **state)
{
	start(true);
	trace_twice();
	expect("-5a\033\n");
	trace((struct value){ { .kind = VALUE_BYTES }, 0, "0123456789abcdef\0\x7fz", 19, NULL });
	expect("\n             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef\n"
	       "         0: 30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  0123456789abcdef\n"
	       "        10: 00 7f 7a                                         ..z\n");
}

static struct table_row only_row;

static struct table_row read_only_row(const struct table *table, size_t index)
{
	return only_row;
}

static void tables_escape_their_keys(void **state)
{
	struct value keys[] = { STRING("a\n\xc2\x9b\xc3\xa9"), INTEGER(1, true, -1),
		                INTEGER(4, true, -1) };
	const int64_t *cells[] = { &(int64_t){ 7 }, &(int64_t){ -8 } };
	const struct column columns[] = { { &count, .divisor = 1 }, { &count, .divisor = 1 } };
	only_row = (struct table_row){ keys, cells };
	struct table table = { 1, 3, 2, columns, read_only_row, { 0 } };
	char expected[512];
	start(true);
	sink->table(sink, &(struct action_desc){ .kind = ACTION_PRINTA }, &table);
	snprintf(expected, sizeof expected, "\n  %-50s %3d %8d %16d %16d\n",
	         "a\\n\\302\\233\xc3\xa9", 255, -1, 7, -8);
	expect(expected);
	sink->table(sink, NULL, &table);
	expect(expected + 1);

	struct format_piece pieces[] = { { "", 0, 'd', 0, FORMAT_AGGREGATE, 3, -1 },
		                         { " ", 1, 's', 0, 0, 0, 2 },
		                         { " ", 1, 'd', 0, FORMAT_AGGREGATE, 0, -1 },
		                         { "!", 1, 0, 0, 0, 0, -1 } };
	sink->table(sink, &(struct action_desc){ .format = &(struct format){ pieces, 4 } }, &table);
	expect("  7 a\\n -8!");
}

static void print_histogram(int first_bucket, int64_t first, int64_t second)
{
	int64_t counts[QUANTIZE_BUCKETS] = { 0 };
	counts[first_bucket] = first;
	counts[first_bucket + 1] = second;
	const int64_t *cell = counts;
	int64_t labels[QUANTIZE_BUCKETS];
	bucket_values(&quantize, labels);
	const struct column column = { &quantize, 1, QUANTIZE_BUCKETS, labels, false, 0 };
	only_row = (struct table_row){ NULL, &cell };
	sink->table(sink, NULL, &(struct table){ 1, 0, 1, &column, read_only_row, { 0 } });
}

static void histograms_have_bars(void **state)
{
	start(true);
	print_histogram(QUANTIZE_ZERO_BUCKET + 1, 1, 15);
	expect(HISTOGRAM_HEADER
	       "               0 |                                         0        \n"
	       "               1 |@@@                                      1        \n"
	       "               2 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@   15       \n"
	       "               4 |                                         0        \n\n");
	print_histogram(QUANTIZE_ZERO_BUCKET - 1, -1, 3);
	expect(HISTOGRAM_HEADER
	       "              -2                     |                     0        \n"
	       "              -1                @@@@@|                     -1       \n"
	       "               0                     |@@@@@@@@@@@@@@@      3        \n"
	       "               1                     |                     0        \n\n");
	print_histogram(0, -9, 0);
	expect(HISTOGRAM_HEADER
	       "-4611686018427387904 @@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@| -9       \n"
	       "-2305843009213693952                                         | 0        \n\n");
	print_histogram(0, 0, 0);
	expect(HISTOGRAM_HEADER
	       "              -1 |                                         0        \n"
	       "               0 |                                         0        \n"
	       "               1 |                                         0        \n\n");
}

static void long_output_is_whole(void **state)
{
	struct buffer expected = { 0 };
	start(true);
	for (int i = 0; i < 20000; i++) {
		int64_t number = (i % 2 ? INT64_MIN + i - 1 : INT64_MAX - i) >> i % 63;
		convert('d', i % 30, -1, INTEGER(8, true, number));
		buffer_printf(&expected, "<%*ld", i % 30, number);
	}
	expect(buffer_text(&expected));
	buffer_deinit(&expected);
}

static void bare_conversions_print_every_length(void **state)
{
	static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
	struct buffer expected = { 0 };
	start(true);
	for (uint64_t i = 0, power = 1; i < 30000; i++, power = i % 20 ? power * 10 : 1) {
		uint64_t number = power * (i / 60 % 9 + 1) + i / 20 % 3 - 1;
		const char *text = letters + i % sizeof letters;
		convert('d', 0, -1, INTEGER(8, false, number));
		convert('d', 0, -1, INTEGER(8, true, -number));
		convert('s', 0, -1, STRING(text));
		buffer_printf(&expected, "<%lu<%ld<%s", number, -number, text);
	}
	expect(buffer_text(&expected));
	buffer_deinit(&expected);
}

static void a_failed_write_is_remembered(void **state)
{
	fd = open("/dev/full", O_WRONLY);
	sink = text_sink_create(&(struct text_options){ .fd = fd });
	text_sink_newline(sink);
	sink->flush(sink);
	assert_int_equal(sink->error, ENOSPC);
}

#define TEST(name) cmocka_unit_test_teardown(name, stop)
UNIT_TESTS(TEST(integers_print_as_in_libc), TEST(conversions_follow_the_type),
           TEST(records_have_columns), TEST(quiet_records_are_bare), TEST(tables_escape_their_keys),
           TEST(histograms_have_bars), TEST(long_output_is_whole),
           TEST(bare_conversions_print_every_length), TEST(a_failed_write_is_remembered))

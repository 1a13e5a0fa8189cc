/* The formats of printf and printa. */
#include "support.h"

#include <string.h>

static void assert_piece(const struct format_piece *piece, struct format_piece expected)
{
	assert_int_equal(piece->text_length, strlen(expected.text));
	assert_memory_equal(piece->text, expected.text, piece->text_length);
	assert_int_equal(piece->conversion, expected.conversion);
	assert_int_equal(piece->size, expected.size);
	assert_int_equal(piece->flags, expected.flags);
	assert_int_equal(piece->width, expected.width);
	assert_int_equal(piece->precision, expected.precision);
}

#define PIECE(text, ...) ((struct format_piece){ text, 0, __VA_ARGS__ })

static void a_format_becomes_pieces(void **state)
{
	enum {
		NONE = FORMAT_NO_PRECISION
	};
	struct program *program =
		compile("BEGIN { printf(\"5%% %-10.03s|%#010llx%+*.*hhd%?p%.d.\", \"\", 1, 2, 3, "
	                "4, 5, 6) }");
	const struct format *format = program->clauses[0].statements[0]->call.format;
	const struct format_piece *pieces = format->pieces;
	assert_int_equal(format->piece_count, 6);
	assert_piece(&pieces[0], PIECE("5% ", 's', 0, FORMAT_LEFT, 10, 3));
	assert_piece(&pieces[1], PIECE("|", 'x', 8, FORMAT_ALTERNATE | FORMAT_ZERO, 10, NONE));
	assert_piece(
		&pieces[2],
		PIECE("", 'd', 1, FORMAT_PLUS | FORMAT_WIDTH_ARG | FORMAT_PRECISION_ARG, 0, NONE));
	assert_piece(&pieces[3], PIECE("", 'p', 0, 0, 16, NONE));
	assert_piece(&pieces[4], PIECE("", 'd', 0, 0, 0, 0));
	assert_piece(&pieces[5], PIECE(".", 0, 0, 0, 0, NONE));
	program_destroy(program);
}

static void the_at_sign_goes_on_either_side_of_the_width(void **state)
{
	struct program *program = compile("BEGIN { @ = count(); printa(\"%@8d%8@d\", @) }");
	const struct format *format = program->clauses[0].statements[1]->call.format;
	assert_int_equal(format->piece_count, 2);
	for (size_t i = 0; i < 2; i++)
		assert_piece(&format->pieces[i],
		             PIECE("", 'd', 0, FORMAT_AGGREGATE, 8, FORMAT_NO_PRECISION));
	program_destroy(program);
}

static void malformed_conversions_are_refused(void **state)
{
	assert_body_refused("printf(\"\")", "D_PRINTF_FMT_EMPTY", "empty");
	assert_body_refused("printf(\"%d %\", 1)", "D_SYNTAX", "#2 name expected");
	assert_body_refused("printf(\"%z\")", "D_SYNTAX", "undefined: %z");
	assert_body_refused("printf(\"%1$d\")", "D_SYNTAX", "positional");
	assert_body_refused("printf(\"%**d\")", "D_SYNTAX", "width");
	assert_body_refused("printf(\"%.1.1d\")", "D_SYNTAX", "'.'");
	assert_body_refused("printf(\"%-%\")", "D_SYNTAX", "flags");
	assert_body_refused("printf(\"%99999999999d\", 1)", "D_SYNTAX", "above 65535");
	assert_body_refused("printf(\"%f\", 1)", "D_PRINTF_ARG_TYPE", "%f");
}

static void printf_arguments_must_fit(void **state)
{
	assert_tree("printf(\"%*s%c%p\", l, cp, c, ip)",
	            "(printf (int l) (string-at:string cp) c ip)");
	assert_body_refused("printf(1)", "D_PROTO_ARG", "expected string");
	assert_body_refused("printf(s)", "D_PRINTF_ARG_FMT", "string constant");
	assert_body_refused("printf(\"%d\")", "D_PRINTF_ARG_PROTO", "conversion #1 (%d)");
	assert_body_refused("printf(\"%d\", 1, 2)", "D_PRINTF_ARG_EXTRA", "only 1 argument");
	assert_body_refused("printf(\"%s\", arg0)", "D_PRINTF_ARG_TYPE", "copyinstr");
	assert_body_refused("printf(\"%d%d\", 1, s)", "D_PRINTF_ARG_TYPE", "argument #3");
	assert_body_refused("printf(\"%*d\")", "D_PRINTF_DYN_PROTO", "*");
	assert_body_refused("printf(\"%.*d\", s, 1)", "D_PRINTF_DYN_TYPE", "%.*d");
	assert_body_refused("printf(\"%@d\", 1)", "D_PRINTF_AGG_CONV", "aggregation");
}

static void printa_conversions_take_keys(void **state)
{
	assert_tree("@[s, i] = count(); printa(\"%s %@d\", @)", "(printa @:count)");
	assert_body_refused("@ = count(); printa(\"%d\", @)", "D_PRINTF_ARG_PROTO", "key");
	assert_body_refused("@[s] = count(); printa(\"%d\", @)", "D_PRINTF_ARG_TYPE", "key #1");
	assert_body_refused("@ = count(); printa(\"%@s\", @)", "D_PRINTF_ARG_TYPE", "%@s");
	assert_body_refused("printa(\"%d\")", "D_PRINTA_PROTO", "2 expected");
	assert_body_refused("printa(1)", "D_PRINTA_AGGARG", "aggregation");
	assert_body_refused("@a = count(); @b[1] = count(); printa(@a, @b)", "D_PRINTA_AGGKEY",
	                    "@b has 1");
	assert_body_refused("@a[s] = count(); @b[1] = count(); printa(@a, @b)", "D_PRINTA_AGGPROTO",
	                    "key #1");
}

UNIT_TESTS(cmocka_unit_test(a_format_becomes_pieces),
           cmocka_unit_test(the_at_sign_goes_on_either_side_of_the_width),
           cmocka_unit_test(malformed_conversions_are_refused),
           cmocka_unit_test(printf_arguments_must_fit),
           cmocka_unit_test(printa_conversions_take_keys))

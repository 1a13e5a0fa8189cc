/* Random integer expressions, spelled alike in C and in D, must print what gcc's do. Their operands
 * lie in every kind of place. DSCOPE_TEST_SEED picks other programs than the usual ones. */
#include "unit.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "script.h"

enum {
	PROGRAM_COUNT = 4,
	ROUND_COUNT = 300,
	VARIABLE_COUNT = 20,
	FIELD_COUNT = 12,
	ARRAY_SIZE = 4,
};

static const struct {
	const char *name;
	unsigned bits;
} types[VARIABLE_COUNT] = {
	{ "char", 8 },
	{ "signed char", 8 },
	{ "unsigned char", 8 },
	{ "short", 16 },
	{ "unsigned short", 16 },
	{ "int", 32 },
	{ "unsigned", 32 },
	{ "long", 64 },
	{ "unsigned long", 64 },
	{ "long long", 64 },
	{ "unsigned long long", 64 },
	{ "int8_t", 8 },
	{ "uint8_t", 8 },
	{ "int16_t", 16 },
	{ "uint16_t", 16 },
	{ "int32_t", 32 },
	{ "uint32_t", 32 },
	{ "int64_t", 64 },
	{ "uint64_t", 64 },
	{ "size_t", 64 },
};

/* Each has the variables v0, v1 and so on, one of each type. */
static const char *const scopes[] = { "", "self->", "this->" };
/* These have the bit-fields f0, f1 and so on as well. */
static const char *const records[] = { "whole.",  "self->whole.", "this->whole.",   "pointer->",
	                               "row[1].", "keyed[2].",    "self->keyed[1]." };

static uint64_t seed;

static uint64_t random_word(void)
{
	seed = seed * 6364136223846793005u + 1442695040888963407u;
	return seed ^ seed >> 32;
}

static unsigned below(unsigned bound)
{
	return random_word() % bound;
}

#define PICK(array) ((array)[below(ARRAY_LENGTH(array))])

static uint64_t random_value(void)
{
	uint64_t power = UINT64_C(1) << below(64);
	const uint64_t values[] = { 0, 1, -1, power, power - 1, -power, random_word() };
	return PICK(values);
}

/* A literal's type depends on its base, its suffix and its value. */
static void put_constant(struct buffer *out)
{
	static const char *const suffixes[] = { "", "", "U", "L", "UL", "LL", "ULL" };
	uint64_t value = random_value();
	if (below(2))
		buffer_printf(out, "(%s)", PICK(types).name);
	if (below(2))
		buffer_printf(out, "%lu", value & INT64_MAX);
	else
		buffer_printf(out, below(2) ? "%#lx" : "%#lo", value);
	buffer_printf(out, "%s", PICK(suffixes));
}

static void put_place(struct buffer *out)
{
	unsigned number = below(VARIABLE_COUNT);
	switch (below(8)) {
	case 0:
		buffer_printf(out, "%sv%u", PICK(records), number);
		break;
	case 1:
		buffer_printf(out, "%sf%u", PICK(records), below(FIELD_COUNT));
		break;
	case 2:
		buffer_printf(out, "%sa%u[v%u & %u]", PICK(records), number, below(VARIABLE_COUNT),
		              ARRAY_SIZE - 1);
		break;
	case 3:
		buffer_printf(out, "k%u[%u]", number, below(ARRAY_SIZE));
		break;
	default:
		buffer_printf(out, "%sv%u", PICK(scopes), number);
	}
}

/* A is a shallow operand, B a deep one, P a place, T a type and O an operator that is safe on any
 * values. C leaves neither a division by 0 or -1, nor a long shift, to chance in these. `timestamp`
 * is a call, which values must outlive. */
static const char *const expressions[] = {
	"(A O B)",
	"(A O B)",
	"(A O B)",
	"(A + B)",
	"(A - B)",
	"(A * B)",
	"(A ^ B)",
	"(A ^ B)",
	"(A O A O B)",
	"(A + A << 3 ^ B / 7 - A % 5)",
	"(A ? A : B)",
	"(A O A ? B : A ? A : A O A)",
	"(A, B)",
	"(- B)",
	"(+ B)",
	"(~B)",
	"(A + !B)",
	"(B + sizeof (+ (T)A O A))",
	"((T)B)",
	"(A << (B & 31))",
	"(A >> (B & 31))",
	"((long)A << (B & 63))",
	"((A + 0l) >> (B & 63))",
	"(B / 8)",
	"(B % 16)",
	"(A / (B & ~3 | 2))",
	"(A % (B & ~3 | 2))",
	"(B + (T)(timestamp & 0))",
};

static const char *const changes[] = {
	"P = B",           "P = B",  "P = B",  "P += B",       "P -= B",       "P *= B",
	"P ^= B",          "P &= B", "P |= B", "P <<= B & 31", "P >>= B & 31", "P /= B & ~3 | 2",
	"P %= B & ~3 | 2", "P++",    "P--",    "++P",          "--P",
};

static void put_expression(struct buffer *out, unsigned depth);

/* Operands that wait for a deep one on their right fill the registers. */
static void put_shape(struct buffer *out, const char *shape, unsigned depth)
{
	static const char *const operators[] = { "+",  "-", "*",  "&",  "|",  "^",  "<",
		                                 "<=", ">", ">=", "==", "!=", "&&", "||" };
	for (const char *at = shape; *at; at++) {
		if (*at == 'A')
			put_expression(out, depth > 3 ? below(2) : below(depth));
		else if (*at == 'B')
			put_expression(out, depth - 1);
		else if (*at == 'P')
			put_place(out);
		else if (*at == 'T')
			buffer_printf(out, "%s", PICK(types).name);
		else if (*at == 'O')
			buffer_printf(out, "%s", PICK(operators));
		else
			buffer_put_u8(out, *at);
	}
}

static void put_expression(struct buffer *out, unsigned depth)
{
	if (depth)
		put_shape(out, PICK(expressions), depth);
	else if (below(4))
		put_place(out);
	else
		put_constant(out);
}

static void put_beginning(struct buffer *out)
{
	buffer_printf(out, "pointer = alloca(sizeof (struct all));\n");
	for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
		for (size_t scope = 0; scope < ARRAY_LENGTH(scopes); scope++)
			buffer_printf(out, "%sv%u = %#lx;\n", scopes[scope], i, random_word());
		buffer_printf(out, "whole.v%u = %#lx;\n", i, random_word());
		for (unsigned j = 0; j < ARRAY_SIZE; j++)
			buffer_printf(out, "k%u[%u] = whole.a%u[%u] = %#lx;\n", i, j, i, j,
			              random_word());
	}
	for (unsigned i = 0; i < FIELD_COUNT; i++)
		buffer_printf(out, "whole.f%u = %#lx;\n", i, random_word());
	buffer_printf(out, "self->keyed[1] = keyed[2] = row[1] = *pointer = whole;\n"
	                   "this->whole = keyed[2];\nself->whole = *pointer;\n");
}

/* One statement a line, and each prints a line. */
static void put_rounds(struct buffer *out)
{
	for (unsigned i = 0; i < ROUND_COUNT; i++) {
		buffer_printf(out, "printf(\"%%ld\\n\", (long)");
		put_expression(out, i % 8 ? 1 + i % 3 : 30);
		buffer_printf(out, ");\nprintf(\"%%ld\\n\", (long)(");
		put_shape(out, PICK(changes), 2);
		buffer_printf(out, "));\n");
	}
}

/* gcc gives a bit-field of more than 32 bits a type of its own width, which C does not ask for. */
static void put_record(struct buffer *out)
{
	buffer_printf(out, "struct all {\n");
	for (unsigned i = 0; i < VARIABLE_COUNT; i++)
		buffer_printf(out, "%s v%u, a%u[%u];\n", types[i].name, i, i, ARRAY_SIZE);
	for (unsigned i = 0; i < FIELD_COUNT; i++) {
		unsigned type = below(VARIABLE_COUNT);
		buffer_printf(out, "%s f%u : %u;\n", types[type].name, i,
		              1 + below(types[type].bits > 32 ? 31 : types[type].bits));
	}
	buffer_printf(out, "};\nstruct all whole, *pointer, row[2];\n");
}

static void put_declarations(struct buffer *d, struct buffer *c)
{
	struct buffer both = { 0 }, variables = { 0 };
	put_record(&both);
	for (unsigned i = 0; i < VARIABLE_COUNT; i++)
		buffer_printf(&variables, "%s v%u;\n", types[i].name, i);
	buffer_printf(&both, "%s", buffer_text(&variables));
	buffer_printf(d,
	              "%sself struct all whole, keyed[int];\nthis struct all whole;\n"
	              "struct all keyed[int];\n",
	              buffer_text(&both));
	buffer_printf(c,
	              "#include <alloca.h>\n#include <stdint.h>\n#include <stdio.h>\n%s"
	              "struct { %s struct all whole, keyed[2]; } self[1], this[1];\n"
	              "struct all keyed[3];\nuint64_t timestamp;\n",
	              buffer_text(&both), buffer_text(&variables));
	for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
		const char *type = types[i].name;
		buffer_printf(d, "self %s v%u; this %s v%u; %s k%u[int];\n", type, i, type, i, type,
		              i);
		buffer_printf(c, "%s k%u[%u];\n", type, i, ARRAY_SIZE);
	}
	buffer_deinit(&both);
	buffer_deinit(&variables);
}

static void run_c(const struct buffer *source, struct buffer *output)
{
	char *const command[] = {
		"sh", "-c", "t=$(mktemp) && gcc -w -fwrapv -x c -o \"$t\" - && \"$t\" && rm \"$t\"",
		NULL
	};
	int in = memfd_create("source", 0), out = memfd_create("output", 0), status;
	assert_int_equal(pwrite(in, source->bytes, source->size, 0), source->size);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
	pid_t child;
	assert_int_equal(posix_spawnp(&child, command[0], &actions, NULL, command, environ), 0);
	posix_spawn_file_actions_destroy(&actions);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_int_equal(lseek(out, 0, SEEK_SET), 0);
	assert_int_equal(buffer_read_all(output, out), 0);
	close(in);
	close(out);
}

/* Names the first statement whose result differs. */
static void compare_lines(const char *statements, const char *printed, const char *expected,
                          const char *run)
{
	while (*statements) {
		int statement = (int)strcspn(statements, "\n"), got = (int)strcspn(printed, "\n");
		int wanted = (int)strcspn(expected, "\n");
		assert_true(expected[wanted] == '\n');
		if (strncmp(printed, expected, wanted + 1) != 0)
			fail_msg("%s: %.*s printed \"%.*s\", but %.*s in C", run, statement,
			         statements, got, printed, wanted, expected);
		statements += statement + 1;
		printed += got + 1;
		expected += wanted + 1;
	}
}

static void check_program(uint64_t first_seed)
{
	struct buffer d = { 0 }, c = { 0 }, beginning = { 0 }, rounds = { 0 }, expected = { 0 };
	seed = first_seed;
	put_declarations(&d, &c);
	put_beginning(&beginning);
	put_rounds(&rounds);
	buffer_printf(&d, "BEGIN {\n%s%s}\n", buffer_text(&beginning), buffer_text(&rounds));
	buffer_printf(&c, "int main(void) {\n%s%s}\n", buffer_text(&beginning),
	              buffer_text(&rounds));
	run_c(&c, &expected);
	for (int optimized = 0; optimized <= 1; optimized++) {
		char run[64];
		snprintf(run, sizeof run, "seed %lu, passes %s", first_seed,
		         optimized ? "on" : "off");
		struct script *script = script_create(buffer_text(&d), optimized);
		script_fire(script, PROBE_BEGIN, 0);
		const char *printed = script_output(script);
		assert_string_equal(buffer_text(&script->messages), "");
		compare_lines(buffer_text(&rounds), printed, buffer_text(&expected), run);
		script_destroy(script);
	}
	buffer_deinit(&d);
	buffer_deinit(&c);
	buffer_deinit(&beginning);
	buffer_deinit(&rounds);
	buffer_deinit(&expected);
}

static void expressions_agree_with_c(void **state)
{
	const char *chosen = getenv("DSCOPE_TEST_SEED");
	uint64_t first = chosen ? strtoull(chosen, NULL, 0) : 1;
	for (uint64_t i = 0; i < PROGRAM_COUNT; i++)
		check_program(first + i);
}

UNIT_TESTS(cmocka_unit_test(expressions_agree_with_c))

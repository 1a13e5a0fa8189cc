/* Random integer expressions, spelled alike in C and in D, must print what the C compiler's do. */
#include "unit.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "script.h"

enum {
	EXPRESSION_COUNT = 600,
	VARIABLE_COUNT = 24
};

static const char *const types[] = { "signed char", "unsigned char", "short", "unsigned short",
	                             "int",         "unsigned int",  "long",  "unsigned long" };
static const char *const scopes[] = { "", "self", "this" };

static uint64_t seed = 1;

static uint64_t random_word(void)
{
	seed = seed * 6364136223846793005u + 1442695040888963407u;
	return seed ^ seed >> 32;
}

#define PICK(array) ((array)[random_word() % ARRAY_LENGTH(array)])

static void put_constant(struct buffer *out)
{
	uint64_t power = UINT64_C(1) << random_word() % 64;
	const uint64_t values[] = { 0, 1, -1, power, power - 1, -power, random_word() };
	buffer_printf(out, "(%s)%#lxUL", PICK(types), PICK(values));
}

static void put_variable(struct buffer *out, unsigned number)
{
	const char *scope = scopes[number % ARRAY_LENGTH(scopes)];
	buffer_printf(out, "%s%sv%u", scope, *scope ? "->" : "", number);
}

/* C leaves neither a division by 0 or -1, nor a long shift, to chance in these. `timestamp` is a
 * call, which values must outlive. */
static const char *const shapes[] = {
	"(a + b)",
	"(a - b)",
	"(a * b)",
	"(a & b)",
	"(a | b)",
	"(a ^ b)",
	"(a < b)",
	"(a <= b)",
	"(a > b)",
	"(a >= b)",
	"(a == b)",
	"(a != b)",
	"(a && b)",
	"(a || b)",
	"(a ? a : b)",
	"(- b)",
	"(~b)",
	"(a + !b)",
	"((T)b)",
	"(a << (b & 31))",
	"(b / 8)",
	"(b % 16)",
	"(a >> (b & 31))",
	"(a / (b & ~3 | 2))",
	"(a % (b & ~3 | 2))",
	"(a + b)",
	"(a - b)",
	"(a ^ b)",
	"(b + (T)(timestamp & 0))",
};

/* Operands that wait for a deep one on their right fill the registers. */
static void put_expression(struct buffer *out, int depth)
{
	if (depth <= 0) {
		if (random_word() % 4)
			put_variable(out, random_word() % VARIABLE_COUNT);
		else
			put_constant(out);
		return;
	}
	for (const char *at = PICK(shapes); *at; at++) {
		bool is_operand = at[1] != 'm';
		if (*at == 'a' && is_operand)
			put_expression(out, depth > 3 ? (int)(random_word() % 3) : depth - 1);
		else if (*at == 'b')
			put_expression(out, depth - 1);
		else if (*at == 'T')
			buffer_printf(out, "%s", PICK(types));
		else
			buffer_put_u8(out, *at);
	}
}

static void put_statements(struct buffer *out)
{
	static const char *const assignments[] = { "=", "+=", "-=", "*=", "^=" };
	for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
		put_variable(out, i);
		buffer_printf(out, " = %#lxUL;\n", random_word());
	}
	for (unsigned i = 0; i < EXPRESSION_COUNT; i++) {
		buffer_printf(out, "printf(\"%%ld\\n\", (long)");
		put_expression(out, i % 4 ? 1 + (int)(i % 3) : 30);
		buffer_printf(out, ");\n");
		put_variable(out, random_word() % VARIABLE_COUNT);
		buffer_printf(out, " %s ", PICK(assignments));
		put_expression(out, 1);
		buffer_printf(out, ";\n");
	}
}

static void put_declarations(struct buffer *d, struct buffer *c)
{
	struct buffer all = { 0 };
	for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
		const char *type = types[i % ARRAY_LENGTH(types)];
		buffer_printf(d, "%s %s v%u;\n", scopes[i % ARRAY_LENGTH(scopes)], type, i);
		buffer_printf(&all, "%s v%u;\n", type, i);
	}
	buffer_printf(c, "#include <stdio.h>\nunsigned long timestamp;\n%s", buffer_text(&all));
	buffer_printf(c, "struct { %s } all, *self = &all, *this = &all;\n", buffer_text(&all));
	buffer_deinit(&all);
}

static void run_c(const struct buffer *source, struct buffer *output)
{
	char *const command[] = {
		"sh", "-c", "t=$(mktemp) && cc -w -fwrapv -x c -o \"$t\" - && \"$t\" && rm \"$t\"",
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

static void expressions_agree_with_c(void **state)
{
	struct buffer d = { 0 }, c = { 0 }, statements = { 0 }, expected = { 0 };
	put_declarations(&d, &c);
	put_statements(&statements);
	buffer_printf(&d, "BEGIN {\n%s}\n", buffer_text(&statements));
	buffer_printf(&c, "int main(void) {\n%s}\n", buffer_text(&statements));
	run_c(&c, &expected);
	assert_true(expected.size > (size_t)2 * EXPRESSION_COUNT);
	expect_output(buffer_text(&d), buffer_text(&expected), NULL);
	buffer_deinit(&d);
	buffer_deinit(&c);
	buffer_deinit(&statements);
	buffer_deinit(&expected);
}

UNIT_TESTS(cmocka_unit_test(expressions_agree_with_c))

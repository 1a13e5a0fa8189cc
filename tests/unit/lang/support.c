#include "support.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"

static const char *const arguments[] = { "script.d", "7", "two words", "count", "-0x10" };

const struct lang_settings test_settings = {
	.target = 42,
	.arguments = arguments,
	.argument_count = ARRAY_LENGTH(arguments),
};

struct program *try_compile(const struct lang_settings *settings, const char *text,
                            struct error *err)
{
	struct program *program = program_create(settings);
	if (program_parse(program, SOURCE_SCRIPT, "test.d", text, strlen(text), err) == 0 &&
	    program_check(program, err) == 0)
		return program;
	program_destroy(program);
	return NULL;
}

struct program *compile(const char *text)
{
	struct error err;
	struct program *program = try_compile(&test_settings, text, &err);
	if (!program) {
		fail_msg("[%s] %s", err.tag, err.message);
		abort();
	}
	return program;
}

static char *in_clause(const char *body)
{
	return xasprintf(
		"char c; unsigned char uc; int i; unsigned u; long l; string s; char *cp;\n"
		"int *ip; void *vp; BEGIN { %s }",
		body);
}

static void show_head(struct buffer *out, const struct node *node)
{
	static const char *const operators[] = {
		"+",  "-",  "*",  "/", "%",  "&", "|",  "^",  "<<",
		">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||"
	};
	static const char *const scopes[] = { "", "self->", "this->" };
	static const char *const plain[] = {
		[NODE_DEREFERENCE] = "load",
		[NODE_MEMBER] = "member",
		[NODE_ELEMENT] = "element",
		[NODE_ADDRESS] = "&",
		[NODE_RECORD] = "record",
		[NODE_CHARACTER] = "char-at",
		[NODE_STRING_AT] = "string-at",
		[NODE_STRING_ADDRESS] = "address",
		[NODE_CONDITIONAL] = "?",
		[NODE_SEQUENCE] = ",",
		[NODE_ASSIGN] = "=",
	};
	const char *type = node->type->name;
	switch (node->kind) {
	case NODE_INTEGER:
		buffer_printf(out, "%" PRId64 ":%s", (int64_t)node->value, type);
		break;
	case NODE_STRING:
		buffer_printf(out, "'%s'", node->text);
		break;
	case NODE_BUILTIN:
		buffer_printf(out, "%s", node->builtin->name);
		break;
	case NODE_VARIABLE:
		buffer_printf(out, "%s%s", scopes[node->variable->scope], node->variable->name);
		break;
	case NODE_CONVERT:
		buffer_printf(out, "%s", type);
		break;
	case NODE_BINARY:
		buffer_printf(out, "%s:%s", operators[node->op], type);
		break;
	case NODE_COMPARE:
	case NODE_LOGICAL:
		buffer_printf(out, "%s", operators[node->op]);
		break;
	case NODE_UPDATE:
		buffer_printf(out, "%s%s=:%s", node->update.yields_old ? "post" : "",
		              operators[node->update.op], node->update.type->name);
		break;
	case NODE_CALL:
		buffer_printf(out, "%s", node->call.routine->name);
		break;
	case NODE_AGGREGATION:
	case NODE_AGGREGATE:
		buffer_printf(out, "@%s:%s", node->aggregation->name,
		              node->aggregation->function->name);
		break;
	default:
		buffer_printf(out, "%s:%s", plain[node->kind], type);
	}
}

static void show(struct buffer *out, const struct node *node)
{
	if (node->operand_count)
		buffer_put_u8(out, '(');
	show_head(out, node);
	for (size_t i = 0; i < node->operand_count; i++) {
		buffer_put_u8(out, ' ');
		show(out, node->operands[i]);
	}
	if (node->operand_count)
		buffer_put_u8(out, ')');
}

void assert_tree(const char *body, const char *expected)
{
	char *text = in_clause(body);
	struct program *program = compile(text);
	const struct clause *clause = &program->clauses[0];
	struct buffer shown = { 0 };
	show(&shown, clause->statements[clause->statement_count - 1]);
	assert_string_equal(buffer_text(&shown), expected);
	buffer_deinit(&shown);
	program_destroy(program);
	free(text);
}

void assert_refused(const char *text, const char *tag, const char *words)
{
	struct error err = { .tag = "" };
	if (try_compile(&test_settings, text, &err))
		fail_msg("compiled, but %s was expected: %.200s", tag, text);
	err.message[strcspn(err.message, "\n")] = '\0';
	if (strcmp(err.tag, tag) != 0 || !strstr(err.message, words))
		fail_msg("%.200s\nexpected [%s] %s\ngot [%s] %s", text, tag, words, err.tag,
		         err.message);
}

void assert_body_refused(const char *body, const char *tag, const char *words)
{
	char *text = in_clause(body);
	assert_refused(text, tag, words);
	free(text);
}

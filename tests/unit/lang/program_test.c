/* Whole sources: clauses, declarations, macros and pragmas. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

static void assert_description(const struct probe_description *description, const char *provider,
                               const char *module, const char *function, const char *name)
{
	assert_string_equal(description->provider, provider);
	assert_string_equal(description->module, module);
	assert_string_equal(description->function, function);
	assert_string_equal(description->name, name);
}

static void descriptions_fill_from_the_right(void **state)
{
	struct program *program = compile("#!/usr/bin/dscope -s\n"
	                                  "tick-1s, read:entry,/**/ libc.so.6:f[a-c]?:,\n"
	                                  "  pid$target:*ruby*:$$3:$1 {} int:::{}");
	const struct probe_description *descriptions = program->clauses[0].descriptions;
	assert_int_equal(program->clauses[0].description_count, 4);
	assert_description(&descriptions[0], "", "", "", "tick-1s");
	assert_description(&descriptions[1], "", "", "read", "entry");
	assert_description(&descriptions[2], "", "libc.so.6", "f[a-c]?", "");
	assert_description(&descriptions[3], "pid42", "*ruby*", "count", "7");
	assert_string_equal(descriptions[3].raw, "pid$target:*ruby*:$$3:$1");
	assert_int_equal(descriptions[3].position.line, 3);
	assert_int_equal(descriptions[3].position.column, 3);
	assert_description(program->clauses[1].descriptions, "int", "", "", "");
	assert_int_equal(program_unused_argument(program), 2);
	program_destroy(program);
	assert_refused("a:b:c:d:e {}", "D_PDESC_INVAL", "four fields");
}

static void a_slash_ends_a_predicate_only_before_the_body(void **state)
{
	struct program *program =
		compile("a /arg0 / 2 / arg1/ /* why */ // so\n { arg0 / 2 } b/1/{}");
	const struct node *predicate = program->clauses[0].predicate;
	assert_int_equal(predicate->op, OPERATOR_DIVIDE);
	assert_int_equal(predicate->operands[0]->op, OPERATOR_DIVIDE);
	assert_int_equal(program->clauses[1].predicate->value, 1);
	program_destroy(program);
	assert_refused("a /execname/ {}", "D_PRED_SCALAR", "scalar");
	assert_refused("a /1/", "D_SYNTAX", "expected actions");
	assert_refused("a", "D_SYNTAX", "expected predicate and/or actions");
}

static void either_half_of_a_clause_may_type_a_variable(void **state)
{
	struct program *program = compile("a /self->t == 0/ { self->t = timestamp; }"
	                                  "b /this->n = arg0/ { trace(1); trace(this->n); }");
	assert_int_equal(program->variable_count, 2);
	assert_ptr_equal(program->variables[0]->type, &type_uint64);
	assert_ptr_equal(program->variables[1]->type, &type_int64);
	assert_int_equal(program->clauses[1].statement_count, 2);
	program_destroy(program);
	assert_refused("a /self->t/ { trace(typo); self->t = 1; }", "D_IDENT_UNDEF", "typo");
}

static void clauses_say_what_they_need(void **state)
{
	struct program *program = compile("a { x = arg11 + sizeof(*(int *)arg1); }"
	                                  "b /errno/ { @ = sum(*(int *)arg2); }"
	                                  "c {} d { exit(0) } e { x = strlen(copyinstr(0)) }");
	static const struct usage expected[] = {
		{ .args = 1 << 11 },
		{ .args = 1 << 2, .reads_memory = true, .uses_errno = true },
		{ 0 },
		{ 0 },
		{ .reads_memory = true },
	};
	assert_int_equal(program->clause_count, 5);
	for (size_t i = 0; i < program->clause_count; i++) {
		const struct clause *clause = &program->clauses[i];
		assert_int_equal(clause->usage.args, expected[i].args);
		assert_int_equal(clause->usage.reads_memory, expected[i].reads_memory);
		assert_int_equal(clause->usage.uses_errno, expected[i].uses_errno);
	}
	assert_int_equal(program->usage.args, 1 << 11 | 1 << 2);
	assert_true(program->usage.reads_memory && program->usage.uses_errno);
	program_destroy(program);
}

static void declarations_give_types_and_signatures(void **state)
{
	struct program *program =
		compile("self x; this string s; uint8_t*p, table[string, short key];"
	                "self int x; a { table[\"\", 1] = 2; }");
	const struct variable **variables = program->variables;
	assert_int_equal(program->variable_count, 4);
	assert_int_equal(variables[0]->scope, SCOPE_THREAD);
	assert_ptr_equal(variables[0]->type, &type_int);
	assert_int_equal(variables[1]->scope, SCOPE_CLAUSE);
	assert_string_equal(variables[2]->type->name, "uint8_t *");
	assert_string_equal(variables[3]->type->name, "uint8_t");
	assert_int_equal(variables[3]->keys.count, 2);
	assert_ptr_equal(variables[3]->keys.types[1], &type_short);
	program_destroy(program);

	assert_refused("int x; char x;", "D_DECL_IDRED", "x has another type");
	assert_refused("int pid;", "D_DECL_IDRED", "built in");
	assert_refused("self this int x;", "D_DECL_CLASS", "one storage class");
	assert_refused("static int x;", "D_DECL_BADCLASS", "storage class");
	assert_refused("char int x;", "D_DECL_COMBO", "combination");
	assert_refused("long char x;", "D_DECL_CHARATTR", "char");
	assert_refused("unsigned string x;", "D_DECL_SIGNINT", "string");
	assert_refused("void x;", "D_DECL_VOIDOBJ", "void");
	assert_refused("int;", "D_DECL_USELESS", "useless");
	assert_refused("this int a[int];", "D_DECL_LOCASSC", "local");
	assert_refused("int a[];", "D_DECL_ARRNULL", "signature");
	assert_refused("int a[void];", "D_DECL_PROTO_TYPE", "void");
	assert_refused("int x = 1;", "D_SYNTAX", "near \"=\"");
	assert_refused("thing_t *x;", "D_SYNTAX", "type is unknown");
}

static void macros_are_integers_names_or_strings(void **state)
{
	assert_tree("$target", "42:int");
	assert_tree("$1", "7:int");
	assert_tree("$$1", "'7'");
	assert_tree("$2", "'two words'");
	assert_tree("@ = $3()", "@:count");
	assert_tree("$4", "-16:int");
	assert_tree("$0", "'script.d'");
	assert_body_refused("$5", "D_MACRO_UNDEF", "$5");
	assert_refused("pid$nobody::: {}", "D_MACRO_UNDEF", "$nobody");

	struct lang_settings settings = { .default_arguments = true };
	struct error err;
	struct program *program = try_compile(&settings, "a { $1; $$2 }", &err);
	assert_non_null(program);
	assert_int_equal(program->clauses[0].statements[0]->value, 0);
	assert_string_equal(program->clauses[0].statements[1]->text, "");
	program_destroy(program);
	assert_null(try_compile(&settings, "pid$target::: {}", &err));
	assert_non_null(strstr(err.message, "-c"));
}

static int set_option(void *context, const char *name, const char *value, struct error *err)
{
	struct lang_settings *settings = context;
	if (strcmp(name, "strsize") == 0 && value)
		settings->string_size = strtoul(value, NULL, 10);
	else if (strcmp(name, "defaultargs") == 0 && !value)
		settings->default_arguments = true;
	else
		return error_set(err, "no such option");
	return 0;
}

static void pragmas_reach_the_callback(void **state)
{
	struct lang_settings settings = { .set_option = set_option, .context = &settings };
	struct error err;
	struct program *program = try_compile(&settings,
	                                      "#pragma D option defaultargs /* $1 is 0 */\r\n"
	                                      "#pragma ident \"other\"\n"
	                                      "a { \"abcdef\"; printf(\"long %d\", $1) }\n"
	                                      "  # pragma D option strsize=3",
	                                      &err);
	assert_non_null(program);
	assert_int_equal(program->string_size, 3);
	assert_string_equal(program->clauses[0].statements[0]->text, "abc");
	assert_int_equal(program->clauses[0].statements[1]->call.format->pieces[0].text_length, 5);
	program_destroy(program);

	assert_null(try_compile(&settings, "#pragma D option bogus=1\n", &err));
	assert_string_equal(err.tag, "D_PRAGMA_OPTSET");
	assert_non_null(strstr(err.message, "'bogus': no such option"));
	assert_refused("#pragma D option a = 1\n", "D_PRAGMA_MALFORM", "name=value");
	assert_refused("#pragma D error too old\n", "D_PRAGERR", "too old");
	assert_refused("#pragma D bogus\n", "D_PRAGMA_INVAL", "bogus");
	assert_refused("#include <stdio.h>\n", "D_PRAGCTL_INVAL", "#include");
}

static int add(struct program *program, const char *name, const char *text, struct error *err)
{
	return program_parse(program, SOURCE_ARGUMENT, name, text, strlen(text), err);
}

static void sources_share_variables_and_keep_their_names(void **state)
{
	struct error err;
	struct program *program = program_create(&test_settings);
	assert_int_equal(add(program, "first", "BEGIN { x = 1 } END", &err), 0);
	assert_int_equal(add(program, "second", "\ntick-1 /x/", &err), 0);
	assert_int_equal(program_check(program, &err), 0);
	assert_int_equal(program->clause_count, 3);
	assert_int_equal(program->clauses[1].statement_count, 0);
	struct position position = program->clauses[2].position;
	assert_string_equal(position.source->name, "second");
	assert_int_equal(position.source->index, 1);
	assert_int_equal(position.line, 2);
	program_destroy(program);

	program = program_create(&test_settings);
	assert_int_equal(add(program, "first", "BEGIN { y }", &err), 0);
	assert_int_equal(add(program, "second", "END", &err), 0);
	assert_int_equal(program_check(program, &err), -1);
	assert_string_equal(program_failed_source(program)->name, "first");
	program_destroy(program);
}

UNIT_TESTS(cmocka_unit_test(descriptions_fill_from_the_right),
           cmocka_unit_test(a_slash_ends_a_predicate_only_before_the_body),
           cmocka_unit_test(either_half_of_a_clause_may_type_a_variable),
           cmocka_unit_test(clauses_say_what_they_need),
           cmocka_unit_test(declarations_give_types_and_signatures),
           cmocka_unit_test(macros_are_integers_names_or_strings),
           cmocka_unit_test(pragmas_reach_the_callback),
           cmocka_unit_test(sources_share_variables_and_keep_their_names))

/* Declarations of types, inlines, translators and providers. */
#include "support.h"

#include "base/alloc.h"
#include "base/buffer.h"

#define TRANSLATOR "struct o { int a, b; }; translator struct o < int i > { a = i; }; "

static void each_rule_has_its_tag(void **state)
{
	static const char *const cases[][3] = {
		{ "struct a { int i; } struct b { int i; };", "D_DECL_COMBO", "';' missing" },
		{ "long struct a { int i; };", "D_DECL_LONGINT", "struct a" },
		{ "unsigned double d;", "D_DECL_SIGNINT", "double" },
		{ "static int i;", "D_DECL_BADCLASS", "storage class" },
		{ "extern int;", "D_DECL_USELESS", "useless" },
		{ "struct a { struct a again; };", "D_DECL_INCOMPLETE", "again" },
		{ "union a v;", "D_DECL_INCOMPLETE", "union a" },
		{ "struct a { int i; }; struct a { int i; };", "D_DECL_TYPERED", "struct a" },
		{ "struct a { struct a { int i; } in; };", "D_DECL_TYPERED", "struct a" },
		{ "struct a { int i; union { char i; }; };", "D_UNKNOWN", "Duplicate" },
		{ "struct a { int f(void); };", "D_DECL_VOIDOBJ", "function" },
		{ "struct a { int k[int]; };", "D_DECL_DYNOBJ", "associative" },
		{ "struct a { int i : 0; };", "D_DECL_BFCONST", "positive" },
		{ "struct a { char c : 9; };", "D_DECL_BFSIZE", "too big" },
		{ "struct a { int *p : 1; };", "D_DECL_BFTYPE", "p" },
		{ "struct a { int i : 1; } __attribute__((packed));", "D_UNSUPPORTED", "packed" },
		{ "struct { union { int count; }; } v; BEGIN { v.cuont; }", "D_TYPE_MEMBER",
		  "did you mean 'count'" },
		{ "int a[];", "D_DECL_ARRNULL", "dimension" },
		{ "int a[0];", "D_DECL_ARRSUB", "positive" },
		{ "int a[pid];", "D_DECL_ARRSUB", "constant" },
		{ "int a[1 << 20][1 << 20];", "D_DECL_ARRBIG", "too big" },
		{ "struct a { char b[1 << 30], c; };", "D_DECL_ARRBIG", "struct a" },
		{ "int a[2][int];", "D_DECL_DYNOBJ", "associative" },
		{ "int a[int, ...];", "D_DECL_PROTO_VARARGS", "variable-length" },
		{ "int f(int, void);", "D_DECL_PROTO_VOID", "sole" },
		{ "int f(void v);", "D_DECL_PROTO_NAME", "v" },
		{ "int f(int k[int]);", "D_DECL_PROTO_TYPE", "#1" },
		{ "int f(extern int);", "D_DECL_PARMCLASS", "storage class" },
		{ "self uint32_u n;", "D_SYNTAX", "did you mean 'uint32_t'" },
		{ "typedef int t; typedef char t;", "D_DECL_IDRED", "line 1" },
		{ "enum { A }; int A;", "D_DECL_IDRED", "A" },
		{ "int A; enum { A };", "D_DECL_IDRED", "A" },
		{ "enum { A, A };", "D_UNKNOWN", "Duplicate" },
		{ "enum { A = 2147483647, B };", "D_DECL_ENOFLOW", "'B'" },
		{ "enum { A = pid };", "D_DECL_ENCONST", "constant" },
		{ "enum { A }; BEGIN { A = 1; }", "D_OP_LVAL", "constant" },
		{ "BEGIN { offsetof(int, i); }", "D_OFFSETOF_TYPE", "int" },
		{ "BEGIN { offsetof(struct { int i; }, j); }", "D_UNKNOWN", "j" },
		{ "BEGIN { offsetof(struct { int i : 1; }, i); }", "D_OFFSETOF_BITFIELD", "i" },
		{ "inline int pid = 1;", "D_DECL_IDRED", "built in" },
		{ "inline int unused = \"text\";", "D_OP_INCOMPAT", "unused" },
		{ "inline int a = b; inline int b = a;", "D_IDENT_UNDEF", "itself" },
		{ "inline int f[int n, int n] = n;", "D_DECL_IDRED", "parameter n" },
		{ "inline int f[int n] = n; BEGIN { f; }", "D_IDENT_BADREF", "scalar" },
		{ "inline int f[int n] = n; BEGIN { f[1, 2]; }", "D_PROTO_LEN", "2 keys" },
		{ "inline int f[int n] = n; BEGIN { f[\"\"]; }", "D_PROTO_ARG", "string" },
		{ "int v; inline int a = v; BEGIN { a++; }", "D_OP_LVAL", "inline" },
		{ "translator int < int i > { };", "D_XLATE_SOU", "int" },
		{ TRANSLATOR "translator struct o < int j > { };", "D_XLATE_REDECL", "already" },
		{ TRANSLATOR "translator struct o < char c > { z = c; };", "D_XLATE_MEMB", "z" },
		{ TRANSLATOR "translator struct o < string s > { a = s; };", "D_XLATE_INCOMPAT",
		  "string" },
		{ TRANSLATOR "BEGIN { xlate<struct o>(\"\").a; }", "D_XLATE_NONE", "string" },
		{ TRANSLATOR "BEGIN { xlate<struct o>(1).b; }", "D_XLATE_NOCONV", "b" },
		{ TRANSLATOR "BEGIN { xlate<struct o>(1).c; }", "D_TYPE_MEMBER", "c" },
		{ TRANSLATOR "BEGIN { xlate<struct o>(1)->a; }", "D_OP_PTR", "pointer" },
		{ TRANSLATOR "BEGIN { xlate<struct o *>(1).a; }", "D_OP_SOU", "->" },
		{ TRANSLATOR "BEGIN { (long)xlate<struct o *>(1); }", "D_CAST_INVAL", "xlate" },
		{ TRANSLATOR "int v; BEGIN { xlate<struct o>(v).a = 1; }", "D_OP_LVAL",
		  "translated" },
		{ "provider p2 { };", "D_PROV_BADNAME", "digit" },
		{ "provider p { probe a(); probe a(int); };", "D_DECL_IDRED", "probe" },
		{ "provider p { probe a(int, ...); };", "D_DECL_PROTO_VARARGS", "variable-length" },
		{ "provider p { probe a(int i) : (int j); };", "D_DECL_PROTO_NAME", "#1" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
		assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static void types_have_the_names_that_c_gives_them(void **state)
{
	struct program *program =
		compile("int *a[2], (*b)[2], (*c)(int, char *), (*d[3])(), *(**e)(), f[2][3];");
	const char *names[] = { "int *[2]",     "int (*)[2]",  "int (*)(int, char *)",
		                "int (*[3])()", "int *(**)()", "int [2][3]" };
	assert_int_equal(program->variable_count, ARRAY_LENGTH(names));
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		assert_string_equal(program->variables[i]->type->name, names[i]);
	program_destroy(program);
}

static void providers_keep_their_probes(void **state)
{
	struct program *program = compile("typedef struct conn conn_t;"
	                                  "provider db { probe start(void);"
	                                  "probe query__done(conn_t *c, char text[]) :"
	                                  " (string text, conn_t *c, char *text); };");
	assert_int_equal(program->provider_count, 1);
	const struct declared_provider *provider = program->providers;
	assert_string_equal(provider->name, "db");
	assert_int_equal(provider->probe_count, 2);
	assert_int_equal(provider->probes[0].parameter_count, 0);
	const struct declared_probe *probe = &provider->probes[1];
	assert_string_equal(probe->name, "query__done");
	assert_int_equal(probe->parameter_count, 2);
	assert_string_equal(probe->parameters[0].type->name, "conn_t *");
	assert_string_equal(probe->parameters[1].type->name, "char *");
	assert_int_equal(probe->argument_count, 3);
	assert_string_equal(probe->arguments[0].type->name, "string");
	assert_memory_equal(probe->sources, ((unsigned[]){ 1, 0, 1 }), 3 * sizeof(unsigned));
	program_destroy(program);
}

/* `link` is written once for each number up to `count`; in it, # is that number and ^ the one
 * before. */
static void assert_chain_refused(const char *first, const char *link, int count, const char *last,
                                 const char *words)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%s", first);
	for (int i = 1; i <= count; i++)
		for (const char *c = link; *c; c++)
			if (*c == '#' || *c == '^')
				buffer_printf(&text, "%d", i - (*c == '^'));
			else
				buffer_put_u8(&text, *c);
	buffer_printf(&text, "%s", last);
	assert_refused(buffer_text(&text), "D_SYNTAX", words);
	buffer_deinit(&text);
}

static void nesting_and_growth_have_limits(void **state)
{
	assert_chain_refused("", "struct { ", 10000, "", "too complex");
	assert_chain_refused("int ", "(", 10000, "", "too complex");
	assert_chain_refused("int f", "(int ", 10000, "", "too complex");
	assert_chain_refused("int a[", "sizeof (int [", 10000, "", "too complex");
	assert_chain_refused("typedef int t0;", "typedef struct { t^ m; } t#;", 100, "",
	                     "too complex");
	assert_chain_refused("typedef int t0;", "typedef t^ t#[1];", 100, "", "too complex");
	assert_chain_refused("inline int i0 = pid;", "inline int i# = i^;", 10000,
	                     "BEGIN { i10000; }", "too complex");
	assert_chain_refused("inline int i0 = pid;", "inline int i# = i^ + i^;", 60,
	                     "BEGIN { i60; }", "limit");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_rule_has_its_tag),
		cmocka_unit_test(types_have_the_names_that_c_gives_them),
		cmocka_unit_test(providers_keep_their_probes),
		cmocka_unit_test(nesting_and_growth_have_limits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

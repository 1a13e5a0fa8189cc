/* The trees that expressions check to, and the errors of the type rules. */
#include "support.h"

static void conversions_are_explicit(void **state)
{
	assert_tree("c + uc", "(+:int (int c) (int uc))");
	assert_tree("i < u", "(< (unsigned int i) u)");
	assert_tree("l * 2", "(*:long l 2:long)");
	assert_tree("c << l", "(<<:int (int c) l)");
	assert_tree("c = l", "(=:char c (char l))");
	assert_tree("-c", "(-:int 0:int (int c))");
	assert_tree("~u", "(^:unsigned int u 4294967295:unsigned int)");
	assert_tree("!ip", "(== ip 0:int *)");
	assert_tree("i ^^ l", "(!= (== i 0:int) (== l 0:long))");
	assert_tree("i && ip", "(&& i ip)");
	assert_tree("i ? c : l", "(?:long i (long c) l)");
	assert_tree("l = (i, c)", "(=:long l (long (,:char i c)))");
	assert_tree("(void)i", "(,:void i)");
}

static void updates_name_their_working_type(void **state)
{
	assert_tree("c += l", "(+=:long c l)");
	assert_tree("i /= u", "(/=:unsigned int i u)");
	assert_tree("uc >>= l", "(>>=:int uc l)");
	assert_tree("c++", "(post+=:int c 1:int)");
	assert_tree("--ip", "(-=:int * ip 4:int *)");
	assert_body_refused("i /= 0", "D_DIV_ZERO", "division by zero");
	assert_body_refused("s++", "D_OP_SCALAR", "operator ++");
	assert_body_refused("i += s", "D_OP_INCOMPAT", "\"int\" += \"string\"");
}

static void pointer_arithmetic_is_scaled(void **state)
{
	assert_tree("ip[2]", "(load:int (+:int * ip 8:int *))");
	assert_tree("i + ip", "(+:int * (int * (*:long (long i) 4:long)) ip)");
	assert_tree("cp - i", "(-:char * cp (char * i))");
	assert_tree("ip - ip", "(/:long (-:long (long ip) (long ip)) 4:long)");
	assert_tree("&ip[1]", "(+:int * ip 4:int *)");
	assert_tree("**(short **)arg0", "(load:short (load:short * (short ** arg0)))");
	assert_tree("ip == NULL", "(== ip 0:int *)");
	assert_tree("ip = vp", "(=:int * ip (int * vp))");
	assert_body_refused("vp + 1", "D_OP_INCOMPAT", "\"void *\" + \"int\"");
	assert_body_refused("vp++", "D_OP_VFPTR", "no size");
	assert_body_refused("*vp", "D_DEREF_VOID", "void");
	assert_body_refused("*i", "D_DEREF_NONPTR", "non-pointer");
	assert_body_refused("ip = cp", "D_OP_INCOMPAT", "\"int *\" = \"char *\"");
	assert_body_refused("ip = 1", "D_OP_INCOMPAT", "\"int *\" = \"int\"");
	assert_body_refused("&i", "D_ADDROF_VAR", "address");
	assert_body_refused("&1", "D_ADDROF_LVAL", "unary &");
	assert_body_refused("i->x", "D_OP_PTR", "pointer");
	assert_body_refused("ip->x", "D_OP_SOU", "struct");
}

static void strings_mix_with_null_and_char_pointers(void **state)
{
	assert_tree("s = 0", "(=:string s '')");
	assert_tree("NULL != s", "(!= '' s)");
	assert_tree("cp == s", "(== (string-at:string cp) s)");
	assert_tree("i ? NULL : \"a\"", "(?:string i '' 'a')");
	assert_tree("cp = s", "(=:char * cp (address:char * s))");
	assert_tree("stringof arg0", "(string-at:string (char * arg0))");
	assert_tree("s[i] = 'x'", "(=:char (char-at:char s (int64_t i)) 120:char)");
	assert_tree("probefunc[0]", "(char-at:char probefunc 0:int64_t)");
	assert_tree("\"\\033[0m\\x41\\\"\\q\"", "'\033[0mA\"\\q'");
	assert_body_refused("s == 1", "D_OP_INCOMPAT", "\"string\" == \"int\"");
	assert_body_refused("s ? 1 : 2", "D_OP_SCALAR", "?:");
	assert_body_refused("s && 1", "D_OP_SCALAR", "&&");
	assert_body_refused("s & 1", "D_OP_INT", "integral");
	assert_body_refused("s * 2", "D_OP_ARITH", "arithmetic");
}

static void only_places_are_written(void **state)
{
	assert_body_refused("pid = 1", "D_OP_WRITE", "writable");
	assert_body_refused("execname[0] = 1", "D_OP_WRITE", "writable");
	assert_body_refused("+i = 1", "D_OP_LVAL", "lvalue");
	assert_body_refused("(int)i = 1", "D_OP_LVAL", "lvalue");
	assert_body_refused("(1 ? i : i)++", "D_OP_LVAL", "lvalue");
	assert_body_refused("NULL = 1", "D_OP_LVAL", "lvalue");
	assert_body_refused("\"abc\"[0] = 1", "D_OP_LVAL", "lvalue");
}

static void first_assignment_makes_a_variable(void **state)
{
	assert_tree("x = timestamp; x = 1", "(=:uint64_t x 1:uint64_t)");
	assert_tree("self->n++", "(post+=:int64_t self->n 1:int64_t)");
	assert_tree("this->i = s", "(=:string this->i s)");
	assert_tree("a[1, s] = c; a[l, \"k\"]", "(a l 'k')");
	assert_tree("self->a[i] = s; self->a[0][1]",
	            "(char-at:char (self->a 0:int64_t) 1:int64_t)");
	assert_body_refused("x = x + 1", "D_IDENT_UNDEF", "failed to resolve x");
	assert_body_refused("i = self->x", "D_VAR_UNDEF", "self->x has not yet been");
	assert_body_refused("x = 1; x = s", "D_OP_INCOMPAT", "\"int\" = \"string\"");
	assert_body_refused("a[1] = 1; a[1, 2]", "D_PROTO_LEN", "2 keys passed, 1 expected");
	assert_body_refused("a[1] = 1; a[s]", "D_PROTO_ARG", "key #1");
	assert_body_refused("a[1] = 1; a", "D_IDENT_BADREF", "as scalar");
	assert_body_refused("i[1] = 1", "D_ARR_BADREF", "scalar i");
	assert_body_refused("this->a[1] = 1", "D_ARR_LOCAL", "this->a");
	assert_body_refused("a[0,1,2,3,4,5,6,7,8,9,10] = 1", "D_PROTO_LEN", "at most 10");
}

static void aggregations_keep_their_first_form(void **state)
{
	assert_tree("@ = count()", "@:count");
	assert_tree("@a[l, s] = sum(i); @a[c, cp] = sum(1)",
	            "(@a:sum (long c) (string-at:string cp) 1:int64_t)");
	assert_tree("@q = quantize(i, 2)", "(@q:quantize (int64_t i) 2:int64_t)");
	assert_tree("@a = min(1); @b = avg(1); printa(@a, @b)", "(printa @a:min @b:avg)");
	assert_body_refused("@a = count(); @a = max(1)", "D_AGG_REDEF", "count( ) on line 2");
	assert_body_refused("@a = count(); @a[1] = count()", "D_PROTO_LEN", "@a[ ]");
	assert_body_refused("@a = count(); @a", "D_AGG_NULL", "null effect");
	assert_body_refused("@a = 1", "D_AGG_FUNC", "aggregating function");
	assert_body_refused("@a = sum(s)", "D_AGG_SCALAR", "sum( )");
	assert_body_refused("@a[1][2] = count()", "D_AGG_MDIM", "@a");
	assert_body_refused("@a[exit(0)] = count()", "D_KEY_TYPE", "void");
	assert_body_refused("i = count()", "D_CG_EXPR", "count( )");
	assert_body_refused("printa(@a)", "D_IDENT_UNDEF", "@a");
}

static void calls_follow_their_rows(void **state)
{
	assert_tree("copyinstr(arg0, 4)", "(copyinstr (uintptr_t arg0) 4:size_t)");
	assert_tree("copyinto(ip, i, cp)", "(copyinto (uintptr_t ip) (size_t i) (void * cp))");
	assert_tree("strlen(cp)", "(strlen (string-at:string cp))");
	assert_tree("tracemem(alloca(8), 8)", "(tracemem (uintptr_t (alloca 8:size_t)) 8:size_t)");
	assert_tree("trace(c)", "(trace c)");
	assert_tree("exit(l)", "(exit (int l))");
	assert_body_refused("exit()", "D_PROTO_LEN", "0 args passed, 1 expected");
	assert_body_refused("copyinstr(1, 2, 3)", "D_PROTO_LEN", "at most 2 expected");
	assert_body_refused("strjoin(s, 1)", "D_PROTO_ARG", "#2");
	assert_body_refused("copyinstr(s)", "D_PROTO_ARG", "#1");
	assert_body_refused("tracemem(0, i)", "D_TRACEMEM_SIZE", "constant");
	assert_body_refused("tracemem(0, -1)", "D_TRACEMEM_SIZE", "positive");
	assert_body_refused("trace(exit(0))", "D_TRACE_VOID", "void");
	assert_body_refused("nothing()", "D_FUNC_UNDEF", "nothing");
	assert_body_refused("(1)()", "D_FUNC_IDENT", "function");
}

static void actions_are_whole_statements(void **state)
{
	assert_tree("trace(1), exit(2)", "(exit 2:int)");
	assert_tree("0 ? 1 : exit(2)", "(exit 2:int)");
	assert_body_refused("i = i ? exit(1) : exit(2)", "D_OP_ACT", "conditional");
	assert_body_refused("i = (exit(1), 2)", "D_OP_ACT", "inside an expression");
	assert_body_refused("(void)(@ = count())", "D_OP_ACT", "inside an expression");
	assert_body_refused("x = exit(1)", "D_OP_INCOMPAT", "no value");
}

UNIT_TESTS(cmocka_unit_test(conversions_are_explicit),
           cmocka_unit_test(updates_name_their_working_type),
           cmocka_unit_test(pointer_arithmetic_is_scaled),
           cmocka_unit_test(strings_mix_with_null_and_char_pointers),
           cmocka_unit_test(only_places_are_written),
           cmocka_unit_test(first_assignment_makes_a_variable),
           cmocka_unit_test(aggregations_keep_their_first_form),
           cmocka_unit_test(calls_follow_their_rows),
           cmocka_unit_test(actions_are_whole_statements))

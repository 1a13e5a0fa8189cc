/* Compiled programs and real runtimes must behave as they do unpatched. */
#include "unit.h"

#include "child.h"
#include "patch/module.h"
#include "scratch.h"

/* Leaves an unpatched run's output in the file "expected". */
static void start(struct child *child, const char *const *argv)
{
	shell("true");
	child_start(child, argv);
	child_finish(child);
	assert_int_equal(child->status, 0);
	child_deinit(child);
	shell("test -s output && mv output expected");
	child_start(child, argv);
}

static void finish(struct child *child)
{
	child_finish(child);
	assert_int_equal(child->status, 0);
	shell("cmp expected output");
}

static size_t count_patched(struct module *module)
{
	size_t patched = 0;
	vec_for_each(site, &module->sites)
		patched += site->tactic != PATCH_FAILED;
	return patched;
}

static void add_every_instruction(struct module *module)
{
	struct code *code = patch_module_code(module->code);
	for (uint64_t at = code->text.start; at < code->text.end;) {
		const struct region *region = code_region_at(code, at);
		at = region ? region->range.end : at + 1;
		if (region && region->is_bounded && !region->flaw)
			region_for_each(instruction, region) if (!(instruction->traits &
			                                           (IS_FILLER | IS_IMMOVABLE)))
				vec_push(&module->sites,
			                 { .kind = PATCH_BEFORE, .address = instruction->address });
	}
}

/* A branch target that the analysis missed now holds an int3. Only modules whose path holds
 * `name` are moved. */
static void move_everything(const char *const *argv, const char *name)
{
	struct child child;
	start(&child, argv);
	size_t moved = 0;
	vec_for_each(module, &child.modules) {
		const char *path = image_path(module->image);
		if (!strstr(path, name))
			continue;
		module->is_silent = true;
		add_every_instruction(module);
		module_apply(&child, module, SIZE_MAX);
		module_poison_vacated(&child, module);
		assert_true(count_patched(module) > module->sites.count * 0.7);
		moved++;
	}
	assert_true(moved > 0);
	finish(&child);
	child_deinit(&child);
}

static void patch_everything(struct child *child)
{
	vec_for_each(module, &child->modules) {
		module_add_everything(module);
		module_apply(child, module, SIZE_MAX);
	}
	finish(child);
}

static void expect_calls(struct module *module, const char *name, uint64_t entries, uint64_t exits)
{
	const struct image_function *function = function_named(module->image, name);
	if (module_total(module, PATCH_ENTRY, function) != entries ||
	    module_total(module, PATCH_EXIT, function) != exits)
		fail_msg("%s: %lu entries, %lu exits", name,
		         module_total(module, PATCH_ENTRY, function),
		         module_total(module, PATCH_EXIT, function));
}

static void check_compiled(const char *build, bool is_stripped)
{
	shell("%s -w -pthread -rdynamic -o compiled $PROGRAMS/compiled.cc %s", build,
	      is_stripped ? "-s" : "");
	const char *argv[] = { "./compiled", "20", NULL };
	struct child child;
	start(&child, argv);
	struct module *module = child_program(&child);
	module_add_everything(module);
	module_apply(&child, module, SIZE_MAX);
	finish(&child);
	expect_calls(module, "fib", 21891, 21891);
	expect_calls(module, "has_cold_exit", 48, 48);
	expect_calls(module, "switches", 42, 42);
	expect_calls(module, "by_difference", 42, 42);
	expect_calls(module, "throws", 42, 21);
	expect_calls(module, "catches", 42, 42);
	size_t count;
	const struct image_function *const *found = patch_module_implementations(
		module->code, function_named(module->image, "choose"), &count);
	assert_int_equal(count, 2);
	assert_int_equal(found[0]->address + found[1]->address,
	                 address_of(module->image, "first_choice") +
	                         address_of(module->image, "second_choice"));
	child_deinit(&child);
	move_everything(argv, "/compiled");
}

static void code_from_gcc(void **state)
{
	check_compiled("g++ -O0", false);
	check_compiled("g++ -O2", false);
	check_compiled("g++ -O2 -fcf-protection", true);
	check_compiled("g++ -O3 -fno-pie -no-pie", true);
	check_compiled(
		"g++ -O2 -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none",
		false);
}

static void code_from_clang(void **state)
{
	need_program("clang++");
	check_compiled("clang++ -O2", true);
	check_compiled("clang++ -Os -fno-pie -no-pie -falign-functions=16", false);
}

static void unwinding_survives_a_moved_libc(void **state)
{
	shell("g++ -O2 -w -pthread -o unwinds $PROGRAMS/compiled.cc");
	const char *argv[] = { "./unwinds", "5", NULL };
	move_everything(argv, "/");
	struct child child;
	start(&child, argv);
	patch_everything(&child);
	child_deinit(&child);
}

static void check_syscalls(const char *build)
{
	shell("%s", build);
	struct child child;
	start(&child, (const char *[]){ "./syscalls", NULL });
	child.counts_syscalls = true;
	vec_for_each(module, &child.modules) {
		module_add_syscalls(module);
		module_apply(&child, module, SIZE_MAX);
	}
	finish(&child);
	uint64_t before = 0, after = 0;
	vec_for_each(module, &child.modules) {
		before += module_total(module, PATCH_BEFORE, NULL);
		after += module_total(module, PATCH_AFTER_SYSCALL, NULL);
	}
	assert_true(child.syscalls > 60);
	assert_int_equal(before, child.syscalls);
	assert_int_equal(after, child.syscalls - 1);
	child_deinit(&child);
}

#define BUILD_SYSCALLS " -O2 -D_GNU_SOURCE -o syscalls $PROGRAMS/syscalls.c"
/* Zeroes e_shoff. */
#define DROP_SECTIONS                                                                              \
	" && dd if=/dev/zero of=syscalls bs=1 seek=40 count=8 conv=notrunc status=none"

static void syscalls_of_glibc_match_ptrace(void **state)
{
	check_syscalls("gcc" BUILD_SYSCALLS);
	check_syscalls("gcc -static-pie -s" BUILD_SYSCALLS DROP_SECTIONS);
}

static void syscalls_of_stripped_musl_match_ptrace(void **state)
{
	need_program("musl-gcc");
	check_syscalls("musl-gcc -static -s" BUILD_SYSCALLS);
	check_syscalls("musl-gcc -static -s -Wl,-z,noseparate-code" BUILD_SYSCALLS DROP_SECTIONS);
}

static void go_runs_patched(void **state)
{
	need_program("go");
	shell("GOCACHE=$SCRATCH/cache go build -o workers $PROGRAMS/workers.go && strip -o bare "
	      "workers");
	const char *programs[] = { "./workers", "./bare" };
	for (size_t i = 0; i < ARRAY_LENGTH(programs); i++) {
		struct child child;
		start(&child, (const char *[]){ programs[i], NULL });
		struct module *module = child_program(&child);
		module_add_everything(module);
		module->is_silent = true; /* Go's signal handlers have little stack to spare */
		module_apply(&child, module, SIZE_MAX);
		finish(&child);
		assert_true(module->sites.count > 60);
		assert_true(count_patched(module) > module->sites.count * 0.9);
		child_deinit(&child);
	}
	move_everything((const char *[]){ "./workers", NULL }, "/workers");
}

static void check_runtime(const char *const *argv, const char *name)
{
	need_program(argv[0]);
	struct child child;
	start(&child, argv);
	patch_everything(&child);
	size_t sites = 0, patched = 0;
	uint64_t entries = 0;
	vec_for_each(module, &child.modules) {
		sites += module->sites.count;
		patched += count_patched(module);
		entries += module_total(module, PATCH_ENTRY, NULL);
	}
	print_message("%s: %zu of %zu sites, %lu calls\n", argv[0], patched, sites, entries);
	assert_true(patched > sites * 0.99);
	assert_true(entries > 1000);
	child_deinit(&child);
	move_everything(argv, name);
}

static void python_runs_patched(void **state)
{
	const char *script =
		"import decimal, hashlib, json, pickle, re, textwrap\n"
		"data = {str(i): [i / 7, re.sub('1+', 'x', '%5d' % i)] for i in range(999)}\n"
		"text = json.dumps(pickle.loads(pickle.dumps(data)), sort_keys=True)\n"
		"print(textwrap.fill(text), 7 ** 999, decimal.Decimal(2).sqrt())\n"
		"print(hashlib.sha256(text.encode()).hexdigest())";
	check_runtime((const char *[]){ "/usr/bin/python3", "-c", script, NULL }, "/python3");
}

static void ruby_runs_patched(void **state)
{
	const char *script =
		"require 'json'\n"
		"f = Fiber.new { 999.times { |i| Fiber.yield '%5d' % i } }\n"
		"puts Array.new(999) { f.resume.gsub(/1+/, 'x') }.sort.to_json, 7**999\n"
		"p((Integer('x') rescue $!), Thread.new { GC.start; 2.0 / 3 }.value)";
	check_runtime((const char *[]){ "/usr/bin/ruby", "-e", script, NULL }, "/libruby");
}

static void php_runs_patched(void **state)
{
	const char *script =
		"function g() { for ($i = 0; $i < 999; $i++) yield sprintf('%5d', $i); }"
		"foreach (g() as $s) $a[] = preg_replace('/1+/', 'x', $s); sort($a);"
		"echo json_encode(unserialize(serialize($a))), md5($s), date('c', 0);"
		"try { intdiv(1, 0); } catch (Error $e) { echo $e->getMessage(); }";
	check_runtime((const char *[]){ "/usr/bin/php", "-n", "-r", script, NULL }, "/bin/php");
}

static void tables_in_the_text_of_openssl_stay_intact(void **state)
{
	need_program("/usr/bin/openssl");
	shell("seq 9999 > plain");
	const char *key = "000102030405060708090a0b0c0d0e0f";
	/* Without AES-NI and SHA, the code that reads tables runs. */
	setenv("OPENSSL_ia32cap", "~0x200000200000000:~0x20000000", 1);
	move_everything((const char *[]){ "/usr/bin/openssl", "enc", "-aes-128-cbc", "-K", key,
	                                  "-iv", key, "-in", "plain", NULL },
	                "/libcrypto");
	unsetenv("OPENSSL_ia32cap");
}

static void strides_of_memmove_stay_intact(void **state)
{
	const char *script = "import zlib\n"
			     "data = bytearray(n % 251 for n in range(200000))\n"
			     "view = memoryview(data)\n"
			     "for size in 0, 1, 3, 7, 15, 31, 63, 99, 999, 99999:\n"
			     "  for a in range(17):\n"
			     "    for b in 0, 16, 100000:\n"
			     "      view[a:a + size] = view[b:b + size]\n"
			     "      view[b:b + size] = view[a + 1:a + 1 + size]\n"
			     "print(zlib.crc32(data))";
	/* This chooses the SSSE3 version, and its loop for large copies too. */
	setenv("GLIBC_TUNABLES",
	       "glibc.cpu.hwcaps=-AVX512F,-AVX_Fast_Unaligned_Load,-Fast_Unaligned_Copy:"
	       "glibc.cpu.x86_shared_cache_size=65536",
	       1);
	move_everything((const char *[]){ "/usr/bin/python3", "-c", script, NULL }, "/libc.so");
	unsetenv("GLIBC_TUNABLES");
}

UNIT_TESTS(cmocka_unit_test(code_from_gcc), cmocka_unit_test(code_from_clang),
           cmocka_unit_test(unwinding_survives_a_moved_libc),
           cmocka_unit_test(syscalls_of_glibc_match_ptrace),
           cmocka_unit_test(syscalls_of_stripped_musl_match_ptrace),
           cmocka_unit_test(go_runs_patched), cmocka_unit_test(python_runs_patched),
           cmocka_unit_test(ruby_runs_patched), cmocka_unit_test(php_runs_patched),
           cmocka_unit_test(strides_of_memmove_stay_intact),
           cmocka_unit_test(tables_in_the_text_of_openssl_stay_intact))

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include "unit.h"

#include "base/buffer.h"
#include "scratch.h"

#define BUILD "gcc -O3 -D_SDT_HAS_SEMAPHORES $PROGRAMS/library.c "
#define BUILD_LIBRARY BUILD "-shared -fPIC -Wl,-soname,libdemo.so.1 "

static struct buffer read_file(const char *path)
{
	struct buffer content = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	assert_int_equal(buffer_read_all(&content, fd), 0);
	close(fd);
	return content;
}

static void functions_have_aliases_cold_parts_and_clones(void **state)
{
	shell(BUILD_LIBRARY "-o library");
	struct image *image = open_image("library");
	const struct image_function *split = function_named(image, "__split_alias");
	assert_int_equal(split->name_count, 2);
	assert_string_equal(split->names[0], "split");
	assert_int_equal(split->cold_part_count, 1);
	assert_ptr_equal(function_named(image, "split.cold"), split);
	assert_true(image_is_in_frame(image, split->cold_parts[0].start));
	assert_false(image_is_in_frame(image, split->address));
	assert_int_equal(function_named(image, "sizeless")->size, 3);

	const char *name = "scale";
	struct image_function original = { .names = &name, .name_count = 1 };
	const struct image_function *clone = image_next_clone(image, &original, NULL);
	assert_ptr_equal(clone, function_named(image, "scale.constprop.0"));
	assert_null(image_next_clone(image, &original, clone));
	assert_null(image_next_clone(image, split, NULL));

	assert_string_equal(image_soname(image), "libdemo.so.1");
	assert_null(image_interpreter(image));
	assert_false(image_has_text_relocations(image));
	assert_false(image_holds_go(image));
	image_destroy(image);
}

static void usdt_notes_follow_their_base(void **state)
{
	shell(BUILD_LIBRARY
	      "-o library && objcopy -R .stapsdt.base library baseless && "
	      "objcopy --change-section-vma .stapsdt.base+1 library moved 2>/dev/null");
	const char *paths[] = { "library", "baseless", "moved" };
	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
		struct image *image = open_image(paths[i]);
		size_t count, size, shift = i == 2;
		const struct image_usdt *note = image_usdt_notes(image, &count);
		assert_int_equal(count, 1);
		assert_string_equal(note->provider, "demo");
		assert_string_equal(note->name, "tick");
		assert_memory_equal(note->operands, "-4@%", 4);
		assert_int_equal(note->semaphore - shift, address_of(image, "demo_tick_semaphore"));
		assert_int_equal(*image_bytes(image, note->address - shift, &size), 0x90);
		image_destroy(image);
	}
}

static bool has_local_symbol(const char *file, const char *path, const char *root)
{
	struct image *image = NULL;
	struct image_symbol symbol;
	struct error err;
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	assert_int_equal(image_create(fd, path, root, &image, &err), 0);
	close(fd);
	bool found = image_find_symbol(image, "counter", &symbol);
	image_destroy(image);
	return found;
}

static void debug_files_are_found_below_the_root(void **state)
{
	shell(BUILD_LIBRARY "-Wl,--build-id=0xabcdef01 -o full && strip -o bare full");
	assert_false(has_local_symbol("bare", "/lib/bare", "root"));
	shell("d=root/usr/lib/debug/.build-id/ab; mkdir -p $d && objcopy --only-keep-debug full "
	      "$d/cdef01.debug");
	assert_true(has_local_symbol("bare", "/lib/bare", "root"));

	shell(BUILD_LIBRARY "-Wl,--build-id=none -o full && mkdir -p root/lib/.debug && "
	                    "objcopy --only-keep-debug full root/lib/.debug/symbols && "
	                    "objcopy -S --add-gnu-debuglink=root/lib/.debug/symbols full bare");
	assert_true(has_local_symbol("bare", "/lib/bare", "root"));
	shell("echo stale >> root/lib/.debug/symbols");
	assert_false(has_local_symbol("bare", "/lib/bare", "root"));
}

static void thread_variables_and_twins(void **state)
{
	shell("echo 'static volatile int counter; int twin(void) { return counter; }' > twin.c "
	      "&& " BUILD "twin.c -o program && ./program > offset && " BUILD_LIBRARY "-o library");
	struct image *program = open_image("program"), *library = open_image("library");
	struct buffer printed = read_file("offset");
	int64_t offset = 0;
	assert_true(image_find_thread_symbol(program, "second_local", &offset));
	assert_int_equal(offset, strtol(buffer_text(&printed), NULL, 10));
	assert_false(image_find_thread_symbol(library, "second_local", &offset));
	struct image_symbol symbol;
	assert_true(image_find_symbol(program, "counter", &symbol) && symbol.is_ambiguous);
	assert_true(image_find_symbol(library, "counter", &symbol) && !symbol.is_ambiguous);
	assert_non_null(strstr(image_interpreter(program), "ld-linux"));
	buffer_deinit(&printed);
	image_destroy(program);
	image_destroy(library);
}

static void libc_agrees_with_the_loader(void **state)
{
	void *libc = dlopen("libc.so.6", RTLD_NOW);
	struct link_map *loaded = NULL;
	assert_int_equal(dlinfo(libc, RTLD_DI_LINKMAP, &loaded), 0);
	struct image *image = open_image(loaded->l_name);
	uint64_t bias = 0;
	assert_true(image_load_bias(image, loaded->l_addr, 0, false, &bias));
	assert_int_equal(bias, loaded->l_addr);
	/* The last two have older versions at other addresses. */
	const char *names[] = { "malloc", "free", "realpath", "pthread_cond_wait" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		assert_int_equal(bias + address_of(image, names[i]),
		                 (uintptr_t)dlsym(libc, names[i]));
		assert_string_equal(function_named(image, names[i])->names[0], names[i]);
	}
	assert_true(function_named(image, "strlen")->is_ifunc);
	image_destroy(image);
	dlclose(libc);
}

static void names_are_demangled(void **state)
{
	static const char *const names[][2] = {
		{ "_Z41__static_initialization_and_destruction_0ii",
		  "__static_initialization_and_destruction_0(int, int)" },
		{ "_ZNK1a1bEv", "a::b() const" },
		{ "_ZN4core3fmt5write17h5d6e1f3a9c2b7e40E", "core::fmt::write" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "_Zbroken", "_Zbroken" },
		{ "main", "main" },
	};
	struct image *image = open_image("/proc/self/exe");
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		assert_string_equal(image_demangle(image, names[i][0]), names[i][1]);
	image_destroy(image);
}

static void endless_names_stay_mangled(void **state)
{
	struct buffer doubling = { 0 };
	buffer_printf(&doubling, "_Z1f1AIiiE");
	for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
		buffer_printf(&doubling, "S_IS%c_S%c_E", *digit, *digit);
	const char *names[] = { buffer_text(&doubling), "_RMC0FGZZZZZZZ_Eu" };
	struct image *image = open_image("/proc/self/exe");
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		assert_string_equal(image_demangle(image, names[i]), names[i]);
	image_destroy(image);
	buffer_deinit(&doubling);
}

static void a_file_is_not_read_over_and_over(void **state)
{
	shell(BUILD_LIBRARY "-o library");
	struct buffer file = read_file("library");
	struct image *image = NULL;
	struct error err;
	Elf64_Ehdr header;
	size_t count;
	memcpy(&header, file.bytes, sizeof header);
	assert_int_equal(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr), file.size);
	/* The USDT notes are the last, and their header is repeated. */
	const Elf64_Shdr *last = (const void *)(file.bytes + file.size);
	while ((--last)->sh_type != SHT_NOTE)
		;
	Elf64_Shdr notes = *last;
	notes.sh_size = 12000;
	notes.sh_offset = file.size + 5000 * sizeof notes;
	for (int i = 0; i < 5000; i++, header.e_shnum++)
		buffer_append(&file, &notes, sizeof notes);
	buffer_fill(&file, 0, notes.sh_size);
	memcpy(file.bytes, &header, sizeof header);

	assert_int_equal(image_create_from_bytes(file.bytes, file.size, "x", &image, &err), 0);
	image_usdt_notes(image, &count);
	assert_int_equal(image_check(image, &err), -1);
	image_destroy(image);
	buffer_deinit(&file);
}

static void a_write_is_noticed_and_a_new_name_is_not(void **state)
{
	shell(BUILD_LIBRARY "-o library && sed s/complain/complaim/ library "
	                    "> other && touch -r library other");
	struct image *image = open_image("library"), *unread = open_image("library");
	size_t count;
	struct error err;
	image_functions(image, &count);
	shell("mv library renamed && chmod 700 renamed");
	assert_true(image_is_current(image));
	shell("cp -p other renamed");
	assert_false(image_is_current(image));

	shell("touch -d yesterday renamed");
	image_functions(unread, &count);
	assert_int_equal(count, 0);
	assert_int_equal(image_check(unread, &err), -1);
	assert_non_null(strstr(err.message, "while it was being read"));
	image_destroy(unread);
	image_destroy(image);
}

static void expect_refusal(const struct buffer *file, size_t size, const char *cause)
{
	struct image *image = NULL;
	struct error err;
	assert_int_equal(image_create_from_bytes(file->bytes, size, "x", &image, &err), -1);
	assert_non_null(strstr(err.message, cause));
}

static void foreign_and_truncated_files_are_errors(void **state)
{
	shell(BUILD_LIBRARY "-o library");
	struct buffer file = read_file("library");
	expect_refusal(&file, 2, "not an ELF file");
	expect_refusal(&file, 40, "truncated");
	expect_refusal(&file, 100, "program headers");
	expect_refusal(&file, 5000, "segments");
	file.bytes[offsetof(Elf64_Ehdr, e_machine)] = EM_AARCH64;
	expect_refusal(&file, file.size, "not an x86-64 file");
	file.bytes[EI_CLASS] = ELFCLASS32;
	expect_refusal(&file, file.size, "32-bit");
	buffer_deinit(&file);

	struct image *image = open_image("library");
	assert_int_equal(truncate("library", 100), 0);
	size_t count;
	struct error err;
	image_functions(image, &count);
	assert_int_equal(count, 0);
	assert_int_equal(image_check(image, &err), -1);
	image_destroy(image);
}

UNIT_TESTS(cmocka_unit_test(functions_have_aliases_cold_parts_and_clones),
           cmocka_unit_test(usdt_notes_follow_their_base),
           cmocka_unit_test(debug_files_are_found_below_the_root),
           cmocka_unit_test(thread_variables_and_twins),
           cmocka_unit_test(libc_agrees_with_the_loader), cmocka_unit_test(names_are_demangled),
           cmocka_unit_test(endless_names_stay_mangled),
           cmocka_unit_test(a_file_is_not_read_over_and_over),
           cmocka_unit_test(a_write_is_noticed_and_a_new_name_is_not),
           cmocka_unit_test(foreign_and_truncated_files_are_errors))

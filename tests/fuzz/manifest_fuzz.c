/* Any manifest is refused with a line and a reason, or gives files whose D compiles. */
#include "fuzz.h"

#include <ctype.h>
#include <string.h>

#include "gen/manifest/generate.h"
#include "lang/lang.h"

static void expect_valid_d(const struct generated_file *file)
{
	struct program *program = program_create(&(struct lang_settings){ 0 });
	struct error err;
	if (program_parse(program, SOURCE_SCRIPT, file->name, (const char *)file->text.bytes,
	                  file->text.size, &err) < 0) {
		fprintf(stderr, "bad D: %s\n", err.message);
		abort();
	}
	program_destroy(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct buffer document = { (uint8_t *)data, size, size };
	struct generated_files files = { 0 };
	struct error err = { 0 };
	if (manifest_generate(&document, true, &files, &err) < 0)
		EXPECT(isdigit((unsigned char)err.message[0]) && !files.list.count);
	vec_for_each(file, &files.list)
		if (strcmp(strrchr((*file)->name, '.'), ".d") == 0)
			expect_valid_d(*file);
	generated_files_deinit(&files);
	return 0;
}

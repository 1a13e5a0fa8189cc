#include "image/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

#include "base/buffer.h"

/* Each back reference can double a name, so a short one may stand for terabytes. */
enum {
	DEMANGLED_MAX = 64 * 1024
};

struct output {
	struct buffer text;
	jmp_buf too_long;
};

typedef int demangler(const char *name, int options, demangle_callbackref append, void *output);

/* The demanglers offer no other way to stop them. */
static void append(const char *text, size_t size, void *context)
{
	struct output *output = context;
	if (output->text.size + size > DEMANGLED_MAX)
		longjmp(output->too_long, 1);
	buffer_append(&output->text, text, size);
}

static bool attempt(demangler *demangle, const char *name, int options, struct output *output)
{
	output->text.size = 0;
	if (setjmp(output->too_long))
		return false;
	return demangle(name, options, append, output);
}

char *demangle_name(const char *name)
{
	struct output output;
	output.text = (struct buffer){ 0 };
	/* Rust's older mangling is also valid C++, so it is tried first. */
	if (attempt(rust_demangle_callback, name, DMGL_NO_OPTS, &output) ||
	    attempt(cplus_demangle_v3_callback, name, DMGL_PARAMS | DMGL_ANSI, &output))
		return buffer_text(&output.text);
	buffer_deinit(&output.text);
	return NULL;
}

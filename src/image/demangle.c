#include "image/demangle.h"

#include <libiberty/demangle.h>

char *demangle_name(const char *name)
{
	/* Rust's older mangling is also valid C++, so it is tried first. */
	char *plain = rust_demangle(name, DMGL_NO_OPTS);
	return plain ? plain : cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
}

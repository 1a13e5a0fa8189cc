/* Apart from the rest, because libiberty's header claims names that src/base uses. */
#pragma once

/* NULL unless `name` is a mangled C++ or Rust name. The caller frees it. */
char *demangle_name(const char *name);

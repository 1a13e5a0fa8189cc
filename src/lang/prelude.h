/* The predefined names that are declared in D. Private to src/lang. */
#pragma once

/* The text that declares a typedef name or a tag such as "struct in_addr", or NULL. */
const char *prelude_find(const char *name);

#include "lang/prelude.h"

#include <string.h>

#include "base/alloc.h"

static const struct {
	const char *name, *text;
} declarations[] = {
	{ "struct in_addr", "struct in_addr { in_addr_t s_addr; };" },
	{ "struct in6_addr", "struct in6_addr { union { uint8_t u6_addr8[16]; "
	                     "uint16_t u6_addr16[8]; uint32_t u6_addr32[4]; } in6_u; };" },
	{ "in6_addr_t", "typedef struct in6_addr in6_addr_t;" },
	{ "struct iovec", "struct iovec { void *iov_base; size_t iov_len; };" },
	{ "struct timespec", "struct timespec { time_t tv_sec; long tv_nsec; };" },
	{ "struct timeval", "struct timeval { time_t tv_sec; long tv_usec; };" },
	{ "timespec_t", "typedef struct timespec timespec_t;" },
	{ "timestruc_t", "typedef struct timespec timestruc_t;" },
	/* gcc's own types, which the system's headers use. */
	{ "__builtin_va_list", "typedef struct { unsigned gp_offset, fp_offset; "
	                       "void *overflow_arg_area, *reg_save_area; } __builtin_va_list[1];" },
	{ "_Float32", "typedef float _Float32;" },
	{ "_Float32x", "typedef double _Float32x;" },
	{ "_Float64", "typedef double _Float64;" },
	{ "_Float64x", "typedef long double _Float64x;" },
	{ "_Float128", "typedef long double _Float128;" },
};

const char *prelude_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_LENGTH(declarations); i++)
		if (strcmp(declarations[i].name, name) == 0)
			return declarations[i].text;
	return NULL;
}

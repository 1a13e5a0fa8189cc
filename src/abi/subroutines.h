/* The D subroutines that are one call of the runtime. The checker and the code generator both work
 * from a row, and the function is the row's name with rt_ before it.
 *
 * X(ID, name, result, parameters, traits); lang/builtin.h explains the parameters. A function that
 * yields an integer cannot fault. Any other yields 0 after a fault, and a void one otherwise 1. */
#pragma once

#include <stdint.h>

/* Stands for each optional argument that the script leaves out. */
#define ARGUMENT_ABSENT INT64_MIN

#define BASE_MIN 2
#define BASE_MAX 36
#define INET6_BYTES 16
#define SCRATCH_SIZE_DEFAULT ((uint64_t)64 << 10)

enum routine_trait {
	READS_MEMORY = 1,  /* the target's */
	TAKES_SCRATCH = 2, /* (S) in abi/runtime.h */
	INTERNAL = 4,      /* only the checker calls it; a script cannot name it */
	UNRESERVED = 8,    /* newer than scripts that may use its name for something of their own */
};

#define RUNTIME_SUBROUTINES(X)                                                                     \
	X(ALLOCA, alloca, type_void_pointer, "z", TAKES_SCRATCH)                                   \
	X(BASENAME, basename, type_string, "s", 0)                                                 \
	X(BCOPY, bcopy, type_void, "mpz", READS_MEMORY)                                            \
	X(BCOPY_STRING, bcopy_string, type_void, "spz", INTERNAL)                                  \
	X(CLEANPATH, cleanpath, type_string, "s", 0)                                               \
	X(COPYIN, copyin, type_void_pointer, "az", READS_MEMORY | TAKES_SCRATCH)                   \
	X(COPYINGUID, copyinguid, type_string, "a", READS_MEMORY | UNRESERVED)                     \
	X(COPYINSTR, copyinstr, type_string, "a|z", READS_MEMORY)                                  \
	X(COPYINTO, copyinto, type_void, "azp", READS_MEMORY)                                      \
	X(COPYINWSTR, copyinwstr, type_string, "a|z", READS_MEMORY)                                \
	X(COPYOUT, copyout, type_void, "paz", 0)                                                   \
	X(COPYOUTSTR, copyoutstr, type_void, "saz", 0)                                             \
	X(DIRNAME, dirname, type_string, "s", 0)                                                   \
	X(FACT, __fact, type_int64, "il", 0)                                                       \
	X(FACT_TEXT, __fact_text, type_string, "il", 0)                                            \
	X(GETMAJOR, getmajor, type_uint, "a", 0)                                                   \
	X(GETMINOR, getminor, type_uint, "a", 0)                                                   \
	X(HTONL, htonl, type_uint, "l", 0)                                                         \
	X(HTONLL, htonll, type_uint64, "l", 0)                                                     \
	X(HTONS, htons, type_ushort, "l", 0)                                                       \
	X(INDEX, index, type_int, "ss|i", 0)                                                       \
	X(INET_NTOA, inet_ntoa, type_string, "a", READS_MEMORY)                                    \
	X(INET_NTOA6, inet_ntoa6, type_string, "a|l", READS_MEMORY)                                \
	X(INET_NTOP, inet_ntop, type_string, "ia", READS_MEMORY)                                   \
	X(JSON, json, type_string, "ss", 0)                                                        \
	X(LINK_NTOP, link_ntop, type_string, "ia", READS_MEMORY)                                   \
	X(LLTOSTR, lltostr, type_string, "l|b", 0)                                                 \
	X(NTOHL, ntohl, type_uint, "l", 0)                                                         \
	X(NTOHLL, ntohll, type_uint64, "l", 0)                                                     \
	X(NTOHS, ntohs, type_ushort, "l", 0)                                                       \
	X(PROGENYOF, progenyof, type_int, "i", 0)                                                  \
	X(RAND, rand, type_int, "", 0)                                                             \
	X(RINDEX, rindex, type_int, "ss|i", 0)                                                     \
	X(SPECULATION, speculation, type_int, "", 0)                                               \
	X(STRCHR, strchr, type_string, "si", 0)                                                    \
	X(STRJOIN, strjoin, type_string, "ss", 0)                                                  \
	X(STRRCHR, strrchr, type_string, "si", 0)                                                  \
	X(STRSTR, strstr, type_string, "ss", 0)                                                    \
	X(STRTOK, strtok, type_string, "Ss", TAKES_SCRATCH)                                        \
	X(STRTOLL, strtoll, type_int64, "s|b", 0)                                                  \
	X(SUBSTR, substr, type_string, "si|i", 0)                                                  \
	X(TOLOWER, tolower, type_string, "s", 0)                                                   \
	X(TOUPPER, toupper, type_string, "s", 0)                                                   \
	X(UREGS, __uregs, type_uint64, "i", 0)                                                     \
	X(WCHAR_STRING, wchar_string, type_string, "a|z", READS_MEMORY | INTERNAL)

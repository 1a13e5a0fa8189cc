/* The variables and routines that D predefines, one row for each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "abi/subroutines.h"
#include "lang/type.h"

/* X(ID, name, type). The arguments come first and in order: BUILTIN_ARG0 + n is arg<n>. */
#define BUILTIN_VARIABLES(X)                                                                       \
	X(ARG0, "arg0", type_int64)                                                                \
	X(ARG1, "arg1", type_int64)                                                                \
	X(ARG2, "arg2", type_int64)                                                                \
	X(ARG3, "arg3", type_int64)                                                                \
	X(ARG4, "arg4", type_int64)                                                                \
	X(ARG5, "arg5", type_int64)                                                                \
	X(ARG6, "arg6", type_int64)                                                                \
	X(ARG7, "arg7", type_int64)                                                                \
	X(ARG8, "arg8", type_int64)                                                                \
	X(ARG9, "arg9", type_int64)                                                                \
	X(ARG10, "arg10", type_int64)                                                              \
	X(ARG11, "arg11", type_int64)                                                              \
	X(PID, "pid", type_pid)                                                                    \
	X(TID, "tid", type_pid)                                                                    \
	X(PPID, "ppid", type_pid)                                                                  \
	X(UID, "uid", type_uint)                                                                   \
	X(GID, "gid", type_uint)                                                                   \
	X(EPID, "epid", type_uint)                                                                 \
	X(UCALLER, "ucaller", type_uint64)                                                         \
	X(USTACKDEPTH, "ustackdepth", type_uint)                                                   \
	X(VTIMESTAMP, "vtimestamp", type_uint64)                                                   \
	X(CPU, "cpu", type_int)                                                                    \
	X(ERRNO, "errno", type_int)                                                                \
	X(TIMESTAMP, "timestamp", type_uint64)                                                     \
	X(WALLTIMESTAMP, "walltimestamp", type_int64)                                              \
	X(EXECNAME, "execname", type_string)                                                       \
	X(UTAG, "utag", type_string)                                                               \
	X(ID, "id", type_uint)                                                                     \
	X(PROBEPROV, "probeprov", type_string)                                                     \
	X(PROBEMOD, "probemod", type_string)                                                       \
	X(PROBEFUNC, "probefunc", type_string)                                                     \
	X(PROBENAME, "probename", type_string)

enum builtin_id {
#define X(id, ...) BUILTIN_##id,
	BUILTIN_VARIABLES(X)
#undef X
};

struct builtin {
	enum builtin_id id;
	const char *name;
	const struct type *type;
};

enum routine_class {
	ROUTINE_CLASS_SUBROUTINE,  /* computes a value, or changes scratch memory */
	ROUTINE_CLASS_ACTION,      /* adds to the clause's record; only ever a whole statement */
	ROUTINE_CLASS_AGGREGATING, /* only ever in a NODE_AGGREGATE */
	ROUTINE_CLASS_FRAMES, /* only ever a key of an aggregation, or an operand of an action */
};

/* X(ID, name, class, result, parameters, reads target memory). Each letter of `parameters` says
 * what the argument is in the checked tree; those after a '|' may be absent.
 *
 *   i int       l int64_t    z size_t    a uintptr_t, an address    p void *    s string
 *   n a positive NODE_INTEGER of type size_t
 *   b an int that faults unless it is a base    m the address of a string too
 *   S a string that may be NULL, which faults as an s
 *   * whatever its checker in call_checkers.h accepts
 *
 * Most subroutines are rows of abi/subroutines.h instead. */
#define ROUTINES(X)                                                                                \
	X(STRLEN, "strlen", SUBROUTINE, type_size, "s", false)                                     \
	X(COMMIT, "commit", ACTION, type_void, "i", false)                                         \
	X(DISCARD, "discard", ACTION, type_void, "i", false)                                       \
	X(SPECULATE, "speculate", ACTION, type_void, "i", false)                                   \
	X(FREOPEN, "freopen", ACTION, type_void, "*", false)                                       \
	X(FTRUNCATE, "ftruncate", ACTION, type_void, "", false)                                    \
	X(RAISE, "raise", ACTION, type_void, "i", false)                                           \
	X(SETOPT, "setopt", ACTION, type_void, "s|s", false)                                       \
	X(STOP, "stop", ACTION, type_void, "", false)                                              \
	X(SYSTEM, "system", ACTION, type_void, "*", false)                                         \
	X(EXIT, "exit", ACTION, type_void, "i", false)                                             \
	X(CLEAR, "clear", ACTION, type_void, "*", false)                                           \
	X(DENORMALIZE, "denormalize", ACTION, type_void, "*", false)                               \
	X(NORMALIZE, "normalize", ACTION, type_void, "*", false)                                   \
	X(TRUNC, "trunc", ACTION, type_void, "*", false)                                           \
	X(PRINT, "print", ACTION, type_void, "*", true)                                            \
	X(PRINTA, "printa", ACTION, type_void, "*", false)                                         \
	X(PRINTF, "printf", ACTION, type_void, "*", false)                                         \
	X(TRACE, "trace", ACTION, type_void, "*", false)                                           \
	X(TRACEMEM, "tracemem", ACTION, type_void, "mn|z", true)                                   \
	X(USTACK, "ustack", FRAMES, type_stack, "|ii", true)                                       \
	X(JSTACK, "jstack", FRAMES, type_stack, "|ii", true)                                       \
	X(UADDR, "uaddr", FRAMES, type_uaddr, "a", false)                                          \
	X(UFUNC, "ufunc", FRAMES, type_usym, "a", false)                                           \
	X(USYM, "usym", FRAMES, type_usym, "a", false)                                             \
	X(UMOD, "umod", FRAMES, type_umod, "a", false)                                             \
	X(AVG, "avg", AGGREGATING, type_void, "l", false)                                          \
	X(COUNT, "count", AGGREGATING, type_void, "", false)                                       \
	X(LLQUANTIZE, "llquantize", AGGREGATING, type_void, "lllll|l", false)                      \
	X(LQUANTIZE, "lquantize", AGGREGATING, type_void, "lll|ll", false)                         \
	X(MAX, "max", AGGREGATING, type_void, "l", false)                                          \
	X(MIN, "min", AGGREGATING, type_void, "l", false)                                          \
	X(QUANTIZE, "quantize", AGGREGATING, type_void, "l|l", false)                              \
	X(STDDEV, "stddev", AGGREGATING, type_void, "l", false)                                    \
	X(SUM, "sum", AGGREGATING, type_void, "l", false)

enum routine_id {
#define X(id, ...) ROUTINE_##id,
	ROUTINES(X) RUNTIME_SUBROUTINES(X)
#undef X
};

struct routine {
	enum routine_id id;
	enum routine_class class;
	const char *name;
	const struct type *result;
	const char *parameters;
	bool reads_memory, takes_scratch, is_internal, is_unreserved;
};

/* NULL for an unknown name, and for utag, which a script may take for itself. */
const struct builtin *builtin_find(const char *name);
const struct routine *routine_find(const char *name);
/* Walk the tables: NULL past the end. A routine's index is its id. */
const struct builtin *builtin_at(size_t index);
const struct routine *routine_at(size_t index);
/* The letter for that argument, or '\0' just past the last. */
char routine_parameter(const struct routine *routine, size_t index);

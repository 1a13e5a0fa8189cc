/* The D subroutines that are one call of the runtime. The checker and the code generator both work
 * from a row, and the function is the row's name with rt_ before it.
 *
 * X(ID, name, result, parameters, traits); lang/builtin.h explains the parameters. A function that
 * yields an integer cannot fault. Any other yields 0 after a fault, and a void one otherwise 1. */
#pragma once

#include <stdint.h>

/* Stands for each optional argument that the script leaves out. */
#define ARGUMENT_ABSENT INT64_MIN

enum routine_trait {
	READS_MEMORY = 1,  /* the target's */
	TAKES_SCRATCH = 2, /* (S) in abi/runtime.h */
};

#define RUNTIME_SUBROUTINES(X)                                                                     \
	X(ALLOCA, alloca, type_void_pointer, "z", TAKES_SCRATCH)                                   \
	X(BASENAME, basename, type_string, "s", 0)                                                 \
	X(COPYIN, copyin, type_void_pointer, "az", READS_MEMORY | TAKES_SCRATCH)                   \
	X(COPYINSTR, copyinstr, type_string, "a|z", READS_MEMORY)                                  \
	X(COPYINTO, copyinto, type_void, "azp", READS_MEMORY)                                      \
	X(COPYOUT, copyout, type_void, "paz", 0)                                                   \
	X(COPYOUTSTR, copyoutstr, type_void, "saz", 0)                                             \
	X(SPECULATION, speculation, type_int, "", 0)                                               \
	X(DIRNAME, dirname, type_string, "s", 0)                                                   \
	X(FACT, __fact, type_int64, "il", 0)                                                       \
	X(FACT_TEXT, __fact_text, type_string, "il", 0)                                            \
	X(PROGENYOF, progenyof, type_int, "i", 0)                                                  \
	X(UREGS, __uregs, type_uint64, "i", 0)                                                     \
	X(STRJOIN, strjoin, type_string, "ss", 0)

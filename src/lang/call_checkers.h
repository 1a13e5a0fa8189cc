/* The routines whose calls have rules that a row cannot state. Private to src/lang. */
#pragma once

#include "lang/check.h"

/* Takes the place of check_plain_call, which it may use. */
typedef const struct node *call_checker(struct compiler *compiler, const struct routine *routine,
                                        const struct syntax *call);

/* X(ID of the routine, its call_checker). */
#define CALL_CHECKERS(X)                                                                           \
	X(ALLOCA, check_allocation)                                                                \
	X(BCOPY, check_bcopy)                                                                      \
	X(COPYIN, check_allocation)                                                                \
	X(INET_NTOA6, check_inet_ntoa6)                                                            \
	X(CLEAR, check_clear)                                                                      \
	X(DENORMALIZE, check_denormalize)                                                          \
	X(NORMALIZE, check_normalize)                                                              \
	X(TRUNC, check_trunc)                                                                      \
	X(FREOPEN, check_freopen)                                                                  \
	X(SYSTEM, check_printf)                                                                    \
	X(PRINTA, check_printa)                                                                    \
	X(PRINTF, check_printf)                                                                    \
	X(PRINT, check_print)                                                                      \
	X(USTACK, check_stack)                                                                     \
	X(JSTACK, check_stack)                                                                     \
	X(TRACE, check_trace)

#define X(id, checker) call_checker checker;
CALL_CHECKERS(X)
#undef X

/* What args[n] is. Private to src/lang. */
#pragma once

#include "lang/check.h"

/* At one probe, or at all of a clause's. */
struct argument {
	enum argument_type type;
	unsigned source;                   /* it is made from this argN */
	const struct type *passed, *shown; /* ARGUMENT_DECLARED */
	bool is_noted;                     /* the types are a program's, rather than the script's */
	bool is_undeclared;                /* of a static probe, for want of a declaration */
};

/* `element` is the args[n]. A clause is compiled once, so all of its probes must agree. */
struct argument clause_argument(struct compiler *compiler, const struct syntax *element,
                                int64_t index);

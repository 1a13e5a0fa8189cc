/* What args[n] is. Private to src/lang. */
#pragma once

#include "lang/check.h"

/* At one probe, or at all of a clause's. */
struct argument {
	enum argument_type type;
	unsigned source;                   /* it is made from this argN */
	const struct type *passed, *shown; /* ARGUMENT_DECLARED */
	bool is_noted;                     /* the types are a program's, rather than the script's */
	bool is_guessed;    /* from the operand, since D does not know the declared type */
	bool is_undeclared; /* of a static probe, for want of a declaration */
};

/* `element` is the args[n]. A clause is compiled once, so all of its probes must agree. */
struct argument clause_argument(struct compiler *compiler, const struct syntax *element,
                                int64_t index);

/* What a description's clause was compiled for. */
struct argument_uses {
	struct argument at[PROBE_ARGS_MAX]; /* ARGUMENT_NONE for one that is not read */
};

/* NULL if its clause does not read args[]. */
struct argument_uses *argument_uses_of(const struct compiler *compiler,
                                       const struct probe_description *description);
/* What a module says of its argN, and of its args[n]. The first needs a declaration. */
struct argument noted_parameter(const struct static_probe *probe, unsigned index);
struct argument noted_argument(const struct static_probe *probe, unsigned index);
bool argument_is_translated(struct argument argument);

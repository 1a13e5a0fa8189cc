/* A checked program, laid out once: where its variables lie, and what its records and keys hold.
 * Any list of its clauses can then be lowered to a function. */
#pragma once

#include "abi/area.h"
#include "ir/ir.h"
#include "lang/tree.h"

struct ir_program;

/* Borrows `source`. Fails, as error_at does, if the program is beyond a limit of the area. */
int ir_program_create(const struct program *source, struct ir_program **out, struct error *err);
void ir_program_destroy(struct ir_program *program);

/* For src/area and src/consume. It lives as long as `program`. */
const struct program_desc *ir_program_desc(const struct ir_program *program);
/* Bit n is set if the clause reads argument n. */
uint32_t ir_clause_arguments(const struct ir_program *program, uint32_t clause);
/* A slot in IR_THREAD that lowered code leaves to the code generator. */
int32_t ir_spare_slot(const struct ir_program *program);

/* A zeroed one says that context.args[n] is the argument's value. */
struct argument_form {
	uint8_t size; /* 1, 2, 4 or 8: context.args[n] is the address of such an integer instead */
	bool is_signed;
};

struct clause_list {
	const uint32_t *clauses;
	size_t count;
};

struct ir_firing {
	struct clause_list list;
	struct argument_form forms[PROBE_ARGS_MAX];
	struct clause_list on_error;
};

/* Each fills a zeroed function. This one runs the clauses; a fault calls IR_ROUTINE_ON_ERROR, if
 * there are clauses for that. */
void ir_lower_firing(const struct ir_program *program, const struct ir_firing *firing,
                     struct ir_function *function);
/* IR_ROUTINE_ON_ERROR: reports the fault of the clause that it is passed, and fires ERROR. */
void ir_lower_on_error(const struct ir_program *program, struct clause_list on_error,
                       struct ir_function *function);
/* Only tests the predicates, and makes a rare call to IR_ROUTINE_GUARDED, the whole firing, if one
 * holds. Returns false if a clause has none, or one that cannot be tested twice for free. */
bool ir_lower_guard(const struct ir_program *program, const struct ir_firing *firing,
                    struct ir_function *function);

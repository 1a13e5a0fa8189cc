/* What the files that lower a tree share. A scalar is lowered to its value, wrapped to its type,
 * a string to the address of a struct string in private memory, and a composite to a D pointer to
 * its bytes. */
#pragma once

#include "abi/runtime.h"
#include "ir/layout.h"

struct lowering {
	const struct ir_program *program;
	struct ir_function *function;
	const struct argument_form *forms;
	enum ir_routine fault_handler;

	uint32_t exit_label;    /* behind the last clause */
	uint32_t fault_label;   /* of the clause */
	struct ir_place record; /* the next word of the block's record */
	uint32_t clause_index;

	/* Of the statement. */
	bool makes_strings;
	bool copies_local_strings; /* since it may change one while it still needs the old text */
};

/* lower.c */
struct ir_value lower_call(struct lowering *lowering, enum ir_routine routine,
                           const struct ir_value operands[IR_OPERANDS_MAX]);
/* For a routine that yields 0 after a fault. */
struct ir_value lower_checked_call(struct lowering *lowering, enum ir_routine routine,
                                   const struct ir_value operands[IR_OPERANDS_MAX]);
/* For one that yields a temporary string as well. */
struct ir_value lower_string_call(struct lowering *lowering, enum ir_routine routine,
                                  const struct ir_value operands[IR_OPERANDS_MAX]);
#define OPERANDS(...) ((const struct ir_value[IR_OPERANDS_MAX]){ __VA_ARGS__ })
#define NO_OPERANDS OPERANDS({ IR_ABSENT, 0 })
/* Faults, with `value` as the detail, unless it stands in `relation` to `bound`. */
void lower_require(struct lowering *lowering, struct ir_value value, enum ir_relation relation,
                   int64_t bound, enum fault fault);

/* Each statement stands between these two. */
size_t lower_statement_begin(struct lowering *lowering, const struct node *node);
void lower_statement_end(struct lowering *lowering, size_t beginning);
/* lower_condition, for a condition that is a statement of its own. */
void lower_predicate(struct lowering *lowering, const struct node *predicate, bool wanted,
                     uint32_t label);
/* Skips the rest of the firing if exit() has ended it. */
void lower_leave_after_exit(struct lowering *lowering);

/* block.c */
void lower_body(struct lowering *lowering, const struct clause *clause);

/* expression.c. A void expression yields an absent value. */
struct ir_value lower_expression(struct lowering *lowering, const struct node *node);
/* Goes to `label` if the scalar's truth is `wanted`. */
void lower_condition(struct lowering *lowering, const struct node *node, bool wanted,
                     uint32_t label);
struct ir_value lower_wrap(struct lowering *lowering, struct ir_value value,
                           const struct type *type);
struct ir_value lower_arithmetic(struct lowering *lowering, enum operator_id op,
                                 const struct type *type, struct ir_value left,
                                 struct ir_value right);

/* variable.c */
struct ir_place lower_variable_place(struct lowering *lowering, const struct variable *variable);
/* Makes a this-> variable 0 or "". */
void lower_clear_local(struct lowering *lowering, const struct variable *variable);
struct ir_value lower_null_string(struct lowering *lowering);
/* Faults if it is the null string, as a load from that `offset` would. */
void lower_require_text(struct lowering *lowering, struct ir_value string, struct ir_value offset);

/* storage.c. Follows a D pointer. */
struct ir_value lower_fetch(struct lowering *lowering, struct ir_value pointer, unsigned size,
                            bool is_signed);

/* place.c */
struct ir_value lower_address(struct lowering *lowering, const struct node *node);
struct ir_value lower_record(struct lowering *lowering, const struct node *node);
struct ir_value lower_read(struct lowering *lowering, const struct node *node);
struct ir_value lower_assign(struct lowering *lowering, const struct node *node);
struct ir_value lower_update(struct lowering *lowering, const struct node *node);

/* builtin.c */
struct ir_value lower_builtin(struct lowering *lowering, const struct builtin *builtin);

/* subroutine.c */
struct ir_value lower_subroutine(struct lowering *lowering, const struct node *node);

/* tuple.c: values as they lie in records and keys. */
struct item {
	struct ir_value value;
	bool is_string;
	uint32_t byte_count; /* of a composite */
	/* The call for a stack or a symbol, whose operand is `value`. */
	const struct node *frames;
};

static inline bool item_is_word(struct item item)
{
	return !item.is_string && !item.byte_count && !item.frames;
}

struct key {
	struct ir_value start, end;
};

struct item lower_item(struct lowering *lowering, const struct node *node);
/* For the consumer, which takes the probe's id for any of its names. */
struct item lower_reported_item(struct lowering *lowering, const struct node *node);
void lower_put(struct lowering *lowering, struct ir_place *cursor, struct item item);
/* All keys are built in one place, so this is good until the next expression is evaluated. */
struct key lower_key(struct lowering *lowering, const struct item *items, size_t count);
void lower_action(struct lowering *lowering, const struct node *node);

/* lookup.c. The row to update, which is good until the next lookup. */
struct ir_place lower_row_lookup(struct lowering *lowering, uint32_t selector,
                                 const struct item *keys, size_t count);
/* If the statement's one key is a string that may as well be copied in after its other operands
 * are evaluated, the pointer to that. Otherwise NULL. */
const struct node *copied_key_pointer(const struct lowering *lowering, const struct node *statement,
                                      size_t key_count);
struct ir_place lower_copied_lookup(struct lowering *lowering, uint32_t selector,
                                    struct ir_value pointer);

/* aggregate.c */
void lower_aggregate(struct lowering *lowering, const struct node *node);

/* A small machine-free IR. D has no loops, so a function is one list of instructions whose
 * branches all go forward. Every temporary holds 64 bits, and may be set more than once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/subroutines.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#define IR_OPERANDS_MAX 6

enum ir_trait {
	IR_YIELDS = 1,       /* sets `result` */
	IR_PURE = 2,         /* can be dropped when its result is unused */
	IR_ARITHMETIC = 4,   /* its result depends on its operands alone */
	IR_COMMUTES = 8,     /* its two operands can be swapped */
	IR_USES_PLACE = 16,  /* has a `place` */
	IR_WRITES = 32,      /* changes `size` bytes at `place` */
	IR_GOES_TO = 64,     /* may go to `label` */
	IR_NEVER_NEXT = 128, /* never goes on to the next instruction */
};

#define IR_FORMULA (IR_YIELDS | IR_PURE | IR_ARITHMETIC)

/* Name, number of operands, traits. Shifts take their count modulo 64. No division is by zero,
 * and the lowest number divided by -1 wraps. */
#define IR_OPS(X)                                                                                  \
	X(MOVE, 1, IR_FORMULA)                                                                     \
	X(ADD, 2, IR_FORMULA | IR_COMMUTES)                                                        \
	X(SUB, 2, IR_FORMULA)                                                                      \
	X(MUL, 2, IR_FORMULA | IR_COMMUTES)                                                        \
	X(AND, 2, IR_FORMULA | IR_COMMUTES)                                                        \
	X(OR, 2, IR_FORMULA | IR_COMMUTES)                                                         \
	X(XOR, 2, IR_FORMULA | IR_COMMUTES)                                                        \
	X(SHIFT_LEFT, 2, IR_FORMULA)                                                               \
	X(SHIFT_RIGHT, 2, IR_FORMULA) /* by `is_signed`, as are the next three */                  \
	X(DIVIDE, 2, IR_FORMULA)                                                                   \
	X(REMAINDER, 2, IR_FORMULA)                                                                \
	X(EXTEND, 1, IR_FORMULA)             /* the low `size` bytes */                            \
	X(HIGHEST_BIT, 1, IR_FORMULA)        /* its number, in a value other than 0 */             \
	X(COMPARE, 2, IR_FORMULA)            /* 1 if `relation` holds, else 0 */                   \
	X(PARAMETER, 0, IR_YIELDS | IR_PURE) /* the caller's first operand; must come first */     \
	X(CLOCK, 0, IR_YIELDS) /* the CPU's counter as a time, later than the thread's last */     \
	X(ADDRESS, 0, IR_YIELDS | IR_PURE | IR_USES_PLACE)                                         \
	X(LOAD, 0, IR_YIELDS | IR_PURE | IR_USES_PLACE)                                            \
	X(STORE, 1, IR_USES_PLACE | IR_WRITES)                                                     \
	X(ADD_TO, 1, IR_USES_PLACE | IR_WRITES)                                                    \
	X(FETCH_ADD, 1, IR_YIELDS | IR_USES_PLACE | IR_WRITES) /* atomic; yields the old value */  \
	X(CALL, IR_OPERANDS_MAX, IR_YIELDS)                                                        \
	X(LABEL, 0, 0)                                                                             \
	X(BRANCH, 2, IR_GOES_TO) /* if `relation` holds */                                         \
	X(JUMP, 0, IR_GOES_TO | IR_NEVER_NEXT)                                                     \
	X(RETURN, 0, IR_NEVER_NEXT)                                                                \
	X(NOTHING, 0, 0)

enum ir_op {
#define X(name, operands, traits) IR_##name,
	IR_OPS(X)
#undef X
};

/* The entry points of abi/runtime.h, without their prefix. */
#define IR_RUNTIME_ROUTINES(X)                                                                     \
	RUNTIME_SUBROUTINES(X)                                                                     \
	X(TIMESTAMP, timestamp)                                                                    \
	X(WALLTIMESTAMP, walltimestamp)                                                            \
	X(VTIMESTAMP, vtimestamp)                                                                  \
	X(UCALLER, ucaller)                                                                        \
	X(WALKED_UCALLER, walked_ucaller)                                                          \
	X(USTACKDEPTH, ustackdepth)                                                                \
	X(UTAG, utag)                                                                              \
	X(CPU, cpu)                                                                                \
	X(FAULT, fault)                                                                            \
	X(ERROR_ENTER, error_enter)                                                                \
	X(ERROR_LEAVE, error_leave)                                                                \
	X(RECORD_BEGIN, record_begin)                                                              \
	X(RECORD_COMMIT, record_commit)                                                            \
	X(PUT_STRING, put_string)                                                                  \
	X(PUT_BYTES, put_bytes)                                                                    \
	X(PUT_USTACK, put_ustack)                                                                  \
	X(PUT_JSTACK, put_jstack)                                                                  \
	X(PUT_SYMBOL, put_symbol)                                                                  \
	X(EXIT, exit)                                                                              \
	X(HAS_EXITED, has_exited)                                                                  \
	X(RAISE, raise)                                                                            \
	X(SPECULATION_TOKEN, speculation_token)                                                    \
	X(SPECULATION_END, speculation_end)                                                        \
	X(SPECULATION_REPORT, speculation_report)                                                  \
	X(AGGREGATE, aggregate)                                                                    \
	X(AGGREGATE_WORD, aggregate_word)                                                          \
	X(AGGREGATE_STRING, aggregate_string)                                                      \
	X(AGGREGATE_COPIED, aggregate_copied)                                                      \
	X(STDDEV, stddev)                                                                          \
	X(ARRAY_LOAD, array_load)                                                                  \
	X(ARRAY_STORE, array_store)                                                                \
	X(ARRAY_ADD, array_add)                                                                    \
	X(ARRAY_LOAD_STRING, array_load_string)                                                    \
	X(ARRAY_STORE_STRING, array_store_string)                                                  \
	X(ARRAY_CHANGE, array_change)                                                              \
	X(ARRAY_COPY_OUT, array_copy_out)                                                          \
	X(ARRAY_COPY_IN, array_copy_in)                                                            \
	X(COPY, copy)                                                                              \
	X(STORE_TEXT, store_text)                                                                  \
	X(STRING_LOAD, string_load)                                                                \
	X(STRING_COMPARE, string_compare)                                                          \
	X(STRING_ADDRESS, string_address)                                                          \
	X(STRING_WITH, string_with)                                                                \
	X(PROBE_PART, probe_part)                                                                  \
	X(STORE, store)                                                                            \
	X(LOAD, load)

enum ir_routine {
	/* Generated functions: see ir/program.h. */
	IR_ROUTINE_ON_ERROR,
	IR_ROUTINE_GUARDED,
#define X(id, ...) IR_ROUTINE_##id,
	IR_RUNTIME_ROUTINES(X)
#undef X
	IR_ROUTINE_COUNT
};

/* Flipping the low bit negates one. The last four are unsigned. */
enum ir_relation {
	IR_EQUAL,
	IR_UNEQUAL,
	IR_LESS,
	IR_NOT_LESS,
	IR_GREATER,
	IR_NOT_GREATER,
	IR_BELOW,
	IR_NOT_BELOW,
	IR_ABOVE,
	IR_NOT_ABOVE,
};

enum ir_space {
	IR_THREAD,  /* from the start of the thread's lane; its context lies below 0 */
	IR_POINTER, /* from address 0; `base` never comes from a script or a target unchecked */
	IR_LITERAL, /* from the start of the function's literals; has no `base` */
};

enum ir_value_kind {
	IR_ABSENT,
	IR_CONSTANT,
	IR_TEMP,
	/* The 8 bytes at `number` in IR_THREAD. Only the last pass makes these. */
	IR_SLOT,
};

struct ir_value {
	enum ir_value_kind kind;
	int64_t number;
};

struct ir_place {
	enum ir_space space;
	struct ir_value base; /* added to `offset`, unless absent */
	int32_t offset;
};

struct ir_instruction {
	enum ir_op op;
	struct ir_value result; /* a call may have none */
	struct ir_value operands[IR_OPERANDS_MAX];
	struct ir_place place;
	uint8_t size;
	bool is_signed;
	enum ir_relation relation;
	uint32_t label;
	bool is_rare; /* of a label: the code from here to the next label seldom runs */
	enum ir_routine routine;
};

struct ir_function {
	VEC(struct ir_instruction) code;
	uint32_t temp_count, label_count;
	struct buffer literals;
};

void ir_function_deinit(struct ir_function *function);

bool ir_has(enum ir_op op, enum ir_trait trait);
/* Points `uses` at each value that the instruction reads, and returns how many there are. */
size_t ir_uses(struct ir_instruction *instruction, struct ir_value *uses[IR_OPERANDS_MAX + 1]);
/* The relation that holds with the operands swapped. */
enum ir_relation ir_mirror(enum ir_relation relation);
bool ir_holds(enum ir_relation relation, int64_t left, int64_t right);
/* What an IR_ARITHMETIC instruction yields for these operands. */
int64_t ir_evaluate(const struct ir_instruction *instruction, int64_t left, int64_t right);

/* Fails unless the operands fit the ops, branches go forward to labels, and every path sets a
 * temporary before it reads it, and returns. */
int ir_check(const struct ir_function *function, struct error *err);
void ir_dump(const struct ir_function *function, struct buffer *out);

static inline struct ir_value ir_constant(int64_t number)
{
	return (struct ir_value){ IR_CONSTANT, number };
}

static inline bool ir_same(struct ir_value left, struct ir_value right)
{
	return left.kind == right.kind && left.number == right.number;
}

static inline struct ir_place ir_thread(int32_t offset)
{
	return (struct ir_place){ .space = IR_THREAD, .offset = offset };
}

static inline struct ir_place ir_pointed(struct ir_value pointer, int32_t offset)
{
	return (struct ir_place){ IR_POINTER, pointer, offset };
}

static inline struct ir_place ir_further(struct ir_place place, int32_t distance)
{
	place.offset += distance;
	return place;
}

/* Each of these appends to a function. */
struct ir_value ir_new_temp(struct ir_function *function);
uint32_t ir_new_label(struct ir_function *function);
/* Gives an IR_YIELDS instruction a new result unless it has one, and returns the result. */
struct ir_value ir_add(struct ir_function *function, struct ir_instruction instruction);
void ir_move(struct ir_function *function, struct ir_value to, struct ir_value from);
struct ir_value ir_binary(struct ir_function *function, enum ir_op op, struct ir_value left,
                          struct ir_value right);
struct ir_value ir_extend(struct ir_function *function, struct ir_value value, unsigned size,
                          bool is_signed);
struct ir_value ir_compare(struct ir_function *function, enum ir_relation relation,
                           struct ir_value left, struct ir_value right);
struct ir_value ir_address(struct ir_function *function, struct ir_place place);
struct ir_value ir_load(struct ir_function *function, struct ir_place place, unsigned size,
                        bool is_signed);
void ir_store(struct ir_function *function, struct ir_place place, unsigned size,
              struct ir_value value);
/* To a 64-bit number. */
void ir_add_to(struct ir_function *function, struct ir_place place, struct ir_value amount);
void ir_label(struct ir_function *function, uint32_t label);
void ir_rare_label(struct ir_function *function, uint32_t label);
void ir_branch(struct ir_function *function, enum ir_relation relation, struct ir_value left,
               struct ir_value right, uint32_t label);
void ir_jump(struct ir_function *function, uint32_t label);
/* Aligned to 8, and padded with at least one zero to a multiple of 8. */
struct ir_place ir_literal(struct ir_function *function, const void *bytes, size_t size);

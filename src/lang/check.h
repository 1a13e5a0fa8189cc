/* The checker: builds the checked tree from the syntax tree. Private to src/lang. */
#pragma once

#include "abi/format.h"
#include "lang/compiler.h"
#include "lang/syntax.h"

/* node.c: constructors. They fold constants, and know nothing of what D permits. */

struct node *node_create(struct compiler *compiler, enum node_kind kind, const struct type *type,
                         struct position position, const struct node *const *operands,
                         size_t count);
#define node_of(compiler, kind, type, position, ...)                                               \
	node_create(compiler, kind, type, position, (const struct node *[]){ __VA_ARGS__ },        \
	            sizeof((const struct node *[]){ __VA_ARGS__ }) / sizeof(const struct node *))
const struct node *node_integer(struct compiler *compiler, const struct type *type, uint64_t value,
                                struct position position);
const struct node *node_string(struct compiler *compiler, const char *text,
                               struct position position);
/* From a scalar, a string or an array to a scalar or a string, as a cast does it. */
const struct node *node_cast(struct compiler *compiler, const struct node *value,
                             const struct type *type);
/* The same, except that 0 becomes the null string, or a struct of zeros. */
const struct node *node_convert(struct compiler *compiler, const struct node *value,
                                const struct type *type);
/* Converts both operands to `type`, but for a shift's count. */
const struct node *node_binary(struct compiler *compiler, enum operator_id op,
                               const struct type *type, const struct node *left,
                               const struct node *right, struct position position);
const struct node *node_compare(struct compiler *compiler, enum operator_id op,
                                const struct type *type, const struct node *left,
                                const struct node *right, struct position position);
const struct node *node_logical(struct compiler *compiler, enum operator_id op,
                                const struct node *left, const struct node *right,
                                struct position position);
void reject_zero_divisor(struct compiler *compiler, enum operator_id op, const struct node *divisor,
                         struct position position);
bool node_is_null(const struct node *node);
/* A call of an action or for frames, or an update of an aggregation. */
bool node_is_action(const struct node *node);

static inline bool operator_is_shift(enum operator_id op)
{
	return op == OPERATOR_SHIFT_LEFT || op == OPERATOR_SHIFT_RIGHT;
}

/* A scalar or a string. */
static inline bool type_is_value(const struct type *type)
{
	return type_is_scalar(type) || type_is_string(type);
}

/* What can be stored, recorded or used as a key. */
static inline bool type_is_storable(const struct type *type)
{
	return type_is_value(type) || type_is_composite(type);
}

/* What can be traced, or be a key of an aggregation. */
static inline bool type_is_recordable(const struct type *type)
{
	return type_is_storable(type) || type_has_frames(type);
}

/* An array of plain char, which counts as a string where no type is called for. */
static inline bool type_is_text_array(const struct type *type)
{
	return type_is_char_array(type) && type->element->is_signed;
}

/* node_place.c */

/* Zeros, but for those members. Their values are converted already. */
const struct node *node_record(struct compiler *compiler, const struct type *type,
                               const struct member *members, const struct node *const *values,
                               size_t count, struct position position);
const struct node *node_member(struct compiler *compiler, const struct node *record,
                               const struct member *member, struct position position);
/* Of a member, an element, what a pointer points to, or any composite. */
const struct node *node_address(struct compiler *compiler, const struct node *value);
/* An array becomes a pointer to its first element; any other value stays as it is. */
const struct node *node_decay(struct compiler *compiler, const struct node *value);
/* The string in an array, which need not have a NUL. It can be assigned to if the array can. */
const struct node *node_array_text(struct compiler *compiler, const struct node *array);
/* An array of plain char becomes a string, and another decays. */
const struct node *node_settle(struct compiler *compiler, const struct node *value);
/* What a member, an element or a character is part of; any other node itself. */
const struct node *node_holder(const struct node *node);
bool node_is_bit_field(const struct node *node);
/* Whether an array's length says nothing about its end. */
bool node_is_open_array(const struct node *array);

/* check_builtin.c */

/* What args[n] or uregs[n] stands for; any other expression is returned as it is. */
const struct syntax *expand_builtin_element(struct compiler *compiler, const struct syntax *syntax);
/* Each fails for the names that it knows. A script may declare a kernel's name for itself. */
void refuse_whole_array(struct compiler *compiler, const struct syntax *name);
/* For a `.`, `->` or `*` on an args[n] that is an integer only for want of a declaration. */
void refuse_undeclared_pointer(struct compiler *compiler, const struct syntax *selector);
void refuse_kernel_variable(struct compiler *compiler, const struct syntax *name);
void note_builtin_usage(struct usage *usage, const struct node *node);

/* declared_probe.c */

typedef VEC(const struct declared_probe *) probe_list;

probe_list declared_probes_matching(struct compiler *compiler,
                                    const struct probe_description *description);

/* check_clause.c */

void check_program(struct compiler *compiler);

/* check_expression.c */

const struct node *check_expression(struct compiler *compiler, const struct syntax *syntax);
/* Checks the operands from `first` on. */
const struct node **check_operands(struct compiler *compiler, const struct syntax *syntax,
                                   size_t first);
/* Checks an expression whose value is not used. */
const struct node *check_effect(struct compiler *compiler, const struct syntax *syntax);

/* check_place.c */

const struct node *check_dereference(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_index(struct compiler *compiler, const struct syntax *syntax);
/* The member of a complete struct or union that `syntax` names. */
struct member resolve_member(struct compiler *compiler, const struct type *type,
                             const struct syntax *syntax);
const struct node *check_member(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_address(struct compiler *compiler, const struct syntax *syntax);

/* check_inline.c, check_translator.c */

/* Whether `name` is a type, an enum constant, an inline or a parameter, and so no variable. */
bool names_declared(struct compiler *compiler, const struct syntax *name);
/* Whether `syntax` is such a name, an element of an inline or a member of a translation. */
bool is_declared_value(struct compiler *compiler, const struct syntax *syntax);
/* The node for a use of such a name or for a part of a translation; NULL for other syntax. */
const struct node *check_declared(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_xlate(struct compiler *compiler, const struct syntax *syntax);
/* Checks an expression in a declaration, while the parser is still at work. */
const struct node *check_constant(struct compiler *compiler, const struct syntax *syntax);
/* Finds the errors in the inlines and translators that no clause has used. */
void check_unused_templates(struct compiler *compiler);

/* check_operator.c */

bool is_assignable(const struct type *type, const struct node *value);
const struct node *check_arithmetic_prefix(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_binary(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_conditional(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_assignment(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_increment(struct compiler *compiler, const struct syntax *syntax);
/* The distance in bytes of `count` elements from a pointer of type `pointer`. */
const struct node *pointer_offset(struct compiler *compiler, const struct type *pointer,
                                  const struct node *count);

/* check_variable.c */

/* Whether any clause or inline changes a global of that name. It looks only at the syntax. */
bool script_assigns(const struct compiler *compiler, const char *name);
/* Whether `syntax` is `name[keys]`, and the name is not that of a string or a pointer. */
bool names_element(struct compiler *compiler, const struct syntax *syntax);
/* Checks a name, or an element. A variable that does not exist is made with `new_type`; if that
 * is NULL, it is an error. */
const struct node *check_name(struct compiler *compiler, const struct syntax *syntax,
                              const struct type *new_type);
/* Whether `syntax` is `@name` or `@name[keys]`. */
bool names_aggregation(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_aggregation(struct compiler *compiler, const struct syntax *syntax);
const struct node *check_aggregate(struct compiler *compiler, const struct syntax *assignment);

/* check_aggregate.c */

struct aggregating_call {
	const struct node **arguments; /* without the constants that make up `scale` */
	size_t count;
	struct bucket_scale scale;
};

struct aggregating_call check_aggregating_call(struct compiler *compiler,
                                               const struct routine *function,
                                               const struct syntax *call);
_Noreturn void fail_undefined_aggregation(struct compiler *compiler, const struct syntax *name);
void check_same_scale(struct compiler *compiler, const struct aggregation *earlier,
                      const struct bucket_scale *scale, struct position position);

/* check_call.c */

const struct routine *resolve_routine(struct compiler *compiler, const struct syntax *call);
/* One node for each operand of `call`, converted as the routine's row says. */
const struct node **check_arguments(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call);
/* The same for arguments that are checked already, and right in number. */
void convert_arguments(struct compiler *compiler, const struct routine *routine,
                       const struct syntax *call, const struct node **arguments);
void check_argument_count(struct compiler *compiler, const struct syntax *call, size_t least,
                          size_t most);
struct node *node_call(struct compiler *compiler, const struct routine *routine,
                       struct position position, const struct node *const *arguments, size_t count);
/* By the routine's row alone. */
const struct node *check_plain_call(struct compiler *compiler, const struct routine *routine,
                                    const struct syntax *call);
const struct node *check_call(struct compiler *compiler, const struct syntax *call);
_Noreturn void fail_argument(struct compiler *compiler, const struct syntax *call, size_t index,
                             const char *tag, const char *wanted, const struct type *found);

/* check_stack.c */

/* That argument must be a constant: positive if it is the first, and otherwise not negative. */
void require_size(struct compiler *compiler, const struct syntax *call,
                  const struct node **arguments, size_t index, const char *tag);
/* Fails if `value` is a stack or a symbol. `use` follows "cannot be". */
void refuse_frames(struct compiler *compiler, const struct node *value, const char *tag,
                   const char *use);

/* refused_routines.c */

/* Returns only if the name is none of them. */
void reject_refused_routine(struct compiler *compiler, const struct syntax *call);

/* format.c, check_format.c */

enum conversion_class {
	CONVERSION_UNKNOWN,
	CONVERSION_INTEGER,
	CONVERSION_SCALAR,
	CONVERSION_STRING,
	CONVERSION_FLOAT,
	CONVERSION_SYMBOL,
	CONVERSION_STACK,
};

enum conversion_class conversion_class(char conversion);
const struct format *format_compile(struct compiler *compiler, const char *text,
                                    struct position position);

/* Checks the constants that lay out a histogram, and the actions that change an aggregation. */
#include <inttypes.h>

#include "base/suggest.h"
#include "lang/call_checkers.h"

#define LEVELS_MAX UINT16_MAX

/* One constant argument of lquantize or llquantize. */
struct constant_rule {
	size_t index;
	const char *name;
	int64_t least, most;
	const char *type_tag, *value_tag, *match_tag;
	size_t field; /* in struct bucket_scale */
};

#define RULE(index, name, least, most, family, part, match, field)                                 \
	{                                                                                          \
		index, name, least, most, family part "TYPE", family part "VAL",                   \
			family "MATCH" match, offsetof(struct bucket_scale, field)                 \
	}

enum {
	LINEAR_BASE,
	LINEAR_LIMIT,
	LINEAR_STEP,
	LINEAR_RULES
};

static const struct constant_rule linear_rules[LINEAR_RULES] = {
	RULE(1, "base", INT32_MIN, INT32_MAX, "D_LQUANT_", "BASE", "BASE", low),
	RULE(2, "limit", INT32_MIN, INT32_MAX, "D_LQUANT_", "LIM", "LIM", high),
	RULE(3, "step", 1, UINT16_MAX, "D_LQUANT_", "STEP", "STEP", step),
};

enum {
	LOG_FACTOR,
	LOG_LOW,
	LOG_HIGH,
	LOG_STEPS,
	LOG_RULES
};

static const struct constant_rule log_rules[LOG_RULES] = {
	RULE(1, "factor", 2, UINT16_MAX, "D_LLQUANT_", "FACTOR", "FACTOR", factor),
	RULE(2, "low magnitude", 0, UINT16_MAX, "D_LLQUANT_", "LMAG", "LMAG", low),
	RULE(3, "high magnitude", 0, UINT16_MAX, "D_LLQUANT_", "HMAG", "HMAG", high),
	RULE(4, "steps", 1, UINT16_MAX, "D_LLQUANT_", "STEP", "STEPS", step),
};

static int32_t read_constant(struct compiler *compiler, const struct syntax *call,
                             const struct node **arguments, const struct constant_rule *rule)
{
	const struct node *node = arguments[rule->index];
	int64_t value = (int64_t)node->value;
	bool is_step = rule->field == offsetof(struct bucket_scale, step);
	if (node->kind != NODE_INTEGER || (is_step && value <= 0))
		fail(compiler, node->position, rule->type_tag,
		     "%s( ) argument #%zu (%s) must be %s integer constant", call->text,
		     rule->index + 1, rule->name, is_step ? "a positive" : "an");
	if (value < rule->least || value > rule->most)
		fail(compiler, node->position, rule->value_tag,
		     "%s( ) argument #%zu (%s) must be from %" PRId64 " to %" PRId64, call->text,
		     rule->index + 1, rule->name, rule->least, rule->most);
	return (int32_t)value;
}

static struct bucket_scale linear_scale(struct compiler *compiler, const struct syntax *call,
                                        const struct node **arguments)
{
	struct bucket_scale scale = { .step = 1 };
	scale.low = read_constant(compiler, call, arguments, &linear_rules[LINEAR_BASE]);
	scale.high = read_constant(compiler, call, arguments, &linear_rules[LINEAR_LIMIT]);
	if (scale.low >= scale.high)
		fail(compiler, call->position, "D_LQUANT_MISMATCH",
		     "lquantize( ) base (%d) must be less than its limit (%d)", scale.low,
		     scale.high);
	if (call->operands.count > linear_rules[LINEAR_STEP].index)
		scale.step = read_constant(compiler, call, arguments, &linear_rules[LINEAR_STEP]);

	int64_t levels = ((int64_t)scale.high - scale.low) / scale.step;
	if (!levels)
		fail(compiler, call->position, "D_LQUANT_STEPLARGE",
		     "lquantize( ) step (%d) is too large: not one fits between base and limit",
		     scale.step);
	if (levels > LEVELS_MAX)
		fail(compiler, call->position, "D_LQUANT_STEPSMALL",
		     "lquantize( ) step (%d) is too small: it makes %" PRId64
		     " buckets, and the most is %d",
		     scale.step, levels, LEVELS_MAX);
	scale.count = levels + 2;
	return scale;
}

static void check_top(struct compiler *compiler, struct position position,
                      const struct bucket_scale *scale)
{
	if (scale->high < scale->low)
		fail(compiler, position, "D_LLQUANT_HMAGVAL",
		     "llquantize( ) high magnitude (%d) may not be less than the low one (%d)",
		     scale->high, scale->low);
	int64_t top = 1;
	for (int32_t i = 0; i <= scale->high; i++)
		if (__builtin_mul_overflow(top, scale->factor, &top))
			fail(compiler, position, "D_LLQUANT_HMAGVAL",
			     "llquantize( ) high magnitude (%d) is too large: with a factor of %d, "
			     "64 bits hold at most %d",
			     scale->high, scale->factor, i - 1);
}

/* On one side of zero. Each magnitude must split into whole buckets of one width. */
static uint32_t count_levels(struct compiler *compiler, struct position position,
                             const struct bucket_scale *scale)
{
	if (scale->step % scale->factor && scale->factor % scale->step)
		fail(compiler, position, "D_LLQUANT_STEPVAL",
		     "llquantize( ) steps (%d) must be a multiple or a divisor of the factor (%d)",
		     scale->step, scale->factor);
	uint32_t levels = 0;
	struct magnitude magnitude = { .end = power_of(scale->factor, scale->low) };
	for (int32_t i = scale->low; i <= scale->high; i++) {
		magnitude = magnitude_from(magnitude.end, scale->factor, scale->step);
		if (magnitude.end > (uint64_t)scale->step && magnitude.end % scale->step)
			fail(compiler, position, "D_LLQUANT_STEPVAL",
			     "llquantize( ) steps (%d) must divide %" PRIu64
			     ", the end of magnitude %d",
			     scale->step, magnitude.end, i);
		levels += magnitude_buckets(magnitude);
	}
	return levels;
}

static struct bucket_scale log_scale(struct compiler *compiler, const struct syntax *call,
                                     const struct node **arguments)
{
	struct bucket_scale scale;
	scale.factor = read_constant(compiler, call, arguments, &log_rules[LOG_FACTOR]);
	scale.low = read_constant(compiler, call, arguments, &log_rules[LOG_LOW]);
	scale.high = read_constant(compiler, call, arguments, &log_rules[LOG_HIGH]);
	scale.step = read_constant(compiler, call, arguments, &log_rules[LOG_STEPS]);
	check_top(compiler, arguments[log_rules[LOG_HIGH].index]->position, &scale);
	struct position steps = arguments[log_rules[LOG_STEPS].index]->position;
	scale.count = 2 * (count_levels(compiler, steps, &scale) + 1) + 1;
	return scale;
}

struct aggregating_call check_aggregating_call(struct compiler *compiler,
                                               const struct routine *function,
                                               const struct syntax *call)
{
	struct aggregating_call result = { .arguments = check_arguments(compiler, function, call),
		                           .count = call->operands.count };
	bool is_linear = function->id == ROUTINE_LQUANTIZE;
	if (!is_linear && function->id != ROUTINE_LLQUANTIZE)
		return result;
	result.scale = (is_linear ? linear_scale : log_scale)(compiler, call, result.arguments);
	size_t weight = 1 + (is_linear ? LINEAR_RULES : LOG_RULES);
	bool has_weight = result.count > weight;
	if (has_weight)
		result.arguments[1] = result.arguments[weight];
	result.count = 1 + has_weight;
	return result;
}

static int32_t value_of(const struct bucket_scale *scale, const struct constant_rule *rule)
{
	return *(const int32_t *)((const char *)scale + rule->field);
}

void check_same_scale(struct compiler *compiler, const struct aggregation *earlier,
                      const struct bucket_scale *scale, struct position position)
{
	bool is_linear = earlier->function->id == ROUTINE_LQUANTIZE;
	const struct constant_rule *rule = is_linear ? linear_rules : log_rules;
	for (int left = is_linear ? LINEAR_RULES : LOG_RULES; left; left--, rule++)
		if (value_of(scale, rule) != value_of(&earlier->scale, rule))
			fail(compiler, position, rule->match_tag,
			     "%s( ) %s of @%s is %d here, but %d on line %u",
			     earlier->function->name, rule->name, earlier->name,
			     value_of(scale, rule), value_of(&earlier->scale, rule),
			     earlier->position.line);
}

void fail_undefined_aggregation(struct compiler *compiler, const struct syntax *name)
{
	struct suggestion suggestion = { .typed = name->text };
	vec_for_each(known, &compiler->aggregations)
		suggestion_offer(&suggestion, (*known)->name);
	fail(compiler, name->position, "D_IDENT_UNDEF",
	     "undefined aggregation: @%s is not assigned before this point%s", name->text,
	     suggestion_hint(&suggestion));
}

/* `number` stands for a second argument that the call lacks, unless it is NULL. */
static const struct node *check_change(struct compiler *compiler, const struct routine *routine,
                                       const struct syntax *call, const char *tag,
                                       const struct node *number)
{
	const struct syntax *subject = call->operands.items[0];
	if (subject->kind != SYNTAX_AGGREGATION)
		fail(compiler, subject->position, tag,
		     "%s( ) argument #1 must be a whole aggregation, such as @name", call->text);
	const struct node *arguments[] = { check_expression(compiler, subject), number };
	if (call->operands.count == 2) {
		number = check_expression(compiler, call->operands.items[1]);
		if (!type_is_integer(number->type))
			fail_argument(compiler, call, 1, "D_PROTO_ARG", "an integer", number->type);
		arguments[1] = node_convert(compiler, number, &type_int64);
	}
	return node_call(compiler, routine, call->position, arguments, arguments[1] ? 2 : 1);
}

const struct node *check_clear(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	check_argument_count(compiler, call, 1, 1);
	return check_change(compiler, routine, call, "D_CLEAR_AGGARG", NULL);
}

const struct node *check_trunc(struct compiler *compiler, const struct routine *routine,
                               const struct syntax *call)
{
	check_argument_count(compiler, call, 1, 2);
	return check_change(compiler, routine, call, "D_TRUNC_AGGARG",
	                    node_integer(compiler, &type_int64, 0, call->position));
}

const struct node *check_normalize(struct compiler *compiler, const struct routine *routine,
                                   const struct syntax *call)
{
	check_argument_count(compiler, call, 2, 2);
	return check_change(compiler, routine, call, "D_NORMALIZE_AGGARG", NULL);
}

const struct node *check_denormalize(struct compiler *compiler, const struct routine *routine,
                                     const struct syntax *call)
{
	check_argument_count(compiler, call, 1, 1);
	return check_change(compiler, routine, call, "D_NORMALIZE_AGGARG",
	                    node_integer(compiler, &type_int64, 1, call->position));
}

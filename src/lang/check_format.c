/* Matches the conversions of a format with printf's arguments, or with printa's keys. */
#include "lang/call_checkers.h"

/* Goes through what a format consumes: `values` for printf, `keys` for printa. */
struct matcher {
	struct compiler *compiler;
	const struct syntax *call;
	const struct node **values;
	const struct signature *keys;
	size_t count, used;
	unsigned conversion_number;
	const struct format_piece *piece;
};

static const struct format *check_format(struct compiler *compiler, const struct syntax *call,
                                         const struct node *first)
{
	const struct syntax *written = call->operands.items[0];
	if (!type_is_string(first->type))
		fail_argument(compiler, call, 0, "D_PROTO_ARG", "string", first->type);
	if (first->kind != NODE_STRING)
		fail_argument(compiler, call, 0, "D_PRINTF_ARG_FMT", "string constant",
		              first->type);
	/* A format is not held in a string at run time, so the string size does not cut it. */
	const char *text = written->kind == SYNTAX_TEXT ? written->text : first->text;
	if (!*text)
		fail(compiler, written->position, "D_PRINTF_FMT_EMPTY",
		     "%s( ) format string is empty", call->text);
	return format_compile(compiler, text, written->position);
}

static const struct type float_bits = { .kind = TYPE_INTEGER,
	                                .name = "float",
	                                .size = sizeof(float) };

/* A probe passes a double as its bits, in an int64_t. Any other integer is surely a mistake. */
static bool holds_float(const struct type *type, const struct node *value)
{
	if (type == &float_bits)
		return true;
	return type_is_integer(type) && type->size == sizeof(double) &&
	       !(value && value->kind == NODE_INTEGER);
}

/* `value` is NULL for a key. */
static bool fits_class(enum conversion_class class, const struct type *type,
                       const struct node *value)
{
	if (class == CONVERSION_STRING)
		return type_is_string(type) || type_is_char_array(type);
	if (class == CONVERSION_FLOAT)
		return holds_float(type, value);
	if (class == CONVERSION_SYMBOL || class == CONVERSION_STACK)
		return type_has_frames(type) &&
		       (type == &type_stack) == (class == CONVERSION_STACK);
	return class == CONVERSION_SCALAR ? type_is_scalar(type) : type_is_integer(type);
}

static const struct node *wide_text(struct compiler *compiler, const struct node *value)
{
	const struct node *pointer = node_decay(compiler, value);
	const struct type *unit = pointer->type->pointee;
	if (!type_is_pointer(pointer->type) || !type_is_integer(unit) || unit->size != FORMAT_WIDE)
		return value;
	const struct node *arguments[] = {
		pointer, node_integer(compiler, &type_size, value->type->length, value->position)
	};
	return node_call(compiler, routine_at(ROUTINE_WCHAR_STRING), value->position, arguments,
	                 value->type->length ? 2 : 1);
}

static const struct node *bits_of(struct compiler *compiler, const struct node *value)
{
	const struct type *type = value->type->size == sizeof(float) ? &float_bits : &type_uint64;
	return node_of(compiler, NODE_DEREFERENCE, type, value->position,
	               node_address(compiler, value));
}

static const struct node *symbol_at(struct compiler *compiler, const struct node *value)
{
	const struct node *address = node_convert(compiler, value, &type_uintptr);
	return node_call(compiler, routine_at(ROUTINE_UADDR), value->position, &address, 1);
}

/* Makes a string, a scalar or a symbol of a value that can stand for one. */
static const struct node *adapt(struct matcher *matcher, enum conversion_class class,
                                const struct node *value)
{
	if (class == CONVERSION_FLOAT && type_is_float(value->type) &&
	    value->type->size <= sizeof(double))
		return bits_of(matcher->compiler, value);
	if (class == CONVERSION_SYMBOL && type_is_scalar(value->type))
		return symbol_at(matcher->compiler, value);
	if (class != CONVERSION_STRING)
		return node_decay(matcher->compiler, value);
	if (type_is_char_pointer(value->type) || type_is_char_array(value->type))
		return node_convert(matcher->compiler, value, &type_string);
	return matcher->piece->size == FORMAT_WIDE ? wide_text(matcher->compiler, value) : value;
}

/* `star` is "*" or ".*" for a width or a precision, and NULL for the value itself. */
static void consume(struct matcher *matcher, const char *star)
{
	static const char *const wanted[] = {
		[CONVERSION_INTEGER] = "an integer",
		[CONVERSION_SCALAR] = "an integer or a pointer",
		[CONVERSION_STRING] = "a string (use copyinstr or stringof)",
		[CONVERSION_FLOAT] = "a float, a double, or a probe's argument that is one",
		[CONVERSION_SYMBOL] = "uaddr( ), usym( ), ufunc( ) or umod( )",
		[CONVERSION_STACK] = "ustack( ) or jstack( )",
	};
	struct compiler *compiler = matcher->compiler;
	const struct syntax *call = matcher->call;
	char letter = matcher->piece->conversion;
	if (matcher->used == matcher->count)
		fail(compiler, call->position, star ? "D_PRINTF_DYN_PROTO" : "D_PRINTF_ARG_PROTO",
		     "%s( ) prototype mismatch: conversion #%u (%%%c) is missing a corresponding "
		     "%s "
		     "%s",
		     call->text, matcher->conversion_number, letter, star ? star : "value",
		     matcher->keys ? "key" : "argument");

	size_t index = matcher->used++;
	enum conversion_class class = star ? CONVERSION_INTEGER : conversion_class(letter);
	const struct node **value = matcher->keys ? NULL : &matcher->values[index];
	if (value)
		*value = adapt(matcher, class, *value);
	const struct type *type = value ? (*value)->type : matcher->keys->types[index];
	if (!fits_class(class, type, value ? *value : NULL))
		fail(compiler, value ? (*value)->position : call->position,
		     star ? "D_PRINTF_DYN_TYPE" : "D_PRINTF_ARG_TYPE",
		     "%s( ) %s #%zu is incompatible with conversion #%u prototype: %%%s%c expects "
		     "%s, got %s",
		     call->text, value ? "argument" : "key", index + (value ? 2 : 1),
		     matcher->conversion_number, star ? star : "", letter, wanted[class],
		     type->name);
	if (value && star)
		*value = node_convert(compiler, *value, &type_int);
}

static void match_aggregate(struct matcher *matcher)
{
	const struct syntax *call = matcher->call;
	char letter = matcher->piece->conversion;
	if (!matcher->keys)
		fail(matcher->compiler, call->position, "D_PRINTF_AGG_CONV",
		     "%%@ conversion requires an aggregation and is not for use with %s( )",
		     call->text);
	enum conversion_class class = conversion_class(letter);
	if (class != CONVERSION_INTEGER && class != CONVERSION_SCALAR)
		fail(matcher->compiler, call->position, "D_PRINTF_ARG_TYPE",
		     "%s( ) conversion #%u (%%@%c) cannot show an aggregation's value, an integer",
		     call->text, matcher->conversion_number, letter);
}

static void match_format(struct matcher *matcher, const struct format *format)
{
	for (size_t i = 0; i < format->piece_count; i++) {
		const struct format_piece *piece = &format->pieces[i];
		if (!piece->conversion)
			continue;
		matcher->piece = piece;
		matcher->conversion_number++;
		if (piece->flags & FORMAT_WIDTH_ARG)
			consume(matcher, "*");
		if (piece->flags & FORMAT_PRECISION_ARG)
			consume(matcher, ".*");
		if (piece->flags & FORMAT_AGGREGATE)
			match_aggregate(matcher);
		else
			consume(matcher, NULL);
	}
}

/* The operands of the call are the arguments after the format, if there is one. */
static const struct node *formatted_call(struct compiler *compiler, const struct routine *routine,
                                         const struct syntax *call, const struct node **arguments,
                                         const struct format *format)
{
	size_t first = format != NULL;
	struct node *node = node_call(compiler, routine, call->position, arguments + first,
	                              call->operands.count - first);
	node->call.format = format;
	return node;
}

const struct node *check_printf(struct compiler *compiler, const struct routine *routine,
                                const struct syntax *call)
{
	check_argument_count(compiler, call, 1, SIZE_MAX);
	const struct node **arguments = check_operands(compiler, call, 0);
	const struct format *format = check_format(compiler, call, arguments[0]);
	struct matcher matcher = {
		.compiler = compiler,
		.call = call,
		.values = arguments + 1,
		.count = call->operands.count - 1,
	};
	match_format(&matcher, format);
	if (matcher.used < matcher.count)
		fail(compiler, matcher.values[matcher.used]->position, "D_PRINTF_ARG_EXTRA",
		     "%s( ) prototype mismatch: only %zu argument%s required by this format string",
		     call->text, matcher.used, plural(matcher.used));
	return formatted_call(compiler, routine, call, arguments, format);
}

static bool keys_agree(const struct type *a, const struct type *b)
{
	if (!type_is_value(a) || !type_is_value(b))
		return type_equal(a, b);
	return type_is_string(a) == type_is_string(b);
}

/* Aggregations that are printed together share their rows. */
static void check_same_keys(struct compiler *compiler, const struct aggregation *first,
                            const struct node *node)
{
	const struct aggregation *other = node->aggregation;
	if (other->keys.count != first->keys.count)
		fail(compiler, node->position, "D_PRINTA_AGGKEY",
		     "printa( ): @%s has %zu key%s, but @%s has %zu", first->name,
		     first->keys.count, plural(first->keys.count), other->name, other->keys.count);
	for (size_t i = 0; i < first->keys.count; i++)
		if (!keys_agree(first->keys.types[i], other->keys.types[i]))
			fail(compiler, node->position, "D_PRINTA_AGGPROTO",
			     "printa( ): key #%zu of @%s is %s, but that of @%s is %s", i + 1,
			     first->name, first->keys.types[i]->name, other->name,
			     other->keys.types[i]->name);
}

const struct node *check_printa(struct compiler *compiler, const struct routine *routine,
                                const struct syntax *call)
{
	check_argument_count(compiler, call, 1, SIZE_MAX);
	const struct node **arguments = check_operands(compiler, call, 0);
	size_t first = type_is_string(arguments[0]->type);
	const struct format *format = first ? check_format(compiler, call, arguments[0]) : NULL;
	if (first == call->operands.count)
		fail(compiler, call->position, "D_PRINTA_PROTO",
		     "printa( ) prototype mismatch: 1 arg passed, at least 2 expected");
	for (size_t i = first; i < call->operands.count; i++) {
		if (arguments[i]->kind != NODE_AGGREGATION)
			fail_argument(compiler, call, i, "D_PRINTA_AGGARG", "aggregation",
			              arguments[i]->type);
		check_same_keys(compiler, arguments[first]->aggregation, arguments[i]);
	}
	if (format) {
		const struct signature *keys = &arguments[first]->aggregation->keys;
		struct matcher matcher = {
			.compiler = compiler,
			.call = call,
			.keys = keys,
			.count = keys->count,
		};
		match_format(&matcher, format);
	}
	return formatted_call(compiler, routine, call, arguments, format);
}

/* Finds the type of args[n]: in the script's provider blocks, else among the probes that dscope
 * supplies, else in the notes of the modules that are known beforehand. */
#include "lang/argument.h"

#include <string.h>

#include "lang/note.h"
#include "lang/symbol.h"

static struct argument declared_argument(const struct declared_probe *probe, unsigned index)
{
	if (index >= probe->argument_count || probe->sources[index] >= PROBE_ARGS_MAX)
		return (struct argument){ .type = ARGUMENT_NONE };
	unsigned source = probe->sources[index];
	return (struct argument){ ARGUMENT_DECLARED, source, probe->parameters[source].type,
		                  .shown = probe->arguments[index].type };
}

static const struct type *operand_type(const struct static_probe *probe, unsigned index)
{
	static const struct type *const types[][2] = { { &type_uchar, &type_char },
		                                       { &type_ushort, &type_short },
		                                       { &type_uint, &type_int },
		                                       { &type_uint64, &type_int64 } };
	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (types[i][0]->size == probe->operands[index].size)
			return types[i][probe->operands[index].is_signed];
	return &type_int64;
}

static bool is_unknown(const struct type *type)
{
	return type_is_incomplete(type) || (type->enumeration && !type->enumeration->count);
}

struct argument noted_parameter(const struct static_probe *probe, unsigned index)
{
	if (index >= probe->declaration->parameter_count)
		return (struct argument){ .type = ARGUMENT_NONE };
	const struct type *type = probe->declaration->parameters[index].type;
	bool is_guessed = is_unknown(type);
	type = is_guessed ? operand_type(probe, index) : type;
	return (struct argument){ ARGUMENT_DECLARED,       index, type, type, .is_noted = true,
		                  .is_guessed = is_guessed };
}

struct argument noted_argument(const struct static_probe *probe, unsigned index)
{
	if (!probe->declaration)
		return (struct argument){ ARGUMENT_INT64, index, .is_undeclared = true };
	struct argument declared = declared_argument(probe->declaration, index);
	if (!declared.passed)
		return declared;
	struct argument argument = noted_parameter(probe, declared.source);
	if (declared.shown != declared.passed)
		argument.shown = declared.shown;
	return argument;
}

bool argument_is_translated(struct argument argument)
{
	return argument.passed && !type_equal(argument.passed, argument.shown);
}

static bool is_plain_integer(struct argument argument)
{
	return argument.passed
	               ? type_is_integer(argument.passed) && !argument_is_translated(argument)
	               : argument_is_integer(argument.type);
}

/* One probe's struct says nothing of what another's void * points to. */
static bool are_alike(const struct type *a, const struct type *b)
{
	if (type_is_pointer(a) && type_is_pointer(b) &&
	    type_is_opaque(a->pointee) != type_is_opaque(b->pointee))
		return strcmp(a->pointee->name, b->pointee->name) == 0;
	return types_agree(a, b);
}

static bool have_one_type(struct argument a, struct argument b)
{
	if (!a.is_noted && !b.is_noted)
		return type_equal(a.passed, b.passed) && type_equal(a.shown, b.shown);
	return are_alike(a.passed, b.passed) && are_alike(a.shown, b.shown);
}

static struct argument merge(struct argument a, struct argument b)
{
	bool agree = a.source == b.source && (!a.passed || !b.passed || have_one_type(a, b));
	enum argument_type type = agree ? argument_type_merge(a.type, b.type) : ARGUMENT_MIXED;
	if (type == ARGUMENT_MIXED && (a.is_noted || b.is_noted) && a.source == b.source &&
	    is_plain_integer(a) && is_plain_integer(b))
		return (struct argument){ ARGUMENT_INT64, a.source, .is_noted = true };
	if (type == ARGUMENT_MIXED)
		return (struct argument){ .type = type };
	a.type = type;
	return a;
}

static struct argument argument_in_modules(struct compiler *compiler,
                                           const struct probe_description *description,
                                           unsigned index)
{
	const struct lang_settings *settings = compiler->settings;
	size_t count = 0;
	const struct static_probe *probes =
		settings->find_probes
			? settings->find_probes(settings->context, description, &count)
			: NULL;
	struct argument all = noted_argument(count ? probes : &(struct static_probe){ 0 }, index);
	for (size_t i = 1; i < count; i++)
		all = merge(all, noted_argument(&probes[i], index));
	return all;
}

static struct argument argument_at(struct compiler *compiler,
                                   const struct probe_description *description, unsigned index)
{
	probe_list declared = declared_probes_matching(compiler, description);
	struct argument argument = { .type = ARGUMENT_INT64, .source = index };
	if (declared.count)
		argument = declared_argument(declared.items[0], index);
	else if (compiler->settings->argument_type)
		argument.type = compiler->settings->argument_type(description, index);
	vec_for_each(probe, &declared)
		argument = merge(argument, declared_argument(*probe, index));
	return argument.type == ARGUMENT_OF_MODULE
	               ? argument_in_modules(compiler, description, index)
	               : argument;
}

/* The checked tree has copies of the descriptions, which share this text. */
struct argument_uses *argument_uses_of(const struct compiler *compiler,
                                       const struct probe_description *description)
{
	return map_get(&compiler->argument_uses, &description->raw, sizeof description->raw);
}

static struct argument use_argument(struct compiler *compiler,
                                    const struct probe_description *description, unsigned index)
{
	struct argument_uses *uses = argument_uses_of(compiler, description);
	if (!uses) {
		uses = arena_new(&compiler->arena, struct argument_uses);
		map_put(&compiler->argument_uses, &description->raw, sizeof description->raw, uses);
	}
	if (uses->at[index].type == ARGUMENT_NONE)
		uses->at[index] = argument_at(compiler, description, index);
	return uses->at[index];
}

/* The script's own struct of that name stands in for a note's, so that its variables and
 * translators fit, and so that it can supply members which the note lacks. */
static const struct type *as_script_has_it(struct compiler *compiler, const struct type *type,
                                           bool must_agree, struct position position)
{
	const struct type *record = type_is_pointer(type) ? type->pointee : type;
	const struct symbol *own =
		type_is_record(record) ? symbol_find_known(compiler, record->name, position) : NULL;
	if (!own || own->kind != SYMBOL_TYPE || (must_agree && !types_agree(own->type, record)) ||
	    (type_is_incomplete(own->type) && !type_is_incomplete(record) && must_agree))
		return type;
	return type_is_pointer(type) ? type_pointer_to(&compiler->arena, own->type) : own->type;
}

static struct argument in_script_terms(struct compiler *compiler, struct argument argument,
                                       struct position position)
{
	if (!argument.is_noted || !argument.passed)
		return argument;
	bool translates = argument_is_translated(argument);
	argument.passed = as_script_has_it(compiler, argument.passed, true, position);
	argument.shown = translates ? as_script_has_it(compiler, argument.shown, false, position)
	                            : argument.passed;
	return argument;
}

struct argument clause_argument(struct compiler *compiler, const struct syntax *element,
                                int64_t index)
{
	if (!compiler->clause)
		fail(compiler, element->position, "D_ARGS_NONE",
		     "args[ ] may not be referenced outside of a probe clause");
	struct argument all = { .type = ARGUMENT_NONE };
	vec_for_each(description, &compiler->clause->descriptions) {
		struct argument own = { .type = ARGUMENT_NONE };
		if (index >= 0 && index < PROBE_ARGS_MAX)
			own = use_argument(compiler, description, (unsigned)index);
		if (own.type == ARGUMENT_NONE)
			fail(compiler, element->position, "D_ARGS_IDX",
			     "index %lld is out of range for %s args[ ]", (long long)index,
			     description->raw);
		all = all.type == ARGUMENT_NONE ? own : merge(all, own);
	}
	if (all.type == ARGUMENT_MIXED)
		fail(compiler, element->position, "D_ARGS_MULTI",
		     "args[%d] may not be referenced, because the clause's probes do not agree on "
		     "its type; use arg%d, or a clause for each probe",
		     (int)index, (int)index);
	all = in_script_terms(compiler, all, element->position);
	vec_for_each(description, &compiler->clause->descriptions) {
		struct argument *own = &argument_uses_of(compiler, description)->at[index];
		own->type = all.type;
		own->passed = all.passed;
		own->shown = all.shown;
	}
	return all;
}

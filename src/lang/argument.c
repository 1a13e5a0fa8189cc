/* Finds the type of args[n]: in the script's provider blocks, else among the probes that dscope
 * supplies, else in the notes of the modules that are known beforehand. Later modules are checked
 * against what was found. */
#include "lang/argument.h"

#include <string.h>

#include "lang/note.h"
#include "lang/symbol.h"

/* What a description's clause was compiled for. */
struct argument_uses {
	struct argument at[PROBE_ARGS_MAX]; /* ARGUMENT_NONE for one that is not read */
};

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

static struct argument noted_argument(const struct static_probe *probe, unsigned index)
{
	if (!probe->declaration)
		return (struct argument){ ARGUMENT_INT64, index, .is_undeclared = true };
	struct argument argument = declared_argument(probe->declaration, index);
	argument.is_noted = true;
	if (argument.passed && is_unknown(argument.passed)) {
		bool is_translated = argument.shown != argument.passed;
		argument.passed = operand_type(probe, argument.source);
		argument.shown = is_translated ? argument.shown : argument.passed;
	}
	return argument;
}

static bool is_translated(struct argument argument)
{
	return argument.passed && !type_equal(argument.passed, argument.shown);
}

static bool is_plain_integer(struct argument argument)
{
	return argument.passed ? type_is_integer(argument.passed) && !is_translated(argument)
	                       : argument_is_integer(argument.type);
}

static bool have_one_type(struct argument a, struct argument b)
{
	if (!a.is_noted && !b.is_noted)
		return type_equal(a.passed, b.passed) && type_equal(a.shown, b.shown);
	return types_agree(a.passed, b.passed) && types_agree(a.shown, b.shown);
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
static struct argument_uses *uses_of(const struct compiler *compiler,
                                     const struct probe_description *description)
{
	return map_get(&compiler->argument_uses, &description->raw, sizeof description->raw);
}

static struct argument use_argument(struct compiler *compiler,
                                    const struct probe_description *description, unsigned index)
{
	struct argument_uses *uses = uses_of(compiler, description);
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
	bool translates = is_translated(argument);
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
		struct argument *own = &uses_of(compiler, description)->at[index];
		*own = own->passed && all.passed && own->is_noted == all.is_noted ? all : *own;
	}
	return all;
}

bool program_reads_args(const struct program *program, const struct probe_description *description)
{
	return uses_of((const struct compiler *)program, description);
}

static bool is_text(const struct type *type)
{
	return type_is_string(type) || type_is_char_pointer(type);
}

/* Whether a value that is passed as one type keeps its meaning when it is read as another. */
static bool reads_right(const struct type *read, const struct type *passed)
{
	if (type_is_integer(read) && read->size == sizeof(uint64_t))
		return type_is_scalar(passed) || type_is_string(passed);
	if (type_is_integer(read) && type_is_integer(passed) && read->size > passed->size)
		return read->is_signed || !passed->is_signed;
	if (type_is_integer(passed) && passed->size == sizeof(uint64_t))
		return type_is_pointer(read) || type_is_string(read);
	if (type_is_string(read) || type_is_string(passed))
		return (is_text(read) || type_equal(read, &type_void_pointer)) &&
		       (is_text(passed) || type_equal(passed, &type_void_pointer));
	return types_agree(read, passed);
}

/* A script's own block says how it wants the parameters shown, so only those are compared. */
static const struct type *contrary_type(struct argument used, const struct static_probe *probe,
                                        unsigned index, bool *is_missing)
{
	struct declared_probe untranslated = *probe->declaration;
	struct static_probe as_passed = *probe;
	unsigned sources[PROBE_ARGS_MAX];
	if (used.passed && !used.is_noted) {
		index = used.source;
		sources[index] = index;
		untranslated.arguments = untranslated.parameters;
		untranslated.argument_count = untranslated.parameter_count;
		untranslated.sources = sources;
		as_passed.declaration = &untranslated;
	}
	struct argument own = noted_argument(&as_passed, index);
	*is_missing = !own.passed;
	if (*is_missing)
		return NULL;
	bool is_shown_alike = !used.is_noted && used.passed;
	is_shown_alike |= is_translated(own) == is_translated(used);
	return own.source == used.source && is_shown_alike &&
	                       reads_right(used.passed ? used.passed : &type_int64, own.passed)
	               ? NULL
	               : own.shown;
}

int program_check_probe(const struct program *program, const struct probe_description *description,
                        const struct static_probe *probe, struct error *err)
{
	const struct argument_uses *uses = uses_of((const struct compiler *)program, description);
	for (unsigned i = 0; uses && probe->declaration && i < PROBE_ARGS_MAX; i++) {
		struct argument used = uses->at[i];
		bool is_missing = false;
		if (!used.passed && !used.is_noted && !used.is_undeclared)
			continue;
		const struct type *own = contrary_type(used, probe, i, &is_missing);
		const char *compiled = used.shown ? used.shown->name : type_int64.name;
		if (is_missing)
			return error_set(err, "it has no args[%u]", i);
		if (own)
			return error_set(
				err,
				"its args[%u] is %s%.200s, and the script was compiled for %.200s",
				i, strcmp(own->name, compiled) == 0 ? "another " : "", own->name,
				compiled);
	}
	return 0;
}

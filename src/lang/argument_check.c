/* Checks a module's declaration of a probe against the types that the script was compiled for. */
#include <string.h>

#include "lang/argument.h"

bool program_reads_args(const struct program *program, const struct probe_description *description)
{
	return argument_uses_of((const struct compiler *)program, description);
}

static bool is_word(const struct type *type)
{
	return type_is_integer(type) && type->size == sizeof(uint64_t);
}

static bool is_address(const struct type *type)
{
	return type_is_pointer(type) || type_is_string(type);
}

static bool may_be_text(const struct type *type)
{
	return type_is_string(type) || type_is_char_pointer(type) ||
	       type_equal(type, &type_void_pointer);
}

/* An enum has a sign in D and may have none in C. */
static bool holds_integer(const struct type *read, const struct type *passed)
{
	if (read->size == passed->size)
		return read->is_signed == passed->is_signed || read->enumeration ||
		       passed->enumeration;
	return read->size > passed->size && (read->is_signed || !passed->is_signed);
}

/* Whether a value that is passed as one type keeps its meaning when it is read as another. */
static bool reads_right(const struct type *read, const struct type *passed)
{
	if (is_word(read))
		return type_is_integer(passed) || is_address(passed);
	if (is_word(passed))
		return is_address(read);
	if (type_is_integer(read) && type_is_integer(passed))
		return holds_integer(read, passed);
	return (may_be_text(read) && may_be_text(passed)) || types_agree(read, passed);
}

/* A script's own block says how the parameters are to be shown, so only those are compared. */
static int check_argument(struct argument used, const struct static_probe *probe, unsigned index,
                          struct error *err)
{
	bool is_scripts = used.passed && !used.is_noted && !used.is_undeclared;
	struct argument own =
		is_scripts ? noted_parameter(probe, used.source) : noted_argument(probe, index);
	if (!own.passed)
		return error_set(err, "it has no args[%u]", index);
	if (own.source != used.source ||
	    (!is_scripts && argument_is_translated(own) != argument_is_translated(used)))
		return error_set(err, "it translates args[%u] in another way", index);
	const struct type *read = used.passed ? used.passed : &type_int64;
	if (reads_right(read, own.passed) ||
	    (is_scripts && own.is_guessed && read->size == own.passed->size))
		return 0;
	return error_set(err, "its args[%u] is %s%.200s, and the script was compiled for %.200s",
	                 index, strcmp(own.passed->name, read->name) == 0 ? "another " : "",
	                 own.passed->name, read->name);
}

int program_check_probe(const struct program *program, const struct probe_description *description,
                        const struct static_probe *probe, struct error *err)
{
	const struct argument_uses *uses =
		argument_uses_of((const struct compiler *)program, description);
	for (unsigned i = 0; uses && probe->declaration && i < PROBE_ARGS_MAX; i++) {
		struct argument used = uses->at[i];
		/* The types of the probes that dscope supplies are its own affair. */
		bool is_declarable = used.passed || used.is_noted || used.is_undeclared;
		if (is_declarable && check_argument(used, probe, i, err) < 0)
			return -1;
	}
	return 0;
}

#include "provider/arguments.h"

#include <string.h>

#include "base/alloc.h"
#include "provider/fixed.h"

#define WORD ARGUMENT_INT64

static const struct {
	const char *provider, *name;
	enum argument_type types[PROBE_ARGS_MAX];
} signatures[] = {
	{ "syscall", "entry", { WORD, WORD, WORD, WORD, WORD, WORD } },
	{ "syscall", "return", { WORD, WORD } },
	{ "proc", "create", { ARGUMENT_PROCESS } },
	{ "proc", "exec", { ARGUMENT_STRING } },
	{ "proc", "exec-failure", { ARGUMENT_INT } },
	{ "proc", "exit", { ARGUMENT_INT } },
	{ "proc", "lwp-create", { ARGUMENT_THREAD, ARGUMENT_PROCESS } },
	{ "proc", "signal-handle", { ARGUMENT_INT, ARGUMENT_SIGNAL_INFO, ARGUMENT_POINTER } },
};

static enum argument_type type_at(const struct probe_names *probe, unsigned index)
{
	if (probe->per_process || index >= PROBE_ARGS_MAX)
		return ARGUMENT_NONE;
	for (size_t i = 0; i < ARRAY_LENGTH(signatures); i++)
		if (strcmp(signatures[i].provider, probe->provider) == 0 &&
		    strcmp(signatures[i].name, probe->name) == 0)
			return signatures[i].types[index];
	return ARGUMENT_NONE;
}

struct survey {
	const struct probe_description *description;
	unsigned index;
	bool has_match;
	enum argument_type type;
};

static void add_probe(void *context, const struct fixed_probe *probe)
{
	struct survey *survey = context;
	if (!fixed_matches(probe, survey->description))
		return;
	enum argument_type type = type_at(&probe->names, survey->index);
	survey->type = survey->has_match ? argument_type_merge(survey->type, type) : type;
	survey->has_match = true;
}

enum argument_type description_argument_type(const struct probe_description *description,
                                             unsigned index)
{
	/* A process's own probes are not known here. */
	struct survey survey = { description, index, false, ARGUMENT_INT64 };
	struct fixed_probe timed;
	fixed_visit_all(add_probe, &survey);
	if (fixed_make_timed(description, &timed))
		add_probe(&survey, &timed);
	return survey.type;
}

const char *probe_argument_type_name(const struct probe_names *probe, unsigned index)
{
	static const char *const names[] = {
		[ARGUMENT_INT64] = "int64_t",       [ARGUMENT_INT] = "int",
		[ARGUMENT_STRING] = "string",       [ARGUMENT_PROCESS] = "psinfo_t *",
		[ARGUMENT_THREAD] = "lwpsinfo_t *", [ARGUMENT_SIGNAL_INFO] = "siginfo_t *",
		[ARGUMENT_POINTER] = "void *",
	};
	return names[type_at(probe, index)];
}

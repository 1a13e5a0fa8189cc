#include "trace/diagnosis.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "provider/fixed.h"

struct survey {
	struct diagnosis *diagnosis;
	const struct probe_description *pattern;
	const struct module *module;
	char provider[SUGGESTION_LENGTH_MAX + 1]; /* the pattern's, without its pid or '*' */
};

struct diagnosis *diagnoses_create(size_t count)
{
	void *memory = mmap(NULL, (count + 1) * sizeof(struct diagnosis), PROT_READ | PROT_WRITE,
	                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

void diagnoses_destroy(struct diagnosis *diagnoses, size_t count)
{
	if (diagnoses)
		munmap(diagnoses, (count + 1) * sizeof *diagnoses);
}

static struct survey survey_start(struct diagnosis *diagnosis,
                                  const struct probe_description *pattern,
                                  const struct module *module)
{
	struct survey survey = { diagnosis, pattern, module, "" };
	size_t length = strnlen(pattern->provider, SUGGESTION_LENGTH_MAX);
	while (length && strchr("0123456789*", pattern->provider[length - 1]))
		length--;
	memcpy(survey.provider, pattern->provider, length);
	return survey;
}

/* A probe has failed at `field`, where it has `name`. */
static void offer(struct survey *survey, enum probe_field field, const char *name)
{
	const struct probe_description *pattern = survey->pattern;
	const char *const typed[] = { survey->provider, pattern->module, pattern->function,
		                      pattern->name };
	struct diagnosis *diagnosis = survey->diagnosis;
	if (field > diagnosis->field)
		*diagnosis = (struct diagnosis){ .field = field };
	if (field < diagnosis->field || strpbrk(typed[field], "*?["))
		return;
	diagnosis->suggestion.typed = typed[field];
	suggestion_offer(&diagnosis->suggestion, name);
	diagnosis->suggestion.typed = NULL;
}

static void offer_provider(struct survey *survey, const char *base)
{
	offer(survey, FIELD_PROVIDER, base);
	survey->diagnosis->lacks_pid |= strcmp(base, survey->provider) == 0;
}

static void offer_module(struct survey *survey)
{
	char *name = xstrdup(survey->module->name);
	offer(survey, FIELD_MODULE, name);
	for (char *dot; (dot = strrchr(name, '.'));) {
		*dot = '\0';
		offer(survey, FIELD_MODULE, name);
	}
	free(name);
	if (survey->module->is_main)
		offer(survey, FIELD_MODULE, "a.out");
}

static void offer_within_module(struct survey *survey, const char *function, const char *name)
{
	if (glob_matches(survey->pattern->function, function))
		offer(survey, FIELD_NAME, name);
	else
		offer(survey, FIELD_FUNCTION, function);
}

static void offer_functions(struct survey *survey)
{
	struct diagnosis *diagnosis = survey->diagnosis;
	struct image *image = survey->module->file->image;
	size_t count;
	const struct image_function *functions = image_functions(image, &count);
	offer(survey, FIELD_FUNCTION, "");
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < functions[i].name_count; j++) {
			offer_within_module(survey, functions[i].names[j], "entry");
			if (diagnosis->field == FIELD_NAME) {
				offer(survey, FIELD_NAME, "return");
				return;
			}
		}
	/* The system's libraries are all stripped, and seldom what is meant. */
	if ((*survey->pattern->module || survey->module->is_main) && image_is_stripped(image))
		snprintf(diagnosis->stripped_module, sizeof diagnosis->stripped_module, "%s",
		         survey->module->name);
}

static void offer_static_probe(void *context, const struct probe_point *point)
{
	struct survey *survey = context;
	if (provider_module_matches(survey->pattern->module, survey->module))
		offer_within_module(survey, point->names.function, point->names.name);
	else
		offer_module(survey);
}

static void ignore_notice(void *context, const char *text)
{
	(void)context;
	(void)text;
}

static void offer_static_probes(struct survey *survey, pid_t pid)
{
	struct arena arena = { 0 };
	const struct module_search search = { .module = survey->module,
		                              .pid = pid,
		                              .arena = &arena,
		                              .context = survey,
		                              .found_point = offer_static_probe,
		                              .notice = ignore_notice };
	const struct probe_description any = {
		.provider = survey->pattern->provider, .module = "", .function = "", .name = ""
	};
	size_t count;
	const struct image_usdt *notes = image_usdt_notes(survey->module->file->image, &count);
	for (size_t i = 0; i < count; i++)
		offer_provider(survey, notes[i].provider);
	usdt_provider.find_points(&search, &any);
	providers_find_adapted_points(&search, &any);
	arena_deinit(&arena);
}

void diagnosis_add_module(struct diagnosis *diagnosis, const struct probe_description *pattern,
                          const struct module *module, pid_t pid)
{
	struct survey survey = survey_start(diagnosis, pattern, module);
	if (strcmp(survey.provider, "pid") != 0 ||
	    !provider_matches(pattern->provider, "pid", pid)) {
		offer_provider(&survey, "pid");
		offer_static_probes(&survey, pid);
	} else if (provider_module_matches(pattern->module, module)) {
		offer_functions(&survey);
	} else {
		offer_module(&survey);
	}
}

static void offer_fixed(void *context, const struct fixed_probe *probe)
{
	struct survey *survey = context;
	struct probe_description up_to_module = *survey->pattern;
	up_to_module.function = up_to_module.name = "";
	if (!glob_matches(survey->pattern->provider, probe->names.provider))
		offer(survey, FIELD_PROVIDER, probe->names.provider);
	else if (!fixed_matches(probe, &up_to_module))
		offer(survey, FIELD_MODULE, probe->names.module);
	else
		offer_within_module(survey, probe->names.function, probe->names.name);
}

static const char *reason_from_text(const struct probe_description *pattern)
{
	static const char *const kernels[] = { "vmlinux", "genunix", "unix", "kernel",
		                               "mach_kernel" };
	if (provider_is_in_kernel(pattern->provider))
		return "its provider is the kernel's, and dscope traces only processes";
	for (size_t i = 0; i < ARRAY_LENGTH(kernels); i++)
		if (!*pattern->provider && strcmp(pattern->module, kernels[i]) == 0)
			return "its module is the kernel, and dscope traces only processes";
	if (strncmp(pattern->name, "profile-", strlen("profile-")) == 0)
		return "the N of profile-N is a rate or an interval of at least 200us, such as 997 "
		       "or 10ms";
	if (strncmp(pattern->name, "tick", strlen("tick")) == 0 ||
	    !strcmp(pattern->provider, "profile"))
		return "a tick is written profile:::tick-N, where N is a rate or an interval of at "
		       "least 200us, such as 10hz or 1s";
	return NULL;
}

static void describe_field(struct buffer *out, const struct survey *survey)
{
	const struct probe_description *pattern = survey->pattern;
	switch (survey->diagnosis->field) {
	case FIELD_PROVIDER:
		buffer_printf(out, "there is no provider '%s'", pattern->provider);
		break;
	case FIELD_MODULE:
		buffer_printf(out, "no module '%s' %s", pattern->module,
		              strcmp(survey->provider, "pid") == 0 ? "is loaded"
		                                                   : "has such probes");
		break;
	case FIELD_FUNCTION:
		buffer_printf(out, "there is no function '%s'", pattern->function);
		break;
	case FIELD_NAME:
		buffer_printf(out, "no probe there is called '%s'", pattern->name);
		break;
	}
}

char *diagnosis_explain(const struct diagnosis *diagnosis, const struct probe_description *pattern,
                        const char *known)
{
	const char *reason = reason_from_text(pattern);
	if (reason && !known)
		return xstrdup(reason);
	struct diagnosis copy = *diagnosis;
	struct survey survey = survey_start(&copy, pattern, NULL);
	struct buffer out = { 0 };
	fixed_visit_all(offer_fixed, &survey);
	if (known)
		buffer_printf(&out, "%s", known);
	else
		describe_field(&out, &survey);
	if (*copy.stripped_module)
		buffer_printf(&out,
		              "; %s is stripped, so without its debug file only the functions that "
		              "it exports are known",
		              copy.stripped_module);
	bool lacks_pid = copy.field == FIELD_PROVIDER && copy.lacks_pid;
	if (lacks_pid && pattern->provider[strlen(survey.provider)])
		buffer_printf(&out, "; another process has it, and '%s*' covers them all",
		              survey.provider);
	else if (lacks_pid)
		buffer_printf(&out, "; did you mean '%1$s$target' or '%1$s*'?", survey.provider);
	else
		buffer_printf(&out, "%s", suggestion_hint(&copy.suggestion));
	return buffer_text(&out);
}

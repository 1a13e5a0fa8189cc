#include "trace/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"
#include "base/units.h"
#include "lang/version.h"
#include "trace/option_table.h"

/* From 1; 0 if the word is not among them. */
static int find_choice(const char *choices, const char *word)
{
	for (int number = 1; *choices; number++) {
		size_t length = strcspn(choices, "|");
		if (length == strlen(word) && strncasecmp(choices, word, length) == 0)
			return number;
		choices += length + (choices[length] == '|');
	}
	return 0;
}

static int set_flag(bool *flag, const char *value, struct error *err)
{
	bool is_on = !value || find_choice("true|yes|on|enable|enabled|set|1", value);
	if (!is_on && !find_choice("false|no|off|disable|disabled|unset|0", value))
		return error_set(err, "'%s' is neither true nor false", value);
	*flag = is_on;
	return 0;
}

static bool parse_number(const char *text, uint64_t *number)
{
	char *end;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return isdigit((unsigned char)*text) && !*end && errno == 0;
}

static int set_amount(const struct option *option, uint64_t *field, const char *value,
                      struct error *err)
{
	uint64_t amount = 0;
	if (option->kind != OPTION_SIZE && !parse_number(value, &amount))
		return error_set(err, "'%s' is no whole number", value);
	if (option->kind == OPTION_SIZE && !units_parse_size(value, &amount))
		return error_set(err, "'%s' is no positive size, such as 512, 4k or 16m", value);
	if (amount < option->least)
		return error_set(err, "%s is less than the minimum of %" PRIu64, value,
		                 option->least);
	bool is_in_megabytes = option->most % (1 << 20) == 0;
	if (option->most && amount > option->most)
		return error_set(err, "%s is more than the limit of %" PRIu64 "%s", value,
		                 is_in_megabytes ? option->most >> 20 : option->most,
		                 is_in_megabytes ? "m" : "");
	*field = amount;
	return 0;
}

static int set_optional(const struct option *option, struct optional_number *field,
                        const char *value, struct error *err)
{
	if (set_amount(option, &field->value, value, err) < 0)
		return -1;
	field->is_set = true;
	return 0;
}

static int set_interval(int64_t *field, const char *value, struct error *err)
{
	int64_t interval;
	if (!units_parse_interval(value, &interval))
		return error_set(err, "'%s' is no rate or interval, such as 10hz or 100ms", value);
	*field = interval;
	return 0;
}

static int set_choice(const struct option *option, int *field, const char *value, struct error *err)
{
	int choice = find_choice(option->value, value);
	if (!choice)
		return error_set(err, "'%s' is not one of %s", value, option->value);
	*field = choice;
	return 0;
}

static int set_value(const struct option *option, void *field, const char *value, struct error *err)
{
	if (option->kind == OPTION_ANY)
		return 0;
	if (option->kind == OPTION_FLAG)
		return set_flag(field, value, err);
	if (!value || !*value)
		return error_set(err, "it needs a value: %s=%s", option->name,
		                 option->value ? option->value : "VALUE");
	switch (option->kind) {
	case OPTION_OPTIONAL_NUMBER:
		return set_optional(option, field, value, err);
	case OPTION_INTERVAL:
		return set_interval(field, value, err);
	case OPTION_CHOICE:
		return set_choice(option, field, value, err);
	case OPTION_VERSION:
		return version_parse(value, field, err);
	case OPTION_ATTRIBUTES:
		if (!stability_parse(value, field))
			return error_set(err, "'%s' is not like Evolving/Evolving/Common", value);
		return 0;
	case OPTION_LIST:
		vec_push((text_list *)field,
		         xasprintf("%s%s", option->prefix ? option->prefix : "", value));
		return 0;
	default:
		return set_amount(option, field, value, err);
	}
}

static const struct option *find_option(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };
	for (const struct option *option = option_table; option->name; option++) {
		if (strcmp(name, option->name) == 0)
			return option;
		suggestion_offer(&suggestion, option->name);
	}
	error_format(err, NULL, 0, "there is no such option%s",
	             *suggestion.best ? suggestion_hint(&suggestion) : "; --help lists them");
	return NULL;
}

static bool is_pinned(const struct options *options, const struct option *option)
{
	vec_for_each(pinned, &options->pinned)
		if (*pinned == option)
			return true;
	return false;
}

int options_set(struct options *options, const char *name, const char *value, enum option_time time,
                struct error *err)
{
	const struct option *option = find_option(name, err);
	if (!option)
		return -1;
	if (time > option->latest)
		return error_set(err, time == OPTION_AT_RUN_TIME
		                              ? "it cannot be changed once tracing has begun"
		                              : "it can be given only on the command line");
	if (time == OPTION_ON_COMMAND_LINE)
		vec_push(&options->pinned, option);
	if (option->help && !(time == OPTION_IN_SCRIPT && is_pinned(options, option)))
		return set_value(option, (char *)options + option->field, value, err);
	struct options discarded = { 0 };
	int result = set_value(option, (char *)&discarded + option->field, value, err);
	options_deinit(&discarded);
	return result;
}

int options_assign(struct options *options, const char *assignment, struct error *err)
{
	char *name = xstrdup(assignment), *value = strchr(name, '=');
	if (value)
		*value++ = '\0';
	int result = options_set(options, name, value, OPTION_ON_COMMAND_LINE, err);
	if (result < 0)
		error_prepend(err, "failed to set -x %s: ", name);
	free(name);
	return result;
}

void options_describe(struct buffer *out)
{
	for (const struct option *option = option_table; option->name; option++) {
		if (!option->help)
			continue;
		char *usage = xasprintf("%s%s%s", option->name, option->value ? "=" : "",
		                        option->value ? option->value : "");
		buffer_printf(out, "  %-20s %s\n", usage, option->help);
		free(usage);
	}
}

void options_deinit(struct options *options)
{
	for (const struct option *option = option_table; option->name; option++) {
		if (option->kind != OPTION_LIST)
			continue;
		text_list *list = (text_list *)((char *)options + option->field);
		vec_for_each(text, list)
			free(*text);
		vec_deinit(list);
	}
	vec_deinit(&options->pinned);
}

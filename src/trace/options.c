#include "trace/options.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#include "area/area.h"
#include "base/alloc.h"
#include "base/units.h"

enum option_kind {
	OPTION_FLAG,
	OPTION_SIZE,
	OPTION_INTERVAL,
	OPTION_CHOICE,
	OPTION_NO_EFFECT
};

struct option {
	const char *name;
	enum option_kind kind;
	size_t field;
	const char *value; /* for a choice, the words with '|' between them; they count from 1 */
	const char *help;
	uint64_t most; /* a multiple of 1m */
};

#define FIELD(name) offsetof(struct options, name)

static const struct option table[] = {
	{ "aggsize", OPTION_SIZE, FIELD(aggregation_size), "SIZE",
	  "each thread's room for aggregation keys (2m)", AREA_SIZE_MAX },
	{ "argref", OPTION_FLAG, FIELD(allows_unused_arguments), NULL,
	  "allow arguments that the script does not use", 0 },
	{ "bufsize", OPTION_SIZE, FIELD(buffer_size), "SIZE", "each thread's room for records (1m)",
	  AREA_SIZE_MAX },
	{ "defaultargs", OPTION_FLAG, FIELD(default_arguments), NULL,
	  "a missing $1 is 0, and a missing $$1 is \"\"", 0 },
	{ "dynvarsize", OPTION_SIZE, FIELD(variable_size), "SIZE",
	  "room for associative arrays (4m)", AREA_SIZE_MAX },
	{ "errtags", OPTION_FLAG, FIELD(error_tags), NULL, "show the D_* tag of a compile error",
	  0 },
	{ "follow", OPTION_CHOICE, FIELD(follow), "on|off", "whether children are traced too (on)",
	  0 },
	{ "maxthreads", OPTION_SIZE, FIELD(threads), "N", "most threads traced at once (4096)",
	  1 << 20 },
	{ "onexit", OPTION_CHOICE, FIELD(on_exit), "kill|detach",
	  "what becomes of a command that outlives the script (kill)", 0 },
	{ "overflow", OPTION_CHOICE, FIELD(overflow), "wait|drop",
	  "what a thread does when it has no room (-c: wait, -p: drop)", 0 },
	{ "patchstats", OPTION_FLAG, FIELD(patch_statistics), NULL,
	  "say how each module's sites were patched, and how many are left", 0 },
	{ "quiet", OPTION_FLAG, FIELD(quiet), NULL, "as -q", 0 },
	{ "scratchsize", OPTION_SIZE, FIELD(scratch_size), "SIZE",
	  "room for alloca() and copyin() in one firing (64k)", AREA_SIZE_MAX },
	{ "seccomp", OPTION_CHOICE, FIELD(seccomp), "refuse|trust",
	  "a process whose filter cannot be read, and may kill it (refuse)", 0 },
	{ "strsize", OPTION_SIZE, FIELD(string_size), "SIZE", "the longest string (256)",
	  16 << 20 },
	{ "switchrate", OPTION_INTERVAL, FIELD(switch_interval), "RATE",
	  "how often output appears, at least (20hz)", 0 },
	{ "zdefs", OPTION_FLAG, FIELD(allows_no_match), NULL, "as -Z", 0 },
	{ .name = "aggrate", .kind = OPTION_NO_EFFECT },
	{ .name = "bufresize", .kind = OPTION_NO_EFFECT },
	{ .name = "cleanrate", .kind = OPTION_NO_EFFECT },
	{ .name = "evaltime", .kind = OPTION_NO_EFFECT },
	{ .name = "nolibs", .kind = OPTION_NO_EFFECT },
	{ .name = "statusrate", .kind = OPTION_NO_EFFECT },
};

/* From 1; 0 if the word is not among them. */
static int find_choice(const char *choices, const char *word)
{
	for (int number = 1; *choices; number++) {
		size_t length = strcspn(choices, "|");
		if (length == strlen(word) && strncmp(choices, word, length) == 0)
			return number;
		choices += length + (choices[length] == '|');
	}
	return 0;
}

static int set_flag(bool *flag, const char *value, struct error *err)
{
	*flag = !value || find_choice("true|yes|on|enable|enabled|set|1", value);
	if (!*flag && !find_choice("false|no|off|disable|disabled|unset|0", value))
		return error_set(err, "'%s' is neither true nor false", value);
	return 0;
}

static int set_value(const struct option *option, void *field, const char *value, struct error *err)
{
	if (option->kind == OPTION_NO_EFFECT)
		return 0;
	if (option->kind == OPTION_FLAG)
		return set_flag(field, value, err);
	if (!value)
		return error_set(err, "it needs a value: %s=%s", option->name, option->value);
	if (option->kind == OPTION_INTERVAL && !units_parse_interval(value, field))
		return error_set(err, "'%s' is no rate or interval, such as 10hz or 100ms", value);
	if (option->kind == OPTION_SIZE && !units_parse_size(value, field))
		return error_set(err, "'%s' is no positive size, such as 512, 4k or 16m", value);
	if (option->kind == OPTION_SIZE && *(uint64_t *)field > option->most)
		return error_set(err, "%s is more than the limit of %" PRIu64 "m", value,
		                 option->most >> 20);
	if (option->kind == OPTION_CHOICE && !(*(int *)field = find_choice(option->value, value)))
		return error_set(err, "'%s' is not one of %s", value, option->value);
	return 0;
}

int options_set(struct options *options, const char *name, const char *value, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(table); i++)
		if (strcmp(name, table[i].name) == 0)
			return set_value(&table[i], (char *)options + table[i].field, value, err);
	return error_set(err, "there is no such option; --help lists them");
}

int options_assign(struct options *options, const char *assignment, struct error *err)
{
	char *name = xstrdup(assignment), *value = strchr(name, '=');
	if (value)
		*value++ = '\0';
	int result = options_set(options, name, value, err);
	if (result < 0)
		error_prepend(err, "failed to set -x %s: ", name);
	free(name);
	return result;
}

void options_describe(struct buffer *out)
{
	for (const struct option *option = table; option < table + ARRAY_LENGTH(table); option++) {
		if (option->kind == OPTION_NO_EFFECT)
			continue;
		char *usage = xasprintf("%s%s%s", option->name, option->value ? "=" : "",
		                        option->value ? option->value : "");
		buffer_printf(out, "  %-20s %s\n", usage, option->help);
		free(usage);
	}
}

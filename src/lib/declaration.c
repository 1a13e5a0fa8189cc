#include "lib/declaration.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

/* <ctype.h> would ask the program's locale. */
#define DIGITS "0123456789"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define BLANKS " \t\r\n"

static const struct declared_type known_types[] = {
	{ "int8_t", -1 },       { "uint8_t", 1 },      { "int16_t", -2 },
	{ "uint16_t", 2 },      { "int32_t", -4 },     { "uint32_t", 4 },
	{ "int64_t", -8 },      { "uint64_t", 8 },     { "char", -1 },
	{ "unsigned char", 1 }, { "short", -2 },       { "unsigned short", 2 },
	{ "int", -4 },          { "unsigned int", 4 }, { "long", -8 },
	{ "unsigned long", 8 }, { "long long", -8 },   { "unsigned long long", 8 },
	{ "intptr_t", -8 },     { "uintptr_t", 8 },    { "ssize_t", -8 },
	{ "size_t", 8 },        { "char *", 8 },       { "const char *", 8 },
	{ "void *", 8 },        { "const void *", 8 }, { "string", 8 },
	{ "double", 8 },
};

static const char *const tracers_providers[] = { "dtrace", "pid", "proc", "profile", "syscall" };

static int copy_name(char *copy, const char *name, const char *kind, struct failure *failure)
{
	if (!name || !*name)
		return failure_set(failure, EINVAL, "a %s needs a name", kind);
	if (name[strspn(name, WORD "-")] || strchr(DIGITS "-", *name))
		return failure_set(
			failure, EINVAL,
			"'%.200s' cannot name a %s: a name has only letters, digits, '_' "
			"and '-', and starts with a letter or '_'",
			name, kind);
	size_t length = 0;
	for (const char *next = name; *next; next++) {
		size_t width = *next == '-' ? 2 : 1;
		if (length + width > DECLARED_NAME_MAX)
			return failure_set(failure, ENAMETOOLONG,
			                   "the %s name '%.20s...' is longer than %d characters",
			                   kind, name, DECLARED_NAME_MAX);
		memset(copy + length, *next == '-' ? '_' : *next, width);
		length += width;
	}
	copy[length] = '\0';
	return 0;
}

int declare_provider(struct declared_provider *provider, const char *name, struct failure *failure)
{
	if (copy_name(provider->name, name, "provider", failure) < 0)
		return -1;
	if (strchr(DIGITS, name[strlen(name) - 1]))
		return failure_set(failure, EINVAL,
		                   "'%s' cannot name a provider: it ends in a digit, and tracers "
		                   "append the process id",
		                   name);
	for (size_t i = 0; i < ARRAY_LENGTH(tracers_providers); i++)
		if (strcmp(name, tracers_providers[i]) == 0)
			return failure_set(
				failure, EINVAL,
				"'%s' cannot name a provider: it is one of the tracer's own", name);
	return 0;
}

static size_t token_length(const char *text)
{
	return *text == '*' ? 1 : strspn(text, WORD);
}

/* Whether `text`, up to a comma or its end, has the words and stars of `name`. */
static bool spells(const char *text, const char *name)
{
	for (size_t length;; text += length, name += length) {
		text += strspn(text, BLANKS);
		name += strspn(name, BLANKS);
		if (!*name)
			return !*text || *text == ',';
		length = token_length(name);
		if (token_length(text) != length || memcmp(text, name, length) != 0)
			return false;
	}
}

static int add_type(struct declared_probe *probe, const char *text, struct failure *failure)
{
	if (probe->count == DECLARED_ARGUMENTS_MAX)
		return failure_set(failure, E2BIG, "probe %s has more than %d arguments",
		                   probe->name, DECLARED_ARGUMENTS_MAX);
	for (size_t i = 0; i < ARRAY_LENGTH(known_types); i++) {
		if (spells(text, known_types[i].name)) {
			probe->types[probe->count++] = &known_types[i];
			return 0;
		}
	}
	text += strspn(text, BLANKS);
	size_t length = strcspn(text, ",");
	return failure_set(failure, EINVAL,
	                   "arg%zu of probe %s has the unknown type '%.*s': use an integer type, "
	                   "double, string, char * or void *",
	                   probe->count, probe->name, length < 200 ? (int)length : 200, text);
}

int declare_probe(struct declared_probe *probe, const char *name, const char *types,
                  struct failure *failure)
{
	if (copy_name(probe->name, name, "probe", failure) < 0)
		return -1;
	if (!types || ((spells(types, "") || spells(types, "void")) && !strchr(types, ',')))
		return 0;
	for (;; types++) {
		if (add_type(probe, types, failure) < 0)
			return -1;
		types = strchr(types, ',');
		if (!types)
			return 0;
	}
}

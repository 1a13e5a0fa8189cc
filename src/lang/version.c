#include "lang/version.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lang/compiler.h"

int version_parse(const char *text, uint32_t *version, struct error *err)
{
	unsigned long parts[3] = { 0 };
	char *end = NULL;
	for (size_t i = 0; i < 3 && (!end || *end == '.'); i++) {
		const char *start = end ? end + 1 : text;
		parts[i] = strtoul(start, &end, 10);
		if (!isdigit((unsigned char)*start) || parts[i] > (i ? 0xfff : 0xff))
			return error_set(err, "'%s' is no version, such as 1.6", text);
	}
	if (*end || !parts[0])
		return error_set(err, "'%s' is no version, such as 1.6", text);
	/* A micro version adds nothing to the language. */
	if (LANGUAGE_VERSION(parts[0], parts[1], 0) > LANGUAGE_VERSION_NEWEST)
		return error_set(err, "version %s is newer than the D that dscope knows, 2.0",
		                 text);
	*version = LANGUAGE_VERSION(parts[0], parts[1], parts[2]);
	return 0;
}

const struct routine *routine_in_version(const struct compiler *compiler, const char *name)
{
	static const struct {
		uint32_t version;
		const char *names[10];
	} additions[] = {
		{ LANGUAGE_VERSION(1, 1, 0),
		  { "freopen", "index", "lltostr", "rindex", "strchr", "strrchr", "strstr",
		    "strtok", "substr" } },
		{ LANGUAGE_VERSION(1, 2, 0),
		  { "func", "mod", "setopt", "sym", "uaddr", "ufunc", "umod", "usym" } },
		{ LANGUAGE_VERSION(1, 3, 0),
		  { "htonl", "htonll", "htons", "ntohl", "ntohll", "ntohs" } },
		{ LANGUAGE_VERSION(1, 5, 0), { "inet_ntoa", "inet_ntoa6", "inet_ntop" } },
		{ LANGUAGE_VERSION(1, 6, 0), { "stddev" } },
		{ LANGUAGE_VERSION(1, 7, 0), { "llquantize", "tolower", "toupper" } },
		{ LANGUAGE_VERSION(1, 9, 0), { "json", "print", "strtoll" } },
		{ LANGUAGE_VERSION(2, 0, 0), { "copyinwstr" } },
	};
	uint32_t version = compiler->settings->version;
	for (size_t i = 0; version && i < ARRAY_LENGTH(additions); i++)
		for (const char *const *added = additions[i].names; *added; added++)
			if (additions[i].version > version && strcmp(*added, name) == 0)
				return NULL;
	return routine_find(name);
}

bool routine_reserves(const struct compiler *compiler, const char *name)
{
	const struct routine *routine = routine_in_version(compiler, name);
	return routine && !routine->is_unreserved && routine->class != ROUTINE_CLASS_FRAMES;
}

#include "lang/version.h"

#include <ctype.h>
#include <stdlib.h>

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

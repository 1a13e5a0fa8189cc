#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/clock.h"

struct unit {
	const char *name, *other_name;
	int64_t factor;
};

static bool parse_number(const char *text, int64_t *number, char **rest)
{
	errno = 0;
	*number = strtoll(text, rest,
	                  text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
	return isdigit((unsigned char)*text) && errno == 0 && *number > 0;
}

static bool scale(int64_t *number, const char *suffix, const struct unit *units, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(suffix, units[i].name) == 0 ||
		    strcasecmp(suffix, units[i].other_name) == 0)
			return !__builtin_mul_overflow(*number, units[i].factor, number);
	return false;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", "b", 1 },          { "k", "kb", 1L << 10 }, { "m", "mb", 1L << 20 },
		{ "g", "gb", 1L << 30 }, { "t", "tb", 1L << 40 },
	};
	int64_t number;
	char *suffix;
	if (!parse_number(text, &number, &suffix) ||
	    !scale(&number, suffix, units, ARRAY_LENGTH(units)))
		return false;
	*bytes = (uint64_t)number;
	return true;
}

bool units_parse_interval(const char *text, int64_t *nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", "nsec", 1 },
		{ "us", "usec", 1000 },
		{ "ms", "msec", NS_PER_MS },
		{ "s", "sec", NS_PER_SECOND },
		{ "m", "min", 60 * NS_PER_SECOND },
		{ "h", "hour", 3600 * NS_PER_SECOND },
		{ "d", "day", 86400 * NS_PER_SECOND },
	};
	char *suffix;
	if (!parse_number(text, nanoseconds, &suffix))
		return false;
	if (*suffix && strcasecmp(suffix, "hz") != 0)
		return scale(nanoseconds, suffix, units, ARRAY_LENGTH(units));
	*nanoseconds = NS_PER_SECOND / *nanoseconds;
	return *nanoseconds > 0;
}

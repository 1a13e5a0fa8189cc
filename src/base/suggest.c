#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b) ||
	       (strchr("-_", a) && strchr("-_", b));
}

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

/* Counts insertions, deletions, replacements and swaps of neighbours. Case costs nothing.
 * It gives up once the count must pass `allowed`, as it soon does for most of a module's names. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length,
                              unsigned allowed)
{
	unsigned rows[3][SUGGESTION_LENGTH_MAX + 1];
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];
		unsigned best = row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = least(least(above[j], row[j - 1]) + 1,
			               above[j - 1] + !is_alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && is_alike(a[i - 1], b[j - 2]) &&
			    is_alike(a[i - 2], b[j - 1]))
				row[j] = least(row[j], older[j - 2] + 1);
			best = least(best, row[j]);
		}
		if (best > allowed)
			return best;
	}
	return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strlen(suggestion->typed), length = strlen(name);
	/* Any short name is one slip away from many others. */
	unsigned allowed = least(typed < 3 ? 0 : (typed + 3) / 4, 3);
	if (typed > SUGGESTION_LENGTH_MAX || length > SUGGESTION_LENGTH_MAX ||
	    length > typed + allowed || typed > length + allowed ||
	    strcmp(name, suggestion->typed) == 0)
		return;
	unsigned distance = edit_distance(suggestion->typed, typed, name, length, allowed);
	/* Of two that are as near, one of the same length is the likelier. */
	unsigned rank = 2 * distance + (length != typed);
	if (distance > allowed || (*suggestion->best && rank >= suggestion->rank))
		return;
	suggestion->rank = rank;
	memcpy(suggestion->best, name, length + 1);
}

const char *suggestion_hint(struct suggestion *suggestion)
{
	if (!*suggestion->best)
		return "";
	snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean '%s'?",
	         suggestion->best);
	return suggestion->hint;
}

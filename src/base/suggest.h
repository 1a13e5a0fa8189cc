/* "Did you mean": picks the known name that is nearest to a misspelt one. */
#pragma once

#include <stddef.h>

#define SUGGESTION_LENGTH_MAX 127

/* Start one as { .typed = name }, and offer it each known name. */
struct suggestion {
	const char *typed;
	unsigned rank;
	char best[SUGGESTION_LENGTH_MAX + 1]; /* "" until a name is near enough */
	char hint[SUGGESTION_LENGTH_MAX + 32];
};

/* Of names that are equally near, the first wins. `typed` itself is passed over. */
void suggestion_offer(struct suggestion *suggestion, const char *name);
/* "; did you mean 'NAME'?", to end a message with, or "". */
const char *suggestion_hint(struct suggestion *suggestion);

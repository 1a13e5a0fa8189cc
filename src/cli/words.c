#include "cli/words.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

#define BLANKS " \t\n"

static bool is_escape(const char *at, char quote)
{
	return *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("$`\"\\\n", at[1])));
}

/* Returns the quote that is left open, or 0. */
static char copy_word(const char **from, char **to)
{
	const char *at = *from;
	char quote = 0;
	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (is_escape(at, quote)) {
			if (*++at != '\n')
				*(*to)++ = *at;
		} else if (*at == quote) {
			quote = 0;
		} else if (!quote && (*at == '\'' || *at == '"')) {
			quote = *at;
		} else {
			*(*to)++ = *at;
		}
	}
	*(*to)++ = '\0';
	*from = at;
	return quote;
}

static const char *skip_blanks(const char *at)
{
	for (at += strspn(at, BLANKS); strncmp(at, "\\\n", 2) == 0; at += strspn(at, BLANKS))
		at += 2;
	return at;
}

int words_split(const char *command, char ***words, struct error *err)
{
	size_t length = strlen(command), most = length / 2 + 2, count = 0;
	char **list = xcalloc(most * sizeof *list + length + 1, 1);
	char *text = (char *)(list + most), quote = 0;
	for (const char *at = skip_blanks(command); *at; at = skip_blanks(at)) {
		list[count++] = text;
		quote = copy_word(&at, &text);
	}
	if (count && !quote) {
		*words = list;
		return 0;
	}
	free(list);
	return quote ? error_set(err, "a %c quote is not closed in the command: %s", quote, command)
	             : error_set(err, "the command is empty");
}

#include "unit.h"

#include "base/buffer.h"
#include "cli/words.h"

#include <stdlib.h>
#include <string.h>

static void expect_words(const char *command, const char *expected)
{
	struct buffer joined = { 0 };
	struct error err;
	char **words;
	assert_int_equal(words_split(command, &words, &err), 0);
	for (char **word = words; *word; word++)
		buffer_printf(&joined, "[%s]", *word);
	assert_string_equal(buffer_text(&joined), expected);
	buffer_deinit(&joined);
	free(words);
}

static void quotes_join_and_backslashes_escape(void **state)
{
	expect_words(" a\tb  c ", "[a][b][c]");
	expect_words("a 'b c'\"d e\"f '' \"\"", "[a][b cd ef][][]");
	expect_words("a\\ b '\\n' \"\\n\\\"\\$\" \\'", "[a b][\\n][\\n\"$][']");
	expect_words("a \\\n b\\\nc", "[a][bc]");
	expect_words("$HOME * a|b", "[$HOME][*][a|b]");
}

static void an_open_quote_or_no_word_is_refused(void **state)
{
	struct error err;
	char **words;
	assert_int_equal(words_split("a \"b", &words, &err), -1);
	assert_non_null(strstr(err.message, "\" quote is not closed"));
	assert_int_equal(words_split("  ", &words, &err), -1);
	assert_string_equal(err.message, "the command is empty");
}

UNIT_TESTS(cmocka_unit_test(quotes_join_and_backslashes_escape),
           cmocka_unit_test(an_open_quote_or_no_word_is_refused))

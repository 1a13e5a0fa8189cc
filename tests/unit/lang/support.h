/* Compiles D text for the tests, and shows checked trees as text. */
#pragma once

#include "unit.h"

#include "lang/lang.h"

/* $target is 42, $1 is 7, $2 is "two words", $3 is "count" and $4 is -0x10. */
extern const struct lang_settings test_settings;

/* Fails the test if `text` does not compile. */
struct program *compile(const char *text);
/* NULL, with `err` set, if `text` does not compile. */
struct program *try_compile(const struct lang_settings *settings, const char *text,
                            struct error *err);

/* Compares the last statement of `BEGIN { body }`, which may use the variables c, uc, i, u, l, s,
 * cp, ip and vp, with a tree such as "(+:long (long i) 1:long)". */
void assert_tree(const char *body, const char *expected);
/* The reason must contain `words`. */
void assert_refused(const char *text, const char *tag, const char *words);
/* The same for the body of a clause, as in assert_tree. */
void assert_body_refused(const char *body, const char *tag, const char *words);

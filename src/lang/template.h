/* The checking of inlines and translators. Private to the files that do it. */
#pragma once

#include "lang/check.h"
#include "lang/symbol.h"

/* check_inline.c */

/* Checks a template's body with `arguments`, which are assignable to its parameters. With a
 * `selector`, the body is a translation, and the result is that which select_translated gives. */
const struct node *expand_template(struct compiler *compiler, struct template *template,
                                   const struct node **arguments, const struct syntax *selector,
                                   struct position position);
/* The inline that `syntax` is a whole use of, keys and all, or NULL. `within` is the template that
 * `syntax` is part of, or NULL. */
struct template *inline_used(struct compiler *compiler, const struct template *within,
                             const struct syntax *syntax);
const struct node *expand_inline(struct compiler *compiler, const struct syntax *use,
                                 const struct syntax *selector);
/* The one whose body is being checked, or NULL. */
const struct template *current_template(const struct compiler *compiler);
/* `value` in a form that can be used many times and is evaluated once. If that takes an assignment
 * first, `*assignment` is set to it. */
const struct node *evaluate_once(struct compiler *compiler, const struct node *value,
                                 const struct node **assignment);

/* check_translator.c */

/* Whether `syntax` is an xlate, perhaps by way of inlines or behind a `*`. */
bool is_translation(struct compiler *compiler, const struct syntax *syntax);
/* Applies the `.member`, `->member` or `*` of `selector` to a translation. With a NULL selector,
 * it is the whole of an xlate. */
const struct node *select_translated(struct compiler *compiler, const struct syntax *translation,
                                     const struct syntax *selector);
/* Whether `value` is the xlate to pointer type `pointer`, which has no value of its own. */
bool is_translated_pointer(const struct node *value, const struct type *pointer);

/* Declared names other than variables: types, enum constants and inlines. Private to src/lang.
 *
 * Predefined declarations have a scope of their own, so a script or a header that it includes may
 * use their names for something else. They are parsed when a name is first missed. */
#pragma once

#include "lang/compiler.h"

typedef VEC(struct parameter) parameter_list;

/* An expression that is checked anew wherever it is used. */
struct template
{
	const char *name; /* of the inline, or of the member that a translator assigns */
	const struct type *type;
	const char *mismatch_tag; /* for an expression that cannot have that type */
	parameter_list parameters;
	const struct syntax *body;
	uint32_t text_size;
	bool is_used;
	const struct node *constant; /* what it came to, if that is the same everywhere */
};

struct translator {
	const struct type *output;
	struct parameter input;
	VEC(struct template *) members;
};

enum symbol_kind {
	SYMBOL_TYPE, /* a typedef name, or a tag with its keyword: "struct stat" */
	SYMBOL_ENUMERATOR,
	SYMBOL_INLINE,
};

struct symbol {
	enum symbol_kind kind;
	const char *name;
	struct position position;
	const struct type *type;
	int64_t value;             /* SYMBOL_ENUMERATOR */
	struct template *template; /* SYMBOL_INLINE */
};

/* What `name` means at `position`, or NULL. */
const struct symbol *symbol_find(struct compiler *compiler, const char *name,
                                 struct position position);
/* The same, but of the notes' names it has only those that the script has used. */
const struct symbol *symbol_find_known(struct compiler *compiler, const char *name,
                                       struct position position);
/* note.c */
const struct symbol *symbol_find_in_notes(struct compiler *compiler, const char *name,
                                          struct position position);
/* Only in the scope that a declaration at `position` goes to. */
const struct symbol *symbol_find_declared(struct compiler *compiler, const char *name,
                                          struct position position);
void symbol_declare(struct compiler *compiler, const struct symbol *model);
/* Fails if a declaration at `position` has made `name` a symbol. */
void reject_redeclaration(struct compiler *compiler, const char *name, struct position position);
/* The type for a typedef name or a tag, or NULL. */
const struct type *type_named(struct compiler *compiler, const char *name,
                              struct position position);
void symbols_deinit(struct compiler *compiler);

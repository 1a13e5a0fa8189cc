/* An XML document as a tree of elements. Text, comments and namespace prefixes are left out. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define XML_DOCUMENT_MAX (16 << 20)

struct element {
	const char *name;
	unsigned line;
	const char **attributes; /* name, value, name, value, ..., NULL */
	struct element *parent, *first_child, *last_child, *next;
};

/* A message begins with "LINE: ". Nothing but `document` is read. */
int xml_parse(const struct buffer *document, struct arena *arena, const struct element **root,
              struct error *err);
bool element_is(const struct element *element, const char *name);
/* NULL when absent. */
const char *element_attribute(const struct element *element, const char *name);
int element_require(const struct element *element, const char *name, const char **value,
                    struct error *err);
/* A misspelt attribute would lose a field without a word. `known` ends with NULL. Names that have
 * a prefix, or resemble none of those, are extensions, and pass. */
int element_check_attributes(const struct element *element, const char *const *known,
                             struct error *err);
/* Decimal, or hexadecimal after 0x. */
int element_number(const struct element *element, const char *name, unsigned least, unsigned most,
                   unsigned *number, struct error *err);
/* "UInt8" for "win:UInt8". */
const char *xml_local_name(const char *qualified);

#define element_for_each(child, parent)                                                            \
	for (const struct element *(child) = (parent)->first_child; child; (child) = (child)->next)

#define error_at_line(err, line, format, ...) error_set(err, "%u: " format, line, ##__VA_ARGS__)

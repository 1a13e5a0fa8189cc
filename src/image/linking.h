/* An image as the loader sees it: what it defines, and what it wants bound. */
#pragma once

#include "image/image.h"

enum image_definition_kind {
	DEFINITION_PLAIN,
	DEFINITION_ABSOLUTE,    /* not relocated */
	DEFINITION_IFUNC,       /* the value is the resolver */
	DEFINITION_THREAD_LOCAL /* the value counts from the start of the module's block */
};

struct image_definition {
	uint64_t value, size;
	const char *name;
	enum image_definition_kind kind;
};

/* What dlsym takes from this file: the default version, or a program's PLT entry where that serves
 * as a function's address. */
bool image_find_export(struct image *image, const char *name, struct image_definition *out);

enum image_finding {
	FOUND_NONE,
	FOUND_ONE,
	FOUND_SEVERAL /* local symbols, at different addresses */
};

/* Among all symbols, with those of the debug file. */
enum image_finding image_find_definition(struct image *image, const char *name,
                                         bool takes_old_version, struct image_definition *out);
/* The function or variable that covers `address`. One without a size covers only its start. */
bool image_definition_at(struct image *image, uint64_t address, struct image_definition *out);

struct image_relocation {
	uint64_t slot, addend;
	uint32_t type;
	const char *symbol; /* "" for none */
	uint64_t plt_entry; /* where that serves as the symbol's address, else 0 */
};

typedef void image_relocation_visitor(void *context, const struct image_relocation *relocation);

void image_visit_relocations(struct image *image, image_relocation_visitor *visit, void *context);

/* Empty in a file that is not linked dynamically. */
struct image_range image_dynamic_section(const struct image *image);

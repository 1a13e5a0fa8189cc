/* Writes an ELF object of either class that has data and symbols, but no relocations. */
#pragma once

#include <elf.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "base/vec.h"

struct object_section {
	const char *name;
	uint32_t type, flags, alignment;
	uint32_t info;          /* of a group: the index of the symbol that names it */
	struct buffer contents; /* owned by the object */
};

struct object_symbol {
	const char *name;
	uint8_t binding, type, visibility;
	uint16_t section;
	uint32_t offset, size;
};

/* Indices count from 1. Local symbols go first. */
struct relocatable {
	bool is_32_bit;
	VEC(struct object_section) sections;
	VEC(struct object_symbol) symbols;
};

/* Appends the file to an empty buffer, and frees what the object holds. */
void relocatable_finish(struct relocatable *object, struct buffer *out);

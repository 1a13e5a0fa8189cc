/* What the files of this folder share. */
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/vec.h"
#include "image/image.h"
#include "image/sorted.h"

enum {
	PAGE = 4096,
	VERSION_HIDDEN = 0x8000,
	CHUNK_SIZE = 32 * 1024 /* for going through a file without keeping it */
};

/* Bytes of the file, read at first use. A NUL follows them. */
struct part {
	const uint8_t *bytes;
	size_t size;
	bool was_read;
};

/* The memory behind a part. */
struct block {
	uint8_t *bytes;
	uint64_t offset, size;
};

/* Bytes of the file, known by their CRC-32. */
struct checked_range {
	uint64_t offset, size;
	uint32_t checksum;
};

struct symbol {
	const char *name; /* without a version */
	uint64_t address, size;
	uint32_t source_file; /* tells apart local symbols of one name; 0 for global ones */
	uint8_t type;
	bool is_old_version;
};

struct symbol_list {
	VEC(struct symbol) symbols;
	bool was_read, has_local_ones;
};

/* An entry of the index of symbols by address. */
struct indexed_symbol {
	uint64_t address;
	uint64_t reach; /* the highest end of this one and all before it */
	struct symbol symbol;
};

struct cold_part {
	struct image_range range;
	struct image_function *parent;
};

struct image {
	int fd;         /* -1 for an image in memory */
	uint8_t *bytes; /* of an image in memory */
	uint64_t file_size, bytes_read;
	struct stat status;
	bool is_status_telling; /* any later write will change it */
	bool is_snapshot;
	const char *path, *root;
	struct arena arena;
	VEC(struct block) blocks;
	VEC(struct checked_range) extracted; /* read, but not kept */
	const char *damaged_part;            /* the first that was found corrupt */

	Elf64_Ehdr header;
	const Elf64_Phdr *program_headers;
	VEC(struct image_segment) segments;
	struct part *segment_parts, page_tail;
	struct part interpreter, dynamic, section_headers, *section_parts;
	VEC(struct image_range) code_ranges;

	struct image *debug_file;
	const char *debug_file_flaw; /* why one that is there is not used */
	struct symbol_list exported, all;
	VEC(struct image_function) functions;
	VEC(struct cold_part) cold_parts;
	VEC(struct indexed_symbol) index;
	bool has_index;
	struct map nameless_functions, clones, demangled;
	VEC(struct image_usdt) usdt_notes;
	VEC(const char *) declarations;
	VEC(struct image_unwind_entry) unwind_entries;
	struct image_tag_note tag_note; /* of version 0 if there is none */
	bool has_read_tag_note;
	struct image_go go;
	bool has_read_go;
	bool has_functions, has_clones, has_usdt_notes, has_declarations, has_unwind_entries;
};

/* file.c. `what` names the part for image_check. */
int image_open_headers(int fd, const char *path, struct image **out, struct error *err);
/* Each takes over `bytes`, which has a NUL behind its `size`. */
int image_adopt_headers(uint8_t *bytes, size_t size, const char *path, struct image **out,
                        struct error *err);
int image_adopt_bytes(uint8_t *bytes, size_t size, const char *path, const char *root,
                      struct image **out, struct error *err);
void image_mark_damaged(struct image *image, const char *what);
bool image_copy(const struct image *image, uint64_t offset, void *out, size_t size);
struct cursor image_read(struct image *image, struct part *part, uint64_t offset, uint64_t size,
                         const char *what);
/* From `address` to the end of its segment; already failed if no segment holds it. */
struct cursor image_cursor(struct image *image, uint64_t address);
bool image_is_executable(const struct image *image, uint64_t address);
const Elf64_Phdr *image_program_header(const struct image *image, uint32_t type);
bool image_dynamic_value(struct image *image, int64_t tag, uint64_t *value);
/* NULL if `offset` lies outside the dynamic string table. */
const char *image_dynamic_string(struct image *image, uint64_t offset);

/* change.c */
void image_note_status(struct image *image, const struct stat *status);
bool image_was_written(const struct image *image);
bool image_file_has(const struct image *image, uint64_t offset, const void *bytes, size_t size);
bool image_file_has_checksum(const struct image *image, const struct checked_range *range);

/* sections.c */
const Elf64_Shdr *image_section_headers(struct image *image, size_t *count);
const Elf64_Shdr *image_section_header(struct image *image, const char *name);
struct cursor image_section_bytes(struct image *image, const Elf64_Shdr *section);
/* One that may be compressed. Empty if there is none, or it cannot be read. */
struct cursor image_debug_section(struct image *image, const char *name);

/* pointers.c */
bool image_is_called_through_plt(struct image *image, uint64_t address);
bool image_relocation_at(struct image *image, uint64_t slot, Elf64_Rela *out);

/* place.c: their names, and NULL. */
extern const char *const image_plt_sections[];

/* go_names.c */
extern const char *const image_go_table_sections[];
/* NULL if the address is not in Go's code. */
const char *image_go_function_at(struct image *image, uint64_t address, uint64_t *start);

/* debug_file.c: NULL if there is none. The caller destroys it. */
struct image *image_open_debug_file(struct image *image);

/* symbols.c: the defined symbols. `all` includes the exported ones. */
struct symbol_list *image_exported_symbols(struct image *image);
struct symbol_list *image_all_symbols(struct image *image);

struct finding {
	const struct symbol *symbol; /* or NULL */
	bool is_ambiguous;
};

struct finding image_find_in(struct symbol_list *list, const char *name, bool is_thread_local);
/* What a tag of the dynamic section points to; already failed if there is no such tag. */
struct cursor image_dynamic_table(struct image *image, int64_t tag);
/* Returns the name of that entry of the dynamic symbol table, or NULL. */
const char *image_dynamic_symbol(struct image *image, uint64_t index, Elf64_Sym *entry);

/* functions.c: the name that a programmer would write comes first. */
int image_compare_aliases(const struct symbol *a, const struct symbol *b);

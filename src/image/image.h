/* One ELF file. Opening reads only its headers; all else is read at first use and kept until
 * image_destroy. The file is never mapped, so truncating it cannot crash the reader. Addresses
 * are the file's own virtual addresses.
 *
 * A part that turns out to be corrupt reads as empty, and image_check then gives the error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"
#include "base/error.h"

struct image;

struct image_range {
	uint64_t start, end;
};

static inline bool image_range_holds(struct image_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/* Keeps a duplicate of `fd`. `path` is the file's name as its process sees it, and `root` is where
 * that process's root directory is ("/proc/PID/root", or ""); both serve to find a debug file. */
int image_create(int fd, const char *path, const char *root, struct image **out, struct error *err);
/* Copies the bytes. */
int image_create_from_bytes(const void *bytes, size_t size, const char *name, struct image **out,
                            struct error *err);

/* A file as a process has loaded it. */
struct image_memory {
	bool (*read)(const void *context, uint64_t address, void *bytes, size_t size);
	const void *context;
	const uint8_t *first_page;
	uint64_t code_start, code_offset; /* of an executable mapping */
};

/* A snapshot, for when the file is gone. What is never loaded, which is the full symbol table and
 * the USDT notes, can come only from a debug file. */
int image_create_from_memory(const struct image_memory *memory, const char *path, const char *root,
                             struct image **out, struct error *err);
bool image_is_snapshot(const struct image *image);
/* Compares all that is not writable. */
bool image_is_in_memory(const struct image *image, const struct image_memory *memory);
/* Whether the file that image_create opened still holds what has been read from it. */
bool image_is_current(struct image *image);

void image_destroy(struct image *image);
/* Fails if anything read so far was corrupt or cut short. */
int image_check(const struct image *image, struct error *err);

/* A PT_LOAD segment. */
struct image_segment {
	uint64_t address, memory_size, offset, file_size;
	bool writable, executable;
};

const char *image_path(const struct image *image);
const struct image_segment *image_segments(const struct image *image, size_t *count);
/* From the start of the lowest segment to the end of the highest. */
struct image_range image_extent(const struct image *image);
/* What to add to the file's addresses, given one mapping of it. Some linkers put two segments in
 * one page of the file, so give the lowest mapping, or an executable one. False if none fits. */
bool image_load_bias(const struct image *image, uint64_t mapping_start, uint64_t mapping_offset,
                     bool executable, uint64_t *bias);
uint64_t image_entry_point(const struct image *image);
bool image_is_position_independent(const struct image *image);
/* Rather than a library. */
bool image_is_program(struct image *image);
/* Empty if there is none. */
struct cursor image_build_id(struct image *image);
/* In hexadecimal, or NULL. */
const char *image_build_id_text(struct image *image);
/* NULL when the file has none. */
const char *image_interpreter(struct image *image);
const char *image_soname(struct image *image);
/* The libraries that it names, in order; NULL after the last. */
const char *image_needed_library(struct image *image, size_t index);
/* Its DT_RUNPATH, or with `is_old` its DT_RPATH; or NULL. */
const char *image_library_path(struct image *image, bool is_old);
bool image_has_text_relocations(struct image *image);
bool image_holds_go(struct image *image);
/* Whether its linker leaves zeros between functions, where others leave nops or traps. */
bool image_is_padded_with_zeros(struct image *image);

/* The file's bytes from `address` to the end of its segment, or NULL. */
const uint8_t *image_bytes(struct image *image, uint64_t address, size_t *size);
/* The bytes from the end of the last executable segment to the end of its page, which are mapped
 * with it and belong to nothing. NULL, with an empty range, if there are none. */
const uint8_t *image_page_tail(struct image *image, struct image_range *range);
/* The addresses of a loaded section; empty if there is none of that name. */
struct image_range image_section(struct image *image, const char *name);
/* The executable sections, or for want of section headers the executable segments; ascending. */
const struct image_range *image_code_ranges(struct image *image, size_t *count);

struct image_symbol {
	uint64_t address, size;
	bool is_function, is_ifunc;
	bool is_ambiguous; /* it is local, and so is another of its name elsewhere */
};

/* Finds a defined function or object by its name without a version. Exported symbols come first,
 * in their default version, and only a miss among them opens the debug file. */
bool image_find_symbol(struct image *image, const char *name, struct image_symbol *out);
/* Where a thread-local variable of a main program lies, counted from the thread pointer. False in
 * a library, whose place only the loader knows, and for an ambiguous name. */
bool image_find_thread_symbol(struct image *image, const char *name, int64_t *offset);

/* Whether it has neither a full symbol table nor a debug file. */
bool image_is_stripped(struct image *image);
/* A sentence on why local symbols, and in a snapshot USDT notes, are missing although the file was
 * built with them; or NULL. */
const char *image_why_incomplete(struct image *image);

struct image_function {
	uint64_t address;
	uint64_t size;            /* 0 if neither a symbol nor an unwind entry tells */
	const char *const *names; /* mangled, without versions, the preferred one first */
	size_t name_count;        /* 0 only from image_function_or_unwind_entry */
	const struct image_range *cold_parts; /* those that have symbols */
	size_t cold_part_count;
	bool is_ifunc;    /* the code is the resolver: see patch_module_implementations */
	bool may_be_data; /* its symbol has no type, and nothing in the tables shows it to be code
	                   */
};

/* From .dynsym, .symtab and the debug file: one record for each address, ascending. */
const struct image_function *image_functions(struct image *image, size_t *count);
/* The function whose body or cold part holds `address`, or NULL. */
const struct image_function *image_function_at(struct image *image, uint64_t address);
/* The function that starts at `address`, or else a nameless one for the unwind entry that starts
 * there, or NULL. */
const struct image_function *image_function_or_unwind_entry(struct image *image, uint64_t address);
/* Walks the .constprop, .isra and .part clones of a function; start with NULL. */
const struct image_function *image_next_clone(struct image *image,
                                              const struct image_function *function,
                                              const struct image_function *previous);
/* A C++ name with its parameters, or a Rust name without its hash; any other name as it is. */
const char *image_demangle(struct image *image, const char *name);

/* All zero unless the file holds Go code and its symbols. */
struct image_go {
	struct image_range text;
	const struct image_function
		*preemption; /* what a preempted goroutine seems to have called */
	bool uses_registers; /* for arguments, except in functions whose names end in ".abi0" */
};

const struct image_go *image_go(struct image *image);

struct image_usdt {
	const char *provider, *name; /* as in the note: "__" is still "__" */
	const char *operands;
	uint64_t address;
	uint64_t semaphore; /* 0 for none */
};

/* In the order of the notes, without those whose code the linker discarded. */
const struct image_usdt *image_usdt_notes(struct image *image, size_t *count);

/* Says where a module keeps user tags. Only `version` is known to be right for all versions. */
struct image_tag_note {
	uint32_t version, libc;
	uint64_t locator, load;
};

/* That of the lowest version, or NULL if the file has none. */
const struct image_tag_note *image_tag_note(struct image *image);

/* The D text of each note in .note.dscope that declares types, without repeats. */
const char *const *image_declarations(struct image *image, size_t *count);

/* An FDE of .eh_frame. */
struct image_unwind_entry {
	struct image_range range;
	struct image_range rules; /* its call frame instructions */
	uint64_t cie;
	uint64_t exception_table; /* the LSDA, or 0 */
	bool is_signal_frame;
};

/* Ascending, and none overlaps another. */
const struct image_unwind_entry *image_unwind_entries(struct image *image, size_t *count);
const struct image_unwind_entry *image_unwind_entry_at(struct image *image, uint64_t address);

enum image_frame_base {
	IMAGE_BASE_STACK_POINTER,
	IMAGE_BASE_FRAME_POINTER,
	IMAGE_BASE_OTHER
};

struct image_return_slot {
	enum image_frame_base base;
	int64_t offset;
};

/* Where the unwind tables say that the return address lies, when the code is at `address`. */
bool image_find_return_slot(struct image *image, uint64_t address, struct image_return_slot *slot);
/* Whether the unwind tables say that at `address` the stack holds more than the call left. */
bool image_is_in_frame(struct image *image, uint64_t address);

typedef void image_address_visitor(void *context, uint64_t address);

void image_visit_landing_pads(struct image *image, image_address_visitor *visit, void *context);
/* Every value within `range` that data, a relocation or an exported symbol may hold as a pointer.
 * Some are mere numbers. */
void image_visit_pointers(struct image *image, struct image_range range,
                          image_address_visitor *visit, void *context);
/* What the loader stores at `slot` if that is an address in this file, and otherwise 0. */
uint64_t image_relocated_pointer(struct image *image, uint64_t slot);
/* The same for each word of a range. Words that are not relocated are left as they are. */
void image_relocated_pointers(struct image *image, struct image_range slots, uint64_t *values);

/* Turns the words of a stack (abi/stack.h) into names, in the front end. Any word is safe to pass.
 * Names are the target's own bytes, so an output format must escape them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum name_kind {
	NAME_UNKNOWN,     /* only `address` is known */
	NAME_NATIVE,      /* in a file; `function` is NULL where no symbol covers it */
	NAME_GENERATED,   /* `function` is from a perf map, and there is no module */
	NAME_INTERPRETED, /* `function`, and if they are known `source_file` and `line` */
};

/* Strings are NULL where they do not apply, and last until names_destroy. */
struct frame_name {
	enum name_kind kind;
	const char *module, *module_path;
	const char *build_id; /* in hexadecimal */
	const char *function; /* demangled */
	const char *source_file;
	uint32_t line; /* 0 if it is not known */
	/* As the frame has it; in a file, unrelocated. */
	uint64_t address;
	/* Equal for all frames of one function. Without a symbol it is the start of the unwind
	 * entry, and without that too it is `address`. */
	uint64_t function_address;
	/* Of `address`, from where `function` begins. */
	uint64_t offset;
	/* It lies in the function's ".cold" part, from whose start `offset` then counts. */
	bool is_cold;
};

struct area;
struct depot;

struct names_options {
	const struct area *area;
	struct depot *depot; /* NULL if no process is traced */
	/* Says, once each, why frames have no names and what would give them some. */
	void (*notice)(void *context, const char *text);
	void *context;
};

struct names *names_create(const struct names_options *options);
void names_destroy(struct names *names);

/* `image` is the payload of the stack's FRAME_IMAGE, or 0. A mark is NAME_UNKNOWN. It is cheap to
 * ask again. Generated code may be named later, or otherwise, as its map grows. */
void names_frame(struct names *names, uint64_t word, uint64_t image, struct frame_name *out);

/* Takes in what the supervisor has sent, and has perf maps looked at again when next needed. */
void names_refresh(struct names *names);

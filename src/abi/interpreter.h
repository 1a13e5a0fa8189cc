/* The interpreters whose frames jstack() shows, and the texts of those frames. */
#pragma once

#include <stdint.h>

/* Each has a reader in runtime/interpreters/. */
enum language {
	LANGUAGE_NONE,
	LANGUAGE_PYTHON,
	LANGUAGE_RUBY,
};

#define INTERPRETER_LAYOUT_WORDS 48
#define INTERPRETERS_MAX 4

struct interpreter_row {
	uint64_t language;                         /* LANGUAGE_NONE in a row that is free */
	uint64_t layout[INTERPRETER_LAYOUT_WORDS]; /* from the language's adapter to its reader */
};

/* rt_interpreters: private to each process, and written by the supervisor. */
struct interpreters {
	uint64_t asks_kernel; /* for the thread pointer, which the CPU does not let it read */
	struct interpreter_row rows[INTERPRETERS_MAX];
};

/* A function's or a file's name in UTF-8. Longer ones are cut. */
#define FRAME_NAME_MAX 1023

struct frame_string {
	uint64_t length;
	char text[FRAME_NAME_MAX + 1];
};

#define FRAME_TEXT_SLOTS (1u << 17)
#define FRAME_TEXT_WORDS (1u << 21)
/* The id of a frame whose text found no room. */
#define FRAME_TEXT_LOST 0

/* In the fixed part. An entry is a function's name and then a file's, each a struct string, and its
 * id is one more than its index in `words`. It is written before a slot names it, and then stays as
 * it is. Equal texts have one id. */
struct frame_texts {
	uint64_t words_used;
	uint64_t losses;
	uint64_t slots[FRAME_TEXT_SLOTS]; /* the high half of the hash, over the id; or 0 */
	uint64_t words[FRAME_TEXT_WORDS];
};

/* The room in a lane's private half in which jstack() works. */
#define JSTACK_WORKSPACE_SIZE (512 * 1024)

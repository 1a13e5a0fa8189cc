/* The words that the planner shares with its callers and with each CPU's rewriter. Addresses are
 * the file's own. */
#pragma once

#include "base/buffer.h"
#include "image/image.h"

/* Sites at one address fire in this order, and those of one kind in the order given. */
enum patch_site_kind {
	PATCH_AFTER_SYSCALL, /* `address` is that of the system call instruction */
	PATCH_ENTRY,         /* of `function`; `address` is ignored */
	PATCH_BEFORE, /* the instruction at `address`: a USDT nop, a system call, any other */
	PATCH_EXIT,   /* of `function`, at the `address` of one of its patch_exits */
};

enum patch_tactic {
	PATCH_FAILED,
	PATCH_WINDOW,       /* a jump over whole instructions, and perhaps dead padding */
	PATCH_HOP_PADDING,  /* a short jump to a jump in padding */
	PATCH_HOP_NEIGHBOR, /* a short jump to a jump in space freed by moving other code */
	PATCH_RETARGET,     /* every branch that leads to the site goes to the pool instead */
	PATCH_MOVED_CALL,   /* a window that ends in a call, whose return address stays */
	PATCH_PUN, /* a short jump of one byte, whose distance is the next code's first byte */
	PATCH_TACTIC_COUNT
};

struct patch_site {
	enum patch_site_kind kind;
	uint64_t address;
	const struct image_function *function;
	void *user;
	/* Set by planning: */
	enum patch_tactic tactic;
	const char *failure; /* static text, for PATCH_FAILED */
};

/* One place in the pool where a site fires. Registers, flags and stack are the program's own. */
struct patch_place {
	const struct patch_site *site;
	/* PATCH_AFTER_SYSCALL only: threads that did not come from the system call pass here too.
	 */
	bool is_shared;
};

/* Appends code that falls out at its end with all registers, the flags and the red zone as they
 * were, and that depends on no address outside the pool. Never called for a failed site; may be
 * called twice for an exit. */
typedef void patch_stub_writer(void *context, const struct patch_place *place, struct buffer *pool);

enum patch_exit_kind {
	PATCH_EXIT_RETURN,
	PATCH_EXIT_TAIL_CALL,
	PATCH_EXIT_CONDITIONAL,  /* fires only when the branch is taken */
	PATCH_EXIT_INDIRECT,     /* fires only when the jump leaves the function or calls it anew */
	PATCH_EXIT_FALL_THROUGH, /* hand-written code that runs on into the next function */
};

struct patch_exit {
	uint64_t address;
	int64_t offset; /* from the function's start; a cold part may lie below that */
	enum patch_exit_kind kind;
};

enum {
	PATCH_UNKNOWN_SYSCALL = -1
};

struct patch_syscall {
	uint64_t address;
	int number; /* where it is certain, else PATCH_UNKNOWN_SYSCALL */
};

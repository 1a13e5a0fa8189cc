/* What the reader of a language's frames works with. jstack() first walks the native frames. Then
 * each reader adds the thread's interpreted frames, and says which native frame runs each.
 *
 * The thread may stand at any instruction, and the others run on. So a reader calls nothing of the
 * program, bounds its loops, and checks an object before it believes it. */
#pragma once

#include "abi/interpreter.h"
#include "abi/stack.h"
#include "runtime/guest.h"

#pragma GCC visibility push(hidden)

/* It owns the stack from `sp` up to that of the next one. */
struct native_frame {
	uint64_t word;
	uint64_t pc; /* within its function: for a return address, the byte before */
	uint64_t sp;
};

struct interpreted_frame {
	uint64_t word;
	uint64_t native;
};

#define BLOCK_SIZE 512
#define BLOCKS_MAX 512
#define BLOCK_SLOTS (2 * BLOCKS_MAX)

/* reads.c. Only the tracer uses it. */
struct block_cache {
	uint32_t count;
	uint16_t slots[BLOCK_SLOTS]; /* by the hash of an address: one more than an index, or 0 */
	bool is_used[BLOCKS_MAX];
	struct kernel_iovec places[BLOCKS_MAX];
	char bytes[BLOCKS_MAX][BLOCK_SIZE];
};

#define READER_SCRATCH_SIZE (48 * 1024)

struct mixed_stack {
	struct context *context;
	uint64_t thread_pointer;
	uint32_t limit;     /* the frames that were asked for */
	enum stack_cut cut; /* of the native frames */
	bool overflows;     /* an interpreted frame was beyond the limit */
	bool is_broken;     /* a reader sets it if it could not follow its frames to their end */
	uint32_t native_count, interpreted_count;
	struct frame_string function, file;            /* for the reader to fill */
	uint64_t scratch[READER_SCRATCH_SIZE / 8];     /* the reader's; not cleared */
	struct native_frame natives[STACK_FRAMES_MAX]; /* innermost first */
	struct interpreted_frame interpreted[STACK_FRAMES_MAX];
	struct block_cache cache;
};

/* The program's memory, as it was at some time since the last mixed_refresh. */
bool mixed_read(struct mixed_stack *stack, void *to, uint64_t address, uint64_t size);
/* Comes before the readers; one that wants a second look calls it again. */
void mixed_refresh(struct mixed_stack *stack);

/* 0 if it cannot be read. */
static inline uint64_t mixed_word(struct mixed_stack *stack, uint64_t address)
{
	uint64_t word;
	return mixed_read(stack, &word, address, sizeof word) ? word : 0;
}

/* The id for `function` and `file` as they are now. A file's length may be 0. */
uint32_t mixed_intern(struct mixed_stack *stack);
/* Adds a frame just inside the native one of that index, and outside those that were added there
 * before. `native_count` stands for any that the walk did not reach. Returns false once no frame
 * further out can be shown. */
bool mixed_add(struct mixed_stack *stack, uint32_t native, uint32_t text, uint32_t line);
/* The index of the native frame that holds a stack address, from `first` on; or `native_count`. */
uint32_t mixed_frame_holding(const struct mixed_stack *stack, uint32_t first, uint64_t address);

/* readers.c: has each of the process's interpreters add its frames. */
void read_interpreted_frames(struct mixed_stack *stack);
bool has_interpreters(void);

#pragma GCC visibility pop

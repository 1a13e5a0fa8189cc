/* What the runtime's files share. In the tracer only the context can be trusted, so every number
 * that comes from a lane or from the fixed part is masked or checked before it is used. */
#pragma once

#pragma GCC visibility push(hidden)

#include "abi/runtime.h"
#include "abi/shared.h"
#include "abi/tables.h"
#include "runtime/x86_64/cpu.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))

/* A struct timespec, without libc. */
struct kernel_time {
	int64_t seconds, nanoseconds;
};

struct kernel_iovec {
	uint64_t base, size;
};

static inline struct lane *lane_of(struct context *context)
{
	return (struct lane *)(context + 1);
}

static inline void *from_gs(struct context *context, int64_t offset)
{
	return (char *)lane_of(context) + offset;
}

static inline struct area_header *header_of(const struct context *context)
{
	return (struct area_header *)context->area;
}

static inline void *from_area(const struct context *context, uint64_t offset)
{
	return (char *)context->area + offset;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline void copy_words(uint64_t *to, const uint64_t *from, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		to[i] = from[i];
}

static inline bool same_words(const uint64_t *a, const uint64_t *b, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		if (a[i] != b[i])
			return false;
	return true;
}

static inline uint64_t string_words(const struct string *string)
{
	return string->length / 8 + 2;
}

/* Yields false, for the caller to pass on. */
static inline bool raise_fault(struct context *context, enum fault fault, uint64_t value)
{
	context->fault = fault;
	context->fault_value = value;
	return false;
}

/* aggregate.c. rt_aggregate_copied, where that hint was of no use. */
uint64_t *aggregate_and_hint(uint32_t selector, uint64_t pointer, uint32_t hint);

/* facts.c. The answer is good until the next question. */
const struct answer *ask(struct context *context, enum fact fact, int64_t subject);

/* wait.c */
void ring_bell(struct context *context);
/* Waits, as far as the context's patience goes, until has_room(context, need). */
bool wait_for_room(struct context *context, bool (*has_room)(struct context *, uint64_t),
                   uint64_t need);
bool lock_acquire(struct context *context, struct array_table *table);
void count_drop(struct context *context, enum drop_kind kind);

/* After a record or a drop. */
static inline void rouse_consumer(struct context *context)
{
	if (unlikely(shared_load(header_of(context)->wants_bell)))
		ring_bell(context);
}

/* string.c. A temporary is reserved with room for the longest string, filled, and then kept. */
static inline struct string *string_reserve(struct context *context)
{
	const struct layout *layout = &context->runtime.layout;
	int64_t start = layout->strings + context->strings_used;
	if (likely(start + (int64_t)STRING_SIZE(layout->strsize) <= layout->strings_end))
		return from_gs(context, start);
	raise_fault(context, FAULT_NO_SCRATCH, 0);
	return NULL;
}

static inline const struct string *null_string(const struct context *context)
{
	return (const struct string *)context->null_string;
}

/* For text that is padded already. */
static inline struct string *string_keep(struct context *context, struct string *string,
                                         uint64_t length)
{
	string->length = length;
	context->strings_used += STRING_SIZE(length);
	return string;
}

static inline void string_pad(struct string *string, uint64_t length)
{
	((uint64_t *)string->text)[length / 8] &= ((uint64_t)1 << length % 8 * 8) - 1;
}

/* A temporary with the bytes up to the first NUL, the limit or strsize. */
struct string *string_from(struct context *context, const char *text, uint64_t limit);
void copy_bytes(void *to, const void *from, uint64_t size);
void zero_bytes(void *to, uint64_t size);

/* pointer.c */
struct span {
	char *start;
	uint64_t size;
};

static inline bool is_tagged(uint64_t pointer)
{
	uint64_t tag = pointer >> POINTER_TAG_SHIFT;
	return tag >= POINTER_SCRATCH && tag <= POINTER_LOCALS;
}

/* From a tagged pointer to the end of its space. NULL, and a fault, if that is less than `size`. */
struct span follow(struct context *context, uint64_t pointer, uint64_t size);
/* From any D pointer. Raises the fault when it fails. */
bool read_through(struct context *context, void *to, uint64_t pointer, uint64_t size);
/* rt_copyinstr, for all that its short path leaves. */
const struct string *copy_in_string(uint64_t pointer, uint64_t limit);

/* target.c: the traced program's memory. Both raise the fault when they fail. */
bool target_read(struct context *context, void *to, uint64_t address, uint64_t size);
const struct string *target_string(struct context *context, uint64_t address, uint64_t limit);
/* In the tracer, with one system call. Returns how many bytes there were, and raises no fault. */
uint64_t target_read_some(struct context *context, void *to, uint64_t address, uint64_t size);

/* 0 if it cannot be read. */
static inline uint64_t target_word(struct context *context, uint64_t address)
{
	uint64_t word;
	return target_read(context, &word, address, sizeof word) ? word : 0;
}

/* x86_64/load.S. All return -1 after a fault. load_text copies words up to the first NUL, clears
 * what follows it in its word, and returns the length; without a NUL, all the bytes it copied. */
int64_t load_text(void *to, uint64_t from, uint64_t words);
int64_t load_bytes(void *to, uint64_t from, uint64_t size);
uint64_t load_word(uint64_t from);

#pragma GCC visibility pop

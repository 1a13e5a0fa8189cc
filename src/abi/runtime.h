/* The runtime's entry points, and what generated code does inline. All follow the C ABI and use no
 * vector register. Call them at RUNTIME_OFFSET(name) (runtime/blob.h).
 *
 * Inline, with the offsets of abi/area.h:
 *   argN, id, pid, tid, errno   fields of the context; execname is the address of one
 *   self->x                     gs:[GS_THREAD_VARIABLES + offset]
 *   this->x                     gs:[GS_LOCALS(program) + offset]; not cleared between firings
 *   global x                    [context.area + AREA_GLOBALS + offset]
 *   @x without keys             gs:[GS_KEYLESS_ROWS(program) + slot], as abi/aggregation.h says
 *   the address of any of them  context.gs_base + its offset
 *   strlen(s)                   the first word of s
 *   a string literal            a struct string among the code, cut to strsize
 *
 * Strings that the runtime returns lie in a temporary space. A clause that calls any function
 * marked (T) first stores 0 in context.strings_used. A firing that calls any marked (S) first
 * stores 0 in context.scratch_used and context.next_token.
 *
 * Faults. A function marked (F) returns 0 or NULL after a fault, and has then set context.fault
 * and context.fault_value. For its own faults, such as a division by zero, generated code sets
 * those two itself. Either way it leaves the clause, without a commit, and runs
 *     rt_fault(clause); rt_error_enter(clause); the ERROR clauses; rt_error_leave();
 * and then the next clause. Without ERROR clauses, and inside one, rt_fault is all it calls. */
#pragma once

#include <stdint.h>

#include "abi/area.h"
#include "abi/subroutines.h"

/* Below the temporaries is room for this many strings of the greatest length, which last for the
 * whole firing. A negative context.strings_used puts the next string there. */
#define KEPT_STRINGS 4

/* Each stays the same throughout a firing, and needs no resetting. */
uint64_t rt_timestamp(void);
uint64_t rt_walltimestamp(void);
uint64_t rt_vtimestamp(void);
uint64_t rt_cpu(void); /* asked anew each time */

/* An enum fact and its subject (abi/facts.h). Scripts reach these through lang/predefined.c. */
int64_t rt___fact(uint32_t fact, int64_t subject);
const struct string *rt___fact_text(uint32_t fact, int64_t subject); /* (T) (F) */
int64_t rt_progenyof(int32_t pid);
uint64_t rt___uregs(uint32_t index);
uint64_t rt_ucaller(void);
uint64_t rt_walked_ucaller(void);   /* in its place, for a clause that walks stacks */
const struct string *rt_utag(void); /* (T) (F) */

void rt_fault(uint32_t clause);
void rt_error_enter(uint32_t clause); /* puts ERROR's id and arguments in the context */
void rt_error_leave(void);

/* Records. After its predicate, a clause that records calls rt_record_begin with the most bytes
 * that its actions can take, and gets a cursor. This never fails: where the record is dropped the
 * clause runs all the same. For each action that it reaches, it stores a word with the action's
 * index in the program, then the values, and moves the cursor on. A record that is not committed
 * is forgotten. */
uint64_t *rt_record_begin(uint32_t clause, uint32_t size);
void rt_record_commit(const uint64_t *cursor);
/* These return the moved cursor. They serve keys as well. */
uint64_t *rt_put_string(uint64_t *cursor, const struct string *string);
/* A VALUE_BYTES from a D pointer. Takes STRING_SIZE(size). (F) */
uint64_t *rt_put_bytes(uint64_t *cursor, uint64_t pointer, uint64_t size);
/* Stacks of at most `frames` frames, which is 1 to STACK_FRAMES_MAX, and the symbol at an address
 * (abi/stack.h). They take at most STACK_SIZE(frames) and STACK_SIZE(1), and never fault. A firing
 * without a thread of the program has an empty stack. */
uint64_t *rt_put_ustack(uint64_t *cursor, uint64_t frames);
uint64_t *rt_put_jstack(uint64_t *cursor, uint64_t frames);
uint64_t *rt_put_symbol(uint64_t *cursor, uint64_t address);
uint64_t rt_ustackdepth(void); /* native frames */
/* Call it after the clause's commit. */
void rt_exit(int64_t status);
/* Whether the rest of the firing is to be skipped: exit() cuts all short but END and ERROR. */
uint64_t rt_has_exited(void);

/* Speculations (abi/tables.h). There is no token, but 0, for an id that is not taken. */
uint64_t rt_speculation(void);
uint64_t rt_speculation_token(uint64_t id);
/* A commit or a discard. This frees the id (F), and the next, which must be called outside a
 * record, tells the consumer what it returned. */
uint64_t rt_speculation_end(uint64_t id);
void rt_speculation_report(uint32_t clause, uint64_t action, uint64_t token);

/* Destructive. Call rt_raise after the record's commit, since it may not return. The others are
 * (F).
 */
void rt_raise(uint64_t number);
uint64_t rt_copyout(uint64_t pointer, uint64_t address, uint64_t size);
uint64_t rt_copyoutstr(const struct string *string, uint64_t address, uint64_t limit);

/* Aggregations with keys. A key is its values one after another (abi/value.h), built in the
 * caller's frame. The result is the row to update, never NULL, and good until the next call. */
#define AGGREGATE_SELECTOR(shape, row_words) ((uint32_t)(shape) | (uint32_t)(row_words) << 16)
uint64_t *rt_aggregate(uint32_t selector, const uint64_t *key, const uint64_t *key_end);
/* Faster, for a key of one value. Generated code hashes a word, and tries its first slot. */
uint64_t *rt_aggregate_word(uint32_t selector, uint64_t key, uint32_t hash);
uint64_t *rt_aggregate_string(uint32_t selector, const struct string *key);
/* For copyinstr(pointer) as the only key. NULL after a fault. (T) (F) */
uint64_t *rt_aggregate_copied(uint32_t selector, uint64_t pointer);
/* Adds a value to a row of stddev. */
void rt_stddev(uint64_t *row, int64_t value);

/* Associative arrays. `array` is any number below 65536 that tells them apart, plus
 * ARRAY_THREAD_LOCAL for self->. Keys are built as above, with real strings. A missing element
 * reads as zeros or the null string, and storing that frees it. A full table is a counted drop. */
#define ARRAY_THREAD_LOCAL (1u << 16)
int64_t rt_array_load(uint32_t array, const uint64_t *key, const uint64_t *key_end);
void rt_array_store(uint32_t array, const uint64_t *key, const uint64_t *key_end, int64_t value);
/* Adds to an element in one step, and returns the sum. `mask` has the bits of its type. */
int64_t rt_array_add(uint32_t array, const uint64_t *key, const uint64_t *key_end, int64_t amount,
                     uint64_t mask);
/* (T) (F) */
const struct string *rt_array_load_string(uint32_t array, const uint64_t *key,
                                          const uint64_t *key_end);
void rt_array_store_string(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                           const struct string *value);

/* For an element that is a struct or an array: `size` bytes at `offset` among its `whole`,
 * `packed` in one operand. */
#define ARRAY_PART_BITS 20
#define ARRAY_PART(offset, size, whole)                                                            \
	((offset) | (uint64_t)(size) << ARRAY_PART_BITS | (uint64_t)(whole) << 2 * ARRAY_PART_BITS)
/* Stores (old & kept) + amount in a part of up to 8 bytes, in one step, and returns the old. */
uint64_t rt_array_change(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                         uint64_t packed, uint64_t kept, uint64_t amount);
/* Returns a D pointer to a copy. (S) (F) */
uint64_t rt_array_copy_out(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                           uint64_t packed);
/* From a D pointer. (S) (F) */
uint64_t rt_array_copy_in(uint32_t array, const uint64_t *key, const uint64_t *key_end,
                          uint64_t packed, uint64_t pointer);

/* A string variable is written with rt_put_string(its address, value). A this-> string may be
 * used where it lies; a global or self-> one is shared memory, and must be read with this.
 * (T) (F) */
const struct string *rt_string_load(const void *variable);
/* Below, at or above zero, by unsigned bytes. The null string comes before "". */
int64_t rt_string_compare(const struct string *left, const struct string *right);
/* All (T) (F). */
const struct string *rt_strjoin(const struct string *left, const struct string *right);
const struct string *rt_basename(const struct string *path);
const struct string *rt_dirname(const struct string *path);
/* A copy with one character replaced. A NUL cuts it there, and an index at its end appends. */
const struct string *rt_string_with(const struct string *string, uint64_t index, int64_t character);
const struct string *rt_probe_part(enum probe_part part);
/* Also stringof(): it takes any D pointer. Pass UINT64_MAX where the script gives no limit. */
const struct string *rt_copyinstr(uint64_t pointer, uint64_t limit);

/* These return D pointers. All (S) (F). */
uint64_t rt_string_address(const struct string *string); /* of a copy, in strsize + 1 bytes */
uint64_t rt_alloca(uint64_t size);
uint64_t rt_copyin(uint64_t pointer, uint64_t size);
/* These return 1, or 0 after a fault (F). Only scratch and variables can be written. */
uint64_t rt_copyinto(uint64_t pointer, uint64_t size, uint64_t destination);
uint64_t rt_copy(uint64_t destination, uint64_t source, uint64_t size);
/* As much of the text as fits, and zeros after it. */
uint64_t rt_store_text(uint64_t pointer, uint64_t size, const struct string *string);
uint64_t rt_store(uint64_t pointer, uint64_t size, uint64_t value);

/* The other rows of abi/subroutines.h. Those that yield a string are (T) (F). */
uint64_t rt_bcopy(uint64_t source, uint64_t destination, uint64_t size);
uint64_t rt_bcopy_string(const struct string *source, uint64_t destination, uint64_t size);
const struct string *rt_cleanpath(const struct string *path);
const struct string *rt_copyinguid(uint64_t pointer);
const struct string *rt_copyinwstr(uint64_t pointer, uint64_t limit);
const struct string *rt_wchar_string(uint64_t pointer, uint64_t limit);
uint64_t rt_getmajor(uint64_t device);
uint64_t rt_getminor(uint64_t device);
uint64_t rt_htons(uint64_t value);
uint64_t rt_htonl(uint64_t value);
uint64_t rt_htonll(uint64_t value);
int64_t rt_index(const struct string *string, const struct string *part, int64_t start);
int64_t rt_rindex(const struct string *string, const struct string *part, int64_t start);
const struct string *rt_inet_ntoa(uint64_t pointer);
const struct string *rt_inet_ntoa6(uint64_t pointer, int64_t strict);
const struct string *rt_inet_ntop(int64_t family, uint64_t pointer);
const struct string *rt_link_ntop(int64_t hardware, uint64_t pointer);
const struct string *rt_json(const struct string *json, const struct string *selector);
const struct string *rt_lltostr(int64_t number, int64_t base);
uint64_t rt_rand(void);
const struct string *rt_strchr(const struct string *string, int64_t character);
const struct string *rt_strrchr(const struct string *string, int64_t character);
const struct string *rt_strstr(const struct string *string, const struct string *part);
const struct string *rt_strtok(const struct string *string, const struct string *delimiters);
int64_t rt_strtoll(const struct string *string, int64_t base);
const struct string *rt_substr(const struct string *string, int64_t start, int64_t count);
const struct string *rt_tolower(const struct string *string);
const struct string *rt_toupper(const struct string *string);

/* Comes back in the two result registers. */
struct loaded {
	uint64_t value; /* zero-extended */
	uint64_t ok;    /* 0 after a fault */
};

/* Follows a D pointer to 1, 2, 4 or 8 bytes. */
struct loaded rt_load(uint64_t pointer, uint64_t size);

/* Forgets which of the process's pages are readable. Any thread may call it at any time, without
 * a lane. It changes only the flags and rax.
 *
 * All direct loads from the program's memory lie between rt_load_begin and rt_load_end. If one
 * faults, the supervisor moves the thread to rt_load_failed. */
void rt_memory_forget(void);

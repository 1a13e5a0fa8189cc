/* Where a process keeps its threads' user tags. include/dscope/detail/ is the program's side, and
 * docs/adding-probes/tags.md describes the format. */
#pragma once

#include <stdint.h>

#define TAG_FORMAT_VERSION 1
#define TAG_LENGTH_MAX 63
#define TAG_STATE_SIZE 136

/* Two states follow. That of the low bit of `changes` is in force, and begins with the tag. */
struct tag_slot_header {
	uint64_t load;
	uint64_t changes;
};

enum tag_libc {
	TAG_LIBC_GLIBC = 1,
	TAG_LIBC_MUSL = 2
};

/* What `operand` is. */
enum tls_access {
	TLS_FIXED_OFFSET,  /* the slot's offset from the thread pointer */
	TLS_LOADED_OFFSET, /* the address at which the loader has stored that */
	TLS_MODULE_INDEX,  /* the address of a module's number and an offset in its block */
};

/* One module's slots. A slot is live if it begins with the number that is stored at `load`. */
struct tag_source {
	uint64_t load; /* 0 in a row that is free */
	uint64_t operand;
	enum tls_access access;
	enum tag_libc libc;
};

#define TAG_SOURCES_MAX 64

/* rt_tag_sources: private to each process, and written by the supervisor. */
struct tag_sources {
	uint32_t count;
	uint32_t asks_kernel; /* for the thread pointer, which the CPU does not let it read */
	struct tag_source rows[TAG_SOURCES_MAX];
};

/* What a clause in the tracer needs to read a thread's tag. */
struct thread_tags {
	struct tag_sources sources;
	uint64_t thread_pointer;
};

/* Where a thread's tag is kept, and the ELF note that leads a tracer there. Not for programs to
 * include. Binaries store all of this, so version 1 never changes: docs/adding-probes/tags.md. */
#ifndef DSCOPE_DETAIL_X86_64_TAG_STORAGE_H
#define DSCOPE_DETAIL_X86_64_TAG_STORAGE_H

#include <stdint.h>
#include <string.h>

#ifdef __GLIBC__
#define DSCOPE_DETAIL_TAG_LIBC "1"
#else
#define DSCOPE_DETAIL_TAG_LIBC "2"
#endif

struct dscope_detail_tag_place {
	void *slot;     /* the calling thread's */
	uint64_t *load; /* 0, or a number that tells this load of the module from earlier ones */
};

typedef struct dscope_detail_tag_place dscope_detail_tag_locator(void);

/* Two names of one function. The loader binds the second to the first library that exports it. */
extern struct dscope_detail_tag_place dscope_detail_tag_own(void) __asm__("dscope_tag_v1_own")
	__attribute__((visibility("hidden")));
extern struct dscope_detail_tag_place dscope_detail_tag_shared(void) __asm__("dscope_tag_v1")
	__attribute__((visibility("default")));

/* clang-format off */
#define DSCOPE_DETAIL_TAG_SECTION(name, flags, type) \
	".pushsection " name ",\"" flags "G\",@" type ",dscope_tag_v1_own,comdat\n"
/* Weak as well as in a group, since lld keeps every copy that link-time optimisation makes. */
#define DSCOPE_DETAIL_TAG_SYMBOL(name, type, size) \
	".weak " name "\n.hidden " name "\n.type " name ",@" type "\n.size " name "," size "\n" \
	name ":\n"

/* Emitted from a function, so that a file which uses no tag gets none of it. The general dynamic
 * model is the only one with which every library can still be loaded by dlopen. The linker turns
 * it into a fixed offset in an executable, and a tracer reads from the code which it has become. */
static inline void dscope_detail_tag_define(void)
{
	__asm__ __volatile__(
		"{|.att_syntax\n}" /* for -masm=intel */
		".ifndef dscope_tag_v1_load\n"
		DSCOPE_DETAIL_TAG_SECTION(".bss.dscope_tag_v1", "aw", "nobits")
		".balign 8\n"
		DSCOPE_DETAIL_TAG_SYMBOL("dscope_tag_v1_load", "object", "8")
		".zero 8\n"
		".popsection\n"
		DSCOPE_DETAIL_TAG_SECTION(".tbss.dscope_tag_v1", "awT", "nobits")
		".balign 8\n"
		DSCOPE_DETAIL_TAG_SYMBOL("dscope_tag_v1_slot", "tls_object", "288")
		".zero 288\n"
		".popsection\n"
		DSCOPE_DETAIL_TAG_SECTION(".text.dscope_tag_v1", "ax", "progbits")
		".balign 16\n"
		".weak dscope_tag_v1\n.type dscope_tag_v1,@function\n.size dscope_tag_v1,33\n"
		"dscope_tag_v1:\n"
		DSCOPE_DETAIL_TAG_SYMBOL("dscope_tag_v1_own", "function", "33")
		".byte 0xf3,0x0f,0x1e,0xfa\n" /* endbr64 */
		"push %%rbp\n"
		"mov %%rsp,%%rbp\n"
		".byte 0x66\n"
		"lea dscope_tag_v1_slot@tlsgd(%%rip),%%rdi\n"
		".byte 0x66,0x66,0x48\n"
		"call __tls_get_addr@PLT\n"
		"lea dscope_tag_v1_load(%%rip),%%rdx\n"
		"pop %%rbp\n"
		"ret\n"
		".popsection\n"
		DSCOPE_DETAIL_TAG_SECTION(".note.dscope.tag", "a", "note")
		".balign 4\n"
		".long 7,16,2\n"
		".asciz \"dscope\"\n"
		".balign 4\n"
		".long 1," DSCOPE_DETAIL_TAG_LIBC "\n"
		".long dscope_tag_v1_own-.\n"
		".long dscope_tag_v1_load-.\n"
		".popsection\n"
		".endif\n"
		"{|.intel_syntax noprefix\n}" ::);
}
/* clang-format on */

static inline uint64_t dscope_detail_tag_unique(void)
{
	return __builtin_ia32_rdtsc() | 1;
}

/* One instruction, which a signal cannot split. No other thread writes, so it needs no lock. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it. */
static inline int dscope_detail_tag_advance(uint64_t *count, uint64_t expected)
{
	uint64_t found = expected;
	__asm__ __volatile__("{cmpxchgq %2,%1|cmpxchg %1,%2}"
	                     : "+a"(found), "+m"(*count)
	                     : "r"(expected + 1)
	                     : "cc", "memory");
	return found == expected;
}

#endif

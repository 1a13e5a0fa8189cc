/* The short paths for a read that ends in the page where it begins, which is known to be
 * readable. All else, a fault too, goes on in a C function with the same arguments. They follow the
 * rules of load.S, and are within C functions so that they can name offsets. */
#include "abi/hints.h"
#include "runtime/guest.h"
#include "runtime/pages.h"

#define IN_CONTEXT(field) "i"(GS_CONTEXT(field))

/* Changes RAX, R8 and R9. The mark is read first. It cannot be of a later generation then, so no
 * address beyond ADDRESS_BITS matches it. In the tracer no page is known. */
#define UNLESS_KNOWN(address, label)                                                               \
	"	mov " address ", %%rax\n"                                                          \
	"	shr $%c[page_bits], %%rax\n"                                                             \
	"	mov %%eax, %%r9d\n"                                                                      \
	"	shr $%c[page_bits], %%r9d\n"                                                             \
	"	xor %%eax, %%r9d\n"                                                                      \
	"	and $%c[slots]-1, %%r9d\n"                                                               \
	"	lea known_pages(%%rip), %%r8\n"                                                          \
	"	mov (%%r8,%%r9,8), %%r8\n"                                                               \
	"	sub memory_generation(%%rip), %%r8\n"                                                    \
	"	inc %%rax\n"                                                                             \
	"	cmp %%rax, %%r8\n"                                                                       \
	"	jne " label "\n"
#define PAGE_OPERANDS                                                                              \
	[page_bits] "i"(PAGE_BITS), [page_bytes] "i"(PAGE_BYTES), [slots] "i"(KNOWN_PAGES)

#define BEGIN_LOADER(name, fallback)                                                               \
	".pushsection .loads, \"ax\"\n"                                                            \
	".p2align 6\n"                                                                             \
	".globl " name "\n"                                                                        \
	".hidden " name "\n" name ":\n"                                                            \
	"	lea " fallback "(%%rip), %%r11\n"

/* clang-format off */
__attribute__((used)) static void define_target_read(void)
{
	__asm__(BEGIN_LOADER("target_read", "read_by_pages")
	        UNLESS_KNOWN("%%rdx", "read_by_pages")
	        "	mov %%edx, %%eax\n"
	        "	or $-%c[page_bytes], %%eax\n"
	        "	neg %%eax\n"
	        "	cmp %%rax, %%rcx\n"
	        "	ja read_by_pages\n"
	        /* Whole words, and then what is left by halves. */
	        "	xor %%r8d, %%r8d\n"
	        "	mov %%ecx, %%r9d\n"
	        "	and $-8, %%r9d\n"
	        "	jz 2f\n"
	        "1:	mov (%%rdx,%%r8), %%rax\n"
	        "	mov %%rax, (%%rsi,%%r8)\n"
	        "	add $8, %%r8d\n"
	        "	cmp %%r9d, %%r8d\n"
	        "	jb 1b\n"
	        "2:	test $7, %%cl\n"
	        "	jz 4f\n"
	        ".macro copy_part size, register\n"
	        "	test $\\size, %%cl\n"
	        "	jz 3f\n"
	        "	mov (%%rdx,%%r8), \\register\n"
	        "	mov \\register, (%%rsi,%%r8)\n"
	        "	add $\\size, %%r8d\n"
	        "3:\n"
	        ".endm\n"
	        "	copy_part 4, %%eax\n"
	        "	copy_part 2, %%ax\n"
	        "	copy_part 1, %%al\n"
	        "4:	mov $1, %%eax\n"
	        "	ret\n"
	        ".popsection\n"
	        :
	        : PAGE_OPERANDS);
}

__attribute__((used)) static void define_copyinstr(void)
{
	__asm__(BEGIN_LOADER("rt_copyinstr", "copy_in_string")
	        UNLESS_KNOWN("%%rdi", "copy_in_string")
	        /* RAX: the temporary. */
	        "	mov %%gs:%c[strsize], %%edx\n"
	        "	mov %%gs:%c[used], %%rax\n"
	        "	add %%gs:%c[strings], %%rax\n"
	        "	lea 16(%%rax,%%rdx), %%rcx\n"
	        "	and $-8, %%rcx\n"
	        "	cmp %%gs:%c[strings_end], %%rcx\n"
	        "	jg copy_in_string\n"
	        "	add %%gs:%c[gs_base], %%rax\n"
	        /* RCX: the last offset from which a word may be loaded. */
	        "	mov %%edi, %%ecx\n"
	        "	or $-%c[page_bytes], %%ecx\n"
	        "	neg %%ecx\n"
	        "	cmp %%edx, %%ecx\n"
	        "	cmova %%edx, %%ecx\n"
	        "	cmp %%rsi, %%rcx\n"
	        "	cmova %%esi, %%ecx\n"
	        "	sub $8, %%ecx\n"
	        "	jb copy_in_string\n"
	        "	xor %%edx, %%edx\n"
	        "	movabs $-0x0101010101010101, %%r8\n"
	        "1:	mov (%%rdi,%%rdx), %%r9\n"
	        "	mov %%r9, 8(%%rax,%%rdx)\n"
	        "	lea (%%r9,%%r8), %%r10\n"
	        "	not %%r9\n"
	        "	and %%r9, %%r10\n"
	        "	and 3f(%%rip), %%r10\n"
	        "	jnz 2f\n"
	        "	add $8, %%edx\n"
	        "	cmp %%ecx, %%edx\n"
	        "	jbe 1b\n"
	        "	jmp copy_in_string\n"
	        "2:	lea -1(%%r10), %%rcx\n"
	        "	xor %%r10, %%rcx\n"
	        "	not %%r9\n"
	        "	and %%rcx, %%r9\n"
	        "	mov %%r9, 8(%%rax,%%rdx)\n"
	        "	rep bsf %%r10, %%r10\n"
	        "	shr $3, %%r10d\n"
	        "	add %%edx, %%r10d\n"
	        "	mov %%r10, (%%rax)\n"
	        "	add $16, %%edx\n"
	        "	add %%rdx, %%gs:%c[used]\n"
	        "	ret\n"
	        ".p2align 3\n"
	        "3:	.quad 0x8080808080808080\n"
	        ".popsection\n"
	        :
	        : PAGE_OPERANDS, [strsize] IN_CONTEXT(runtime.layout.strsize),
	          [strings] IN_CONTEXT(runtime.layout.strings),
	          [strings_end] IN_CONTEXT(runtime.layout.strings_end),
	          [used] IN_CONTEXT(strings_used), [gs_base] IN_CONTEXT(gs_base));
}

/* A program mostly passes a name from the same address each time. So the text is compared, where it
 * lies, with the key that came from there last, and needs neither copying nor hashing. */
__attribute__((used)) static void define_aggregate_copied(void)
{
	__asm__(BEGIN_LOADER("rt_aggregate_copied", "aggregate_and_hint")
	        /* RDX: the hint's number. */
	        "	lea (%%rsi,%%rdi), %%edx\n"
	        "	imul $%c[factor], %%edx, %%edx\n"
	        "	shr $32-%c[hint_bits], %%edx\n"
	        UNLESS_KNOWN("%%rsi", "aggregate_and_hint")
	        /* R9: the entry, which must be of this shape. */
	        "	mov %%gs:%c[index], %%rax\n"
	        "	mov %%gs:-%c[hints_size](%%rax,%%rdx,4), %%eax\n"
	        "	dec %%eax\n"
	        "	cmp %%gs:%c[words], %%rax\n"
	        "	jae aggregate_and_hint\n"
	        "	mov %%gs:%c[banks], %%rcx\n"
	        "	add %%gs:%c[gs_base], %%rcx\n"
	        "	lea (%%rcx,%%rax,8), %%r9\n"
	        "	cmp %%di, (%%r9)\n"
	        "	jne aggregate_and_hint\n"
	        /* RCX: the key's length. RAX: the offset of its last word, which must be in the page. */
	        "	mov 8(%%r9), %%ecx\n"
	        "	mov %%ecx, %%eax\n"
	        "	and $-8, %%eax\n"
	        "	mov %%esi, %%r8d\n"
	        "	and $%c[page_bytes]-1, %%r8d\n"
	        "	add %%rax, %%r8\n"
	        "	cmp $%c[page_bytes]-8, %%r8\n"
	        "	ja aggregate_and_hint\n"
	        "	lea 24(%%r9,%%rax), %%r10\n"
	        /* What follows the NUL is shifted out. */
	        "	mov (%%rsi,%%rax), %%r8\n"
	        "	xor -8(%%r10), %%r8\n"
	        "	not %%ecx\n"
	        "	shl $3, %%ecx\n"
	        "	shl %%cl, %%r8\n"
	        "	test %%eax, %%eax\n"
	        "	jz 2f\n"
	        "1:	mov -8(%%rsi,%%rax), %%rcx\n"
	        "	xor 8(%%r9,%%rax), %%rcx\n"
	        "	or %%rcx, %%r8\n"
	        "	sub $8, %%eax\n"
	        "	jnz 1b\n"
	        "2:	test %%r8, %%r8\n"
	        "	jnz aggregate_and_hint\n"
	        "	mov %%r10, %%rax\n"
	        "	ret\n"
	        ".popsection\n"
	        :
	        : PAGE_OPERANDS, [factor] "i"((int32_t)(HASH_FACTOR >> 32)),
	          [hint_bits] "i"(HINT_BITS), [hints_size] "i"(HINTS_SIZE),
	          [index] IN_CONTEXT(runtime.layout.index), [banks] IN_CONTEXT(runtime.layout.banks),
	          [words] IN_CONTEXT(runtime.layout.both_banks_words), [gs_base] IN_CONTEXT(gs_base));
}
/* clang-format on */

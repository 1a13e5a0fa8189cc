/* The short path of rt_copyinstr: a string that ends in the page where it begins, which is known
 * to be readable. All else, a fault too, goes on in copy_in_string with the same arguments. It
 * follows the rules of load.S, and is within a C function so that it can name offsets. */
#include "runtime/guest.h"
#include "runtime/pages.h"

#define IN_CONTEXT(field) "i"(GS_CONTEXT(field))

__attribute__((used)) static void define_copyinstr(void)
{
	__asm__(".pushsection .loads, \"ax\"\n"
	        ".p2align 6\n"
	        ".globl rt_copyinstr\n"
	        ".hidden rt_copyinstr\n"
	        "rt_copyinstr:\n"
	        "	lea copy_in_string(%%rip), %%r11\n"
	        /* The mark is read first. It cannot be of a later generation then, so no address
	         * beyond ADDRESS_BITS matches it. */
	        "	mov %%rdi, %%rax\n"
	        "	shr $%c[page_bits], %%rax\n"
	        "	mov %%eax, %%ecx\n"
	        "	shr $%c[page_bits], %%ecx\n"
	        "	xor %%eax, %%ecx\n"
	        "	and $%c[slots]-1, %%ecx\n"
	        "	lea known_pages(%%rip), %%rdx\n"
	        "	mov (%%rdx,%%rcx,8), %%rdx\n"
	        "	sub memory_generation(%%rip), %%rdx\n"
	        "	inc %%rax\n"
	        "	cmp %%rax, %%rdx\n"
	        "	jne copy_in_string\n"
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
	        : [page_bits] "i"(PAGE_BITS), [page_bytes] "i"(PAGE_BYTES),
	          [slots] "i"(KNOWN_PAGES), [strsize] IN_CONTEXT(runtime.layout.strsize),
	          [strings] IN_CONTEXT(runtime.layout.strings),
	          [strings_end] IN_CONTEXT(runtime.layout.strings_end),
	          [used] IN_CONTEXT(strings_used), [gs_base] IN_CONTEXT(gs_base));
}

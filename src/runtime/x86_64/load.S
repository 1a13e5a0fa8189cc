/* The direct loads from the program's memory, in the section that ends up between rt_load_begin
 * and rt_load_end. No function there touches the stack, and each keeps in R11 where it goes on
 * after a fault. So a thread that faults can simply be moved to rt_load_failed. */
#include "runtime/pages.h"

	.intel_syntax noprefix

#define GLOBAL(name) .globl name; .hidden name; name:
#define LOADER(name) .p2align 4; GLOBAL(name) lea r11, [rip + return_failure]

	.section .loads, "ax"

/* int64_t load_text(void *to, uint64_t from, uint64_t words) */
LOADER(load_text)
	xor	eax, eax
	shl	rdx, 3
	movabs	r8, -0x0101010101010101
	movabs	r9, 0x8080808080808080
	jz	2f
1:	mov	rcx, [rsi + rax]
	/* The lowest bit of (word - 0x01..) & ~word & 0x80.. marks the first NUL. */
	lea	r10, [rcx + r8]
	mov	[rdi + rax], rcx
	not	rcx
	and	r10, r9
	and	r10, rcx
	jnz	3f
	add	rax, 8
	cmp	rax, rdx
	jb	1b
2:	ret
3:	lea	r8, [r10 - 1]
	xor	r8, r10
	not	rcx
	and	rcx, r8
	mov	[rdi + rax], rcx
	rep bsf	r10, r10
	shr	r10d, 3
	add	rax, r10
	ret

/* int64_t load_bytes(void *to, uint64_t from, uint64_t size) */
LOADER(load_bytes)
	xor	eax, eax
	jmp	2f
1:	mov	rcx, [rsi + rax]
	mov	[rdi + rax], rcx
	add	rax, 8
2:	lea	rcx, [rax + 8]
	cmp	rcx, rdx
	jbe	1b
	jmp	4f
3:	movzx	ecx, byte ptr [rsi + rax]
	mov	[rdi + rax], cl
	inc	rax
4:	cmp	rax, rdx
	jb	3b
	ret

/* uint64_t load_word(uint64_t from) */
LOADER(load_word)
	mov	rax, [rdi]
	ret

	.text
GLOBAL(rt_load_failed)
	jmp	r11

return_failure:
	mov	rax, -1
	ret

GLOBAL(rt_memory_forget)
	movabs	rax, GENERATION_STEP
	lock add [rip + memory_generation], rax
	ret

	.section .note.GNU-stack, "", @progbits

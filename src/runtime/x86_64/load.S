/* Every direct load from the program's memory. None of these functions touches the stack, so a
 * thread that faults in one can simply be moved to rt_load_failed. */
	.intel_syntax noprefix

#define GLOBAL(name) .globl name; .hidden name; name:

	.text
	.p2align 4
GLOBAL(rt_load_begin)

/* int64_t load_text(void *to, uint64_t from, uint64_t words) */
GLOBAL(load_text)
	xor	eax, eax
	shl	rdx, 3
	movabs	r8, -0x0101010101010101
	movabs	r9, 0x8080808080808080
	jz	2f
1:	mov	rcx, [rsi + rax]
	/* The lowest bit of (word - 0x01..) & ~word & 0x80.. marks the first NUL. */
	lea	r10, [rcx + r8]
	mov	r11, rcx
	not	r11
	and	r10, r9
	and	r10, r11
	jnz	3f
	mov	[rdi + rax], rcx
	add	rax, 8
	cmp	rax, rdx
	jb	1b
2:	ret
3:	lea	r11, [r10 - 1]
	xor	r11, r10
	and	rcx, r11
	mov	[rdi + rax], rcx
	rep bsf	r10, r10
	shr	r10d, 3
	add	rax, r10
	ret

/* int64_t load_bytes(void *to, uint64_t from, uint64_t size) */
	.p2align 4
GLOBAL(load_bytes)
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
	.p2align 4
GLOBAL(load_word)
	mov	rax, [rdi]
	ret

GLOBAL(rt_load_end)

GLOBAL(rt_load_failed)
	mov	rax, -1
	ret

GLOBAL(rt_memory_forget)
	lock inc qword ptr [rip + memory_generation]
	ret

	.section .note.GNU-stack, "", @progbits

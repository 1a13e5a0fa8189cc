/* The two functions that a compiler may call even in freestanding code. A firing leaves the
 * direction flag as the program had it, which may be set. */
	.intel_syntax noprefix
	.text

	.globl memcpy
	.hidden memcpy
memcpy:
	mov	rax, rdi
	mov	rcx, rdx
	pushf
	cld
	rep movsb
	popf
	ret

	.globl memset
	.hidden memset
memset:
	mov	r8, rdi
	mov	eax, esi
	mov	rcx, rdx
	pushf
	cld
	rep stosb
	popf
	mov	rax, r8
	ret

	.section .note.GNU-stack, "", @progbits

/* The two functions that a compiler may call even in freestanding code. */
	.intel_syntax noprefix
	.text

	.globl memcpy
	.hidden memcpy
memcpy:
	mov	rax, rdi
	mov	rcx, rdx
	rep movsb
	ret

	.globl memset
	.hidden memset
memset:
	mov	r8, rdi
	mov	eax, esi
	mov	rcx, rdx
	rep stosb
	mov	rax, r8
	ret

	.section .note.GNU-stack, "", @progbits

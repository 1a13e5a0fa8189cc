/* The two ways into a guest's C code. Both keep every register. */
#include "abi/hook.h"

/* x87, SSE, AVX and AVX-512, in the standard format. */
#define VECTOR_STATE 0xe7
#define VECTOR_STATE_SIZE 2688
#define VECTOR_STATE_HEADER 512
/* The red zone, and the three words that a stub pushes. */
#define STUB_DEPTH (128 + 24)

	.intel_syntax noprefix
	.text

/* Calls the function in RCX with three arguments. */
	.globl guest_call
	.hidden guest_call
	.type guest_call, @function
guest_call:
	.cfi_startproc
	push	rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov	rbp, rsp
	.cfi_def_cfa_register rbp
	sub	rsp, VECTOR_STATE_SIZE
	and	rsp, -64
	mov	r8, rdx
	xor	edx, edx
	.irp	word, 0, 1, 2, 3, 4, 5, 6, 7
	mov	[rsp + VECTOR_STATE_HEADER + 8 * \word], rdx
	.endr
	mov	eax, VECTOR_STATE
	xsave64	[rsp]
	mov	rdx, r8
	call	rcx
	mov	r8, rax
	mov	eax, VECTOR_STATE
	xor	edx, edx
	xrstor64 [rsp]
	mov	rax, r8
	leave
	.cfi_def_cfa rsp, 8
	ret
	.cfi_endproc
	.size guest_call, . - guest_call

/* Completes the struct hooked_call that a stub has begun. */
	.globl guest_enter
	.type guest_enter, @function
guest_enter:
	.cfi_startproc
	.cfi_def_cfa_offset STUB_DEPTH
	.cfi_offset rip, 8 - STUB_DEPTH
	pushf
	.cfi_adjust_cfa_offset 8
	cld
	.irp	register, r11, r10, r9, r8, rcx, rdx, rsi, rdi
	push	\register
	.cfi_adjust_cfa_offset 8
	.endr
	mov	rdi, rsp
	mov	rcx, rax
	cmp	byte ptr [rip + guest_is_linked], 0
	je	1f
	call	guest_call
1:	.irp	register, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	pop	\register
	.cfi_adjust_cfa_offset -8
	.endr
	popf
	.cfi_adjust_cfa_offset -8
	pop	rax
	.cfi_adjust_cfa_offset -8
	ret	8 + 128
	.cfi_endproc
	.size guest_enter, . - guest_enter

	.bss
	.balign 16
	.globl guest_stack, guest_is_linked
	.hidden guest_stack, guest_is_linked
	.type guest_stack, @object
guest_stack:
	.skip GUEST_STACK_SIZE
	.type guest_is_linked, @object
guest_is_linked:
	.skip 1

	.section .note.GNU-stack, "", @progbits

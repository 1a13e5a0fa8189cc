	.intel_syntax noprefix
	.text

/* Calls the function in RCX with three arguments, on the stack whose top is in R8. */
	.globl evaluate_on_stack
	.hidden evaluate_on_stack
	.type evaluate_on_stack, @function
evaluate_on_stack:
	.cfi_startproc
	push	rbp
	.cfi_def_cfa_offset 16
	.cfi_offset rbp, -16
	mov	rbp, rsp
	.cfi_def_cfa_register rbp
	mov	rsp, r8
	call	rcx
	leave
	.cfi_def_cfa rsp, 8
	ret
	.cfi_endproc
	.size evaluate_on_stack, . - evaluate_on_stack

	.section .note.GNU-stack, "", @progbits

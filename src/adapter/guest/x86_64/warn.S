/* The tracer patches the start of this function, as it does a probe. */
	.intel_syntax noprefix
	.text

	.globl guest_warn
	.hidden guest_warn
	.type guest_warn, @function
guest_warn:
	.cfi_startproc
	.nops	8
	ret
	.cfi_endproc
	.size guest_warn, . - guest_warn

	.section .note.GNU-stack, "", @progbits

/* The function that the benchmark probes, a twin that it leaves alone, and one with a hand-written
 * probe: the floor. */
#include <asm/unistd.h>

	.text
	.irp name, work, work_twin
	.p2align 6
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
	lea 1000(%rdi), %rax
	ret
	.cfi_endproc
	.size \name, . - \name
	.endr

	.p2align 6
	.globl work_counted
	.type work_counted, @function
work_counted:
	.cfi_startproc
	jmp.d32 trampoline
	.nops 2
resume:	ret
	.cfi_endproc
	.size work_counted, . - work_counted

/* The least that a safe counter does: skip the red zone, keep the flags, and test a gate. */
	.p2align 6
trampoline:
	lea -128(%rsp), %rsp
	push %rax
	lahf
	seto %al
	cmpl $0, gate(%rip)
	je 1f
	incq %fs:trampoline_count@tpoff
1:	add $127, %al
	sahf
	pop %rax
	lea 128(%rsp), %rsp
	lea 1000(%rdi), %rax
	jmp resume

/* The C library's instructions, to be copied. */
	.section .rodata
	.globl getppid_code, getppid_code_end
getppid_code:
	mov $__NR_getppid, %eax
	syscall
	ret
getppid_code_end:

	.data
gate:	.long 1

	.section .note.GNU-stack, "", @progbits

/* A 32-bit program without libc. It prints "ready", waits for input, and prints "finished". */
	.macro	call_kernel number, descriptor, buffer, size
	mov	$\number, %eax
	mov	$\descriptor, %ebx
	mov	$\buffer, %ecx
	mov	$\size, %edx
	int	$0x80
	.endm

	.globl	_start
_start:
	call_kernel 4, 1, ready, 6
	call_kernel 3, 0, ready, 1
	call_kernel 4, 1, finished, 9
	call_kernel 1, 0, 0, 0

	.data
ready:	.ascii	"ready\n"
finished:
	.ascii	"finished\n"

	.section .note.GNU-stack, "", @progbits

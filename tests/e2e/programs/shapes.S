/* Functions whose every byte is known, for what a compiler cannot be made to emit reliably. */

	.macro function name
	.globl \name
	.type \name, @function
\name:	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text

/* Returns 100 at offset 10 for a non-zero argument, and else 200 at offset 16. */
	.p2align 4
function two_exits
	test %rdi, %rdi
	jz 1f
	mov $100, %eax
	ret
1:	mov $200, %eax
	ret
end two_exits

	.p2align 4
function callee
	mov $7, %eax
	ret
end callee

/* Leaves at offset 8 by a conditional tail call for a non-zero argument, else at offset 15. */
	.p2align 4
function maybe_tail
	mov $1, %eax
	test %rdi, %rdi
	jnz callee
	mov $2, %eax
	ret
end maybe_tail

	.p2align 4
function indirect_tail
	lea callee(%rip), %rax
	jmp *%rax
end indirect_tail

/* Loops by a branch to its own first byte. */
	.p2align 4
function count_down
1:	sub $1, %rdi
	mov %rdi, %rax
	jnz 1b
	ret
end count_down

/* One byte long, with only such functions in reach of a short jump. */
	.macro crowd
function crowd\@
	ret
end crowd\@
	.endm

	.p2align 4
	.rept 200
	crowd
	.endr
function hemmed_in
	ret
end hemmed_in
	.rept 200
	crowd
	.endr

	.macro call_with callee, argument
	mov $\argument, %edi
	call \callee
	add %rax, %rbx
	.endm

	.p2align 4
function main
	push %rbx
	.cfi_def_cfa_offset 16
	xor %ebx, %ebx
	call_with two_exits, 1
	call_with two_exits, 0
	call_with maybe_tail, 1
	call_with maybe_tail, 0
	call_with indirect_tail, 0
	call_with count_down, 50
	lea hemmed_in(%rip), %rax
	call *%rax
	lea format(%rip), %rdi
	mov %rbx, %rsi
	xor %eax, %eax
	call printf@PLT
	xor %eax, %eax
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
end main

	.section .rodata
format:	.asciz "%ld\n"

	.section .note.GNU-stack, "", @progbits

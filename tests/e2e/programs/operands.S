/* One static probe for each form of operand and of nop. Link it without PIE. */

	.macro probe name, operands, nop=0x90
990:	.byte \nop
	.pushsection .note.stapsdt, "", @note
	.balign 4
	.long 992f - 991f, 994f - 993f, 3
991:	.asciz "stapsdt"
992:	.balign 4
993:	.quad 990b, _.stapsdt.base, 0
	.asciz "forms", "\name", "\operands"
994:	.balign 4
	.popsection
	.endm

	.text
	.globl main
	.type main, @function
main:	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push $-11
	push $22
	movq $33, -8(%rsp)
	movabs $0x1122334485868788, %rax
	mov %rax, %rsi
	mov %rax, %r9
	mov $2, %ecx
	mov $table, %edx
	movabs $0x3ff8000000000000, %r10

	probe unsigned, "8@%rax 4@%eax 2@%ax 1@%al"
	probe signed, "-8@%rax -4@%eax -2@%ax -1@%al"
	probe bytes, "1@%ah -1@%ah 1@%sil -1@%r9b"
	probe numbered, "8@%r9 4@%r9d -2@%r9w -4@%r9"
	probe constants, "-4@$0 -4@$-5 8@$0x10 1@$-1"
	probe stack, "8@(%rsp) -4@8(%rsp) -8@-16(%rbp) 8@-8(%rsp)"
	probe indexed, "8@(%rdx,%rcx,8) 8@8(%rdx,%rcx,4) 8@6(%rdx,%rcx) 8@table(,%rcx,8)"
	probe symbols, "8@table(%rip) 8@8+table(%rip) 8@table+16(%rip) 8@table+24"
	probe others, "8f@%r10 %rcx 8@$table 8@%rdx"
	probe nop5, "8@%rcx", "0x0f, 0x1f, 0x44, 0, 0"
	probe nop10, "8@%rcx", "0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0"

	/* The red zone must have survived. */
	mov -8(%rsp), %rsi
	mov $format, %edi
	xor %eax, %eax
	call printf
	xor %eax, %eax
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size main, . - main

	.data
	.type table, @object
table:	.quad 10, 20, 30, 40
	.size table, . - table

	.section .rodata
format:	.asciz "%ld\n"

	.section .stapsdt.base, "a", @progbits
_.stapsdt.base:
	.byte 0

	.section .note.GNU-stack, "", @progbits

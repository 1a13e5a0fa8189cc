/* Code shaped so that each tactic and each kind of exit is needed. main checks all results. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
/* Bytes in which nothing can be moved and no jump can hide. */
#define WALL .cfi_startproc; .rept 70; ud2; .endr; .cfi_endproc
#define EXPECT(function, argument, result) \
	mov $argument, %edi; call function; cmp $result, %rax; jne fail

	.text
FUNCTION(main)
	push %rbx
	EXPECT(padded, 3, 3)
	EXPECT(near_padding, 4, 0)
	EXPECT(near_neighbor, 5, 0)
	EXPECT(tiny_block, 0, 7)
	EXPECT(tiny_block, 1, 8)
	EXPECT(calls_at_once, 9, 9)
	EXPECT(loops_to_entry, 5, 0)
	EXPECT(loops_to_endbr, 5, 0)
	EXPECT(recurses, 3, 0)
	EXPECT(maybe_tail_call, 0, 1)
	EXPECT(maybe_tail_call, 6, 6)
	EXPECT(dispatch, 0, 11)
	EXPECT(dispatch, 1, 1)
	EXPECT(counts_down, 0, 0)
	EXPECT(counts_down, 4, 4)
	EXPECT(runs_on, 1, 2)
	EXPECT(retries, 3, 0)
	EXPECT(joins, 0, 0)
	EXPECT(joins, 1, 0)
	EXPECT(skips_lock, 0, 1)
	EXPECT(strides, 1, 2)
	EXPECT(with_table, 0, 0x0f)
	EXPECT(noted, 2, 2)
	call nothing
	call punned
	EXPECT(after_pun, 0, 0x1122)
	call punned_twice
	call padded_pun
	EXPECT(after_padded_pun, 0, 0x1122)
	EXPECT(two_tables, 0, 5)
	EXPECT(shifts, 0, 3)
	EXPECT(shifts, 1, 2)
	EXPECT(shifts, 2, 1)
	EXPECT(untyped, 3, 3)
	call last
	xor %eax, %eax
	pop %rbx
	ret
fail:	mov $1, %eax
	pop %rbx
	ret
END(main)

	.p2align 4
FUNCTION(padded)
	mov %edi, %eax
	ret
END(padded)
	.p2align 4
FUNCTION(nothing)
	ret
END(nothing)
	.p2align 5
FUNCTION(near_padding)
	xor %eax, %eax
	ret
END(near_padding)
	WALL
FUNCTION(near_neighbor)
	xor %eax, %eax
	ret
END(near_neighbor)
FUNCTION(neighbor)
	movabs $0x1122334455667788, %rax
	ret
END(neighbor)
	WALL
/* The first byte of after_pun is 0x48, which leads into its run of moves. */
FUNCTION(punned)
	ret
END(punned)
FUNCTION(after_pun)
	.rept 14
	mov $0x1122, %rax
	.endr
	ret
END(after_pun)
/* Here only a jump over the next function's start gives a distance that leads to room. */
FUNCTION(punned_twice)
	ret
END(punned_twice)
FUNCTION(after_second_pun)
	push %rbx
	mov $1, %eax
	pop %rbx
	ret
END(after_second_pun)
	WALL
/* No opcode, as a distance, leads out of the walls; a prefix on the next function's jump does. */
FUNCTION(padded_pun)
	ret
END(padded_pun)
FUNCTION(after_padded_pun)
	mov $0x1122, %eax
	jmp 1f
	.rept 28; ud2; .endr
1:	movabs $0x1122334455667788, %rcx
	mov $0, %edx
	ret
END(after_padded_pun)
	WALL
	.p2align 4
	.cfi_startproc; ret; .cfi_endproc
	.p2align 4
/* Jumps to every eighth byte, though the code runs straight on there. */
FUNCTION(shifts)
	xor %eax, %eax
	lea 1f(%rip), %rdx
	shl $3, %edi
	add %rdi, %rdx
	jmp *%rdx
1:	.rept 2
	inc %eax
	mov %rax, %rcx
	mov %rcx, %rax
	.endr
	inc %eax
	ret
END(shifts)
	WALL
	.globl untyped
untyped:
	lea (%rdi), %rax
	nop
	nop
	ret
	.p2align 4
	.globl untyped_table
untyped_table:
	.byte 0x90, 0x90, 0xb8, 1, 2, 3, 4, 0xc3
	WALL
FUNCTION(tiny_block)
	mov $7, %eax
	test %edi, %edi
	{disp32} jz 1f
	lea 1(%rdi), %ecx
	add $1, %eax
	jmp 1f
	ud2
1:	ret
END(tiny_block)
	WALL
FUNCTION(calls_at_once)
	push %rbx
	call padded
	mov %rax, %rbx
	mov %rbx, %rax
	pop %rbx
	ret
END(calls_at_once)
	WALL
	.p2align 4
FUNCTION(loops_to_entry)
	lea -1(%rdi), %rax
	mov %rax, %rdi
	test %rax, %rax
	jnz loops_to_entry
	ret
END(loops_to_entry)
	.p2align 4
FUNCTION(loops_to_endbr)
	endbr64
	lea -1(%rdi), %rax
	mov %rax, %rdi
	test %rax, %rax
	{disp32} jnz loops_to_endbr
	mov $0, %eax
	ret
END(loops_to_endbr)
	.p2align 4
FUNCTION(recurses)
	xor %eax, %eax
	sub $1, %edi
	jb 1f
	call recurses
1:	ret
END(recurses)
	.p2align 4
FUNCTION(maybe_tail_call)
	test %edi, %edi
	jnz padded
	mov $1, %eax
	ret
END(maybe_tail_call)
	.p2align 4
/* The carry flag, RAX, RCX and the red zone live across a jump that may or may not leave. */
FUNCTION(dispatch)
	lea 1f(%rip), %rdx
	lea padded(%rip), %rsi
	test %edi, %edi
	cmovnz %rsi, %rdx
	mov %rdx, -128(%rsp)
	mov $4, %eax
	mov $6, %ecx
	stc
	jmp *-128(%rsp)
1:	adc %ecx, %eax
	cmp %rdx, -128(%rsp)
	cmovne %edi, %eax
	ret
END(dispatch)
	.p2align 4
FUNCTION(counts_down)
	xor %eax, %eax
	mov %edi, %ecx
	jrcxz 2f
1:	inc %eax
	loop 1b
2:	ret
END(counts_down)
	.p2align 4
FUNCTION(runs_on)
	add $1, %rdi
	mov %rdi, %rdi
END(runs_on)
FUNCTION(run_into)
	mov %rdi, %rax
	ret
END(run_into)
	.p2align 4
/* The syscall is a branch target. */
FUNCTION(retries)
	mov $110, %eax
1:	syscall
	mov $110, %eax
	sub $1, %edi
	jnz 1b
	xor %eax, %eax
	ret
END(retries)
	.p2align 4
/* What follows the syscall is a branch target. */
FUNCTION(joins)
	test %edi, %edi
	jz 1f
	mov $39, %eax
	syscall
1:	mov $0, %eax
	ret
END(joins)
	.p2align 4
/* What follows the syscall is reached through a pointer, and its number varies. */
FUNCTION(joins_indirectly)
	lea 1f(%rip), %rdx
	mov %edi, %eax
	syscall
1:	mov $0x050f, %eax
	ret
END(joins_indirectly)
	.p2align 4
FUNCTION(skips_lock)
	movl $0, -4(%rsp)
	test %edi, %edi
	jz 1f
	lock
1:	incl -4(%rsp)
	mov -4(%rsp), %eax
	ret
END(skips_lock)
	.p2align 4
/* Jumps into a run of instructions, by arithmetic. */
FUNCTION(strides)
	lea 1f(%rip), %rdx
	xor %eax, %eax
	lea (%rdx, %rdi, 2), %rdx
	jmp *%rdx
1:	inc %eax
	inc %eax
	inc %eax
	ret
END(strides)
	ud2
	.p2align 4
/* Read as a part of the first table, the second one leads to the entry. */
FUNCTION(two_tables)
	mov $5, %eax
	mov %rax, %rax
.Lsecond_case:
	lea .Lfirst_table(%rip), %rsi
	lea .Lsecond_table(%rip), %rcx
	movslq (%rsi, %rdi, 4), %rdx
	add %rsi, %rdx
	jmp *%rdx
.Lcase:	mov $5, %eax
	ret
END(two_tables)
	.p2align 4
FUNCTION(table_to_entry)
	lea .Lthird_table(%rip), %rsi
	movslq (%rsi, %rdi, 4), %rdx
	add %rsi, %rdx
	jmp *%rdx
END(table_to_entry)
	.pushsection .rodata
	.p2align 2
.Lfirst_table: .long .Lcase - .Lfirst_table, .Lcase - .Lfirst_table
.Lsecond_table: .long .Lsecond_case - .Lsecond_table
.Lthird_table: .long table_to_entry - .Lthird_table
	.popsection
	.p2align 4
/* Its table decodes as syscall; nop; nop; nop; ret. */
FUNCTION(with_table)
	lea 1f(%rip), %rax
	movzbl (%rax, %rdi), %eax
	ret
1:	.byte 0x0f, 0x05, 0x90, 0x90, 0x90, 0xc3
END(with_table)
	.p2align 4
FUNCTION(noted)
	nop
	mov %edi, %eax
note5:	.byte 0x0f, 0x1f, 0x44, 0x00, 0x00
note10:	.byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00
	ret
END(noted)
	.p2align 4
table_in_gap:
	.byte 0x0f, 0x05, 0x90, 0x90, 0x90, 0xc3
	.p2align 4
FUNCTION(crashes)
	mov $0, %eax
crash:	jmp *(%rax)
END(crashes)
/* Only .fini and the unused end of the page follow. */
	.p2align 4
	.cfi_startproc; ud2; nop; .cfi_endproc
FUNCTION(last)
	ret
END(last)
	.section .note.GNU-stack, "", @progbits

/* Takes every register, the flags and the red zone through each kind of site.
 *
 * void round_trip(const struct state *in, struct state *out, void (*site)(void)); see state.c. */
#include <asm/unistd.h>
#include <sys/sdt.h>

#define GENERAL 0
#define FLAGS 128
#define RED_ZONE 136
#define EXTENDED 320
#define FUNCTION(name) .globl name; .type name, @function; .p2align 4; name:
#define END(name) .size name, . - name
#define REGISTERS rax, rcx, rdx, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15, rdi

	.text
FUNCTION(round_trip)
	.irp reg, rbx, rbp, r12, r13, r14, r15, rsi, rdx
	push	%\reg
	.endr
	mov	$0xe7, %eax /* x87, SSE, AVX and AVX-512 */
	xor	%edx, %edx
	xrstor	EXTENDED(%rdi)
	push	FLAGS(%rdi)
	popf
	.set at, 0
	.rept 16
	mov	RED_ZONE + at(%rdi), %rax
	mov	%rax, at - 136(%rsp)
	.set at, at + 8
	.endr
	.set at, GENERAL
	.irp reg, REGISTERS
	mov	at(%rdi), %\reg
	.set at, at + 8
	.endr
	call	*(%rsp)
	/* What lay in the callee's red zone must be out of any handler's reach at once. */
	lea	-136(%rsp), %rsp
	xchg	%rax, 144(%rsp)
	.set at, GENERAL
	.irp reg, REGISTERS
	mov	%\reg, at(%rax)
	.set at, at + 8
	.endr
	mov	%rax, %rdi
	pushf
	pop	FLAGS(%rdi)
	cld
	mov	144(%rsp), %rax
	mov	%rax, GENERAL(%rdi)
	.set at, 0
	.rept 16
	mov	at(%rsp), %rax
	mov	%rax, RED_ZONE + at(%rdi)
	.set at, at + 8
	.endr
	mov	$0xe7, %eax
	xor	%edx, %edx
	xsave	EXTENDED(%rdi)
	fninit
	add	$152, %rsp
	.irp reg, r15, r14, r13, r12, rbp, rbx
	pop	%\reg
	.endr
	ret
END(round_trip)

FUNCTION(through_return)
	nopl	0(%rax, %rax)
	ret
END(through_return)

FUNCTION(through_usdt)
	STAP_PROBE3(state, middle, 8@%rax, 8@%xmm1, 8@-16(%rsp))
	nopl	0(%rax, %rax)
	ret
END(through_usdt)

FUNCTION(through_branch)
	{disp32} jc through_return
	{disp32} jmp through_return
END(through_branch)

FUNCTION(through_pointer)
	jmp	*pointer(%rip)
END(through_pointer)

/* It destroys RAX, RCX and R11, which state.c allows for. */
FUNCTION(through_syscall)
	mov	$__NR_getppid, %eax
	syscall
	nopl	0(%rax, %rax)
	ret
END(through_syscall)

	.data
pointer:
	.quad	through_return

	.section .note.GNU-stack, "", @progbits

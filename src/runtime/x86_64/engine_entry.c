/* The ways into the runtime that cannot use the thread's stack. They are assembly within C
 * functions, which are never called, so that they can name the layout's offsets. */
#include <asm/unistd.h>
#include <stddef.h>

#include "runtime/engine/engine.h"

#define IN_CONTEXT(field) "i"(GS_CONTEXT(field))
#define IN_LANE(field) "i"(GS_LANE(field))

struct context *engine_context(void)
{
	uint64_t gs_base;
	__asm__("mov %%gs:%c1, %0" : "=r"(gs_base) : IN_CONTEXT(gs_base));
	return (struct context *)gs_base - 1;
}

uint32_t syscall_frame_site(const struct syscall_frame *frame)
{
	uint32_t site;
	__builtin_memcpy(&site, frame->resume + 3, sizeof site); /* nopl site(%rax) */
	return site;
}

/* rt_before_syscall and rt_after_syscall return to R11. The syscall instruction destroys RCX and
 * R11, so both are free, and JRCXZ tests without touching the flags. The stack may be gone: musl
 * unmaps a thread's stack before it exits. */
__attribute__((used)) static void define_syscall_dispatchers(void)
{
	__asm__(".pushsection .text.engine, \"ax\"\n"
	        ".irp side, before, after\n"
	        ".globl rt_\\side\\()_syscall\n"
	        ".p2align 4\n"
	        "rt_\\side\\()_syscall:\n"
	        "	mov rt_engine+%c[area](%%rip), %%rcx\n"
	        "	mov %c[gate](%%rcx), %%ecx\n"
	        "	jrcxz 1f\n"
	        "	jmp *%%r11\n"
	        "1:	mov %%gs:%c[firing], %%rcx\n"
	        "	jrcxz 2f\n"
	        "	mov %%gs:%c[reentered], %%rcx\n"
	        "	lea 1(%%rcx), %%rcx\n"
	        "	mov %%rcx, %%gs:%c[reentered]\n"
	        "	jmp *%%r11\n"
	        "2:	mov %%r11, %%gs:%c[resume]\n"
	        "	mov %%gs:%c[gs_base], %%rcx\n"
	        "	lea %c[resume]-%c[return_offset](%%rcx), %%rcx\n"
	        "	mov %%rcx, %%gs:%c[frame]\n"
	        "	movq %[started], %%gs:%c[firing]\n"
	        "	mov %%rsp, %%gs:%c[saved_sp]\n"
	        "	mov %%gs:%c[stack_top], %%rsp\n"
	        /* struct syscall_frame, and a word that keeps the alignment */
	        "	.irp reg, r11, rbx, rbp, r12, r13, r14, r15, r11, r9, r8, r10, rdx, rsi, "
	        "rdi, rax\n"
	        "	push %%\\reg\n"
	        "	.endr\n"
	        "	lahf\n"
	        "	seto %%al\n"
	        "	push %%rax\n"
	        "	mov %%rsp, %%rdi\n"
	        "	.ifc \\side, before\n"
	        "	call rt_syscall_entered\n"
	        "	.else\n"
	        "	call rt_syscall_returned\n"
	        "	.endif\n"
	        "	pop %%rax\n"
	        "	add $127, %%al\n"
	        "	sahf\n"
	        "	.irp reg, rax, rdi, rsi, rdx, r10, r8, r9\n"
	        "	pop %%\\reg\n"
	        "	.endr\n"
	        "	mov %%gs:%c[saved_sp], %%rsp\n"
	        "	movq $0, %%gs:%c[firing]\n"
	        "	jmp *%%gs:%c[resume]\n"
	        ".endr\n"
	        ".popsection"
	        :
	        : [area] "i"(offsetof(struct engine_process, area)),
	          [gate] "i"(offsetof(struct area_header, engine.gate) + GATE_TEST_OFFSET),
	          [return_offset] "i"(FIRING_RETURN_OFFSET), [firing] IN_LANE(firing),
	          [reentered] IN_LANE(reentered), [resume] IN_CONTEXT(engine.syscall_resume),
	          [gs_base] IN_CONTEXT(gs_base), [saved_sp] IN_CONTEXT(engine.saved[4]),
	          [stack_top] IN_CONTEXT(stack_top), [frame] IN_CONTEXT(engine.frame),
	          [started] "i"(FIRING_STARTED));
}

/* Restores the signal mask and goes on at checkpoint.resume. A pending signal arrives at
 * rt_checkpoint_passed, where the supervisor can take the registers from the context. It hands
 * a kept signal back at rt_checkpoint_asks; if it has died, the thread queues that itself. */
__attribute__((used)) static void define_checkpoint(void)
{
	__asm__(".pushsection .text.engine, \"ax\"\n"
	        ".globl rt_checkpoint, rt_checkpoint_asks, rt_checkpoint_passed, "
	        "rt_checkpoint_end\n"
	        "rt_checkpoint:\n"
	        "	mov %%rax, %%gs:%c[saved]\n"
	        "	mov %%rcx, %%gs:%c[saved]+8*1\n"
	        "	mov %%rdx, %%gs:%c[saved]+8*2\n"
	        "	mov %%rsi, %%gs:%c[saved]+8*6\n"
	        "	mov %%rdi, %%gs:%c[saved]+8*7\n"
	        "	mov %%r10, %%gs:%c[saved]+8*10\n"
	        "	mov %%r11, %%gs:%c[saved]+8*11\n"
	        "	mov %%gs:%c[kept], %%ecx\n"
	        "	jrcxz 1f\n"
	        "	mov %[gettid], %%eax\n"
	        "	syscall\n"
	        "rt_checkpoint_asks:\n"
	        "	mov %%eax, %%esi\n"
	        "	mov %[getpid], %%eax\n"
	        "	syscall\n"
	        "	mov %%eax, %%edi\n"
	        "	mov %%gs:%c[kept], %%edx\n"
	        "	mov %%gs:%c[gs_base], %%r10\n"
	        "	lea %c[kept](%%r10), %%r10\n"
	        "	mov %[queue], %%eax\n"
	        "	syscall\n"
	        "1:	mov %[sigprocmask], %%eax\n"
	        "	mov $2, %%edi\n" /* SIG_SETMASK */
	        "	mov %%gs:%c[gs_base], %%rsi\n"
	        "	lea %c[mask](%%rsi), %%rsi\n"
	        "	mov $0, %%edx\n"
	        "	mov $8, %%r10d\n"
	        "	syscall\n"
	        "rt_checkpoint_passed:\n"
	        "	movl $0, %%gs:%c[is_due]\n"
	        "	mov %%gs:%c[saved], %%rax\n"
	        "	mov %%gs:%c[saved]+8*1, %%rcx\n"
	        "	mov %%gs:%c[saved]+8*2, %%rdx\n"
	        "	mov %%gs:%c[saved]+8*6, %%rsi\n"
	        "	mov %%gs:%c[saved]+8*7, %%rdi\n"
	        "	mov %%gs:%c[saved]+8*10, %%r10\n"
	        "	mov %%gs:%c[saved]+8*11, %%r11\n"
	        "	jmp *%%gs:%c[resume]\n"
	        "rt_checkpoint_end:\n"
	        ".popsection"
	        :
	        : [sigprocmask] "i"(__NR_rt_sigprocmask), [gettid] "i"(__NR_gettid),
	          [getpid] "i"(__NR_getpid), [queue] "i"(__NR_rt_tgsigqueueinfo),
	          [gs_base] IN_CONTEXT(gs_base), [kept] IN_CONTEXT(engine.checkpoint.kept_signal),
	          [saved] IN_CONTEXT(engine.checkpoint.saved),
	          [mask] IN_CONTEXT(engine.checkpoint.signal_mask),
	          [is_due] IN_CONTEXT(engine.checkpoint.is_due),
	          [resume] IN_CONTEXT(engine.checkpoint.resume));
}

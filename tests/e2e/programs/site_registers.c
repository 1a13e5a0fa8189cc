/* Gives registers known values at a function, a USDT probe and a system call, and prints for each
 * the PC, the stack pointer and the return address. */
#include <sys/sdt.h>
#include <sys/syscall.h>

#include "common.h"

#define FILL                                                                                       \
	".set value, 101\n"                                                                        \
	".irp name, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"               \
	"mov $value, %%\\name\n"                                                                   \
	".set value, value + 1\n"                                                                  \
	".endr\n"                                                                                  \
	"mov $0x7fffffff, %%eax\n"                                                                 \
	"add $1, %%eax\n" /* sets OF, SF, AF and PF */                                             \
	"mov %[number], %%eax\n"                                                                   \
	"mov %%rsp, %[sp]\n"
#define FILLED                                                                                     \
	"rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14",   \
		"r15"

extern const char static_site[], after_syscall[];
static unsigned long sp;

PROBED void at_static_probe(void)
{
	__asm__ volatile(FILL "static_site:\n" STAP_PROBE_ASM(site, here, )
	                 : [sp] "=m"(sp)
	                 : [number] "i"(SYS_getppid)
	                 : FILLED);
	printf("%lx %lx %lx\n", (long)static_site, sp, (long)__builtin_return_address(0));
}

PROBED void at_syscall(void)
{
	__asm__ volatile(FILL "syscall\nafter_syscall:\n"
	                 : [sp] "=m"(sp)
	                 : [number] "i"(SYS_getppid)
	                 : FILLED);
	printf("%lx %lx %lx\n", (long)after_syscall, sp, (long)__builtin_return_address(0));
}

PROBED int at_function(void)
{
	return printf("%lx %lx %lx\n", (long)at_function, (long)__builtin_dwarf_cfa() - 8,
	              (long)__builtin_return_address(0));
}

int main(void)
{
	at_static_probe();
	at_syscall();
	at_function();
	return 0;
}

#include "target/restart.h"

#include <errno.h>
#include <sys/syscall.h>

#include "target/control.h"
#include "target/deadline.h"
#include "target/transfer.h"

/* These fail with EINTR after any stop, having done nothing; the socket calls do so when the
 * socket has a timeout. */
static bool fails_after_stop(long number)
{
	switch (number) {
	case SYS_epoll_wait:
	case SYS_epoll_pwait:
	case SYS_epoll_pwait2:
	case SYS_rt_sigtimedwait:
	case SYS_semop:
	case SYS_semtimedop:
	case SYS_io_getevents:
	case SYS_io_uring_enter:
	case SYS_accept:
	case SYS_accept4:
	case SYS_connect:
	case SYS_read:
	case SYS_readv:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
	case SYS_write:
	case SYS_writev:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
		return true;
	default:
		return false;
	}
}

void restart_hide_trap(struct thread *thread, struct cpu_state *cpu)
{
	transfer_come_back(thread, cpu);
	int64_t result = cpu_syscall_result(cpu);
	if ((result != -EINTR && result != RESTART_UNLESS_HANDLED) ||
	    !fails_after_stop(cpu_syscall_number(cpu)))
		return;
	/* The kernel turns this back into EINTR if a handler runs. */
	cpu_set_syscall_result(cpu, RESTART_UNLESS_HANDLED);
	deadline_keep(thread, cpu);
	thread_set_cpu(thread, cpu);
}

void restart_hide_stop(struct thread *thread, struct cpu_state *cpu)
{
	restart_hide_trap(thread, cpu);
	/* The trap shows whether a handler has taken the signal, which makes a short count right.
	 */
	if (transfer_may_be_cut(cpu))
		thread_interrupt(thread);
}

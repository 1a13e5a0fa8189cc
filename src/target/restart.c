#include "target/restart.h"

#include <errno.h>
#include <sys/socket.h>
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

bool restart_knows_wait(long number)
{
	switch (number) {
	case SYS_restart_syscall:
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_pause:
	case SYS_rt_sigsuspend:
	case SYS_poll:
	case SYS_ppoll:
	case SYS_select:
	case SYS_pselect6:
	case SYS_wait4:
	case SYS_waitid:
	case SYS_flock:
	case SYS_fcntl:
	case SYS_pread64:
	case SYS_pwrite64:
	case SYS_fsync:
	case SYS_fdatasync:
		return true;
	default:
		return fails_after_stop(number);
	}
}

bool restart_can_hide(const struct cpu_state *cpu)
{
	switch (cpu_syscall_number(cpu)) {
	case -1: /* a page fault */
		return true;
	/* Their timeouts would start anew, or they would return what they have so far. */
	case SYS_connect:
	case SYS_io_uring_enter:
	case SYS_io_getevents:
	case SYS_recvmmsg:
	case SYS_sendmmsg:
		return false;
	case SYS_recvmsg:
		return !(cpu_syscall_arg(cpu, 2) & MSG_WAITALL);
	default:
		return restart_knows_wait(cpu_syscall_number(cpu));
	}
}

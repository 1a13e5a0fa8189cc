#include "provider/syscall.h"

#include <sys/syscall.h>

static bool hook_concerns(enum syscall_hook hook, int number)
{
	switch (hook) {
	case HOOK_FORGET_MEMORY:
		return number == SYS_munmap || number == SYS_mprotect || number == SYS_mremap ||
		       number == SYS_brk || number == SYS_shmdt || number == SYS_mmap ||
		       number == SYS_madvise || number == SYS_pkey_mprotect ||
		       number == SYS_ftruncate || number == SYS_truncate;
	case HOOK_NOTE_WAIT:
		return number == SYS_epoll_wait || number == SYS_epoll_pwait ||
		       number == SYS_epoll_pwait2 || number == SYS_io_getevents ||
		       number == SYS_rt_sigtimedwait || number == SYS_semtimedop;
	case HOOK_GUARD:
		return number == SYS_seccomp || number == SYS_prctl || number == SYS_arch_prctl ||
		       number == SYS_mlockall || number == SYS_execve || number == SYS_execveat;
	case HOOK_TELL_FAILED_EXEC:
		return number == SYS_execve || number == SYS_execveat;
	case HOOK_FORGET_FACTS:
		return number == SYS_setuid || number == SYS_setgid || number == SYS_setreuid ||
		       number == SYS_setregid || number == SYS_setresuid ||
		       number == SYS_setresgid || number == SYS_prctl;
	case HOOK_FORGET_PATHS:
		return number == SYS_close || number == SYS_close_range || number == SYS_dup2 ||
		       number == SYS_dup3 || number == SYS_rename || number == SYS_renameat ||
		       number == SYS_renameat2 || number == SYS_unlink || number == SYS_unlinkat ||
		       number == SYS_rmdir || number == SYS_chroot || number == SYS_pivot_root;
	case HOOK_WATCH_CODE:
		return number == SYS_mmap;
	default:
		return true;
	}
}

void syscall_add_hook(struct syscall_action *actions, enum syscall_hook hook)
{
	for (int number = 0; number < SYSCALL_ACTIONS; number++)
		if (hook_concerns(hook, number))
			actions[number].hooks |= hook;
}

static bool ever_returns(int number)
{
	return number != SYS_exit && number != SYS_exit_group && number != SYS_rt_sigreturn;
}

void syscall_visit_sites(struct patch_module *module, const struct syscall_action *actions,
                         syscall_site_visitor *visit, void *context)
{
	struct syscall_action any = { 0 };
	for (int number = 0; number < SYSCALL_ACTIONS; number++) {
		any.entry_function |= actions[number].entry_function;
		any.return_function |= actions[number].return_function;
		any.hooks |= actions[number].hooks;
	}
	if (!any.entry_function && !any.return_function && !any.hooks)
		return;

	size_t count;
	const struct patch_syscall *sites = patch_module_syscalls(module, &count);
	for (const struct patch_syscall *site = sites; site < sites + count; site++) {
		bool is_known = site->number >= 0 && site->number < SYSCALL_ACTIONS;
		const struct syscall_action *action = is_known ? &actions[site->number] : &any;
		bool needs_after = syscall_action_has_return(action) && ever_returns(site->number);
		/* The way in notes which call it is, for the way out. */
		if (action->entry_function || action->hooks & HOOKS_ON_ENTRY_ONLY || needs_after)
			visit(context, PATCH_BEFORE, site,
			      action->entry_function || action->return_function);
		if (needs_after)
			visit(context, PATCH_AFTER_SYSCALL, site, action->return_function);
	}
}

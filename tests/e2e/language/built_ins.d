/* Built-ins that are the same in the tracer and in a target, and the predefined constants. */
enum { SIGHUP = 77 };

BEGIN
{
	printf("%d %d %d\n", uid == $uid, gid == $gid, ppid == curpsinfo->pr_ppid);
	printf("%d %d\n", curpsinfo->pr_pid == pid, curlwpsinfo->pr_lwpid == tid);
	printf("%d %d\n", curpsinfo->pr_fname == execname, curpsinfo->pr_psargs == execargs);
	printf("%d %d\n", curpsinfo->pr_dmodel == PR_MODEL_LP64, curlwpsinfo->pr_state == SRUN);
	printf("%d %d %d\n", progenyof(pid), progenyof(ppid), progenyof(-1));
	printf("%d %s\n", curcpu->cpu_id >= 0, zonename);
	printf("%d %d %d %d %d %d\n", ENOENT, SIGINT, O_WRONLY, CLD_DUMPED, AF_INET, R_PC);
	printf("%d\n", SIGHUP);
	first = epid;
	caller = 5;
}

BEGIN
/epid == first + 1/
{
	printf("%d\n", caller);
}

"""Hardened and privileged processes, and what a refusal looks like."""

import os
import shutil
import subprocess

import pytest

from .attach import start_attach

COUNT = "pid$target::serve:entry { @[copyinstr(arg1)] = count(); }"

# In the manner of a container's default: all that ordinary programs use, and errno for the rest.
ORDINARY_CALLS = """
    access arch_prctl brk chdir clock_gettime clock_nanosleep clone clone3 close dup dup2 eventfd2
    execve exit exit_group faccessat2 fcntl fstat fstatfs ftruncate futex getcwd getdents64 getegid
    geteuid getgid getpgrp getpid getppid getrandom gettid getuid getxattr ioctl kill lseek madvise
    memfd_create mmap mprotect mremap munmap newfstatat openat pipe2 poll prctl pread64 prlimit64
    process_vm_readv ptrace pwrite64 read readlink recvfrom recvmsg restart_syscall rseq
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_tgsigqueueinfo sched_getaffinity
    sched_setaffinity seccomp sendmsg sendto set_robust_list set_tid_address setpgid signalfd4
    socketpair statfs statx tgkill vfork wait4 waitid write getcpu""".split()

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can set this up")


def hardened(build):
    return build("hardened.c", link=["-lseccomp"])


def allow_only(calls, otherwise, load="load"):
    """Arguments for hardened.c."""
    return [f"default={otherwise}", "allow=" + ",".join(calls), load]


def container_filter(without=(), otherwise="errno"):
    return allow_only([call for call in ORDINARY_CALLS if call not in without], otherwise)


def make_privileged(box, program, kind):
    """A copy of the program that gains rights: kind is "setuid", "setgid" or "capabilities"."""
    if os.statvfs(box.directory).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary directory is mounted nosuid")
    path = box.directory / kind
    shutil.copyfile(program, path)
    os.chown(path, 1, 1)
    path.chmod({"setuid": 0o4755, "setgid": 0o2755}.get(kind, 0o755))
    if kind == "capabilities":
        subprocess.run(["/usr/sbin/setcap", "cap_net_bind_service=ep", path], check=True)
    return path


def assert_refused(box, pid, *words, flags=()):
    """dscope and its doctor give the same cause."""
    result = start_attach(box, "syscall:::entry { @ = count(); }", pid, flags=flags).wait()
    assert (result.status, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    cause = line.removeprefix(f"dscope: cannot trace process {pid}: ")
    for word in words:
        assert word in cause
    doctor = box.dscope("doctor", "-p", str(pid))
    assert (doctor.status, doctor.stderr) == (1, "")
    finding = doctor.stdout.splitlines()[-1]
    assert finding.startswith(f"problem  process {pid}") and finding.endswith(cause)


def assert_finishes(target):
    target.close_input()
    result = target.wait()
    assert (result.status, result.stdout.splitlines()[-1], result.stderr) == (0, "finished", "")

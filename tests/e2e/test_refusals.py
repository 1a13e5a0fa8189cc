"""What cannot be traced is refused with the cause and the cure, and goes on as if nothing was."""

import os
import subprocess
from pathlib import Path

import pytest

from support import wait_until
from support.attach import assert_clean, attach, collect, start_attach, start_target
from support.hardening import (COUNT, assert_finishes, assert_refused, hardened, make_privileged,
                               needs_root)
from support.process import status_field

ANY_CALL = "syscall:::entry { @ = count(); }"
PRIVILEGES = ["setuid", "setgid", "capabilities"]


@pytest.fixture
def narrow(box, build):
    program = build("narrow.S", "gcc -m32 -nostdlib -static")
    if box.run(program).stdout != "ready\nfinished\n":
        pytest.skip("this kernel does not run 32-bit programs")
    return program


def switches(pid):
    """A sleeping process that has been stopped, for however short a time, has had more."""
    wait_until(lambda: Path(f"/proc/{pid}/wchan").read_text() != "0", "the process to sleep")
    return status_field(pid, "voluntary_ctxt_switches")


def test_missing_process(box):
    assert_refused(box, int(Path("/proc/sys/kernel/pid_max").read_text()), "no such process")


def test_thread(box, build):
    target = start_target(box, build("service.c"), "1")
    [tid] = set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)}
    assert_refused(box, tid, f"thread of process {target.pid}")
    assert_finishes(target)


def test_zombie(box):
    parent = start_target(box, "/usr/bin/python3", "-Suc",
                          "import os; print('ready', os.fork() or os._exit(0)); input()")
    parent.wait_for_output("\n")
    child = parent.stdout.split()[1]
    wait_until(lambda: status_field(child, "State")[0] == "Z", "the child to exit")
    assert_refused(box, child, "zombie", f"process {parent.pid}")


def test_kernel_thread(box):
    if not Path("/proc/2/comm").exists() or Path("/proc/2/comm").read_text() != "kthreadd\n":
        pytest.skip("kernel threads are not visible in this PID namespace")
    result = box.dscope("doctor", "-p", "2")
    assert result.status == 1 and "kernel thread" in result.stdout


def test_dscope_itself(box):
    result = box.run("sh", "-c", f"exec {box.stage.dscope} -n '{ANY_CALL}' -p $$")
    assert result.status == 1 and "dscope itself" in result.stderr


@needs_root
def test_another_user(box, build):
    with subprocess.Popen([hardened(build)], user=1, group=1, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        assert target.stdout.readline() == b"ready\n"
        assert_refused(box, target.pid, "another user", "uid 1", "as that user")
        listing = box.dscope("-l", "-p", str(target.pid))
        assert listing.status == 1 and "another user" in listing.stderr
        assert target.communicate()[0] == b"finished\n"


@pytest.mark.parametrize("measure, words", [
    ("undumpable", ["non-dumpable", "as root"]),
    ("no-files", ["limit of 3 open files", "prlimit"]),
])
def test_hardened_process(box, build, measure, words):
    target = start_target(box, hardened(build), measure)
    assert_refused(box, target.pid, *words)
    assert_finishes(target)


def test_process_that_uses_gs(box, build):
    target = start_target(box, hardened(build), "gs")
    result = start_attach(box, COUNT, target.pid).wait()
    assert result.status == 1 and "GS register" in result.stderr
    assert_clean(target.pid)
    assert_finishes(target)


@pytest.mark.parametrize("tracer", ["gdb", "strace", "dscope"])
def test_process_that_is_already_traced(box, build, tracer):
    target = start_target(box, hardened(build))
    arguments = {"gdb": ["gdb", "-batch", "-nx", "-readnever", "-ex", "continue"],
                 "strace": ["strace"], "dscope": [box.stage.dscope, "-n", COUNT]}[tracer]
    box.start(*arguments, "-p", str(target.pid))
    wait_until(lambda: status_field(target.pid, "TracerPid") != "0", f"{tracer} to attach")
    assert_refused(box, target.pid, "already traced", f"({tracer}", "detach")
    assert "hardened" in box.dscope("-ln", "pid$target::serve:entry", "-p", str(target.pid)).stdout
    assert_finishes(target)


def test_all_are_checked_before_any_is_touched(box, build):
    good, bad = start_target(box, hardened(build)), start_target(box, hardened(build), "undumpable")
    before = switches(good.pid)
    result = start_attach(box, COUNT, good.pid, bad.pid).wait()
    assert result.status == 1 and f"process {bad.pid}" in result.stderr
    assert box.dscope("doctor", "-p", str(good.pid)).status == 0
    assert switches(good.pid) == before


def test_32_bit_process(box, narrow):
    target = start_target(box, narrow)
    assert_refused(box, target.pid, "32-bit", "64-bit build")
    assert_finishes(target)


def test_32_bit_command(box, narrow):
    result = box.dscope("-n", ANY_CALL, "-c", narrow)
    assert (result.status, result.stdout) == (1, "")
    assert "32-bit" in result.stderr


def test_32_bit_descendant(box, narrow):
    trace = box.trace("syscall::write:entry { @[execname] = count(); }",
                      ["sh", "-c", f"{narrow}; echo $?"], messages=True)
    assert trace.totals == {"sh": 1}
    [notice] = trace.stderr.splitlines()
    assert "(narrow)" in notice and "32-bit" in notice


@needs_root
@pytest.mark.parametrize("kind", PRIVILEGES)
def test_privileged_process(box, build, kind):
    target = start_target(box, make_privileged(box, build("rights.c"), kind))
    assert_refused(box, target.pid, kind, "as root")
    target.close_input()
    assert target.wait().status == 0


@needs_root
@pytest.mark.parametrize("kind", PRIVILEGES)
def test_privileged_command(box, build, kind):
    result = box.dscope("-n", ANY_CALL, "-c", make_privileged(box, build("rights.c"), kind))
    assert (result.status, result.stdout) == (1, "")
    cause = result.stderr.partition("): ")[2]
    assert kind in cause and "as root" in cause


def test_memory_that_may_not_become_executable(box, build):
    if box.run(hardened(build), "no-exec-gain").status:
        pytest.skip("PR_SET_MDWE needs Linux 6.3")
    target = start_target(box, hardened(build), "no-exec-gain")
    tracer = attach(box, COUNT, target.pid)
    assert_finishes(target)
    assert collect(tracer).totals == {"x": 100}


def test_exec_at_the_limit_of_open_files(box, build):
    static = build("fib.c", "gcc -static")
    trace = box.trace(ANY_CALL, [hardened(build), "no-files", "--", static, "5"], messages=True)
    assert "limit of open files" in trace.stderr

"""Under a seccomp filter dscope works, refuses or lets go. It never gets the target killed."""

import subprocess

import pytest

from support.attach import assert_clean, attach, collect, detach, start_target
from support.hardening import (COUNT, allow_only, assert_finishes, assert_refused,
                               container_filter, hardened)
from support.process import TIMEOUT, status_field

CAP_SYS_ADMIN = 21
BARE = ["read", "write", "exit"]
STRICTER = {
    "kill": allow_only(BARE, "kill"),
    "trap": allow_only(BARE, "trap"),
    "errno": allow_only(BARE, "errno"),
    "strict": ["strict"],
    "one call": ["default=allow", "kill=munmap", "load"],
}
stricter = pytest.mark.parametrize("measures", STRICTER.values(), ids=STRICTER)
containers = pytest.mark.parametrize(
    "container", [container_filter(), container_filter(without=["process_vm_readv"])],
    ids=["default", "no process_vm_readv"])


@containers
def test_dscope_in_a_container(box, build, container):
    output = box.output(hardened(build), *container, "--", box.stage.dscope, "-qn", COUNT + """
        pid$target::serve:entry { name = arg1; }
        proc:::exit { printf("last %s\\n", copyinstr(name)); }""", "-c", hardened(build))
    assert output.split() == ["ready", "finished", "last", "x", "x", "300"]


@containers
def test_attach_within_a_container(box, build, container):
    script = box.write("count.d", COUNT + 'BEGIN { printf("armed\\n"); }')
    box.output("mkfifo", "fifo")
    shell = box.start(hardened(build), *container, "--", "sh", "-c", f"""
        exec 3<&0; {hardened(build)} <&3 & read go < fifo
        {box.stage.dscope} -qs {script} -p $!""")
    shell.wait_for_output("ready")
    box.output("sh", "-c", "echo > fifo")
    shell.wait_for_output("armed")
    shell.close_input()
    result = shell.wait()
    assert result.stdout.split() == ["ready", "armed", "finished", "x", "100"]
    assert result.stderr == ""


@containers
def test_command_enters_a_container(box, build, container):
    trace = box.trace(COUNT, [hardened(build), *container, "--", hardened(build), *container])
    assert trace.totals == {"x": 400}


@containers
def test_filter_that_cannot_be_read_needs_trust(box, build, container):
    target = start_target(box, hardened(build), *container)
    assert_refused(box, target.pid, "cannot read", "-x seccomp=trust")
    detach(attach(box, COUNT, target.pid, flags=["-xseccomp=trust"]))
    assert_clean(target.pid)
    tracer = attach(box, COUNT, target.pid, flags=["-xseccomp=trust"])
    assert_finishes(target)
    assert collect(tracer).totals == {"x": 100}


def test_filter_that_kills_only_for_what_dscope_does_without(box, build):
    """The command makes dscope follow a child, map more lanes, and take locks."""
    needless = ["process_vm_readv", "memfd_create", "ptrace", "socketpair", "recvmsg"]
    command = [hardened(build), *container_filter(without=needless, otherwise="kill"), "--",
               "sh", "-c", f"{build('fib.c', 'gcc')} 10 20 && true"]
    trace = box.trace("""pid*::fib:entry { @[execname] = count(); seen[arg0] = walltimestamp; }""",
                      command, flags=["-Z"])
    assert trace.totals == {"fib": 20 * 177}


@stricter
def test_stricter_filter_is_refused(box, build, measures):
    target = start_target(box, hardened(build), *measures)
    assert_refused(box, target.pid, "seccomp")
    assert_finishes(target)


def test_strict_mode_is_never_trusted(box, build):
    target = start_target(box, hardened(build), "strict")
    assert_refused(box, target.pid, "strict mode", flags=["-xseccomp=trust"])
    assert_finishes(target)


def test_as_many_filters_are_not_the_same_filters(box, build):
    target = start_target(box, hardened(build), *STRICTER["kill"])
    result = box.run(hardened(build), *container_filter(), "--", box.stage.dscope, "-n", COUNT,
                     "-p", str(target.pid))
    assert result.status == 1 and "cannot read" in result.stderr
    assert_finishes(target)


@stricter
def test_released_before_a_stricter_filter(box, build, measures):
    process = box.start_trace(COUNT, [hardened(build), *measures])
    process.wait_for_output("ready")
    [pid] = [pid for pid in process.living() if status_field(pid, "Name") == "hardened"]
    assert_clean(pid)
    process.close_input()
    trace = box.finish_trace(process)
    assert (trace.stdout, trace.totals) == ("ready\nfinished\n", {"x": 100})
    [notice] = trace.stderr.splitlines()
    assert f"process {pid} (hardened) is no longer traced" in notice and "seccomp" in notice


def test_filter_that_forbids_only_the_installing_calls(box, build):
    """It is traced until its exec."""
    command = [hardened(build), "default=allow", "kill=madvise", "load", "--", hardened(build)]
    trace = box.trace(COUNT, command, messages=True)
    assert trace.totals == {"x": 100}
    assert "may kill it for madvise" in trace.stderr


def test_filter_from_generated_code(box, build):
    """No hook sees it, so the runtime is left in the process rather than unmapped."""
    command = [hardened(build), "default=allow", "kill=munmap", "load-unseen"]
    process = box.start_trace(COUNT + "pid$target::serve:entry /++n == 200/ { exit(0); }", command,
                              flags=["-xonexit=detach"])
    assert process.wait_for_leader() == 0
    process.close_input()
    trace = box.finish_trace(process)
    assert (trace.stdout, trace.totals) == ("ready\nfinished\n", {"x": 200})
    assert "cannot read" in trace.stderr


@pytest.mark.parametrize("action, call, cause", [
    ("kill", "mremap", "may kill it for mremap"),
    ("trap", "restart_syscall", "may kill it for restart_syscall"),
    ("errno", "ptrace", "--cap-add=SYS_PTRACE"),
])
def test_filter_of_dscope_itself_is_too_strict(box, build, action, call, cause):
    confined = [hardened(build), "default=allow", f"{action}={call}", "load", "--",
                box.stage.dscope]
    result = box.run(*confined, "-n", COUNT, "-c", hardened(build))
    assert (result.status, result.stdout) == (1, "")
    assert cause in result.stderr
    doctor = box.run(*confined, "doctor")
    assert doctor.status == 1 and cause in doctor.stdout


def start_as_root(box, script, pid):
    return subprocess.Popen(["timeout", str(TIMEOUT), box.stage.dscope, "-p", str(pid),
                             "-qn", 'BEGIN { printf("armed\\n"); }' + script],
                            text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


reads_filters = pytest.mark.skipif(
    not int(status_field("self", "CapEff"), 16) >> CAP_SYS_ADMIN & 1
    or status_field("self", "Seccomp") != "0",
    reason="to read a filter takes CAP_SYS_ADMIN, and being under none")


@reads_filters
def test_root_reads_a_harmless_filter(box, build):
    target = start_target(box, hardened(build), *container_filter())
    with start_as_root(box, COUNT, target.pid) as tracer:
        assert tracer.stdout.readline() == "armed\n"
        assert_finishes(target)
        output, messages = tracer.communicate()
    assert (output.split(), messages) == (["x", "100"], "")


@reads_filters
def test_root_reads_a_deadly_filter(box, build):
    """The stop that reading takes would make the sleep go on by a call that is forbidden."""
    target = start_target(
        box, hardened(build), "default=allow", "kill=restart_syscall", "load", "--",
        "/usr/bin/python3", "-Suc", "import select; p = select.poll(); p.register(0);"
        "print('ready'); p.poll(10**6); print('finished')")
    with start_as_root(box, "syscall:::entry { @ = count(); }", target.pid) as tracer:
        _, messages = tracer.communicate()
    assert tracer.returncode == 1 and "may kill it for restart_syscall" in messages
    assert_finishes(target)

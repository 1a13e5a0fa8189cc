"""A process is let go, with a notice, just before it does what tracing would spoil."""

import os
import signal

import pytest

from support import wait_until
from support.attach import start_attach, start_target
from support.hardening import COUNT, assert_finishes, hardened, make_privileged, needs_root

STEPS = "pid$target::step:entry { @steps = count(); }"
WITH_CHILDREN = STEPS + "syscall::capget:entry { @others = count(); }"


@pytest.mark.parametrize("measure, cause", [
    ("gs", "GS register"), ("undumpable", "non-dumpable"), ("no-clock", "clock"),
    ("dispatch", "intercepts its own system calls")])
def test_measure(box, build, measure, cause):
    trace = box.trace(COUNT, [hardened(build), measure], messages=True)
    assert trace.totals == {"x": 100}
    [notice] = trace.stderr.splitlines()
    assert "(hardened) is no longer traced" in notice and cause in notice


@pytest.mark.parametrize("measures, cause", [
    (["gs"], "GS register"), (["undumpable"], "non-dumpable"), (["strict"], "strict mode"),
    (["default=kill", "allow=read,write,exit", "load"], "seccomp filter")])
def test_measure_while_dscope_attaches(box, build, measures, cause):
    target = start_target(box, hardened(build), "await-dscope", *measures)
    messages = start_attach(box, COUNT, target.pid).wait().stderr
    assert cause in messages.partition("is no longer traced")[2]
    assert_finishes(target)


def test_run_lasts_as_long_as_a_released_command(box, build):
    process = box.start_trace(COUNT + "tick-10ms /++n == 10/ { trace(n); }",
                              [hardened(build), "gs"])
    process.wait_for_output("ready")
    wait_until(lambda: "10" in box.read("trace.out").split(), "the ticks to go on")
    os.kill(process.pid, signal.SIGTERM)
    assert box.finish_trace(process).stdout == "ready\n"


def trace_rights(box, build, script, how, program, **keywords):
    """The comparison with an untraced run shows that the child has its rights."""
    rights = build("rights.c")
    trace = box.trace(script, [rights, how, program], **keywords)
    assert trace.stdout != box.output(rights)
    assert trace.totals == {"": 2}
    return trace


@needs_root
@pytest.mark.parametrize("how, kind", [
    ("fork", "setuid"), ("spawn", "setuid"), ("descriptor", "setuid"), ("spawn", "setgid"),
    ("fork", "capabilities")])
def test_descendant_keeps_its_privilege(box, build, how, kind):
    program = make_privileged(box, build("rights.c"), kind)
    trace = trace_rights(box, build, WITH_CHILDREN, how, program, messages=True)
    [notice] = trace.stderr.splitlines()
    assert "is no longer traced" in notice and kind in notice.partition(", which")[2]


@needs_root
@pytest.mark.parametrize("how", ["fork", "spawn"])
@pytest.mark.parametrize("script, flags", [(STEPS, []), (WITH_CHILDREN, ["-xfollow=off"])],
                         ids=["no probe for it", "follow=off"])
def test_child_that_is_not_followed_keeps_it_too(box, build, how, script, flags):
    program = make_privileged(box, build("rights.c"), "setuid")
    trace_rights(box, build, script, how, program, flags=flags)


@needs_root
def test_unreadable_file_by_a_relative_name(box, build):
    make_privileged(box, build("rights.c"), "setuid").chmod(0o4111)
    trace_rights(box, build, WITH_CHILDREN, "spawn", "./setuid", messages=True)


@needs_root
def test_privileged_interpreter(box, build):
    interpreter = make_privileged(box, build("rights.c"), "setuid")
    script = box.write("script", f"#! {interpreter}\n", 0o755)
    trace_rights(box, build, WITH_CHILDREN, "fork", script, messages=True)


@needs_root
def test_traced_on_where_it_would_gain_nothing(box, build):
    program = make_privileged(box, build("rights.c"), "setuid")
    trace = box.trace('syscall::capget:entry /execname == "setuid"/ { @ = count(); }',
                      ["setpriv", "--no-new-privs", program])
    assert trace.totals == {"": 1}


@needs_root
def test_exec_that_fails_after_the_release(box, build):
    """The child of vfork goes on in code that is still patched for its parent."""
    program = make_privileged(box, box.directory / box.write("data", "\0"), "setuid")
    trace = box.trace("""syscall::wait4:entry /pid == $target/ { @ = count(); }
                         pid*:libc.so.6::entry { n++; }""",
                      ["sh", "-c", f"{program} 2> /dev/null; echo $?"], messages=True)
    assert trace.stdout == "126\n" and trace.totals[""] > 0
    assert "is no longer traced" in trace.stderr


def test_nothing_fires_in_a_vfork_child_that_is_not_followed(box, build):
    script = """syscall::dup2:entry, pid*:libc.so.6:dup2:entry /pid != $target/ { @ = count(); }
                proc:::exit /pid != $target/ { @ = count(); }"""
    command = ["/usr/bin/python3", "-Sc", """import os, contextlib
with contextlib.suppress(OSError):
    os.posix_spawn("absent", ["absent"], {}, file_actions=[(os.POSIX_SPAWN_DUP2, 1, 5)])"""]
    assert box.trace(script, command).totals == {"": 3}
    assert box.trace(script, command, flags=["-xfollow=off"]).totals == {}

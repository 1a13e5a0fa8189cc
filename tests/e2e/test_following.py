"""Descendants are followed, however they are made, unless the script says not to."""

import ctypes
import os

import pytest

from support import wait_until
from support.attach import ARMED, attach, collect, detach, start_attach, start_target
from support.namespace import only_child
from support.process import status_field

WHO = 'pid == $target ? "target" : "other"'
COUNT = f"""lineage*:::step {{ @[{WHO}] = count(); }}
            lineage$target:::step {{ @["usdt"] = count(); }}
            pid$target::work:entry {{ @["pid"] = count(); }}"""
FOLLOW_OFF = ["-x", "follow=off"]

# Steps of programs/lineage.c, and how often the target and the others then work.
FAMILIES = {
    "10 fork 100": (11, 100),
    "10 fork 100 exec 1000": (11, 1100),
    "10 fork 100 fork 1000 fork 10000": (11, 11102),
    "10 vfork 100": (11, 100),
    "10 vfork 100 exec 1000": (11, 1100),
    "10 vfork 100 fork 1000": (11, 1101),
    "10 share 100": (11, 100),
    "10 share 100 exec 1000": (11, 1100),
    "10 spawn 100": (11, 100),
    "10 system 100": (11, 100),
    "10 daemon 100": (11, 100),
    "10 daemon 100 exec 1000": (11, 1100),
    "10 miss 100": (110, 0),
    "10 exec 100 exec 1000 fork 10000": (1111, 10000),
    "10 thread 100 exec 1000": (1110, 0),
    "10 thread 100 fork 1000 thread 10000 exec 1": (112, 11001),
    "10 heir 100": (110, 0),
    "10 heir 100 exec 1000": (1110, 0),
    "10 heir 100 spawn 1000": (111, 1000),
    "10 fork 100 heir 1000 thread 10000": (11, 11101),
}


def has_kcmp():
    sys_kcmp, kcmp_vm = 312, 1
    return ctypes.CDLL(None).syscall(sys_kcmp, os.getpid(), os.getpid(), kcmp_vm, 0, 0) == 0


def expected(in_target, in_others):
    totals = {"target": in_target, "usdt": in_target, "pid": in_target, "other": in_others}
    return {key: count for key, count in totals.items() if count}


def trace_attached(box, script, command, flags=()):
    """Attaches at the command's first "wait", and traces it to its end."""
    target = start_target(box, *command)
    tracer = attach(box, script, target.pid, flags=flags)
    target.close_input()
    trace = collect(tracer)
    assert target.wait() == box.run(*command)
    return trace


@pytest.mark.parametrize("steps", FAMILIES)
def test_command_is_followed(box, lineage, steps):
    assert box.trace(COUNT, lineage(steps)).totals == expected(*FAMILIES[steps])


@pytest.mark.parametrize("steps", FAMILIES)
def test_attached_process_is_followed(box, lineage, steps):
    trace = trace_attached(box, COUNT, lineage(f"wait {steps}"))
    assert trace.totals == expected(*FAMILIES[steps])


@pytest.mark.parametrize("steps", FAMILIES)
def test_follow_off_counts_the_target_alone(box, lineage, steps):
    trace = box.trace(COUNT, lineage(steps), flags=FOLLOW_OFF)
    assert trace.totals == expected(FAMILIES[steps][0], 0)


@pytest.mark.parametrize("way", ["fork", "vfork exec", "vfork fork", "share exec", "spawn",
                                 "system", "daemon", "thread fork", "heir fork"])
def test_follow_off_leaves_children_as_they_would_be(box, lineage, way):
    script = COUNT + "syscall::getppid:entry { @[probefunc] = count(); }"
    totals = box.trace(script, lineage(f"10 {way} 100 inspect"), flags=FOLLOW_OFF).totals
    assert totals["getppid"] == totals["target"] == 10 + (2 if "thread" in way else 1)


def test_followed_child_can_tell(box, lineage):
    """Or the comparison above would prove nothing."""
    command = lineage("fork inspect")
    traced = box.trace(COUNT, command, compare=False).stdout.splitlines()
    assert set(traced) & set(box.output(*command).splitlines()) == {"status 0x700"}


def test_children_in_which_nothing_could_match_are_let_go(box, lineage):
    trace = box.trace("lineage$target:::step { @ = count(); }", lineage("10 fork 100 inspect"))
    assert trace.text.split() == ["11"]


@pytest.mark.parametrize("way", ["fork", "spawn", "thread fork", "heir fork", "fork heir"])
def test_library_that_a_child_loads(box, lineage, way):
    trace = box.trace(f"plugin*:::working {{ @[{WHO}, arg0] = count(); }}",
                      lineage(f"plugin {way} plugin plugin"), flags=["-Z"])
    assert trace.totals == {"target 0": 1, "target 1": 1, "other 0": 2, "other 1": 2}


@pytest.mark.parametrize("before, in_target, in_others", [
    ("fork", 1, 100),
    ("spawn fork", 1, 101),
    ("thread fork", 2, 100),
    ("heir", 100, 0),
    ("heir fork", 1, 100),
    ("fork heir", 1, 100),
])
def test_family_that_exists_before_the_attach(box, lineage, before, in_target, in_others):
    trace = trace_attached(box, COUNT, lineage(f"10 {before} 10 wait 100"))
    assert trace.totals == expected(in_target, in_others)


@pytest.mark.parametrize("way, who", [("share", 0), ("share", 1), ("vfork", 1)],
                         ids=["parent", "child", "vfork-child"])
def test_processes_that_already_share_their_memory_are_refused(box, lineage, way, who):
    if not has_kcmp():
        pytest.skip("kcmp, which tells that memory is shared, is missing or forbidden here")
    command = lineage(f"{way} wait 100 inspect")
    target = start_target(box, *command)
    pair = [target.pid, only_child(target.pid)]
    result = box.dscope("-n", COUNT, "-p", str(pair[who]))
    assert result.status == 1
    assert f"shares its memory with process {pair[1 - who]}" in result.stderr
    target.close_input()
    assert target.wait() == box.run(*command)


def test_attach_stops_a_family_one_at_a_time(box, lineage):
    command = lineage("fork " * 30 + "wait 100")
    target = start_target(box, *command)
    family = [target.pid]
    for _ in range(30):
        family.append(only_child(family[-1]))
    tracer = start_attach(box, COUNT, target.pid)

    def is_armed():
        # Against the order of the attach, so that none is counted after its turn.
        assert sum(status_field(pid, "State")[0] == "t" for pid in reversed(family)) <= 2
        return ARMED in tracer.stdout

    wait_until(is_armed, "the attach")
    target.close_input()
    assert collect(tracer).totals == expected(1, 129)


def test_follow_off_leaves_existing_children_alone(box, lineage):
    trace = trace_attached(box, COUNT, lineage("fork wait 100 inspect"), FOLLOW_OFF)
    assert trace.totals == expected(1, 0)


@pytest.mark.parametrize("way", ["fork", "spawn", "daemon", "fork exec", "heir"])
def test_detach_restores_descendants(box, lineage, way):
    command = lineage(f"wait {way} 100 wait inspect")
    target = start_target(box, *command)
    tracer = attach(box, COUNT, target.pid)
    target.send_input("\n")
    target.wait_for_output("ready\nready\n")
    assert detach(tracer).totals == (expected(100, 0) if way == "heir" else expected(0, 100))
    target.close_input()
    assert target.wait() == box.run(*command)


def test_child_that_outlives_the_command_is_restored(box, lineage):
    command = lineage("10 orphan wait inspect")
    tracer = box.start_trace(COUNT, command)
    assert tracer.wait_for_leader() == 0
    tracer.close_input()
    trace = box.finish_trace(tracer)
    assert (trace.totals, trace.stdout) == (expected(10, 0), box.output(*command))


@pytest.mark.parametrize("last_line, in_target, in_others", [('exec "$@"', 11, 100),
                                                             ('"$@"; exit', 0, 111)])
def test_wrapper_script(box, lineage, last_line, in_target, in_others):
    box.write("wrapper", f"#!/usr/bin/env sh\necho $(basename $1)\n{last_line}\n", 0o755)
    trace = box.trace(COUNT, ["./wrapper", *lineage("10 fork 100")], flags=["-Z"], messages=True)
    assert trace.totals == expected(in_target, in_others)
    if in_target:
        assert trace.stderr == ""
    else:
        assert "; another process has it, and 'lineage*' covers them all\n" in trace.stderr


def test_wrapper_script_without_z_is_explained(box, lineage):
    box.write("wrapper", '#!/bin/sh\nexec "$@"\n', 0o755)
    for command, has_hint in (("./wrapper true", True), ("true", False)):
        result = box.dscope("-n", COUNT, "-c", command)
        assert result.status == 1 and "does not match any probes" in result.stderr
        assert ("the command is a script, and -Z" in result.stderr) == has_hint


def test_process_keeps_its_id_and_changes_its_name_through_exec(box, lineage):
    trace = box.trace("""syscall::execve:entry, proc:::exit {
                             printf("%s %s ", probename, execname);
                             printf("%d %d\\n", pid == $target, tid == pid);
                         }""", ["env", *lineage("thread exec 1")])
    assert trace.lines == ["entry env 1 1", "entry lineage 1 0", "exit lineage 1 1"]


PYTHON_FAMILY = """#!/usr/bin/env python3
import multiprocessing, os, subprocess, sys

sys.addaudithook(lambda event, arguments: None)

def marked(number):
    sys.audit("marked")
    return number

if __name__ == "__main__":
    print(sum(map(marked, range(10))), flush=True)
    if len(sys.argv) == 1:
        os.execv(__file__, [__file__, "parent"])
    if sys.argv[1] == "parent":
        for method in ("fork", "spawn", "forkserver"):
            with multiprocessing.get_context(method).Pool(2) as pool:
                print(sum(pool.map(marked, range(100))), flush=True)
        subprocess.run([__file__, "child"], check=True)
"""


def test_python_and_its_workers(box):
    box.write("family.py", PYTHON_FAMILY, 0o755)
    trace = box.trace(f"""python*:::audit /copyinstr(arg0) == "marked"/ {{
                              @[{WHO}] = count();
                          }}""", ["./family.py"], flags=["-Z"])
    assert trace.totals == {"target": 10 + 10, "other": 3 * 100 + 10}

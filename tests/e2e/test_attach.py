"""Attaching to running programs, and leaving them as they were however dscope ends."""

import contextlib
import itertools
import os
import re
import signal

import pytest

from support import wait_until
from support.attach import (ARMED, assert_clean, attach, changed_code, collect, detach,
                            dscope_mappings, mappings, start_attach, start_target, supervisor_of)
from support.process import status_field

HEAVY = """pid$target::serve:*r*, syscall::: { @all[probefunc, probename] = count(); }
           service*:::request { @all["request", copyinstr(arg1)] = count(); }"""
SERVED = 'pid$target::serve:entry { @["served"] = count(); }'
COUNTED = """pid$target::counted:entry { @["counted"] = count(); }
             pid$target::fragile:*r* { self->calls++; }"""


def states(pid):
    return {status_field(tid, "State")[0] for tid in os.listdir(f"/proc/{pid}/task")}


def finish(target):
    """Returns the rest of the output of a program that has printed a first line."""
    target.close_input()
    result = target.wait()
    assert (result.status, result.stderr) == (0, "")
    return result.stdout.split("\n", 1)[1]


def kill_supervisor(tracer, pid):
    os.kill(supervisor_of(pid), signal.SIGKILL)
    assert "the supervisor process has died" in tracer.wait().stderr


@pytest.mark.parametrize("threads", [0, 4], ids=["idle", "busy"])
def test_detach_leaves_nothing(box, build, threads):
    service = start_target(box, build("service.c"), str(threads))
    before = mappings(service.pid)
    tracer = attach(box, HEAVY, service.pid)
    assert str(build("service.c")) in changed_code(service.pid)
    assert dscope_mappings(service.pid)
    detach(tracer)
    assert_clean(service.pid)
    assert mappings(service.pid) == before
    assert finish(service) == "finished\n"


@pytest.mark.parametrize("stops_first", [True, False], ids=["before-attach", "while-traced"])
def test_stopped_target_stays_stopped(box, build, stops_first):
    service = start_target(box, build("service.c"), "4")
    if stops_first:
        os.kill(service.pid, signal.SIGSTOP)
        wait_until(lambda: states(service.pid) == {"T"}, "the stop")
    tracer = attach(box, HEAVY, service.pid)
    if not stops_first:
        os.kill(service.pid, signal.SIGSTOP)
    assert os.waitid(os.P_PID, service.pid, os.WSTOPPED).si_status == signal.SIGSTOP
    totals = detach(tracer).totals
    assert not (stops_first and totals)
    wait_until(lambda: states(service.pid) == {"T"}, "the threads to settle")
    assert os.waitid(os.P_PID, service.pid, os.WCONTINUED | os.WNOHANG) is None
    assert_clean(service.pid)
    os.kill(service.pid, signal.SIGCONT)
    assert finish(service) == "finished\n"


def test_stopped_target_is_traced_once_it_continues(box, build):
    service = start_target(box, build("service.c"))
    os.kill(service.pid, signal.SIGSTOP)
    wait_until(lambda: states(service.pid) == {"T"}, "the stop")
    tracer = attach(box, SERVED, service.pid)
    os.kill(service.pid, signal.SIGCONT)
    assert finish(service) == "finished\n"
    assert collect(tracer).totals == {"served": 1000}


# A fault's handler must go on seeing its own PC, so its return needs a living supervisor.
@pytest.mark.parametrize("state, ending", [
    *itertools.product(["handler", "altstack"], ["stays", "detaches", "dies", "is-replaced"]),
    ("fault", "stays"), ("fault", "detaches")])
def test_handler_returns_into_a_patch(box, build, state, ending):
    target = start_target(box, build("awkward.c"), state)
    tracer = attach(box, COUNTED, target.pid)
    if ending == "detaches":
        detach(tracer)
        assert_clean(target.pid)
    elif ending != "stays":
        kill_supervisor(tracer, target.pid)
    if ending == "is-replaced":
        tracer = attach(box, COUNTED, target.pid)
    assert finish(target) == "done\nfinished\n"
    if ending in ("stays", "is-replaced"):
        assert collect(tracer).totals == {"counted": 1000}


def test_memory_that_a_handler_needs_does_not_pile_up(box, build):
    target = start_target(box, build("awkward.c"), "handler")
    kill_supervisor(attach(box, COUNTED, target.pid), target.pid)
    left = dscope_mappings(target.pid)
    for _ in range(3):
        kill_supervisor(attach(box, COUNTED, target.pid), target.pid)
        detach(attach(box, COUNTED, target.pid))
        assert dscope_mappings(target.pid) == left
    target.send_input("x")
    target.wait_for_output("done")
    detach(attach(box, COUNTED, target.pid))
    assert_clean(target.pid)
    assert finish(target) == "done\nfinished\n"


@pytest.mark.parametrize("ending", ["stays", "detaches", "is-replaced", "does-not-follow"])
def test_children_that_are_forked_meanwhile(box, build, ending):
    script = 'brood*:::hatched { @["hatched"] = count(); }'
    parent = start_target(box, build("brood.c"))
    tracer = attach(box, script, parent.pid,
                    flags=["-xfollow=off"] if ending == "does-not-follow" else [])
    parent.wait_for_output("forked")
    if ending == "is-replaced":
        kill_supervisor(tracer, parent.pid)
        tracer = attach(box, script, parent.pid)
    family = [parent.pid, *re.findall(r"child (\d+)", parent.stdout)]
    if ending != "stays":
        detach(tracer)
        for pid in family:
            assert_clean(pid)
    assert re.findall(r"semaphore (\d+)", finish(parent)) == [str(int(ending == "stays"))] * 9
    if ending == "stays":
        assert collect(tracer).totals == {"hatched": 9}


def test_attach_gives_up_on_a_lingering_vfork(box, build):
    target = start_target(box, build("awkward.c"), "vfork")
    result = start_attach(box, COUNTED, target.pid).wait()
    assert result.status == 1
    assert "waits for a vfork child" in result.stderr
    assert_clean(target.pid, range(5))
    target.send_input("xxx")
    assert sorted(finish(target).split()) == ["done", "done", "done", "finished", "ready"]


def test_attach_and_detach_wait_for_a_vfork_that_needs_another_thread(box, build):
    target = start_target(box, build("awkward.c"), "vfork")
    tracer = start_attach(box, COUNTED, target.pid)
    wait_until(lambda: status_field(target.pid, "TracerPid") != "0", "the seizure")
    target.send_input("x")
    tracer.wait_for_output(ARMED)
    target.send_input("x")
    wait_until(lambda: target.stdout.count("ready") == 2, "the second vfork")
    os.kill(tracer.pid, signal.SIGINT)
    target.send_input("x")
    collect(tracer)
    assert_clean(target.pid, range(5))
    assert finish(target).endswith("finished\n")


def test_detach_during_a_lingering_vfork(box, build):
    target = start_target(box, build("awkward.c"), "vfork")
    target.send_input("x")
    tracer = attach(box, COUNTED, target.pid)
    target.send_input("x")
    wait_until(lambda: target.stdout.count("ready") == 2, "the second vfork")
    detach(tracer)
    assert changed_code(target.pid) == []
    target.send_input("x")
    tracer = attach(box, COUNTED, target.pid)
    detach(tracer)
    assert_clean(target.pid, range(5))
    assert finish(target).endswith("finished\n")


def test_restartable_sequence_is_aborted(box, build):
    target = start_target(box, build("awkward.c"), "rseq")
    for _ in range(3):
        detach(attach(box, COUNTED, target.pid))
    assert finish(target) == "finished\n"


def test_leader_has_exited(box, build):
    target = start_target(box, build("awkward.c"), "leaderless")
    detach(attach(box, COUNTED, target.pid))
    tracer = attach(box, COUNTED, target.pid)
    assert finish(target) == "finished\n"
    assert collect(tracer).totals == {"counted": 1000}


def test_threads_exec_meanwhile(box, build):
    target = start_target(box, build("awkward.c"), "exec")
    for _ in range(40):
        detach(attach(box, COUNTED, target.pid, flags=["-Z"]), unmatched=True)
    tracer = attach(box, COUNTED, target.pid, flags=["-Z"])
    assert finish(target) == "finished\n"
    assert collect(tracer).totals == {"counted": 1000}


@pytest.mark.parametrize("threads", [0, 4], ids=["idle", "busy"])
@pytest.mark.parametrize("victims", ["front-end", "supervisor", "front-end supervisor",
                                     "supervisor front-end"])
def test_new_dscope_takes_over_after_sigkill(box, build, victims, threads):
    service = start_target(box, build("service.c"), str(threads))
    before = mappings(service.pid)
    tracer = attach(box, HEAVY, service.pid)
    pids = {"front-end": tracer.pid, "supervisor": supervisor_of(service.pid)}
    for victim in victims.split():
        # The first death may already have brought about the second.
        with contextlib.suppress(ProcessLookupError):
            os.kill(pids[victim], signal.SIGKILL)
    tracer.wait()
    if victims != "front-end":
        detach(attach(box, HEAVY, service.pid))
    assert_clean(service.pid)
    assert mappings(service.pid) == before
    tracer = attach(box, 'pid$target::serve:entry /tid == pid/ { @["main"] = count(); }',
                    service.pid)
    assert finish(service) == "finished\n"
    assert collect(tracer).totals == {"main": 1000}


def test_hangup_detaches(box, build):
    service = start_target(box, build("service.c"), "4")
    tracer = attach(box, HEAVY, service.pid)
    for pid in (supervisor_of(service.pid), tracer.pid):
        os.kill(pid, signal.SIGHUP)
    collect(tracer)
    assert_clean(service.pid)
    assert finish(service) == "finished\n"


def test_closed_pipe_detaches(box, build):
    service = start_target(box, build("service.c"), "2")
    result = box.run("bash", "-o", "pipefail", "-c", '"$@" | head -n 1', "bash", box.stage.dscope,
                     "-qn", 'service*:::request { printf("%s\\n", copyinstr(arg1)); }',
                     "-p", str(service.pid))
    assert (result.status, result.stdout) == (128 + signal.SIGPIPE, "x\n")
    assert_clean(service.pid)
    assert finish(service) == "finished\n"

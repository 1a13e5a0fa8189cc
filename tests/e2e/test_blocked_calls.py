"""A thread that is blocked in a system call sees nothing of the tracer: no EINTR, no short
transfer, and no change of its deadline."""

import os
import signal

import pytest

from support.attach import attach, collect, detach, start_target, supervisor_of
from support.process import status_field, wait_until

RELEASED_CALLS = ["read", "poll", "select", "epoll_wait", "sigtimedwait", "nanosleep", "timed_recv",
                  "recv_waitall", "write", "writev", "send", "sendmsg", "sendfile"]
TIMED_CALLS = ["brief_epoll_wait", "brief_sigtimedwait", "brief_recv", "brief_nanosleep"]
FUNCTION = "pid$target:a.out:finished:entry { @ = count(); }"
SYSCALLS = "syscall:::entry, syscall:::return /0/ {}"


def outcome(output):
    return output.splitlines()[-1]


def finish(target):
    target.close_input()
    result = target.wait()
    assert (result.status, result.stderr) == (0, "")
    return outcome(result.stdout)


@pytest.fixture
def blocked(build):
    return build("blocked.c")


@pytest.mark.parametrize("call", RELEASED_CALLS + TIMED_CALLS)
def test_call_goes_on_through_attach_and_detach(box, blocked, call):
    target = start_target(box, blocked, call)
    for script in (FUNCTION, SYSCALLS):
        detach(attach(box, script, target.pid))
    assert finish(target) == outcome(box.output(blocked, call))


@pytest.mark.parametrize("call", RELEASED_CALLS)
def test_call_ends_while_attached(box, blocked, call):
    target = start_target(box, blocked, call)
    tracer = attach(box, FUNCTION + SYSCALLS, target.pid)
    assert finish(target) == outcome(box.output(blocked, call))
    assert collect(tracer).totals == {"": 1}


@pytest.mark.parametrize("call", ["epoll_wait", "write", "sendmsg"])
def test_call_goes_on_when_the_supervisor_is_killed(box, blocked, call):
    target = start_target(box, blocked, call)
    tracer = attach(box, FUNCTION + SYSCALLS, target.pid)
    os.kill(supervisor_of(target.pid), signal.SIGKILL)
    tracer.wait()
    wait_until(lambda: status_field(target.pid, "TracerPid") == "0", "the tracer to be gone")
    detach(attach(box, FUNCTION, target.pid), messages=True)
    assert finish(target) == outcome(box.output(blocked, call))


@pytest.mark.parametrize("call", RELEASED_CALLS + TIMED_CALLS)
def test_ignored_signal_does_not_disturb_the_call(box, blocked, call):
    """The timed calls get signals until they end, so one that began anew each time never would."""
    trace = box.trace(FUNCTION, [blocked, call, "restless"], compare=False)
    assert outcome(trace.stdout) == outcome(box.output(blocked, call, "restless"))
    assert trace.totals == {"": 1}


@pytest.mark.parametrize("call, name", [("brief_epoll_wait", "epoll_wait"), ("send", "sendto"),
                                        ("writev", "writev")])
def test_disturbed_call_fires_once_with_its_whole_result(box, blocked, call, name):
    trace = box.trace(f'syscall::{name}:entry {{ printf("entry\\n"); }}'
                      f'syscall::{name}:return'
                      '{ printf("result %d, errno %d\\n", arg0, errno); }',
                      [blocked, call, "restless"], compare=False)
    assert trace.lines == ["entry", outcome(box.output(blocked, call, "restless"))]

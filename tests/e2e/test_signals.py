"""Handlers see the program's own state, and every signal arrives once and in its turn."""

import ctypes
import os
import signal

import pytest

from support import wait_until
from support.attach import attach, collect, start_target, supervisor_of
from support.process import status_field
from support.sandbox import parse_totals
from support.visits import trace_repeatedly

SIGNALS_A_ROUND = 5
STORM_SCRIPT = """
    pid$target::work:entry, pid$target::count_signal:entry, syscall::getppid:entry
    { @entries[probefunc] = count(); }
    pid$target::work:return, pid$target::count_signal:return, syscall::getppid:return
    { @returns[strjoin(probefunc, ":return")] = count(); }
    syscall:::entry, syscall:::return { self->calls++; }
"""


def with_returns(entries):
    return entries | {f"{name}:return": count for name, count in entries.items()}


@pytest.mark.parametrize("stack", [[], ["alternate"]], ids=["own stack", "sigaltstack"])
def test_storm(box, build, stack):
    trace = box.trace(STORM_SCRIPT, [build("signal_storm.c"), 800, *stack], compare=False)
    calls = parse_totals(trace.stdout)
    assert calls["count_signal"] == 800 * SIGNALS_A_ROUND
    assert trace.totals == with_returns(calls)


@pytest.mark.parametrize("stack", [[], ["alternate"]], ids=["own stack", "sigaltstack"])
def test_attaching_in_a_storm(box, build, stack):
    trace_repeatedly(box, [build("signal_storm.c"), "0", *stack], STORM_SCRIPT,
                     until="pid$target::count_signal:entry", firings=50, rounds=6)


def test_storm_in_lookups_and_a_system_calls_own_stub(box, build):
    trace = box.trace("""pid$target::work:entry, pid$target::count_signal:entry,
                         syscall::getppid:entry { @[probefunc] = count(); }""",
                      [build("signal_storm.c"), 800], compare=False)
    assert trace.totals == parse_totals(trace.stdout)


def test_storm_in_inline_stubs(box, build):
    """A handler that ran between the two stores to `inside` would be counted, or be skipped."""
    trace = box.trace("""
        pid$target::work:entry { self->inside = timestamp; self->calls++; self->inside = 0; }
        pid$target::work:return /arg1 & 1/ { @["work", probename] = count(); }
        pid$target::count_signal:entry { self->signals += !self->inside; }
        proc:::lwp-exit { @calls["work"] = sum(self->calls);
                          @calls["count_signal"] = sum(self->signals); }
    """, [build("signal_storm.c"), 800], compare=False)
    calls = parse_totals(trace.stdout)
    assert trace.totals == {"work": calls["work"], "work return": (calls["work"] + 1) // 2,
                            "count_signal": 800 * SIGNALS_A_ROUND}


def interrupt_a_clause(box, build):
    """Returns a target and its stopped tracer. A signal waits for the end of a firing, which waits
    for the tracer."""
    target = start_target(box, build("interrupted.c"))
    tracer = attach(box, """pid$target::work:entry { self->is_inside = 1; printf("%s", ""); }
                            pid$target::work:entry { self->is_inside = 0; }
                            pid$target::note:entry { printf("%d %d\\n", arg0, self->is_inside); }
                         """, target.pid, flags=["-x", "overflow=wait", "-x", "bufsize=64k"])
    os.kill(tracer.pid, signal.SIGSTOP)
    wait_until(lambda: status_field(tracer.pid, "State")[0] == "T", "the tracer to stop")
    wait_until(lambda: status_field(target.pid, "State")[0] == "S", "a full ring")
    queue_signal(target, 7)
    wait_until(lambda: int(status_field(target.pid, "SigBlk"), 16) and
               status_field(target.pid, "State")[0] == "S", "the signal to be put off")
    queue_signal(target, 8)
    return target, tracer


def queue_signal(target, value):
    assert ctypes.CDLL(None).sigqueue(target.pid, signal.SIGRTMIN, ctypes.c_void_p(value)) == 0


def test_handler_waits_for_the_end_of_a_firing(box, build):
    target, tracer = interrupt_a_clause(box, build)
    os.kill(tracer.pid, signal.SIGCONT)
    assert collect(tracer, messages=True).lines == ["7 0", "8 0"]
    assert target.wait().stdout == "ready\n7\n8\n"


def test_signal_that_was_put_off_survives_the_supervisor(box, build):
    target, _ = interrupt_a_clause(box, build)
    os.kill(supervisor_of(target.pid), signal.SIGKILL)
    result = target.wait()
    assert (result.status, result.stdout) == (0, "ready\n7\n8\n")


MOVED_SCRIPT = """pid$target:a.out::entry, pid$target:a.out::return
                  { @[probefunc, probename] = count(); }"""
# The function that takes the signal, whether it returns, and the calls of `handled` a round.
MOVED_CASES = {"retry": ("load", 1, 1), "skip": ("load", 1, 2), "illegal": ("refuse", 1, 2),
               "mend": ("divide", 1, 1), "longjmp": ("load", 0, 1), "loop": ("spin", 1, 1),
               "timer": ("load", 1, 1)}


@pytest.mark.parametrize("compiler", ["gcc -O2", "musl-gcc -O2 -static"])
@pytest.mark.parametrize("case", MOVED_CASES)
def test_signal_in_a_moved_instruction(box, build, case, compiler):
    function, returns, handled = MOVED_CASES[case]
    rounds = 20 if case == "loop" else 500
    totals = box.trace(MOVED_SCRIPT, [build("moved.c", compiler), case, str(rounds)],
                       messages="musl" in compiler).totals
    assert totals[f"{function} entry"] == rounds
    assert totals.get(f"{function} return", 0) == returns * rounds
    assert totals["handled entry"] == handled * rounds


@pytest.mark.parametrize("case", ["retry", "skip", "longjmp", "loop"])
def test_attaching_while_handlers_run(box, build, case):
    trace_repeatedly(box, [build("moved.c"), case], MOVED_SCRIPT,
                     until="pid$target::handled:entry", firings=3, rounds=5)


@pytest.mark.parametrize("case", ["neighbor", "neighbor-fault"])
def test_detaching_from_code_that_made_room_for_a_hop(box, build, case):
    trace_repeatedly(box, [build("moved.c"), case], "", until="pid$target::tiny:entry", firings=3,
                     rounds=4)


def test_stack_overflow_in_a_probe(box, build):
    trace = box.trace("pid$target::descend:entry, pid$target::handled:entry "
                      "{ @[probefunc] = count(); }", [build("moved.c"), "overflow", "32"],
                      compare=False)
    assert trace.totals == {"descend": int(trace.stdout), "handled": 32}


@pytest.mark.parametrize("blocks", ["0", "1"], ids=["unblocked", "blocked"])
def test_bad_copyin_leaves_the_handlers_alone(box, build, blocks):
    trace = box.trace("""pid$target::look:entry { printf("%s\\n", copyinstr(arg0)); }
                         ERROR { printf("fault\\n"); }""", [build("vanishing.c"), blocks],
                      messages=True)
    assert trace.lines == ["fault", "here", "fault", "here", "fault"]

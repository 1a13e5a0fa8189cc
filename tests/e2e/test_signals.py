"""Handlers see the program's own state, and every signal arrives once and in its turn."""

import pytest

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


def test_stack_overflow_in_a_probe(box, build):
    trace = box.trace("pid$target::descend:entry, pid$target::handled:entry "
                      "{ @[probefunc] = count(); }", [build("moved.c"), "overflow", "32"],
                      compare=False)
    assert trace.totals == {"descend": int(trace.stdout), "handled": 32}

"""What a firing costs."""

import re
from typing import Optional

import costs
from costs import DSCOPE_ROUNDS, Measure
from lab import Lab, Unavailable, expect, find_number
from report import Report

COUNT_ENTRIES = "pid$target:a.out:work:entry { @ = count(); }"
COUNT_PROBES = "bench$target:::hit { @ = count(); }"


def bpftrace_usdt(lab: Lab, clause: str) -> str:
    return f"usdt:{lab.program}:bench:hit {clause}"


def against(lab: Lab, report: Report, ours: Measure, peer: str, theirs: Measure,
            goal: Optional[int] = None) -> None:
    try:
        our_cost, their_cost = costs.compare(lab, ours, theirs)
    except Unavailable:
        report.figure("dscope", costs.compare(lab, ours)[0].added, "ns")
        raise
    report.figure("dscope", our_cost.added, "ns")
    report.figure(peer, their_cost.added, "ns")
    report.cheaper(our_cost.added, their_cost.added, goal)


def against_counting(lab: Lab, report: Report, ours: Measure, goal: int) -> None:
    theirs = costs.bpftrace(lab, bpftrace_usdt(lab, "{ @ = count(); }"), "usdt")
    against(lab, report, ours, "bpftrace, counting a USDT probe", theirs, goal)


def floor(lab: Lab, report: Report) -> None:
    """a hand-written trampoline that counts"""
    report.figure("trampoline", costs.compare(lab, costs.trampoline(lab))[0].added, "ns")


def function(lab: Lab, report: Report) -> None:
    """@ = count() on a function's entry"""
    ours = costs.dscope(lab, COUNT_ENTRIES, "function")
    against_counting(lab, report, ours, 150)
    against(lab, report, ours, "bpftrace, counting a uprobe", costs.bpftrace(
        lab, f"uprobe:{lab.program}:work {{ @ = count(); }}", "function", rounds=costs.TRAP_ROUNDS))


def usdt(lab: Lab, report: Report) -> None:
    """@ = count() on a USDT probe"""
    against_counting(lab, report, costs.dscope(lab, COUNT_PROBES, "usdt"), 150)


def predicate(lab: Lab, report: Report) -> None:
    """a predicate that is false (but once in a turn, to show that it runs)"""
    ours = costs.dscope(lab, "bench$target:::hit /arg0 == 7/ { @ = count(); }", "usdt",
                        lambda counts, _: costs.expect_values(counts, [costs.TURNS]))
    against_counting(lab, report, ours, 200)


def strings(lab: Lab, report: Report) -> None:
    """@[copyinstr(arg1)] = count() on eight 16-byte names"""
    def check(counts: str, firings: int) -> None:
        costs.expect_values(counts, [firings // 8] * 8)

    ours = costs.dscope(lab, "bench$target:::hit { @[copyinstr(arg1)] = count(); }", "usdt", check,
                        rounds=DSCOPE_ROUNDS // 4)
    theirs = costs.bpftrace(lab, bpftrace_usdt(lab, "{ @[str(arg1)] = count(); }"), "usdt", check)
    against(lab, report, ours, "bpftrace", theirs, 75)


def latency(lab: Lab, report: Report) -> None:
    """entry and return, with self->t = timestamp and quantize"""
    def check(histogram: str, calls: int) -> None:
        expect(sum(map(int, re.findall(r"\|@* +(\d+)", histogram))), calls, "dscope's count")

    script = """pid$target:a.out:work:entry { self->t = timestamp; }
                pid$target:a.out:work:return { @ = quantize(timestamp - self->t); }"""
    ours = costs.dscope(lab, script, "function", check, rounds=DSCOPE_ROUNDS // 8)
    against(lab, report, ours, "uftrace record", costs.uftrace(lab), 3)


def syscall(lab: Lab, report: Report) -> None:
    """syscall:::entry { @[probefunc] = count(); } on getppid"""
    def check(counts: str, calls: int) -> None:
        expect(find_number(r"getppid +(\d+)", counts), calls, "dscope's count")

    [ours] = costs.compare(lab, costs.dscope(lab, "syscall:::entry { @[probefunc] = count(); }",
                                             "syscall", check, rounds=400))
    report.figure("the call, untraced", ours.twin, "ns")
    report.figure("dscope adds", ours.added, "ns")
    report.figure("traced over untraced", (ours.twin + ours.added) / ours.twin, "times",
                  at_most=1.1)
    [theirs] = costs.compare(lab, costs.strace(lab))
    report.figure("strace -c adds", theirs.twin - ours.twin, "ns")


def threads(lab: Lab, report: Report) -> None:
    """two threads on one probe"""
    one, two, floor_one, floor_two = costs.compare(
        lab, *(costs.dscope(lab, COUNT_ENTRIES, "function", threads=count) for count in (1, 2)),
        *(costs.trampoline(lab, count) for count in (1, 2)))
    report.figure("one thread", one.added, "ns")
    report.figure("each of two threads", two.added, "ns")
    report.figure("two over one", two.added / one.added, "times", at_most=1.15)
    # It shares nothing, so this is what the CPUs take from each other.
    report.figure("the same for the trampoline", floor_two.added / floor_one.added, "times")


ROWS = [floor, function, usdt, predicate, strings, latency, syscall, threads]

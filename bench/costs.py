"""What one firing costs under each tracer.

The workload's probed loop takes short turns with a twin that has no probe, in one process. The cost
is their difference, in the turns that were disturbed least. Every run's counts are checked.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from estimate import Estimate, fastest_pairs, median
from lab import Lab, Run, expect, find_number

TURNS = 200
# Rounds in a turn of about 0.2 ms, at each tracer's speed.
DSCOPE_ROUNDS = 40_000
UFTRACE_ROUNDS = 1_000
BPFTRACE_ROUNDS = 200
TRAP_ROUNDS = 24

# Nanoseconds for a round of the probed loop and of its twin, in each turn.
Turns = list[tuple[float, float]]
Measure = Callable[[], Turns]
# Runs a command under a tracer, and checks that it counted so many firings.
Tracer = Callable[[list[str], int], Run]
# Checks a tracer's report, given the number of firings.
Check = Callable[[str, int], None]


@dataclass(frozen=True)
class Cost:
    added: Estimate
    twin: Estimate


def expect_values(report: str, wanted: list[int]) -> None:
    """Both tracers end each row of an aggregation with its value."""
    found = [int(line.split()[-1]) for line in report.splitlines() if line.strip()]
    expect(len(found), len(wanted), "the number of rows")
    for value, wanted_value in zip(found, wanted):
        expect(value, wanted_value, "the count")


def counted_all(report: str, firings: int) -> None:
    expect_values(report, [firings])


def in_turns(lab: Lab, tracer: Tracer, loop: str, rounds: int, threads: int = 1) -> Measure:
    def measure() -> Turns:
        run = tracer(lab.workload(loop, rounds, threads, TURNS), rounds * threads * TURNS)
        return [(int(probed) / rounds, int(twin) / rounds)
                for probed, twin in re.findall(r"^turn (\d+) (\d+)$", run.stdout, flags=re.M)]

    return measure


def compare(lab: Lab, *measures: Measure) -> list[Cost]:
    """The cost under each of them. Their runs take turns as well."""
    def cost(runs: list[Turns]) -> Cost:
        turns = fastest_pairs([turn for run in runs for turn in run])
        return Cost(median(probed - twin for probed, twin in turns),
                    median(twin for _, twin in turns))

    return [cost(runs) for runs in lab.take_turns(*measures)]


def untraced(lab: Lab, loop: str, rounds: int = DSCOPE_ROUNDS) -> Measure:
    return in_turns(lab, lambda command, _: lab.run(command), loop, rounds)


def dscope(lab: Lab, script: str, loop: str, check: Check = counted_all, *,
           rounds: int = DSCOPE_ROUNDS, threads: int = 1) -> Measure:
    def tracer(command: list[str], firings: int) -> Run:
        run = lab.dscope(script, command)
        check(run.report, firings)
        return run

    return in_turns(lab, tracer, loop, rounds, threads)


def bpftrace(lab: Lab, script: str, loop: str, check: Check = counted_all, *,
             rounds: int = BPFTRACE_ROUNDS) -> Measure:
    def tracer(command: list[str], firings: int) -> Run:
        run = lab.bpftrace(script, command)
        check(run.report, firings)
        return run

    return in_turns(lab, tracer, loop, rounds)


def trampoline(lab: Lab, threads: int = 1) -> Measure:
    def tracer(command: list[str], firings: int) -> Run:
        run = lab.run(command)
        expect(find_number(r"ran (\d+) times", run.stdout), firings // threads, "its count")
        return run

    return in_turns(lab, tracer, "trampoline", DSCOPE_ROUNDS, threads)


def uftrace(lab: Lab) -> Measure:
    def tracer(command: list[str], calls: int) -> Run:
        run = lab.run(["uftrace", "record", "--no-libcall", "--no-event", "--patch=^work$",
                       *command])
        expect(find_number(r"(\d+) +work$", lab.run(["uftrace", "report"]).stdout), calls,
               "uftrace's count")
        return run

    return in_turns(lab, tracer, "function", UFTRACE_ROUNDS)


def strace(lab: Lab) -> Measure:
    """It sees the twin's calls too."""
    def tracer(command: list[str], calls: int) -> Run:
        run = lab.run(["strace", "-c", "-U", "name,calls", "-o", lab.REPORT, *command])
        expect(find_number(r"^getppid +(\d+)", run.report), 2 * calls, "strace's count")
        return run

    return in_turns(lab, tracer, "syscall", TRAP_ROUNDS)

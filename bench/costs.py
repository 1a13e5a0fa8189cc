"""What one firing costs under each tracer: the best traced loop less the best untraced one.

Every run's counts are checked. Rows share these figures, so each is measured once.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache

from lab import Lab, Run, expect, find_number

# Enough rounds for about a tenth of a second, at each tracer's speed.
DSCOPE_ROUNDS = 20_000_000
BPFTRACE_ROUNDS = 200_000
UFTRACE_ROUNDS = 1_000_000
TRAP_ROUNDS = 10_000

# Runs a command under a tracer, and checks what the tracer counted.
Tracer = Callable[[list[str]], Run]


def expect_values(report: str, wanted: list[int], tracer: str) -> None:
    """Both tracers end each row of an aggregation with its value."""
    found = [int(line.split()[-1]) for line in report.splitlines() if line.strip()]
    expect(len(found), len(wanted), f"{tracer}'s number of rows")
    for value, wanted_value in zip(found, wanted):
        expect(value, wanted_value, f"{tracer}'s count")


@cache
def untraced(lab: Lab, loop: str, rounds: int, threads: int = 1) -> float:
    command = lab.workload(loop, rounds, threads)
    return lab.best(lambda: lab.run(command).loop_nanoseconds) / rounds


def side_by_side(lab: Lab, loops: list[str], rounds: int) -> list[float]:
    """A round of each untraced loop. Many short runs take turns, since the loops differ by less
    than the machine's speed drifts."""
    turns = [[lab.run(lab.workload(loop, rounds)).loop_nanoseconds for loop in loops]
             for _ in range(20 * lab.repeats)]
    return [min(times) / rounds for times in zip(*turns)]


def added(lab: Lab, tracer: Tracer, loop: str, rounds: int, threads: int = 1) -> float:
    command = lab.workload(loop, rounds, threads)
    traced = lab.best(lambda: tracer(command).loop_nanoseconds) / rounds
    return traced - untraced(lab, loop, rounds, threads)


@cache
def dscope(lab: Lab, script: str, loop: str, values: tuple[int, ...], threads: int = 1,
           rounds: int = DSCOPE_ROUNDS) -> float:
    def tracer(command: list[str]) -> Run:
        run = lab.dscope(script, command)
        expect_values(run.report, list(values), "dscope")
        return run

    return added(lab, tracer, loop, rounds, threads)


@cache
def bpftrace(lab: Lab, script: str, loop: str, values: tuple[int, ...],
             rounds: int = BPFTRACE_ROUNDS) -> float:
    def tracer(command: list[str]) -> Run:
        run = lab.bpftrace(script, command)
        expect_values(run.report, list(values), "bpftrace")
        return run

    return added(lab, tracer, loop, rounds)


def trampoline(lab: Lab) -> float:
    def tracer(_: list[str]) -> Run:
        run = lab.run(lab.workload("trampoline", DSCOPE_ROUNDS))
        expect(find_number(r"ran (\d+) times", run.stdout), DSCOPE_ROUNDS, "the trampoline's count")
        return run

    return added(lab, tracer, "function", DSCOPE_ROUNDS)


def uftrace(lab: Lab) -> float:
    def tracer(command: list[str]) -> Run:
        run = lab.run(["uftrace", "record", "--no-libcall", "--no-event", "--patch=^work$",
                       *command])
        calls = find_number(r"(\d+) +work$", lab.run(["uftrace", "report"]).stdout)
        expect(calls, UFTRACE_ROUNDS, "uftrace's count")
        return run

    return added(lab, tracer, "function", UFTRACE_ROUNDS)


def strace(lab: Lab) -> float:
    def tracer(command: list[str]) -> Run:
        run = lab.run(["strace", "-c", "-U", "name,calls", "-o", lab.REPORT, *command])
        expect(find_number(r"^getppid +(\d+)", run.report), TRAP_ROUNDS, "strace's count")
        return run

    return added(lab, tracer, "syscall", TRAP_ROUNDS)


def per_line(lab: Lab, tracer: Tracer, lines: int) -> float:
    """Nanoseconds for each printed line, until the tracer has ended, less its start-up."""
    def seconds(count: int) -> float:
        run = tracer(lab.workload("usdt", count))
        fields = run.report.split()
        # bpftrace has a ring for each CPU, and does not merge them.
        expect(sorted(map(int, fields[::2])) == list(range(count)), True, "every line came once")
        expect(list(Counter(fields[1::2]).values()), [count // 8] * 8, "lines with each name")
        return run.seconds

    return (lab.best(lambda: seconds(lines + 8)) - lab.best(lambda: seconds(8))) * 1e9 / lines

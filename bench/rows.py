"""The benchmark's rows. Each is a function that reports figures and goals; its docstring is its
title, and its name selects it on the command line."""

import re
import shutil
from collections.abc import Callable

import costs
from costs import BPFTRACE_ROUNDS, DSCOPE_ROUNDS, TRAP_ROUNDS
from lab import BENCH, Lab, Run, expect, find_number
from report import Report

Row = Callable[[Lab, Report], None]
ROWS: dict[str, Row] = {}

COUNT_ENTRIES = "pid$target:a.out:work:entry { @ = count(); }"
COUNT_PROBES = "bench$target:::hit { @ = count(); }"
FIB_ARGUMENT, FIB_CALLS = 30, 2_692_537


def row(function: Row) -> Row:
    ROWS[function.__name__] = function
    return function


def bpftrace_usdt(lab: Lab, clause: str) -> str:
    return f"usdt:{lab.program}:bench:hit {clause}"


def compare_with_counting(lab: Lab, report: Report, ours: float, *goals: int) -> None:
    report.figure("dscope", ours, "ns")
    theirs = costs.bpftrace(lab, bpftrace_usdt(lab, "{ @ = count(); }"), "usdt", (BPFTRACE_ROUNDS,))
    report.figure("bpftrace, counting a USDT probe", theirs, "ns")
    report.cheaper(ours, theirs, *goals)


@row
def floor(lab: Lab, report: Report) -> None:
    """a hand-written trampoline that counts"""
    report.figure("trampoline", costs.trampoline(lab), "ns", at_most=2)


@row
def function(lab: Lab, report: Report) -> None:
    """@ = count() on a function's entry"""
    ours = costs.dscope(lab, COUNT_ENTRIES, "function", (DSCOPE_ROUNDS,))
    compare_with_counting(lab, report, ours, 50, 150)
    uprobe = costs.bpftrace(lab, f"uprobe:{lab.program}:work {{ @ = count(); }}", "function",
                            (TRAP_ROUNDS,), TRAP_ROUNDS)
    report.figure("bpftrace, counting a uprobe", uprobe, "ns")
    report.cheaper(ours, uprobe)


@row
def usdt(lab: Lab, report: Report) -> None:
    """@ = count() on a USDT probe"""
    ours = costs.dscope(lab, COUNT_PROBES, "usdt", (DSCOPE_ROUNDS,))
    compare_with_counting(lab, report, ours, 50, 150)


@row
def off(lab: Lab, report: Report) -> None:
    """probes of <dscope/probe.h> that nobody traces, in a loop that calls a function"""
    rounds = 500_000
    plain, bare, guarded = costs.side_by_side(lab, ["function", "bare", "guarded"], rounds)
    report.figure("a round without a probe", plain, "ns")
    report.figure("one nop adds", bare - plain, "ns", at_most=0.5)
    report.figure("one compare and branch adds", guarded - plain, "ns", at_most=0.5)
    for loop, what in ("bare", "the first, counted"), ("guarded", "the second, with its text"):
        script = f"bench$target:::{loop} {{ @ = count(); }}"
        report.figure(what, costs.dscope(lab, script, loop, (rounds,), rounds=rounds), "ns")


@row
def dynamic(lab: Lab, report: Report) -> None:
    """a probe that is made at run time"""
    program, rounds, loads = lab.link_with_library("run_time.c"), 50_000, 10

    def untraced(loop: str, count: int) -> float:
        runs = [lab.run([program, loop, str(count)]) for _ in range(10 * lab.repeats)]
        return min(run.loop_nanoseconds for run in runs) / count

    def counted(loop: str, count: int, firings: int) -> float:
        def measure() -> float:
            run = lab.dscope(f"#pragma D option zdefs\n{COUNT_PROBES}", [program, loop, str(count)])
            expect(int(run.report.strip() or 0), firings, "firings")
            return run.loop_nanoseconds

        return lab.best(measure) / count

    report.figure("off, behind its semaphore", untraced("semaphore", rounds), "ns")
    report.figure("off, behind dscope_probe_is_enabled", untraced("test", rounds), "ns")
    report.figure("on and counted, behind the same", counted("test", rounds, rounds), "ns")
    report.figure("an unload and a load", untraced("load", loads) / 1e6, "ms")
    report.figure("the same while traced", counted("load", loads, 0) / 1e6, "ms")


@row
def predicate(lab: Lab, report: Report) -> None:
    """a predicate that is false (but once, to show that it runs)"""
    ours = costs.dscope(lab, "bench$target:::hit /arg0 == 7/ { @ = count(); }", "usdt", (1,))
    compare_with_counting(lab, report, ours, 200)


@row
def strings(lab: Lab, report: Report) -> None:
    """@[copyinstr(arg1)] = count() on eight 16-byte names"""
    ours = costs.dscope(lab, "bench$target:::hit { @[copyinstr(arg1)] = count(); }", "usdt",
                        (DSCOPE_ROUNDS // 8,) * 8)
    report.figure("dscope", ours, "ns")
    theirs = costs.bpftrace(lab, bpftrace_usdt(lab, "{ @[str(arg1)] = count(); }"), "usdt",
                            (BPFTRACE_ROUNDS // 8,) * 8)
    report.figure("bpftrace", theirs, "ns")
    report.cheaper(ours, theirs, 75)


@row
def ustack(lab: Lab, report: Report) -> None:
    """@[ustack()] = count(), 16 frames deep and without frame pointers"""
    rounds = DSCOPE_ROUNDS // 20

    def tracer(command: list[str]) -> Run:
        run = lab.dscope("bench$target:::deep { @[ustack()] = count(); }", command)
        expect(run.report.count("`"), 16, "frames")
        expect(int(run.report.split()[-1]), rounds, "dscope's count")
        return run

    compare_with_counting(lab, report, costs.added(lab, tracer, "deep", rounds), 1)


@row
def latency(lab: Lab, report: Report) -> None:
    """entry and return, with self->t = timestamp and quantize"""
    rounds = DSCOPE_ROUNDS // 4

    def tracer(command: list[str]) -> Run:
        run = lab.dscope("""pid$target:a.out:work:entry { self->t = timestamp; }
                            pid$target:a.out:work:return { @ = quantize(timestamp - self->t); }""",
                         command)
        expect(sum(map(int, re.findall(r"\|@* +(\d+)", run.report))), rounds, "dscope's count")
        return run

    ours = costs.added(lab, tracer, "function", rounds)
    report.figure("dscope", ours, "ns")
    theirs = costs.uftrace(lab)
    report.figure("uftrace record", theirs, "ns")
    report.cheaper(ours, theirs, 3)


@row
def syscall(lab: Lab, report: Report) -> None:
    """syscall:::entry { @[probefunc] = count(); } on getppid"""
    rounds = 1_000_000

    def tracer(command: list[str]) -> Run:
        run = lab.dscope("syscall:::entry { @[probefunc] = count(); }", command)
        expect(find_number(r"getppid +(\d+)", run.report), rounds, "dscope's count")
        return run

    plain = costs.untraced(lab, "syscall", rounds)
    report.figure("the call, untraced", plain, "ns")
    ours = costs.added(lab, tracer, "syscall", rounds)
    report.figure("dscope adds", ours, "ns")
    report.figure("traced over untraced", (plain + ours) / plain, "times", at_most=1.1)
    theirs = costs.strace(lab)
    report.figure("strace -c adds", theirs, "ns")
    report.cheaper(ours, theirs)


@row
def printf(lab: Lab, report: Report) -> None:
    """printf of a number and a string to a file, until the last line is written"""
    script = 'bench$target:::hit { printf("%d %s\\n", arg0, copyinstr(arg1)); }'
    ours = costs.per_line(lab, lambda command: lab.dscope(script, command), 2_000_000)
    report.figure("dscope", ours, "ns")
    peer = bpftrace_usdt(lab, '{ printf("%d %s\\n", arg0, str(arg1)); }')
    theirs = costs.per_line(lab, lambda command: lab.bpftrace(peer, command), 80_000)
    report.figure("bpftrace", theirs, "ns")
    report.cheaper(ours, theirs, 80)


def time_and_memory(lab: Lab, report: Report, who: str, start: Callable[[], Run],
                    values: list[int]) -> tuple[float, float]:
    runs = [start() for _ in range(lab.repeats)]
    for run in runs:
        costs.expect_values(run.report, values, who)
    milliseconds = min(run.seconds for run in runs) * 1000
    megabytes = min(run.peak_megabytes for run in runs)
    report.figure(who, milliseconds, "ms")
    report.figure(f"{who}, largest process", megabytes, "MB")
    return milliseconds, megabytes


@row
def startup(lab: Lab, report: Report) -> None:
    """start, trace a trivial program, exit"""
    command = lab.workload("usdt", 1)
    peer = bpftrace_usdt(lab, "{ @ = count(); }")
    ours = time_and_memory(lab, report, "dscope", lambda: lab.dscope(COUNT_PROBES, command), [1])
    theirs = time_and_memory(lab, report, "bpftrace", lambda: lab.bpftrace(peer, command), [1])
    report.figure("dscope is faster by", theirs[0] / ours[0], "times", at_least=20)
    report.figure("dscope is smaller by", theirs[1] / ours[1], "times", at_least=5)


@row
def libruby(lab: Lab, report: Report) -> None:
    """arm, run and disarm every entry and return of libruby"""
    command = ["/usr/bin/ruby", "-e", 'p "a"']

    def traced() -> float:
        run = lab.dscope("""
            pid$target:libruby*::entry { self->since = timestamp; }
            pid$target:libruby*::return { @spent[probefunc] = sum(timestamp - self->since); }
            pid$target:libruby*:rb_inspect:return { @calls["inspected"] = count(); }""", command)
        expect(run.stdout, '"a"\n', "Ruby's output")
        expect(find_number(r"^ +inspected +(\d+)", run.report), 1, "returns of rb_inspect")
        return run.seconds

    plain = lab.best(lambda: lab.run(command).seconds)
    report.figure("Ruby, untraced", plain * 1000, "ms")
    report.figure("dscope adds", (lab.best(traced) - plain) * 1000, "ms", at_most=300)


def fib_command(lab: Lab, program: str, *interpreter: str) -> list[str]:
    shutil.copy(BENCH / "fib" / program, lab.directory)
    return [*interpreter, program, str(FIB_ARGUMENT)]


def count_fib(lab: Lab, report: Report, language: str, command: list[str], probe: str,
              name: str) -> tuple[float, float]:
    """Returns the nanoseconds that fib takes, untraced and traced."""
    def traced() -> float:
        run = lab.dscope(f"{language.lower()}$target:::{probe} "
                         f"{{ @[copyinstr({name})] = count(); }}", command)
        expect(find_number(r"^ +fib +(\d+)", run.report), FIB_CALLS, f"calls in {language}")
        return run.loop_nanoseconds

    plain, ours = lab.best(lambda: lab.run(command).loop_nanoseconds), lab.best(traced)
    report.figure(f"{language}, a call, untraced", plain / FIB_CALLS, "ns")
    report.figure(f"{language}, traced over untraced", ours / plain, "times", at_most=5)
    return plain, ours


@row
def languages(lab: Lab, report: Report) -> None:
    """counting calls by name on a recursive fib"""
    def profiled() -> float:
        run = lab.run(fib_command(lab, "fib.py", "/usr/bin/python3", "-m", "cProfile"))
        expect(find_number(r"^ *(\d+)/1 .*\(fib\)$", run.stdout), FIB_CALLS, "cProfile's count")
        return run.loop_nanoseconds

    plain, ours = count_fib(lab, report, "Python", fib_command(lab, "fib.py", "/usr/bin/python3"),
                            "function-entry", "arg1")
    theirs = lab.best(profiled)
    report.figure("Python, cProfile over untraced", theirs / plain, "times")
    report.figure("cProfile over dscope", theirs / ours, "times", at_least=1)
    count_fib(lab, report, "Ruby", fib_command(lab, "fib.rb", "/usr/bin/ruby"),
              "method-entry", "arg1")
    count_fib(lab, report, "PHP", fib_command(lab, "fib.php", "/usr/bin/php", "-n"),
              "function-entry", "arg0")


@row
def sampling(lab: Lab, report: Report) -> None:
    """profile-N { @[ustack()] = count(); } on a busy thread"""
    command = lab.workload("function", 100_000_000)

    def sampled(rate: int) -> float:
        run = lab.dscope(f"profile-{rate} {{ @[ustack()] = count(); }}", command)
        samples = sum(map(int, re.findall(r"^ +(\d+)$", run.report, flags=re.M)))
        expect(samples > rate * run.loop_nanoseconds / 2e9, True, "half the samples or more")
        return run.loop_nanoseconds

    # They take turns, since they differ by less than the machine's speed drifts.
    turns = [(lab.run(command).loop_nanoseconds, sampled(99), sampled(997))
             for _ in range(6 * lab.repeats)]
    plain, slow, fast = map(min, zip(*turns))
    report.figure("slower at 99 Hz by", 100 * (slow / plain - 1), "%", at_most=2)
    report.figure("slower at 997 Hz by", 100 * (fast / plain - 1), "%", at_most=10)


@row
def threads(lab: Lab, report: Report) -> None:
    """two threads on one probe"""
    one = costs.dscope(lab, COUNT_ENTRIES, "function", (DSCOPE_ROUNDS,))
    report.figure("one thread", one, "ns")
    two = costs.dscope(lab, COUNT_ENTRIES, "function", (2 * DSCOPE_ROUNDS,), 2)
    report.figure("each of two threads", two, "ns")
    report.figure("two over one", two / one, "times", at_most=1.15)


@row
def keys(lab: Lab, report: Report) -> None:
    """ten times the aggregation keys, with the table sized for them"""
    def measure(count: int) -> tuple[float, float]:
        return time_and_memory(lab, report, f"{count:,} keys", lambda: lab.dscope(
            'bench$target:::hit { @[arg0] = count(); } END { printa("%d %@d\\n", @); }',
            lab.workload("usdt", count), f"aggsize={count * 128}"), [1] * count)

    few, many = measure(100_000), measure(1_000_000)
    report.figure("time grows by", many[0] / few[0], "times", at_most=13)
    report.figure("memory grows by", many[1] / few[1], "times", at_most=11)

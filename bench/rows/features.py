"""What single features cost."""

import re
from collections.abc import Callable
from functools import partial

import costs
from estimate import best
from lab import Lab, expect, find_number
from report import Report
from rows.firing import COUNT_PROBES, against_counting

FIB_ARGUMENT, FIB_CALLS = 27, 635_621


def off(lab: Lab, report: Report) -> None:
    """probes of <dscope/probe.h> that nobody traces, in a loop that calls a function"""
    loops = "bare", "guarded"
    bare, guarded, bare_on, guarded_on = costs.compare(
        lab, *(costs.untraced(lab, loop) for loop in loops),
        *(costs.dscope(lab, f"bench$target:::{loop} {{ @ = count(); }}", loop, rounds=4_000)
          for loop in loops))
    report.figure("a round without a probe", bare.twin, "ns")
    report.figure("one nop adds", bare.added, "ns", at_most=0.5)
    report.figure("one compare and branch adds", guarded.added, "ns", at_most=0.5)
    report.figure("the first, counted", bare_on.added, "ns")
    report.figure("the second, with its text", guarded_on.added, "ns")


def dynamic(lab: Lab, report: Report) -> None:
    """a probe that is made at run time"""
    program, rounds, loads = lab.link_with_library("run_time.c"), 50_000, 10

    def untraced(loop: str, count: int) -> float:
        return lab.run([program, loop, str(count)]).loop_nanoseconds / count

    def counted(loop: str, count: int, firings: int) -> float:
        run = lab.dscope(f"#pragma D option zdefs\n{COUNT_PROBES}", [program, loop, str(count)])
        expect(int(run.report.strip() or 0), firings, "firings")
        return run.loop_nanoseconds / count

    semaphore, test, on, load, traced_load = map(best, lab.take_turns(
        partial(untraced, "semaphore", rounds), partial(untraced, "test", rounds),
        partial(counted, "test", rounds, rounds), partial(untraced, "load", loads),
        partial(counted, "load", loads, 0), more=4))
    report.figure("off, behind its semaphore", semaphore, "ns")
    report.figure("off, behind dscope_probe_is_enabled", test, "ns")
    report.figure("on and counted, behind the same", on, "ns")
    report.figure("an unload and a load", load * 1e-6, "ms")
    report.figure("the same while traced", traced_load * 1e-6, "ms")


def ustack(lab: Lab, report: Report) -> None:
    """@[ustack()] = count(), 16 frames deep and without frame pointers"""
    def check(stack: str, firings: int) -> None:
        expect(stack.count("`"), 16, "frames")
        expect(int(stack.split()[-1]), firings, "dscope's count")

    script = "bench$target:::deep { @[ustack()] = count(); }"
    against_counting(lab, report, costs.dscope(lab, script, "deep", check, rounds=1_000), 1)


def sampling(lab: Lab, report: Report) -> None:
    """profile-N { @[ustack()] = count(); } on a busy thread"""
    command = lab.workload("function", 100_000_000)

    def sampled(rate: int) -> float:
        run = lab.dscope(f"profile-{rate} {{ @[ustack()] = count(); }}", command)
        samples = sum(map(int, re.findall(r"^ +(\d+)$", run.report, flags=re.M)))
        expect(samples > rate * run.loop_nanoseconds / 2e9, True, "half the samples or more")
        return run.loop_nanoseconds

    plain, slow, fast = map(best, lab.take_turns(
        lambda: lab.run(command).loop_nanoseconds, partial(sampled, 99), partial(sampled, 997),
        more=6))
    report.figure("slower at 99 Hz by", (slow / plain).percent_over_one(), "%", at_most=2)
    report.figure("slower at 997 Hz by", (fast / plain).percent_over_one(), "%", at_most=10)


def fib_command(lab: Lab, program: str, *interpreter: str) -> list[str]:
    return [*interpreter, lab.copy(program), str(FIB_ARGUMENT)]


def languages(lab: Lab, report: Report) -> None:
    """counting calls by name on a recursive fib"""
    def count(language: str, command: list[str], probe: str, name: str,
              *profilers: Callable[[], float]) -> None:
        def traced() -> float:
            run = lab.dscope(f"{language.lower()}$target:::{probe} "
                             f"{{ @[copyinstr({name})] = count(); }}", command)
            expect(find_number(r"^ +fib +(\d+)", run.report), FIB_CALLS, f"calls in {language}")
            return run.loop_nanoseconds

        plain, ours, *others = map(best, lab.take_turns(
            lambda: lab.run(command).loop_nanoseconds, traced, *profilers, more=2))
        report.figure(f"{language}, a call, untraced", plain * (1 / FIB_CALLS), "ns")
        report.figure(f"{language}, traced over untraced", ours / plain, "times", at_most=5)
        for theirs in others:
            report.figure("cProfile over untraced", theirs / plain, "times")
            report.figure("cProfile over dscope", theirs / ours, "times", at_least=1)

    def profiled() -> float:
        run = lab.run(fib_command(lab, "fib.py", "/usr/bin/python3", "-m", "cProfile"))
        expect(find_number(r"^ *(\d+)/1 .*\(fib\)$", run.stdout), FIB_CALLS, "cProfile's count")
        return run.loop_nanoseconds

    count("Python", fib_command(lab, "fib.py", "/usr/bin/python3"), "function-entry", "arg1",
          profiled)
    count("Ruby", fib_command(lab, "fib.rb", "/usr/bin/ruby"), "method-entry", "arg1")
    count("PHP", fib_command(lab, "fib.php", "/usr/bin/php", "-n"), "function-entry", "arg0")


ROWS = [off, dynamic, ustack, sampling, languages]

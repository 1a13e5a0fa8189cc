"""What single features cost."""

import re
from collections.abc import Callable
from functools import partial

import costs
from estimate import Estimate, best, median
from lab import Lab, Run, expect, find_number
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
    def sampled(rate: int, command: list[str]) -> Run:
        run = lab.dscope(f"profile-{rate} {{ @[ustack()] = count(); }}", command)
        samples = sum(map(int, re.findall(r"^ +(\d+)$", run.report, flags=re.M)))
        expect(samples > rate * run.loop_nanoseconds / 3e9, True, "a third of the samples or more")
        return run

    def slowdown(rate: int, command: list[str], measure: Callable[[Run], float],
                 more: int) -> Estimate:
        plain, ours = lab.take_turns(partial(lab.run, command), partial(sampled, rate, command),
                                     more=more)
        return median(measure(with_us) / measure(without)
                      for without, with_us in zip(plain, ours)).percent_over_one()

    def stretch(run: Run) -> float:
        paused = find_number(r"paused for (\d+) ns", run.stdout)
        return run.loop_nanoseconds / (run.loop_nanoseconds - paused)

    pauses, work = [lab.build("pauses.c"), "150"], lab.workload("function", 30_000_000)
    for rate, limit in (99, 2), (997, 10):
        report.figure(f"at {rate} Hz, its pauses add", slowdown(rate, pauses, stretch, 4), "%",
                      at_most=limit)
        report.figure(f"at {rate} Hz, its work takes longer by",
                      slowdown(rate, work, lambda run: run.loop_nanoseconds, 12), "%",
                      at_most=limit)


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

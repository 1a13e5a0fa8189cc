"""What a whole run of the tracer costs: start-up, output, and many probes or keys."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from costs import expect_values
from estimate import Estimate, best
from lab import Lab, Run, expect, find_number
from report import Report
from rows.firing import COUNT_PROBES, bpftrace_usdt


def printf(lab: Lab, report: Report) -> None:
    """printf of a number and a string to a file, until the last line is written"""
    def until_the_end(tracer: Callable[[list[str]], Run], lines: int) -> int:
        """Nanoseconds from the first firing until the tracer has ended."""
        run = tracer(lab.workload("usdt", lines))
        fields = run.report.split()
        # bpftrace has a ring for each CPU, and does not merge them.
        expect(sorted(map(int, fields[::2])) == list(range(lines)), True, "every line came once")
        expect(list(Counter(fields[1::2]).values()), [lines // 8] * 8, "lines with each name")
        return run.ended - find_number(r"began at (\d+)", run.stdout)

    dscope = partial(lab.dscope,
                     'bench$target:::hit { printf("%d %s\\n", arg0, copyinstr(arg1)); }')
    bpftrace = partial(lab.bpftrace, bpftrace_usdt(lab, '{ printf("%d %s\\n", arg0, str(arg1)); }'))
    our_lines, their_lines = 2_000_000, 120_000
    # A run with few lines shows how long each tracer takes to end.
    our_few, our_many, their_few, their_many = map(best, lab.take_turns(
        partial(until_the_end, dscope, 8), partial(until_the_end, dscope, 8 + our_lines),
        partial(until_the_end, bpftrace, 8), partial(until_the_end, bpftrace, 8 + their_lines)))
    ours = (our_many - our_few) * (1 / our_lines)
    theirs = (their_many - their_few) * (1 / their_lines)
    report.figure("dscope", ours, "ns")
    report.figure("bpftrace", theirs, "ns")
    report.cheaper(ours, theirs, 80)


def time_and_memory(report: Report, who: str, runs: list[Run],
                    values: list[int]) -> tuple[Estimate, Estimate]:
    for run in runs:
        expect_values(run.report, values)
    milliseconds = best(run.milliseconds for run in runs)
    megabytes = best(run.peak_megabytes for run in runs)
    report.figure(who, milliseconds, "ms")
    report.figure(f"{who}, largest process", megabytes, "MB")
    return milliseconds, megabytes


def startup(lab: Lab, report: Report) -> None:
    """start, trace a trivial program, exit"""
    command = lab.workload("usdt", 1)
    our_runs, their_runs = lab.take_turns(
        lambda: lab.dscope(COUNT_PROBES, command),
        lambda: lab.bpftrace(bpftrace_usdt(lab, "{ @ = count(); }"), command), more=2)
    ours = time_and_memory(report, "dscope", our_runs, [1])
    theirs = time_and_memory(report, "bpftrace", their_runs, [1])
    report.figure("dscope is faster by", theirs[0] / ours[0], "times", at_least=20)
    report.figure("dscope is smaller by", theirs[1] / ours[1], "times", at_least=5)


def libruby(lab: Lab, report: Report) -> None:
    """arm, run and disarm every entry and return of libruby, and print each function's time"""
    command = ["/usr/bin/ruby", "-e", 'p "a"']

    def traced() -> float:
        run = lab.dscope("""
            pid$target:*ruby*::entry { self->since = timestamp; }
            pid$target:*ruby*::return { @spent[probefunc] = sum(timestamp - self->since); }
            pid$target:*ruby*:rb_inspect:return { @calls["inspected"] = count(); }
            END { printa(@spent); printa(@calls); }""", command)
        expect(run.stdout, '"a"\n', "Ruby's output")
        expect(find_number(r"^ +inspected +(\d+)", run.report), 1, "returns of rb_inspect")
        expect(find_number(r"^ +rb_inspect +(\d+)", run.report) > 0, True, "its time is printed")
        return run.milliseconds

    plain, ours = map(best, lab.take_turns(lambda: lab.run(command).milliseconds, traced, more=2))
    report.figure("Ruby, untraced", plain, "ms")
    report.figure("dscope adds", ours - plain, "ms", at_most=300)


def keys(lab: Lab, report: Report) -> None:
    """ten times the aggregation keys, with the table sized for them"""
    def run(count: int) -> Run:
        script = 'bench$target:::hit { @[arg0] = count(); } END { printa("%d %@d\\n", @); }'
        return lab.dscope(script, lab.workload("usdt", count), f"aggsize={count * 128}")

    counts = 100_000, 1_000_000
    runs = lab.take_turns(*(partial(run, count) for count in counts))
    few, many = (time_and_memory(report, f"{count:,} keys", its_runs, [1] * count)
                 for count, its_runs in zip(counts, runs))
    report.figure("time grows by", many[0] / few[0], "times", at_most=13)
    report.figure("memory grows by", many[1] / few[1], "times", at_most=11)


ROWS = [printf, startup, libruby, keys]

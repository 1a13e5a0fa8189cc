"""Whole programs, where caches and branch predictors count."""

import re
import shutil
import time
from functools import partial
from pathlib import Path

from estimate import Estimate, best, median
from lab import Lab, Unavailable, expect, find_number
from report import Report

ROUNDS = 5
CLIENTS, TRANSACTIONS, QUERIES_IN_A_TRANSACTION = 2, 100, 7
QUERY_LATENCY = """
    postgresql*:::query-start { self->began = timestamp; }
    postgresql*:::query-done /self->began/ { @ = quantize(timestamp - self->began); }"""
NEVER_HIT = 'pid$target:libc*:getpgrp:entry { printf("%s\\n", execname); @ = count(); }'


def count_by_name(lab: Lab, report: Report, command: list[str], probes: str) -> None:
    """Under the interpreter's own probes, and then under those of every native function."""
    firings: dict[str, int] = {}

    def traced(script: str, known: str) -> float:
        run = lab.dscope(script, command)
        expect(find_number(rf"^ +{known} +(\d+)", run.report), 2 * ROUNDS, f"firings in {known}")
        firings[known] = sum(map(int, re.findall(r" (\d+)$", run.report, flags=re.M)))
        return run.loop_nanoseconds

    plain, interpreted, native = map(best, lab.take_turns(
        lambda: lab.run(command).loop_nanoseconds,
        partial(traced, f"{probes} {{ @[copyinstr(arg1)] = count(); }}", "one_round"),
        partial(traced, "pid$target:::entry, pid$target:::return { @[probefunc] = count(); }",
                "getppid")))
    report.figure("untraced", plain * 1e-6, "ms")
    for kind, ours, known in ("its own", interpreted, "one_round"), ("native", native, "getppid"):
        report.figure(f"{kind} functions, over untraced", ours / plain, "times")
        report.figure("  firings, with those of start-up", Estimate(firings[known], 0), "")


def python(lab: Lab, report: Report) -> None:
    """every entry and return in python3, counted by name"""
    count_by_name(lab, report, ["/usr/bin/python3", lab.copy("chores.py"), str(ROUNDS)],
                  "python$target:::function-entry, python$target:::function-return")


def ruby(lab: Lab, report: Report) -> None:
    """every entry and return in ruby, counted by name"""
    count_by_name(lab, report, ["/usr/bin/ruby", lab.copy("chores.rb"), str(ROUNDS)],
                  "ruby$target:::method-entry, ruby$target:::method-return, "
                  "ruby$target:::cmethod-entry, ruby$target:::cmethod-return")


def postgres_programs() -> Path:
    """The folder of the newest version that is installed."""
    if servers := list(Path("/usr/lib/postgresql").glob("*/bin/postgres")):
        return max(servers, key=lambda path: float(path.parts[-3])).parent
    if server := shutil.which("postgres"):
        return Path(server).parent
    raise Unavailable("PostgreSQL is not installed")


def postgres(lab: Lab, report: Report) -> None:
    """PostgreSQL under pgbench, with a histogram of its queries' latency"""
    programs = postgres_programs()
    pgbench = [str(programs / "pgbench"), "--host", str(lab.directory), "--username", "postgres",
               "postgres"]

    def untraced(transactions: int = TRANSACTIONS) -> float:
        run = lab.run([*pgbench, "--no-vacuum", f"--client={CLIENTS}",
                       f"--transactions={transactions}"])
        return find_number(r"^tps = (\d+)", run.stdout)

    def traced(pid: int, transactions: int) -> tuple[float, int]:
        """Also returns how many queries were counted besides those of the transactions."""
        with lab.attach(QUERY_LATENCY, pid):
            rate = untraced(transactions)
        counted = sum(map(int, re.findall(r"\|@* +(\d+)", lab.attached_report())))
        return rate, counted - CLIENTS * transactions * QUERIES_IN_A_TRANSACTION

    def traced_and_checked(pid: int, queries_to_begin: int) -> float:
        rate, others = traced(pid, TRANSACTIONS)
        expect(others, queries_to_begin, "queries outside transactions")
        return rate

    lab.run([str(programs / "initdb"), "--no-sync", "--auth=trust", "--username=postgres", "data"])
    with lab.start([str(programs / "postgres"), "-D", "data", "-k", str(lab.directory),
                    "--listen_addresses=", "--fsync=off", "--autovacuum=off"],
                   "ready to accept connections") as server:
        lab.run([*pgbench, "--initialize", "--scale", str(CLIENTS)])
        plain, ours = lab.take_turns(
            untraced, partial(traced_and_checked, server, traced(server, 1)[1]), more=16)
    report.figure("transactions a second, untraced", median(plain), "")
    kept = median(with_us / without for without, with_us in zip(plain, ours))
    report.figure("fewer when traced", kept.percent_over_one() * -1, "%", at_most=2)


def activity(pids: list[int]) -> tuple[int, int]:
    """Their threads' nanoseconds on a CPU, and how often they got one."""
    rows = [path.read_text().split() for pid in pids
            for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(row[0]) for row in rows), sum(int(row[2]) for row in rows)


def idle(lab: Lab, report: Report) -> None:
    """probes that are armed and never hit"""
    command = ["/usr/bin/python3", lab.copy("chores.py")]

    def traced() -> float:
        run = lab.dscope(NEVER_HIT, [*command, "2"])
        expect(run.report.strip(), "", "dscope's output")
        return run.loop_nanoseconds

    plain, ours = lab.take_turns(lambda: lab.run([*command, "2"]).loop_nanoseconds, traced, more=10)
    ratio = median(with_us / without for without, with_us in zip(plain, ours))
    report.no_more_than_noise("python3 is slower by", ratio.percent_over_one(), "%")

    seconds = 10
    with lab.start([*command, "1000000"]) as target, lab.attach(NEVER_HIT, target) as front_end:
        supervisor = find_number(r"^TracerPid:\s*(\d+)", Path(f"/proc/{target}/status").read_text())
        time.sleep(2)  # the front end polls for the first second
        before = activity([front_end, supervisor])
        time.sleep(seconds)
        busy, woken = ((now - then) / seconds
                       for then, now in zip(before, activity([front_end, supervisor])))
    report.figure("the tracer's wake-ups in a second", Estimate(woken, 0), "", at_most=1)
    report.figure("its CPU time in a second", Estimate(busy / 1000, 0), "µs")


ROWS = [python, ruby, postgres, idle]

"""profile-N fires N times in each second of a thread's CPU time, where that time was spent.

The program measures its own CPU time, so the expected counts hold on a busy machine too."""

import math
import os
import signal
import time
from collections import Counter

import pytest

from support import CHECKOUT
from support.attach import attach, detach, start_target, supervisor_of
from support.process import status_field, wait_until
from support.sandbox import parse_totals

BY_PC = "profile-2000 { @[arg1] = count(); }"
WALL = ["-xsampling=wall"]


def only_losses(trace):
    """A busy machine may cost samples."""
    assert all("samples were lost" in line for line in trace.stderr.splitlines()), trace.stderr
    return trace


class Sampled:
    """programs/sampled.c."""

    def __init__(self, box, path):
        self.box, self.path = box, path
        rows = [line.split() for line in box.output("nm", "-S", path).splitlines()]
        self.functions = {row[3]: range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
                          for row in rows if len(row) == 4}

    def function_at(self, pc):
        return next((name for name, code in self.functions.items() if int(pc) in code), "other")

    def trace(self, script, mode, milliseconds, flags=()):
        return only_losses(self.box.trace(script, [self.path, mode, milliseconds], flags=flags,
                                          compare=False, messages=True))

    def by_function(self, totals):
        counts = Counter()
        for pc, count in totals.items():
            counts[self.function_at(pc)] += count
        return counts


@pytest.fixture
def sampled(box, build):
    return Sampled(box, build("sampled.c", f"gcc -O2 -no-pie -pthread -I{CHECKOUT}/include"))


def near(expected, of):
    """A count among `of` samples, within five standard deviations and a little bias."""
    return pytest.approx(expected, abs=5 * math.sqrt(expected) + 0.03 * of)


@pytest.mark.parametrize("mode", ["split", "contend", "doze", "beat", "brief", "crowd"])
def test_samples_follow_cpu_time(sampled, mode):
    trace = sampled.trace(BY_PC, mode, 1000)
    expected = {name: spent / 500 for name, spent in parse_totals(trace.stdout).items()}
    counts = sampled.by_function(trace.totals)
    assert {name: counts[name] for name in expected} == {
        name: near(count, of=2000) for name, count in expected.items()}
    assert counts["idle"] <= 50


def test_several_rates_and_units(sampled):
    script = "profile-997, profile-100hz, profile-2ms, profile-500us { @[probename] = count(); }"
    trace = sampled.trace(script, "split", 500)
    seconds = sum(parse_totals(trace.stdout).values()) / 1e6
    rates = {"profile-997": 997, "profile-100hz": 100, "profile-2ms": 500, "profile-500us": 2000}
    assert trace.totals == {name: near(rate * seconds, of=rate * seconds)
                            for name, rate in rates.items()}


def test_registers_are_those_of_the_instant(sampled):
    last_cpu = max(os.sched_getaffinity(0))
    script = """profile-2000 /execname != "taskset"/
                { @[arg0, uregs[R_PC] == arg1, cpu, uregs[R_RAX] == 0x5a3b1ed] = count(); }"""
    trace = only_losses(sampled.box.trace(
        script, ["taskset", "-c", last_cpu, sampled.path, "split", 200], compare=False,
        messages=True))
    assert set(trace.totals) <= {f"0 1 {last_cpu} 0", f"0 1 {last_cpu} 1"}
    assert trace.totals[f"0 1 {last_cpu} 1"] > sum(trace.totals.values()) / 2


def test_caller_needs_no_stack_in_the_script(sampled):
    code = sampled.functions["first"]
    script = f"profile-2000 /arg1 - {code.start}ul < {len(code)}/ {{ @[ucaller] = count(); }}"
    callers = sampled.by_function(sampled.trace(script, "doze", 200).totals)
    assert set(callers) == {"doze"}


def test_thread_that_is_caught_in_a_firing(sampled):
    """The entry clause takes about as long as the function, and is half done for most of that."""
    slow = "this->text = toupper(strjoin(lltostr(arg0), execname));" * 4
    trace = sampled.trace(f"""
        pid$target::probed:entry {{ self->begun++; {slow} self->done++; self->inside = 1; }}
        pid$target::probed:return {{ self->inside = 0; @calls["calls"] = count(); }}
        profile-2000 /self->begun/ {{
            printf("at %u %d %d %d %d %s %s\\n", arg1, self->inside, self->begun - self->done,
                   pid, tid, execname, utag);
        }}""", "calls", 500)
    printed = parse_totals(trace.stdout)
    samples = [line.split()[1:] for line in trace.lines if line.startswith("at ")]
    assert trace.lines[-1].split() == ["calls", str(printed["calls"])]
    assert len(samples) == near(printed["total"] / 500, of=1000)
    assert {tuple(sample[2:]) for sample in samples} == {
        ("0", str(printed["pid"]), str(printed["pid"]), sampled.path.name[:15], "calling")}

    code = sampled.functions["probed"]
    places = Counter({code[0]: "entry", code[-1]: "return"}.get(int(pc)) or
                     f"{sampled.function_at(pc)} {inside}" for pc, inside, *_ in samples)
    assert set(places) <= {"entry", "return", "probed 1", "call_often 0", "other 0"}
    assert min(places["entry"], places["probed 1"]) > 20 > places["other 0"]


@pytest.mark.parametrize("clause", ["", "self->samples++;"])
def test_wall_clock_counts_sleepers_too(sampled, clause):
    trace = sampled.trace(f"profile-1000 {{ @[arg1] = count(); {clause} }}", "linger", 600, WALL)
    counts = sampled.by_function(trace.totals)
    assert counts["first"] + counts["nap"] == pytest.approx(counts["idle"], rel=0.2)
    assert counts["first"] > 20 < counts["nap"]
    assert trace.stderr or counts["idle"] > 550


@pytest.mark.parametrize("flags", [[], WALL])
def test_busy_calls_are_neither_cut_short_nor_interrupted(box, build, flags):
    trace = only_losses(box.trace("profile-5000 { @ = count(); }", [build("mover.c"), "25"],
                                  flags=flags, messages=True))
    assert trace.stdout == "all whole\n" and trace.totals[""] > 50


@pytest.mark.parametrize("clause", ["", "self->samples++;"])
@pytest.mark.parametrize("call", ["brief_epoll_wait", "brief_recv", "brief_nanosleep"])
def test_timeouts_hold_by_the_wall_clock(box, build, call, clause):
    blocked = build("blocked.c")
    trace = only_losses(box.trace(f"profile-1000 {{ @ = count(); {clause} }}", [blocked, call],
                                  flags=WALL, compare=False, messages=True))
    assert trace.stdout.splitlines()[-1] == box.output(blocked, call).splitlines()[-1]
    assert trace.totals[""] > 0


def switches(pid):
    return int(status_field(pid, "voluntary_ctxt_switches"))


@pytest.mark.parametrize("flags", [[], WALL])
def test_sleeper_is_left_alone(box, build, flags):
    """By the wall clock it is stopped once, for its registers."""
    target = start_target(box, build("blocked.c"), "poll")
    tracer = attach(box, """profile-1000 /tid == pid/ { @ = count(); }
                            tick-100ms { printf("%d;", ++ticks); }""", target.pid, flags=flags)
    tracer.wait_for_output("1;")
    before = switches(target.pid)
    tracer.wait_for_output("4;")
    assert switches(target.pid) - before <= (4 if flags else 0)
    samples = only_losses(detach(tracer, messages=True)).text.rpartition(";")[2]
    assert (int(samples.strip() or 0) > 50) == bool(flags)


def test_lost_samples_are_reported(box, build):
    target = start_target(box, build("blocked.c"), "poll")
    tracer = attach(box, 'profile-1000 { printf("sample\\n"); }', target.pid, flags=WALL)
    supervisor = supervisor_of(target.pid)
    tracer.wait_for_output("sample")
    os.kill(supervisor, signal.SIGSTOP)
    wait_until(lambda: status_field(supervisor, "State").startswith("T"), "the stop")
    time.sleep(0.3)
    os.kill(supervisor, signal.SIGCONT)
    seen = len(tracer.stdout)
    wait_until(lambda: len(tracer.stdout) > seen + 2000, "more samples")
    messages = only_losses(detach(tracer, messages=True)).stderr
    assert int(messages.split()[1]) >= 200


def test_bad_rate_and_no_process(box):
    for rate in "profile-6000", "profile-0", "profile-fast":
        result = box.dscope("-n", rate + " {}", "-c", "true")
        assert result.status == 1 and "interval of at least 200us" in result.stderr
    result = box.dscope("-n", "profile-99 {}")
    assert result.status == 1 and "-c" in result.stderr and "--all" in result.stderr

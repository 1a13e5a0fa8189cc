"""profile-N fires N times in each second of a thread's CPU time, where that time was spent.

The program measures its own CPU time, so the expected counts hold on a busy machine too."""

import math
from collections import Counter

import pytest

from support.sandbox import parse_totals

BY_PC = "profile-{hz} {{ @[arg1] = count(); }}"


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
        trace = self.box.trace(script, [self.path, mode, milliseconds], flags=flags,
                               compare=False, messages=True)
        assert all("samples were lost" in line for line in trace.stderr.splitlines())
        return trace

    def by_function(self, totals):
        counts = Counter()
        for pc, count in totals.items():
            counts[self.function_at(pc)] += count
        return counts


@pytest.fixture
def sampled(box, build):
    return Sampled(box, build("sampled.c", "gcc -O2 -no-pie -pthread"))


def near(expected, of):
    """A count among `of` samples, within five standard deviations and a little bias."""
    return pytest.approx(expected, abs=5 * math.sqrt(expected) + 0.03 * of)


@pytest.mark.parametrize("mode", ["split", "contend", "doze", "brief", "crowd"])
def test_samples_follow_cpu_time(sampled, mode):
    trace = sampled.trace(BY_PC.format(hz=2000), mode, 1000)
    expected = {name: time / 500 for name, time in parse_totals(trace.stdout).items()}
    counts = sampled.by_function(trace.totals)
    assert {name: counts[name] for name in expected} == {
        name: near(count, of=2000) for name, count in expected.items()}
    assert counts["idle"] <= 50

"""The distribution's Erlang, and the D scripts that come with it."""

from pathlib import Path

import pytest

ROOT = Path("/usr/lib/erlang")
EMULATOR = next(ROOT.glob("erts-13.1*/bin/beam.smp"), None)
RUNTIME_TOOLS = next(ROOT.glob("lib/runtime_tools-*"), ROOT)
# Few threads, and no spinning beside other tests.
OPTIONS = "-noshell +S 2:2 +SDcpu 1:1 +SDio 1 +sbwt none +sbwtdcpu none +sbwtdio none".split()

needs_erlang = pytest.mark.skipif(not EMULATOR,
                                  reason="erlang-base with ERTS 13.1 is not installed")


def example(name):
    return (RUNTIME_TOOLS / "examples" / name).read_text()


def lines_about(trace, *words):
    return [line.strip() for line in trace.lines if any(word in line for word in words)]


def assert_shows_children(trace):
    """For spawn-exit.d on the scenario `children` of lives.erl."""
    children = [line.split() for line in trace.stdout.splitlines()]
    assert len(children) == len(lines_about(trace, "lives:child/2")) == 100
    for pid, number in children:
        assert lines_about(trace, pid) == [f"pid {pid} mfa lives:child/2",
                                           f"pid {pid} reason {{child,{number}}}"]

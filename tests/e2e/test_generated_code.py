"""Real runtimes' generated code, named from their own maps. The JVM's and .NET's are tested with
their providers."""

import shutil

import pytest

from support import erlang
from support.frames import NO_MAP, assert_in_order, stacks_in, trace_with_map
from support.runtimes import conda_program

NESTED = """
    function inner() { require("fs").writeSync(1, "x\\n"); }
    function middle() { inner(); }
    function outer() { middle(); }
    outer();
"""
NODE = ["node", "--interpreted-frames-native-stack"]
WRITES = "syscall::write:entry /arg0 == 1/ { @[ustack()] = count(); }"
SPIN = """
    -module(spin).
    -export([main/0]).
    main() -> fib(25), main().
    fib(N) when N < 2 -> N;
    fib(N) -> fib(N - 1) + fib(N - 2).
"""
SAMPLES_OF_SPIN = """
    syscall::openat:entry /basename(copyinstr(arg1)) == "spin.beam"/ { is_loaded = 1; }
    profile-997 /is_loaded/ { @[ufunc(arg1)] = count(); }
    profile-997 /is_loaded && ++samples == 200/ { exit(0); }
"""

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@needs_node
def test_node(box):
    script = box.write("nested.js", NESTED)
    trace = trace_with_map(box, WRITES, [*NODE, "--perf-basic-prof", script])
    (stack,) = stacks_in(trace.text)
    assert_in_order(stack, "inner ", "middle ", "outer ", "node::Start", "_start")
    assert trace.stderr == ""


@needs_node
def test_node_without_a_map_is_told_its_flag(box):
    trace = trace_with_map(box, WRITES, [*NODE, box.write("nested.js", NESTED)])
    (line,) = trace.stderr.splitlines()
    assert NO_MAP in line and "--perf-basic-prof" in line


@erlang.needs_erlang
def test_erlang(box):
    box.output("erlc", box.write("spin.erl", SPIN))
    trace = trace_with_map(box, SAMPLES_OF_SPIN,
                           ["erl", *erlang.OPTIONS, "+JPperf", "map", "-s", "spin", "main"])
    assert trace.lines[-1].split()[0] == "$spin:fib/1"
    assert NO_MAP not in trace.stderr


@pytest.mark.parametrize("python", [conda_program("python-3.13", "bin/python3")])
def test_pythons_trampolines(box, python):
    source = "import os\ndef inner(): os.write(1, b'x')\ndef outer(): inner()\nouter()\n"
    trace = trace_with_map(box, WRITES, [python, "-X", "perf", box.write("nested.py", source)])
    assert_in_order(stacks_in(trace.text)[0], "py::inner:", "py::outer:", "py::<module>:", "_start")

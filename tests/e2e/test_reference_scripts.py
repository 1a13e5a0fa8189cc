"""Published scripts, written for other DTraces, run as their authors wrote them."""

import re

import pytest

from support.oracles import function_addresses, mapped_library


@pytest.fixture
def macruby(build):
    return [build("macruby.cc", "g++ -O0")]


def assert_in_order(patterns, lines):
    remaining = iter(lines)
    for pattern in patterns:
        assert any(re.fullmatch(pattern, line) for line in remaining), f"no {pattern} in its place"


def test_times_on_ruby(box, reference_script):
    trace = box.trace(reference_script("times.d"), ["ruby", box.write("t.rb", 'p "a"\n')],
                      messages=True)
    assert trace.stdout == '"a"\n'
    assert "error" not in trace.stderr and "drop" not in trace.stderr
    title, rule, *rows = trace.lines
    assert re.fullmatch(r"Function +\| time \[ns\]", title) and rule == "-" * 55
    times = {name: int(time) for name, time in map(str.split, rows)}
    assert rows == [f"  {name:50} {time:16}" for name, time in times.items()]
    assert list(times.values()) == sorted(times.values())
    assert {"ruby_options", "rb_define_method", "rb_inspect"} <= times.keys()
    assert 0 < times["rb_inspect"] < 60e9
    functions = function_addresses(box, mapped_library(box, "/usr/bin/ruby", "libruby"), "-D")
    assert len(times.keys() & functions.keys()) > 300


def test_method_on_ruby(box, reference_script):
    program = box.write("t.rb", """
        class Greeter; def greet = p("a"); end
        Greeter.new.greet
    """)
    # Loading RubyGems alone would print five million lines.
    trace = box.trace(reference_script("method.d").replace("macruby", "ruby"),
                      ["ruby", "--disable-gems", program], messages=True)
    assert "error" not in trace.stderr and "drop" not in trace.stderr
    assert_in_order(["-> ruby_sysinit", "<- ruby_sysinit = 0x[0-9a-f]+", "-> ruby_init",
                     "-> ruby_run_node", "Greeter#greet", "-> rb_inspect",
                     "<- rb_inspect = 0x[0-9a-f]+"], trace.lines)


def test_method_on_a_cxx_program(box, reference_script, macruby):
    trace = box.trace(reference_script("method.d"), macruby, messages=True)
    initialiser = r"__static_initialization_and_destruction_0\((int, int)?\)"
    dispatch = re.escape("dispatch(char const*, char const*)")
    assert_in_order(["-> _start", r"-> _GLOBAL__sub_I_\w+", f"-> {initialiser}",
                     r"-> Machine::Machine\(\)", "-> rb_str_length", "<- rb_str_length = 0x24",
                     f"<- {initialiser} = 0x[0-9a-f]+", "-> main", f"-> {dispatch}", "Kernel#p",
                     f"<- {dispatch} = 0x24", "<- main = 0x0"], trace.lines)


def test_method_with_its_memory_dump(box, reference_script, macruby):
    script = reference_script("method.d").replace("/*", "").replace("*/", "")
    trace = box.trace(script, macruby, messages=True)
    start = trace.lines.index("-> rb_str_length") + 1
    assert trace.lines[start:start + 3] == [
        "             0  1  2  3  4  5  6  7  8  9  a  b  c  d  e  f  0123456789abcdef",
        "         0: 30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  0123456789abcdef",
        "        10: 67 68 69 6a 6b 6c 6d 6e 6f 70 71 72 73 74 75 76  ghijklmnopqrstuv"]
    # The first argument of main is 1, which is no address.
    assert "main:entry): invalid address (0x1)" in trace.stderr
    assert "-> main" not in trace.lines


def test_syscolors_on_python(box, reference_script):
    program = box.write("t.py", "import os\n"
                                "def inner(): os.getppid()\n"
                                "def outer(): inner(); os.getpgrp()\n"
                                "outer(); os.times(); print('a')\n")
    trace = box.trace(reference_script("py_syscolors.d"), ["/usr/bin/python3", program],
                      flags=["-Z"], messages=True)
    assert "error" not in trace.stderr and "drop" not in trace.stderr
    header, *lines = trace.lines
    assert header.split() == ["C", "PID", "DELTA(us)", "FILE:LINE", "TYPE", "--", "NAME"]
    row = re.compile(r"\033\[2;(3[25])m\d+ +\d+ +\d+ +(.+):\S+ +(\w+) +(->|<-) (.+)\033\[0m")
    # Some builds of Python fire function-entry, and some do not.
    events = [event for event in (row.fullmatch(line).groups() for line in lines)
              if event[2:4] != ("func", "->")]

    def call(name):
        return [("32", '"', "syscall", arrow, name) for arrow in ("->", "<-")]

    def returned(name):
        return [("35", "t.py", "func", "<-", name)]

    expected = (call("getppid") + returned("inner") + call("getpgrp") + returned("outer")
                + call("times"))
    start = events.index(expected[0])
    assert events[start:start + len(expected)] == expected
    assert events[-1] == call("exit_group")[0]

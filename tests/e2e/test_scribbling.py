"""A target that writes over the shared area gets an error out of dscope, and its code back."""

import pytest
from support import wait_until
from support.attach import assert_clean, attach, changed_code, start_target

ERROR = ("dscope: a traced process has overwritten the trace buffers, so tracing has ended; "
         "the results are incomplete and may be wrong\n")
FILLS = ["zeros", "ones", "random"]
# The tracer's own clauses use the same globals, arrays and tables as the target's.
SCRIPT = """
    scribbler*:::fire {
        fired++; names[arg0] = probename; self->last[arg0 % 7] = arg0;
        @[probename, arg0 % 50] = quantize(arg0); @all = count(); printf("%d\\n", arg0);
    }
    tick-5ms, END {
        names[fired % 1000] = strjoin(names[1], "x"); @[names[2], 0] = quantize(1);
        printa(@all); printa("%s %d\\n", @);
    }"""
SMALL = ["-x", "aggsize=256k", "-x", "bufsize=64k", "-x", "dynvarsize=128k"]


def scribble_under_dscope(box, build, *arguments):
    target = start_target(box, build("scribbler.c"), *arguments)
    tracer = attach(box, SCRIPT, target.pid, flags=SMALL)
    assert changed_code(target.pid) != []
    target.send_input("\n")
    return target, tracer


def assert_failed(tracer):
    result = tracer.wait()
    assert result.status == 1
    assert result.stderr.endswith(ERROR)


def assert_runs_on(target):
    assert_clean(target.pid)
    target.close_input()
    assert target.wait().stdout.endswith("finished\n")


@pytest.mark.parametrize("manner", ["once", "forever"])
@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("part", ["gate", "header", "context", "tables", "lanes", "all"])
def test_scribbling_ends_the_run(box, build, part, fill, manner):
    target, tracer = scribble_under_dscope(box, build, part, fill, manner)
    assert_failed(tracer)
    assert_runs_on(target)


@pytest.mark.parametrize("fill", FILLS)
@pytest.mark.parametrize("part", ["header", "context", "lanes", "all"])
def test_firing_into_the_wreck(box, build, part, fill):
    """The target may crash on what it has written; dscope must still say why."""
    target, tracer = scribble_under_dscope(box, build, part, fill, "fire")
    assert_failed(tracer)
    target.wait()


def test_a_command_is_not_killed_for_it(box, build):
    tracer = box.start_trace(SCRIPT, [build("scribbler.c"), "all", "zeros", "once"], flags=SMALL)
    tracer.wait_for_output("\n")
    tracer.send_input("\n")
    assert tracer.wait_for_leader() == 1
    wait_until(lambda: len(tracer.living()) == 1, "the command alone to be left")
    assert changed_code(tracer.living()[0]) == []
    tracer.close_input()
    assert_failed(tracer)
    assert tracer.stdout.endswith("finished\n")

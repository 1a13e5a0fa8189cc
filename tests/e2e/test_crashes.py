"""A target that dies of a signal: all that it recorded is printed, and the signal is named."""

import array
import os
import re
import signal

import pytest

from support.attach import attach, collect, start_attach, start_target, without_unmatched
from support.process import is_alive, status_field
from support.sandbox import command_line

# The functions are probed so that their faults strike in moved code.
SCRIPT = """victim*:::fire { printf("%d %d\\n", arg0, arg1); @fired = count(); }
            victim*:::spin, pid$target::load:*r*, pid$target::overflow:*r* { calls[probename]++; }
            END { printa("%@d\\n", @fired); }"""
DEATHS = {"segv": "SIGSEGV", "overflow": "SIGSEGV", "abort": "SIGABRT", "trap": "SIGILL",
          "9": "SIGKILL", "15": "SIGTERM", "2": "SIGINT"}


def assert_complete(box, trace, name):
    """A thread may die between a firing and its own note of that."""
    *records, fired = trace.lines
    noted = array.array("l", (box.directory / "counts").read_bytes())
    assert noted[0] == 2000
    for thread, count in enumerate(noted[:4]):
        numbers = [int(line.split()[1]) for line in records if line.startswith(f"{thread} ")]
        assert numbers in (list(range(count)), list(range(count + 1)))
    assert sum(noted) <= int(fired) < sum(noted) + 4
    assert re.fullmatch(rf"dscope: process \d+ \(victim\) was killed by {name}\n", trace.stderr)


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("how", DEATHS)
def test_command(box, build, how, threads):
    trace = box.trace(SCRIPT, [build("victim.c"), how, str(threads)], compare=False, messages=True)
    assert_complete(box, trace, DEATHS[how])


@pytest.mark.parametrize("threads", [0, 4])
@pytest.mark.parametrize("how", DEATHS)
def test_attached_process(box, build, how, threads):
    command = [build("victim.c"), how, str(threads)]
    target = start_target(box, *command)
    tracer = attach(box, SCRIPT, target.pid)
    target.close_input()
    assert_complete(box, collect(tracer, messages=True), DEATHS[how])
    assert target.wait() == box.run(*command)


@pytest.mark.parametrize("how, message", [("segv", "(victim) was killed by SIGSEGV\n"), ("15", "")])
def test_only_a_crash_of_a_descendant_is_named(box, build, how, message):
    command = ["sh", "-c", f"exec 2>&-; {build('victim.c')} {how} 0; echo $?"]
    trace = box.trace("victim*:::fire { @[probename] = count(); }", command, flags=["-Z"],
                      messages=True)
    assert trace.totals == {"fire": 2000}
    assert re.sub(r"^dscope: process \d+ ", "", trace.stderr) == message


def test_the_others_are_traced_on(box, lineage):
    first, second = (start_target(box, *lineage("wait 10")) for _ in range(2))
    tracer = attach(box, "lineage*:::step { @[pid] = count(); }", first.pid, second.pid)
    os.kill(first.pid, signal.SIGKILL)
    first.wait()
    second.close_input()
    trace = collect(tracer, messages=True)
    assert trace.totals == {str(second.pid): 10}
    assert trace.stderr == f"dscope: process {first.pid} (lineage) was killed by SIGKILL\n"


@pytest.mark.parametrize("steps", ["wait", "thread fork wait"])
def test_process_that_is_killed_during_the_attach(box, lineage, steps):
    for _ in range(5):
        target = start_target(box, *lineage(steps))
        tracer = start_attach(box, "lineage*:::step { @ = count(); }", target.pid, flags=["-Z"])
        # Without a pause, so as to strike while dscope is at work on it.
        while status_field(target.pid, "TracerPid") == "0":
            assert is_alive(tracer.pid), tracer.stderr
        os.killpg(target.pid, signal.SIGKILL)
        assert re.fullmatch(r"(dscope: .*(was killed by SIGKILL|it has exited)\n)+",
                            without_unmatched(tracer.wait().stderr))
        assert target.wait().status == -signal.SIGKILL


def test_process_whose_leader_has_exited(box, lineage):
    target = start_target(box, *lineage("wait heir 10 wait"))
    tracer = attach(box, "lineage*:::step { @[probename] = count(); }", target.pid)
    target.send_input("\n")
    target.wait_for_output("ready\nready\n")
    os.kill(target.pid, signal.SIGTERM)
    trace = collect(tracer, messages=True)
    assert trace.totals == {"step": 10}
    assert trace.stderr == f"dscope: process {target.pid} (lineage) was killed by SIGTERM\n"
    assert target.wait().status == -signal.SIGTERM


def test_command_that_dies_before_it_starts(box, build):
    """The loader crashes on this library, whose file ends before its data."""
    library = build("plugin.c", "gcc -O2 -shared -fPIC").read_bytes()
    (box.directory / "cut.so").write_bytes(library[:4096])
    command = ["env", "LD_PRELOAD=./cut.so", "true"]
    assert box.run(*command).status == -signal.SIGBUS
    result = box.dscope("-qn", "proc:::exit { trace(execname); }", "-c", command_line(command))
    assert (result.status, result.stdout.strip()) == (0, "true")
    assert "(true) was killed by SIGBUS" in result.stderr

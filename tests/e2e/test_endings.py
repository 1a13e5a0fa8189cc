"""The ways in which a run ends early, and what becomes of the command."""

import contextlib
import os
import re
import signal

import pytest

from support import wait_until
from support.process import status_field

COUNT = """pid$target::serve:entry { @["served"] = count(); }
           END { printf("END\\n"); }"""
# Every kind of site, and each thing that a clause might wait for or fault on.
HEAVY = """pid$target::serve:*r*, syscall::: { @[probefunc, probename] = count(); }
           service*:::request { printf("%d %s\\n", arg0, copyinstr(arg1)); }"""
EXIT_EARLY = """pid$target::serve:entry { @["served"] = count(); }
                pid$target::serve:entry /arg0 == 499/ { exit(0); }"""


def start_service(box, build, script, threads=0, flags=()):
    """Returns the tracer and the service's pid, once that has served 1,000 requests."""
    tracer = box.start_trace(script, [build("service.c"), threads], flags=flags)
    tracer.wait_for_output("\n")
    return tracer, int(re.fullmatch(r"ready (\d+)\n", tracer.stdout)[1])


def assert_service_finishes(tracer, service):
    tracer.close_input()
    result = tracer.wait()
    assert result.stdout == f"ready {service}\nfinished\n", result.stderr


@pytest.mark.parametrize("send, number", [
    (os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM),
], ids=["ctrl-c", "sigint", "sigterm"])
def test_signal_runs_end_and_prints_aggregations(box, build, send, number):
    tracer, _ = start_service(box, build, COUNT)
    send(tracer.pid, number)
    trace = box.finish_trace(tracer)
    assert trace.lines == ["END", f"  {'served':50} {1000:16}"]
    assert "finished" not in trace.stdout


def test_ctrl_c_without_a_command(box):
    tracer = box.start(box.stage.dscope, "-qn",
                       'BEGIN { printf("BEGIN\\n"); } END { printf("END\\n"); }')
    tracer.wait_for_output("BEGIN")
    os.killpg(tracer.pid, signal.SIGINT)
    result = tracer.wait()
    assert (result.status, result.stdout) == (0, "BEGIN\n\nEND\n\n")


def test_ctrl_c_while_threads_fire(box, build):
    tracer, _ = start_service(box, build, COUNT, threads=4)
    os.killpg(tracer.pid, signal.SIGINT)
    end, served = box.finish_trace(tracer).lines
    assert end == "END"
    assert int(served.split()[1]) >= 5000


def test_exit_stops_firings_and_kills_the_command(box, build):
    trace = box.finish_trace(box.start_trace(EXIT_EARLY, [build("service.c")]))
    assert trace.totals == {"served": 500}
    assert "finished" not in trace.stdout


def test_exit_can_let_the_command_run_on(box, build):
    tracer, service = start_service(box, build, EXIT_EARLY, flags=["-x", "onexit=detach"])
    assert tracer.wait_for_leader() == 0
    assert box.read("trace.out").split() == ["served", "500"]
    wait_until(lambda: status_field(service, "TracerPid") == "0", "the detach")
    assert_service_finishes(tracer, service)


def test_records_of_a_killed_command_are_printed(box, build):
    tracer, service = start_service(box, build, 'service*:::request { printf("%d\\n", arg0); }')
    os.kill(service, signal.SIGKILL)
    assert box.finish_trace(tracer).lines == [str(n) for n in range(1000)]


@pytest.mark.parametrize("threads", [0, 4], ids=["idle", "busy"])
@pytest.mark.parametrize("victims", ["front-end", "supervisor", "front-end supervisor",
                                     "supervisor front-end"])
def test_command_survives_sigkill_of_dscope(box, build, victims, threads):
    tracer, service = start_service(box, build, HEAVY, threads)
    supervisor = int(status_field(status_field(service, "TracerPid"), "Tgid"))
    assert supervisor in tracer.living()
    pids = {"front-end": tracer.pid, "supervisor": supervisor}
    for victim in victims.split():
        # The first death may already have brought about the second.
        with contextlib.suppress(ProcessLookupError):
            os.kill(pids[victim], signal.SIGKILL)
    wait_until(lambda: tracer.living() == [service], "all of dscope to end")
    assert_service_finishes(tracer, service)

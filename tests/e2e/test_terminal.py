"""A command keeps its terminal and job control. Each dialogue is held untraced as well."""

import os
import re
import signal
from pathlib import Path

import pytest

from support import wait_until
from support.process import status_field
from support.sandbox import command_line, parse_totals
from support.terminal import CTRL_C, CTRL_D, CTRL_Z, Terminal

SYS_WRITE = "1 "
SCRIPT = 'pid$target::answer:entry { @["lines"] = count(); } syscall::read: { self->reads++; }'


@pytest.fixture
def terminal(box):
    with Terminal(box) as terminal:
        yield terminal


def catches(pid, number):
    return int(status_field(pid, "SigCgt"), 16) >> (number - 1) & 1


class Job:
    """A command line for programs/console.c, with or without dscope."""

    def __init__(self, box, terminal, console, is_traced):
        self.box, self.terminal, self.console, self.is_traced = box, terminal, console, is_traced

    def line(self, *arguments):
        command = command_line([self.console, *arguments])
        return command_line([self.box.stage.dscope, "-q", "-o", "trace.out", "-n", SCRIPT,
                             "-c", command]) if self.is_traced else command

    def start(self, line):
        self.terminal.type(line + "\n")
        self.pid = int(self.terminal.expect(r"ready \d+\n").split()[-1])
        self.parent = status_field(self.pid, "PPid")

    def converse(self, word):
        self.terminal.type(word + "\n")
        assert self.terminal.expect(f"{word}\n") == f"foreground: {word}\n"

    def await_state(self, states):
        wait_until(lambda: status_field(self.pid, "State")[0] in states, f"state {states}")

    def resume(self):
        self.terminal.type("fg\n")
        self.terminal.expect("continued\n")
        # No person types the next Ctrl-Z before dscope is awake, but a test can.
        if self.is_traced:
            wait_until(lambda: catches(self.parent, signal.SIGTSTP), "dscope to go on")

    def assert_counted(self, lines):
        if self.is_traced:
            assert parse_totals(self.box.read("trace.out")) == {"lines": lines}

    def finish(self, lines):
        self.terminal.type(CTRL_D)
        assert self.terminal.await_prompt() == "finished\n"
        assert self.terminal.run("echo $?") == "0\n"
        self.assert_counted(lines)


@pytest.fixture(params=[False, True], ids=["untraced", "traced"])
def job(box, build, terminal, request):
    return Job(box, terminal, build("console.c"), request.param)


def test_command_reads_its_terminal(job):
    job.start(job.line())
    job.converse("one")
    job.converse("two")
    job.finish(2)


def test_ctrl_z_and_fg(job, terminal):
    job.start(job.line())
    for round in range(5):
        job.converse(f"word{round}")
        terminal.type(CTRL_Z)
        assert "Stopped" in terminal.await_prompt()
        job.await_state("Tt")
        assert terminal.run("echo the shell reads") == "the shell reads\n"
        job.resume()
    job.finish(5)


def test_command_keeps_the_terminal_while_it_handles_ctrl_z(job, terminal):
    job.start(job.line("catch"))
    for _ in range(5):
        job.converse("word")
        terminal.type(CTRL_Z)
        assert re.match(r"tidied up\s+\S+ +Stopped", terminal.await_prompt())
        job.resume()
    job.finish(5)


def test_command_suspends_itself(job, terminal):
    job.start(job.line())
    job.converse("suspend")
    assert "Stopped" in terminal.await_prompt()
    job.resume()
    job.finish(1)


def test_ctrl_z_while_the_reader_is_stuck(job, terminal):
    flood = 'pid$target::answer:entry { printf("%60000s%60000s%60000s", "", "", ""); }'
    tracer = command_line([job.box.stage.dscope, "-qn", flood, "-o", "/dev/fd/3", "-c"])
    command = f"{tracer * job.is_traced} {job.console}"
    job.start(f"{command} 3>&1 >/dev/tty | sleep infinity")
    job.converse("word")
    if job.is_traced:
        wait_until(lambda: Path(f"/proc/{job.parent}/syscall").read_text().startswith(SYS_WRITE),
                   "dscope to be stuck")
    terminal.type(CTRL_Z)
    assert "Stopped" in terminal.await_prompt()


def test_command_that_is_stopped_from_outside_leaves_dscope_running(box, build, terminal):
    job = Job(box, terminal, build("console.c"), is_traced=True)
    job.start(job.line())
    os.kill(job.pid, signal.SIGSTOP)
    wait_until(lambda: status_field(job.pid, "ShdPnd") == "0" * 16, "the signal to be taken")
    job.await_state("Tt")
    os.kill(job.pid, signal.SIGCONT)
    terminal.expect("continued\n")
    job.converse("one")
    job.finish(1)


def test_reading_in_the_background_stops_the_job(job, terminal):
    job.start(job.line() + " &")
    wait_until(lambda: "Stopped" in terminal.run("jobs"), "the job to stop")
    job.resume()
    job.converse("one")
    job.finish(1)


def test_ctrl_c_ends_the_command(job, terminal):
    job.start(job.line())
    job.converse("one")
    terminal.type(CTRL_C)
    assert terminal.await_prompt().strip() == ""
    wait_until(lambda: terminal.shell.living() == [terminal.shell.pid], "the job to end")
    job.assert_counted(1)


def test_ctrl_c_reaches_the_commands_handler(job, terminal):
    job.start(job.line("catch"))
    job.converse("one")
    terminal.type(CTRL_C)
    assert terminal.await_prompt().strip() == "tidied up"
    job.assert_counted(1)


def test_command_that_ignores_ctrl_c_is_killed_in_the_end(box, build, terminal):
    job = Job(box, terminal, build("console.c"), is_traced=True)
    job.start("env --ignore-signal=INT " + job.line())
    job.converse("one")
    terminal.type(CTRL_C)
    assert terminal.await_prompt().strip() == ""
    assert terminal.shell.living() == [terminal.shell.pid]
    job.assert_counted(1)


def test_stopped_job_can_be_killed(job, terminal):
    job.start(job.line())
    job.converse("one")
    terminal.type(CTRL_Z)
    terminal.await_prompt()
    terminal.run("kill %1")
    wait_until(lambda: terminal.shell.living() == [terminal.shell.pid], "the job to end")
    job.assert_counted(1)


def test_traced_shell_controls_jobs_of_its_own(box, build, terminal):
    job = Job(box, terminal, build("console.c"), is_traced=False)
    script = """syscall::write:entry /execname == "console" && copyinstr(arg1, 4) == "fore"/ {
                    @["lines"] = count();
                }"""
    terminal.run(f"{box.stage.dscope} -qo trace.out -s {box.write('trace.d', script)} "
                 "-c 'bash --norc --noediting +o history -i'")
    test_ctrl_z_and_fg(job, terminal)
    terminal.run("exit")
    assert parse_totals(box.read("trace.out")) == {"lines": 5}


def test_command_inherits_what_it_would_untraced(box):
    """Descriptors, and blocked and ignored signals: dscope's own must not show."""
    prefix = ["env", "--ignore-signal=HUP,CHLD", "--block-signal=USR1,INT"]
    for command in ("grep ^Sig[BIC] /proc/self/status", "ls /proc/self/fd"):
        traced = box.output(*prefix, box.stage.dscope, "-qo", "trace.out",
                            "-n", "syscall:::entry { self->calls++; }", "-c", command, "-c", "true")
        assert re.search("SigIgn|2", traced)
        assert traced == box.output(*prefix, *command.split())

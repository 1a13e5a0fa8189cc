"""An attached process runs on while dscope is stopped, or stuck behind its reader."""

import os
import re
import signal

from support import wait_until
from support.attach import ARMED, attach, collect, start_attach, start_target
from support.process import status_field
from support.sandbox import command_line
from support.terminal import CTRL_Z, Terminal

# Everything for which a process needs the supervisor, with rings that are full all the while.
STEPS = "wait 20000 signals plugin thread 1000 fork 1000 plugin spawn 1000 plugin signals"
# The numbers, the makers' last calls, the plugins, the signals, and the exits.
FIRINGS = 23000 + 3 + 3 * 2 + 2 * 200 + 3
SCRIPT = """lineage*:::step, plugin*:::working, proc:::exit { printf("record\\n"); @ = count(); }
            END { printa("%@d\\n", @); }"""
FLAGS = ["-Z", "-x", "bufsize=16k"]


def assert_accounted_for(output, messages):
    """Each record is printed or counted as dropped."""
    *records, total = output.split()
    drops = [int(count) for count in re.findall(r"dscope: (\d+) drops? on CPU", messages)]
    assert drops and "bufsize" in messages
    assert len(records) + sum(drops) == int(total) == FIRINGS


def finish_target(box, target, command):
    target.close_input()
    assert target.wait() == box.run(*command)


def dscope_line(box, pid, greeting=""):
    script = f'BEGIN {{ printf("armed\\n"); {greeting} }}' + SCRIPT
    return command_line([box.stage.dscope, "-q", *FLAGS, "-p", pid,
                         "-s", box.write("trace.d", script)])


def test_ctrl_z_on_the_tracer(box, lineage):
    target = start_target(box, *lineage(STEPS))
    with Terminal(box) as terminal:
        terminal.type(dscope_line(box, target.pid) + " 2>messages\n")
        terminal.expect(ARMED)
        terminal.type(CTRL_Z)
        assert "Stopped" in terminal.await_prompt()
        finish_target(box, target, lineage(STEPS))
        output = terminal.run("fg >/dev/null")
    assert_accounted_for(output, box.read("messages"))


def test_reader_that_stalls(box, lineage):
    target = start_target(box, *lineage(STEPS))
    more_than_a_pipe_holds = 'printf("%60000s", "");' * 4
    pager = "read line; echo $line; read line <&3; cat"
    tracer = box.start("sh", "-c", f"exec 3<&0; "
                       f"{dscope_line(box, target.pid, more_than_a_pipe_holds)} | ({pager})")
    tracer.wait_for_output(ARMED)
    finish_target(box, target, lineage(STEPS))
    tracer.close_input()
    trace = collect(tracer, messages=True)
    assert_accounted_for(trace.text, trace.stderr)


def test_command_that_waits_for_room_holds_up_no_attached_process(box, lineage):
    """The command loses nothing meanwhile."""
    target = start_target(box, *lineage(STEPS))
    script = 'lineage*:::step, plugin*:::working /execname == "waiter"/ { printf("waiter\\n"); }'
    (box.directory / "waiter").symlink_to(lineage("")[0])
    tracer = attach(box, script, target.pid, flags=[*FLAGS, "-c", "./waiter wait 5000 fork 5000"])
    tracer.wait_for_output("ready\n")
    os.kill(tracer.pid, signal.SIGSTOP)
    wait_until(lambda: status_field(tracer.pid, "State")[0] == "T", "dscope to stop")
    tracer.close_input()
    finish_target(box, target, lineage(STEPS))
    os.kill(tracer.pid, signal.SIGCONT)
    assert collect(tracer).lines.count("waiter") == 10001


def test_process_runs_on_while_its_patches_are_planned(box, build):
    """Planning can take seconds. A child that is forked meanwhile is armed like its parent."""
    target = start_target(box, "/usr/bin/python3", "-uc", """if True:
        import os, signal, sys, threading
        signal.signal(signal.SIGUSR1, lambda *_: print("signal"))
        print("ready")
        os.read(0, 1)
        signal.raise_signal(signal.SIGUSR1)
        threading.Thread(target=print, args=["thread"]).start()
        if child := os.fork():
            print("fork")
        os.read(0, 1)
        os.getsid(0)
        if child:
            os.waitpid(child, 0)""")
    box.write("hold", "")
    tracer = start_attach(box, "pid*:libc:getsid:entry { @ = count(); }", target.pid,
                          env={"LD_PRELOAD": build("slow_planning.c", "gcc -shared -fPIC")})
    wait_until((box.directory / "held").exists, "the planner")
    target.send_input("x")
    for word in ("signal", "thread", "fork"):
        target.wait_for_output(word)
    (box.directory / "hold").unlink()
    tracer.wait_for_output(ARMED)
    target.close_input()
    assert target.wait().status == 0
    assert collect(tracer).totals == {"": 2}

"""While no probe fires, both of dscope's processes sleep."""

import os

from support import wait_until
from support.attach import attach, detach, start_target, supervisor_of
from support.process import status_field

# It is busy with system calls that have no probe, until a line names one to make.
TARGET = """
import os, select
print("ready", flush=True)
while True:
    if select.select([0], [], [], 0.001)[0]:
        name = input()
        getattr(os, name)()
        print(name, flush=True)
"""
# `uid` needs the supervisor's clerk.
SCRIPT = """syscall::getppid:entry { printf("hit %d\\n", uid > 0); }
            syscall::getpgrp:entry { @[probefunc] = count(); }"""
# More than a second's worth, at the pace of wait_until.
LOOKS = 60


def context_switches(*pids):
    return sum(int(status_field(tid, f"{kind}voluntary_ctxt_switches"))
               for pid in pids for tid in os.listdir(f"/proc/{pid}/task") for kind in ("", "non"))


def await_sleep(*pids):
    """Never returns if one of their threads polls."""
    looks = []

    def have_slept():
        looks.append(context_switches(*pids))
        return looks.count(looks[-1]) == LOOKS

    wait_until(have_slept, "dscope to sleep")


def test_the_tracer_sleeps_until_a_record_wakes_it(box):
    target = start_target(box, "python3", "-c", TARGET)
    tracer = attach(box, SCRIPT, target.pid)
    target.send_input("getpgrp\n")
    await_sleep(tracer.pid, supervisor_of(target.pid))

    before = context_switches(tracer.pid)
    target.send_input("getppid\n")
    target.wait_for_output("getppid")
    # The firing is over, so the front end has been woken, if it has not run already.
    assert (status_field(tracer.pid, "State")[0] != "S" or context_switches(tracer.pid) > before or
            "hit" in tracer.stdout)
    tracer.wait_for_output("hit 1\n")
    assert detach(tracer).text.split() == ["hit", "1", "getpgrp", "1"]

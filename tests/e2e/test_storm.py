"""Many attaches to one busy program that checks itself, and tracers that die on the way."""

import itertools
import os
import signal

import pytest

from support import wait_until
from support.attach import (ARMED, assert_clean, attach, detach, mappings, start_attach,
                            start_target, supervisor_of, without_unmatched)

EVERYTHING = "compute signal thread fork vfork spawn syscall dlopen"
COUNT = """pid$target::counted:entry, storm$target:::counted { @[probename] = count(); }
           pid$target:a.out:step:, pid$target:a.out:halve:, pid$target:a.out:sum_steps:
           { self->calls++; }
           storm$target:::step { self->text = copyinstr(arg1); }"""
# This one follows children too.
COUNT_WIDELY = COUNT + """storm*:::step, plugin*:::working, syscall::: { self->calls++; }"""


class Storm:
    def __init__(self, box, build, activities):
        self.box = box
        plugin = build("plugin.c", "gcc -O2 -shared -fPIC", name="libplugin.so")
        self.process = start_target(box, build("storm.c"), plugin, *activities.split())
        self.pid = self.process.pid
        self.lines = 1

    def order(self, orders):
        """Returns the answer to the last one."""
        def has_answered():
            end = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            assert not end, f"{end}: {self.process.stderr}"
            return self.process.stdout.count("\n") == self.lines

        assert has_answered()
        self.lines += len(orders)
        self.process.send_input(orders)
        wait_until(has_answered, f"the answers to {orders!r}")
        return self.process.stdout.splitlines()[-1]

    def trace_once(self, script):
        tracer = attach(self.box, script, self.pid, flags=["-Z"])
        self.order("cl")
        assert detach(tracer, unmatched=True).totals == {"entry": 1000, "counted": 1000}
        tracer.destroy()

    def assert_clean(self):
        assert self.order("p") == "gs 0 semaphores 0 0 done"
        assert_clean(self.pid)
        assert [mapping for mapping in mappings(self.pid)
                if "x" in mapping.permissions and not mapping.path] == []
        self.order("g")

    def finish(self):
        self.process.close_input()
        result = self.process.wait()
        assert (result.status, result.stderr) == (0, "")
        assert result.stdout.endswith("done\nfinished\n")

    def trace_with_fuse(self, fuse, script, length):
        """Traces with a supervisor that dies after so many calls; False if it made fewer."""
        tracer = start_attach(self.box, script, self.pid, flags=["-Z"],
                              env={"LD_PRELOAD": fuse, "FUSE_LENGTH": str(length)})
        wait_until(lambda: ARMED in tracer.stdout or tracer.stderr, "the attach")
        os.kill(tracer.pid, signal.SIGINT)
        result = tracer.wait()
        tracer.destroy()
        self.order("l")
        messages = without_unmatched(result.stderr)
        assert messages == "" or "the supervisor process has died" in messages
        return messages != ""


@pytest.fixture
def fuse(build):
    return build("fuse.c", "gcc -O2 -shared -fPIC", name="libfuse.so")


def test_untraced(box, build):
    storm = Storm(box, build, EVERYTHING + " realtime")
    storm.order("cl")
    storm.assert_clean()
    storm.finish()


def test_attach_storm(box, build):
    storm = Storm(box, build, EVERYTHING + " realtime")
    for script in [COUNT, COUNT_WIDELY] * 100:
        storm.trace_once(script)
        storm.assert_clean()
    storm.finish()


def test_supervisor_dies_after_every_call(box, build, fuse):
    storm = Storm(box, build, "compute signal")
    for length in itertools.count(1):
        has_died = storm.trace_with_fuse(fuse, COUNT, length)
        storm.trace_once(COUNT)
        storm.assert_clean()
        if not has_died:
            break
    assert length > 100
    storm.finish()


def test_supervisors_die_one_after_another(box, build, fuse):
    """Each finds what the last has left, and may die while it cleans that up."""
    storm = Storm(box, build, EVERYTHING)
    for first in range(1, 400, 40):
        for length in range(first, 2000, 400):
            storm.trace_with_fuse(fuse, COUNT_WIDELY, length)
        storm.trace_once(COUNT_WIDELY)
        storm.assert_clean()
    storm.finish()


@pytest.mark.parametrize("clock", ["cpu", "wall"])
def test_sampling_storm(box, build, clock):
    """Samples race with job control, with a detach, and with the supervisor's death."""
    storm = Storm(box, build, EVERYTHING)
    script = COUNT_WIDELY + 'profile-5000 /!sampled++/ { printf("sampled 1\\n"); self->calls++; }'
    for is_killed in [False, True] * 2:
        tracer = attach(box, script, storm.pid, flags=["-Z", f"-xsampling={clock}"])
        tracer.wait_for_output("sampled")
        os.kill(storm.pid, signal.SIGSTOP)
        os.kill(storm.pid, signal.SIGCONT)
        storm.order("cll")
        if is_killed:
            os.kill(supervisor_of(storm.pid), signal.SIGKILL)
            tracer.wait()
            storm.trace_once(COUNT)
        else:
            totals = detach(tracer, messages=True).totals
            assert totals == {"sampled": 1, "entry": 1000, "counted": 1000}
        tracer.destroy()
        storm.assert_clean()
    storm.finish()

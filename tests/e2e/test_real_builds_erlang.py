"""Erlang/OTP's emulator, built with dscope as its dtrace, under OTP's own example scripts."""

import re
import shutil

import pytest

from support import Sandbox
from support.builds import SourceTree
from support.erlang import (EMULATOR, OPTIONS, ROOT, RUNTIME_TOOLS, assert_shows_children, example,
                            lines_about, needs_erlang)
from support.stage import PROGRAMS

pytestmark = [pytest.mark.builds, needs_erlang]

# What the emulator and dyntrace.so need. The compiled libraries are the distribution's.
PARTS = ["configure", "Makefile.in", "OTP_VERSION", "make", "erts", "lib/runtime_tools",
         "lib/os_mon/c_src", "lib/compiler/src/genop.tab"]


class Vm(SourceTree):
    def __init__(self, box):
        super().__init__(box, "erlang", "--exclude=*/erts/*/test", *(f"*/{part}" for part in PARTS))
        top = {"ERL_TOP": self.root}
        self.run("./configure", "--with-dynamic-trace=dtrace", "--disable-jit", "--disable-pgo",
                 "--disable-sctp", "--disable-esock", "--without-termcap", "CFLAGS=-O0", env=top)
        # Working out the dependencies would preprocess every file a second time.
        for goal in ("generate", "opt"):
            self.make("ERTS_SKIP_DEPEND=true", goal, directory="erts/emulator", env=top)
        self.make("opt", directory="lib/runtime_tools/c_src", env=top)
        [self.emulator] = self.root.glob("bin/*/beam.smp")
        shutil.copy(EMULATOR.with_name("inet_gethost"), self.emulator.parent)

        # The VM looks for dyntrace.so beside this folder.
        self.modules = self.root / "lib/runtime_tools/ebin"
        shutil.copy(RUNTIME_TOOLS / "ebin/dyntrace.beam", self.modules)
        self.run("erlc", "-Werror", "-o", self.modules, PROGRAMS / "lives.erl",
                 PROGRAMS / "own_probes.erl")

    def trace(self, box, script, module, scenario):
        command = [EMULATOR.with_name("erlexec"), *OPTIONS, "-pa", self.modules,
                   "-s", module, "run", scenario]
        return box.trace(script, command, flags=["-Z"], compare=False, env={
            "ROOTDIR": ROOT, "BINDIR": self.emulator.parent, "EMU": "beam", "PROGNAME": "erl"})


@pytest.fixture(scope="module")
def vm(stage):
    with Sandbox(stage) as box:
        yield Vm(box)


def test_the_probes_are_those_that_the_build_made(box, vm):
    """The adapter for a stock VM would add probes of the same names, and double every count."""
    vm.assert_probes_are_ours(vm.emulator)
    noted = re.findall(r"Provider: erlang\s+Name: (\S+)", vm.run("readelf", "--notes", vm.emulator))
    listed = box.list_probes("erlang$target:::", [vm.emulator])
    assert {row[3] for row in listed} == {name.replace("__", "-") for name in noted}
    assert [row[2] for row in listed if row[3] == "process-spawn"] == ["erl_create_process"]


def test_spawn_exit_d(box, vm):
    assert_shows_children(vm.trace(box, example("spawn-exit.d"), "lives", "children"))


def test_messages_d(box, vm):
    trace = vm.trace(box, example("messages.d"), "own_probes", "messages")
    sender, receiver = trace.stdout.split()
    about_receiver = lines_about(trace, receiver)
    assert [line for line in about_receiver if line.startswith("send:")] == [
        f"send:   {sender} -> {receiver}: {words} words" for words in (0, 20)]
    for event in ("queued", "receive"):
        assert re.findall(rf"{event}: {receiver}: (\d+) words", trace.text) == ["0", "20"]


def test_garbage_collection_d(box, vm):
    trace = vm.trace(box, example("garbage-collection.d"), "own_probes", "garbage")
    # The script takes gc_minor-start for the end too, so each minor collection has two lines.
    assert [" ".join(line.split()[1:3]) for line in lines_about(trace, trace.stdout.strip())] == [
        "major start", "major end", "minor start", "minor end", "major start", "major end"]


def test_user_probe_d_shows_a_tag_in_the_sender_only(box, vm):
    trace = vm.trace(box, example("user-probe.d"), "own_probes", "tags")
    sender, receiver = trace.stdout.split()
    assert trace.lines == [f"{sender}  0 0 0 0 'untagged' '' '' ''",
                           f"{sender} request-7 1 -2 3 4 'a' 'b' 'c' 'd'",
                           f"{receiver}  2 0 0 0 'received' '' '' ''",
                           "plain"]

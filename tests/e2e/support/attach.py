"""Tracing processes that already run, and what dscope may leave in them."""

import mmap
import os
import re
import signal
import struct
from dataclasses import dataclass
from pathlib import Path

from .process import status_field
from .sandbox import Trace

# dscope holds back what BEGIN prints until every process is armed.
ARMED = "armed\n"


def start_target(box, *command, env=None):
    """Starts a program whose first line of output, which starts with "ready", is waited for."""
    target = box.start(*command, env=env)
    target.wait_for_output("\n")
    assert target.stdout.startswith("ready"), target.stdout
    return target


def start_attach(box, script, *pids, flags=(), env=None):
    """Starts a quiet dscope on the processes, without waiting for it."""
    return box.start(box.stage.dscope, "-q", *flags, "-n", 'BEGIN { printf("armed\\n"); }',
                     "-n", script, *(f"-p{pid}" for pid in pids), env=env)


def attach(box, script, *pids, flags=(), env=None):
    """Returns a running dscope, once its probes fire in the processes."""
    tracer = start_attach(box, script, *pids, flags=flags, env=env)
    tracer.wait_for_output(ARMED)
    return tracer


def without_unmatched(messages):
    """Leaves out what -Z reports at exit."""
    return "".join(line for line in messages.splitlines(keepends=True)
                   if " never matched any probes: " not in line)


def collect(tracer, *, messages=False, unmatched=False):
    """The Trace of an attached dscope that ends by itself. Its `stdout` is empty."""
    result = tracer.wait()
    assert result.status == 0, result.stderr
    assert messages or (without_unmatched(result.stderr) if unmatched else result.stderr) == ""
    return Trace(result.status, "", result.stderr, result.stdout.removeprefix(ARMED))


def detach(tracer, **allowed):
    """Ends an attached dscope as Ctrl-C does, and collects it."""
    os.kill(tracer.pid, signal.SIGINT)
    return collect(tracer, **allowed)


def supervisor_of(pid):
    return int(status_field(status_field(pid, "TracerPid"), "Tgid"))


@dataclass
class Mapping:
    start: int
    end: int
    permissions: str
    offset: int
    path: str


def mappings(pid):
    rows = re.findall(r"^(\w+)-(\w+) (\S+) (\w+) \S+ \d+ *(.*)$",
                      Path(f"/proc/{pid}/maps").read_text(), flags=re.M)
    return [Mapping(int(start, 16), int(end, 16), permissions, int(offset, 16), path)
            for start, end, permissions, offset, path in rows]


def read_mapping(pid, mapping):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), mapping.end - mapping.start, mapping.start)


def changed_code(pid):
    """The files whose code in the process differs from that on disk, and perhaps the vDSO."""
    changed = []
    for mapping in mappings(pid):
        size = mapping.end - mapping.start
        if mapping.path == "[vdso]":
            original = read_mapping("self", next(own for own in mappings("self")
                                                 if own.path == "[vdso]"))
        elif "x" in mapping.permissions and os.path.isfile(mapping.path):
            with open(mapping.path, "rb") as file:
                original = os.pread(file.fileno(), size, mapping.offset)
            # What lies past the end of a truncated file cannot be read.
            original += bytes(-len(original) % mmap.PAGESIZE)
            mapping.end = mapping.start + len(original)
        else:
            continue
        if read_mapping(pid, mapping) != original:
            changed.append(mapping.path)
    return changed


def dscope_mappings(pid):
    """The shared area, and the mappings that start with a journal's mark."""
    def is_journal(mapping):
        start = Mapping(mapping.start, mapping.start + 24, "", 0, "")
        return read_mapping(pid, start) == b"dscope journal 1" + struct.pack("Q", mapping.start)

    return [mapping for mapping in mappings(pid) if "memfd:dscope" in mapping.path or
            (not mapping.path and mapping.permissions == "r-xp" and is_journal(mapping))]


def descriptors(pid):
    return {int(link.name): os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}


def assert_clean(pid, known_descriptors=(0, 1, 2)):
    """For a process that is not changing its threads, descriptors or libraries just now."""
    tracers = {status_field(tid, "TracerPid") for tid in os.listdir(f"/proc/{pid}/task")}
    assert tracers == {"0"}
    assert changed_code(pid) == []
    assert {fd: path for fd, path in descriptors(pid).items() if fd not in known_descriptors} == {}
    assert dscope_mappings(pid) == []

"""The loader reads little of a file, so a program may run well from one that is badly damaged."""

import os
import random
import struct

import pytest

from support import errands
from support.errands import EVERYTHING, Running, place, totals

LIBRARY = "liberrand.so"


class Specimen:
    """A library's bytes, to be damaged."""

    def __init__(self, box, build):
        self.box = box
        self.content = bytearray(errands.library(build).read_bytes())
        self.parts = errands.sections(box, errands.library(build))
        (start,) = struct.unpack_from("Q", self.content, 0x28)
        self.parts["section headers"] = (start, len(self.content) - start)
        self.parts["header"] = (0, 64)

    def overwrite(self, part, offset, data):
        start = self.parts[part][0] + offset
        self.content[start:start + len(data)] = data

    def save(self, name=LIBRARY):
        (self.box.directory / name).write_bytes(self.content)
        (self.box.directory / name).chmod(0o644)
        return self.box.directory / name


def assert_left_out(box, build, library, cause):
    """The library is named, and runs as it is. The program's own probes fire as ever."""
    command = [errands.program(build), "open", library]
    for trace in (box.trace(EVERYTHING, [*command, "run", "own"], messages=True),
                  Running(box, command, ["run", "own"]).trace(EVERYTHING, messages=True)):
        assert f"no probes in {LIBRARY}: " in trace.stderr and cause in trace.stderr
        through_libc = 100
        assert trace.totals == {**totals("errands"), "entry": 200 + through_libc,
                                "return": 200 + through_libc}


NOTE_SEMAPHORE = 36


@pytest.mark.parametrize("part, offset, data, cause", [
    ("header", 0x28, b"\xff" * 8, "section headers"),
    ("header", 0x3c, b"\xff\xfe", "section headers"),
    (".symtab", 48, b"\xff\xff\xff\x7f\x12\0\1\0", "symbol table"),
    (".note.stapsdt", 4, b"\xff" * 4, "USDT notes"),
    (".note.stapsdt", NOTE_SEMAPHORE, struct.pack("Q", 0x1100), "USDT notes"),
    (".note.stapsdt", NOTE_SEMAPHORE, struct.pack("Q", 0x4000), "USDT notes"),
    (".eh_frame", 0, b"\xf0\xff\xff\x7f", "unwind tables"),
], ids=["offset of sections", "count of sections", "name of a symbol", "size of a note",
        "semaphore in code", "semaphore in the GOT", "size of a CIE"])
def test_corrupt_library_is_left_out(box, build, part, offset, data, cause):
    specimen = Specimen(box, build)
    specimen.overwrite(part, offset, data)
    assert_left_out(box, build, specimen.save(), cause)


def test_truncated_library_is_left_out(box, build):
    specimen = Specimen(box, build)
    del specimen.content[specimen.parts[".symtab"][0]:]
    assert_left_out(box, build, specimen.save(), "corrupt or truncated")


@pytest.mark.parametrize("part", [
    "section headers", ".symtab", ".strtab", ".shstrtab", ".note.stapsdt", ".eh_frame",
    ".eh_frame_hdr"])
def test_random_damage_harms_neither_side(box, build, part):
    specimen, chance, steps = Specimen(box, build), random.Random(part), []
    sound = bytes(specimen.content)
    for i in range(60):
        specimen.content[:] = sound
        for _ in range(1 + i % 8):
            specimen.overwrite(part, chance.randrange(specimen.parts[part][1]), chance.randbytes(1))
        steps += ["open", specimen.save(f"{i}.so"), "run", "close"]
    trace = box.trace(EVERYTHING, [errands.program(build), *steps, "own"], messages=True)
    assert totals("errands", script=errands.LOCAL).items() <= trace.totals.items()


@pytest.mark.parametrize("size", [0, 100, 5000])
@pytest.mark.parametrize("is_traced_first", [False, True], ids=["before", "while traced"])
def test_library_truncated_under_a_process(box, build, size, is_traced_first):
    """The process lives as long as it does not touch the library, nor we in its name."""
    library = place(box, errands.library(build))
    running = Running(box, [errands.program(build), "open", library], ["own"])

    def truncate():
        os.truncate(library, size)

    if not is_traced_first:
        truncate()
    trace = running.trace(EVERYTHING, messages=True, once_armed=truncate)
    assert trace.totals == totals("errands")

"""A stripped module's symbols come from its debug file, and only from a sound one of its own."""

import os

import pytest

from support import errands
from support.errands import EVERYTHING, EXPORTED, LOCAL, Running, place, totals
from support.namespace import AS_ROOT, require_namespaces

LIBRARY = "liberrand.so"
BUILD_ID = "-Wl,--build-id=0xabcdef01"


def split(box, built, debug_file, link=True):
    """Returns a stripped copy of a file, whose symbols are in `debug_file`."""
    stripped = place(box, built)
    box.output("mkdir", "-p", (box.directory / debug_file).parent)
    box.output("objcopy", "--only-keep-debug", stripped, debug_file)
    box.output("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, stripped)
    assert "no symbols" in box.run("nm", stripped).stderr
    return stripped


@pytest.mark.parametrize("identity", [BUILD_ID, "-Wl,--build-id=none"])
@pytest.mark.parametrize("debug_file", ["errands.debug", ".debug/errands"])
def test_found_by_link(box, build, identity, debug_file):
    program = split(box, errands.program(build, f"gcc -O2 {identity}"), debug_file)
    assert box.trace(EVERYTHING, [program, "own"]).totals == totals("errands")
    assert Running(box, [program], ["own"]).trace(EVERYTHING).totals == totals("errands")


@pytest.mark.parametrize("is_deleted", [False, True])
def test_found_by_build_id(box, build, is_deleted):
    """It also has the USDT notes of a library that is gone. The target has a root of its own."""
    require_namespaces(box)
    debug_file = "usr/lib/debug/.build-id/ab/cdef01.debug"
    library = split(box, errands.library(build, f"{errands.MUSL} {BUILD_ID}"), debug_file, False)
    place(box, errands.program(build, errands.MUSL))
    place(box, box.directory / "/lib/ld-musl-x86_64.so.1", "lib/ld-musl-x86_64.so.1")
    command = [*AS_ROOT, f"--root={box.directory}", "--wd=/", "/errands", "open", f"/{LIBRARY}"]
    running = Running(box, command, ["run"])
    if is_deleted:
        library.unlink()
    assert running.trace(EVERYTHING).totals == totals(LIBRARY)


def cut_short(box, build, path):
    os.truncate(path, path.stat().st_size // 2)


def empty(box, build, path):
    os.truncate(path, 0)


def of_another_build(box, build, path):
    box.output("objcopy", "--only-keep-debug", errands.library(build, "gcc -O2 -DSHIFTED"), path)


def with_bad_names(box, build, path):
    content = bytearray(path.read_bytes())
    start, size = errands.sections(box, path)[".symtab"]
    content[start + size - 24:start + size - 16] = b"\xff\xff\xff\x7f\x12\0\1\0"
    path.write_bytes(content)


def as_a_fifo(box, build, path):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("spoil, cause", [
    (cut_short, "corrupt or truncated"), (empty, "not an ELF file"), (as_a_fifo, "not a regular"),
    (of_another_build, "from another build"), (with_bad_names, "cannot read its symbol table")])
def test_bad_debug_file_is_named_and_left_out(box, build, spoil, cause):
    library = split(box, errands.library(build), "symbols")
    spoil(box, build, box.directory / "symbols")
    trace = box.trace(EVERYTHING, [errands.program(build), "open", library, "run"], messages=True)
    assert trace.totals == totals(LIBRARY, script=EVERYTHING.replace(LOCAL, ""))
    (message,) = trace.stderr.splitlines()
    assert f"{box.directory}/symbols" in message and cause in message


def test_debug_file_that_is_not_missed_is_not_mentioned(box, build):
    library = split(box, errands.library(build), "symbols")
    empty(box, build, box.directory / "symbols")
    trace = box.trace(EXPORTED, [errands.program(build), "open", library, "run"])
    assert trace.totals == totals(LIBRARY, script=EXPORTED)

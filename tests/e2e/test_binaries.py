"""Whichever way a program is linked and loaded, its counts are exact."""

import re

import pytest

from support import errands
from support.errands import EVERYTHING, EXPORTED, LOCAL, MUSL, SYSCALLS, Running, place, totals
from support.stage import PROGRAMS

LIBRARY = "liberrand.so"
HUGE_PAGES = "-Wl,-z,max-page-size=0x200000"


def check_both_ways(box, command, steps, modules, script=EVERYTHING, flags=("-Z",)):
    """Traces the steps from the start, and in a process that already runs."""
    expected = totals(*modules, script=script)
    assert box.trace(script, [*command, *steps], flags=flags).totals == expected
    assert Running(box, command, steps).trace(script, flags=flags).totals == expected


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -static", "gcc -O2 -static-pie", "gcc -O2 -static -fuse-ld=lld",
    "gcc -O2 -static-pie -fuse-ld=mold -Wl,--pack-dyn-relocs=relr",
    "gcc -O2 -static-pie -fuse-ld=lld -Wl,--pack-dyn-relocs=relr",
    "gcc -O2 -fno-PIE -no-pie", f"{MUSL} -static", MUSL])
def test_kind_of_program(box, build, compiler):
    check_both_ways(box, [errands.program(build, compiler)], ["own"], ["errands"], flags=())


@pytest.mark.parametrize("compiler", ["gcc -O2 -static", "gcc -O2 -static-pie", MUSL])
def test_dlopen_by_another_loader(box, build, compiler):
    library = errands.library(build, MUSL if compiler == MUSL else "gcc -O2")
    check_both_ways(box, [errands.program(build, compiler)], ["open", library, "run"], [LIBRARY])


@pytest.mark.parametrize("linker", [
    "bfd -Wl,-z,noseparate-code", "bfd -Wl,-z,pack-relative-relocs", f"bfd {HUGE_PAGES}",
    f"bfd -Wl,-z,noseparate-code {HUGE_PAGES}", "bfd -Wl,--hash-style=sysv,--build-id=none",
    "gold", f"gold -Wl,--rosegment {HUGE_PAGES}", "gold -ffunction-sections -Wl,--gc-sections",
    "lld", "lld -Wl,-z,separate-code", f"lld -Wl,--no-rosegment {HUGE_PAGES}",
    "lld -ffunction-sections -Wl,--gc-sections",
    "mold", "mold -Wl,-z,separate-code", f"mold {HUGE_PAGES}",
])
def test_layout(box, build, linker):
    compiler = f"gcc -O2 -fuse-ld={linker}"
    command = [errands.program(build, compiler), "open", errands.library(build, compiler)]
    check_both_ways(box, command, ["own", "run"], ["errands", LIBRARY])


def test_libraries_of_a_musl_program_match_at_start(box, build):
    program = build("errands.c", MUSL, link=[errands.library(build, MUSL)])
    check_both_ways(box, [program], ["own"], [LIBRARY], flags=())


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -no-pie", MUSL])
def test_program_started_through_its_loader(box, build, compiler):
    program = errands.program(build, compiler)
    loader = re.search(r"interpreter: (.*)]", box.output("readelf", "-l", program))[1]
    library = errands.library(build, compiler.replace("-no-pie", ""))
    check_both_ways(box, [loader, program], ["own", "open", library, "run"], ["errands", LIBRARY],
                    flags=())
    trace = box.trace("pid$target:a.out:errand:entry { @[probemod] = count(); }",
                      [loader, program, "own"])
    assert trace.totals == {"errands": 1}


def test_missing_base_section(box, build):
    program = place(box, errands.program(build))
    box.output("objcopy", "--remove-section=.stapsdt.base", program)
    assert ".stapsdt.base" not in box.output("readelf", "-SW", program)
    check_both_ways(box, [program], ["own"], ["errands"], flags=())


def test_one_probe_has_several_semaphores(box, build):
    """Every test here depends on both being raised."""
    notes = box.output("readelf", "--notes", errands.program(build))
    assert len(set(re.findall(r"Semaphore: (\w+)", notes))) == 2


def test_no_section_headers(box, build):
    library = place(box, errands.library(build, "gcc -O2 -Wl,-z,noseparate-code"))
    content = bytearray(library.read_bytes())
    content[0x28:0x30] = bytes(8)
    content[0x3c:0x40] = bytes(4)
    library.write_bytes(content)
    script = EXPORTED + SYSCALLS
    check_both_ways(box, [errands.program(build), "open", library], ["run"], [LIBRARY], script)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("functions, calls", [
    ("indirect", 200), ("indirect indirect_too chosen", 200), ("versioned", 200),
    ("versioned old_code new_code", 200), ("named*", 300)])
def test_each_call_counts_once(box, build, linker, functions, calls):
    library = build("symbols.c", f"gcc -O2 -shared -fPIC -fuse-ld={linker}", name="libsymbols.so",
                    link=[f"-Wl,--version-script={PROGRAMS / 'symbols.map'}"])
    probes = ", ".join(f"pid$target:libsymbols:{function}:*r*" for function in functions.split())
    trace = box.trace(probes + " { @[probename] = count(); }",
                      [errands.program(build), "open", library, "run"], flags=["-Z"])
    assert trace.totals == {"entry": calls, "return": calls}


@pytest.mark.parametrize("script", [EVERYTHING, EXPORTED + LOCAL], ids=["all", "no system calls"])
@pytest.mark.parametrize("other", ["", "-DTWIST=5", "-DSHIFTED"])
def test_another_library_at_the_same_address(box, build, other, script):
    first = errands.library(build)
    second = errands.library(build, f"gcc -O2 {other}".strip())
    steps = ["open", first, "run", "close", "open", second, "same", "run", "close"] * 3
    check_both_ways(box, [errands.program(build)], steps, [LIBRARY] * 6, script)


def test_dlmopen(box, build):
    library = errands.library(build)
    steps = ["open", library, "run", "isolate", library, "run", "close", "isolate", library, "run"]
    check_both_ways(box, [errands.program(build)], steps, [LIBRARY] * 3)

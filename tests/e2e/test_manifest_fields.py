"""What `dscope gen` writes: it compiles, and no field is lost on the way to a script."""

import os
import re
from pathlib import Path

import pytest

from support import CHECKOUT, Sandbox
from support.manifest import (EVERY_TYPE, STRICT, firing_program, providers_of, read_events,
                              reading_script)

CORECLR = Path(os.environ.get("DSCOPE_CORECLR_MANIFEST",
                              CHECKOUT.parent / "shared/data/ClrEtwAll.man"))


class Generated:
    """A manifest's generated files, and a program that fires each of its events."""

    def __init__(self, box, manifest):
        self.box, self.folder = box, box.directory
        self.events = read_events(manifest)
        self.sources = [self.folder / f"{name}.c" for name in providers_of(self.events)]
        self.main = self.folder / box.write("main.c", firing_program(self.events))
        box.output(box.stage.dscope, "gen", box.write("events.man", manifest.read_text()),
                   "-o", ".")
        box.output("gcc", "-std=c11", *STRICT, "-c", self.main)
        self.program = self.link(box, "gcc -std=c99 -O1")

    def link(self, box, compiler):
        """Another build of the program, with that compiler for the generated sources."""
        box.output(*compiler.split(), *STRICT, *self.sources, "-x", "none", self.folder / "main.o",
                   "-o", "fire")
        return box.directory / "fire"

    def value(self, event, field):
        values = next(each.values for each in self.events if each.name == event)
        return next(each.items[0] for each in values if each.name == field)


@pytest.fixture(scope="module")
def every_type(stage):
    with Sandbox(stage) as box:
        yield Generated(box, EVERY_TYPE)


def check_every_field(box, events, program):
    script, expected = reading_script(events)
    assert box.trace(script, [program]).lines == expected


def test_every_field_is_read_back(box, every_type):
    check_every_field(box, every_type.events, every_type.program)


@pytest.mark.parametrize("compiler", [
    "gcc -std=c99 -O0", "clang -std=c99 -O2", "g++ -std=c++11 -O2 -x c++",
    "clang++ -std=c++20 -O0 -x c++", "gcc -O2 -flto -ffunction-sections -Wl,--gc-sections -s"])
def test_other_builds(box, every_type, compiler):
    check_every_field(box, every_type.events, every_type.link(box, compiler))


def test_every_field_of_coreclr(box):
    if not CORECLR.is_file():
        pytest.skip("CoreCLR's manifest, which is other people's, is not on this machine; "
                    "DSCOPE_CORECLR_MANIFEST names it")
    generated = Generated(box, CORECLR)
    assert len(generated.events) == 416
    check_every_field(box, generated.events, generated.program)
    box.output("clang++", "-x", "c++", "-fsyntax-only", *STRICT, *generated.sources)


def test_an_event_is_enabled_only_while_it_is_traced(box, every_type):
    command = [every_type.program, "name those that are enabled"]
    assert box.output(*command) == ""
    trace = box.trace("Every_Type$target:::Sized, Every_Type$target:::Bare {}", command,
                      compare=False)
    assert trace.stdout.split() == ["Sized", "Bare"]


def test_guids_and_wide_text_are_keys(box, every_type):
    trace = box.trace("""Every_Type$target:::Mixed* {
        @[copyinguid(args[11]->Activity), copyinwstr(args[11]->Wide)] = count();
        @[copyinguid(arg3), copyinwstr(arg4)] = count();
    }""", [every_type.program])
    assert trace.totals == {
        f"{every_type.value(event, 'Activity')} {every_type.value(event, 'Wide')}": 2
        for event in ("Mixed", "MixedAgain")}


def test_the_listing_shows_the_types(box, every_type):
    listing = box.output(box.stage.dscope, "-lv", "-n", "Every_Type$target:::Mixed",
                         "-c", every_type.program)
    assert re.findall(r"args\[\d+\]: (.*)", listing) == [
        "uint32_t", "double", "float", "struct Every_Type_guid *", "char16_t *", "char *",
        "void *", *["unused_t"] * 4, "struct Every_Type_Mixed_record *"]


def test_the_d_files_describe_the_record_to_a_script(box, every_type):
    files = "".join(source.with_suffix(".d").read_text() for source in every_type.sources)
    trace = box.trace(files + """Every_Type$target:::Arrays {
        printf("%d", ((struct Every_Type_Arrays_record *)arg11)->Last);
    }""", [every_type.program])
    assert trace.lines == [str(every_type.value("Arrays", "Last"))]


def test_cxx_fires_from_a_shared_library(box, every_type):
    box.write("library.cc", """#include <sys/sdt.h>
        #include "Every_Type.h"
        void work() { Every_Type_Mixed_fire(1, 0.5, 0, nullptr, u"жук", "", nullptr); }""")
    box.output("gcc", "-fPIC", "-c", every_type.sources[0])
    box.output("g++", *STRICT, "-O2", "-fPIC", "-shared", "-I", every_type.folder, "library.cc",
               "Every_Type.o", "-o", "libwork.so")
    assert "Every_Type" not in box.output("nm", "--dynamic", "libwork.so")
    box.output("g++", box.write("main.cc", "void work(); int main() { work(); }"), "./libwork.so")
    trace = box.trace('Every_Type$target:::Mixed { printf("%s %g", copyinwstr(arg4), arg1); }',
                      ["./a.out"])
    assert trace.lines == ["жук 0.5"]


def test_gdb_lists_the_probes_and_stops_at_one(box, every_type):
    log = box.output("gdb", "-batch", "-nx", "-ex", "info probes stap",
                     "-ex", "break -probe-stap Every_Type:Mixed", "-ex", "run",
                     "-ex", "print $_probe_arg0", "-ex", "print (char *)$_probe_arg5",
                     every_type.program)
    assert sorted(re.findall(r"^stap +(\w+) +(\w+) +0x\w+ +0x", log, flags=re.M)) == sorted(
        (event.provider, event.name) for event in every_type.events)
    assert f"$1 = {every_type.value('Mixed', 'Id')}\n" in log
    assert f'"{every_type.value("Mixed", "Narrow")}"\n' in log


@pytest.mark.parametrize("compiler", ["gcc -Os", "clang -Os"])
def test_tiny_events_side_by_side_have_room_for_a_patch(box, compiler):
    """Without padding between the functions, a site cannot borrow its neighbours' bytes."""
    bare = "".join(f'<event value="{100 + i}" symbol="Bare{i}"/>' for i in range(100))
    text = EVERY_TYPE.read_text().replace('<event value="9"', bare + '<event value="9"')
    generated = Generated(box, box.directory / box.write("bare.man", text))
    trace = box.trace("Every_Type$target:::Bare?* { @ = count(); }",
                      [generated.link(box, compiler)])
    assert trace.totals == {"": 100}

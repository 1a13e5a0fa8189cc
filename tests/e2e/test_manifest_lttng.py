"""`dscope gen --lttng`: the same functions feed a real LTTng recording and a script."""

import struct
from collections import defaultdict

import pytest

from support import CHECKOUT, Sandbox
from support.lttng import Lttng
from support.manifest import EVERY_TYPE, STRICT, firing_program, read_events, reading_script
from support.sandbox import command_line

POOL = CHECKOUT / "tests/e2e/programs/pool.man"
# What is hard to carry: long text, odd UTF-16, a negative count and null pointers.
POOL_PROGRAM = r"""
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include "Acme_Pool.h"

int main(int argc, char **argv)
{
    static char long_text[3000];
    static struct Acme_Pool_Sweep_Closed_item closed[200] = { { 7, long_text }, { 8, "" } };
    const struct Acme_Pool_Lease_When_item when = { 2031, 12, 4, 25, 23, 59, 58, 999 };
    const dscope_char16_t unpaired[] = { 0xdc00, 'a', 0xd800, 0 };
    memset(long_text, 'x', sizeof long_text - 1);
    printf("%d%d%d", Acme_Pool_Acquire_enabled(), Acme_Pool_Release_enabled(),
           Acme_Pool_Sweep_enabled());
    errno = ENOENT;
    if (argc > 1 && strcmp(argv[1], "wild") == 0) {
        Acme_Pool_Acquire_fire(1, u"db", &when);
        Acme_Pool_Release_fire(2, (const dscope_char16_t *)8, &when);
        return 0;
    }
    Acme_Pool_Acquire_fire(1, unpaired, &when);
    Acme_Pool_Release_fire(2, NULL, NULL);
    Acme_Pool_Sweep_fire(200, closed, 1);
    Acme_Pool_Sweep_fire(-1, closed, 0);
    Acme_Pool_Sweep_fire(5, NULL, 0);
    return errno != ENOENT;
}
"""


@pytest.fixture(scope="module")
def lttng(stage):
    with Sandbox(stage) as box, Lttng(box) as daemon:
        yield daemon


def build(box, manifest, program, compiler):
    """Builds in a folder with the manifest's name, and returns the program's path."""
    folder = box.directory / manifest.stem
    box.output(box.stage.dscope, "gen", box.write("events.man", manifest.read_text()),
               "-o", folder, "--lttng")
    box.output(*compiler.split(), *STRICT, "-I", folder, box.write("main.c", program),
               *folder.glob("*.c"), "-llttng-ust", "-o", folder / "fire")
    return folder / "fire"


@pytest.fixture(scope="module")
def pool(lttng):
    return build(lttng.box, POOL, POOL_PROGRAM, "clang -std=c11 -O1 -fsanitize=undefined "
                 "-fsanitize-trap=all -fstack-protector-all")


def under_dscope(box, script, *argv):
    return [box.stage.dscope, "-q", "-o", box.write("trace.out", ""),
            "-s", box.write("trace.d", script), "-c", command_line(argv)]


def leaves(values):
    """The name of each field that is no struct, its kind, whether it repeats, and its items."""
    for value in values:
        if value.kind != "struct":
            yield value.name, value.kind, value.is_array, value.items
            continue
        members = defaultdict(list)
        for item in value.items:
            for name, kind, is_array, items in leaves(item):
                members[f"{value.name}__{name}", kind, is_array or value.is_array] += items
        yield from ((*key, items) for key, items in members.items())


def as_recorded(values):
    fields = {}
    for name, kind, repeats, items in leaves(values):
        if kind in ("AnsiString", "UnicodeString", "GUID", "Binary"):
            pieces = [item if kind == "Binary" else str(item).encode() for item in items]
            whole = b"".join(pieces)
            fields[name] = list(whole) if kind == "Binary" else whole.decode()
            if repeats:
                fields[f"{name}__lengths"] = list(map(len, pieces))
        elif kind in ("Float", "Double") and repeats:
            form = "<f" if kind == "Float" else "<d"
            fields[name] = [int.from_bytes(struct.pack(form, item), "little") for item in items]
        elif kind in ("Float", "Double"):
            fields[name] = float(f"{items[0]:g}")  # babeltrace2 prints six digits
        else:
            fields[name] = items if repeats else items[0]
    return fields


def test_lttng_and_dscope_get_every_field_of_the_same_events(lttng):
    box, events = lttng.box, read_events(EVERY_TYPE)
    program = build(box, EVERY_TYPE, firing_program(events), "gcc -std=c11")
    script, expected = reading_script(events)
    _, recorded = lttng.record(["Every_Type:*,Other:*"], *under_dscope(box, script, program))
    assert recorded == [(f"{each.provider}:{each.name}", as_recorded(each.values))
                        for each in events]
    assert box.read("trace.out").strip().splitlines() == expected
    box.output("g++", "-x", "c++", "-fsyntax-only", *STRICT, "-I", program.parent,
               program.with_name("Every_Type.c"))


def test_hard_values(lttng, pool):
    output, recorded = lttng.record(["Acme_Pool:*"], pool)
    time = dict(Year=2031, Month=12, DayOfWeek=4, Day=25, Hour=23, Minute=59, Second=58,
                Milliseconds=999)
    nothing = dict(Closed__Id=[], Closed__Reason="", Closed__Reason__lengths=[], ENOENT=0)
    assert output == "111"
    assert [fields for _, fields in recorded] == [
        dict(Id=1, Server="\udc00a\ud800".encode(errors="surrogatepass").decode("latin-1"),
             **{f"When__{part}": value for part, value in time.items()}),
        dict(Id=2, Server="", **{f"When__{part}": 0 for part in time}),
        dict(Count=200, Closed__Id=[7, 8] + [0] * 198, Closed__Reason="x" * 2999,
             Closed__Reason__lengths=[2999] + [0] * 199, ENOENT=1),
        dict(Count=-1, **nothing),
        dict(Count=5, **nothing)]


def test_each_side_listens_and_works_for_itself(lttng, pool):
    """Release has a wild pointer, which would be fatal if its text were converted for LTTng."""
    box = lttng.box
    assert box.output(*lttng.inside(pool, "wild")) == "000"
    script = 'Acme_Pool$target:::Release { printf("%d", arg0); }'
    output, recorded = lttng.record(["Acme_Pool:Acquire"],
                                    *under_dscope(box, script, pool, "wild"))
    assert output == "110"
    assert [(name, fields["Server"]) for name, fields in recorded] == [("Acme_Pool:Acquire", "db")]
    assert box.read("trace.out").split() == ["2"]


def test_levels_select_events(lttng, pool):
    output, _ = lttng.record(["Acme_Pool:*", "--loglevel=INFO"], pool)
    assert output == "101"

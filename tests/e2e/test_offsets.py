"""Probes on single instructions."""

import re

import pytest

from support.oracles import function_addresses, gdb_call_counts
from support.visits import trace_repeatedly

BY_NAME = "{ @[probename] = count(); }"


def offsets_of(box, program, function):
    """Of its instructions, as objdump finds them."""
    listing = box.output("objdump", f"--disassemble={function}", "--no-show-raw-insn", program)
    addresses = [int(address, 16) for address in re.findall(r"^ +(\w+):\t", listing, flags=re.M)]
    return [address - addresses[0] for address in addresses]


@pytest.fixture
def steps(build):
    return build("steps.c")


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "gcc -Os -fcf-protection", "clang -O2"])
def test_every_instruction_counts_as_in_gdb(box, build, compiler):
    program = build("steps.c", compiler)
    places = {f"walk+{offset}": f"{offset:x}" for offset in offsets_of(box, program, "walk")}
    expected = {places[place]: count
                for place, count in gdb_call_counts(box, places, [program]).items()}
    trace = box.trace(f"pid$target:a.out:walk: {BY_NAME}", [program])
    assert trace.totals == {**expected, "entry": 3, "return": 3}
    # Alone, an instruction gets a different patch.
    for name in list(expected)[::8]:
        assert box.trace(f"pid$target:a.out:walk:{name} {BY_NAME}", [program]).totals == {
            name: expected[name]}


def test_order_and_arguments(box, steps):
    trace = box.trace("""pid$target::square:entry { calls++; }
                         pid$target::square: /calls == 1/ { printf("%s\\n", probename); }
                         pid$target::walk:0 /arg1 == 18/ { printf("last\\n"); }""", [steps])
    offsets = [f"{offset:x}" for offset in offsets_of(box, steps, "square")]
    assert trace.lines == ["entry", *offsets, "return", "last"]


def test_names_and_globs(box, steps):
    def names(description):
        return {row[3] for row in box.list_probes(f"pid$target:a.out:{description}", [steps])}

    offsets = {f"{offset:x}" for offset in offsets_of(box, steps, "walk")}
    assert names("walk:") == names("wal?:*") == offsets | {"entry", "return"}
    assert names("walk:1?") == {name for name in offsets if re.fullmatch("1.", name)}
    assert names("walk:0x0") == {"0"}
    assert names("walk:*r*") == names(":") == names("*:*") == {"entry", "return"}
    assert names(":[0-9]") >= {name for name in offsets if re.fullmatch("[0-9]", name)}


def test_an_address_needs_no_symbol(box, steps):
    name = f"{function_addresses(box, steps)['walk']:x}"
    box.output("strip", "-o", "bare", steps)
    assert box.trace(f"pid$target:a.out:-:{name} {BY_NAME}", ["./bare"]).totals == {name: 3}


@pytest.mark.parametrize("description, tag, words", [
    ("a.out:square:1", "D_PROC_OFF", "square has no instruction at 1: the nearest start at 0 and"),
    ("a.out:square:100", "D_PROC_OFF", "the function ends at"),
    ("a.out:square:fffffffffffffffff", "D_PROC_OFF", "the function ends at"),
    ("a.out:-:1", "D_PROC_OFF", "not in the module's code"),
    ("a.out:square:middle", "D_PROC_NAME", "entry, return or a hexadecimal offset"),
    ("a.out:-:10*", "D_PROC_NAME", "one hexadecimal address"),
    ("libc:-:800", "D_PROC_LIB", "only the module a.out"),
    ("a.out:circle:0", "D_PROC_FUNC", "no function 'circle'"),
])
def test_refusals(box, steps, description, tag, words):
    result = box.dscope("-xerrtags", "-n", f"pid$target:{description}", "-c", steps)
    assert (result.status, result.stdout) == (1, "")
    assert f"[{tag}]" in result.stderr and words in result.stderr


def test_threads_count_exactly(box, build):
    trace = box.trace(f"pid$target:a.out:fib: {BY_NAME}", [build("fib.c", "gcc -O0"), "15", "4"])
    assert trace.totals["0"] == trace.totals["1"] == trace.totals["entry"] > 4 * 1000


def test_the_last_instructions_of_a_thread_are_left_alone(box, build):
    trace = box.trace("pid$target:a.out:__unmapself: { @ = count(); }",
                      [build("fib.c", "musl-gcc -O2 -static"), "5", "2"], messages=True)
    assert "may have no stack" in trace.stderr


def test_go_is_preempted_and_moves_its_stacks(box, build):
    script = "pid$target:a.out:main.*: { @ = count(); }"
    trace_repeatedly(box, [build("goroutines.go")], script, until="pid$target::main.turn:return",
                     firings=1, rounds=2, messages=True)

"""Static probes, from .note.stapsdt."""

import re

import pytest


def print_arguments(probe, conversions):
    """A clause that prints the probe's name, and an argument for each conversion."""
    values = ", ".join(f"copyinstr(arg{i})" if conversion == "%s" else f"arg{i}"
                       for i, conversion in enumerate(conversions.split()))
    return f'{probe} {{ printf("%s {conversions}\\n", probename, {values}); }}\n'


@pytest.mark.parametrize("layout", ["-fPIE -pie", "-fno-PIE -no-pie", "-static"])
@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O0", "clang -O2"])
def test_operands_from_c(box, build, compiler, layout):
    script = (print_arguments("demo$target:::integers", "%d %d %d %d %d %d %d %x")
              + print_arguments("demo$target:::places", "%d %d %d %d %d %d %d")
              + print_arguments("demo$target:::twelve", " ".join(["%d"] * 12))
              + print_arguments("demo$target:::two-words", "%s %s")
              + print_arguments("demo$target:::repeated", "%d"))
    assert box.trace(script, [build("usdt.c", f"{compiler} {layout}")]).lines == [
        "integers -1 255 -2 65535 -3 4294967295 -4 ffffffffffffffff",
        "places -7 -300 30 20 30 -9 -5",
        "twelve 100 101 102 103 104 105 106 107 108 109 110 111",
        "two-words variable literal",
        "repeated 66",
        "repeated 77"]


@pytest.mark.parametrize("compiler", ["rustc", "rustc -O"])
@pytest.mark.parametrize("syntax", ["att", "intel"])
def test_operands_from_rust(box, build, compiler, syntax):
    trace = box.trace(print_arguments(f"demo$target:::{syntax}", "%d %d %d %s"),
                      [build("usdt.rs", compiler)])
    assert trace.lines == [f"{syntax} -1 -2 200 from rust"]


@pytest.fixture
def operands(build):
    return [build("operands.S", "gcc -no-pie")]


@pytest.mark.parametrize("name, conversions, values", [
    ("unsigned", "%x %x %x %x", "1122334485868788 85868788 8788 88"),
    ("signed", "%x %d %d %d", "1122334485868788 -2054781048 -30840 -120"),
    ("bytes", "%d %d %d %d", "135 -121 136 -120"),
    ("numbered", "%x %x %d %d", "1122334485868788 85868788 -30840 -2054781048"),
    ("constants", "%d %d %d %d", "0 -5 16 255"),
    ("stack", "%d %d %d %d", "22 -11 22 33"),
    ("indexed", "%d %d %d %d", "30 30 20 30"),
    ("symbols", "%d %d %d %d", "10 20 30 40"),
    ("others", "%x %d", "3ff8000000000000 2"),
    ("nop5", "%d", "2"),
    ("nop10", "%d", "2"),
])
def test_operand_form(box, operands, name, conversions, values):
    trace = box.trace(print_arguments(f"forms$target:::{name}", conversions), operands)
    assert trace.lines == [f"{name} {values}"]


def test_address_of_a_symbol_as_operand(box, operands):
    trace = box.trace("forms$target:::others { trace(arg2 != 0 && arg2 == arg3); }", operands)
    assert trace.lines == ["1"]


def test_neighbouring_probes_fire_in_order(box, operands):
    trace = box.trace('forms$target::: { printf("%s ", probename); }', operands)
    assert trace.text.split() == ["unsigned", "signed", "bytes", "numbered", "constants", "stack",
                                  "indexed", "symbols", "others", "nop5", "nop10"]


@pytest.mark.parametrize("description", [
    "demo$target:::two-words", "demo*:::two-*", "demo$target:usdt:text:", "demo*:a.out::two-words"])
def test_names(box, build, description):
    trace = box.trace(description + """ {
        printf("%d %s:%s:%s:%s", pid, probeprov, probemod, probefunc, probename);
    }""", [build("usdt.c")])
    assert re.fullmatch(r"(\d+) demo\1:usdt:text:two-words\n", trace.text)


def test_list(box, build):
    probes = box.list_probes("demo$target:::", [build("usdt.c")])
    assert sorted(probe[2:] for probe in probes) == [
        ("integers", "integers"), ("main", "bare"), ("places", "places"), ("text", "two-words"),
        ("twelve", "twelve"), ("two_sites", "repeated")]


def test_static_probe_between_entry_and_return(box, build):
    """At -O2 all three can be within five bytes."""
    trace = box.trace("""pid$target::two_sites:*r*, demo$target:::repeated
                         { printf("%s ", probename); }""", [build("usdt.c")])
    assert trace.text.split() == ["entry", "repeated", "repeated", "return"]


@pytest.mark.parametrize("compiler", ["gcc -O2 -fPIE -pie", "clang -O2 -fno-PIE -no-pie"])
@pytest.mark.parametrize("name, enabled, firings", [
    ("first", "1 0", ["first constructor", "first main"]),
    ("second", "0 1", ["second constructor", "second main"]),
    ("", "1 1", ["first constructor", "second constructor", "first main", "second main"]),
], ids=["first", "second", "both"])
def test_semaphores(box, build, compiler, name, enabled, firings):
    trace = box.trace(print_arguments(f"demo$target:::{name}", "%s"),
                      [build("semaphores.c", compiler)], compare=False)
    assert trace.stdout == f"constructor {enabled}\nmain {enabled}\n"
    assert trace.lines == firings

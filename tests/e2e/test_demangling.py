"""C++ and Rust functions answer to either spelling, and show the readable one.

A colon would end the description's field, so `??` stands for `::`.
"""

import pytest

from support.oracles import function_addresses


def count_entries(box, program, pattern):
    return box.trace(f"pid$target:a.out:{pattern}:entry {{ @[probefunc] = count(); }}",
                     [program]).totals


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O0"])
@pytest.mark.parametrize("pattern, expected", [
    ("_ZN8geometry4areaEl", {"geometry::area(long)": 2}),
    ("_ZN8geometry*", {"geometry::area(long)": 2, "geometry::area(long, long)": 1}),
    ("geometry??area?long?", {"geometry::area(long)": 2}),
    ("geometry??area*", {"geometry::area(long)": 2, "geometry::area(long, long)": 1}),
    ("*area*", {"geometry::area(long)": 2, "geometry::area(long, long)": 1}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_cxx(box, build, compiler, pattern, expected):
    assert count_entries(box, build("names.cc", compiler), pattern) == expected


def test_cxx_exception_passes_through_probes(box, build):
    trace = box.trace("pid$target:a.out:checked*:*r* { @[probefunc, probename] = count(); }",
                      [build("names.cc")])
    assert trace.totals == {"checked(long) entry": 10, "checked(long) return": 5}


@pytest.mark.parametrize("compiler", ["rustc -O", "rustc -O -C symbol-mangling-version=v0"])
def test_rust(box, build, compiler):
    program = build("names.rs", compiler)
    [mangled] = [name for name in function_addresses(box, program) if "8geometry4area" in name]
    for pattern in (mangled, "names??geometry??area"):
        assert count_entries(box, program, pattern) == {"names::geometry::area": 5}

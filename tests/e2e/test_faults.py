"""A fault ends its clause, is reported and fires ERROR; everything else goes on."""

import pytest

BAD_ADDRESS, DIVISION_BY_ZERO = 1, 4
FAULTS = [
    ("trace(copyinstr(0))", "invalid address (0x0)", BAD_ADDRESS),
    ("trace(copyinstr(0x1234))", "invalid address (0x1234)", BAD_ADDRESS),
    ("trace(copyinstr(arg3))", "invalid address (0x", BAD_ADDRESS),
    ("trace(copyinstr(0xffff800000000000))", "invalid address (0xffff800000000000)", BAD_ADDRESS),
    ("copyinto(arg1, 32, alloca(32))", "invalid address (0x", BAD_ADDRESS),
    ("trace(1 / (arg0 - 42))", "divide-by-zero", DIVISION_BY_ZERO),
    ("trace(1 % (arg0 - 42))", "divide-by-zero", DIVISION_BY_ZERO),
]


@pytest.mark.parametrize("statement, message, code", FAULTS, ids=[fault[0] for fault in FAULTS])
def test_fault_in_the_target(box, build, statement, message, code):
    trace = box.trace(f"""pid$target::here:entry {{ printf("before\\n"); self->id = id; }}
        pid$target::here:entry {{ printf("dropped\\n"); {statement}; reached = 1; }}
        pid$target::here:entry {{ printf("after %d\\n", reached); }}
        ERROR {{ printf("ERROR %d %d %d\\n", arg1 == self->id, arg2, arg4); }}
    """, [build("once.c")], messages=True)
    assert trace.lines == ["before", f"ERROR 1 1 {code}", "after 0"]
    [report] = trace.stderr.splitlines()
    assert report.startswith("dscope: error ")
    for part in (message, ":once:here:entry", "trace.d", "line 2"):
        assert part in report


def test_error_gets_the_address(box, build):
    trace = box.trace("""pid$target::here:entry { self->bad = arg3; trace(copyinstr(arg3)); }
                         ERROR { trace(arg5 == self->bad); }""", [build("once.c")], messages=True)
    assert trace.lines == ["1"]


def test_fault_in_a_predicate(box, build):
    trace = box.trace("""pid$target::here:entry /copyinstr(0) == ""/ { printf("body\\n"); }
                         ERROR { printf("ERROR\\n"); }""", [build("once.c")], messages=True)
    assert trace.lines == ["ERROR"]


def test_fault_in_begin(box):
    result = box.dscope("-qn", """BEGIN { trace(copyinstr(8)); } BEGIN { exit(0); }
                                  ERROR { printf("%d %d %d %d", arg1, arg2, arg4, arg5); }""")
    assert (result.status, result.stdout) == (0, f"1 0 {BAD_ADDRESS} 8\n")
    assert "(dtrace:::BEGIN): invalid address (0x8)" in result.stderr


def test_fault_in_error_does_not_recur(box, build):
    trace = box.trace("""pid$target::here:entry { trace(copyinstr(0)); }
                         ERROR { @ = count(); trace(copyinstr(0)); }""", [build("once.c")],
                      messages=True)
    assert trace.totals == {"": 1}


def test_many_faults_on_many_threads(box, build):
    trace = box.trace("""pid$target::fib:entry { @["good"] = sum(1 / arg0 * 0 + 1); }
                         ERROR { @["faults"] = sum(1); }""", [build("fib.c", "gcc"), "10", "8"],
                      messages=True)
    assert trace.totals == {"good": 8 * 143, "faults": 8 * 34}

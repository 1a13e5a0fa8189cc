"""fib(20) makes 21,891 calls, however it was compiled."""

import pytest

CALLS = 21891
COUNT = "pid$target:a.out:fib:entry, pid$target:a.out:fib:return { @[probename] = count(); }"
EVERY_CALL = "-fno-inline -fno-optimize-sibling-calls"


@pytest.mark.parametrize("threads", [0, 8], ids=["main-thread", "8-threads"])
@pytest.mark.parametrize("layout", ["-fPIE -pie", "-fno-PIE -no-pie"], ids=["pie", "no-pie"])
@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c(box, build, compiler, level, layout, threads):
    fib = build("fib.c", f"{compiler} {level} {layout} {EVERY_CALL}")
    calls = CALLS * max(threads, 1)
    assert box.trace(COUNT, [fib, "20", str(threads)]).totals == {"entry": calls, "return": calls}


@pytest.mark.parametrize("flags", ["-static", "-static-pie", "-fcf-protection", "-s -rdynamic"])
def test_other_kinds_of_binary(box, build, flags):
    fib = build("fib.c", f"gcc -O2 {flags} {EVERY_CALL}")
    assert box.trace(COUNT, [fib, "20"]).totals == {"entry": CALLS, "return": CALLS}


def test_each_thread_has_its_own_variables(box, build):
    trace = box.trace("""
        pid$target:a.out:fib:entry { self->depth++; self->calls++; @threads[tid] = count(); }
        pid$target:a.out:fib:return { self->depth--; }
        pid$target:a.out:fib:return /self->depth == 0/ { printf("%d %d\\n", self->calls, arg1); }
        END { printa("%@d\\n", @threads); }
    """, [build("fib.c", "gcc"), "20", "8"])
    assert trace.lines == [f"{CALLS} 6765"] * 8 + [f"{CALLS}"] * 8


def test_sums_of_threads_are_merged(box, build):
    trace = box.trace("pid$target:a.out:fib:entry /arg0 < 2/ { @[arg0] = sum(arg0 + 1); }",
                      [build("fib.c", "gcc"), "20", "8"])
    assert trace.totals == {"0": 8 * 4181, "1": 8 * 6765 * 2}


def test_php(box):
    program = box.write("fib.php", """<?php
        function fib($n) { return $n < 2 ? $n : fib($n - 1) + fib($n - 2); }
        echo fib(20), "\\n";
    """)
    trace = box.trace("""
        php$target:::function-entry, php$target:::function-return
        { @[probename, copyinstr(arg0), basename(copyinstr(arg1))] = count(); }
    """, ["php", "-n", program], env={"USE_ZEND_DTRACE": "1"})
    assert trace.stdout == "6765\n"
    assert trace.totals == {"function-entry fib fib.php": CALLS,
                            "function-return fib fib.php": CALLS,
                            "function-entry main fib.php": 1,
                            "function-return main fib.php": 1}


def test_sites_beyond_those_with_inline_stubs(box):
    """Their routines hold the snippets: one that is a whole firing, and one of a predicate."""
    numbers = range(600)
    functions = "".join(f"long f{n}(long x) {{ return x + 1; }}\n" for n in numbers)
    calls = "".join(f"f{n}({n});" for n in numbers)
    source = box.write("many.c", f"{functions}int main(void) {{ {calls} }}")
    box.output("gcc", "-O0", "-o", "many", source)
    trace = box.trace("""pid$target:a.out:f[0-9]*:entry { @sum = sum(arg0); }
                         pid$target:a.out:f[0-9]*:return /arg1 & 1/ { @[probefunc] = sum(arg1); }
                         END { printa("all %@d\\n", @sum); }""", ["./many"])
    assert trace.totals == {"all": sum(numbers)} | {f"f{n}": n + 1 for n in numbers[::2]}

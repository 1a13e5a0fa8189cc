"""Function entries and returns."""

import re

import pytest

from support.oracles import function_addresses


@pytest.fixture
def functions(build):
    return [build("functions.c", "gcc -O3")]


@pytest.fixture
def shapes(build):
    return [build("shapes.S")]


def flow(*functions):
    """A script that prints each entry and return of these functions of the executable."""
    def probes(name):
        return ", ".join(f"pid$target:a.out:{function}:{name}" for function in functions)

    return f"""{probes("entry")} {{ printf("-> %s\\n", probefunc); }}
               {probes("return")} {{ printf("<- %s +%d\\n", probefunc, arg0); }}"""


def test_ten_arguments(box, functions):
    trace = box.trace("""pid$target::ten:entry {
        printf("%d %d %d %d %d %d %d %d %d %x",
            arg0, arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9);
    }""", functions)
    assert trace.lines == ["1 -2 3 4 5 6 7 -8 9 123456789a"]


def test_strings_in_and_out(box, functions):
    trace = box.trace("""pid$target::greet:entry { printf("%s\\n", copyinstr(arg0)); }
                         pid$target::greet:return { printf("%s\\n", copyinstr(arg1)); }""",
                      functions)
    assert trace.lines == ["hello", "ello"]


def test_return_gives_offset_and_value(box, shapes):
    trace = box.trace('pid$target::two_exits:return { printf("%d %d\\n", arg0, arg1); }', shapes)
    assert trace.lines == ["10 100", "16 200"]


def test_probe_names_and_process(box, functions):
    trace = box.trace("""pid$target::ten:entry {
        printf("%s:%s:%s:%s %d %d %d %s", probeprov, probemod, probefunc, probename,
            $target, pid, tid, execname);
    }""", functions)
    assert re.fullmatch(r"pid(\d+):functions:ten:entry \1 \1 \1 functions\n", trace.text)


@pytest.mark.parametrize("module", ["a.out", "functions", "func*", "*tion?", ""])
def test_names_of_the_executable(box, functions, module):
    trace = box.trace(f"pid$target:{module}:ten:entry {{ @[probemod] = count(); }}", functions)
    assert trace.totals == {"functions": 1}


@pytest.mark.parametrize("module", ["libc", "libc.so", "libc.so.6", "libc.*", ""])
def test_names_of_a_library(box, build, module):
    trace = box.trace(f"pid$target:{module}:getppid:entry {{ @[probemod] = count(); }}",
                      [build("syscalls.c")])
    assert trace.totals == {"libc.so.6": 1000}


@pytest.mark.parametrize("pattern, matches", [
    ("tail_*", ["tail_callee", "tail_caller"]),
    ("tail_calle?", ["tail_callee", "tail_caller"]),
    ("*_calle[r-t]", ["tail_caller"]),
    ("tail_calle[!r]", ["tail_callee"]),
])
def test_function_globs(box, functions, pattern, matches):
    trace = box.trace(f"pid$target:a.out:{pattern}:entry {{ @[probefunc] = count(); }}", functions)
    assert trace.totals == dict.fromkeys(matches, 100)


def test_clauses_run_in_the_scripts_order(box, functions):
    trace = box.trace("""pid$target::ten:entry { this->n = 1; }
                         pid$target:a.out:te?:entry { this->n = this->n * 10 + 2; }
                         pid$target::ten:entry { trace(this->n); }""", functions)
    assert trace.lines == ["12"]


def test_tail_call_is_a_return(box, functions):
    trace = box.trace(flow("tail_caller", "tail_callee"), functions)
    assert [line.split(" +")[0] for line in trace.lines] == [
        "-> tail_caller", "<- tail_caller", "-> tail_callee", "<- tail_callee"] * 100


def test_conditional_and_indirect_tail_calls(box, shapes):
    assert box.trace(flow("maybe_tail", "indirect_tail", "callee"), shapes).lines == [
        "-> maybe_tail", "<- maybe_tail +8", "-> callee", "<- callee +5",
        "-> maybe_tail", "<- maybe_tail +15",
        "-> indirect_tail", "<- indirect_tail +7", "-> callee", "<- callee +5"]


def test_loop_to_the_first_byte_is_no_entry(box, shapes):
    assert box.trace(flow("count_down"), shapes).lines == ["-> count_down", "<- count_down +9"]


def test_cold_part_belongs_to_its_function(box, functions):
    assert "split.cold" in function_addresses(box, *functions)
    trace = box.trace("""
        pid$target:a.out:split*:entry { @[probefunc, "entry"] = count(); }
        pid$target:a.out:split*:return { @[probefunc, arg1 < 0 ? "cold" : "hot"] = count(); }
    """, functions)
    assert trace.totals == {"split entry": 100, "split hot": 90, "split cold": 10}


def test_unprobed_clone_gets_a_notice(box, functions):
    trace = box.trace("pid$target:a.out:stride:entry { @ = count(); }", functions, messages=True)
    assert trace.totals == {"": 100}
    assert "stride.constprop.0" in trace.stderr


def test_probed_clone_gets_no_notice(box, functions):
    trace = box.trace("pid$target:a.out:stride*:entry { @[probefunc] = count(); }", functions)
    assert trace.totals == {"stride": 100, "stride.constprop.0": 100}


@pytest.mark.parametrize("name", ["original", "nickname"])
def test_alias_fires_under_the_name_asked_for(box, functions, name):
    trace = box.trace(f"pid$target:a.out:{name}:entry {{ @[probefunc] = count(); }}", functions)
    assert trace.totals == {name: 200}


def test_aliases_fire_once(box, functions):
    trace = box.trace("""pid$target:a.out::entry
        /probefunc == "original" || probefunc == "nickname"/ { @ = count(); }""", functions,
                      messages=True)
    assert trace.totals == {"": 200}


def test_hardest_site_is_counted_or_reported(box, shapes):
    trace = box.trace("pid$target:a.out:hemmed_in:entry, pid$target:a.out:main:entry "
                      "{ @[probefunc] = count(); }", shapes, messages=True)
    reported = "hemmed_in" in trace.stderr
    assert trace.totals == ({"main": 1} if reported else {"main": 1, "hemmed_in": 1})


def test_every_function_of_every_module(box, functions):
    trace = box.trace("pid$target:::entry, pid$target:::return "
                      "{ @[probemod, probefunc, probename] = count(); }", functions, messages=True)
    for function, calls in [("functions main", 1), ("functions scale", 1), ("functions split", 100),
                            ("libc.so.6 __cxa_finalize", 1)]:
        assert trace.totals[f"{function} entry"] == trace.totals[f"{function} return"] == calls

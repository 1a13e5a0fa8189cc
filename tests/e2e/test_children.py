"""Forked children, and proc:::exit."""

import pytest

WHO = 'pid == $target ? "parent" : "child"'


@pytest.fixture
def forks(build):
    return build("forks.c")


@pytest.mark.parametrize("description, totals", [
    ("family*:::step", {"parent": 10, "child": 300}),
    ("syscall::getppid:entry", {"parent": 10, "child": 300}),
    ("proc:::exit", {"parent": 1, "child": 3}),
    ("family$target:::step", {"parent": 10}),
    ("pid$target::work:entry", {"parent": 1}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_which_probes_fire_in_children(box, forks, description, totals):
    assert box.trace(f"{description} {{ @[{WHO}] = count(); }}", [forks]).totals == totals


def test_site_shared_by_both_kinds_of_description(box, forks):
    trace = box.trace("""family$target:::step { @["target"] = count(); }
                         family*:::step { @["all"] = count(); }""", [forks])
    assert trace.totals == {"target": 10, "all": 310}


def test_provider_is_named_after_the_firing_process(box, forks):
    trace = box.trace("family*:::step { @[probeprov, pid, tid] = count(); }", [forks])
    assert sorted(trace.totals.values()) == [10, 100, 100, 100]
    for provider, pid, tid in map(str.split, trace.totals):
        assert (provider, tid) == (f"family{pid}", pid)


@pytest.mark.parametrize("how, call", [("fork", "clone"), ("vfork", "vfork")])
def test_the_call_returns_in_both(box, forks, how, call):
    trace = box.trace(f"syscall::{call}: {{ @[{WHO}, probename, "
                      f"probename == \"return\" && arg0 > 0] = count(); }}", [forks, how])
    assert trace.totals == {"parent entry 0": 3, "parent return 1": 3, "child return 0": 3}


def test_globals_are_shared_and_thread_variables_are_not(box, forks):
    trace = box.trace("""family*:::step { steps++; self->steps++; }
                         proc:::exit { printf("%d %d\\n", self->steps, steps); }""", [forks])
    assert trace.lines == ["100 110", "100 210", "100 310", "10 310"]


def test_exit_fires_once_for_many_threads(box, build):
    trace = box.trace('proc:::exit { printf("%d %s\\n", pid == $target, execname); }'
                      'END { printf("end\\n"); }', [build("fib.c"), "10", "8"])
    assert trace.lines == ["1 fib", "end"]


def test_exit_fires_for_a_killed_process(box):
    trace = box.trace("proc:::exit { trace(pid == $target); }", ["sh", "-c", "kill -TERM $$"],
                      compare=False, messages=True)
    assert trace.lines == ["1"]


def test_children_that_exec_are_unharmed(box):
    trace = box.trace("syscall::exit_group:entry /pid == $target/ { trace(arg0); }",
                      ["sh", "-c", "ls / | sort -r | head -3; exit 0"])
    assert trace.lines == ["0"]

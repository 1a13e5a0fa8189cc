"""Go moves its stacks, preempts by signal, and has a calling convention of its own."""

import pytest

from support.visits import trace_repeatedly

ROUNDS, WORKERS, DEPTH, MIXES = 4, 8, 1000, 100000
EVERYTHING = """pid$target:a.out::entry, pid$target:a.out::return, syscall:::entry, syscall:::return
                { @[probefunc, probename] = count(); }"""


@pytest.mark.parametrize("compiler", ["go build", "go build -ldflags=-linkmode=external"])
def test_every_function_is_counted(box, build, compiler):
    trace = box.trace(EVERYTHING, [build("goroutines.go", compiler), str(ROUNDS)], messages=True)
    assert all("cannot be patched" in line for line in trace.stderr.splitlines())
    totals, works = trace.totals, ROUNDS * WORKERS
    # A function whose stack has had to grow starts again, which is no second entry.
    assert totals["runtime.newstack entry"] > works
    for name, calls in ("descend", DEPTH + 1), ("mix", MIXES), ("survive", 1):
        assert totals[f"main.{name} entry"] == totals[f"main.{name} return"] == works * calls
    assert totals["main.bounce entry"] == totals["main.bounce return"] == 100 * DEPTH
    assert totals["main.load entry"] == works
    assert "main.load return" not in totals


def test_arguments_and_results(box, build):
    trace = box.trace("""
        pid$target::main.weigh:entry {
            printf("%d %d %d %d %d %d %d %d %d %d\\n",
                   arg0, arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9);
        }
        pid$target::main.weigh:return { printf("%d\\n", arg1); }
        pid$target::main.split:entry { printf("%s %d\\n", copyinstr(arg0, arg1), arg2); }
        pid$target::main.split:return
        { printf("%s %s\\n", copyinstr(arg1, arg2), copyinstr(arg3, arg4)); }
        pid$target::runtime.exit.abi0:entry { printf("exit %d\\n", (int)arg0); }
        pid$target::runtime.open.abi0:entry { printf("%s\\n", copyinstr(arg0)); }
    """, [build("goroutines.go"), "0"])
    assert trace.lines[0].startswith("/sys/")
    assert trace.lines[-5:] == ["1 2 3 4 5 6 7 8 9 10", "385", "gopher 2", "go pher", "exit 0"]


@pytest.mark.parametrize("script", ["pid$target::main.mix:*r* { @ = count(); }", EVERYTHING],
                         ids=["one function", "everything"])
def test_attaching_to_preempted_goroutines(box, build, script):
    trace_repeatedly(box, [build("goroutines.go")], script, until="pid$target::main.turn:return",
                     firings=1, rounds=2, messages=True)

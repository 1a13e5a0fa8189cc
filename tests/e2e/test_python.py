"""The probes that dscope supplies to CPython, on Debian's build and on conda-forge's."""

import os
import re
import signal

import pytest

from support.attach import assert_clean, attach, detach, start_target, supervisor_of
from support.process import status_field, wait_until
from support.python import DEBIAN, build_embedder, command, every_python

OURS = 'copyinstr(arg0) == "t.py" || strstr(copyinstr(arg0), "/t.py") != NULL'
CALLS = f"""python$target:::function-entry, python$target:::function-return /{OURS}/
    {{ @[copyinstr(arg1), probename] = count(); }}"""
EVERYTHING = "python$target:::function-*, python$target:::line, python$target:::gc-* { n++ }"

FIB = "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\n"
FIB_20 = 21891

# Runs each line of its input. The tests that attach use it.
SERVER = FIB + """
import gc, os, sys, threading
class Table:
    def __getitem__(self, key):
        return key
def look_up(table=Table()):
    for key in range(1000):
        table[key]
def on_thread():
    thread = threading.Thread(target=fib, args=(20,))
    thread.start()
    thread.join()
def traces_left():
    gc.collect()
    tools = [sys.monitoring.get_tool(n) for n in range(6)] if hasattr(sys, "monitoring") else []
    return [*filter(None, tools), *gc.callbacks]
look_up()
print("ready", flush=True)
for number, line in enumerate(sys.stdin):
    print(eval(line), f"done {number}", flush=True)
"""


def balanced_calls(trace):
    """How often each function ran, if it returned as often."""
    entries, returns = ({key.split()[0]: count for key, count in trace.totals.items()
                         if key.endswith(name)} for name in ("function-entry", "function-return"))
    assert entries == returns
    return entries


def ask(server, expression):
    end = f" done {server.stdout.count(' done ')}\n"
    server.send_input(expression + "\n")
    server.wait_for_output(end)
    return server.stdout.removesuffix(end).splitlines()[-1]


@every_python
def test_calls_are_exact(box, python):
    program = FIB + """
import cProfile, threading
def on_thread(n):
    return n and on_thread(n - 1)
def profiled():
    pass
def größe():
    pass
class Table:
    def __getitem__(self, key):
        return key
def look_up():
    for key in range(100):
        pass
    table = Table()
    for key in range(1000):
        table[key]
print(fib(20))
look_up()
größe()
threads = [threading.Thread(target=on_thread, args=(99,)) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
with cProfile.Profile() as profile:
    for _ in range(500):
        profiled()
print([row.callcount for row in profile.getstats() if "profiled" in str(row.code)])
"""
    trace = box.trace(CALLS, command(box, python, program))
    assert trace.stdout == "6765\n[500]\n"
    calls = balanced_calls(trace)
    expected = {"fib": FIB_20, "on_thread": 300, "profiled": 500, "__getitem__": 1000, "größe": 1,
                "<module>": 1}
    assert {name: calls.get(name) for name in expected} == expected


@every_python
def test_subscripts_whose_method_is_not_defined_in_the_class(box, python):
    program = """
import functools
def assigned(self, key):
    pass
class Assigned:
    pass
Assigned.__getitem__ = assigned
def decorate(function):
    @functools.wraps(function)
    def wrapper(self, key):
        pass
    return wrapper
class Decorated:
    __getitem__ = decorate(assigned)
def look_up():
    for key in range(100):
        pass
    for key in range(1000):
        Assigned()[key], Decorated()[key]
look_up()
"""
    calls = balanced_calls(box.trace(CALLS, command(box, python, program)))
    assert (calls["assigned"], calls["wrapper"]) == (1000, 1000)


@every_python
def test_generators_coroutines_and_exceptions_balance(box, python):
    program = """
def ten():
    yield from range(10)
def thrown_into():
    try:
        yield
    except KeyError:
        yield
class Pause:
    def __await__(self):
        yield
async def inner():
    await Pause()
async def outer():
    await inner()
    await inner()
def fails(n):
    return fails(n - 1) if n else 1 / 0
for _ in range(100):
    for _ in ten():
        pass
generator = thrown_into()
next(generator), generator.throw(KeyError()), next(generator, None)
coroutine = outer()
try:
    while True:
        coroutine.send(None)
except StopIteration:
    pass
try:
    fails(4)
except ZeroDivisionError:
    pass
"""
    assert balanced_calls(box.trace(CALLS, command(box, python, program))) == {
        "<module>": 1, "ten": 1100, "thrown_into": 3, "Pause": 1, "__await__": 4, "inner": 4,
        "outer": 3, "fails": 5}


@every_python
def test_arguments(box, python):
    program = """def fails():
    raise KeyError
def steps():
    yield 1
    try:
        fails()
    except KeyError:
        return 2
list(steps())
"""
    trace = box.trace(f"""
        python$target:::function-*, python$target:::line /({OURS}) && copyinstr(arg1) != "<module>"/
        {{ printf("%s %s %d\\n", probename, copyinstr(arg1), arg2); }}
        python$target:::exception /{OURS}/
        {{ printf("%s %s %d\\n", copyinstr(arg3), copyinstr(arg1), arg2); }}
    """, command(box, python, program))
    assert trace.lines == [
        "function-entry steps 3", "line steps 4", "function-return steps 4",
        "function-entry steps 4", "line steps 5", "line steps 6",
        "function-entry fails 1", "line fails 2", "KeyError fails 2", "function-return fails 2",
        "line steps 7", "line steps 8", "function-return steps 8"]


@every_python
def test_collections(box, python):
    program = """
import gc, os
gc.disable()
gc.collect()
os.getppid()
for _ in range(7):
    cycle = []
    cycle.append(cycle)
del cycle
print(gc.collect(2), gc.collect(0))
os.getppid()
"""
    trace = box.trace("""
        syscall::getppid:entry { marks++; }
        python$target:::gc-* /marks == 1/ { printf("%s %d\\n", probename, arg0); }
    """, command(box, python, program))
    assert trace.lines == ["gc-start 2", "gc-done 7", "gc-start 0", "gc-done 0"]


@every_python
def test_the_programs_own_tracer_sees_what_it_sees_untraced(box, python):
    program = FIB + """
import sys
seen = []
def note(frame, event, argument):
    seen.append((event, frame.f_lineno))
    return note
print(sys.gettrace())
sys.settrace(note)
fib(5)
print(sys.gettrace() is note)
sys.settrace(None)
fib(5)
print(seen)
"""
    trace = box.trace(f"""
        python$target:::function-entry, python$target:::line /copyinstr(arg1) == "fib"/
        {{ @[probename] = count(); }}
        python$target:::line /({OURS}) && copyinstr(arg1) == "<module>"/ {{ @["top"] = count(); }}
    """, command(box, python, program))
    assert trace.stdout.count("'call'") == 15
    assert trace.totals == {"function-entry": 30, "line": 30, "top": 11}


@every_python
def test_lines_go_on_after_a_tracers_finalizer(box, python):
    program = FIB + """
import sys
class Tracer:
    def __call__(self, *event):
        pass
    def __del__(self):
        pass
sys.settrace(Tracer())
sys.settrace(None)
fib(5)
"""
    trace = box.trace('python$target:::line /copyinstr(arg1) == "fib"/ { @ = count(); }',
                      command(box, python, program))
    assert trace.totals == {"": 15}


@every_python
def test_deep_recursion(box, python):
    program = """
import sys, threading
def down(n):
    return n and down(n - 1) + 1
sys.setrecursionlimit(10 ** 6)
is_stackless = sys.version_info >= (3, 11)
print(down(100000 if is_stackless else 10000))
threading.stack_size(256 * 1024)
threading.Thread(target=lambda: print(down(20000 if is_stackless else 300))).start()
"""
    trace = box.trace(CALLS, command(box, python, program))
    assert balanced_calls(trace)["down"] == sum(int(depth) + 1 for depth in trace.stdout.split())
    assert len(trace.stdout.split()) == 2


@every_python
def test_the_recursion_limit_is_where_it_was(box, python):
    program = """
def down(n):
    try:
        return down(n + 1)
    except RecursionError:
        return n
print(down(1))
"""
    trace = box.trace(CALLS, command(box, python, program))
    # The call that is refused may count.
    assert balanced_calls(trace)["down"] - int(trace.stdout) in (0, 1)


def test_greenlets_switch_deep_in_a_stack(box):
    program = """
import sys, threading
from greenlet import greenlet
def down(n):
    return down(n - 1) if n else greenlet(lambda: "switched").switch()
sys.setrecursionlimit(10 ** 6)
threading.stack_size(1 << 20)
threading.Thread(target=lambda: print({down(n) for n in range(0, 1800, 100)})).start()
"""
    trace = box.trace(CALLS, [DEBIAN, box.write("t.py", program)])
    assert trace.stdout == "{'switched'}\n"
    assert balanced_calls(trace)["down"] == sum(n + 1 for n in range(0, 1800, 100))


def test_coverage_reports_the_same(box):
    program = FIB + "def unused():\n    pass\nfib(20)\n"
    measure = f"{DEBIAN} -m coverage run --branch {box.write('t.py', program)}"
    trace = box.trace('python*:::line /copyinstr(arg1) == "fib"/ { @ = count(); }',
                      ["sh", "-c", f"{measure} && {DEBIAN} -m coverage report -m"], flags=["-Z"])
    assert re.search(r"^t\.py +5 +1 .* 4$", trace.stdout, flags=re.M)
    assert trace.totals == {"": FIB_20}


@every_python
def test_forked_children(box, python):
    program = FIB + "import os\nif os.fork():\n    os.wait()\nfib(20)\n"
    trace = box.trace("""python$target:::function-entry /copyinstr(arg1) == "fib"/
                         { @["first"] = count(); }
                         python*:::function-return /copyinstr(arg1) == "fib"/
                         { @["both"] = count(); }""", command(box, python, program))
    assert trace.totals == {"first": FIB_20, "both": 2 * FIB_20}


@every_python
def test_attach_to_a_sleeper_twice(box, python):
    server = start_target(box, *command(box, python, SERVER))
    tracer = attach(box, CALLS, server.pid)
    assert ask(server, "fib(20), on_thread(), look_up()") == "(6765, None, None)"
    totals = detach(tracer).totals
    for probe in ("function-entry", "function-return"):
        assert (totals[f"fib {probe}"], totals[f"__getitem__ {probe}"]) == (2 * FIB_20, 1000)
    assert_clean(server.pid)

    # The first trace's hooks are still there, as the program has not run since.
    tracer = attach(box, """python$target:::line /copyinstr(arg1) == "fib"/ { @["line"] = count(); }
                            python$target:::gc-start /arg0 == 2/ { @["gc"] = count(); }""",
                    server.pid)
    ask(server, "fib(20), gc.collect()")
    assert detach(tracer).totals == {"line": FIB_20, "gc": 1}
    assert ask(server, "traces_left()") == "[]"


@every_python
@pytest.mark.parametrize("probe, loop", [("function-entry", "fib(5)"), ("line", "n += 1")])
def test_attach_to_a_busy_loop(box, python, probe, loop):
    program = FIB + f"n = 0\nprint('ready', flush=True)\nwhile True:\n    {loop}\n"
    target = start_target(box, *command(box, python, program))
    tracer = attach(box, f"""python$target:::{probe} /++seen == 1000/
        {{ printf("in %s\\n", basename(copyinstr(arg0))); }}""", target.pid)
    tracer.wait_for_output("in t.py\n")
    detach(tracer)
    assert_clean(target.pid)


@every_python
def test_attach_while_the_main_thread_waits_for_a_busy_one(box, python):
    program = FIB + """
import threading
def work():
    print("ready", flush=True)
    while True:
        fib(5)
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""
    target = start_target(box, *command(box, python, program))
    tracer = attach(box, 'python$target:::line /++seen == 1000/ { printf("runs\\n"); }', target.pid)
    tracer.wait_for_output("runs\n")
    assert "other threads" in detach(tracer, messages=True).stderr


@every_python
def test_detach_restores_the_evaluator(box, python):
    program = """
import ctypes
api = ctypes.pythonapi
api.PyInterpreterState_Get.restype = api._PyInterpreterState_GetEvalFrameFunc.restype = \\
    ctypes.c_void_p
def evaluator():
    return api._PyInterpreterState_GetEvalFrameFunc(ctypes.c_void_p(api.PyInterpreterState_Get()))
""" + SERVER
    server = start_target(box, *command(box, python, program))
    before = ask(server, "evaluator(), traces_left()")
    tracer = attach(box, EVERYTHING, server.pid)
    assert ask(server, "evaluator(), traces_left()") != before
    detach(tracer)
    assert ask(server, "evaluator(), traces_left()") == before


@every_python
def test_a_killed_tracer_leaves_a_working_program(box, python):
    server = start_target(box, *command(box, python, SERVER))
    attach(box, EVERYTHING, server.pid)
    ask(server, "fib(5)")
    os.kill(supervisor_of(server.pid), signal.SIGKILL)
    wait_until(lambda: status_field(server.pid, "TracerPid") == "0", "the tracer's death")
    assert ask(server, "fib(20), on_thread()") == "(6765, None)"
    tracer = attach(box, CALLS, server.pid)
    ask(server, "fib(20)")
    assert detach(tracer, messages=True).totals["fib function-entry"] == FIB_20


@every_python
def test_collections_alone_after_an_attach(box, python):
    server = start_target(box, *command(box, python, SERVER))
    tracer = attach(box, "python$target:::gc-start /arg0 == 2/ { @ = count(); }", server.pid)
    ask(server, "gc.collect(), gc.collect()")
    assert detach(tracer).totals == {"": 2}
    assert ask(server, "traces_left()") == "[]"


@every_python
def test_a_refusing_audit_hook_is_reported(box, python):
    program = """
import sys
def refuse(event, arguments):
    if event in ("sys.settrace", "sys.monitoring.register_callback"):
        raise PermissionError
sys.addaudithook(refuse)
""" + SERVER
    server = start_target(box, *command(box, python, program))
    tracer = attach(box, "python$target:::line {}", server.pid)
    assert ask(server, "fib(5)") == "5"
    assert "go unseen: an audit hook refuses" in detach(tracer, messages=True).stderr


NESTED = """import os, sys
def inner():
    os.getppid()
def outer():
    inner()
print("ready", flush=True)
os.read(0, 1)
outer()
"""


@every_python
@pytest.mark.parametrize("attaches", [False, True], ids=["launch", "attach"])
def test_py_syscolors(box, reference_script, python, attaches):
    script = reference_script("py_syscolors.d")
    if attaches:
        target = start_target(box, *command(box, python, NESTED))
        tracer = box.start(box.stage.dscope, "-Zs", box.write("t.d", script), f"-p{target.pid}")
        tracer.wait_for_output("NAME")
        target.close_input()
        text = tracer.wait().stdout
    else:
        text = box.trace(script, command(box, python, NESTED), flags=["-Z"]).text
    rows = re.findall(r" (?:func    |syscall ) ( *)(->|<-) (outer|inner|getppid)\x1b", text)
    assert [(len(indent) - len(rows[0][0]), arrow, name) for indent, arrow, name in rows] == [
        (0, "->", "outer"), (2, "->", "inner"), (4, "->", "getppid"), (4, "<-", "getppid"),
        (2, "<-", "inner"), (0, "<-", "outer")]


def test_each_probe_is_listed_once(box):
    names = [probe[3] for probe in box.list_probes("python$target:::", [DEBIAN, "-Sc", "pass"])]
    assert sorted(names) == ["audit", "exception", "function-entry", "function-return", "gc-done",
                             "gc-start", "import-find-load-done", "import-find-load-start", "line"]


def test_libpython(box):
    """Several runs, since each lays the libraries and the adapter's guest out differently."""
    program = command(box, build_embedder(box), FIB + "fib(20)")
    for _ in range(10):
        assert balanced_calls(box.trace(CALLS, program))["fib"] == FIB_20


@pytest.mark.parametrize("symbols, reason", [
    ("", "its version is old or unknown"),
    ("const long Py_Version = 0x030f00f0;", "it is Python 3.15"),
    ("const long Py_Version = 0x030e00b1;", "it is a pre-release of Python 3.14"),
    ("const long Py_Version = 0x030d00f0; int _Py_MergeZeroLocalRefcount;", "free-threaded build"),
    ("const long Py_Version = 0x030b00f0; int _Py_NegativeRefcount;", "debug build")])
def test_other_builds_get_a_message(box, symbols, reason):
    source = symbols + " void PyEval_EvalCode(void) {} int main(void) {}"
    box.output("gcc", "-o", "other", box.write("other.c", source))
    result = box.dscope("-n", "python$target:::function-entry", "-c", "./other")
    assert result.status == 1
    assert reason in result.stderr and "CPython 3.9 to 3.14" in result.stderr
    trace = box.trace("pid$target::main:entry { jstack(); }", ["./other"], messages=True)
    assert "other`main" in trace.text
    assert trace.stderr.count("only the native frames of other") == 1 and reason in trace.stderr

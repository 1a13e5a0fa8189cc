"""CPython's frames in jstack(), on Debian's build and on conda-forge's."""

import json
import re
from collections import Counter

import pytest

from support.attach import attach, collect, start_target
from support.python import DEBIAN, build_embedder, command, every_python
from support.runtimes import conda_program
from support.stage import PROGRAMS

INTERPRETED = re.compile(r"(.*) \((.*?)(?::(\d+))?\)")
EVALUATOR = "`_PyEval_EvalFrameDefault"
MARKS = 'syscall::write:entry /arg0 > 2 && arg2 >= 10000/ { printf("=%d\\n%k", arg2, jstack()); }'
TORN = "a stack lacks interpreted frames"
# The three ways in which versions link their frames to the native stack.
each_family = pytest.mark.parametrize("python", [
    DEBIAN, *(conda_program(f"python-3.{minor}", "bin/python3") for minor in (9, 14))])


def frames_of(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def interpreted(frames):
    return [frame for frame in frames if "`" not in frame and INTERPRETED.fullmatch(frame)]


def functions(frames):
    return [INTERPRETED.fullmatch(frame)[1] for frame in interpreted(frames)]


def labelled_stacks(text):
    """Of records that were printed as "=label", and then a stack."""
    records = re.split(r"^=(.*)\n", text, flags=re.M)[1:]
    return [(label, frames_of(stack)) for label, stack in zip(records[::2], records[1::2])]


def counted_stacks(text):
    """Of an aggregation that was printed in the default format."""
    parts = re.split(r"^ *(\d+)$", text, flags=re.M)
    return [(frames_of(stack), int(count)) for stack, count in zip(parts[::2], parts[1::2])]


def callers(text):
    """The counts of such an aggregation, by its stacks' Python functions."""
    counts = Counter()
    for frames, count in counted_stacks(text):
        counts[" ".join(functions(frames))] += count
    return counts


def places(box, python):
    return command(box, python, (PROGRAMS / "python_frames.py").read_text())


def assert_tracebacks(text, output):
    expected = json.loads(output.splitlines()[-1])
    stacks = dict(labelled_stacks(text))
    assert len(expected) > 40
    assert {size: interpreted(frames) for size, frames in stacks.items()} == expected
    return stacks


def assert_in_place(frames):
    """Each run of Python's frames lies just inside the call of the evaluator that runs it."""
    shape = "".join("p" if interpreted([frame]) else "E" if EVALUATOR in frame else "-"
                    for frame in frames)
    assert re.fullmatch(r"(-*p+E)+[-E]+", shape), frames


@every_python
def test_writes_are_put_on_their_function(box, python):
    program = """import os
null = os.open(os.devnull, os.O_WRONLY)
def chatty():
    for _ in range(300):
        os.write(null, b"x")
def terse():
    os.write(null, b"x")
chatty()
terse()
"""
    trace = box.trace("syscall::write:entry { @[jstack()] = count(); }",
                      command(box, python, program))
    assert callers(trace.text) == {"chatty <module>": 300, "terse <module>": 1}


@every_python
def test_frames_are_those_of_the_traceback(box, python):
    trace = box.trace(MARKS, places(box, python), flags=["-xjstackframes=4096"], compare=False)
    for frames in assert_tracebacks(trace.text, trace.stdout).values():
        assert_in_place(frames)


@every_python
def test_after_an_attach_and_beside_the_adapter(box, python):
    target = start_target(box, *places(box, python), "wait")
    tracer = attach(box, MARKS + "python$target:::function-entry { calls++; }"
                    "END /!calls/ { exit(1); }", target.pid, flags=["-xjstackframes=4096"])
    target.send_input("go\n")
    assert_tracebacks(collect(tracer).text, target.wait().stdout)


@pytest.mark.parametrize("declarations", [
    "", "extern char PyCode_Type[]; char moved(void) { return *PyCode_Type; }"],
    ids=["plain", "copy relocation"])
def test_libpython(box, declarations):
    trace = box.trace(MARKS, places(box, build_embedder(box, declarations)), compare=False)
    assert_tracebacks(trace.text, trace.stdout)


@each_family
def test_other_kinds_of_probe(box, python):
    """A function's entry and return, an adapter's probe, and two that fire in the tracer."""
    program = """import os
def inner():
    os.getppid()
    if os.fork():
        os.wait()
    else:
        os.execv("/bin/true", ["true"])
def outer():
    inner()
outer()
"""
    trace = box.trace("""
        python$target:::line /copyinstr(arg1) == "inner" && arg2 == 3/
            { printf("=%s\\n%k", probename, jstack()); }
        pid$target:libc*:getppid:entry, pid$target:libc*:getppid:return, proc:::create, proc:::exec
            { printf("=%s\\n%k", probename, jstack()); }""", command(box, python, program))
    found = {label: [INTERPRETED.fullmatch(frame).group(1, 3) for frame in interpreted(frames)]
             for label, frames in labelled_stacks(trace.text)}
    assert found == {name: [("inner", line), ("outer", "9"), ("<module>", "10")]
                     for name, line in [("line", "3"), ("entry", "3"), ("return", "3"),
                                        ("create", "4"), ("exec", "7")]}


@every_python
def test_a_stack_that_is_too_deep_keeps_its_top(box, python):
    program = """import os, sys
sys.setrecursionlimit(10000)
def recurse(depth):
    return recurse(depth - 1) if depth else os.getppid()
recurse(3000)
"""
    trace = box.trace('syscall::getppid:entry { printf("=short\\n%k=long\\n%k", '
                      'jstack(30), jstack(300)); }', command(box, python, program))
    (_, short), (_, long) = labelled_stacks(trace.text)
    assert (len(short), len(long)) == (30, 300)
    assert short == long[:30] and set(functions(long)) == {"recurse"}


@each_family
def test_threads_that_come_and_go(box, python):
    """Each finds its state in a list that the others are changing."""
    program = """import os, threading
def visit():
    os.getppid()
def spawn():
    for _ in range(20):
        threads = [threading.Thread(target=visit) for _ in range(5)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
for _ in range(3):
    threading.Thread(target=spawn).start()
"""
    trace = box.trace("syscall::getppid:entry { @[jstack()] = count(); }",
                      command(box, python, program))
    assert callers(trace.text) == {"visit run _bootstrap_inner _bootstrap": 300}


@each_family
def test_a_subinterpreter_lies_inside_its_caller(box, python):
    program = """import os
try:
    import _interpreters as interpreters
except ImportError:
    import _xxsubinterpreters as interpreters
def host():
    os.getppid()
    guest = interpreters.create()
    interpreters.run_string(guest, "import posix\\ndef guest(): posix.getppid()\\nguest()")
    interpreters.destroy(guest)
host()
"""
    trace = box.trace("syscall::getppid:entry { @[jstack()] = count(); }",
                      command(box, python, program))
    assert callers(trace.text) == {"host <module>": 1, "guest <module> host <module>": 1}
    for frames, _ in counted_stacks(trace.text):
        assert_in_place(frames)


def test_a_thread_of_a_forked_child(box):
    """It gets the stack, and so the id, of a thread whose state the child has freed."""
    program = """import os, threading
met = threading.Barrier(2)
def in_parent():
    os.getppid()
    met.wait()
    met.wait()
def in_child():
    os.getppid()
threading.Thread(target=in_parent).start()
met.wait()
if os.fork():
    os.wait()
    met.wait()
else:
    threading.Thread(target=in_child).start()
"""
    trace = box.trace("syscall::getppid:entry { @[jstack()] = count(); }",
                      command(box, DEBIAN, program))
    assert callers(trace.text) == {f"{name} run _bootstrap_inner _bootstrap": 1
                                   for name in ("in_parent", "in_child")}


def test_greenlets_show_their_own_frames(box):
    program = """import greenlet, os
def guest():
    os.getppid()
    greenlet.getcurrent().parent.switch()
def host():
    suspended = greenlet.greenlet(guest)
    suspended.switch()
    os.getppid()
host()
"""
    trace = box.trace("syscall::getppid:entry { @[jstack()] = count(); }",
                      [DEBIAN, box.write("t.py", program)], messages=True)
    assert callers(trace.text) == {"guest": 1, "host <module>": 1}


def test_a_broken_chain_of_frames_is_reported(box):
    """The offsets are 3.11's: of a frame object's frame, and of that one's caller."""
    program = """import ctypes, os, sys
def vandal():
    frame = ctypes.c_uint64.from_address(id(sys._getframe()) + 24).value
    link = ctypes.c_uint64.from_address(frame + 48)
    caller = link.value
    for link.value in (8, 1 << 63, id(None), frame):
        os.getppid()
    link.value = caller
vandal()
"""
    trace = box.trace("syscall::getppid:entry { @[jstack(99)] = count(); }",
                      command(box, DEBIAN, program), messages=True)
    assert trace.stderr.count(TORN) == 1
    assert {name for names in callers(trace.text) for name in names.split()} <= {"vandal"}
    assert callers(trace.text).total() == 4


# Does little but build frames and take them down. Two calls of getppid enclose its last turn.
RESTLESS = """import os, sys
def leaf(x):
    return x
def key(x):
    return leaf(x)
def numbers():
    yield leaf(1)
    yield 2
def relay():
    yield from numbers()
class Box:
    def __init__(self):
        leaf(self)
def fleeting(code=compile("def made(): leaf(0)\\nmade()", "made.py", "exec")):
    exec(code.replace(co_consts=tuple(each.replace() if hasattr(each, "co_name") else each
                                      for each in code.co_consts)), {"leaf": leaf})
def work(turns):
    while turns:
        if not (turns := turns - 1):
            os.getppid()
        sorted((1, 2), key=key)
        sum(relay())
        Box()
        fleeting()
    os.getppid()
work(int(sys.argv[1]))
"""
# Who may call each, and its lines.
RESTLESS_CALLS = {"leaf": ({"key", "numbers", "__init__", "made"}, 2, 3), "key": ({"work"}, 4, 5),
                  "numbers": ({"relay"}, 6, 8), "relay": ({"work"}, 9, 10),
                  "__init__": ({"work"}, 12, 13), "fleeting": ({"work"}, 14, 16),
                  "<genexpr>": ({"fleeting"}, 15, 16), "made": ({"<module>"}, 1, 1),
                  "<module>": ({"fleeting"}, 0, 2)}


def is_at_work(frames):
    return functions(frames)[-2:] == ["work", "<module>"]


def assert_calls_were_made(frames):
    steps = [INTERPRETED.fullmatch(frame).group(1, 3) for frame in interpreted(frames)]
    for (name, line), (caller, _) in zip(steps[:-2], steps[1:]):
        allowed, first, last = RESTLESS_CALLS[name]
        assert caller in allowed and first <= int(line or first) <= last, frames


@every_python
def test_at_every_instruction_of_the_evaluator(box, python):
    trace = box.trace("""syscall::getppid:entry { marks++; }
        pid$target::_PyEval_EvalFrameDefault: /marks == 1/ { @[jstack()] = count(); }""",
                      [*command(box, python, RESTLESS), "100"], messages=True)
    assert all(TORN in line for line in trace.stderr.splitlines())
    stacks = [frames for frames, _ in counted_stacks(trace.text)]
    for frames in stacks:
        assert is_at_work(frames), frames
        assert_calls_were_made(frames)
    assert {functions(frames)[0] for frames in stacks} >= RESTLESS_CALLS.keys() - {"<genexpr>"}


@each_family
def test_samples_show_only_calls_that_were_made(box, python):
    trace = box.trace("profile-4999 { @[jstack()] = count(); }",
                      [*command(box, python, RESTLESS), "50000"], messages=True, compare=False)
    stacks = counted_stacks(trace.text)
    at_work = [(frames, count) for frames, count in stacks if is_at_work(frames)]
    for frames, _ in at_work:
        assert_calls_were_made(frames)
    assert sum(count for _, count in at_work) > sum(count for _, count in stacks) / 2


SPLIT = """import time
def spin(turns):
    while turns:
        turns -= 1
def most():
    spin(60000)
def some():
    spin(30000)
def least():
    spin(10000)
while time.process_time() < 2:
    most(); some(); least()
"""


def shares(folded):
    """Those of SPLIT's three functions, in percent."""
    counts = Counter()
    for name, count in re.findall(r";(most|some|least) \(.* (\d+)$", folded, flags=re.M):
        counts[name] += int(count)
    assert counts.total() > 300
    return {name: 100 * count / counts.total() for name, count in counts.items()}


@pytest.mark.parametrize("py_spy", [conda_program("py-spy", "bin/py-spy")])
def test_the_profile_agrees_with_py_spy(box, py_spy):
    program = command(box, DEBIAN, SPLIT)
    box.run(py_spy, "record", "--nonblocking", "--format", "raw", "--rate", "250", "-o", "theirs",
            "--", *program)
    box.output(box.stage.dscope, "profile", "-F", "997", "-o", "ours.folded", "--", *program)
    assert shares(box.read("ours.folded")) == pytest.approx(shares(box.read("theirs")), abs=12)


def test_a_full_table_is_reported(box):
    program = """import os
code = compile("os.getppid()", "", "exec")
for number in range(9000):
    exec(code.replace(co_name=f"{number:01000}", co_filename="f" * 1000))
"""
    trace = box.trace("syscall::getppid:entry { @[jstack()] = count(); } END { trunc(@, 1); }",
                      command(box, DEBIAN, program), messages=True)
    lost = int(re.search(r"(\d+) interpreted frames have no name", trace.stderr)[1])
    [(frames, count)] = counted_stacks(trace.text)
    assert 0 < lost == count < 1000 and functions(frames)[-1] == "<module>"

"""Exceptions, jumps, cancellation and fibers, with probes in every function that they use."""

import pytest

from support import CHECKOUT
from support.visits import trace_repeatedly

EVERYTHING = """pid$target:::entry, pid$target:::return, syscall:::entry, syscall:::return
                { @[probefunc, probename] = count(); }"""
ROUNDS, FRAMES = 50, 6
# A round's descents: those that begin, those that return, and those that run their destructors.
DESCENTS = {"rethrow": (2, 0, 2), "throw-from-fault": (1, 0, 1), "backtrace": (1, 1, 1),
            "longjmp": (1, 0, 0), "longjmp-from-work": (2, 1, 1), "longjmp-from-read": (2, 1, 1),
            "cancel-work": (1, 0, 1), "cancel-read": (1, 0, 1)}
CXX = "g++ -O2 -fnon-call-exceptions"


def trace_everything(box, command, script=EVERYTHING, flags=()):
    trace = box.trace(script, command, flags=flags, messages=True)
    assert [line for line in trace.stderr.splitlines() if "cannot be patched" not in line] == []
    return trace


@pytest.mark.parametrize("case", DESCENTS)
def test_leaving_without_returning(box, build, case):
    entries, returns, destructors = (ROUNDS * FRAMES * count for count in DESCENTS[case])
    trace = trace_everything(box, [build("unwinding.cc", CXX), case, str(ROUNDS)])
    assert trace.stdout.endswith(f"destroyed {destructors}\n")
    assert trace.totals["descend entry"] == entries
    assert trace.totals.get("descend return", 0) == returns


@pytest.mark.parametrize("case", ["rethrow", "throw-from-fault", "longjmp-from-work",
                                  "cancel-work", "cancel-read"])
def test_attaching_while_unwinding(box, build, case):
    trace_repeatedly(box, [build("unwinding.cc", CXX), case], EVERYTHING,
                     until="pid$target::descend:entry", firings=100, rounds=2, messages=True)


def test_rust_panics(box, build):
    trace = trace_everything(box, [build("panics.rs")])
    assert trace.stdout == f"dropped {100 * FRAMES}\n"
    assert trace.totals["descend entry"] == 100 * FRAMES
    assert trace.totals["descend return"] == 50 * FRAMES


def test_fibers_that_change_threads(box, build):
    trace = trace_everything(box, [build("fibers.c", "gcc -O2 -Wl,-z,now"), "100"], EVERYTHING + """
        pid$target::suspend:entry { thread[arg0] = tid; fiber = arg0; }
        pid$target::suspend:return { @moved["moved"] = sum(thread[(fiber + 1) % 4] != tid); }""")
    totals = trace.totals
    assert (totals["suspend entry"], totals["suspend return"], totals["moved"]) == (400, 396, 396)


def test_attaching_to_fibers(box, build):
    trace_repeatedly(box, [build("fibers.c", "gcc -O2 -Wl,-z,now")], EVERYTHING,
                     until="pid$target::suspend:return", firings=100, rounds=3, messages=True)


def test_ruby_fibers(box):
    program = box.write("fibers.rb", """
        def descend = descend + 1
        fibers = Array.new(10) { |n| Fiber.new { 100.times { |i| Fiber.yield(n * i) } } }
        p 100.times.sum { fibers.sum(&:resume) }
        p((fibers.first.raise("in a fiber") rescue $!))
        p Fiber.new { begin; descend; rescue SystemStackError; $!.class; end }.resume
        nested = (1..100_000).inject([]) { |inner, _| [inner] }
        p Fiber.new { begin; nested.hash; rescue SystemStackError; $!.class; end }.resume
        p [1, 2, 3].each.with_index.to_enum.then { |items| 3.times.map { items.next } }
    """)
    trace = trace_everything(box, ["ruby", "--disable-gems", program])
    assert trace.stdout.count("SystemStackError") == 2


@pytest.fixture
def java(box):
    source = (CHECKOUT / "tests/e2e/programs/Faults.java").read_text()
    box.output("javac", "-J-XX:-UsePerfData", box.write("Faults.java", source))
    return ["java", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xmx32m", "-Xss256k", "Faults"]


JVM_SCRIPT = """pid$target:libjvm*:JVM_*:*r*, pid$target:libjvm*:*Safe*:*r*, pid$target:libc.so*::,
                syscall:::entry, syscall:::return { @[probefunc, probename] = count(); }"""


def test_jvm_faults(box, java):
    totals = trace_everything(box, [*java, "5"], JVM_SCRIPT, flags=["-Z"]).totals
    assert totals["JVM_GC entry"] == totals["JVM_GC return"] == 5
    assert totals["JVM_handle_linux_signal entry"] >= 5


def test_jvm_knows_safefetch_by_its_pc(box, java):
    command = [java[0], "-Dcrash=true", "-XX:-CreateCoredumpOnCrash", "-XX:ErrorFile=report",
               *java[1:]]
    trace = box.trace("pid$target:libjvm*:SafeFetch*_impl:*r* { @[probename] = count(); }", command,
                      flags=["-Z"], messages=True, compare=False)
    if not trace.totals:
        pytest.skip("this JVM generates SafeFetch at run time, or has no symbol for it")
    # A fetch that faults goes on in another function.
    assert trace.totals["entry"] > trace.totals["return"]
    report = box.read("report")
    assert report.rstrip().endswith("END.") and "error occurred during" not in report


def test_attaching_to_a_faulting_jvm(box, java):
    trace_repeatedly(box, java, JVM_SCRIPT, until="pid$target::JVM_GC:return", firings=3, rounds=2,
                     messages=True)

"""OpenJDK's own probes, and the flags that they need."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.attach import attach, detach, start_target
from support.frames import NO_MAP, assert_in_order, perf_map, stacks_in, trace_with_map

CALLS = 21891
C1, C2 = "-XX:TieredStopAtLevel=1", "-XX:-TieredCompilation"
JAVAS = sorted({str(path.resolve()) for path in Path("/usr/lib/jvm").glob("*/bin/java")})
FIB = """hotspot$target:::method-entry, hotspot$target:::method-return
         /args[4] == 3 && copyinstr(arg3, 3) == "fib"/ { @[probename] = count(); }"""
THINGS = """hotspot$target:::object-alloc, hotspot$target:::monitor-wait
            { this->is_alloc = probename == "object-alloc";
              this->class = this->is_alloc ? copyinstr(arg1, arg2) : copyinstr(arg2, arg3); }
            hotspot$target:::object-alloc, hotspot$target:::monitor-wait
            /this->class == "Calls$Thing"/ { @[probename] = count(); }"""


@pytest.fixture(scope="module")
def calls(stage):
    """The JVM's arguments that run Calls.java."""
    folder = stage.root / "java-calls"
    subprocess.run(["javac", "--release", "17", "-d", folder,
                    Path(__file__).parent / "programs/Calls.java"], check=True)
    return ["-XX:-UsePerfData", "-cp", str(folder), "Calls"]


def fib_counts(rounds):
    return {"method-entry": rounds * CALLS, "method-return": rounds * CALLS}


@pytest.mark.parametrize("java", JAVAS)
def test_counts_are_exact_without_a_flag(box, calls, java):
    trace = box.trace(FIB + THINGS, [java, *calls, "1"])
    assert trace.totals == {**fib_counts(1), "object-alloc": 1000, "monitor-wait": 1}


def test_inlined_methods_count(box, calls):
    """Only C1 inlines while method probes are on."""
    trace = box.trace(FIB.replace(", hotspot$target:::method-return", ""),
                      ["java", "-Xbatch", C1, "-XX:+UnlockDiagnosticVMOptions",
                       "-XX:+PrintInlining", *calls, "20"], compare=False)
    assert re.search(r"Calls::fib \(\d+ bytes\) +inline", trace.stdout)
    assert trace.totals == {"method-entry": 20 * CALLS}


@pytest.mark.parametrize("compiler", [C1, C2])
def test_compiled_methods_balance_also_when_they_throw(box, calls, compiler):
    script = FIB + """hotspot$target:::method-entry, hotspot$target:::method-return
                      /copyinstr(arg3, arg4) == "refuse"/ { @["throws"] = count(); }"""
    trace = box.trace(script, ["java", "-Xbatch", compiler, "-XX:+PrintCompilation", *calls, "20"],
                      compare=False)
    assert set(re.findall(r" b .* Calls::(fib|refuse) ", trace.stdout)) == {"fib", "refuse"}
    assert trace.totals == {**fib_counts(20), "throws": 2 * 20 * 1000}


def test_only_the_flags_that_are_needed_are_set(box):
    trace = box.trace("hotspot$target:::monitor-wait {}",
                      ["java", "-XX:+PrintFlagsFinal", "--version"], compare=False)
    assert dict(re.findall(r"DTrace(Method|Alloc|Monitor)Probes += (\w+)", trace.stdout)) == {
        "Method": "false", "Alloc": "false", "Monitor": "true"}


def altered_java(box, *objcopy_options):
    home = Path(shutil.which("java")).resolve().parent.parent
    copy = box.directory / "jdk"
    subprocess.run(["cp", "-rs", home, copy], check=True)
    # The launcher and its library find the JDK by their own real paths.
    for name in ("bin/java", "lib/libjli.so", "lib/server/libjvm.so"):
        (copy / name).unlink()
        subprocess.run(["objcopy", *objcopy_options, home / name, copy / name], check=True)
    return str(copy / "bin/java")


def test_stripped_library(box, calls):
    java = altered_java(box, "--strip-all", "-R.note.gnu.build-id", "-R.gnu_debuglink")
    assert box.trace(FIB, [java, *calls, "1"]).totals == fib_counts(1)


def test_a_build_without_probes_gets_a_message(box, calls):
    trace = box.trace(FIB, [altered_java(box, "-R.note.stapsdt"), *calls, "1"], messages=True)
    assert "configured with --enable-dtrace" in trace.stderr


def test_behind_a_wrapper_script(box, calls):
    wrapper = box.write("run", '#!/bin/sh\njava "$@"\necho done\n', 0o755)
    trace = box.trace(FIB.replace("$target", "*"), [f"./{wrapper}", *calls, "1"])
    assert trace.totals == fib_counts(1)


def test_without_adapters_the_probes_are_the_stock_ones(box, calls):
    command = ["java", *calls, "1"]
    assert box.trace(FIB, command, flags=["-Z", "-xadapters=off"]).totals == {}
    refused = box.dscope("-xadapters=off", "-n", FIB, "-c", " ".join(command))
    assert refused.status == 1 and "-Z allows for a library" in refused.stderr


@pytest.mark.parametrize("wrapped", [False, True])
def test_listing_stops_short_of_the_program(box, calls, wrapped):
    wrapper = box.write("run", '#!/bin/sh\njava "$@"\nexit\n', 0o755)
    command = " ".join([f"./{wrapper}" if wrapped else "java", *calls, "1"])
    listing = box.output(box.stage.dscope, "-lv", "-n", "hotspot*:::method-entry", "-c", command)
    assert re.search(r" libjvm\.so .* method-entry$", listing, flags=re.M)
    assert re.findall(r"args\[\d\]: (.*)", listing)[:3] == ["int64_t", "char *", "int"]
    assert "ready" not in listing


def test_a_description_that_never_matches_is_reported(box, calls):
    trace = box.trace("hotspot$target:::method-entri {}", ["java", *calls, "0"], messages=True)
    assert re.search("never matched any probes: .*did you mean 'method-entry'", trace.stderr)
    trace = box.trace("hotspot$target:::gc-begin {}", ["true"], messages=True)
    assert "never matched any probes: there is no provider" in trace.stderr


def test_attach_asks_for_the_flags_that_are_off(box, calls):
    target = start_target(box, "java", "-XX:+DTraceMethodProbes", *calls)
    tracer = attach(box, FIB + THINGS, target.pid)
    target.send_input("\n")
    target.wait_for_output("6765\n")
    trace = detach(tracer, messages=True)
    assert trace.totals == fib_counts(1)
    assert re.findall(r"-XX:\+(\w+) does not fire ([\w-]+)", trace.stderr) == [
        ("DTraceAllocProbes", "object-alloc"), ("DTraceMonitorProbes", "monitor-wait")]
    assert detach(attach(box, FIB, target.pid)).stderr == ""
    target.close_input()
    assert target.wait().status == 0


WAITS = "pid$target:libjvm.so:JVM_MonitorWait:entry { @[ustack()] = count(); }"
COMPILED_WORK = ["java", "-XX:+PreserveFramePointer", "-Xcomp", C1, "-XX:CompileCommand=quiet",
                 "-XX:CompileCommand=compileonly,Calls::*"]


def assert_names_compiled_frames(trace):
    (stack,) = [stack for stack in stacks_in(trace.text) if "int Calls.work()" in stack]
    assert_in_order(stack, "`JVM_MonitorWait", "int Calls.work()",
                    "void Calls.main(java.lang.String[])", "JavaCalls::call_helper", "clone")
    assert trace.stderr == ""


def test_interpreted_frames_reach_the_bottom(box, calls):
    trace = trace_with_map(box, "#pragma D option zdefs\n" + WAITS, ["java", "-Xint", *calls, "1"])
    assert all("clone" in stack[-2] for stack in stacks_in(trace.text))
    (line,) = trace.stderr.splitlines()
    assert NO_MAP in line and "-XX:+DumpPerfMapAtExit" in line


def test_compiled_frames_are_named_from_a_map_that_is_written_at_exit(box, calls):
    dump = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"]
    assert_names_compiled_frames(trace_with_map(box, "#pragma D option zdefs\n" + WAITS,
                                                [*COMPILED_WORK, *dump, *calls, "1"]))


def test_compiled_frames_are_named_from_jcmds_map(box, calls):
    target = start_target(box, *COMPILED_WORK, *calls)
    tracer = attach(box, WAITS, target.pid)
    target.send_input("\n")
    target.wait_for_output("6765")
    box.output("jcmd", str(target.pid), "Compiler.perfmap")
    trace = detach(tracer)
    target.close_input()
    target.wait()
    perf_map(target.pid).unlink()
    assert_names_compiled_frames(trace)

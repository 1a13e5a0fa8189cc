"""The events of .NET."""

import json
import os
import re
import signal
import struct
import subprocess

import pytest

from support import CHECKOUT
from support.attach import attach, changed_code, detach, mappings, start_target, supervisor_of
from support.frames import assert_in_order, stacks_in, trace_with_map
from support.process import ENVIRONMENT
from support.runtimes import FOLDER, conda_marks, conda_program

pytestmark = conda_marks("dotnet")

ROOT = FOLDER / "dotnet/lib/dotnet"
QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_EnableDiagnostics": "0"}
COUNTS = """
    dotnet$target:::GCStart_V2 { @["collection", "depth", arg1] = count(); }
    dotnet$target:::ExceptionThrown_V1 { @["exception", copyinwstr(arg0), 0] = count(); }
"""
WORK = {"collection depth 2": 7, "exception TrübException 0": 6,
        "exception System.InvalidOperationException 0": 4}


def framework():
    return next(ROOT.glob("shared/Microsoft.NETCore.App/*"))


@pytest.fixture(scope="session")
def program(stage):
    """The command that runs Events.cs. The compiler is run directly, so nothing is restored."""
    folder = stage.root / f"dotnet-{os.getpid()}"
    folder.mkdir()
    folder.chmod(0o755)
    references = [f"-r:{framework()}/System.{name}.dll"
                  for name in ("Private.CoreLib", "Runtime", "Console")]
    subprocess.run([ROOT / "dotnet", next(ROOT.glob("sdk/*/Roslyn/bincore/csc.dll")), "-nologo",
                    "-noconfig", *references, CHECKOUT / "tests/e2e/programs/Events.cs",
                    f"-out:{folder}/Events.dll"], check=True, umask=0o022,
                   env={**ENVIRONMENT, **QUIET, "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})
    options = {"framework": {"name": "Microsoft.NETCore.App", "version": framework().name}}
    settings = folder / "Events.runtimeconfig.json"
    settings.write_text(json.dumps({"runtimeOptions": options}))
    settings.chmod(0o644)
    return [str(ROOT / "dotnet"), str(folder / "Events.dll")]


def test_collections_and_exceptions_are_counted_exactly(box, program):
    trace = box.trace(COUNTS, [*program, "work", "report"], env=QUIET)
    assert trace.totals == WORK
    assert trace.stdout == "7 False\n"


@pytest.mark.parametrize("is_server", ["0", "1"])
def test_counts_equal_the_runtimes_own_with_many_threads(box, program, is_server):
    trace = box.trace("dotnet$target:::GCStart_V2, dotnet$target:::ExceptionThrown_V1 "
                      "{ @[probename] = count(); }", [*program, "crowd"],
                      env={**QUIET, "DOTNET_gcServer": is_server}, compare=False)
    assert trace.totals == {"GCStart_V2": int(trace.stdout), "ExceptionThrown_V1": 2000}


def test_the_children_of_a_script_are_traced(box, program):
    command = " ".join([*program, "work"])
    trace = box.trace(COUNTS.replace("$target", "*"), ["sh", "-c", f"{command}; {command}"],
                      env=QUIET)
    assert trace.totals == {key: 2 * count for key, count in WORK.items()}


def test_fields_are_arguments(box, program):
    trace = box.trace("""
        dotnet$target:::GCStart_V2 { printf("%d %d %d\\n", arg0, arg1, arg2); }
        dotnet$target:::ExceptionThrown_V1 /copyinwstr(arg0) == "TrübException"/
        { printf("%s %x\\n", copyinwstr(arg1), arg3); }
    """, [*program, "work"], env=QUIET)
    induced = 1
    assert trace.lines == [*(f"{count} 2 {induced}" for count in range(1, 8)),
                           *(f"number {number} 80131500" for number in range(6))]


def test_fields_that_lttng_gets_as_one_block(box, program):
    trace = box.trace("""
        dotnet$target:::MethodLoadVerbose_V1 /copyinwstr(arg6) == "Events"/
        { printf("%s %x %d\\n", copyinwstr(arg7), arg4 >> 24, arg9); }
    """, [*program, "work"], env=QUIET)
    method_table = 6
    assert {f"{name} {method_table} 0" for name in ("Main", "Work", "Fail")} <= set(trace.lines)


def test_a_field_may_be_a_double(box, program):
    trace = box.trace('dotnet$target:::ContentionStop_V1 { printf("%d %f\\n", arg0, arg2); }',
                      [*program, "contend"], env=QUIET, messages=True)
    assert trace.lines and "System.Threading.Lock" in trace.stderr
    for flags, nanoseconds in map(str.split, trace.lines):
        assert flags == "0" and 1 < float(nanoseconds) < 1e12


def test_every_event_can_be_armed_without_changing_the_program(box, program):
    trace = box.trace("dotnet$target::: { @[probefunc, probename] = count(); }",
                      [*program, "work", "pool", "report"], env=QUIET, messages=True)
    assert "cannot" not in trace.stderr
    for name, count in (("GCStart_V2", 7), ("GCEnd_V1", 7), ("ExceptionCatchStart", 10),
                        ("RuntimeInformationStart", 1)):
        assert trace.totals[f"DotNETRuntime {name}"] == count


@pytest.mark.parametrize("event, job, source", [
    ("EventSource", "note", "Diary"), ("ThreadPoolWorkerThreadStart", "pool", "DotNETRuntime")])
def test_the_advice_on_managed_events_works(box, program, event, job, source):
    script = f"dotnet$target:::{event} {{ @ = count(); }}"
    trace = box.trace(script, [*program, job], env=QUIET, messages=True)
    assert "DOTNET_EventSourceFilter" in trace.stderr and trace.totals == {}
    env = {**QUIET, "DOTNET_EventSourceFilter": source}
    assert box.trace(script, [*program, job], env=env).totals[""] > 0


def test_the_list_is_the_librarys_own(box, program):
    library = (framework() / "libcoreclr.so").read_bytes()
    events = {(provider.decode(), name.decode())
              for provider, name in re.findall(rb"(?<=\0)(DotNETRuntime\w*):(\w+)\0", library)}
    listed = box.list_probes("dotnet$target:::", program)
    assert len(events) > 400
    assert sorted(probe[2:] for probe in listed) == sorted(events)


@pytest.mark.parametrize("event, fields", [
    ("GCEnd_V1", ["uint32_t Count", "uint32_t Depth", "uint16_t ClrInstanceID"]),
    ("GCRestartEEEnd", []),
    ("GCBulkNode", ["uint32_t Index", "uint32_t Count", "uint16_t ClrInstanceID"]),
    ("GCDynamicEvent", ["uint16_t *Name", "uint32_t DataSize"])])
def test_fields_are_listed_up_to_the_first_array(box, program, event, fields):
    listing = box.output(box.stage.dscope, "-lv", "-n", f"dotnet$target:::{event}",
                         "-c", " ".join(program), env=QUIET)
    assert f" {event}\n" in listing
    assert re.findall(r"arg(\d): (.*)", listing) == [(str(n), f) for n, f in enumerate(fields)]


def test_reading_past_an_array_is_reported(box, program):
    trace = box.trace("dotnet$target:::GCDynamicEvent { @ = max(arg2); }", [*program, "work"],
                      env=QUIET, messages=True)
    assert "first array" in trace.stderr and trace.totals == {"": 0}


@pytest.mark.parametrize("library", [conda_program("lttng-ust", "lib")])
def test_beside_a_real_lttng(box, program, library):
    script = COUNTS + """pid$target:liblttng*:tracepoint_register_lib:entry
                         { @["lttng", probename, 0] = count(); }"""
    trace = box.trace(script, [*program, "work", "report"], flags=["-Z"],
                      env={**QUIET, "LD_LIBRARY_PATH": library})
    assert trace.totals == {**WORK, "lttng entry 0": 1}


def test_an_event_that_is_never_raised_is_reported(box, program):
    trace = box.trace("dotnet$target:::GCStart { @ = count(); }", [*program, "work"], env=QUIET,
                      messages=True)
    assert "GCStart, but never raises it" in trace.stderr and trace.totals == {}


def test_a_misspelled_event_is_reported(box, program):
    trace = box.trace("dotnet$target:::GCStart_V9 {}", program, env=QUIET, messages=True)
    assert "no probe there is called 'GCStart_V9'" in trace.stderr


def test_other_scripts_leave_the_environment_alone(box):
    assert "DOTNET" not in box.trace("BEGIN {} syscall::write:entry {}", ["env"],
                                     compare=False).stdout


def serve(box, program, **settings):
    return start_target(box, *program, "serve", env={**QUIET, **settings})


def work(target, name):
    target.send_input(f"{name}\n")
    target.wait_for_output(f"done {name}\n")


def assert_ends_well(target):
    work(target, "last")
    target.close_input()
    assert target.wait().status == 0


def enabled_tracepoints(box, pid):
    library = framework() / "libcoreclr.so"
    row = re.search(r" __tracepoints +\w+ +(\w+) \w+ (\w+)", box.output("readelf", "-SW", library))
    base = min(mapping.start for mapping in mappings(pid) if mapping.path == str(library))
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(base + int(row[1], 16))
        table = memory.read(int(row[2], 16))
    return sum(state != 0 for state, in struct.iter_unpack("8xi44x", table))


def test_attach_to_a_process_with_its_event_log_on(box, program):
    target = serve(box, program, DOTNET_EnableEventLog="1", DOTNET_EventSourceFilter="none")
    after_the_first = COUNTS.replace("GCStart_V2", "GCStart_V2 /arg0 > 1/")
    for collections in (6, 7):
        tracer = attach(box, after_the_first, target.pid)
        work(target, collections)
        assert enabled_tracepoints(box, target.pid) > 400
        trace = detach(tracer, messages=True)
        assert trace.totals == {**WORK, "collection depth 2": collections}
        assert "GCStart can be missed" in trace.stderr
        assert not changed_code(target.pid) and not enabled_tracepoints(box, target.pid)
    assert_ends_well(target)


def test_attach_to_any_other_says_what_to_set(box, program):
    target = serve(box, program)
    assert "DOTNET_EnableEventLog=1" in detach(attach(box, COUNTS, target.pid),
                                               messages=True).stderr
    assert_ends_well(target)


def test_a_killed_tracer_leaves_a_working_program(box, program):
    target = serve(box, program, DOTNET_EnableEventLog="1")
    tracer = attach(box, COUNTS, target.pid)
    os.kill(supervisor_of(target.pid), signal.SIGKILL)
    tracer.wait()
    assert_ends_well(target)


def test_managed_frames_are_named_from_the_perf_map(box, program):
    trace = trace_with_map(box, 'dotnet$target:::ExceptionThrown_V1 /copyinwstr(arg0) == '
                                '"TrübException"/ { @[ustack()] = count(); }', [*program, "work"],
                           env={**QUIET, "DOTNET_PerfMapEnabled": "1"})
    (stack,) = stacks_in(trace.text)
    assert_in_order(stack, "Events::Fail(int32)", "Events::Work()", "Events::Main(string[])",
                    "`coreclr_execute_assembly", "`__libc_start_main")
    assert trace.stderr == ""

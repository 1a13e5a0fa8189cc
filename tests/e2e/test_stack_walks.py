"""The native frames of ustack(): whole at any instruction, and never invented."""

import re

import pytest

from support.erlang import OPTIONS, needs_erlang
from support.oracles import gdb_backtraces

MARK = "pid$target::mark:entry"
CALLERS = {"leaf": {"rarely", "with_cold_part", "compare", "bare"}, "rarely": {"with_cold_part"},
           "with_cold_part": {"realigned"}, "realigned": {"large"}, "large": {"shapes"},
           "through_library": {"shapes"}, "bare": {"shapes"}, "shapes": {"steps"},
           "steps": {"main"}}


def stacks_at(box, probes, command, cut=False, flags=()):
    """The distinct stacks, each as a list of frames, and with its count. Unless `cut` is set, all
    must reach the bottom."""
    trace = box.trace(probes + """{ @[ustack(200)] = count(); }
                      END { printa("%k%@d times\\n", @); }""", command, flags=flags,
                      messages=True)
    assert ("ends early" in trace.stderr) == cut, trace.stderr
    found = re.findall(r"(.*?)(\d+) times\n", trace.text, flags=re.S)
    return [([line.strip() for line in text.splitlines() if line.strip()], int(count))
            for text, count in found]


def functions(stack):
    return [re.sub(r"^.*`|(\.cold)?(\+0x\w+)?$", "", frame) for frame in stack]


def agrees(frame, address, offset):
    """Either may know of a symbol that the other does not. Then the files' addresses are not known,
    but for their place in a page."""
    if bare := re.search(r"`0x(\w+)$", frame):
        return int(bare[1], 16) % 4096 == address % 4096
    own = re.search(r"\+0x(\w+)$", frame)
    return offset is None or offset == (int(own[1], 16) if own else 0)


def check_with_gdb(box, function, command):
    trace = box.trace(f'pid$target:a.out:{function}:entry {{ ustack(200); printf(";\\n"); }}',
                      command)
    stacks = [text.strip().splitlines() for text in trace.text.split(";\n")[:-1]]
    wanted = gdb_backtraces(box, function, command)
    assert wanted and len(stacks) == len(wanted)
    for stack, frames in zip(stacks, wanted):
        assert len(stack) == len(frames), (stack, frames)
        assert all(agrees(ours, *theirs) for ours, theirs in zip(stack, frames)), (stack, frames)


@pytest.mark.parametrize("compiler", [
    "gcc -O0", "gcc -O2", "clang -O1", "clang -O3", "gcc -Os -static",
    "gcc -O2 -s -Wl,--export-dynamic-symbol=mark"])
def test_stacks_equal_gdb(box, build, compiler):
    check_with_gdb(box, "mark", [build("frame_shapes.c", compiler), "calls"])


def test_stacks_of_cxx_equal_gdb(box, build):
    program = build("unwinding.cc", "g++ -O2 -fnon-call-exceptions")
    check_with_gdb(box, "descend", [program, "rethrow", "1"])


def test_stacks_of_rust_equal_gdb(box, build):
    check_with_gdb(box, "mark", [build("frames.rs")])


def test_stacks_of_python_equal_gdb(box):
    check_with_gdb(box, "PyFile_WriteObject", ["/usr/bin/python3", "-IS", "-c",
                                               "sorted([1], key=lambda n: [*map(print, [n])])"])


@pytest.mark.parametrize("compiler", [
    "gcc -O2", "clang -O1", "musl-gcc -O2", "musl-gcc -O2 -static",
    "gcc -O2 -g -gz -fno-asynchronous-unwind-tables"])
def test_every_instruction_has_its_whole_stack(box, build, compiler):
    stacks = stacks_at(box, MARK, [build("frame_shapes.c", compiler), "steps"])
    for stack, _ in stacks:
        names = functions(stack)[3:]
        assert "main" in names, stack
        assert all(caller in CALLERS.get(name, {caller}) for name, caller in zip(names, names[1:]))
        assert "through_library" in names or names[0] in CALLERS, stack
    interrupted = [stack[3] for stack, _ in stacks]
    assert set(functions(interrupted)) >= set(CALLERS)
    assert any(frame.startswith("linux-vdso") for frame in interrupted) or "musl" in compiler
    assert any(frame.startswith("ld-linux") for frame in interrupted) or "musl" in compiler


@pytest.mark.parametrize("compiler", ["gcc -O2", "musl-gcc -O2"])
def test_all_kinds_of_probe_see_whole_stacks(box, build, compiler):
    probes = """pid$target:a.out:[a-z]*:return, pid$target::realigned:, pid$target::with_cold_part:,
                syscall:::entry, syscall:::return, proc:::create, proc:::lwp-exit"""
    stacks = stacks_at(box, probes, [build("frame_shapes.c", compiler), "calls"])
    tops = {tuple(functions(stack)[:2]) for stack, _ in stacks}
    assert {("mark", "handler"), ("realigned", "large"), ("large", "in_thread")} <= tops
    assert any(top[1:] == ("calls",) and ("vfork" in top[0] or top[0].startswith("0x"))
               for top in tops)


def test_ucaller_is_the_second_frame(box, build):
    trace = box.trace("""pid$target::realigned:, syscall::wait4:entry, proc:::create {
                             printf("%A|%k;", ucaller, ustack(2));
                         }""", [build("frame_shapes.c"), "calls"], messages=True)
    pairs = [text.replace("|", " ").split() for text in trace.text.split(";")[:-1]]
    assert len(pairs) > 10
    assert all(caller == second for caller, _, second in pairs)


def test_generated_code_is_crossed_only_by_its_own_frame_pointer(box, build):
    stacks = stacks_at(box, MARK, [build("frame_shapes.c"), "generated"], cut=True)
    cut, whole = sorted((functions(stack) for stack, _ in stacks), key=len)
    assert whole[:2] == cut[:2] == ["mark", "leaf"]
    assert whole[3:6] == ["runs_generated", "generated", "main"]
    assert len(cut) == 3 and cut[2].startswith("0x")


def test_hostile_stacks_do_no_harm(box, build):
    trace = box.trace(MARK + '{ @["walks"] = count(); @most["most"] = max(ustackdepth); }',
                      [build("frame_shapes.c"), "hostile"])
    assert trace.totals["walks"] == 2000
    assert 5 < trace.totals["most"] < 1000


def test_libraries_come_and_go_under_walks(box, build):
    libraries = [build("one_frame.c", f"gcc -O2 -shared -fPIC -DFRAME_SIZE={size}",
                       name=f"{size}.so")
                 for size in (200, 400)]
    stacks = stacks_at(box, MARK + ", syscall::getppid:entry",
                       [build("frame_shapes.c"), "plugins", *libraries])
    relays = {}
    for stack, count in stacks:
        for frame, caller in zip(stack, functions(stack)[1:]):
            if "`relay" in frame:
                assert caller == "through_plugin"
                relays[frame[:3]] = relays.get(frame[:3], 0) + count
    # Two probes for each load, and one for the child's.
    assert relays == {"200": 21, "400": 20}


def test_adapters_show_no_frames_of_their_own(box):
    code = "def inner(): pass\ndef outer(): [*map(lambda _: inner(), [1])]\nouter()"
    stacks = stacks_at(box, 'python$target:::function-entry /copyinstr(arg1) == "inner"/',
                       ["/usr/bin/python3", "-IS", "-c", code])
    ((stack, _),) = stacks
    assert functions(stack)[-1] == "_start"
    assert all(re.match(r"(python3\.\d+|libc\.so\.6)`", frame) for frame in stack)


@needs_erlang
def test_hooks_lead_to_the_function_that_they_lie_in(box):
    """Nothing marks the bottom of an Erlang process's stack."""
    stacks = stacks_at(box, "erlang$target:::process-spawn",
                       ["erl", *OPTIONS, "+JPperf", "true", "-eval", "halt()."],
                       cut=True, flags=["-Z"])
    assert all(stack[0].startswith("beam.smp`") for stack, _ in stacks)
    assert all("erl_create_process" in functions(stack)[:2] for stack, _ in stacks)
    assert any("gen_server:init_it" in frame for stack, _ in stacks for frame in stack)


def test_goroutines_reach_their_bottom(box, build):
    stacks = stacks_at(box, "pid$target::main.survive:entry", [build("goroutines.go"), "1"])
    assert stacks
    assert all(functions(stack)[-1].startswith("runtime.goexit") for stack, _ in stacks)


def test_node_is_crossed_by_frame_pointers(box):
    code = "function down(n) { n ? down(n - 1) : process.chdir('.'); } down(20)"
    command = ["node", "--always-sparkplug", "-e", code]
    ((stack, _),) = stacks_at(box, "syscall::chdir:entry", command)
    assert sum(frame.startswith("0x") for frame in stack) > 20
    assert functions(stack)[-1] == "_start"


def test_the_interpreter_of_the_jvm_is_crossed_by_frame_pointers(box):
    """It pushes its return addresses itself, so no call comes before them."""
    stacks = stacks_at(box, "pid$target:libjava.so:Java_java_io_FileOutputStream_writeBytes:entry",
                       ["java", "-Xint", "-XX:-UsePerfData", "--list-modules"], flags=["-Z"])
    assert stacks
    assert all("start_thread" in functions(stack) for stack, _ in stacks)

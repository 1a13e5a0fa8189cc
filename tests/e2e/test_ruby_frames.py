"""Ruby's frames in jstack(). The oracle is Ruby's own caller_locations."""

import re

import pytest

from support import CHECKOUT
from support.attach import attach, detach
from support.oracles import mapped_library
from support.ruby import DEBIAN, Server, ruby_command, with_constant
from support.runtimes import conda_program

RUBIES = {version: conda_program(f"ruby-{version}", "bin/ruby")
          for version in ("3.2", "3.3", "3.4", "4.0")}
RUBIES["3.1"] = pytest.param(DEBIAN, id="debian")
every_version = pytest.mark.parametrize("ruby", RUBIES.values())
# conda-forge builds 3.2 without it.
with_yjit = pytest.mark.parametrize("ruby", [RUBIES[version] for version in RUBIES
                                             if version != "3.2"])

PLACES = (CHECKOUT / "tests/e2e/programs/ruby_frames.rb").read_text()
PRINT_WRITES = "syscall::write:entry /arg0 == 1/ { jstack(4000); printf(\"end\\n\"); }"
YJIT = ["--yjit", "--yjit-call-threshold=1"]


def is_native(frame):
    return "`" in frame or frame.startswith(("0x", "["))


def ruby_frames(stack):
    return [frame for frame in stack if not is_native(frame)]


def printed_stacks(text):
    return [[line.strip() for line in part.splitlines() if line.strip()]
            for part in text.split("end\n")[:-1]]


def counted_stacks(text):
    """An aggregation by one stack, as pairs of frames and a count."""
    rows = [[line.strip() for line in part.splitlines()] for part in text.strip().split("\n\n")]
    return [(row[:-1], int(row[-1])) for row in rows]


def method_of(frame):
    """Without the file, and the owner that Ruby 3.4 adds."""
    return re.sub(r"\S+[#.](?=\S+$)", "", re.sub(r" \(\S+\)$", "", frame))


def as_backtrace(frames):
    """Ruby gives its C methods the place of their caller, and in later versions all its own."""
    result, place = [], " (:0)"
    for frame in reversed(frames):
        label, own_place = re.fullmatch(r"(.*?)( \([^()]*:\d+\))?", frame).groups()
        if own_place and not own_place.startswith(" (<internal:"):
            place = own_place
        result.insert(0, label + place)
    return result


def check_against_backtraces(trace):
    backtraces = [line.split("\t") for line in trace.stdout.splitlines()]
    stacks = printed_stacks(trace.text)
    assert len(stacks) == len(backtraces) > 190
    for stack, backtrace in zip(stacks, backtraces):
        write, *frames = ruby_frames(stack)
        assert write in ("syswrite", "IO#syswrite")
        assert as_backtrace(frames) == as_backtrace(backtrace)
    return stacks


@every_version
def test_frames_equal_caller_locations(box, ruby):
    stacks = check_against_backtraces(box.trace(PRINT_WRITES, ruby_command(box, ruby, PLACES)))
    for stack in stacks:
        kinds = "".join("L" if "`rb_vm_exec+" in frame else "n" if is_native(frame) else "r"
                        for frame in stack)
        # Only the fiber of an Enumerator begins with C methods, which no loop runs.
        assert re.fullmatch(r"(n+r+L)+n+(r+n)?", kinds), stack


@with_yjit
def test_frames_under_yjit(box, ruby):
    trace = box.trace(PRINT_WRITES, ruby_command(box, ruby, PLACES, *YJIT), messages=True)
    check_against_backtraces(trace)
    assert "t.rb" not in trace.stderr


WRITER = """
    def save = $stdout.syswrite("x")
    def log = $stdout.syswrite("y")
    def work
      300.times { save }
      7.times { log }
    end
"""


def writes_by_method(text):
    return {method_of(caller): count for stack, count in counted_stacks(text)
            for caller in ruby_frames(stack)[1:2]}


@every_version
def test_writes_are_put_on_their_method(box, ruby):
    trace = box.trace("syscall::write:entry { @[jstack()] = count(); }",
                      ruby_command(box, ruby, WRITER + "work"))
    assert writes_by_method(trace.text)["save"] == 300
    assert writes_by_method(trace.text)["log"] == 7


@every_version
def test_attach_finds_a_thread_that_runs_already(box, ruby):
    server = Server(box, ruby, WRITER + """
        $jobs = Queue.new
        $worker = Thread.new { $jobs.pop; work; puts }
        Thread.pass until $worker.stop?
        serve""")
    tracer = attach(box, "syscall::write:entry /arg0 == 1 && tid != pid && copyinstr(arg1, 1) > "
                         '"a"/ { @[jstack()] = count(); }', server.pid)
    server.evaluate("$jobs << 1; $worker.join; 1")
    assert writes_by_method(detach(tracer).text) == {"save": 300, "log": 7}
    server.finish()


@every_version
def test_adapter_and_function_probes(box, ruby):
    trace = box.trace("""
        ruby*:::method-entry { self->is_inside = copyinstr(arg1) == "inner"; }
        ruby*:::method-entry /copyinstr(arg1) == "inner"/ { jstack(); printf("end\\n"); }
        pid$target:libruby*:rb_ary_join:entry /self->is_inside/ { jstack(); printf("end\\n"); }
    """, ruby_command(box, ruby, "def inner\n[1] * ','\nend\ndef outer = inner\nouter"))
    entry, join = ([method_of(frame) for frame in ruby_frames(stack)]
                   for stack in printed_stacks(trace.text))
    assert entry == ["inner", "outer", "<main>"]
    assert join == ["*", *entry]


def test_deep_stack_is_cut_at_the_limit(box):
    source = "def down(n) = n == 0 ? $stdout.syswrite('x') : down(n - 1)\ndown(8000)"
    trace = box.trace(PRINT_WRITES.replace("4000", "50"), ruby_command(box, DEBIAN, source))
    (stack,) = printed_stacks(trace.text)
    assert stack[30:50] == ["down (t.rb:1)"] * 20
    assert len(ruby_frames(stack)) < 50


# Each method calls only the next of its family, so a stale or misread frame shows as a wrong pair.
FAMILIES = """
    def define_families(round)
      %w[a b c].each do |family|
        eval(<<~CODE, binding, "#{family}.rb", 1)
          def #{family}1 = #{family}2
          def #{family}2 = [1, 2].each { #{family}3 }
          def #{family}3 = #{family}4("x" * 3)
          def #{family}4(text) = $action.call
        CODE
        $litter = Array.new(500) { "litter #{round}" }
      end
    end

    def run_families = (a1; b1; c1)
    def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
    def busy? = cpu_time < ($deadline ||= cpu_time + 0.25)
    $VERBOSE = nil
"""
CALLS = """
    $action = -> {}
    define_families(0)
    (1..1000).each { run_families } while busy?
"""
COMPACTIONS = """
    $action = -> { GC.compact }
    while busy?
      define_families(1)
      run_families
    end
"""
# Another thread compacts while this one is in a system call.
BYSTANDER = """
    null = File.open("/dev/null", "w")
    $action = -> { null.syswrite("x") }
    define_families(0)
    Thread.new { loop { define_families(1); GC.compact; Thread.pass } }
    run_families while busy?
"""
# All else that is on the stack while the families run.
KNOWN = {"<main>", "run_families", "?", "each", "call", "compact", "*", "syswrite"}


def check_families(text):
    """Returns how many stacks were in the families."""
    total = 0
    for stack, count in counted_stacks(text):
        members = []
        if not any("run_families (t.rb" in frame for frame in stack):
            continue
        for frame in ruby_frames(stack):
            name = method_of(frame).split()[-1]
            member = re.fullmatch(r"([abc])([1-4])", name)
            assert member or name in KNOWN, stack
            if member:
                assert re.search(rf" \({member[1]}\.rb(:{member[2]})?\)$", frame), stack
                members += [] if frame.startswith("block") else [name]
        if members and "?" not in stack:
            family, depth = members[0]
            assert members == [f"{family}{level}" for level in range(int(depth), 0, -1)], stack
            total += count
    return total


def sample_families(box, ruby, source, *options, probe="profile-4999"):
    trace = box.trace(probe + " { @[jstack()] = count(); }",
                      ruby_command(box, ruby, FAMILIES + source + "puts :done", *options),
                      messages=True, compare=False)
    assert trace.stdout == "done\n"
    assert check_families(trace.text) > 0


@every_version
def test_samples_never_show_a_half_built_frame(box, ruby):
    sample_families(box, ruby, CALLS)


@with_yjit
def test_samples_under_yjit(box, ruby):
    sample_families(box, ruby, CALLS, *YJIT)


@every_version
def test_samples_during_compaction(box, ruby):
    sample_families(box, ruby, COMPACTIONS)


@every_version
def test_probes_while_another_thread_compacts(box, ruby):
    sample_families(box, ruby, BYSTANDER, probe="syscall::write:, syscall::mprotect:")


@pytest.mark.parametrize("ruby", [RUBIES["3.3"], RUBIES["4.0"]])
def test_stripped_build(box, ruby):
    box.output("strip", "-o", "libruby.so", mapped_library(box, ruby, "libruby"))
    assert "rb_vm_exec" not in box.output("nm", "-D", "libruby.so")
    command = ["env", "LD_PRELOAD=./libruby.so", *ruby_command(box, ruby, PLACES)]
    stacks = check_against_backtraces(box.trace(PRINT_WRITES, command, messages=True))
    # C calls the block, so native frames lie between the two.
    assert is_native(stacks[4][[method_of(frame) for frame in stacks[4]].index("each") - 1])


@pytest.mark.parametrize("constant, values, cause", [
    ("ruby_api_version", (3, 9), "it is Ruby 3.9, and dscope knows 3.1 to 4.0"),
    ("ruby_patchlevel", (-1,), "it is a preview or a development build")], ids=["new", "preview"])
def test_unknown_ruby_gets_a_message_and_native_frames(box, constant, values, cause):
    trace = box.trace(PRINT_WRITES, [DEBIAN, "--version"],
                      env=with_constant(box, constant, *values), messages=True)
    assert trace.stderr.count(cause) == 1
    assert "`ruby_process_options+" in trace.text

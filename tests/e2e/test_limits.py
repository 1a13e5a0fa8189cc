"""What does not fit is counted, and the message names the cure. A target's own limits hold."""

import os
import re
import resource
import signal

import pytest
from support import wait_until
from support.attach import assert_clean, attach, collect, detach, start_attach, start_target
from support.process import status_field

FIRINGS = 20000
THREADS = 4
FIRED = FIRINGS * THREADS
MIB = 1 << 20
RECORDS = 'burst*:::fire { printf("%d\\n", arg0); }'
KEYS = 'burst*:::fire { @[arg0] = count(); } END { printa("%d\\n", @); }'


def reported(what, messages):
    return sum(map(int, re.findall(rf"^dscope: (\d+) {what}s?\b", messages, flags=re.M)))


def start_burst(box, build, script, *options):
    target = start_target(box, build("burst.c"), str(FIRINGS), str(THREADS))
    return target, attach(box, script, target.pid, flags=[f"-x{option}" for option in options])


def stop(tracer):
    os.kill(tracer.pid, signal.SIGSTOP)
    wait_until(lambda: status_field(tracer.pid, "State")[0] == "T", "dscope to stop")


def burst_unattended(box, build, script, *options):
    """All firings happen while nothing is consumed."""
    target, tracer = start_burst(box, build, script, *options)
    stop(tracer)
    target.send_input("\n")
    target.wait_for_output("fired")
    os.kill(tracer.pid, signal.SIGCONT)
    return detach(tracer, messages=True)


def burst(box, build, script, *options):
    target, tracer = start_burst(box, build, script, *options)
    target.close_input()
    return collect(tracer, messages=True)


def assert_accounted_for(trace, what):
    kept = set(map(int, trace.lines))
    assert len(kept) == len(trace.lines)
    assert kept <= set(range(1, FIRED + 1))
    assert len(kept) + reported(what, trace.stderr) == FIRED


@pytest.mark.parametrize("script, option, what", [(RECORDS, "bufsize", "drop"),
                                                  (KEYS, "aggsize", "aggregation drop")],
                         ids=["ring", "table"])
class TestFullBuffers:
    def test_drops_are_counted(self, box, build, script, option, what):
        trace = burst_unattended(box, build, script, f"{option}=16k")
        assert_accounted_for(trace, what)
        assert 0 < len(trace.lines) < FIRED
        assert trace.stderr.count(f"raise -x {option} or set -x overflow=wait") == 1

    def test_drops_are_counted_while_the_tracer_consumes(self, box, build, script, option, what):
        assert_accounted_for(burst(box, build, script, f"{option}=4k"), what)

    def test_more_room_cures_it(self, box, build, script, option, what):
        trace = burst_unattended(box, build, script, f"{option}=8m")
        assert (len(trace.lines), trace.stderr) == (FIRED, "")

    def test_waiting_cures_it(self, box, build, script, option, what):
        trace = burst(box, build, script, f"{option}=16k", "overflow=wait")
        assert (len(trace.lines), trace.stderr) == (FIRED, "")

    def test_a_command_can_be_told_to_drop(self, box, build, script, option, what):
        tracer = box.start_trace(script, [build("burst.c"), str(FIRINGS), str(THREADS)],
                                 flags=[f"-x{option}=16k", "-xoverflow=drop"])
        tracer.wait_for_output("ready")
        stop(tracer)
        tracer.close_input()
        tracer.wait_for_output("fired")
        os.kill(tracer.pid, signal.SIGCONT)
        trace = box.finish_trace(tracer)
        assert_accounted_for(trace, what)
        assert len(trace.lines) < FIRED


@pytest.mark.parametrize("array", ["items", "self->items"])
class TestFullArrays:
    def kept(self, box, build, array, afterwards, size):
        script = f"""burst*:::fire {{ {array}[arg0] = arg0; }}
                     burst*:::fire /{array}[arg0] == arg0/ {{ @ = count(); {afterwards} }}"""
        trace = burst(box, build, script, f"dynvarsize={size}")
        return trace.totals[""], trace.stderr

    def test_drops_are_counted(self, box, build, array):
        kept, messages = self.kept(box, build, array, "", "16k")
        assert 0 < kept < FIRED
        assert kept + reported("dynamic variable drop", messages) == FIRED
        assert messages.count("raise -x dynvarsize") == 1

    def test_more_room_cures_it(self, box, build, array):
        assert self.kept(box, build, array, "", "8m") == (FIRED, "")

    def test_assigning_zero_cures_it(self, box, build, array):
        assert self.kept(box, build, array, f"{array}[arg0] = 0;", "16k") == (FIRED, "")

    @pytest.mark.parametrize("kind, member, release", [
        ("struct { int a, b; }", ".b", "[arg0].b = 0"),
        ("struct { int a, b; }", ".b", "[arg0] = 0"),
        ("uint8_t", "", "[arg0] += 255"),
    ])
    def test_an_element_of_zeros_is_freed(self, box, build, array, kind, member, release):
        script = f"""{"self" if "self" in array else ""} {kind} items[int64_t];
                     burst*:::fire {{ {array}[arg0]{member} = 1; @ = sum({array}[arg0]{member});
                                      {array}{release}; }}"""
        trace = burst(box, build, script, "dynvarsize=16k")
        assert (trace.totals[""], trace.stderr) == (FIRED, "")


def test_scratch_space(box, build):
    script = "burst*:::fire { this->room = alloca(arg0 * 1024); @ = count(); }"
    command = [build("burst.c"), "100"]
    trace = box.trace(script, command, messages=True)
    assert trace.totals == {"": 64}
    assert trace.stderr.count("out of scratch space") == 100 - 64
    assert trace.stderr.count("raise -x scratchsize") == 1
    assert box.trace(script, command, flags=["-xscratchsize=100k"]).totals == {"": 100}


SIZES = ["aggsize", "bufsize", "dynvarsize", "scratchsize", "strsize", "maxthreads"]
USES_EVERYTHING = """
    burst*:::fire {
        items[probename] = self->items[probename] = 1; this->room = alloca(1);
        @[probename] = sum(items[probename] + self->items[probename]); trace("");
    }"""


@pytest.mark.parametrize("option", SIZES)
@pytest.mark.parametrize("value", ["0", "-1", "", "lots", "1.5m", "2g", "99999999999999999999"])
def test_silly_values_are_refused(box, option, value):
    result = box.dscope("-x", f"{option}={value}", "-n", "BEGIN { exit(0); }")
    assert result.status == 1
    assert result.stderr.startswith(f"dscope: failed to set -x {option}: ")
    assert value in result.stderr


@pytest.mark.parametrize("option", ["aggsize=16", "aggsize=1g", "bufsize=64", "bufsize=1g",
                                    "dynvarsize=4k", "dynvarsize=1g", "scratchsize=1",
                                    "scratchsize=1g", "strsize=32k", "maxthreads=2",
                                    "maxthreads=1048576"])
def test_extreme_values_work(box, build, option):
    trace = box.trace(USES_EVERYTHING, [build("burst.c"), "100"], flags=["-x", option])
    assert trace.totals == {"fire": 200}


WORK = "thrifty*::: { @[probename] = count(); }"


def under_limit(megabytes, *command):
    return ["prlimit", f"--as={megabytes * MIB}", *command]


def test_dscope_and_its_command_under_one_limit_on_address_space(box, build):
    result = box.run(*under_limit(256, box.stage.dscope, "-qn", WORK,
                                  "-c", f"{build('thrifty.c')} 8 160"))
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.split() == ["ready", "finished", "start", "1", "work", "8"]


def test_dscope_says_when_its_own_address_space_is_short(box, build):
    result = box.run(*under_limit(256, box.stage.dscope, "-qn", WORK,
                                  "-c", f"{build('thrifty.c')} 60"))
    assert result.status == 0 and "finished" in result.stdout
    assert "ulimit -v" in result.stderr
    assert int(result.stdout.split()[-1]) + reported("thread", result.stderr) == 60


def test_most_of_a_limited_address_space_is_left_to_the_target(box, build):
    target = start_target(box, *under_limit(128, build("thrifty.c"), "40", "86"))
    tracer = attach(box, WORK, target.pid)
    target.close_input()
    trace = collect(tracer, messages=True)
    assert target.wait().stdout == "ready\nfinished\n"
    assert 0 < trace.totals["work"] == 40 - reported("thread", trace.stderr) < 40
    assert "raise its `ulimit -v`" in trace.stderr


def assert_refused(box, target, cure):
    result = start_attach(box, WORK, target.pid).wait()
    assert result.status == 1
    assert cure in result.stderr
    assert_clean(target.pid)
    target.close_input()
    assert target.wait().stdout == "ready\nfinished\n"


def test_a_target_with_too_little_address_space_is_refused(box, build):
    assert_refused(box, start_target(box, *under_limit(16, build("thrifty.c"), "4", "12")),
                   "raise its `ulimit -v`")


@pytest.fixture
def locker(build):
    """A command that needs most of a limit on locked memory."""
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < 8 * MIB:
        pytest.skip("the hard limit on locked memory is below 8 MiB, too low for mlockall()")
    return ["prlimit", f"--memlock={8 * MIB}", build("thrifty.c"), "4", "4", "lock"]


def test_a_command_is_let_go_before_it_locks_its_memory(box, locker):
    trace = box.trace(WORK, locker, flags=["-Z"], messages=True)
    assert trace.totals == {"start": 1}
    assert re.search("no longer traced: .*mlockall.*`ulimit -l unlimited`", trace.stderr)


def test_a_process_that_has_locked_its_memory_is_refused(box, locker):
    assert_refused(box, start_target(box, *locker), "`ulimit -l unlimited`")

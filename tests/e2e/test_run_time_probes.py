"""Probes that a program makes with <dscope/dynamic.h>."""

import re

import pytest

from support import CHECKOUT
from support.attach import (assert_clean, attach, collect, descriptors, detach, mappings,
                            start_target, supervisor_of)
from support.process import status_field

SYS_MEMFD_CREATE, SYS_MEMBARRIER = 319, 324
TICKS = "jit*:::tick { @[arg0] = count(); }"


@pytest.fixture
def steps(build, libdscope):
    """steps("make fire=1") is that command of programs/run_time.c."""
    program = build("run_time.c", f"gcc -O2 -I{CHECKOUT}/include",
                    link=[libdscope, f"-Wl,-rpath,{libdscope.parent}"])
    return lambda text: [program, *text.split()]


def test_python_example(box, libdscope):
    program, script = ((CHECKOUT / f"examples/dynamic_probes.{kind}").read_text()
                       for kind in ("py", "d"))
    trace = box.trace(script, [f"./{box.write('shop.py', program, 0o755)}"], flags=["-Z"],
                      env={"LD_LIBRARY_PATH": libdscope.parent})
    assert trace.lines == ["tea        350", "scones     420", "voucher   -100", "total      670"]
    assert trace.stdout == "670 cents\n"


def test_arguments_have_their_width_and_sign(box, steps):
    trace = box.trace("""
        my-vm$target:::every-type {
            printf("%d %d %d %d %d %d %d %u %x %x\\n", arg0, arg1, arg2, arg3, arg4, arg5, arg6,
                   arg7, arg10, arg11);
        }
        my-vm$target:::every-type /arg8/ { printf("%s %s\\n", copyinstr(arg8), copyinstr(arg9)); }
        my-vm$target:::none { printf("%s %s\\n", probemod, probefunc); }
        """, steps("types"), flags=["-Z"])
    assert trace.lines == [
        f"-1 255 -1 65535 -1 4294967295 -1 {2**64 - 1} 3fe0000000000000 1234", "text more",
        "-1 0 0 0 0 0 0 0 0 0", "my__vm.probes my__vm_none"]


def test_declared_types_are_listed_and_used(box, steps):
    """With its descriptor closed, they come from the process's memory."""
    target = start_target(box, *steps("types close=3 pause types"))
    listing = box.output(box.stage.dscope, "-lv", "-n", "my-vm$target:::every-type",
                         "-p", str(target.pid))
    assert re.findall(r"args\[\d+\]: (.*)", listing) == [
        "int8_t", "uint8_t", "short", "unsigned short", "int", "uint32_t", "int64_t", "size_t",
        "char *", "string", "double", "void *"]
    tracer = attach(box, 'my-vm$target:::every-type /arg9/ { printf("%d %s %.2f\\n", '
                    "sizeof (args[2]), args[9], args[10]); }", target.pid)
    target.send_input("\n")
    assert collect(tracer).lines == ["2 more 0.50"]


def test_is_enabled_follows_the_tracer_and_the_load(box, steps):
    command = steps("make state unload state fire=9 reload=1 state")
    states = "enabled {0}, semaphore {0}\nenabled 0, semaphore -1\nenabled {0}, semaphore {0}\n"
    assert box.output(*command) == states.format(0)
    trace = box.trace(TICKS, command, flags=["-Z"], compare=False)
    assert (trace.stdout, trace.totals) == (states.format(1), {"1": 1})


@pytest.mark.parametrize("before", ["make=1", "make=1 close=3"])
def test_late_attach(box, steps, before):
    target = start_target(box, *steps(f"{before} pause fire=5 pause=1 state"))
    listing = box.dscope("-l", "-n", "jit$target:::", "-p", str(target.pid))
    assert listing.stderr == ""
    assert [line.split()[1:] for line in listing.stdout.splitlines()[1:]] == [
        [f"jit{target.pid}", "jit.probes", f"jit_{name}", name] for name in ("other0", "tick")]
    known = descriptors(target.pid)
    tracer = attach(box, TICKS, target.pid)
    target.send_input("\n")
    target.wait_for_output("ready 1")
    assert detach(tracer).totals == {"5": 1}
    assert_clean(target.pid, known)
    target.send_input("\n")
    assert target.wait().stdout.endswith("enabled 0, semaphore 0\n")


def test_closed_descriptor_whose_number_is_used_again(box, steps):
    command = steps("make close=3 make=1 fire=1 close=3 make=2 fire=2 close=3 open=3 unload has=3 "
                    "close=0 make fire=3 open=0")
    trace = box.trace(TICKS, command, flags=["-Z"])
    assert trace.totals == {"1": 1, "2": 1, "3": 1}


def test_many_providers_and_many_probes(box, steps):
    trace = box.trace("jit*:::tick { @[probemod] = sum(arg0); }",
                      steps("many=200 make=5000 fire=7"), flags=["-Z"])
    assert trace.totals == {"jit.probes": 7} | {f"jit{n}x.probes": n for n in range(200)}


def test_unloading_while_threads_fire(box, steps):
    box.output(*steps("make threads=3 reload=300"))
    box.output(*steps(f"deny={SYS_MEMBARRIER} make threads=3 reload=50"))
    box.output(*steps(f"make threads=1 deny={SYS_MEMBARRIER} reload=3"))
    trace = box.trace(TICKS, steps("make threads=2 reload=30"), flags=["-Z"], compare=False)
    assert trace.totals["1"] == 30 and trace.totals["0"] > 0


def test_attaching_and_leaving_while_providers_come_and_go(box, steps):
    target = start_target(box, *steps("pause rounds=1000000000"))
    target.send_input("\n")
    for _ in range(5):
        tracer = attach(box, 'jit*:::tick /++n <= 20/ { printf("%d\\n", arg0); } '
                        "jit*:::tick /n == 20/ { exit(0); }", target.pid, flags=["-Z"])
        rounds = [int(line) for line in collect(tracer).lines]
        assert rounds == list(range(rounds[0], rounds[0] + 20))
    assert target.living()


def test_child_keeps_probes_and_unloads_without_its_parents_threads(box, steps):
    trace = box.trace("jit*:::tick /arg0/ { @[arg0] = count(); }",
                      steps("make threads=1 forks=20 fire=3"), flags=["-Z"])
    assert trace.totals == {"1": 20, "2": 20, "3": 1}


def test_a_thousand_rounds_leak_nothing(box, steps):
    target = start_target(box, *steps("pause rounds=300 pause=1 rounds=1000 pause=2"))
    tracer = attach(box, "jit*:::tick { @ = count(); }", target.pid, flags=["-Z"])
    supervisor = supervisor_of(target.pid)

    def measure(pause):
        target.send_input("\n")
        target.wait_for_output(f"ready {pause}")
        own = (re.findall(r"heap (\d+)", target.stdout)[-1], descriptors(target.pid),
               len(mappings(target.pid)))
        return own, [int(status_field(pid, "RssAnon").split()[0])
                     for pid in (tracer.pid, supervisor)]

    (own_before, kilobytes_before), (own, kilobytes) = measure(1), measure(2)
    assert own == own_before
    # The supervisor keeps up to 128 files that are no longer loaded.
    assert len(descriptors(supervisor)) < 200
    assert sum(kilobytes) - sum(kilobytes_before) < 1000
    target.send_input("\n")
    assert collect(tracer).text.split() == ["1300"]


def test_memfd_denied(box, steps):
    command = steps(f"deny={SYS_MEMFD_CREATE} make fire=4 reload=1")
    trace = box.trace("jit*:::tick { @[probemod, arg0] = count(); }", command, flags=["-Z"],
                      env={"TMPDIR": box.directory})
    assert trace.totals == {"jit.probes 4": 1, "jit.probes 1": 1}
    assert not list(box.directory.glob("dscope-*"))
    assert box.output(*command, env={"TMPDIR": "absent"}) == (
        "ENOENT: cannot load provider jit: memfd_create: Operation not permitted; "
        "and in absent: cannot create a directory: No such file or directory\n")


def test_file_size_limit_is_an_error_and_no_signal(box, steps):
    assert box.output(*steps("fsize=4096 make")).startswith("EFBIG: cannot load provider jit: ")


def test_stack_stays_unexecutable_and_the_object_is_sound(box, steps):
    target = start_target(box, *steps("make=2 pause"))
    assert [m.permissions for m in mappings(target.pid) if m.path == "[stack]"] == ["rw-p"]
    report = box.run("readelf", "--all", "--lint", "-wf", f"/proc/{target.pid}/fd/3")
    assert report.stderr == ""
    # bpftrace reads the section headers in one pass, and needs this order.
    assert re.search(r"\] \.text .*\] \.probes .*\] \.note\.stapsdt ", report.stdout, flags=re.S)
    assert report.stdout.count(" FDE ") == 3 and "IBT, SHSTK" in report.stdout


def test_gdb_lists_stops_reads_and_unwinds(box, steps):
    commands = ["set breakpoint pending on", "break -probe-stap jit:tick", "run", "info probes",
                "print $_probe_arg0", "backtrace"]
    log = box.output("gdb", "-batch", "-nx", *(f"-ex={command}" for command in commands),
                     "--args", *steps("make=1 fire=-42"))
    assert re.search(r"stap +jit +other0 ", log)
    assert "$1 = -42" in log
    assert re.search(r"#0 .* in jit_tick .* in main ", log, flags=re.S)


def test_gdb_attaches_late(box, steps):
    target = start_target(box, *steps("make pause"))
    log = box.output("gdb", "-batch", "-nx", "-ex=info probes stap jit", "-p", str(target.pid))
    assert re.search(r"stap +jit +tick ", log)

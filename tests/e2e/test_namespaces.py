"""Targets that see other files and other process ids than the tracer does."""

import os
import re
import shutil

import pytest

from support.attach import assert_clean, attach, collect, detach, start_target
from support.namespace import AS_ROOT, OWN_PIDS, inner_pid, only_child, require_namespaces

SCRIPT = """lineage*:::step, plugin*:::working { @[probemod, probename] = count(); }
            syscall::getppid:entry /execname == "lineage"/ { @["any", probefunc] = count(); }"""
KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
STEPS = "10 plugin thread 100 spawn 1000"
TOTALS = {"lineage step": 1112, "plugin.so working": 2, "any getppid": 1114}

# The program and its libraries are copies that exist only in the new mount.
FURNISH = """set -e
    cp /bin/mount .  # a copy is not setuid
    ./mount -t tmpfs tmpfs jail
    cp $1 plugin.so jail
    shift
    cd jail
    mkdir -p lib lib64 old
    cp /lib/x86_64-linux-gnu/libc.so.6 lib
    cp /lib64/ld-linux-x86-64.so.2 lib64
"""
CONFINEMENTS = {
    "mount": (["--mount"], 'exec ./lineage "$@"'),
    "chroot": (["--mount"], 'exec /usr/sbin/chroot . /lineage "$@"'),
    "pivot": (["--mount"], '/sbin/pivot_root . old; exec /lineage "$@"'),
    "container": (OWN_PIDS + ["--net", "--ipc", "--uts"],
                  '/sbin/pivot_root . old; exec /lineage "$@"'),
}


@pytest.fixture(autouse=True)
def namespaces(box):
    require_namespaces(box)


def confined(box, how, command):
    (box.directory / "jail").mkdir()
    flags, last_line = CONFINEMENTS[how]
    return [*AS_ROOT, *flags, "sh", box.write("confine", FURNISH + last_line), *command]


@pytest.mark.parametrize("how", CONFINEMENTS)
def test_command_that_confines_itself(box, lineage, how):
    assert box.trace(SCRIPT, confined(box, how, lineage(STEPS)), flags=["-Z"]).totals == TOTALS


@pytest.mark.parametrize("how", CONFINEMENTS)
def test_attach_to_a_confined_process(box, lineage, how):
    command = confined(box, how, lineage(f"wait {STEPS}"))
    target = start_target(box, *command)
    pid = only_child(target.pid) if how == "container" else target.pid
    tracer = attach(box, SCRIPT, pid, flags=["-Z"])
    target.close_input()
    assert collect(tracer).totals == TOTALS
    assert target.wait() == box.run(*command)


def test_libraries_that_were_loaded_before_a_chroot(box):
    jailed = "import os; os.chroot('.'); print('ready', flush=True); os.read(0, 1); os.getppid()"
    target = start_target(box, *AS_ROOT, "python3", "-c", jailed)
    tracer = attach(box, "pid$target:libc*:getppid:entry { @[probefunc] = count(); }", target.pid)
    target.close_input()
    assert collect(tracer).totals == {"getppid": 1}


def test_another_file_at_the_same_path_is_not_mistaken(box, build, lineage):
    """Outside, the path names another build of the library."""
    inside = build("plugin.c", "gcc -O0 -shared -fPIC")
    (box.directory / "plugin.so").unlink()
    shutil.copy(build("plugin.c", "gcc -O2 -shared -fPIC"), box.directory / "plugin.so")
    trace = box.trace('pid$target:plugin.so:plugin_work:return { printf("%d\\n", arg1); }',
                      [*AS_ROOT, "--mount", "sh", "-c", 'mount --bind $0 plugin.so; exec "$@"',
                       inside, *lineage("plugin")], flags=["-Z"])
    assert trace.lines == ["1", "2"]


def test_ids_are_the_tracers(box, build):
    target = start_target(box, *AS_ROOT, *OWN_PIDS, build("service.c"))
    pid = only_child(target.pid)
    assert inner_pid(pid) == 1
    tracer = attach(box, f"""service{pid}:::request {{
                                 @[probeprov, pid, tid, copyinstr(arg1)] = count();
                             }}""")
    target.close_input()
    assert collect(tracer).totals == {f"service{pid} {pid} {pid} x": 1000}
    assert target.wait().stdout == "ready 1\nfinished\n"


def test_detach_from_a_process_with_its_own_ids(box, lineage):
    command = [*AS_ROOT, *OWN_PIDS, *lineage("wait inspect")]
    target = start_target(box, *command)
    detach(attach(box, SCRIPT, only_child(target.pid), flags=["-Z"]), unmatched=True)
    assert_clean(only_child(target.pid))
    target.close_input()
    assert target.wait() == box.run(*command)


@pytest.mark.skipif(KERNEL < (6, 9), reason="only since Linux 6.9 can a pidfd name a thread")
def test_leader_that_has_exited_in_a_container(box, lineage):
    command = [*AS_ROOT, *OWN_PIDS, *lineage("heir wait 10")]
    target = start_target(box, *command)
    tracer = attach(box, SCRIPT, only_child(target.pid), flags=["-Z"])
    target.close_input()
    assert collect(tracer, unmatched=True).totals == {"lineage step": 10, "any getppid": 10}


def test_tracer_whose_proc_is_another_namespaces_is_refused(box, lineage):
    """Its ids would name other processes there."""
    result = box.run(*AS_ROOT, "--pid", "--fork", box.stage.dscope, "-n", SCRIPT,
                     "-c", f"{lineage('')[0]} wait")
    assert (result.status, result.stdout) == (1, "")
    assert "/proc" in result.stderr and "--mount-proc" in result.stderr

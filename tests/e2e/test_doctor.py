"""dscope doctor. Its findings on processes are checked along with each refusal."""

import shutil

import pytest

from support.attach import start_target
from support.hardening import hardened

# The kernel's own setting stays as it is: a private mount shows dscope another.
UNDER_YAMA = """mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
    echo $1 > /proc/sys/kernel/yama/ptrace_scope &&
    exec setpriv --bounding-set=-all --inh-caps=-all "$2" doctor"""


def test_nothing_in_the_way(box):
    result = box.dscope("doctor")
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout == "ok       tracing a command\nok       attaching to a process\n"


def test_each_process_gets_a_line(box, build):
    bad, good = start_target(box, hardened(build), "undumpable"), start_target(box, hardened(build))
    result = box.dscope("doctor", "-p", str(bad.pid), "-p", str(good.pid))
    assert result.status == 1
    _, first, second = result.stdout.splitlines()
    assert first.startswith(f"problem  process {bad.pid} (hardened): it is non-dumpable")
    assert second == f"ok       process {good.pid} (hardened)"


def test_name_stays_text(box, build):
    target = start_target(box, shutil.copy(hardened(build), box.directory / "a\033[2Jb"))
    result = box.dscope("doctor", "-p", str(target.pid))
    assert result.status == 0 and "[2Jb" in result.stdout and "\033" not in result.stdout


@pytest.mark.parametrize("scope, cure", [(1, "with -c"), (2, "as root"), (3, "reboot")])
def test_yama(box, scope, cure):
    private = ["unshare", "--map-root-user", "--mount"]
    if box.run(*private, "true").status:
        pytest.skip("this system gives users no namespaces")
    result = box.run(*private, "sh", "-c", UNDER_YAMA, "sh", str(scope), box.stage.dscope)
    assert (result.status, result.stderr) == (1, "")
    assert f"ptrace_scope is {scope}" in result.stdout and cure in result.stdout


@pytest.mark.parametrize("arguments, status", [(["1"], 2), (["-c", "ls"], 2), (["-p", "x"], 1)])
def test_bad_usage(box, arguments, status):
    result = box.dscope("doctor", *arguments)
    assert (result.status, result.stdout) == (status, "")


def test_help_names_it(box):
    assert "dscope doctor [-p PID]" in box.dscope("doctor", "--help").stdout

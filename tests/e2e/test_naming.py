"""The ways to say which processes are traced: -c, -p, a description, and --all."""

import os
import signal
import subprocess

import pytest

from support import wait_until
from support.attach import ARMED, assert_clean, attach, collect, detach, mappings, start_target
from support.namespace import Island, inner_pid, only_child
from support.process import status_field
from support.sandbox import command_line

BY_PID = "lineage*:::step { @[pid] = count(); }"
WHO = 'lineage*:::step { @[pid == $target ? "target" : "other"] = count(); }'


def finish(box, target, command):
    target.close_input()
    assert target.wait() == box.run(*command)


def is_traced(pid):
    return status_field(pid, "TracerPid") != "0"


def test_several_processes_are_traced_until_the_last_ends(box, lineage):
    commands = [lineage(f"wait {times}") for times in (10, 100, 1000)]
    targets = [start_target(box, *command) for command in commands]
    pids = [target.pid for target in targets]
    tracer = attach(box, BY_PID + 'END { printf("target %d\\n", $target); }', *pids[::-1], pids[0])
    for target, command in zip(targets, commands):
        finish(box, target, command)
    assert collect(tracer).totals == {str(pids[0]): 10, str(pids[1]): 100, str(pids[2]): 1000,
                                      "target": pids[2]}


def test_several_commands(box, lineage):
    others = ["-c" + command_line(lineage(steps)) for steps in ("100", "fork 1000")]
    trace = box.trace(WHO, lineage("10"), flags=others, compare=False)
    assert (trace.totals, trace.stdout) == ({"target": 100, "other": 1011}, "status 0x700\n")


@pytest.mark.parametrize("first, totals", [("-p", {"target": 10, "other": 100}),
                                           ("-c", {"target": 100, "other": 10})])
def test_command_and_process_together(box, lineage, first, totals):
    target = start_target(box, *lineage("wait 10"))
    flags = {"-p": str(target.pid), "-c": command_line(lineage("100"))}
    tracer = attach(box, WHO, flags=[first + flags.pop(first), *flags.popitem()])
    finish(box, target, lineage("wait 10"))
    assert collect(tracer).totals == totals


def test_the_end_kills_commands_and_lets_processes_go(box, lineage):
    command = lineage("wait inspect")
    target = start_target(box, *command)
    tracer = attach(box, BY_PID, target.pid, flags=["-c", command_line(lineage("10 wait"))])
    tracer.wait_for_output("ready\n")
    assert detach(tracer).text.split()[-1] == "10"
    finish(box, target, command)


@pytest.mark.parametrize("order", [1, -1], ids=["parent-first", "child-first"])
def test_parent_and_child_are_both_named(box, lineage, order):
    command = lineage("fork wait 100")
    parent = start_target(box, *command)
    pids = [parent.pid, only_child(parent.pid)]
    script = "".join(f"pid{pid}::work:entry {{ @[{pid}, pid] = count(); }}" for pid in pids)
    tracer = attach(box, script, *pids[::order])
    finish(box, parent, command)
    assert collect(tracer).totals == {f"{pids[0]} {pids[0]}": 1, f"{pids[1]} {pids[1]}": 100}


def test_descriptions_name_processes(box, lineage):
    commands = [lineage(f"wait {times}") for times in (10, 100)]
    one, two = targets = [start_target(box, *command) for command in commands]
    bystander = start_target(box, *commands[0])
    tracer = attach(box, f"""pid{one.pid}::work:entry, lineage{two.pid}:::step {{
                                 @[probeprov, pid] = count();
                             }}""")
    assert not is_traced(bystander.pid)
    for target, command in zip(targets, commands):
        finish(box, target, command)
    assert collect(tracer).totals == {f"pid{one.pid} {one.pid}": 10,
                                      f"lineage{two.pid} {two.pid}": 100}


@pytest.mark.parametrize("how", ["-p{}", "-npid{}::work:entry", "-nlineage{}:::step"])
def test_one_missing_process_leaves_the_others_untouched(box, lineage, how):
    target = start_target(box, *lineage("wait"))
    missing = (1 << 22) + 1
    result = box.dscope("-n", BY_PID, f"-p{target.pid}", how.format(missing))
    assert result.status == 1
    assert f"process {missing}: there is no such process" in result.stderr
    assert_clean(target.pid)


def test_description_without_its_provider_in_the_process(box, lineage):
    target = start_target(box, *lineage("wait"))
    result = box.dscope("-n", f"python{target.pid}:::line")
    assert result.status == 1
    assert f"python{target.pid}:::line does not match any probes" in result.stderr
    assert_clean(target.pid)


@pytest.fixture
def island(box):
    return Island(box)


def start_on(island, command):
    """Returns the Process, and the id of the program."""
    process = start_target(island.box, *island.command(*command))
    return process, only_child(process.pid)


def trace_all(island, script, *flags):
    tracer = island.box.start(*island.command(island.box.stage.dscope, "-q", "--all", *flags, "-n",
                                              'BEGIN { printf("armed\\n"); }', "-n", script))
    tracer.wait_for_output(ARMED)
    return tracer


def interrupt(tracer):
    os.kill(only_child(tracer.pid), signal.SIGINT)
    return collect(tracer)


def await_semaphore(box, pid):
    """Probes fire once the semaphore is raised, which is the last step of arming."""
    program = os.readlink(f"/proc/{pid}/exe")
    offset = next(int(line.split()[0], 16) for line in box.output("nm", program).splitlines()
                  if line.endswith("lineage_step_semaphore"))
    address = next(each.start for each in mappings(pid) if each.path == program) + offset
    with open(f"/proc/{pid}/mem", "rb") as memory:
        wait_until(lambda: os.pread(memory.fileno(), 1, address) == b"\1", f"{pid} to be armed")


def test_all_takes_what_matches_now_and_later(box, lineage, island):
    commands = [lineage("heir wait 10"), lineage("wait 100 spawn 1000")]
    early, early_pid = start_on(island, commands[0])
    tracer = trace_all(island, BY_PID)
    assert not is_traced(island.init)
    expected = {str(inner_pid(early_pid)): 10}
    finish(box, early, commands[0])

    late, late_pid = start_on(island, commands[1])
    expected[str(inner_pid(late_pid))] = 101
    await_semaphore(box, late_pid)
    finish(box, late, commands[1])
    totals = interrupt(tracer).totals
    assert {pid: totals.pop(pid) for pid in expected} == expected
    assert list(totals.values()) == [1000]


def test_all_takes_a_process_that_comes_to_match(box, lineage, island):
    program = command_line(lineage("wait 10 wait inspect"))
    shell, pid = start_on(island, ["sh", "-c", f"echo ready; read line; exec {program}"])
    tracer = trace_all(island, BY_PID)
    assert not is_traced(pid)
    shell.send_input("\n")
    shell.wait_for_output("ready\n" * 2)
    await_semaphore(box, pid)
    shell.send_input("\n")
    shell.wait_for_output("ready\n" * 3)
    assert interrupt(tracer).totals == {str(inner_pid(pid)): 10}
    shell.close_input()
    assert shell.wait().stdout == "ready\n" + box.output(*lineage("wait 10 wait inspect"))


def test_all_names_the_signal_that_kills_one(box, lineage, island):
    _, pid = start_on(island, lineage("wait"))
    tracer = trace_all(island, BY_PID)
    message = f"dscope: process {inner_pid(pid)} (lineage) was killed by SIGKILL\n"
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: tracer.stderr == message, "the message")


def test_all_lists_without_attaching(box, lineage, island):
    _, pid = start_on(island, lineage("wait"))
    listing = box.output(*island.command(box.stage.dscope, "--all", "-ln", "lineage*:::"))
    assert [row.split()[1] for row in listing.splitlines()[1:]] == [f"lineage{inner_pid(pid)}"]
    assert_clean(pid)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's process")
def test_all_passes_over_other_users(box, lineage, island):
    own, own_pid = start_on(island, lineage("wait 10"))
    with subprocess.Popen(["nsenter", f"--target={island.init}", "--pid", "--setuid=1",
                           "--setgid=1", *lineage("wait 100")],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as stranger:
        assert stranger.stdout.readline() == b"ready\n"
        tracer = trace_all(island, 'syscall::getppid:entry { @["calls"] = count(); }')
        assert is_traced(own_pid) and not is_traced(only_child(stranger.pid))
    finish(box, own, lineage("wait 10"))
    assert interrupt(tracer).totals == {"calls": 10}

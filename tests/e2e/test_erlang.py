"""The erlang provider on a stock BEAM, which has no probes of its own."""

import os
import re
import secrets
import shutil
import signal
from pathlib import Path

import pytest

from support.attach import assert_clean, attach, descriptors, detach, start_target, supervisor_of
from support.erlang import (EMULATOR, OPTIONS, assert_shows_children, example, lines_about,
                            needs_erlang)

SOURCE = Path(__file__).parent / "programs" / "lives.erl"

pytestmark = needs_erlang

# The least stack that a scheduler can have.
ERL = ["erl", *OPTIONS, *"+sss 20 +sssdcpu 20 +sssdio 20".split()]
PROBES = ["message-send", "process-exit", "process-exit_signal", "process-exit_signal-remote",
          "process-hibernate", "process-scheduled", "process-spawn", "process-unscheduled"]
CHILDREN = """
    erlang$target:::process-spawn /copyinstr(arg1) == "lives:child/2"/ { @["spawns"] = count(); }
    erlang$target:::process-exit /strstr(copyinstr(arg1), "{child,") != NULL/
    { @["exits"] = count(); }"""
MESSAGES = r"""erlang*:::message-send { printf("%s %s %d %d %d %d\n",
    copyinstr(arg0), copyinstr(arg1), arg2, arg3, arg4, arg5); }"""
TAGGED_REASONS = r"""erlang*:::process-exit /strstr(copyinstr(arg1), "{tagged,") != NULL/
    { printf("%s\n", copyinstr(arg1)); }"""


@pytest.fixture(scope="module")
def compiled():
    return {}


@pytest.fixture(autouse=True)
def lives(box, compiled):
    """Puts the module in the test's directory. It is compiled only for the first."""
    beam = box.directory / "lives.beam"
    box.write(SOURCE.name, SOURCE.read_text())
    if not compiled:
        box.output("erlc", "-Werror", SOURCE.name)
        compiled["bytes"] = beam.read_bytes()
    beam.write_bytes(compiled["bytes"])


def run(box, script, scenario, *options, env=None):
    return box.trace(script, [*ERL, *options, "-s", "lives", "run", scenario], flags=["-Z"],
                     env=env, compare=False)


def start_server(box):
    return start_target(box, *ERL, "-s", "lives", "serve")


def ask(server, scenario):
    done = f"done {server.stdout.count('done') + 1}\n"
    server.send_input(scenario + "\n")
    server.wait_for_output(done)


def assert_ends_well(server):
    ask(server, "children")
    server.close_input()
    result = server.wait()
    assert (result.status, result.stderr) == (0, "")


def test_spawn_exit_d_shows_each_child(box):
    trace = run(box, example("spawn-exit.d"), "children")
    assert_shows_children(trace)
    assert trace.lines[0] == "pid <0.0.0> mfa erl_init:start/2"


def test_spawn_exit_d_shows_exit_signals(box):
    trace = run(box, example("spawn-exit.d"), "signals")
    main, stopped, killed, linked = trace.stdout.split()
    assert [line for line in lines_about(trace, stopped, killed, linked) if "->" in line] == [
        f'sender {main} -> pid {stopped} reason {{stop,"now"}}',
        f"sender {main} -> pid {killed} reason killed",
        f"sender {linked} -> pid {main} reason broken"]
    assert f"pid {killed} reason killed" in trace.lines


def test_process_scheduling_d(box):
    trace = run(box, example("process-scheduling.d"), "scheduling")
    spinner, sleeper, reader = trace.stdout.split()
    turn = [f"Schedule pid {spinner} mfa lives:spin/1", f"Unschedule pid {spinner}"]
    # Its 100,000 calls take 4,000 a turn.
    assert lines_about(trace, spinner)[:50] == turn * 25
    assert lines_about(trace, sleeper)[:4] == [
        f"Schedule pid {sleeper} mfa erlang:hibernate/3",
        f"Hibernate pid {sleeper} resume mfa lives:wake/1",
        f"Unschedule pid {sleeper}",
        f"Schedule pid {sleeper} mfa lives:wake/1"]
    # That is on a dirty scheduler.
    assert f"Schedule pid {reader} mfa prim_file:read_file_nif/1" in lines_about(trace, reader)
    assert not lines_about(trace, "<unknown>")


def test_calls_that_fail_or_only_ask_fire_nothing(box):
    trace = run(box, r"""erlang*:::process-spawn, erlang*:::process-hibernate
        { printf("%s %s %s\n", probename, copyinstr(arg0), copyinstr(arg1)); }""", "failures")
    assert lines_about(trace, "lives:") == [f"process-spawn {trace.stdout.strip()} lives:spin/1"]
    numbers = [int(line.split(".")[1]) for line in lines_about(trace, "process-spawn")]
    assert sorted(numbers) == list(range(len(numbers)))


def test_messages(box):
    trace = run(box, MESSAGES, "messages")
    sender, receiver, alias, previous, current = trace.stdout.split()
    assert [line.split()[1:] for line in trace.lines if line.startswith(sender)] == [
        [receiver, "0", "0", "0", "0"],
        [receiver, "20", "0", "0", "0"],
        [receiver, "3", "0", "0", "0"],
        [sender, "0", "0", "0", "0"],
        [alias, "23", "0", "0", "0"],
        [receiver, "0", "17", previous, current]]


def test_reasons_are_written_as_the_vm_writes_them(box):
    assert run(box, TAGGED_REASONS, "reasons").lines == [f"{{tagged,{text}}}" for text in [
        "'Quoted atom'", "-7", str(1 << 70), "1.500000e+00", "[]", "{}", "[a,[1,2]|b]",
        r'"say \"hi\"\n"', '<<"text">>', "<<1,2,3:2>>", "#{}", "#{a=>1,b=>[x]}",
        "fun lists:sort/1"]]


def test_huge_reasons_are_cut_short(box):
    """The VM's own printing would take many minutes for the integer."""
    *cut, large_map, integer, nested = run(box, TAGGED_REASONS, "huge_reasons").lines
    assert cut == [("{tagged," + start + more * 255)[:252] + "..." for start, more in [
        ('"', "a"), ("[", "1,"), ('<<"', "b"), ('<<"', "c"), ("{", "d,")]]
    assert len(large_map) == 255 and re.match(r"\{tagged,#\{(\d+=>e,){20}.*\.\.\.$", large_map)
    assert integer == "{tagged,<huge integer>}"
    assert nested == "{tagged," + "{" * 31 + "..." + "}" * 32


def test_signals_and_messages_to_another_node(box):
    node = "'peer@127.0.0.1'"
    network = ["-setcookie", "c" + secrets.token_hex(16), "-start_epmd", "false",
               "-epmd_module", "lives", "-kernel", "inet_dist_use_interface", "{127,0,0,1}"]
    peer = start_target(box, *ERL, *network, "-name", "peer@127.0.0.1", "-s", "lives", "peer")
    trace = run(box, example("spawn-exit.d") + MESSAGES, "remote", *network,
                "-name", "traced@127.0.0.1", env={"PEER_PORT": peer.stdout.split()[1]})
    main, dying, linked, stopped, lost = trace.stdout.split()
    assert [line for line in lines_about(trace, linked, stopped, lost) if "->" in line] == [
        f"sender {dying} -> node {node} pid {{{linked},{node}}} reason broken",
        f"sender {main} -> node {node} pid {{{stopped},{node}}} reason stop",
        f"sender {stopped} -> pid {main} reason <encoded>",
        f"sender {lost} -> pid {main} reason noconnection"]
    assert f"{main} {lost} 3 0 0 0" in trace.lines
    assert f"{main} {{nobody,{node}}} 3 0 0 0" in trace.lines


def test_attaching_twice_counts_exactly_and_leaves_no_hook(box):
    server = start_server(box)
    known = descriptors(server.pid)
    for _ in range(2):
        tracer = attach(box, CHILDREN, server.pid)
        ask(server, "children")
        assert detach(tracer).totals == {"spawns": 100, "exits": 100}
        assert_clean(server.pid, known)
    assert_ends_well(server)


def test_a_busy_vm_outlives_detaches_and_a_killed_tracer(box):
    script = r'erlang$target::: { @[probename] = count(); }' \
             r'erlang$target:::message-send /++sent == 100/ { printf("busy\n"); }'
    server = start_server(box)
    ask(server, "storm")
    for is_killed in (False, True, False, False):
        tracer = attach(box, script, server.pid)
        tracer.wait_for_output("busy\n")
        if is_killed:
            os.kill(supervisor_of(server.pid), signal.SIGKILL)
            tracer.wait()
            ask(server, "children")
        else:
            assert "process-exit_signal" in detach(tracer).text
    assert_ends_well(server)


def test_listing(box):
    rows = box.list_probes("erlang$target:::", [EMULATOR])
    assert sorted(row[3] for row in rows) == PROBES
    assert {row[1] for row in rows} == {"beam.smp"}


def edited_emulator(box, old, new):
    code = EMULATOR.read_bytes()
    assert old in code
    shutil.copy(EMULATOR, box.directory)
    (box.directory / EMULATOR.name).write_bytes(code.replace(old, new))
    return "./" + EMULATOR.name


@pytest.mark.parametrize("old, new, cause", [
    (b"13.1.", b"99.1.", "it is ERTS 99.1."),
    (b"13.1.", b"13.10", "it is ERTS 13.10"),
    (b"\0etp_beamasm\0", b"\0etp_unknown\0", "without the JIT"),
    (b"\0erts_hibernate\0", b"\0erts_elsewhere\0", "no symbol erts_hibernate"),
], ids=["version", "similar-version", "flavor", "symbol"])
def test_an_unknown_vm_is_refused(box, old, new, cause):
    result = box.dscope("-n", "erlang$target:::process-spawn", "-c", edited_emulator(box, old, new))
    assert result.status != 0 and cause in result.stderr


def test_a_vm_with_its_own_probes_keeps_them(box):
    box.write("vm.c", """
        #include <sys/sdt.h>
        void erts_do_exit_process(void) { DTRACE_PROBE2(erlang, process__exit, "<0.1.0>", "own"); }
        int main(void) { erts_do_exit_process(); }""")
    box.output("gcc", "-rdynamic", "-o", "vm", "vm.c")
    trace = box.trace('erlang$target::: { @[copyinstr(arg1)] = count(); }', ["./vm"])
    assert trace.totals == {"own": 1}

"""The actions that need -w."""

import os
import signal

import pytest
from support import CHECKOUT, wait_until
from support.hardening import hardened
from support.process import status_field
from support.sandbox import command_line

TREAT = "pid$target::treat:entry "


def treat(box, build, script, **options):
    """The trace, and the patient's last line."""
    trace = box.trace(script, [build("patient.c")], flags=["-w"], compare=False, **options)
    return trace, trace.stdout.splitlines()[-1]


@pytest.mark.parametrize("action", [
    'system("touch made")', 'freopen("made")', "raise(SIGUSR1)", "stop()",
    "copyout(alloca(1), arg0, 1)", 'pid ? copyoutstr("x", arg0, 2) : copyoutstr("y", arg0, 2)',
    'if (pid) { system("touch made"); }'])
def test_nothing_runs_without_w(box, build, action):
    script = TREAT + "{ %s }" % action
    result = box.dscope("-qn", script, "-c", build("patient.c"))
    assert (result.status, result.stdout) == (1, "")
    assert "Destructive actions not allowed" in result.stderr and "needs -w" in result.stderr
    assert not (box.directory / "made").exists()
    assert box.dscope("-Zen", script).status == 0


def test_system_keeps_its_place_in_the_output(box):
    result = box.dscope("-qwn", """BEGIN {
        printf("first\\n"); system("echo %s %d; yes | head -1", probename, 2); printf("last\\n");
        exit(0); }""")
    assert (result.stdout, result.stderr) == ("first\nBEGIN 2\ny\nlast\n\n", "")


def test_w_is_announced(box):
    result = box.dscope("-wn", "BEGIN { exit(0); }")
    assert result.stderr.splitlines()[1:] == ["dscope: allowing destructive actions"]


def test_system_from_a_target(box, build):
    treat(box, build, TREAT + '{ system("echo %s > made", copyinstr(arg1)); }')
    assert box.read("made") == "constant\n"


def test_freopen_and_ftruncate(box):
    box.write("log.2", "old\n")
    result = box.dscope("-qwn", """BEGIN {
        printf("out\\n"); freopen("log.%d", 1); printf("cut\\n"); ftruncate(); printf("one\\n");
        freopen("log.%d", 2); printf("two\\n"); system("echo three");
        freopen("no/such/file"); printf("four\\n"); freopen(""); printf("back\\n"); exit(0); }""")
    assert result.stdout == "out\nback\n\n"
    assert (box.read("log.1"), box.read("log.2")) == ("one\n", "old\ntwo\nthree\nfour\n")
    assert 'couldn\'t freopen() "no/such/file": No such file' in result.stderr


def test_raise(box, build):
    assert treat(box, build, TREAT + "{ raise(SIGUSR1); }")[1] == "untouched 1"


def test_record_outlives_a_fatal_signal(box, build):
    trace, last = treat(box, build, TREAT + '{ raise(SIGKILL); printf("killed\\n"); }',
                        messages=True)
    assert trace.lines == ["killed"] and last.startswith("ready")


def test_raise_of_no_signal(box, build):
    trace, last = treat(box, build, TREAT + "{ raise(SIGUSR1); raise(-1); }", messages=True)
    assert last == "untouched 0" and "illegal operation" in trace.stderr


@pytest.mark.parametrize("ending", ["", "exit(0);"], ids=["traced", "detached"])
def test_stop(box, build, ending):
    tracer = box.start(box.stage.dscope, "-qw", "-xonexit=detach", "-n",
                       TREAT + '{ stop(); printf("stopped\\n"); %s }' % ending,
                       "-c", command_line([build("patient.c")]))
    tracer.wait_for_output("stopped\n")
    pid = int(tracer.stdout.split()[1])
    if ending:
        assert tracer.wait_for_leader() == 0
    wait_until(lambda: status_field(pid, "State")[0] in "tT", "the stop")
    assert "untouched" not in tracer.stdout
    os.kill(pid, signal.SIGCONT)
    result = tracer.wait()
    assert result.stdout.split()[-2:] == ["untouched", "0"] and result.stderr == ""


@pytest.mark.parametrize("action, text", [
    ('copyoutstr("new", arg0, 9);', "new"),
    ('copyoutstr("retry", arg0, 2);', "retouched"),
    ("this->p = (char *)alloca(2); this->p[0] = 'U'; this->p[1] = 'N';"
     "copyout(this->p, arg0, 2);", "UNtouched")])
def test_copyout(box, build, action, text):
    assert treat(box, build, TREAT + "{ %s }" % action)[1] == f"{text} 0"


@pytest.mark.parametrize("action", ['copyoutstr("x", arg1, 2);', 'copyoutstr("x", 8, 2);',
                                    "copyout(alloca(8), arg0, 9);"])
def test_copyout_faults_without_harm(box, build, action):
    trace, last = treat(box, build, TREAT + "{ %s }" % action, messages=True)
    assert last == "untouched 0" and "invalid address" in trace.stderr


@pytest.mark.parametrize("call, action", [("kill", "raise(0)"),
                                          ("process_vm_writev", 'copyoutstr("", 0, 0)')])
def test_filter_counts_only_if_the_script_needs_the_call(box, build, call, action):
    command = [hardened(build), "default=allow", f"kill={call}", "load"]
    box.trace("pid$target::serve:entry { x++; }", command, flags=["-w"])
    trace = box.trace("pid$target::serve:entry { %s; }" % action, command, flags=["-w"],
                      messages=True)
    assert f"may kill it for {call}" in trace.stderr


@pytest.mark.parametrize("action", ["system", "freopen"])
@pytest.mark.parametrize("clause", ["0", "1"], ids=["as that clause", "as its own"])
def test_forged_record_sets_nothing_off(box, build, action, clause):
    forger = build("forger.c", f"gcc -O2 -I{CHECKOUT}/src")
    text = "touch forged" if action == "system" else "forged"
    script = f'END /0/ {{ {action}("%s", execname); }} pid$target::main:entry {{}}'
    result = box.dscope("-qwn", script, "-c", command_line([forger, clause, text]))
    assert result.status == 1 and "has overwritten the trace buffers" in result.stderr
    assert not (box.directory / "forged").exists()

"""The names of generated code."""

import os
import re

import pytest

from support import wait_until
from support.attach import attach, collect, start_target
from support.frames import NO_MAP, callers_in, perf_map, stacks_in
from support.namespace import AS_ROOT, OWN_PIDS, require_namespaces
from support.process import give_to_user
from support.sandbox import command_line

AT_THE_END = 'pid*:nameable:mark:entry { @[ustack(2)] = sum(++order); }'
AT_ONCE = 'pid$target::mark:entry { ustack(2); printf("\\n"); }'
MAP = "/tmp/perf-$PPID.map"


def write(*lines, to=">>"):
    """The steps by which nameable adds to its own map."""
    return ["sh", "printf '" + "".join(lines) + f"' {to}{MAP}"]


def pieces(*numbers):
    return [word for number in numbers for word in ("generated", str(number))]


@pytest.fixture
def nameable(box, build):
    """The start of a command, whose map is removed after the test."""
    yield [build("nameable.c"), "sh", f"rm -f {MAP}; echo $PPID >>pids"]
    for pid in box.read("pids").split():
        perf_map(pid).unlink(missing_ok=True)


def test_a_map_may_be_written_last_and_in_any_style(box, nameable):
    lines = write("10000000 10 plain\\n",
                  "0x0000000010000100 0x0000000000000010 int Shop.add(int, long) [tier 1]\\r\\n",
                  "10000200 400 replaced\\n", "not a line\\n", "10000300 10 later\\n",
                  "10000400 0 empty\\n", "10000600 6 ends in the call\\n",
                  "10000606 10 neighbour\\n", "10000700 10 \\033[2Jescape\\n",
                  "10000800 10 unfinish")
    trace = box.trace(AT_THE_END, [*nameable, *pieces(0, 1, 2, 3, 6, 7, 8), *lines], compare=False)
    *plain, escaped, unfinished = callers_in(trace.text)
    assert plain == ["plain", "int Shop.add(int, long) [tier 1]", "replaced", "later",
                     "ends in the call"]
    assert escaped.endswith("[2Jescape") and "\033" not in escaped
    assert unfinished == "0x10000806"


def test_a_map_is_followed_as_it_grows_and_is_rewritten(box, nameable):
    rounds = [[*write("10000000 10 first\\n10000100 10 sec"), *pieces(0)],
              [*write("ond\\n"), *pieces(1)],
              [*write("10000000 10 a name that is longer than all before it\\n", to=">"),
               *pieces(0)],
              ["sh", f"rm {MAP}", *pieces(1)]]
    expected = ["first", "second", "a name that is longer than all before it", "second"]
    target = start_target(box, *nameable, *(step for steps in rounds for step in ["wait", *steps]),
                          "wait")
    tracer = attach(box, AT_ONCE, target.pid)
    for count in range(1, len(rounds) + 1):
        target.send_input("\n")
        wait_until(lambda: tracer.stdout.count("+0x6\n") == count, "the next named stack")
    target.close_input()
    assert callers_in(collect(tracer).text) == expected


def test_equal_names_merge_across_processes_and_addresses(box, nameable):
    child = " ".join([str(nameable[0]), "sh", "'echo $PPID >>pids'", "sh",
                      f"'echo 10000100 10 same >{MAP}'", *pieces(1)])
    trace = box.trace("pid*:nameable:mark:entry { @[ustack(2)] = count(); }",
                      [*nameable, *write("10000000 10 same\\n"), *pieces(0), "sh", child, "fork",
                       *pieces(0)], compare=False)
    assert stacks_in(trace.text) == [["nameable`mark", "same", "3"]]


@pytest.mark.parametrize("make, reason", [
    (f"mkfifo {MAP}", "it is not a regular file"),
    (f"ln -s $PWD/real {MAP}", "it is not a regular file"),
    (f"ln real {MAP}", "it is a hard link"),
    (f"cp real {MAP}; truncate -s 1G {MAP}", "it is larger than 512 MiB"),
], ids=["fifo", "symlink", "link", "huge"])
def test_only_a_plain_file_is_read(box, nameable, make, reason):
    box.write("real", "10000000 1000 wrong\n")
    trace = box.trace(AT_THE_END, [*nameable, "sh", make, *pieces(0, 1)], messages=True,
                      compare=False)
    assert callers_in(trace.text) == ["0x10000006", "0x10000106"]
    assert re.fullmatch(rf"dscope: /tmp/perf-\d+.map of process \d+ is not used: {reason}\n",
                        trace.stderr)


def trace_with_planted_map(box, nameable, spoil, *steps):
    target = start_target(box, *nameable, "wait", *steps, *pieces(0, 1))
    planted = perf_map(target.pid)
    planted.write_text("10000000 1000 wrong\n")
    give_to_user(planted)
    spoil(planted)
    tracer = attach(box, AT_THE_END, target.pid)
    target.close_input()
    return collect(tracer, messages=True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's file")
def test_another_users_map_is_refused(box, nameable):
    trace = trace_with_planted_map(box, nameable, lambda path: os.chown(path, 65533, 65533))
    assert callers_in(trace.text) == ["0x10000006", "0x10000106"]
    assert "it belongs to another user than the process" in trace.stderr


def backdate(path):
    os.utime(path, (0, 0))


def test_a_map_older_than_the_process_is_ignored(box, nameable):
    trace = trace_with_planted_map(box, nameable, backdate)
    assert callers_in(trace.text) == ["0x10000006", "0x10000106"]
    assert trace.stderr.count(NO_MAP) == 1


@pytest.mark.parametrize("to", [">", ">>"])
def test_only_what_is_written_after_it_counts(box, nameable, to):
    trace = trace_with_planted_map(box, nameable, backdate,
                                   *write("10000100 10 the right name\\n", to=to))
    assert callers_in(trace.text) == ["0x10000006", "the right name"]


def test_a_map_from_before_the_attach_is_used(box, nameable):
    target = start_target(box, *nameable, *write("10000000 10 early\\n"), "wait", *pieces(0))
    tracer = attach(box, AT_THE_END, target.pid)
    target.close_input()
    assert callers_in(collect(tracer).text) == ["early"]


def test_processes_of_one_pid_keep_their_own_lines(box, build):
    """Each is process 1 of a namespace of its own, and they share a /tmp that goes with them."""
    require_namespaces(box)
    box.output("cp", build("nameable.c"), ".")
    runs = [command_line(["unshare", *OWN_PIDS, "./nameable", *steps]) for steps in (
        [*write("10000000 200 first\\n"), *pieces(0)],
        [*write("10000000 10 second\\n"), *pieces(0, 1)])]
    trace = box.trace(AT_THE_END, [*AS_ROOT, "--mount", "sh", "-c",
                                   "; ".join(["mount -t tmpfs none /tmp", *runs])], flags=["-Z"],
                      messages=True)
    assert callers_in(trace.text) == ["first", "second", "0x10000106"]

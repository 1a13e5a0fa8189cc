"""System calls."""

import errno
import re
from collections import Counter

import pytest

from support.oracles import strace_calls

NAMES = 'syscall:::entry { printf("%s\\n", probefunc); }'


@pytest.fixture(params=["gcc -O2", "gcc -O2 -static", "clang -O0 -static-pie"])
def syscalls(request, build):
    return [build("syscalls.c", request.param)]


def test_same_calls_in_the_same_order_as_strace(box, syscalls):
    assert box.trace(NAMES, syscalls).lines == strace_calls(box, syscalls)


@pytest.mark.parametrize("command", [
    "true", "ls -l /usr/share", "sort /etc/passwd", "gzip -c /etc/passwd", "perl -e print(1)"])
def test_counts_equal_straces(box, command):
    trace = box.trace("syscall:::entry { @[probefunc] = count(); }", command.split())
    assert trace.totals == Counter(strace_calls(box, command.split()))


def test_every_entry_but_the_last_has_its_return(box, syscalls):
    trace = box.trace('syscall::: { printf("%s %s\\n", probefunc, probename); }', syscalls)
    expected = [f"{call} {name}" for call in strace_calls(box, syscalls)
                for name in ("entry", "return")]
    # The exec itself began before tracing did, so its return is neither promised nor wrong.
    assert [line for line in trace.lines if line != "execve return"] == expected[:-1]


def test_arguments(box, syscalls):
    trace = box.trace("""
        syscall::chdir:entry { printf("%s\\n", copyinstr(arg0)); }
        syscall::mmap:entry /arg0 == 0x123450000/
        { printf("%d %d %#x %d %d\\n", arg1, arg2, arg3, arg4, arg5); }
    """, syscalls)
    assert trace.lines == ["/no/such/directory", "12288 1 0x22 77 8192"]


def test_results_and_errno(box, syscalls):
    trace = box.trace("""
        syscall::write:return, syscall::*chdir:return, syscall::getpgid:return
        { printf("%s %d %d %d\\n", probefunc, arg0, arg1, errno); }
        syscall::mmap:return /arg0 == 0x123450000/ { printf("mmap %x %d\\n", arg1, errno); }
    """, syscalls)
    assert trace.lines == ["write 6 6 0", f"chdir -1 -1 {errno.ENOENT}",
                           f"fchdir -1 -1 {errno.EBADF}", f"getpgid -1 -1 {errno.ESRCH}",
                           "mmap 123450000 0", "write 5 5 0"]


def test_one_call_among_many(box, syscalls):
    trace = box.trace("syscall::getppid: { @[probeprov, probefunc, probename] = count(); }",
                      syscalls)
    assert trace.totals == {"syscall getppid entry": 1000, "syscall getppid return": 1000}


def test_the_loaders_calls(box):
    trace = box.trace('syscall::openat:entry { printf("%s\\n", basename(copyinstr(arg1))); }',
                      ["true"])
    assert trace.lines == ["ld.so.cache", "libc.so.6"]


def test_every_call_has_its_probes(box):
    header = box.output("gcc", "-dM", "-E", box.write("calls.c", "#include <asm/unistd.h>\n"))
    calls = set(re.findall(r"#define __NR_(\w+) \d", header))
    assert len(calls) > 300
    listed = box.output(box.stage.dscope, "-l", "-n", "syscall:::", "-c", "true")
    probes = {tuple(line.split()[-2:]) for line in listed.splitlines()}
    assert {(call, name) for call in calls for name in ("entry", "return")} <= probes


def test_call_inside_a_probed_function(box, build):
    trace = box.trace("""pid$target::own_getpgid:*r*, syscall::getpgid:
                         { printf("%s %s\\n", probefunc, probename); }""", [build("syscalls.c")])
    assert trace.lines == ["own_getpgid entry", "getpgid entry", "getpgid return",
                           "own_getpgid return"]


def test_arguments_in_the_calls_own_stub(box):
    """The clauses run there, since they call nothing and the calls have no return probe."""
    trace = box.trace("""syscall::getppid:entry { @others = sum(arg6 + arg9); }
        syscall::splice:entry { @a = sum(arg0); @b = sum(arg1); @c = sum(arg2); @d = sum(arg3);
                                @e = sum(arg4); @f = sum(arg5); }""",
                      ["python3", "-c", "import ctypes, os; os.getppid();"
                       "print(ctypes.CDLL(None).splice(91, 92, 93, 94, 95, 96))"])
    assert trace.text.split() == ["0", "91", "92", "93", "94", "95", "96"]

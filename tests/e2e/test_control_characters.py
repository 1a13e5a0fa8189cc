"""Whatever a target calls itself or passes to a probe, it cannot steer the user's terminal."""

import os
import shutil

import pytest

HOSTILE = {
    "escape sequence": (b"\x1b[2Jx", r"\033[2Jx"),
    "title": (b"\x1b]0;x\x07", r"\033]0;x\a"),
    "line ends": (b"a\nb\r\tc", r"a\nb\r\tc"),
    "delete": (b"a\x7f\x08", r"a\177\b"),
    "C1 as UTF-8": (b"\xc2\x9b2J", r"\302\2332J"),
    "C1 as a byte": (b"\x9b2J", r"\2332J"),
    "Latin-1": (b"caf\xe9", r"caf\351"),
    "overlong": (b"\xc0\x9b\xe0\x80\x9b", r"\300\233\340\200\233"),
    "surrogate": (b"\xed\xa0\x80", r"\355\240\200"),
    "beyond Unicode": (b"\xf4\x90\x80\x80", r"\364\220\200\200"),
    "cut short": (b"\xe2\x82x\xf0\x9f", r"\342\202x\360\237"),
    "UTF-8": ("é€𝄞Û".encode(), "é€𝄞Û"),
}
NAME = os.fsdecode(b"a\x1b[m\n\x9b\xc3\xa9")
SHOWN_NAME = r"a\033[m\n\233é"
SHOWN_MODULE = r"a\033[m\012\233é"  # the kernel has spelled out the newline already


@pytest.mark.parametrize("end, prefix", [("", "  "), ('END { printa("<%s %@d\\n", @); }', "<")],
                         ids=["table", "printa"])
def test_keys(box, end, prefix):
    paths = [os.fsdecode(b"/nowhere/" + text) for text, _ in HOSTILE.values()]
    trace = box.trace("syscall::unlinkat:entry { @[basename(copyinstr(arg1))] = count(); }" + end,
                      ["rm", "-f", *paths])
    rows = {line.removesuffix("1").rstrip(" ") for line in trace.text.split("\n") if line}
    assert rows == {prefix + shown for _, shown in HOSTILE.values()}


@pytest.fixture
def hostile_program(box, build):
    """Its file and its function `fire` both have NAME."""
    shutil.copy(build("scribbler.c"), box.directory / "program")
    box.output("objcopy", "--redefine-sym", f"fire={NAME}", "program", NAME)
    return f"'./{NAME}'"


def test_names_in_a_listing(box, hostile_program):
    result = box.dscope("-ln", "pid$target:a.out:a*:entry", "-c", hostile_program)
    assert result.stdout.split("\n")[1].split()[2:] == [SHOWN_MODULE, SHOWN_NAME, "entry"]


def test_names_in_tables_and_faults(box, hostile_program):
    result = box.dscope("-qn", """pid$target:a.out:main:entry { @[execname, probemod] = count(); }
                                  pid$target:a.out:main:entry { trace(*(int *)8); }""",
                        "-c", hostile_program)
    assert result.stdout.split() == [SHOWN_NAME, SHOWN_MODULE, "1"]
    assert f":{SHOWN_MODULE}:main:entry): invalid address" in result.stderr


def test_a_process_name_in_a_message(box):
    shutil.copy("/bin/sh", box.directory / NAME)
    result = box.dscope("-qn", "proc:::exit {}", "-c", f"'./{NAME}' -c 'kill -9 $$'")
    assert f"({SHOWN_NAME}) was killed by SIGKILL\n" in result.stderr


def test_a_script_prints_its_own_colours(box):
    result = box.dscope("-qn", r"""BEGIN {
        colour = "\033[2;35m"; printf("%s\033[1m%-8s|%c\n", colour, "\033[0m", 27);
        @ = count(); printa("\033[4m%@d\n", @); exit(0); }""")
    assert result.stdout == "\033[2;35m\033[1m\033[0m    |\033\n\033[4m1\n\n"

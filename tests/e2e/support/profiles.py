"""Making profiles of programs/weights.c, and reading profiles of any program."""

import subprocess

from .sandbox import command_line

COUNT = "pid$target:a.out:leaf:entry { @[ustack()] = count(); }"
# A name that would be markup, a separator or no text at all, and how it is to be shown.
ODD_NAME = b"<script>a&amp;b;'\"]]>\\ \t\n\x1b[1m\xff\xef\xbf\xbf\xc3\xa9"
ODD_SHOWN = "<script>a&amp;b;'\"]]>\\ \\t\\n\\033[1m\\377\uffffé"


def with_odd_name(box, program):
    """A copy of weights.c's program, in which odd() is called ODD_NAME."""
    copy = box.directory / "weights"
    subprocess.run(["objcopy", "--redefine-sym", b"odd=" + ODD_NAME, program, copy], check=True)
    copy.chmod(0o755)
    return copy


def write_profile(box, oformat, script, *command):
    """Returns the file's path, and dscope's Result."""
    path = box.directory / f"profile.{'svg' if oformat == 'flamegraph' else oformat}"
    result = box.dscope("-q", "-x", f"oformat={oformat}", "-o", path, "-n", script,
                        "-c", command_line(command))
    assert result.status == 0, result.stderr
    return path, result


def parse_folded(text):
    """A dict from tuples of frames, outermost first, to values."""
    lines = [line.rpartition(" ") for line in text.splitlines()]
    stacks = {tuple(frames.split(";")): int(value) for frames, _, value in lines}
    assert len(stacks) == len(lines), f"two lines have the same stack:\n{text}"
    return stacks

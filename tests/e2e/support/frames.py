"""Stacks as dscope prints them, and the perf maps that tests leave in /tmp."""

import re
from pathlib import Path

NO_MAP = "runs generated code, which has no names without a /tmp/perf-"


def stacks_in(text):
    """Each paragraph's lines, without their offsets. A count is a line too."""
    return [[re.sub(r"\+0x[0-9a-f]+$", "", line.strip()) for line in paragraph.splitlines()
             if line.strip()] for paragraph in text.split("\n\n") if paragraph.strip()]


def callers_in(text):
    """The second frame of each stack."""
    return [stack[1] for stack in stacks_in(text)]


def perf_map(pid):
    return Path(f"/tmp/perf-{pid}.map")


def trace_with_map(box, script, command, env=None):
    """Traces a command that may leave a map, and removes that."""
    script += 'BEGIN { printf("%d\\n", $target); }'
    trace = box.trace(script, command, env=env, messages=True, compare=False)
    pid, trace.text = trace.text.split("\n", 1)
    for path in (perf_map(pid), Path(f"/tmp/perfinfo-{pid}.map"), Path(f"/tmp/jit-{pid}.dump")):
        path.unlink(missing_ok=True)
    return trace


def assert_in_order(stack, *parts):
    """Each part is in a frame, further out than that of the part before it."""
    frames = iter(stack)
    for part in parts:
        assert any(part in frame for frame in frames), f"no {part!r} in its place in {stack}"

"""programs/errands.c and errand.c: how to build them, and what a trace of them must count."""

import re
import shutil
from collections import Counter

from .attach import assert_clean, attach, detach, start_target
from .process import give_to_user
from .stage import PROGRAMS

# musl's compiler does not look where sys/sdt.h is.
MUSL = "musl-gcc -O2 -idirafter /usr/include/x86_64-linux-gnu"

EXPORTED = 'pid$target::errand:*r* { @[probemod, probefunc, probename] = count(); }'
LOCAL = 'pid$target::dispatch:*r* { @[probemod, probefunc, probename] = count(); }'
STATIC = 'errand$target:::round { @rounds[probemod, "rounds"] = sum(arg0); }'
SYSCALLS = 'syscall::getppid: { @calls[probename] = count(); }'
EVERYTHING = "\n".join([EXPORTED, LOCAL, STATIC, SYSCALLS])


def program(build, compiler="gcc -O2"):
    return build("errands.c", compiler, link=[PROGRAMS / "errand.c"])


def library(build, compiler="gcc -O2"):
    return build("errand.c", f"{compiler} -shared -fPIC", name="liberrand.so")


def totals(*modules, script=EVERYTHING):
    """What the script counts when the errand of each module in the list runs once."""
    counts = Counter()
    for module in modules:
        rows = {EXPORTED: {f"{module} errand entry": 1, f"{module} errand return": 1},
                LOCAL: {f"{module} dispatch entry": 100, f"{module} dispatch return": 100},
                STATIC: {f"{module} rounds": sum(range(100))},
                SYSCALLS: {"entry": 200, "return": 200}}
        for clause in rows:
            if clause in script:
                counts.update(rows[clause])
    return dict(counts)


def place(box, file, name=None):
    """Copies a file into the test's directory, where it may be changed."""
    path = box.directory / (name or file.name)
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, path)
    give_to_user(path)
    return path


def sections(box, file):
    """Each section's offset in the file and its size, by name."""
    rows = re.findall(r"] (\.\S+) +\S+ +\w{16} (\w+) (\w+)", box.output("readelf", "-SW", file))
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in rows}


class Running:
    """A process that has done the steps in `command`. It does `steps` traced, then once more."""

    def __init__(self, box, command, steps):
        self.box = box
        self.untraced = box.output(*command, *steps)
        self.process = start_target(box, *command, "await", "go", *steps, "await", "again", *steps,
                                    "quit")

    def trace(self, script, *, flags=(), messages=False, once_armed=lambda: None):
        tracer = attach(self.box, script, self.process.pid, flags=flags)
        once_armed()
        self.box.write("go", "")
        self.process.wait_for_output("ready again")
        trace = detach(tracer, messages=messages)
        assert_clean(self.process.pid)
        self.box.write("again", "")
        result = self.process.wait()
        assert (result.status, result.stdout) == (
            0, f"ready go\n{self.untraced}ready again\n{self.untraced}")
        return trace

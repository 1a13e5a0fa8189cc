"""Namespaces that a test's own user makes, without privilege."""

import pytest

from .attach import start_target
from .process import status_field

AS_ONESELF = ["unshare", "--user", "--map-current-user"]
AS_ROOT = ["unshare", "--user", "--map-root-user"]
OWN_PIDS = ["--pid", "--fork", "--mount-proc"]


def require_namespaces(box):
    result = box.run(*AS_ROOT, *OWN_PIDS, "true")
    if result.status:
        pytest.skip(f"this system lets no ordinary user make namespaces: {result.stderr.strip()}")


def only_child(pid):
    with open(f"/proc/{pid}/task/{pid}/children") as children:
        (child,) = children.read().split()
    return int(child)


class Island:
    """A PID namespace that holds only what a test starts in it: the one place for --all."""

    def __init__(self, box):
        require_namespaces(box)
        self.box = box
        holder = start_target(box, *AS_ONESELF, *OWN_PIDS, "sh", "-c", "echo ready; exec cat")
        self.init = only_child(holder.pid)

    def command(self, *argv):
        """Its process is the only child of the one that is started."""
        return ["nsenter", f"--target={self.init}", "--user", "--pid", "--mount",
                "--preserve-credentials", f"--wd={self.box.directory}", *argv]


def inner_pid(pid):
    """What a process calls itself."""
    return int(status_field(pid, "NSpid").split()[-1])

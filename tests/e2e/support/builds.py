"""Other projects' source trees, built with dscope as their only dtrace."""

import os
import subprocess

from .process import ENVIRONMENT
from .sources import unpack

JOBS = os.environ.get("JOBS", str(os.cpu_count()))
BUILD_TIMEOUT = 1800


class SourceTree:
    """Part of a source package, where `dtrace` is dscope and <sys/sdt.h> does not compile."""

    def __init__(self, box, package, *selection):
        self.root = box.directory
        self.root.chmod(0o755)
        unpack(package, self.root, *selection)
        tools = self.root / "dscope-tools"
        (tools / "sys").mkdir(parents=True)
        (tools / "sys/sdt.h").write_text("#error this build must do without SystemTap\n")
        self.dtrace = tools / "dtrace"
        self.dtrace.symlink_to(box.stage.dscope)
        self._environment = {**ENVIRONMENT, "PATH": f"{tools}:{ENVIRONMENT['PATH']}",
                             "CPATH": tools, "CC": os.environ.get("CC", "gcc")}

    def run(self, *argv, directory=".", env=None):
        """The output, of both kinds, of a command that must succeed."""
        result = subprocess.run(
            argv, cwd=self.root / directory, env={**self._environment, **(env or {})},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            errors="backslashreplace", umask=0o022, timeout=BUILD_TIMEOUT)
        assert result.returncode == 0, result.stdout[-5000:]
        return result.stdout

    def make(self, *arguments, **where):
        return self.run("make", f"--jobs={JOBS}", *arguments, **where)

    def assert_probes_are_ours(self, binary):
        """Only dscope's dtrace leaves the declared types in a binary."""
        sections = self.run("readelf", "--wide", "--sections", binary).split()
        assert ".note.stapsdt" in sections and ".note.dscope" in sections

"""Commands that run without privilege, under a deadline, and leave no process behind."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

NOBODY = 65534
TIMEOUT = float(os.environ.get("DSCOPE_TEST_TIMEOUT", 60))
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}


def wait_until(condition, what):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + TIMEOUT
    pause = 0.001
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(2 * pause, 0.02)
    return value


def give_to_user(path):
    if os.geteuid() == 0:
        os.chown(path, NOBODY, NOBODY)


def status_field(pid, name):
    """One field of /proc/PID/status."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":", 1) for line in lines)[name].strip()


def is_alive(pid):
    """A leader that has exited is a zombie, though its other threads run."""
    return status_field(pid, "State")[0] != "Z" or int(status_field(pid, "Threads")) > 1


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


class Process:
    """A command in a session of its own, by which all its descendants are found.

    Its input is a pipe that stays open until close_input(). Its output goes to files, so that
    nothing blocks on a reader and a test can look at what there is so far.
    """

    def __init__(self, argv, directory, env=None):
        self.command = shlex.join(map(str, argv))
        self._outputs = [tempfile.TemporaryFile("a+b", buffering=0) for _ in range(2)]
        user = dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}
        # A shell that runs the tests in the background leaves SIGINT ignored.
        self._child = subprocess.Popen(
            ["env", "--default-signal", *argv], cwd=directory,
            env={**ENVIRONMENT, "HOME": directory, **(env or {})}, stdin=subprocess.PIPE,
            stdout=self._outputs[0], stderr=self._outputs[1], start_new_session=True, **user)
        self.pid = self._child.pid

    def _read(self, index):
        fd = self._outputs[index].fileno()
        return os.pread(fd, os.fstat(fd).st_size, 0).decode(errors="backslashreplace")

    @property
    def stdout(self):
        return self._read(0)

    @property
    def stderr(self):
        return self._read(1)

    def living(self):
        """The ids of the command and its descendants, as far as they still run."""
        pids = []
        for pid in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(ProcessLookupError, FileNotFoundError, PermissionError):
                if os.getsid(int(pid)) == self.pid and is_alive(pid):
                    pids.append(int(pid))
        return pids

    def send_input(self, text):
        os.write(self._child.stdin.fileno(), text.encode())

    def close_input(self):
        self._child.stdin.close()

    def wait_for_output(self, text):
        def arrived():
            running = self.living()
            if text in self.stdout:
                return True
            assert running, f"{self.command} ended without printing {text!r}:\n{self.stderr}"
            return False

        wait_until(arrived, f"{text!r} from {self.command}")

    def wait_for_leader(self):
        """Waits for the command itself, whatever its descendants do, and returns its status."""
        try:
            return self._child.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self.command} did not end:\n{self.stderr}") from None

    def wait(self):
        """Waits for the command and all its descendants."""
        status = self.wait_for_leader()
        wait_until(lambda: not self.living(), f"the processes that {self.command} left behind")
        return Result(status, self.stdout, self.stderr)

    def destroy(self):
        while pids := self.living():
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self._child.wait()
        for file in (self._child.stdin, *self._outputs):
            file.close()

"""A private LTTng session daemon, and what it records."""

import ast
import os
import re
import signal

from .namespace import AS_ONESELF, require_namespaces
from .process import wait_until

# LTTng's library looks in these for a machine-wide daemon, and leaves files there.
HIDE_THE_MACHINE = 'mount -t tmpfs none /run && mount -t tmpfs none /dev/shm'


def parse_fields(text):
    """babeltrace2's `{ a = 1, b = [ [0] = "x" ] }` as a dict, without the lengths of sequences."""
    def convert(match):
        return match["text"] or (f'"{match["name"]}":' if match["name"] else "")

    pattern = r'(?P<text>"(?:\\.|[^"\\])*")|\[\d+\] =|(?P<name>\w+) ='
    fields = ast.literal_eval(re.sub(pattern, convert, text))
    return {name: value for name, value in fields.items() if not re.fullmatch("_.*_length", name)}


class Lttng:
    """The daemon has the sandbox as its home, and a mount namespace, which inside() enters."""

    def __init__(self, box):
        require_namespaces(box)
        self.box, self.sessions = box, 0
        # A program waits for the daemon's orders however long they take, and so misses none.
        self.environment = {"LTTNG_HOME": str(box.directory), "LTTNG_UST_REGISTER_TIMEOUT": "-1"}
        self.daemon = box.start(
            *AS_ONESELF, "--keep-caps", "--mount",
            "sh", "-c", f"{HIDE_THE_MACHINE} && echo hidden && exec lttng-sessiond --no-kernel",
            env=self.environment)
        self.daemon.wait_for_output("hidden")
        wait_until(self._answers, "the session daemon")

    def _answers(self):
        assert self.daemon.living(), self.daemon.stderr
        return self.box.run(*self.inside("lttng", "--no-sessiond", "list")).status == 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.kill(self.daemon.pid, signal.SIGTERM)
        self.daemon.wait()

    def inside(self, *argv):
        """The command that runs `argv` where it finds this daemon."""
        return ["nsenter", f"--target={self.daemon.pid}", "--user", "--mount",
                "--preserve-credentials", "--wd", "env",
                *(f"{name}={value}" for name, value in self.environment.items()), *argv]

    def _control(self, *words):
        self.box.output(*self.inside("lttng", "--no-sessiond", *words))

    def record(self, rule, *argv):
        """Runs a command. Returns its output, and the (name, fields) that `rule` selects.

        `rule` is the words after `lttng enable-event --userspace`.
        """
        self.sessions += 1
        folder = self.box.directory / f"recording{self.sessions}"
        self._control("create", f"--output={folder}")
        self._control("enable-event", "--userspace", *rule)
        self._control("start")
        output = self.box.output(*self.inside(*argv))
        self._control("destroy")
        lines = self.box.output("babeltrace2", "--color=never", folder).splitlines()
        matches = [re.search(r" (\w+:\w+): { cpu_id = \d+ }, (.*)", line) for line in lines]
        return output, [(match[1], parse_fields(match[2])) for match in matches]

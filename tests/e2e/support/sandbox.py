"""One test's working directory and processes."""

import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .process import Process, Result, give_to_user


def command_line(argv):
    """The argument of -c for a list of words."""
    return shlex.join(map(str, argv))


def parse_totals(text):
    """Aggregations in the default format as a dict, with a row's keys joined by one space."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    totals = {" ".join(row[:-1]): int(row[-1]) for row in rows}
    assert len(totals) == len(rows), f"two rows have the same key:\n{text}"
    return totals


@dataclass
class Trace(Result):
    """A traced run. What the script printed is `text`; `stdout` is the command's alone."""

    text: str

    @property
    def lines(self):
        return [line for line in self.text.splitlines() if line]

    @property
    def totals(self):
        return parse_totals(self.text)


class Sandbox:
    def __init__(self, stage):
        self.stage = stage
        self.directory = Path(tempfile.mkdtemp(dir=stage.root))
        give_to_user(self.directory)
        self._processes = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            process.destroy()
        shutil.rmtree(self.directory)

    def write(self, name, text, mode=0o644):
        """Makes a file, and returns its name, which commands can use as it is."""
        path = self.directory / name
        path.write_text(text)
        path.chmod(mode)
        give_to_user(path)
        return name

    def read(self, name):
        return (self.directory / name).read_text(errors="backslashreplace")

    def start(self, *argv, env=None):
        self._processes.append(Process(argv, self.directory, env))
        return self._processes[-1]

    def run(self, *argv, env=None):
        """Runs a command, with no input, to its end."""
        process = self.start(*argv, env=env)
        process.close_input()
        return process.wait()

    def output(self, *argv, env=None):
        """The output of a command that must succeed."""
        result = self.run(*argv, env=env)
        assert result.status == 0, result.stderr
        return result.stdout

    def dscope(self, *arguments, env=None):
        return self.run(self.stage.dscope, *arguments, env=env)

    def start_trace(self, script, command, *, flags=(), env=None):
        """Starts a quiet trace of a command; finish_trace() collects it."""
        return self.start(self.stage.dscope, "-q", *flags, "-o", self.write("trace.out", ""),
                          "-s", self.write("trace.d", script), "-c", command_line(command),
                          env=env)

    def finish_trace(self, process):
        result = process.wait()
        assert result.status == 0, result.stderr
        return Trace(result.status, result.stdout, result.stderr, self.read("trace.out"))

    def trace(self, script, command, *, flags=(), env=None, messages=False, compare=True):
        """Traces a command to its end, and checks that it printed what it prints untraced.

        Unless `messages` is set, dscope must say nothing on stderr. `compare=False` is for
        commands whose output differs from run to run.
        """
        process = self.start_trace(script, command, flags=flags, env=env)
        process.close_input()
        trace = self.finish_trace(process)
        if not messages:
            assert trace.stderr == ""
        if compare:
            assert trace.stdout == self.output(*command, env=env)
        return trace

    def list_probes(self, description, command):
        """The rows of -l, each as (provider, module, function, name), for names without spaces."""
        listing = self.output(self.stage.dscope, "-l", "-n", description,
                              "-c", command_line(command))
        rows = [line.split()[1:] for line in listing.splitlines()[1:]]
        # A probe may lack a module, and then a function.
        return [(row[0], *[""] * (4 - len(row)), *row[1:]) for row in rows]

"""Runs commands, untraced or under a tracer, and measures them."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

BENCH = Path(__file__).resolve().parent
NOBODY = 65534
TIMEOUT_SECONDS = 120

Result = TypeVar("Result")


class Unavailable(Exception):
    """A peer cannot run on this machine."""


class Failure(Exception):
    """A command failed or counted wrongly, so its time means nothing."""


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found}, expected {wanted}")


def find_number(pattern: str, text: str) -> int:
    match = re.search(pattern, text, flags=re.M)
    if not match:
        raise Failure(f"no {pattern!r} in: {text[:400]!r}")
    return int(match[1])


def as_user(privileged: bool = False) -> dict[str, Any]:
    """Arguments for Popen."""
    if os.geteuid() != 0 or privileged:
        return {}
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


@dataclass(frozen=True)
class Run:
    began: int  # nanoseconds of the monotonic clock
    ended: int
    peak_megabytes: float  # the resident size of the largest process
    stdout: str
    report: str  # what the tracer wrote to its file

    @property
    def milliseconds(self) -> float:
        return (self.ended - self.began) / 1e6

    @property
    def loop_nanoseconds(self) -> int:
        return find_number(r"loop took (\d+) ns", self.stdout)


class Lab:
    """A directory that an unprivileged user can use, with dscope and the workload in it."""

    REPORT = "report"
    ATTACHED_REPORT = "attached"

    def __init__(self, directory: Path, dscope: Path, repeats: int) -> None:
        self.directory = directory
        self.repeats = repeats
        self._dscope = str(shutil.copy(dscope, directory / "dscope"))
        self._library = dscope.with_name("libdscope.so.1")
        self.program = self.build("workload.c", BENCH / "x86_64/functions.S", "-pthread")
        self._stopwatch = self.build("stopwatch.c")
        if os.geteuid() == 0:
            for path in (directory, *directory.iterdir()):
                os.chown(path, NOBODY, NOBODY)

    def build(self, source: str, *more: object) -> str:
        program = str(self.directory / Path(source).stem)
        subprocess.run(["gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-o", program,
                        "-I", BENCH.parent / "include", "-I", BENCH.parent / "src", BENCH / source,
                        *map(str, more)], check=True, umask=0o022)
        return program

    def link_with_library(self, source: str) -> str:
        """Builds a program of this folder that uses libdscope."""
        if not self._library.exists():
            raise Unavailable(f"{self._library} is not built")
        return self.build(source, shutil.copy(self._library, self.directory),
                          f"-Wl,-rpath,{self.directory}")

    def copy(self, program: str) -> str:
        """Brings one of bench/programs here, and returns its name."""
        shutil.copyfile(BENCH / "programs" / program, self.directory / program)
        (self.directory / program).chmod(0o644)
        return program

    def workload(self, loop: str, count: int, threads: int = 1, turns: int = 0) -> list[str]:
        return [self.program, loop, str(count), str(threads), str(turns)]

    def take_turns(self, *measures: Callable[[], Result], more: int = 1) -> list[list[Result]]:
        """Each measure's results. They alternate, so that all meet the machine's fast spells.
        Short ones can afford `more` times the usual number of runs."""
        turns = [[measure() for measure in measures] for _ in range(more * self.repeats)]
        return [list(results) for results in zip(*turns)]

    def run(self, argv: Sequence[str], *, privileged: bool = False) -> Run:
        if not shutil.which(argv[0]):
            raise Unavailable(f"{argv[0]} is not installed")
        report, reading = self.directory / self.REPORT, self.directory / "reading"
        for path in (report, reading):
            path.unlink(missing_ok=True)
        timed = [self._stopwatch, str(reading), *argv]
        with subprocess.Popen(timed, cwd=self.directory, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              start_new_session=True, **as_user(privileged)) as process:
            try:
                stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                raise Failure(f"{shlex.join(argv)} did not end") from None
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            raise Failure(f"{shlex.join(argv)} failed: {stderr.strip()}")
        began, ended, kilobytes = map(int, reading.read_text().split())
        return Run(began, ended, kilobytes / 1024, stdout,
                   report.read_text() if report.exists() else "")

    @contextmanager
    def start(self, argv: Sequence[str], ready: str = "", log: str = "log") -> Iterator[int]:
        """Gives the pid of a command that has printed `ready`, and ends it as Ctrl-C would."""
        path = self.directory / log
        with path.open("w") as output:
            process = subprocess.Popen(["env", "--default-signal", *argv], cwd=self.directory,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                       start_new_session=True, **as_user())
        try:
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while ready not in path.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise Failure(f"{shlex.join(argv)} did not start: {path.read_text().strip()}")
                time.sleep(0.005)
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise Failure(f"{shlex.join(argv)} did not end") from None

    def attach(self, script: str, pid: int) -> AbstractContextManager[int]:
        """What BEGIN prints is held back until the probes are armed."""
        return self.start([self._dscope, "-q", "-n", 'BEGIN { printf("armed\\n"); }', "-n", script,
                           "-p", str(pid)], "armed\n", self.ATTACHED_REPORT)

    def attached_report(self) -> str:
        return (self.directory / self.ATTACHED_REPORT).read_text()

    def dscope(self, script: str, command: Sequence[str], *options: str) -> Run:
        return self.run([self._dscope, "-q", *(f"-x{option}" for option in options),
                         "-o", self.REPORT, "-n", script, "-c", shlex.join(command)])

    def bpftrace(self, script: str, command: Sequence[str]) -> Run:
        """Its probes are in our own copy of the workload, which no other process runs."""
        if os.geteuid() != 0:
            raise Unavailable("bpftrace needs root")
        if not shutil.which("bpftrace"):
            raise Unavailable("bpftrace is not installed")
        try:
            # The default ring of 64 pages loses events.
            return self.run(["env", "BPFTRACE_PERF_RB_PAGES=4096", "bpftrace", "-q",
                             "-o", self.REPORT, "-e", script, "-c", " ".join(command)],
                            privileged=True)
        except Failure as failure:
            raise Unavailable(str(failure)) from None

"""A PostgreSQL cluster in a test's directory, which listens on a Unix socket only."""

import contextlib
import os
import re
import signal
from pathlib import Path

from .process import wait_until


def program(name):
    """The path of one of the newest installed version's programs."""
    servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    newest = max(servers, key=lambda path: float(path.parts[-3]), default=None)
    assert newest, "PostgreSQL is not installed: run scripts/setup test"
    return newest.with_name(name)


class Postgres:
    """Use it in a `with`: the server's children have sessions of their own, and would be missed.

    start() runs the server. To run it under dscope, start `command` and pass that to await_ready().
    """

    def __init__(self, box):
        self.box = box
        self.pid = None
        self._data = box.directory / "cluster"
        self._connection = ["--host", box.directory, "--username", "postgres"]
        box.output(program("initdb"), "--no-sync", "--auth=trust", "--username=postgres",
                   self._data)
        self.command = [program("postgres"), "-D", self._data, "-k", box.directory,
                        "--listen_addresses=", "--fsync=off", "--autovacuum=off",
                        "--shared_buffers=16MB", "--dynamic_shared_memory_type=mmap"]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.pid:
            with contextlib.suppress(ProcessLookupError):
                self._shut_down(signal.SIGQUIT)

    def start(self):
        """Returns the server's Process, whose stderr is its log."""
        server = self.box.start(*self.command)
        self.await_ready(server)
        return server

    def await_ready(self, process):
        def is_ready():
            is_running = process.living()
            assert is_running, f"the server has ended:\n{process.stderr}"
            return "ready to accept connections" in process.stderr

        wait_until(is_ready, "PostgreSQL to start")
        self.pid = int((self._data / "postmaster.pid").read_text().split()[0])

    def stop(self):
        self._shut_down(signal.SIGINT)

    def _shut_down(self, number):
        pid, self.pid = self.pid, None
        os.kill(pid, number)
        wait_until(lambda: not (self._data / "postmaster.pid").exists(), "PostgreSQL to stop")

    def psql_command(self, *arguments):
        """A client that prints bare rows, and stops at the first error."""
        return [program("psql"), *self._connection, "--no-psqlrc", "--quiet", "--no-align",
                "--tuples-only", "--set=ON_ERROR_STOP=1", *arguments]

    def query(self, sql):
        return self.box.output(*self.psql_command("--command", sql))

    def pgbench_command(self, *arguments):
        return [program("pgbench"), *self._connection, *map(str, arguments), "postgres"]

    def pgbench(self, *arguments):
        """Runs transactions, and returns how many pgbench says that it completed."""
        return completed_transactions(self.box.output(*self.pgbench_command(*arguments)))


def completed_transactions(report):
    return int(re.search(r"transactions actually processed: (\d+)", report)[1])

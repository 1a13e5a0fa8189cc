"""A PostgreSQL server under load, whose backends are older and younger than the trace."""

import collections
import os
import re
import signal

from support import wait_until
from support.attach import assert_clean, attach, changed_code, descriptors, detach
from support.postgres import Postgres
from support.process import status_field

CLIENTS = 3
# These clients are busy all through the attach, and send queries to be counted only after it.
POLL = "SELECT count(*) AS open FROM gate "
OLD_CLIENT = POLL + """\\gset
\\if :open
SELECT 'old';
\\endif
"""
NEW_CLIENT = "SELECT 'new';\n"
SCRIPT = """postgresql*:::query-start { @[pid, copyinstr(arg0)] = count(); }
            END { printa("%d %@d %s\\n", @); }"""


def logged_queries(server):
    rows = re.findall(r"\[(\d+)\] LOG:  statement: (.*)", server.stderr)
    return collections.Counter((int(pid), query) for pid, query in rows)


def senders(queries, wanted):
    return {pid: count for (pid, query), count in queries.items() if query == wanted}


def await_polls(server):
    """Waits until each old client has seen the gate as it is now, and has acted on that."""
    start = senders(logged_queries(server), POLL)

    def have_polled_twice():
        now = senders(logged_queries(server), POLL)
        return sum(count >= start.get(pid, 0) + 2 for pid, count in now.items()) == CLIENTS

    wait_until(have_polled_twice, "the old clients")


def test_queries_are_counted_exactly_over_old_and_new_backends(box):
    with Postgres(box) as postgres:
        postgres.command.append("--log_statement=all")
        server = postgres.start()
        postgres.query("CREATE TABLE gate ()")
        old = box.start(*postgres.pgbench_command("-n", "-c", CLIENTS, "-T", 3600, "--rate=500",
                                                  "-f", box.write("old.sql", OLD_CLIENT)))
        await_polls(server)
        before = {pid for pid, _ in logged_queries(server)}
        known_descriptors = descriptors(postgres.pid)

        tracer = attach(box, SCRIPT, postgres.pid, flags=["-x", "strsize=1k"])
        postgres.query("INSERT INTO gate DEFAULT VALUES")
        await_polls(server)
        box.output(*postgres.pgbench_command("--initialize", "--init-steps=dtgp"))
        assert postgres.pgbench("-c", CLIENTS, "-t", 100) == CLIENTS * 100
        assert postgres.pgbench("-n", "-c", CLIENTS, "-t", 20, "--connect",
                                "-f", box.write("new.sql", NEW_CLIENT)) == CLIENTS * 20
        postgres.query("DELETE FROM gate")
        await_polls(server)
        trace = detach(tracer)

        await_polls(server)
        assert_clean(postgres.pid, known_descriptors)
        logged = logged_queries(server)
        for pid in senders(logged, POLL):
            assert (status_field(pid, "TracerPid"), changed_code(pid)) == ("0", [])
        assert old.living()
        os.kill(old.pid, signal.SIGTERM)
        postgres.stop()
        assert server.wait().status == 0

    rows = [line.split(" ", 2) for line in trace.lines]
    counted = {(int(pid), query): int(count) for pid, count, query in rows}
    assert senders(counted, "SELECT 'old';") == senders(logged, "SELECT 'old';")
    assert len(senders(counted, "SELECT 'old';").keys() & before) == CLIENTS
    assert list(senders(counted, "SELECT 'new';").values()) == [1] * CLIENTS * 20
    assert list(senders(counted, "END;").values()) == [100] * CLIENTS
    assert ({key: count for key, count in counted.items() if key[0] not in before} ==
            {key: count for key, count in logged.items() if key[0] not in before})

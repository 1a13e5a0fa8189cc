"""Real runtimes at work, with every site of every module armed."""

import collections
import re
import shutil
from dataclasses import dataclass

import pytest

from support import CHECKOUT
from support.oracles import mapped_library
from support.postgres import Postgres, program

WORKLOADS = CHECKOUT / "tests/e2e/workloads"

# The empty description matches every USDT probe and system call, but no function.
EVERYTHING = "pid*:::entry, pid*:::return, ::: { @[probeprov, probename] = count(); }"
FLAGS = ["-Z", "-x", "patchstats"]
FIVE_TACTICS = {"window", "short jump to padding", "short jump to a moved neighbor",
                "retargeted branches", "moved call"}
V8_BUILTIN = "it is a builtin of V8, which copies that code and runs it elsewhere"

STATISTICS = re.compile(r"dscope: sites in (\S+): (\d+) left, (\d+) patched(.*)")
LEFTOVER = re.compile(r"dscope: (\w+):([^:]*):.* cannot be patched.*?: (.*)")

Leftover = collections.namedtuple("Leftover", "provider module reason")


class Report:
    """What dscope says with -x patchstats. A message of a skip or a drop ends up in `other`."""

    def __init__(self, lines):
        # An adapter's sites are reported apart, under its runtime's name.
        self.left, self.patched = collections.Counter(), collections.Counter()
        self.leftovers, self.other = [], []
        self.tactics = collections.Counter()
        for line in lines:
            if found := STATISTICS.fullmatch(line):
                self.left[found[1]] += int(found[2])
                self.patched[found[1]] += int(found[3])
                for tactic, count in re.findall(r"[:,] (\D+) (\d+)", found[4]):
                    self.tactics[tactic] += int(count)
            elif found := LEFTOVER.fullmatch(line):
                self.leftovers.append(Leftover(*found.groups()))
            else:
                self.other.append(line)


def check_torture(trace, messages, module, provider):
    report = Report(messages)
    firings = collections.Counter()
    for key, count in trace.totals.items():
        kind, name = re.fullmatch(r"(\D+)\d* (.+)", key).groups()
        firings[f"{kind} {name}" if kind in ("pid", "syscall") else kind] += count
    patched = sum(report.patched.values())
    # Builtins are refused on principle; the test of that is below.
    missed = [site for site in report.leftovers if site.reason != V8_BUILTIN]
    print(f"{len(report.patched)} modules, {patched} sites patched, {len(report.leftovers)} left, "
          f"{len(missed)} missed\n{dict(report.tactics)}\n{dict(firings)}")

    assert report.other == []
    assert len(report.leftovers) == sum(report.left.values())
    assert any(name.startswith(module) and count > 1000 for name, count in report.patched.items())
    assert patched / (patched + len(missed)) >= 0.999
    assert {site.provider for site in missed} <= {"pid"}
    assert FIVE_TACTICS <= report.tactics.keys()
    assert min(firings["pid entry"], firings["pid return"]) > 100_000
    assert min(firings["syscall entry"], firings["syscall return"]) > 1000
    assert not provider or firings[provider] > 10_000


@dataclass
class Runtime:
    source: str
    command: str
    module: str  # how the name of the module that holds the runtime starts
    provider: str = ""  # of its USDT probes
    compiler: str = ""


RUNTIMES = {
    "python": Runtime("workload.py", "/usr/bin/python3 workload.py", "python3", "python"),
    "ruby": Runtime("workload.rb", "ruby workload.rb", "libruby", "ruby"),
    "php": Runtime("workload.php", "php workload.php", "php", "php"),
    "java": Runtime("Workload.java", "java Workload", "libjvm", "hotspot", "javac"),
    "erlang": Runtime("workload.erl", "erl -noshell -s workload main", "beam", compiler="erlc"),
    "perl": Runtime("workload.pl", "perl workload.pl", "perl"),
    "bash": Runtime("workload.sh", "bash workload.sh", "bash"),
    # Debian's node is a small program around libnode.
    "node": Runtime("workload.js", "node --expose-gc workload.js", ("node", "libnode")),
}


def copy_workload(box, name):
    return box.write(name, (WORKLOADS / name).read_text())


@pytest.mark.parametrize("name", RUNTIMES)
def test_runtime(box, name):
    runtime = RUNTIMES[name]
    copy_workload(box, runtime.source)
    if runtime.compiler:
        box.output(runtime.compiler, runtime.source)
    # These two have no other probes with an adapter, and the JVM's flags make the run much longer.
    flags = [*FLAGS, "-xadapters=off"] if name in ("php", "java") else FLAGS
    trace = box.trace(EVERYTHING, runtime.command.split(), flags=flags, messages=True,
                      env={"USE_ZEND_DTRACE": "1"})
    assert trace.stdout.endswith("\ndone\n")
    check_torture(trace, trace.stderr.splitlines(), runtime.module, runtime.provider)


def test_postgresql(box):
    with Postgres(box) as server:
        client = server.psql_command("--file", copy_workload(box, "workload.sql"))
        server.start()
        expected = box.output(*client)
        server.stop()

        tracer = box.start_trace(EVERYTHING, server.command, flags=FLAGS)
        server.await_ready(tracer)
        assert box.output(*client) == expected
        server.stop()
        trace = box.finish_trace(tracer)
    assert expected.endswith("\ndone\n")
    # The server's log goes to the same place.
    messages = re.findall(r"dscope: .*", trace.stderr)
    check_torture(trace, messages, "postgres", "postgresql")


@pytest.mark.parametrize("provider", ["python", "ruby", "php", "postgresql"])
def test_every_usdt_site_is_patched(box, provider):
    name = {"python": "/usr/bin/python3", "postgresql": program("postgres")}.get(provider, provider)
    path = mapped_library(box, "/usr/bin/ruby", "libruby") if provider == "ruby" else None
    notes = box.output("readelf", "--notes", path or shutil.which(name, path="/usr/bin"))
    trace = box.trace(f"{provider}$target::: {{ @ = count(); }}", [name, "--version"],
                      flags=[*FLAGS, "-xadapters=off"], messages=True)
    report = Report(trace.stderr.splitlines())
    assert report.leftovers == []
    assert list(report.patched.values()) == [notes.count(f"Provider: {provider}\n")]


@pytest.mark.parametrize("clause", ["{ @[probefunc] = sum(1); }", "{ self->n++; }"],
                         ids=["called", "inline"])
def test_a_firing_that_the_guard_skips_is_reported(box, build, clause):
    trace = box.trace(f"self int n; pid$target:a.out:probed:entry {clause}"
                      "syscall::getppid: { @[probefunc] = sum(1); }"
                      'proc:::exit { @["probed"] = sum(self->n); }', [build("in_a_clause.c")],
                      messages=True, compare=False)
    assert trace.totals == {"probed": 10, "getppid": 4}
    assert Report(trace.stderr.splitlines()).other == [
        "dscope: 7 firings skipped: the thread was already in a clause"]


def test_v8s_builtins_are_left_alone(box):
    """Once its file is gone, V8 copies the builtins from memory for each new worker."""
    node = shutil.which("node", path="/usr/bin")
    if " Builtins_" not in box.output("nm", node):
        pytest.skip("this node has no symbols for its builtins, so they have no probes")
    script = box.write("worker.js", """
        require("fs").unlinkSync(process.execPath);
        new (require("worker_threads").Worker)(`
            let sum = 0;
            for (let n = 0; n < 300000; n++) sum += [n, n].join().length;
            console.log(sum);`, { eval: true });
    """)
    box.output("cp", node, "node")
    trace = box.trace("pid$target:a.out:Builtins_*:entry { @ = count(); }", ["./node", script],
                      messages=True, compare=False)
    assert trace.stdout == "3677780\n"
    *named, summary = trace.stderr.splitlines()
    assert Report(named).leftovers == [Leftover("pid", "node", V8_BUILTIN)] * 20
    assert re.match(rf"dscope: \d+ sites in all cannot be patched in node.*{V8_BUILTIN}", summary)

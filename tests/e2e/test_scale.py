"""Many threads and processes: counts stay exact, and memory follows only the living."""

import os
import re
from pathlib import Path

import pytest
from support.attach import ARMED, assert_clean, attach, detach, start_target, supervisor_of
from support.process import status_field

KIB = 1024
MIB = 1024 * KIB

# No worker clears its variables, so each successor in a lane would see them.
SCRIPT = """
    crowd*:::begin {
        this->stale = self->number || self->name != "" || self->items[arg0 % 3] || self->items[9];
        @[this->stale ? "stale" : "fresh"] = count();
        self->number = self->items[arg0 % 3] = self->items[9] = self->items[arg0 + 9] = arg0;
        self->name = probename;
    }
    crowd*:::finish {
        this->kept = self->number == arg0 && self->items[arg0 + 9] == arg0 && self->name == "begin";
        @[this->kept ? "kept" : "lost"] = count();
        @sums = sum(arg0);
        printf("worker %d\\n", self->number);
    }
    END { printa("%s %@d\\n", @); printa("sum %@d\\n", @sums); }"""
DECLARED_SCRIPT = "self int number; self string name; self int items[int];" + SCRIPT


class Crowd:
    """crowd.c, as a command of dscope's or by itself."""

    def __init__(self, process):
        self.process = process
        self.steps = 0
        process.wait_for_output("\n")
        self.pid = int(process.stdout.split()[1])

    def do(self, line):
        self.steps += 1
        self.process.send_input(line + "\n")
        self.process.wait_for_output(f"done {self.steps}\n")


def finish(box, tracer):
    tracer.close_input()
    return box.finish_trace(tracer)


def assert_exact(trace, workers):
    assert trace.stderr == ""
    *records, fresh, kept, total = trace.lines
    assert [fresh, kept] == [f"fresh {workers}", f"kept {workers}"]
    assert total == f"sum {workers * (workers + 1) // 2}"
    assert sorted(int(record.split()[1]) for record in records) == list(range(1, workers + 1))


def memory_of(tracer, crowd):
    """The bytes that the area holds, and those of the tracer's two processes besides."""
    area = next(link for link in Path(f"/proc/{tracer.pid}/fd").iterdir()
                if "memfd:dscope" in os.readlink(link))
    private = [int(status_field(pid, "RssAnon").split()[0]) * KIB
               for pid in (tracer.pid, supervisor_of(crowd.pid))]
    return area.stat().st_blocks * 512, sum(private)


@pytest.mark.parametrize("group, count", [("threads", 1000), ("processes", 200)])
def test_many_at_once(box, build, group, count):
    tracer = box.start_trace(DECLARED_SCRIPT, [build("crowd.c")])
    crowd = Crowd(tracer)
    sizes = []
    for _ in range(2):
        crowd.do(f"{group} {count}")
        crowd.do("release")
        sizes.append(memory_of(tracer, crowd))
    assert_exact(finish(box, tracer), 2 * count)
    (first_area, _), (area, private) = sizes
    assert first_area < count * 96 * KIB
    assert area < 1.5 * first_area, "the second group takes the first one's lanes"
    assert private < 16 * MIB


def test_short_threads_leave_nothing_behind(box, build):
    # A small ring, so that the first threads already touch all of it.
    tracer = box.start_trace(DECLARED_SCRIPT, [build("crowd.c")], flags=["-x", "bufsize=16k"])
    crowd = Crowd(tracer)
    crowd.do("churn 10000")
    early = memory_of(tracer, crowd)
    for _ in range(9):
        crowd.do("churn 10000")
    late = memory_of(tracer, crowd)
    assert_exact(finish(box, tracer), 100000)
    # Three bytes for each dead thread would break these.
    assert late[0] - early[0] < 256 * KIB
    assert late[1] - early[1] < 256 * KIB


@pytest.mark.parametrize("group, count", [("threads", 1000), ("processes", 200)])
def test_attach_to_many_and_detach_from_them(box, build, group, count):
    crowd = Crowd(start_target(box, build("crowd.c")))
    crowd.do(f"{group} {count}")
    tracer = attach(box, "crowd*::: { @[probename] = count(); }", crowd.pid)
    crowd.do("release")
    crowd.do(f"{group} {count}")
    assert detach(tracer).totals == {"begin": count, "finish": count}
    for pid in crowd.process.living():
        assert_clean(pid)
    crowd.process.close_input()
    assert crowd.process.wait().status == 0


def test_more_processes_than_the_soft_limit_on_descriptors(box, build):
    tracer = box.start("prlimit", "--nofile=40:1024", box.stage.dscope, "-c", build("crowd.c"),
                       "-qn", "crowd*:::finish { @ = count(); }")
    crowd = Crowd(tracer)
    crowd.do("processes 100")
    assert re.search(r"open files +40 +1024", Path(f"/proc/{crowd.pid}/limits").read_text())
    tracer.close_input()
    result = tracer.wait()
    assert (result.status, result.stderr, result.stdout.split()[-1]) == (0, "", "100")


@pytest.mark.parametrize("forks_first", [False, True], ids=["forked later", "forked before"])
def test_more_processes_than_the_hard_limit_on_descriptors(box, build, forks_first):
    crowd = Crowd(start_target(box, build("crowd.c")))
    if forks_first:
        crowd.do("processes 100")
    tracer = box.start("prlimit", "--nofile=64", box.stage.dscope, f"-p{crowd.pid}", "-qn",
                       'BEGIN { printf("armed\\n"); } crowd*:::finish { @ = count(); }')
    tracer.wait_for_output(ARMED)
    if not forks_first:
        crowd.do("processes 100")
    untraced = [pid for pid in crowd.process.living() if status_field(pid, "TracerPid") == "0"]
    assert untraced != []
    for pid in untraced:
        assert_clean(pid)
    crowd.do("release")
    trace = detach(tracer, messages=True)
    assert trace.totals == {"": 100 - len(untraced)}
    named = re.findall(r"cannot trace process (\d+) .* raise `ulimit -Hn`", trace.stderr)
    assert sorted(map(int, named)) == sorted(untraced)


def test_threads_beyond_maxthreads_are_counted(box, build):
    tracer = box.start_trace("crowd*::: { @[probename] = count(); }", [build("crowd.c")],
                             flags=["-x", "maxthreads=10"])
    crowd = Crowd(tracer)
    crowd.do("threads 30")
    crowd.do("release")
    crowd.do("threads 9")
    trace = finish(box, tracer)
    assert trace.totals == {"begin": 9 + 9, "finish": 9 + 9}
    assert sum(map(int, re.findall(r"(\d+) threads? not traced", trace.stderr))) == 30 - 9
    assert "more than 10 threads at once; raise -x maxthreads" in trace.stderr

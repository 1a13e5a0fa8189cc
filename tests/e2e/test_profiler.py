"""`dscope profile`. Runs are sized by CPU time, so load changes no share."""

import gzip
import re
from dataclasses import dataclass

import pytest

from support import squeak
from support.postgres import Postgres
from support.process import is_alive, wait_until
from support.profiles import parse_folded
from support.terminal import CTRL_C, Terminal

FOR_EVER = 1000


@dataclass
class Row:
    own: float
    total: float
    samples: int


class Report:
    def __init__(self, text):
        self.samples = int(re.search(r"^(\d+) samples? in ", text, re.M)[1])
        self.tables = {}
        for heading, rows in re.findall(r"SAMPLES  (.*)\n((?:.*%.*\n)+)", text):
            fields = re.findall(r"([\d.]+)% +([\d.]+)% +(\d+)  (.*)", rows)
            self.tables[heading] = {name: Row(float(own), float(total), int(samples))
                                    for own, total, samples, name in fields}
        self.functions = self.tables["FUNCTION"]


@pytest.fixture(scope="module")
def split(build):
    return build("split.c", "gcc -O2 -fomit-frame-pointer")


def profile(box, *arguments):
    result = box.dscope("profile", *map(str, arguments))
    assert result.status == 0, result.stderr
    return result


def profile_until(box, pid, hertz, samples):
    """The progress line tells when there are enough."""
    with Terminal(box) as terminal:
        terminal.type(f"TERM=xterm {box.stage.dscope} profile -F {hertz} -o out.folded -p {pid} "
                      ">out\n")
        wait_until(lambda: int(terminal.expect(r"\d+ samples in").split()[-3]) >= samples,
                   "enough samples")
        terminal.type(CTRL_C)
        terminal.await_prompt()
        assert terminal.run("echo $?") == "0\n"
    return Report(box.read("out"))


def test_a_known_split_is_found_within_three_points(box, split):
    result = profile(box, "-F", 997, "-o", "split.folded", "--", split, 2)
    assert result.stdout == "ready\n" and "\033" not in result.stderr
    report = Report(result.stderr)
    assert list(report.functions)[:3] == ["split`sixty", "split`thirty", "split`ten"]
    for name, share in ("sixty", 60), ("thirty", 30), ("ten", 10):
        assert report.functions[f"split`{name}"].own == pytest.approx(share, abs=3)
    recursive = report.functions["split`descend"]
    assert recursive.own < 1 and recursive.total == pytest.approx(30, abs=3)
    assert 99 <= report.functions["split`main"].total <= 100
    modules = report.tables["MODULE"]
    assert modules["split"].own > 97 and modules["libc.so.6"].total > 99
    assert sum(row.samples for row in modules.values()) == report.samples
    assert sum(parse_folded(box.read("split.folded")).values()) == report.samples


def assert_stacks_reach_the_bottom(box):
    stacks = parse_folded(box.read("out.folded"))
    samples = sum(stacks.values())
    # A stripped program's _start has no name, and the loader has an entry point of its own.
    whole = sum(count for frames, count in stacks.items()
                if frames[1:2] == ("__libc_start_main",) or
                re.match(r"_start$|_dl_start_user$|ld-linux|(__)?clone3?$", frames[0]))
    assert samples > 300 and whole >= 0.99 * samples, stacks


# Each works for over twice as long as it took to start, however slow the machine is.
PYTHON = """
import json, re, time, zlib
def work():
    text = json.dumps([{"n": str(n) * 9} for n in range(500)])
    zlib.compress(re.sub(r"1+", "x", text).encode())
    return sorted(json.loads(text), key=lambda row: row["n"])
end = 3 * time.process_time() + 0.7
while time.process_time() < end:
    work()
"""
RUBY = """
require "json"
def work
  text = JSON.generate((1..500).map { |n| { n: n.to_s * 9 } })
  JSON.parse(text.gsub(/1+/, "x")).sort_by { |row| row["n"] }
end
def cpu_time = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
finish = 3 * cpu_time + 0.7
work while cpu_time < finish
"""


@pytest.mark.parametrize("runtime, name, program",
                         [("python3", "work.py", PYTHON), ("ruby", "work.rb", RUBY)],
                         ids=["python3", "ruby"])
def test_an_interpreters_stacks_reach_the_bottom(box, runtime, name, program):
    result = profile(box, "-F", 997, "-o", "out.folded", "--", runtime, box.write(name, program))
    assert_stacks_reach_the_bottom(box)
    stacks = parse_folded(box.read("out.folded"))
    at_work = sum(count for frames, count in stacks.items()
                  if any(frame.startswith("work (") and name in frame for frame in frames))
    assert at_work > sum(stacks.values()) / 2, stacks
    # Only the hottest have a row, and Ruby's `work` does next to nothing itself.
    interpreted = Report(result.stderr).tables["INTERPRETED FUNCTION"]
    assert any(name in function for function in interpreted), interpreted


def test_the_stacks_of_postgres_reach_the_bottom(box):
    with Postgres(box) as postgres:
        postgres.start()
        client = box.start(*postgres.psql_command())
        client.send_input("select pg_backend_pid();\n")
        client.wait_for_output("\n")
        backend = int(client.stdout)
        client.send_input("select count(distinct md5(n::text)) from generate_series(1, 20000) n"
                          " \\watch 0.001\n")
        report = profile_until(box, backend, hertz=997, samples=1000)
    assert_stacks_reach_the_bottom(box)
    assert report.tables["MODULE"]["postgres"].total > 99


@squeak.needs_squeak
def test_squeak_is_found_in_its_interpreter(box):
    vm = squeak.start(box)
    report = profile_until(box, vm.pid, hertz=4999, samples=200)
    assert report.functions["squeakvm`interpret"].total > 50
    assert is_alive(vm.pid)


@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 7", 7), ("kill $$", 143),
                                            ("kill -KILL $$", 137)])
def test_a_command_keeps_its_output_and_its_status(box, ending, status):
    result = box.dscope("profile", "sh", "-c", f"echo out; {ending}")
    assert (result.status, result.stdout) == (status, "out\n")
    assert "sample" in result.stderr


def test_the_duration_ends_a_command_but_not_an_attached_process(box, split):
    profile(box, "-d", 0.1, "--", split, FOR_EVER)
    target = box.start(split, str(FOR_EVER))
    target.wait_for_output("ready")
    profile(box, "-d", 0.1, "-p", target.pid)
    assert is_alive(target.pid)


def test_only_wall_time_shows_a_process_that_waits(box):
    waiter = box.start("cat")
    waiter.send_input("ready\n")
    waiter.wait_for_output("ready")
    idle = profile(box, "-d", 0.1, "-F", 20, "-p", waiter.pid)
    assert idle.stdout == "" and re.fullmatch("dscope: no samples: .*--wall.*\n", idle.stderr)
    text = wait_until(lambda: profile(box, "--wall", "-d", 0.2, "-p", waiter.pid).stdout, "samples")
    assert "running or waiting" in text
    assert "read" in next(iter(Report(text).functions))


def test_a_command_is_sampled_more_often_by_default(box, split):
    def hertz(text):
        samples, seconds = re.search(r"^(\d+) samples? in .* s: (.*) s of", text, re.M).groups()
        return int(samples) / float(seconds)

    assert hertz(profile(box, "--", split, 0.3).stderr) == pytest.approx(997, rel=0.2)
    target = box.start("cat")
    text = wait_until(lambda: profile(box, "--wall", "-d", 0.3, "-p", target.pid).stdout, "samples")
    assert hertz(text) == pytest.approx(99, rel=0.2)


def test_the_ending_picks_the_format_and_the_file_is_replaced(box, split):
    for name in "a.svg", "a.pb.gz":
        profile(box, "-F997", "-o", box.write(name, "old" * 100000), "--", split, 0.1)
    picture = box.read("a.svg")
    assert "sixty" in picture and picture.rstrip().endswith("</svg>")
    assert b"sixty" in gzip.decompress((box.directory / "a.pb.gz").read_bytes())


@pytest.mark.parametrize("flags, status, words", [
    (["-o", "a.txt"], 1, ".svg, .folded or .pb.gz"),
    (["-o", "missing/a.svg"], 1, "No such file or directory"),
    (["-F", "0"], 1, "1 to 5000"), (["-F", "5001"], 1, "1 to 5000"), (["-F", "9x"], 1, "'9x'"),
    (["-d", "0"], 1, "invalid duration"), (["-d", "nan"], 1, "invalid duration"),
    (["-d", "1m"], 1, "invalid duration"),
    (["-p", "x"], 1, "invalid pid"), (["-p", "99999999"], 2, "either -p PID, or a command"),
    (["--cpu"], 2, "--cpu"),
])
def test_a_bad_flag_is_refused_before_anything_runs(box, flags, status, words):
    result = box.dscope("profile", *flags, "--", "touch", "ran")
    assert result.status == status and words in result.stderr
    assert not list(box.directory.iterdir())


def test_a_run_that_fails_leaves_the_files_as_they_were(box):
    for name in box.write("old.svg", "old"), "new.svg":
        result = box.dscope("profile", "-o", name, "--", "./missing")
        assert result.status == 1 and "failed to execute ./missing" in result.stderr
    assert [(file.name, file.read_text()) for file in box.directory.iterdir()] == [
        ("old.svg", "old")]


def test_a_terminal_shows_progress_and_ctrl_c_brings_the_report(box, split):
    with Terminal(box) as terminal:
        terminal.type(f"TERM=xterm {box.stage.dscope} profile -- {split} {FOR_EVER}\n")
        terminal.expect(r"[1-9]\d+ samples in \d+ s; Ctrl-C ends\033\[K\r")
        terminal.type(CTRL_C)
        report = Report(terminal.await_prompt().rpartition("\r\033[K")[2])
        assert report.tables["MODULE"]["split"].own > 50
        assert terminal.run("echo $?") == "130\n"


def test_code_that_runs_before_the_loader_announces_it(box):
    """An IFUNC's resolver runs while the program is being relocated."""
    box.write("early.c", """
        static void nothing(void) {}
        static void *choose(void) {
            for (volatile long i = 0; i < 100000000; i++) {}
            return nothing;
        }
        void early(void) __attribute__((ifunc("choose")));""")
    box.write("main.c", "void early(void); int main(void) { early(); }")
    box.output("gcc", "-O2", "-shared", "-fPIC", "-o", "libearly.so", "early.c")
    box.output("gcc", "-o", "early", "main.c", "./libearly.so", "-Wl,-z,now")
    result = profile(box, "--", "sh", "-c", "./early; true")
    assert "ends early" not in result.stderr
    assert Report(result.stderr).tables["MODULE"]["libearly.so"].samples > 5

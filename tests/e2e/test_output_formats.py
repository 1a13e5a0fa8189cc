"""-x oformat: what goes into a profile and where the rest goes, folded stacks, and pprof."""

import re
from collections import Counter

import pytest
from support.profiles import COUNT, ODD_SHOWN, parse_folded, with_odd_name, write_profile
from support.terminal import Terminal

LEAF = "pid$target:a.out:leaf:entry"
COUNTS = {"main;leaf": 1, "main;parse;leaf": 60, "main;render;leaf": 30, "main;render;odd;leaf": 9}


@pytest.fixture
def weights(build):
    return build("weights.c")


def from_main(text):
    """Folded stacks, without the C library's frames that lead to main."""
    return {re.sub(r"\b_start;.*?;main\b", "main", ";".join(frames)): value
            for frames, value in parse_folded(text).items()}


def folded(box, script, *command):
    path, result = write_profile(box, "folded", script, *command)
    return from_main(path.read_text()), result


def pprof(box, *arguments):
    return box.output("go", "tool", "pprof", *arguments)


def top(box, *arguments):
    """Each function's flat and cumulative value."""
    report = pprof(box, "-top", "-nodefraction=0", *arguments)
    rows = re.findall(r"^ *(-?\d+) +\S+% +\S+% +(-?\d+) +\S+% +(.*)$", report, re.M)
    return {name: (int(flat), int(total)) for flat, total, name in rows}


def test_folded_counts_are_those_of_the_text(box, weights):
    expected = Counter()
    text = box.trace(COUNT, [weights], flags=["-xoformat=text"]).text
    for *frames, value in map(str.split, text.strip().split("\n\n")):
        names = [re.sub(r".*`|\+0x.*", "", frame) for frame in reversed(frames)]
        expected[";".join(names[names.index("main"):])] += int(value)
    stacks, result = folded(box, COUNT, weights)
    assert stacks == expected == COUNTS
    assert (result.stdout, result.stderr) == ("done\n", "")


def test_other_keys_and_aggregations(box, weights):
    stacks, result = folded(box, f"""{LEAF} /(int)arg0 > 1/ {{
        @calls[copyinstr(arg1), ustack(), arg0] = count(); @bytes[ustack(2)] = sum(arg0);
        @most[ustack(1)] = max(arg0); @all = count(); }}
        END {{ normalize(@bytes, 10); }}""", weights)
    assert stacks == {"@calls;parser;main;parse;leaf;2": 60,
                      "@calls;renderer;main;render;leaf;10": 30,
                      "@bytes;[deeper frames];parse;leaf": 12,
                      "@bytes;[deeper frames];render;leaf": 30}
    assert result.stdout.split() == ["done", "weights`leaf", "10", "90"]


@pytest.mark.parametrize("between", ["", "clear(@);", "trunc(@);", "trunc(@, 1);"])
def test_printa_counts_everything_once(box, weights, between):
    stacks, result = folded(box, f"""BEGIN {{ @[ustack()] = count(); printa(@); {between} }}
        {COUNT} END {{ printa(@); printa("%k %@d", @); }}""", weights)
    assert stacks == {"[no stack]": 1, **COUNTS}
    assert (result.stdout, result.stderr) == ("done\n", "")


def test_the_profile_has_standard_output_to_itself(box, weights):
    script = box.write("script.d", f"""#pragma D option oformat=folded
        BEGIN {{ printf("hello\\n"); system("echo shell"); }} {COUNT}""")
    result = box.dscope("-qw", "-s", script, "-c", weights)
    assert from_main(result.stdout) == COUNTS
    assert (result.status, result.stderr) == (0, "hello\nshell\ndone\n")


def test_a_file_is_replaced_only_by_a_run(box, weights):
    old = "old\n" * 1000
    name = box.write("profile.folded", old)
    for script, reason in ((f"{LEAF} {{ @[probefunc] = count(); }}", "a stack among its keys"),
                           (f"{LEAF} {{ @t[ustack()] = avg(1); }}", "@t must be a count() or")):
        result = box.dscope("-xoformat=folded", "-o", name, "-n", "BEGIN { trace(1); }",
                            "-n", script, "-c", weights)
        assert (result.status, result.stdout) == (1, "") and reason in result.stderr
    assert box.read(name) == old
    assert folded(box, COUNT, weights)[0] == COUNTS


def test_refusals(box, weights):
    result = box.dscope("-xoformat=svg", "-n", COUNT, "-c", weights)
    assert result.status == 1 and "not one of text|flamegraph|folded|pprof" in result.stderr
    result = box.dscope("-qxoformat=folded", "-o", "/dev/full", "-n", COUNT, "-c", weights)
    assert result.status == 1 and "failed to write the output: No space" in result.stderr
    with Terminal(box) as terminal:
        terminal.type(f"{box.stage.dscope} -xoformat=pprof -n '{COUNT}' -c {weights}\n")
        terminal.expect(r"oformat=pprof is not for a terminal; add -o FILE\.pb\.gz")


def test_negative_sums(box, weights):
    script = f"{LEAF} {{ @[ustack()] = sum((int)arg0); }}"
    stacks, result = folded(box, script, weights)
    assert sum(stacks.values()) == 429
    assert "left out 1 stack with a negative sum" in result.stderr
    path, result = write_profile(box, "pprof", script, weights)
    assert (top(box, path)["main"], result.stderr) == ((0, 424), "")


def test_names_stay_text(box, weights):
    program = with_odd_name(box, weights)
    assert folded(box, COUNT, program)[0][f"main;render;{ODD_SHOWN.replace(';', ':')};leaf"] == 9
    assert top(box, write_profile(box, "pprof", COUNT, program)[0])[ODD_SHOWN] == (0, 9)


def test_pprof_totals_labels_and_mappings(box, weights):
    path, _ = write_profile(box, "pprof", f"""{LEAF} {{ @calls[copyinstr(arg1), ustack()] = count();
        @bytes[ustack()] = sum((int)arg0 > 0 ? arg0 : 0); }}""", weights)
    calls = top(box, path)
    assert [calls[name] for name in ("leaf", "parse", "render", "odd", "main")] == [
        (100, 100), (0, 60), (0, 39), (0, 9), (0, 100)]
    assert top(box, "-sample_index=@bytes", path)["render"] == (0, 309)
    assert top(box, "-tagfocus=key1=renderer", path)["leaf"] == (30, 30)
    raw = pprof(box, "-raw", path)
    build_id = re.search(r"Build ID: (\w+)", box.output("readelf", "-n", weights))[1]
    assert re.search(rf"^1: \S+ {weights} {build_id} \[FN\]", raw, re.M)
    address = re.search(r"(\w+) t leaf$", box.output("nm", weights), re.M)[1]
    assert f"{int(address, 16):#x} M=1 leaf " in raw
    assert "Duration: " in raw and "Time: " in raw


def test_pprof_has_the_period_files_and_lines(box):
    program = box.write("spin.py", "def spin():\n    while True: pass\nspin()\n")
    path, _ = write_profile(box, "pprof", """profile-500 { @[jstack()] = count(); }
        profile-500 /++samples == 100/ { exit(0); }""", "/usr/bin/python3", "-S", program)
    raw = pprof(box, "-raw", path)
    assert "PeriodType: cpu nanoseconds\nPeriod: 2000000\n" in raw
    assert "samples/count cpu/nanoseconds" in raw
    values = re.findall(r"^ *(\d+) +(\d+):", raw, re.M)
    assert sum(int(count) for count, _ in values) >= 100
    assert all(int(time) == int(count) * 2000000 for count, time in values)
    assert re.search(r" spin \S*spin\.py:2\b", raw) and re.search(r" <module> \S*spin\.py:3\b", raw)


def test_no_stacks(box):
    script = "syscall::getppid:entry { @[ustack()] = count(); }"
    stacks, result = folded(box, script, "true")
    assert stacks == {}
    assert result.stderr == "dscope: no stacks were recorded, so the profile is empty\n"
    assert "of 0 total" in pprof(box, "-top", write_profile(box, "pprof", script, "true")[0])

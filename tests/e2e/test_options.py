"""Options, and the flags that select probes or describe a script."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DONE = "BEGIN { exit(0); }"


def test_manual_names_every_option():
    table = (ROOT / "src/trace/option_table.c").read_text()
    names = set(re.findall(r'^\t[A-Z_]+\((?:OPTION_\w+, )?"(\w+)"', table, flags=re.M))
    assert {"quiet", "maxthreads", "cleanrate"} <= names
    assert names - set(re.findall(r"`(\w+)[`=]", (ROOT / "docs/options.md").read_text())) == set()


@pytest.mark.parametrize("option", [
    "bufsize=64", "bufsize=4K", "aggsize=1mb", "switchrate=100msec", "switchrate=10", "quiet=YES",
    "cleanrate=50hz", "statusrate=1s", "evaltime=exec", "bufresize=manual", "knodefs",
    "ustackframes=100", "version=1.6.3",
])
def test_accepted(box, option):
    assert box.dscope("-x", option, "-n", DONE).status == 0
    assert box.dscope("-n", f"#pragma D option {option}\n{DONE}").status == 0


@pytest.mark.parametrize("option, cause", [
    ("bufsize", "needs a value"), ("bufsize=63", "minimum of 64"), ("bufsize=1t", "limit"),
    ("cleanrate=fast", "no rate"), ("evaltime=never", "exec|"), ("quiet=please", "neither"),
    ("version=99.1", "newer"), ("version=1.x", "no version"), ("amin=Wobbly", "Evolving"),
    ("bufsiez=1m", "did you mean 'bufsize'?"),
])
def test_refused(box, option, cause):
    for arguments in (["-x", option, "-n", DONE], ["-n", f"#pragma D option {option}\n{DONE}"]):
        result = box.dscope(*arguments)
        assert result.status == 1
        assert cause in result.stderr


def test_command_line_overrides_a_pragma(box):
    script = '#pragma D option strsize=2\nBEGIN { exit(strlen("abcdefgh")); }'
    assert box.dscope("-n", script).status == 2
    assert box.dscope("-x", "strsize=5", "-n", script).status == 5


def test_pragma_cannot_choose_a_program_to_run(box):
    result = box.dscope("-C", "-n", f"#pragma D option cpppath=/bin/true\n{DONE}", "-n", DONE)
    assert result.status == 1
    assert "only on the command line" in result.stderr


def test_version_frees_later_names(box):
    script = "int stddev; BEGIN { stddev = 3; exit(stddev); }"
    assert box.dscope("-x", "version=1.5", "-n", script).status == 3
    assert "redeclared" in box.dscope("-x", "version=1.6", "-n", script).stderr


@pytest.mark.parametrize("flag, text, same", [
    ("-P", "dtrace", "dtrace:::"), ("-m", "syscall:", "syscall:::"), ("-f", "read", "::read:"),
    ("-f", "syscall::open*", "syscall::open*:"), ("-i", "2", "END"),
])
def test_flags_that_name_probes(box, flag, text, same):
    listing = box.dscope("-l", flag, text).stdout
    assert len(listing.splitlines()) > 1
    assert listing == box.dscope("-l", "-n", same).stdout


def test_listed_ids_name_their_probes(box):
    listing = box.dscope("-l", "-n", "syscall::write:return").stdout
    assert box.dscope("-l", "-i", listing.splitlines()[1].split()[0]).stdout == listing


def test_module_flag_in_a_process(box, build):
    result = box.dscope("-q", "-m", 'pid$target:a.out /probefunc == "fib"/ { @ = count(); }',
                        "-c", f"{build('fib.c', 'gcc')} 2", "-o", "out")
    assert result.status == 0
    assert int(box.read("out")) >= 6


@pytest.mark.parametrize("flag, text, cause", [
    ("-P", "a:b", "at most PROVIDER;"), ("-f", "a:b:c:d", "at most PROVIDER:MODULE:FUNCTION"),
    ("-i", "0", "fixed id 0"), ("-i", "99999", "fixed id 99999"), ("-i", "BEGIN", "no number"),
])
def test_bad_description_for_a_flag(box, flag, text, cause):
    result = box.dscope(flag, text)
    assert result.status == 1
    assert cause in result.stderr


def test_scripts_make_one_program_in_their_order(box):
    result = box.dscope("-q", "-n", "BEGIN { x = 1; }", "-s", box.write("s.d", "BEGIN { x *= 5; }"),
                        "-i", "1 { x += 2; }", "-n", "BEGIN { exit(x); }")
    assert result.status == 7


def test_code_is_shown_for_each_clause(box):
    result = box.dscope("-Se", "-n", "BEGIN { x = 1000 + 234; }\nEND { x = 4321; }")
    assert (result.status, result.stdout) == (0, "")
    _, first, second = result.stderr.split("dscope: code of the clause for ")
    assert first.startswith("BEGIN at <command line>:1:\n") and re.search("1234|0x4d2", first)
    assert second.startswith("END at <command line>:2:\n") and re.search("4321|0x10e1", second)


SHAKY = "inline int N = 0;\n#pragma D attributes Unstable/Evolving/ISA N\n"


@pytest.mark.parametrize("script, levels", [
    ("dtrace:::BEGIN {}", "Stable Stable Common Stable Stable Common"),
    (SHAKY + "dtrace:::BEGIN { exit(pid + N); }", "Stable Stable Common Unstable Evolving ISA"),
    (SHAKY + "BEGIN, syscall:::entry {}", "Unstable Unstable ISA Stable Stable Common"),
], ids=["stable", "name", "descriptions"])
def test_stability_report(box, script, levels):
    report = box.dscope("-ev", "-s", box.write("s.d", script)).stdout
    assert report.startswith("\nStability attributes for script s.d:\n")
    assert re.findall(r"^\t\t.* (\w+)$", report, flags=re.M) == levels.split()

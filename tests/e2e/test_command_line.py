"""Flags, messages and exit statuses."""

import re

import pytest

HELLO = 'BEGIN { printf("hello\\n"); exit(0); }'


def test_version(box):
    result = box.dscope("-V")
    assert (result.status, result.stderr) == (0, "")
    assert re.fullmatch(r"dscope \d+\.\d+\.\d+\n", result.stdout)


def test_help_names_every_flag(box):
    result = box.dscope("--help")
    assert (result.status, result.stderr) == (0, "")
    assert set("bCcDeFfHIiLlmnoPpqSsUvVwxZ") <= set(re.findall(r"(?<![\w-])-(\w)\b", result.stdout))


@pytest.mark.parametrize("arguments", [[], ["-Y"], ["--no-such-flag"], ["-n"], ["-s"], ["-q"]],
                         ids=str)
def test_bad_usage(box, arguments):
    result = box.dscope(*arguments)
    assert (result.status, result.stdout) == (2, "")
    assert "usage" in result.stderr.lower() or "--help" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    (["-s", "absent.d"], "absent.d"),
    (["-n", HELLO, "-c", "no-such-command"], "no-such-command"),
    (["-n", HELLO, "-c", "echo 'unclosed"], "quot"),
    (["-n", HELLO, "-x", "nosuchoption"], "nosuchoption"),
    (["-n", HELLO, "-x", "bufsize=lots"], "bufsize"),
    (["-n", HELLO, "-x", "onexit=explode"], "onexit"),
    (["-n", HELLO, "-o", "absent/file"], "absent/file"),
    (["-n", "syscall:::entry"], "-c"),
    (["-Z", "-n", "syscall:::entry"], "-c"),
], ids=str)
def test_failure_names_its_cause(box, arguments, cause):
    result = box.dscope(*arguments)
    assert result.status == 1
    assert result.stderr.startswith("dscope: ")
    assert cause in result.stderr


def test_default_output(box):
    result = box.dscope("-n", 'BEGIN { trace(7); trace("text"); exit(0); }')
    assert (result.status, result.stderr) == (0, "dscope: description 'BEGIN ' matched 1 probe\n")
    header, record, *rest = result.stdout.split("\n")
    assert header == f"CPU {'ID':>6} {'FUNCTION:NAME':>32}"
    assert record[:3].strip().isdigit()
    assert record[3:] == f" {1:6} {':BEGIN':>32}  {7:10}  {'text':33}"
    assert rest == ["", ""]


def test_script_counts_matches_by_clause(box):
    result = box.dscope("-s", box.write("two.d", "BEGIN { x = 1; }\nBEGIN { exit(0); }\n"))
    assert (result.status, result.stderr) == (0, "dscope: script 'two.d' matched 2 probes\n")


def test_clause_without_a_body_makes_a_record(box, build):
    result = box.dscope("-n", "pid$target:a.out:fib:entry", "-c", f"{build('fib.c', 'gcc')} 2",
                        "-o", "out")
    assert result.stderr == "dscope: description 'pid$target:a.out:fib:entry' matched 1 probe\n"
    assert [line.split()[2] for line in box.read("out").splitlines()[1:-1]] == ["fib:entry"] * 3


@pytest.mark.parametrize("arguments", [
    ["-q", "-n", HELLO],
    ["-qn", HELLO],
    [f"-qn{HELLO}"],
    ["-n", HELLO, "-q"],
    ["-x", "quiet", "-n", HELLO],
    ["-xquiet", "-x", "bufsize=1m", "-x", "aggsize=512k", "-x", "switchrate=10hz", "-n", HELLO],
    ["-n", "#pragma D option quiet\n" + HELLO],
], ids=str)
def test_quiet(box, arguments):
    result = box.dscope(*arguments)
    assert (result.status, result.stdout, result.stderr) == (0, "hello\n\n", "")


def test_output_file_is_appended_to(box):
    result = box.dscope("-qn", HELLO, "-o", box.write("out", "before\n"))
    assert (result.status, result.stdout) == (0, "")
    assert box.read("out") == "before\nhello\n\n"


@pytest.mark.parametrize("script, status", [
    ("BEGIN { exit(3); }", 3),
    ("BEGIN { exit(3); } END { exit(4); }", 4),
    ("BEGIN { trace(1 / (pid - pid)); } BEGIN { exit(0); }", 0),
])
def test_exit_status_is_the_scripts(box, script, status):
    assert box.dscope("-qn", script).status == status


def test_exit_status_is_not_the_commands(box):
    result = box.dscope("-qn", 'END { printf("end"); }', "-c", "sh -c 'exit 7'")
    assert (result.status, result.stdout) == (0, "end\n")


@pytest.mark.parametrize("words", [
    "one  two\tthree", "'a b' \"c d\"", "a\\ b", "'' \"\"", "a'b c'\"d e\"f",
    "\"a \\\" b\"", "'a \\ b'", "\"it's\" 'say \"x\"'", "\"a\\b\" \"a\\\\b\"", " padded ",
])
def test_command_is_split_as_a_shell_does(box, words):
    command = f"printf '[%s]' {words}"
    result = box.dscope("-qn", "BEGIN {}", "-o", "out", "-c", command)
    assert (result.status, result.stdout) == (0, box.output("sh", "-c", command))


def test_command_inherits_nothing_extra(box):
    box.trace("syscall:::entry { @ = count(); }", ["ls", "/proc/self/fd"])
    box.trace("syscall:::entry { @ = count(); }", ["env"])
    box.trace("syscall:::entry { @ = count(); }", ["grep", "^Sig[BIC]", "/proc/self/status"])


def test_target_is_the_commands_pid(box):
    trace = box.trace('BEGIN { printf("%d", $target); }', ["sh", "-c", "echo $$"], compare=False)
    assert trace.text == trace.stdout


def test_compile_only_runs_nothing(box):
    result = box.dscope("-e", "-n", HELLO)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    assert box.dscope("-e", "-n", "BEGIN { trace(; }").status == 1


def test_compile_errors_say_where(box):
    script = box.write("bad.d", "BEGIN\n{\n\ttrace(nonsense);\n}\n")
    result = box.dscope("-s", script, "-c", "echo ran")
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr.startswith("dscope: failed to compile script bad.d: line 3: ")
    assert "nonsense" in result.stderr

    result = box.dscope("-n", "BEGIN { trace(nonsense); }")
    assert result.stderr.startswith("dscope: invalid probe specifier BEGIN { trace(nonsense); }: ")


def test_description_without_a_match_is_an_error(box):
    result = box.dscope("-n", "pid$target:a.out:no_such_function:entry", "-c", "/bin/echo ran")
    assert (result.status, result.stdout) == (1, "")
    assert re.search(r"probe description pid\S+:a.out:no_such_function:entry "
                     r"does not match any probes", result.stderr)


def test_zero_matches_can_be_allowed(box):
    trace = box.trace('pid$target:a.out:no_such_function:entry {} END { printf("end"); }',
                      ["echo", "ran"], flags=["-Z"], messages=True)
    assert trace.text == "end\n"


def test_list_format(box):
    result = box.dscope("-l", "-n", "BEGIN")
    assert result.stdout == (f"{'ID':>5} {'PROVIDER':>10} {'MODULE':>17} {'FUNCTION':>33} NAME\n"
                             f"{1:5} {'dtrace':>10} {'':17} {'':33} BEGIN\n")


def test_list_probes_of_a_command(box, build):
    probes = box.list_probes("pid$target:a.out:tail_*:*r*", [build("functions.c")])
    assert all(re.fullmatch(r"pid\d+", probe[0]) for probe in probes)
    assert sorted(probe[1:] for probe in probes) == [
        ("functions", function, name)
        for function in ("tail_callee", "tail_caller") for name in ("entry", "return")]


@pytest.mark.parametrize("flags", ["-qs", "-q -s", "-Zqs"])
def test_interpreter_file(box, flags):
    box.write("script.d", f"#!{box.stage.dscope} {flags}\n"
                          "syscall::exit_group:entry { trace(arg0); }\n", mode=0o755)
    assert box.output("./script.d", "-c", "sh -c 'exit 5'") == "5\n"


def test_binary_needs_only_system_libraries(box):
    libraries = re.findall(r"=> (\S+)", box.output("ldd", box.stage.dscope))
    assert libraries
    assert all(path.startswith(("/lib", "/usr/lib", "/usr/local/lib")) for path in libraries)


def test_runs_without_privilege(box):
    assert box.output("id", "-u") != "0\n"
    assert "CapEff:\t0000000000000000" in box.output("cat", "/proc/self/status")

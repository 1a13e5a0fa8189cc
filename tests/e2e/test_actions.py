"""exit(), setopt(), the records of if and else, buffer policies and flow output."""

import pytest


def records(output):
    """Without the header, the CPU and the id."""
    return [line.split()[2:] for line in output.splitlines()[1:] if line]


def test_each_run_of_statements_has_a_record(box):
    result = box.dscope("-n", """BEGIN {
        trace(1); trace(2); if (pid) { trace(3); } if (pid) { x = 1; } trace(4); exit(0); }""")
    assert records(result.stdout) == [[":BEGIN", "1", "2"], [":BEGIN", "3"], [":BEGIN", "4"]]


def test_fault_in_a_branch_ends_the_clause(box):
    result = box.dscope("-qn", """
        BEGIN { trace("kept "); if (pid) { trace("lost"); x = 1 / (pid - pid); } trace("skipped"); }
        BEGIN { trace("next"); exit(0); }""")
    assert result.stdout == "kept next\n" and "divide-by-zero" in result.stderr


def test_deep_nesting_is_refused(box):
    result = box.dscope("-es", box.write("deep.d", "BEGIN {" + "if (1) " * 100000 + "; }"))
    assert result.status == 1 and "levels deep" in result.stderr


@pytest.mark.parametrize("probe", ["BEGIN", "tick-1ms", "pid$target::here:entry"])
def test_exit_skips_the_rest_of_a_firing_but_not_of_end(box, build, probe):
    command = ["-c", build("once.c")] if "$" in probe else []
    result = box.dscope("-qo", "out", *command, "-n", f"""
        {probe} {{ if (pid) {{ exit(3); trace("same run, "); }} exit(4); }}
        {probe} {{ trace("skipped"); }}
        END {{ trace("end"); }}""")
    assert (result.status, box.read("out")) == (3, "same run, end\n")
    result = box.dscope("-qn", 'BEGIN { exit(1); } END { exit(2); } END { trace("end"); }')
    assert (result.status, result.stdout) == (2, "end\n")


def test_setopt_reports_what_it_cannot_set(box):
    result = box.dscope("-qn", """BEGIN {
        setopt("bufsize", "1m"); setopt("destructive"); setopt("quiet", "perhaps"); trace(1);
        exit(0); }""")
    assert (result.status, result.stdout) == (0, "1\n")
    assert [line.split("couldn't set option ")[1].split(":")[0]
            for line in result.stderr.splitlines()] == [
        '"bufsize" to "1m"', '"destructive" to "1"', '"quiet" to "perhaps"']


# A record of one number takes 48 bytes.
@pytest.mark.parametrize("policy, numbers", [
    ("switch", range(5000)), ("fill", range(100)), ("ring", range(4900, 5000))])
def test_buffer_policy(box, build, policy, numbers):
    trace = box.trace('pid$target::step:entry { printf("%d\\n", arg0); } END { trace("end"); }',
                      [build("requests.c"), "1", "5000"],
                      flags=["-xbufsize=4800", f"-xbufpolicy={policy}"], messages=policy == "fill")
    assert trace.lines == [*map(str, numbers), "end"]


def test_ring_defers_printa_to_the_end(box):
    result = box.dscope("-q", "-xbufpolicy=ring", "-n", """
        BEGIN { @ = count(); printa("begin %@d\\n", @); }
        tick-1ms { @ = count(); if (++ticks == 3) { printa("tick %@d\\n", @); exit(0); } }""")
    assert (result.stdout, result.stderr) == ("begin 4\ntick 4\n\n", "")


def test_flow(box, build):
    result = box.dscope("-F", "-n", """
        BEGIN, pid$target::serve:entry, pid$target::serve:return,
        pid$target::step:entry, pid$target::step:return, syscall::wait4: {}
        pid$target::step:entry { printf("again"); }""", "-c", f"{build('requests.c')} 1 1")
    header, *lines = result.stdout.splitlines()[:-1]
    assert header == "CPU " + "FUNCTION".ljust(41)
    assert [line[4:] for line in lines] == [
        prefix.ljust(42) + text for prefix, text in [
            ("| :BEGIN", ""), (" -> serve", ""), ("   -> step", ""), ("    | step:entry", "again"),
            ("   <- step", ""), (" <- serve", ""), (" => wait4", ""), (" <= wait4", "")]]


def test_flow_indents_each_thread_by_itself(box, build):
    trace = box.trace("""pid$target::serve:entry, pid$target::serve:return,
        pid$target::step:entry, pid$target::step:return { printf("\\n"); }""",
                      [build("requests.c"), "4", "20000"], flags=["-F"])
    assert len(trace.lines) == 1 + 4 * 4 * 20000
    assert {line[4:].rstrip() for line in trace.lines[1:]} == {
        " -> serve", "   -> step", "   <- step", " <- serve"}

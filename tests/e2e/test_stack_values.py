"""Stacks and symbols as values of D: their text, their rows, their options and their errors."""

import re

import pytest

from support.sandbox import command_line

LEAF = "pid$target:a.out:leaf:entry"
INDENT = " " * 14


@pytest.fixture(scope="module")
def callers(build):
    return build("callers.c", "gcc -O2")


def without_offsets(text):
    return re.sub(r"\+0x[0-9a-f]+", "+N", text)


def column(text):
    return f"  {text:<50}"


def test_actions_have_the_formats_of_dtrace(box, callers):
    trace = box.trace(LEAF + r""" /arg1 == 1/ {
        ustack(3); jstack(1, 0);
        uaddr(arg0); uaddr(arg0 + 1); usym(arg0 + 1); ufunc(ucaller); umod(arg0); usym(16);
        printf("\n%A|%-14A|%14A|%.3A|%A\n", arg0, usym(arg0), umod(arg0), arg0, (char *)16);
        printf("%k%-2k%9k", ustack(1), ustack(1), ustack(1));
        }""", [callers])
    symbols = ["callers`left", "callers`left+0x1", "callers`left", "callers`left", "callers",
               "0x10"]
    assert re.sub(r"\+0x\w+\n", "+N\n", trace.text) == (
        f"\n{INDENT}callers`leaf\n{INDENT}callers`left+N\n{INDENT}callers`main+N\n"
        f"\n{INDENT}callers`leaf\n" + "".join(map(column, symbols)) +
        "\ncallers`left|callers`left  |       callers|cal|0x10\n"
        "\ncallers`leaf\n\n  callers`leaf\n\ncallers`leaf\n\n")


def test_keys_have_the_formats_of_dtrace(box, callers):
    trace = box.trace(LEAF + """ /arg1 != 2/ {
        @one[ustack(2)] = count();
        @many[umod(arg0), ustack(1), 'a'] = count(); }""", [callers])
    assert without_offsets(trace.text) == (
        f"\n\n{INDENT}callers`leaf\n{INDENT}callers`left+N\n{1:17}\n"
        f"\n{INDENT}callers`leaf\n{INDENT}callers`right+N\n{2:17}\n"
        f"{column('callers')}\n{INDENT}callers`leaf\n{97:9}{3:17}\n")


def test_rows_merge_by_name_before_they_are_cut_cleared_or_joined(box, callers):
    """By address, right() has as many calls as the busier of left()'s two."""
    trace = box.trace(LEAF + r""" {
            @top[ufunc(ucaller)] = count(); @cleared[usym(ucaller)] = count();
            @sum[usym(arg0)] = sum(arg1); @most[ufunc(ucaller)] = max(arg1);
            @places[uaddr(ucaller)] = count(); @modules[umod(ucaller)] = count(); }
        END {
            trunc(@top, 1); printa("top %A %@d\n", @top);
            clear(@cleared); printa("cleared %A %@d\n", @cleared);
            printa("joint %A %@d %@d\n", @sum, @most);
            printa("place %A %@d\n", @places); printa("module %A %@d\n", @modules); }""",
                      [callers])
    assert without_offsets(trace.text).split("\n")[:-2] == [
        "top callers`left 3", "cleared callers`left 0", "cleared callers`right 0",
        "joint callers`left 5 2", "joint callers`right 6 3",
        "place callers`left+N 1", "place callers`left+N 2", "place callers`right+N 2",
        "module callers 5"]


def test_equal_stacks_of_two_processes_are_one_row(box, callers):
    trace = box.trace("pid*:callers:quit:entry { @[ustack(3)] = count(); }",
                      ["sh", "-c", f"{callers}; {callers}; true"], flags=["-Z"])
    assert without_offsets(trace.text).split() == [
        "callers`quit", "callers`give_up+N", "callers`main+N", "2"]


def test_ucaller_and_ustackdepth_agree_with_the_stack(box, callers):
    trace = box.trace(LEAF + r""", pid$target:a.out:leaf:return, pid$target:a.out:quit:entry,
        pid$target:a.out:left: { printf("%A %d%k;", ucaller, ustackdepth, ustack()); }""",
                      [callers, "3"])
    firings = [firing.split() for firing in trace.text.split(";")[:-1]]
    assert len(firings) > 17
    for caller, depth, *frames in firings:
        assert (caller, int(depth)) == (frames[1], len(frames))
    assert firings[-1][0].startswith("callers`give_up+")


def test_a_sample_has_a_caller(box, build):
    trace = box.trace("profile-997 { @[ufunc(arg1), ufunc(ucaller)] = count(); }",
                      [build("split.c", "gcc -O2 -fomit-frame-pointer"), "0.3"], messages=True)
    assert {key for key in trace.totals if key.startswith(("split`sixty", "split`thirty"))} == {
        "split`sixty split`main", "split`thirty split`descend"}


def test_error_has_the_stack_of_the_firing_that_faulted(box, callers):
    trace = box.trace(LEAF + """ /arg1 == 1/ { trace(*(int *)0); }
        ERROR { ustack(3); uaddr(ucaller); }""", [callers], messages=True)
    assert without_offsets(trace.text).split() == [
        "callers`leaf", "callers`left+N", "callers`main+N", "callers`left+N"]


def test_a_speculation_keeps_its_stack(box, callers):
    trace = box.trace(LEAF + """ { this->id = speculation(); }
        """ + LEAF + """ { speculate(this->id); ustack(2); }
        """ + LEAF + """ { if (arg1 == 1) { commit(this->id); } else { discard(this->id); } }""",
                      [callers])
    assert without_offsets(trace.text).split() == ["callers`leaf", "callers`left+N"]


def test_options_set_the_depth_and_the_indent(box, callers):
    trace = box.trace("#pragma D option jstackframes=1\n" + LEAF + """ /arg1 == 1/ {
        ustack(); setopt("stackindent", "0"); jstack(); @[ustack()] = count(); }""",
                      [callers], flags=["-xustackframes=2", "-xstackindent=3"])
    assert without_offsets(trace.text) == (
        "\n   callers`leaf\n   callers`left+N\n\ncallers`leaf\n"
        f"\n\ncallers`leaf\ncallers`left+N\n{1:17}\n")


def test_deep_stacks_fill_the_tables_many_times_over(box, callers):
    depth = 1500
    trace = box.trace(LEAF + r""" /arg1 == 4/ {
            @all[ustack(100000)] = count(); @cut[ustack()] = count(); }
        END { printa("%@d ", @all); trunc(@cut, 1); printa("\n%@d%k", @cut); }""",
                      [callers, str(depth)], messages=True)
    counts, cut_count, *frames = trace.lines
    assert counts.split() == ["1"] * depth
    assert (int(cut_count), len(frames)) == (depth - 510, 512)
    assert re.fullmatch(r"dscope: a stack was cut at 512 frames; -x ustackframes .*\n",
                        trace.stderr)


def test_an_attached_process_drops_no_deep_stack_at_the_default_sizes(box, callers):
    result = box.dscope("-q", "-xoverflow=drop", "-c", command_line([callers, 600]), "-n",
                        LEAF + r""" /arg1 == 4/ { @[ustack(1000)] = count(); printf("%k;",
                        ustack(1000)); } END { printa("%@d", @); }""")
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.count(";") == 600 and result.stdout.endswith(";" + "1" * 600 + "\n")


def test_the_tracer_has_no_stack_and_the_names_stay_free_for_variables(box):
    result = box.dscope("-qn", """BEGIN { uaddr = 7; usym[1] = ustackdepth; ustack();
        printf("%d %d %A", uaddr, usym[1], uaddr(uaddr)); exit(0); }""")
    assert (result.status, result.stdout, result.stderr) == (0, "\n7 0 0x7\n", "")


@pytest.mark.parametrize("body, tag, words", [
    ("self->s = ustack()", "D_OP_INCOMPAT", "ustack( ) cannot be assigned"),
    ("a[usym(0)] = 1", "D_KEY_TYPE", "cannot be a key of an associative array"),
    ("trace(usym(0) == usym(1))", "D_OP_INCOMPAT", "usym"),
    ("trace((long)umod(0))", "D_CAST_INVAL", "umod"),
    ("@[pid ? ustack() : jstack()] = count()", "D_OP_ACT", "action"),
    ("@[(1, ustack())] = count()", "D_OP_ACT", "action"),
    ("@[usym(0)] = count(); @[umod(0)] = count()", "D_PROTO_ARG", "expected usym, got umod"),
    ("@[0] = count(); @[ustack()] = count()", "D_PROTO_ARG", "got stack"),
    ("@a[usym(0)] = count(); @b[0] = count(); printa(@a, @b)", "D_PRINTA_AGGPROTO", "usym"),
    ('@[0] = count(); printa("%A", @)', "D_PRINTF_ARG_TYPE", "uaddr( )"),
    ('@ = count(); printa("%@k", @)', "D_PRINTF_ARG_TYPE", "%@k"),
    ('printf("%k", usym(0))', "D_PRINTF_ARG_TYPE", "ustack( ) or jstack( )"),
    ('printf("%s", ustack())', "D_PRINTF_ARG_TYPE", "got stack"),
    ("ustack(0)", "D_USTACK_FRAMES", "positive"),
    ("jstack(pid)", "D_USTACK_FRAMES", "constant"),
    ("ustack(1, -1)", "D_USTACK_STRSIZE", "non-negative"),
    ("commit(1); ustack()", "D_DREC_COMM", "commit"),
    ("@[" + ", ".join(["ustack(4096)"] * 9) + "] = count()", "D_KEY_TYPE", "fewer frames"),
])
def test_a_misuse_is_explained(box, body, tag, words):
    result = box.dscope("-e", "-xerrtags", "-s", box.write("bad.d", f"BEGIN {{ {body}; }}"))
    message = result.stderr.splitlines()[0]
    assert result.status == 1 and f"[{tag}]" in message and words in message

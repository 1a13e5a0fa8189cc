"""User tags: the interface in <dscope/probe.h>, and the built-in utag."""

import shutil
import struct

import pytest

from support import CHECKOUT
from support.attach import attach, collect, start_target

AT_MARK = 'syscall::getppid:entry { printf("<%s>\\n", utag); }'
LIBRARY = "-O2 -shared -fPIC -Wall -Wextra -Wconversion -pedantic -Werror"


def shown(*tags):
    return [f"<{tag}>" for tag in tags]


@pytest.fixture
def program(build):
    def compile_program(compiler="gcc", flags="", link=()):
        return build("tags.c", f"{compiler} {flags} -I{CHECKOUT}/include", link=link)
    return compile_program


@pytest.fixture
def plugin(build):
    def compile_plugin(compiler="gcc", flags="", name="libtagged.so"):
        return build("tag_plugin.c", f"{compiler} {flags} {LIBRARY} -I{CHECKOUT}/include",
                     name=name)
    return compile_plugin


def marks(box, program, steps, script=AT_MARK):
    return box.trace(script, [program, *steps.split()])


def test_own_and_adopted_tags(box, program):
    story = [
        ("", ""),
        ("own=a", "a"),
        ("capture own=b adopt", "b"),  # spreading is off at first
        ("spread=1 capture own=c adopt", "b"),
        ("capture reset adopt", "b"),  # a second hop
        ("plain", ""),
        ("own=d adopt plain", "d"),
        ("adopt spread=0 capture", "b"),
        ("adopt", "d"),
        ("spread=1 capture own=e adopt spread=0 plain capture reset adopt", "e"),
        ("own=f adopt save reset", ""),  # an actor is switched out
        ("restore", "e"),
        ("plain", "f"),
        ("adopt own=g plain", "g"),
        ("own=", ""),
        (f"own={'x' * 70}", "x" * 63),
        (f"own={'x' * 61}€", "x" * 61),
    ]
    trace = marks(box, program(), " ".join(f"{steps} mark" for steps, _ in story))
    assert trace.lines == shown(*(tag for _, tag in story))
    assert trace.stdout.split()[1::2] == ["0", "1", "0", "1"]


def test_every_kind_of_probe(box, program):
    script = """
        BEGIN, END, pid$target:a.out:mark:entry, pid$target:a.out:mark:return, tags*:::mark,
        syscall::getppid:, proc:::create, proc:::start, proc:::exec*, proc:::exit
        { printf("%s <%s>\\n", probename, utag); }"""
    trace = marks(box, program(), "own=a mark own=b fork own=c exec own=d", script)
    assert trace.lines[:6] == ["BEGIN <>", "entry <a>", "mark <a>", "entry <a>", "return <a>",
                               "return <a>"]
    assert sorted(trace.lines[6:8]) == ["create <b>", "start <b>"]
    assert trace.lines[8:] == ["exec <c>", "exec-failure <c>", "exec <c>", "exec-success <>",
                               "exit <d>", "exit <b>", "END <>"]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-no-pie -fno-pie -Wl,--gc-sections -s"),
    ("gcc", "-O2 -static -Wl,--gc-sections,--no-warnings"),
    ("gcc", "-O2 -fPIC -flto -fuse-ld=mold -Wl,--gc-sections"),
    ("clang", "-O2 -flto=thin -fuse-ld=lld -Wl,--gc-sections"),
    ("musl-gcc", "-static"),
])
def test_kinds_of_executable(box, program, compiler, flags):
    second_file = CHECKOUT / "tests/e2e/programs/tag_plugin.c"
    trace = marks(box, program(compiler, flags, [second_file]),
                  "mark own=a mark aside mark aside own=b mark fork mark exec mark own=c mark")
    assert trace.lines == shown("", "a", "", "a", "a", "", "c")


@pytest.mark.parametrize("host, compiler", [
    ("gcc", "gcc -std=c99 -masm=intel -Wl,-Bsymbolic,--gc-sections -s"),
    ("musl-gcc", "musl-gcc"),
    ("gcc -fuse-ld=mold", "clang++ -x c++ -Wold-style-cast -flto -fuse-ld=lld"),
])
def test_plugin_shares_the_tag_of_the_executable(box, program, plugin, host, compiler):
    trace = marks(box, program(host),
                  f"own=a open={plugin(compiler)} get set=b mark own=c get set=d close mark")
    assert (trace.lines, trace.stdout.split()) == (shown("b", "d"), shown("a", "c"))


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_tags_only_in_plugins(box, program, plugin, compiler):
    first, second = plugin(compiler), plugin(compiler, name="libother.so")
    trace = marks(box, program(compiler, "-DUNTAGGED"),
                  f"mark open={first} mark set=a mark aside mark set= open={second} aside set=b "
                  "mark set=c mark fork mark")
    assert trace.lines == shown("", "", "a", "", "", "c", "c")


@pytest.mark.parametrize("flags", ["", "-fuse-ld=mold -Wl,-z,nodlopen"])
def test_library_linked_at_start_shares_its_tag(box, program, plugin, flags):
    linked = plugin(flags=flags)
    host = program(flags="-DUNTAGGED", link=["-Wl,--no-as-needed", linked])
    trace = marks(box, host, f"set=a mark open={plugin(name='libother.so')} get set=b close mark")
    assert (trace.lines, trace.stdout.split()) == (shown("a", "b"), shown("a"))


def test_unloaded_library_leaves_no_tag(box, program, plugin):
    """The main thread keeps its block of the first load, since it never uses the second."""
    trace = marks(box, program(flags="-DUNTAGGED"),
                  f"open={plugin()} set=a mark aside close mark aside open={plugin()} "
                  "aside set=b mark set=c mark")
    assert trace.lines == shown("a", "", "", "c")


@pytest.mark.parametrize("in_plugin", [False, True])
def test_late_attach_and_foreign_fs(box, program, plugin, in_plugin):
    start = [program(flags="-DUNTAGGED"), f"open={plugin()}", "set=early"] if in_plugin else [
        program(), "own=early"]
    target = start_target(box, *start, "wait", "mark", "foreign", "mark")
    tracer = attach(box, AT_MARK, target.pid)
    target.close_input()
    assert collect(tracer).lines == shown("early", "", "", "", "early")
    assert target.wait().status == 0


def test_tag_is_bounded_whatever_the_slot_holds(box, program):
    assert marks(box, program(), "scribble restore mark").lines == shown("x" * 63)
    assert box.trace(AT_MARK, [program(), "own=abcdefghijkl", "mark"],
                     flags=["-xstrsize=8"]).lines == shown("abcdefgh")


def test_signal_handler_sees_a_whole_tag(box, program):
    trace = marks(box, program(), "signals=1000", "syscall::getppid:entry { @[utag] = count(); }")
    assert set(trace.totals) == {"a" * 63, "b" * 43, "c" * 23}


def test_missing_tags_are_reported(box, program):
    untagged = program(flags="-DUNTAGGED")
    trace = box.trace(AT_MARK, [untagged, "own=a", "mark"], messages=True)
    assert trace.lines == shown("")
    assert "utag was always empty, since no traced module had user tags" in trace.stderr
    assert "utag was always empty" in box.dscope("-qn", "BEGIN { exit(strlen(utag)); }").stderr
    target = start_target(box, untagged, "wait")
    assert "utag is empty so far" in attach(box, AT_MARK, target.pid).stderr


@pytest.mark.parametrize("field, complaint", [
    (0, "their format is version 77, and this dscope knows 1"),
    (2, "its note does not lead to code that dscope knows"),
])
def test_unknown_note_is_reported(box, program, field, complaint):
    copy = box.directory / "changed"
    shutil.copy(program(), copy)
    content = bytearray(copy.read_bytes())
    header = struct.pack("<III8s", 7, 16, 2, b"dscope")
    struct.pack_into("<I", content, content.index(header) + len(header) + 4 * field, 77)
    copy.write_bytes(content)
    trace = box.trace(AT_MARK, [copy, "own=a", "mark"], messages=True)
    assert trace.lines == shown("")
    assert f"utag does not show the tags of changed: {complaint}" in trace.stderr


@pytest.mark.parametrize("script", [
    "BEGIN { utag = 7; trace(utag); }",
    "BEGIN /utag == 0/ { utag += 7; trace(utag); }",
    "BEGIN /utag = 7/ { trace(utag); }",
    "BEGIN { if (!utag) { utag++; } trace(utag + 6); }",
    'BEGIN { utag["k"] = 7; trace(utag["k"]); }',
    "int utag; BEGIN { trace(utag + 7); }",
    "inline int utag = 7; BEGIN { trace(utag); }",
    "inline int set = utag = 7; BEGIN { trace(set); }",
    "enum { utag = 7 }; BEGIN { trace(utag); }",
    "typedef int utag; BEGIN { trace((utag)7); }",
])
def test_script_may_have_its_own_utag(box, script):
    result = box.dscope("-qn", script + " BEGIN { exit(0); }")
    assert (result.status, result.stdout.strip(), result.stderr) == (0, "7", "")


def test_other_scopes_do_not_hide_the_built_in(box, program):
    script = """syscall::getppid:entry {
        self->utag = utag; this->utag = utag; @utag[self->utag, this->utag] = count(); }"""
    assert marks(box, program(), "own=a mark", script).totals == {"a a": 1}

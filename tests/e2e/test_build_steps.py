"""The command lines of -h and -G, their errors, and the declarations that they pass on."""

import os

import pytest

PROVIDER = "provider vm { probe gc__start(int generation); };\n"


@pytest.fixture
def dtrace(box):
    """dtrace("-h -s vm.d") runs dscope under that name, in a box that holds vm.d."""
    (box.directory / "dtrace").symlink_to(box.stage.dscope)
    box.write("vm.d", PROVIDER)
    return lambda words, env=None: box.run("./dtrace", *words.split(), env=env)


def files(box):
    return {path.name: path.read_bytes() for path in box.directory.iterdir()
            if path.is_file() and not path.is_symlink()}


def written_by(box, dtrace, words, env=None):
    """The files that a successful, silent run makes or changes."""
    before = files(box)
    result = dtrace(words, env)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    return {name: data for name, data in files(box).items() if before.get(name) != data}


def assert_refused(box, dtrace, words, status, cause):
    before = files(box)
    result = dtrace(words)
    assert result.status == status
    assert result.stderr.startswith("dtrace: ") and cause in result.stderr
    assert files(box) == before


@pytest.mark.parametrize("flag, suffix", [("-h", "h"), ("-G", "o")])
def test_every_spelling_gives_the_same_bytes(box, dtrace, flag, suffix):
    box.write("code.o", "not even ELF")
    (box.directory / "src").mkdir()
    box.write("src/other.name.d", "/* Another text. */\r\n" + PROVIDER + "BEGIN { exit(0); }")
    expected = written_by(box, dtrace, f"{flag} -s vm.d")[f"vm.{suffix}"]
    for words, name in [
        (f"-o a.tmp {flag} -s vm.d", "a.tmp"),
        (f"-xnolibs -64 {flag} -C -I. -I missing -DX=1 -U Y -s vm.d -o b", "b"),
        (f"-C {flag} -s vm.d code.o missing.o -o c", "c"),
        (f"{flag}s vm.d -x nolibs -fPIC -od", "d"),
        (f"{flag} -s src/other.name.d code.o", f"other.name.{suffix}"),
    ]:
        assert written_by(box, dtrace, words, {"CFLAGS": "-O3 -g"}) == {name: expected}


def test_the_object_needs_no_other_program(box, dtrace):
    box.output("env", "PATH=/missing", "./dtrace", "-G", "-s", "vm.d")
    assert files(box)["vm.o"].startswith(b"\x7fELF")


def test_an_old_output_is_replaced(box, dtrace):
    expected = written_by(box, dtrace, "-G -s vm.d")["vm.o"]
    box.write("long.o", "x" * 100000)
    assert written_by(box, dtrace, "-G -s vm.d -o long.o") == {"long.o": expected}
    assert written_by(box, dtrace, "-G -s vm.d vm.o long.o") == {}


def test_other_outputs(box, dtrace):
    assert list(written_by(box, dtrace, "-G -n BEGIN")) == ["d.out"]
    assert written_by(box, dtrace, "-e -h -s vm.d") == {}
    piped = box.output("sh", "-c", "./dtrace -h -s /dev/stdin -o /dev/stdout < vm.d | cat")
    assert piped.encode() == written_by(box, dtrace, "-h -s vm.d")["vm.h"]


@pytest.mark.parametrize("text", ["BEGIN{}", "", "provider empty {};"])
def test_a_file_without_probes(box, dtrace, text):
    box.write("conftest.d", text)
    written_by(box, dtrace, "-G -s conftest.d")
    written_by(box, dtrace, "-h -s conftest.d")
    box.write("main.c", '#include "conftest.h"\nint main(void) { return 0; }\n')
    box.output("gcc", "-pedantic", "-Werror", "-Wl,--fatal-warnings", "main.c", "conftest.o")


def test_the_preprocessor_chooses_the_probes(box, dtrace):
    (box.directory / "include").mkdir()
    box.write("include/options.h", "#define bool unsigned char\n")
    box.write("vm.d", '#include "options.h"\nprovider vm {\n#if FAST\nprobe fast(bool);\n#endif\n'
                      "#ifdef SLOW\nprobe slow();\n#endif\n};\n")
    header = written_by(box, dtrace, "-h -C -Iinclude -DFAST -DSLOW -USLOW -s vm.d")["vm.h"]
    assert b"probe fast(unsigned char);" in header and b"VM_SLOW" not in header


@pytest.mark.parametrize("words, status, cause", [
    ("-h", 2, "name one with -s"),
    ("-h -G -s vm.d", 2, "one after the other"),
    ("-G -s vm.d -c true", 2, "traces nothing"),
    ("-h -s vm.d -s vm.d", 2, "-h needs -o"),
    ("-32 -s vm.d", 2, "only 64-bit"),
    ("-h -s missing.d", 1, "failed to open missing.d"),
    ("-h -s vm.d -o missing/vm.h", 1, "failed to write missing/vm.h: No such file"),
    ("-h -s vm.d -o /dev/full", 1, "No space left"),
    ("-h -s vm.d -o ./vm.d", 1, "is also an input"),
    ("-G -s vm.d vm.o", 1, "vm.o is also an input"),
])
def test_a_bad_command_line(box, dtrace, words, status, cause):
    box.write("vm.o", "compiled from vm.c")
    assert_refused(box, dtrace, words, status, cause)


DEEP = "typedef int t0;" + "".join(f"typedef t{n} t{n + 1};" for n in range(2000))


@pytest.mark.parametrize("types, probes, cause", [
    ("", "probe a(int)", "syntax error"),
    ("", "probe a(thing *);", '"thing", which is not a known type'),
    ("", "probe a__b();\nprobe a_b();", "line 2: probe a_b needs the macro VM_A_B"),
    ("", "probe a(); probe a__enabled();", "needs the macro VM_A_ENABLED"),
    ("", f"probe a({'int, ' * 12}int);", "13 parameters, and at most 12"),
    ("struct s { int i; };", "probe a(struct s);", "cannot take struct s by value"),
    ("", "probe a(long double);", "cannot take long double by value"),
    pytest.param(DEEP, "probe a(t2000);", "levels deep", id="deep"),
])
def test_a_bad_provider_leaves_the_old_output(box, dtrace, types, probes, cause):
    box.write("vm.d", f"{types} provider vm {{ {probes} }};")
    box.write("out", "old")
    for flag in ("-h", "-G"):
        assert_refused(box, dtrace, f"{flag} -s vm.d -o out", 1, cause)


def test_a_failed_write_leaves_the_old_output(box, dtrace):
    box.write("vm.h", "old")
    result = box.run("sh", "-c", "trap '' XFSZ; ulimit -f 1; ./dtrace -h -s vm.d")
    assert result.status == 1 and "File too large" in result.stderr
    assert box.read("vm.h") == "old"
    assert not [name for name in os.listdir(box.directory) if name.startswith(".dscope")]


TYPES = """
    #include <signal.h>
    #include <stdio.h>
    #include <sys/epoll.h>
    inline int LENGTH = 3;
    typedef struct list list_t;
    typedef struct { int x, y; } point_t, *point_p;
    typedef int wide_t __attribute__((aligned(16)));
    typedef float four_t __attribute__((vector_size(16)));
    enum __attribute__((packed)) small { LOW = -1, HIGH = 100 };
    enum mask { TOP = 1u << 31 };
    struct unused { int never; };
    #pragma pack(2)
    struct tight { char c; long l; union { char d; int e; }; };
    #pragma pack()
    struct flags { char c; struct { long on : 1; }; char after; } __attribute__((packed));
    union padded { char c; long : 24; };
    struct bits { char c; int : 0; unsigned a : 3, : 7, b : 9; char last; };
    struct list {
        char c; wide_t wide; char d; four_t four; enum small small; enum mask mask;
        list_t *next; struct opaque *opaque; point_t points[LENGTH][2]; int (*row)[4];
        list_t *(*call)(struct unused *); struct { char e; long f __attribute__((aligned(32))); };
        struct tight tight; union padded padded; struct bits bits; char rest[];
    };
    provider vm {
        probe a(list_t *, point_p, FILE *, siginfo_t *, struct epoll_event *, struct flags *);
        probe b(int one, string two) : (string two, int one, int one);
    };
"""
MEASURES = [f"sizeof ({name})" for name in [
    "list_t", "point_t", "struct tight", "union padded", "struct bits", "enum small", "FILE",
    "siginfo_t", "struct epoll_event", "*((list_t *)0)->row", "*(point_p)0"]]
MEASURES += [f"offsetof(list_t, {name})" for name in (
    "wide four small mask next points call e f tight.l tight.e padded bits.last rest".split())]
MEASURES += ["LOW", "TOP", "offsetof(struct epoll_event, data)", "offsetof(struct flags, after)",
             "(v.it.b = 5, v.word)"]


def test_the_note_has_the_types_that_the_probes_need(box, dtrace):
    box.write("vm.d", TYPES)
    written_by(box, dtrace, "-C -G -s vm.d")
    box.output("objcopy", "--dump-section", ".note.dscope=note", "vm.o")
    note = (box.directory / "note").read_bytes()
    assert note[:4] + note[8:20] == b"\7\0\0\0\1\0\0\0dscope\0\0"
    text = note[20:].rstrip(b"\0").decode()
    assert "probe b(int one, string two) : (string two, int one, int one);" in text
    assert not any(word in text for word in ("#", "inline", "never", "sigaction"))

    script = "union { struct bits it; long word; } v;\nBEGIN {\n"
    script += "".join(f'printf("{it} %d\\n", {it});\n' for it in MEASURES) + "exit(0); }"
    measured = [box.output(box.stage.dscope, "-qCs", box.write("measure.d", types + script))
                for types in (text, TYPES)]
    assert measured[0] == measured[1]

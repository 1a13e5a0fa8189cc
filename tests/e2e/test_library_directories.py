"""-L and #pragma D depends_on."""

import pytest


def library(box, files, directory="lib"):
    box.output("mkdir", directory)
    for name, text in files.items():
        box.write(f"{directory}/{name}", text)
    return f"-L{directory}"


def needs(name):
    return f"#pragma D depends_on library {name}\n"


def test_libraries_are_read_in_the_order_of_their_needs(box):
    flag = library(box, {
        "a.d": needs("z.d") + needs("procfs.d") + "inline small_t A = 300;",
        "empty.d": "",
        "notes.txt": "not D",
        "z.d": "#pragma D depends_on provider syscall\ntypedef uint8_t small_t;",
    })
    result = box.dscope(flag, "-n", "BEGIN { exit(A); }")
    assert result.status == 300 % 256
    assert result.stderr == "dscope: description 'BEGIN ' matched 1 probe\n"
    assert box.dscope(flag, "-xnolibs", "-n", "BEGIN { exit(A); }").status == 1


def test_first_directory_with_a_name_wins(box):
    flags = [library(box, {"a.d": f"inline int A = {n};"}, f"lib{n}") for n in (5, 6)]
    assert box.dscope(*flags, "-n", "BEGIN { exit(A); }").status == 5


def test_scripts_beside_the_libraries_do_not_run(box):
    flag = library(box, {
        "main.d": 'inline int M = 1; BEGIN { trace("main"); exit(0); }',
        "other.d": 'BEGIN { trace("other"); }',
        "tool.d": "#!/usr/bin/dscope -Cs\n#define X\n",
    })
    result = box.dscope("-q", flag, "-s", "lib/main.d")
    assert (result.status, result.stdout) == (0, "main\n")


def test_library_for_the_kernel_is_passed_over_with_those_that_need_it(box):
    flag = library(box, {
        "a.d": needs("b.d") + "inline int A = B;",
        "b.d": "#pragma D depends_on module vmlinux\ninline int B = `jiffies;",
    })
    assert box.dscope(flag, "-n", "BEGIN { exit(0); }").status == 0
    assert "resolve A" in box.dscope(flag, "-n", "BEGIN { exit(A); }").stderr


@pytest.mark.parametrize("files, message", [
    ({"a.d": needs("b.d"), "b.d": "\nint 3;"}, "library lib/b.d: line 2: syntax error"),
    ({"a.d": needs("b.d"), "b.d": needs("a.d")}, '"a.d" depends on this one in turn'),
    ({"a.d": needs("b.d")}, '"b.d" is in none of the library directories'),
    ({f"{n}.d": needs(f"{n + 1}.d") for n in range(70)}, "limit of 64 levels"),
], ids=["error", "circle", "missing", "chain"])
def test_bad_library(box, files, message):
    result = box.dscope(library(box, files), "-n", "BEGIN { exit(0); }")
    assert result.status == 1
    assert message in result.stderr


def test_missing_directory(box):
    result = box.dscope("-L", "absent", "-n", "BEGIN { exit(0); }")
    assert result.status == 1
    assert "library directory absent" in result.stderr

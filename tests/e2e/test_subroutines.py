"""What the scripts in language/ cannot show: subroutines' faults, and a target's own data."""

import pytest

FAULTS = [
    ("strlen(NULL)", "invalid address (0x0)"),
    ('substr(strstr("a", "b"), 1)', "invalid address (0x0)"),
    ('strtok(NULL, ",")', "invalid address (0x0)"),
    ("lltostr(1, arg0)", "illegal operation"),
    ('strtoll("1", arg0 - 41)', "illegal operation"),
    ("inet_ntop(arg0, arg2)", "illegal operation"),
    ("link_ntop(arg0, arg2)", "illegal operation"),
    ("inet_ntoa(arg3 - 2)", "invalid address"),
    ("copyinguid(arg3 - 8)", "invalid address"),
    ("copyinwstr(arg3)", "invalid address"),
    ("bcopy((void *)arg3, alloca(8), 8)", "invalid address"),
    ("bcopy(alloca(8), (void *)arg1, 1)", "invalid address"),
    ('bcopy("x", (void *)arg1, 1)', "invalid address"),
    ('bcopy("x", alloca(8), -1)', "invalid size"),
    ("bcopy((void *)arg2, alloca(8), 9)", "invalid size"),
    ("alloca(arg0 << 20)", "out of scratch space"),
    ("print((long *)arg3)", "invalid address"),
]


@pytest.mark.parametrize("call, message", FAULTS, ids=[fault[0] for fault in FAULTS])
def test_fault(box, build, call, message):
    trace = box.trace(f"""pid$target::here:entry {{ {call}; printf("reached\\n"); }}
                          ERROR {{ printf("ERROR\\n"); }}""", [build("once.c")], messages=True)
    assert trace.lines == ["ERROR"]
    assert message in trace.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_floats_and_text_of_a_target(box, build, level):
    trace = box.trace("""measures$target:::taken {
        printf("%f %hf %g %s %s\\n", arg0, arg1, arg2, copyinwstr(arg3), inet_ntoa(arg4));
    }""", [build("measures.c", f"gcc {level}")])
    assert trace.lines == ["0.125000 -2.500000 0.75 naïve 😀 10.0.1.7"]


def test_runs_have_their_own_random_numbers(box):
    script = 'BEGIN { printf("%d %d %d", rand(), rand(), rand()); exit(0); }'
    assert len({box.dscope("-qn", script).stdout for _ in range(3)}) == 3


def test_print_names_members_and_stops_at_printsize(box, build):
    trace = box.trace("""enum kind { ONE = 1 };
        struct s { enum kind k; int low : 4; struct { int n; } in; char text[4]; };
        pid$target::here:entry { setopt("printsize", "12"); print((struct s *)arg2); }
    """, [build("once.c")])
    assert trace.lines[0].endswith(" = *")
    assert [line.strip() for line in trace.lines[1:]] == [
        "(struct s) {", ".k = (enum kind)ONE,", ".low = (int)-2,", ".in = (struct) {",
        ".n = (int)3,", "...", "},", "}"]

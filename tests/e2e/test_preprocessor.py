"""-C and its flags."""

import pytest


def run(box, text, *flags):
    return box.dscope("-qC", *flags, "-s", box.write("script.d", text))


def make_directory(box, name):
    box.output("mkdir", name)


def test_macros_from_the_command_line(box):
    text = """
    #if defined(GONE) || !defined(__SUNW_D)
    #error wrong macros
    #endif
    tick-RATE { printf("%d %s", FLAG, TEXT); exit(0); }
    """
    result = run(box, text, "-DRATE=1ms", "-D", "FLAG", '-DTEXT="a  b"', "-DGONE", "-UGONE")
    assert (result.status, result.stdout, result.stderr) == (0, "1 a  b\n", "")


def test_text_on_the_command_line(box):
    assert box.dscope("-qC", "-DN=7", "-n", "BEGIN { exit(N); }").status == 7


def test_includes_are_found_beside_the_script_and_in_directories(box):
    make_directory(box, "my scripts")
    make_directory(box, "my headers")
    box.write("near.h", "#error the working directory comes later\n")
    box.write("my scripts/near.h", "#define NEAR 1\n")
    box.write("my headers/far.h", "inline int FAR = 2;\n")
    script = box.write("my scripts/s.d",
                       '#include "near.h"\n#include <far.h>\nBEGIN { exit(NEAR + FAR); }')
    result = box.dscope("-qCH", "-I", "my headers", "-s", script)
    assert result.status == 3
    assert result.stderr.splitlines()[:2] == [". my scripts/near.h", ". my headers/far.h"]


def test_system_headers(box):
    headers = "errno fcntl signal stdint stdio stdlib time unistd netinet/in sys/stat sys/mman"
    text = "".join(f"#include <{name}.h>\n" for name in headers.split()) + """
    BEGIN /4 / EPERM/ { printf("%d %d", O_CREAT, sizeof(struct sockaddr_in)); exit(0); }
    """
    result = run(box, text)
    assert (result.status, result.stdout, result.stderr) == (0, "64 16\n", "")


def test_script_from_a_pipe(box):
    command = f"echo 'BEGIN {{ exit(N); }}' | {box.stage.dscope} -qC -DN=4 -s /dev/stdin"
    assert box.run("sh", "-c", command).status == 4


def test_interpreter_file(box, build):
    box.write("script.d", f"#!{box.stage.dscope} -qCs\n#define F fib\n"
                          "pid$target:a.out:F:entry { @ = count(); }\n", mode=0o755)
    assert box.output("./script.d", "-c", f"{build('fib.c', 'gcc')} 2").split()[-1] == "3"


def test_error_names_the_line_as_written(box):
    box.write("long.h", "int x;\n" * 30)
    result = run(box, '#!/bin/dscope -Cs\n#include "long.h"\n' + "\n" * 20
                 + "BEGIN {\n\tx   =  /* so */ oops;\n}\n")
    assert result.stderr.splitlines() == [
        "dscope: failed to compile script script.d: line 24: "
        "failed to resolve oops: Unknown variable name",
        "script.d:24:18:", "\tx   =  /* so */ oops;", "\t" + " " * 16 + "^"]


def test_error_in_a_macro_shows_its_expansion(box):
    result = run(box, "#define BAD (1 + oops)\nBEGIN { x = BAD; }\n")
    assert result.stderr.splitlines()[1:3] == ["script.d:2:18:", "BEGIN { x = (1 + oops); }"]


def test_error_in_a_header_names_it(box):
    box.write("bad.h", "\n\nint 3;\n")
    result = run(box, '#include "bad.h"\nBEGIN {}\n')
    assert result.stderr.startswith('dscope: failed to compile script script.d: "./bad.h", line 3')
    assert "\n./bad.h:3:5:\n" in result.stderr


def test_fault_names_the_line_as_written(box):
    box.write("long.h", "int zero;\n" * 30)
    result = run(box, '#include "long.h"\nBEGIN { trace(1 / zero); }\nBEGIN { exit(0); }\n')
    assert "script.d" in result.stderr and "line 2" in result.stderr


@pytest.mark.parametrize("text, flags, cause", [
    ('\n#include "absent.h"\n', [], "script.d:2:"),
    ("\n\n#if 1\nBEGIN {}\n", [], "script.d:3:"),
    ("BEGIN {}", ["-x", "cpppath=/no/such/cpp"], "/no/such/cpp"),
    ("#define A0 " + "x" * 1000 + "\n"
     + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "A40", [], "limit of 4 MiB"),
], ids=["missing header", "unclosed if", "missing cpp", "explosion"])
def test_failure_of_the_preprocessor(box, text, flags, cause):
    result = run(box, text, *flags)
    assert result.status == 1
    assert cause in result.stderr
    assert "dscope: failed to compile script script.d: " in result.stderr


def test_directive_without_the_flag_names_it(box):
    result = box.dscope("-s", box.write("script.d", "#define N 1\n"))
    assert result.status == 1
    assert "-C" in result.stderr

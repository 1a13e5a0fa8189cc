"""<dscope/probe.h>: probes that a program declares and fires with no generator step."""

import re
import shutil

import pytest

from support import CHECKOUT

STRICT = ("-Wall -Wextra -pedantic -Werror -Wshadow -Wconversion -Wundef -Wredundant-decls "
          "-Wformat=2 -Iinclude").split()
GCC, CLANG = "gcc -std=c99", "clang -std=c99"
GXX, CLANGXX = "g++ -xc++ -std=c++11", "clang++ -xc++ -std=c++11"
COLLECTED = "-ffunction-sections -fdata-sections -Wl,--gc-sections"
UNTRACED = "errno 33, evaluated 0\nenabled 0 0 0\n"

EVERY_PROBE = r"""
demo$target:::empty { printf("empty\n"); }
demo$target:::integers {
    printf("%d %d %d %d %d %d %d %x %d %d %d %d\n", arg0, arg1, arg2, arg3, arg4, arg5, arg6, arg7,
           arg8, arg9, arg10, arg11);
}
demo$target:::reals { printf("%x %x\n", arg0, arg1); }
demo$target:::pointers {
    printf("%s %d %d\n", copyinstr(arg0), *(int *)copyin(arg1, 4) >> 3, arg2 != 0);
}
demo$target:::two-texts { printf("%s %d %d\n", copyinstr(arg0), strlen(copyinstr(arg1)), arg2); }
demo$target:::shared { printf("%s %d\n", probemod, arg0); }
"""


@pytest.fixture(autouse=True)
def sources(box):
    shutil.copytree(CHECKOUT / "include", box.directory / "include")
    for path in (CHECKOUT / "tests/e2e/programs/probe_header").iterdir():
        box.write(path.name, path.read_text())


def make_demo(box, compiler):
    command = [*compiler.split(), *STRICT]
    box.output(*command, "-shared", "-fPIC", "-o", "libdemo.so", "library.c")
    box.output(*command, "-o", "demo", "main.c", "other.c", "-L.", "-ldemo", "-Wl,-rpath,$ORIGIN")
    return ["./demo"]


def compile_text(box, compiler, text):
    source = box.write("text.c", f"#include <dscope/probe.h>\n{text}\n")
    return box.run(*compiler.split(), *STRICT, "-c", source)


@pytest.mark.parametrize("compiler", [
    f"{GCC} -O0",
    f"{GCC} -O2 -flto {COLLECTED}",
    f"{GCC} -O2 -masm=intel -fuse-ld=mold {COLLECTED}",
    f"{GXX} -O2 -fuse-ld=lld {COLLECTED}",
    f"{CLANG} -O2 -flto=thin -fuse-ld=lld {COLLECTED}",
    f"{CLANGXX} -O0",
])
def test_probes_of_a_stripped_program_and_its_library(box, compiler):
    demo = make_demo(box, compiler)
    box.output("strip", "demo", "libdemo.so")
    assert box.output(*demo) == UNTRACED
    trace = box.trace(EVERY_PROBE, demo, flags=["-xstrsize=1024"], compare=False)
    assert trace.lines == [
        "empty",
        "-1 200 -1 65535 -1 4294967295 -1 ffffffffffffffff 1 -1 -2 70000",
        "3fc00000 bff0000000000000",
        "local 70000 1",
        "<1> 255 33",
        "plain 0 33",
        "demo 1", "demo 2", "libdemo.so 3"]
    assert trace.stdout == "errno 33, evaluated 1\nenabled 1 1 0\n"


def test_each_probe_and_each_module_is_enabled_on_its_own(box):
    trace = box.trace("demo$target:libdemo.so::shared { trace(probefunc); }",
                      make_demo(box, f"{GCC} -O2"), compare=False)
    assert trace.lines == ["in_library"]
    assert trace.stdout == "errno 33, evaluated 0\nenabled 0 1 0\n"


@pytest.mark.parametrize("compiler, boolean", [(GCC, "_Bool"), (GXX, "bool")])
def test_the_declared_types_reach_the_tracer(box, compiler, boolean):
    demo = make_demo(box, f"{compiler} -O2 -s")
    listing = box.output(box.stage.dscope, "-lv", "-n", "demo$target:::integers", "-c", *demo)
    assert re.findall(r"args\[\d+\]: (.*)", listing) == [
        "int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t",
        boolean, "enum colour", "long", "unsigned int"]
    trace = box.trace(r"""
        struct flags { int small : 3; unsigned wide : 20; };
        demo$target:::integers {
            printf("%d %d %d %d\n", sizeof (args[0]), args[7] > 0, args[8], args[9]);
        }
        demo$target:::reals { printf("%.1f %.1f\n", args[0], args[1]); }
        demo$target:::pointers {
            printf("%s %d\n", copyinstr((uintptr_t)args[0]),
                   ((struct flags *)copyin(arg1, sizeof (struct flags)))->wide);
        }
    """, demo)
    assert trace.lines == ["1 1 1 -1", "1.5 -1.0", "local 70000"]


def test_gdb_lists_the_probes_and_stops_at_them(box):
    demo = make_demo(box, f"{GCC} -O2 -s -fuse-ld=lld {COLLECTED}")
    commands = ["info probes", "break -probe-stap demo:integers",
                "break -probe-stap demo:two__texts", "run",
                *(f"print (long)$_probe_arg{i}" for i in range(12)),
                "continue", 'printf "text %s\\n", $_probe_arg0']
    log = box.output("gdb", "-batch", "-nx", *(f"-ex={command}" for command in commands), *demo)
    assert set(re.findall(r"^stap +demo +(\w+)", log, flags=re.M)) == {
        "empty", "integers", "reals", "pointers", "two__texts", "shared"}
    assert " ".join(re.findall(r"^\$\d+ = (.*)", log, flags=re.M)) == (
        "-1 200 -1 65535 -1 4294967295 -1 -1 1 -1 -2 70000")
    assert "text <1>\n" in log


def test_sites_in_a_row_of_tiny_functions(box):
    """Nothing around them has room for a jump."""
    numbers = range(100)
    functions = "".join(f"void f{n}(void) {{ DSCOPE_FIRE(demo, tiny, {n}); }}\n" for n in numbers)
    calls = "".join(f"f{n}();" for n in numbers)
    result = compile_text(box, f"{GCC} -Os -fno-inline -fcf-protection=none",
                          f"DSCOPE_DECLARE_PROBE(demo, tiny, int);\n{functions}"
                          f"int main(void) {{ {calls} }}")
    assert result.status == 0, result.stderr
    box.output("gcc", "-o", "tiny", "text.o")
    trace = box.trace('demo$target:::tiny { printf("%d\\n", arg0); }', ["./tiny"])
    assert trace.lines == list(map(str, numbers))


def test_the_note_of_a_removed_function_fires_nowhere(box):
    """The linker leaves it with an address among the `clc` instructions of main."""
    result = compile_text(box, f"{GCC} -O2 -fPIE -ffunction-sections", """
        DSCOPE_DECLARE_PROBE(demo, here, int);
        void unused(void) { __asm__(".fill 0x4000, 1, 0xf8"); DSCOPE_FIRE(demo, here, 1); }
        int main(void) { __asm__(".fill 0x8000, 1, 0xf8"); DSCOPE_FIRE(demo, here, 2); }""")
    assert result.status == 0, result.stderr
    box.output("gcc", "-pie", "-fuse-ld=lld", "-Wl,--gc-sections", "-o", "collected", "text.o")
    assert box.output("readelf", "-n", "collected").count("Name: here") == 2
    trace = box.trace('demo$target:::here { printf("%d\\n", arg0); }', ["./collected"])
    assert trace.lines == ["2"]


def test_templates_namespaces_and_temporaries(box):
    box.write("templates.cc", """
        extern "C" {
        #include <dscope/probe.h>
        }
        #include <string>
        #include <sys/sdt.h>
        namespace vm {
        enum class kind : signed char { odd = -3 };
        DSCOPE_DECLARE_PROBE(demo, named, const char *, kind, const void *);
        template <typename T> void announce(T value)
        {
            auto fire = [=] {
                DSCOPE_FIRE(demo, named, (std::string(20, '.') + std::to_string(value)).c_str(),
                            kind::odd, nullptr);
            };
            fire();
        }
        }
        int main() { vm::announce(1); vm::announce(2L); DTRACE_PROBE1(demo, other, "theirs"); }
    """)
    box.output(*GXX.split(), *STRICT, "-Wold-style-cast", "-o", "templates", "templates.cc")
    trace = box.trace('demo$target::: { printf("%s %d %d\\n", copyinstr(arg0), arg1, arg2); }',
                      ["./templates"])
    assert trace.lines == ["." * 20 + "1 -3 0", "." * 20 + "2 -3 0", "theirs 0 0"]


@pytest.mark.parametrize("compiler", [GCC, CLANG, GXX])
def test_a_site_takes_width_and_sign_from_its_arguments(box, compiler):
    """Generated files use the site's macro without a typed function around it."""
    result = compile_text(box, f"{compiler} -O2", """
        #include <stdlib.h>
        #include "probes.h"
        DSCOPE_SDT_SEMAPHORE(demo_raw_semaphore);
        struct flags flags = { -2, 70000 };
        int main(void)
        {
            char word[] = "array";
            DSCOPE_SDT_SITE("demo", "raw", demo_raw_semaphore, word, flags.small, flags.wide++,
                            (uint8_t)flags.small, -0.5F, abort);
            return flags.wide != 70001;
        }
    """)
    assert result.status == 0, result.stderr
    box.output("gcc", "-s", "-o", "raw", "text.o")
    trace = box.trace("""demo$target:::raw {
        printf("%s %d %d %d %x %d", copyinstr(arg0), arg1, arg2, arg3, arg4, arg5 != 0);
    }""", ["./raw"])
    assert trace.lines == ["array -2 70000 254 bf000000 1"]


@pytest.mark.parametrize("compiler", [
    f"{GCC} -DDSCOPE_NO_PROBES", f"{CLANGXX} -DDSCOPE_NO_PROBES", f"{GXX} -U__ELF__"])
def test_compiled_out(box, compiler):
    demo = make_demo(box, compiler)
    assert box.output(*demo) == UNTRACED
    contents = box.output("readelf", "--wide", "--sections", "--symbols", "demo", "libdemo.so")
    assert not re.findall(r"stapsdt|\.probes|dscope|semaphore|vsnprintf", contents)


def test_a_compiler_without_gnu_extensions(box):
    result = compile_text(box, f"{CLANG} -fgnuc-version=0", """
        DSCOPE_DECLARE_PROBE(demo, text, const char *);
        void f(int n) { DSCOPE_FIRE_IF_ENABLED(demo, text, DSCOPE_FORMAT("%d", n)); }
    """)
    assert (result.status, result.stderr) == (0, "")
    assert "stapsdt" not in box.output("readelf", "--sections", "text.o")


@pytest.mark.parametrize("mode", ["", "-DDSCOPE_NO_PROBES"])
def test_mistakes_do_not_compile(box, mode):
    mistakes = {
        "DSCOPE_FIRE(demo, text, 1.5)": "incompatible type",
        "DSCOPE_FIRE(demo, text)": "too few arguments",
        'DSCOPE_FIRE(demo, text, "a", 2)': "too many arguments",
        'DSCOPE_FIRE(demo, typo, "a")': "demo_typo",
        "(void)DSCOPE_ENABLED(demo, slip)": "demo_slip",
        'DSCOPE_FIRE(demo, text, DSCOPE_FORMAT("a"))': "DSCOPE_FORMAT_NEEDS_FIRE_IF_ENABLED",
        'DSCOPE_FIRE_IF_ENABLED(demo, text, DSCOPE_FORMAT("%s", 1))': "format '%s' expects",
    }
    uses = "".join(f"void f{i}(void) {{ {mistake}; }}\n" for i, mistake in enumerate(mistakes))
    result = compile_text(box, f"{GCC} {mode}", "DSCOPE_DECLARE_PROBE(demo, text, char *);" + uses)
    errors = "\n".join(re.findall("error: .*", result.stderr))
    assert [message for message in mistakes.values() if message not in errors] == []


@pytest.mark.parametrize("compiler", [GCC, GXX])
@pytest.mark.parametrize("kind", ["long double", "struct pair"])
def test_an_argument_must_fit_a_register(box, compiler, kind):
    result = compile_text(box, compiler,
                          f"struct pair {{ int a, b; }}; DSCOPE_DECLARE_PROBE(demo, big, {kind});")
    assert result.status != 0
    assert re.search("at most 8 bytes|pair", result.stderr)


def instructions(box, function):
    """The mnemonics of a function of text.o up to its first return."""
    listing = box.output("objdump", f"--disassemble={function}", "--no-show-raw-insn", "text.o")
    mnemonics = re.findall(r"^ +\w+:\t(\w+)", listing, flags=re.M)
    return mnemonics[:mnemonics.index("ret")]


@pytest.mark.parametrize("compiler", [GCC, CLANG, GXX])
def test_a_probe_that_is_off_is_one_nop_or_one_compare_and_branch(box, compiler):
    box.write("made.d", "provider made { probe hit(long, const char *, int); };")
    box.output(box.stage.dscope, "-h", "-s", "made.d")
    bodies = {
        "header_bare": "DSCOPE_FIRE(demo, hit, n, s, 7)",
        "header_guarded": "DSCOPE_FIRE_IF_ENABLED(demo, hit, n * n, s + n, *s)",
        "made_bare": "MADE_HIT(n, s, 7)",
        "made_guarded": "if (MADE_HIT_ENABLED()) MADE_HIT(n * n, s + n, *s)",
    }
    result = compile_text(box, f"{compiler} -O2 -fPIC -fcf-protection=none", """
        #include "made.h"
        DSCOPE_DECLARE_PROBE(demo, hit, long, const char *, int);
    """ + "".join(f'void {name}(long, const char *) __asm__("{name}");\n'
                  f"void {name}(long n, const char *s) {{ {body}; }}\n"
                  for name, body in bodies.items()))
    assert result.status == 0, result.stderr
    assert {name: instructions(box, name) for name in bodies} == {
        name: ["nopl"] if name.endswith("bare") else ["cmpw", "jne"] for name in bodies}

"""The files of -h and -G compile, link and fire with every toolchain."""

import re

import pytest

from support.stage import PROGRAMS

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SCRIPT = """
    shop*:::order-start { printf("%s %d\\n", copyinstr(arg0), arg2); }
    shop*:::widths { printf("%d %d %d %d %d %d %d %d %d %x %x\\n",
        arg0, arg1, arg2, arg3, arg4, arg5, arg6, arg7, arg8, arg9, arg10); }
    shop*:::close { printf("closed\\n"); }
"""
FIRED = ["books 42", "-2 254 -2 65534 -2 4294967294 -2 1 1 3fc00000 3ff0000000000000", "closed"]
GC = "-ffunction-sections -fdata-sections -Wl,--gc-sections"


@pytest.fixture
def shop(box):
    """The box, with the sources of a program in two files, and what -h and -G make for it."""
    source = (PROGRAMS / "shop.c").read_text()
    box.write("first.c", source)
    box.write("second.c", "#define SECOND_FILE\n" + source)
    box.write("shop.d", (PROGRAMS / "shop.d").read_text())
    for flag in ("-h", "-G"):
        box.output(box.stage.dscope, flag, "-s", "shop.d")
    return box


def link(box, command, *objects, output="shop"):
    language = "c++" if "++" in command else "c"
    result = box.run(*command.split(), *STRICT, "-o", output, "-x", language, "first.c",
                     "second.c", "-x", "none", *objects)
    assert (result.status, result.stderr) == (0, ""), result.stderr


def assert_fires(box):
    assert box.output("./shop") == "evaluated 1, enabled 0 0\n"
    trace = box.trace(SCRIPT, ["./shop"], compare=False)
    assert trace.lines == FIRED
    assert trace.stdout == "evaluated 1, enabled 1 0\n"


def copies_of_the_types(box, file):
    return (box.directory / file).read_bytes().count(b"provider shop {")


@pytest.mark.parametrize("command", [
    "gcc -std=c99 -O0 -fno-pie -no-pie",
    "gcc -std=c99 -O2 -fpie -pie -funsigned-char",
    f"gcc -std=c99 -O2 -static {GC}",
    f"gcc -std=c99 -O2 -flto {GC}",
    f"gcc -std=c99 -O2 -flto -fuse-ld=mold {GC}",
    f"gcc -std=c99 -O2 -fuse-ld=lld {GC}",
    "gcc -std=c99 -O2 -fuse-ld=gold",
    "g++ -std=c++11 -O2",
    f"clang -std=c99 -O0 -fno-pie -no-pie -fuse-ld=mold {GC}",
    f"clang -std=c99 -O2 -flto -fuse-ld=lld {GC}",
    "clang++ -std=c++20 -O2 -flto=thin -fuse-ld=lld",
])
def test_a_toolchain(shop, command):
    link(shop, command, "shop.o")
    assert_fires(shop)
    assert re.search(r"GNU_STACK.* RW ", shop.output("readelf", "-lW", "shop"))
    # The linker does not merge the groups in what link-time optimisation hands it.
    assert copies_of_the_types(shop, "shop") in ((1, 2, 3) if "-flto" in command else (1,))


@pytest.mark.parametrize("objects", [0, 3])
def test_the_object_may_be_forgotten_or_repeated(shop, objects):
    link(shop, f"gcc -O2 {GC}", *["shop.o"] * objects)
    assert_fires(shop)
    assert copies_of_the_types(shop, "shop") == 1


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_a_shared_object(shop, linker):
    link(shop, f"gcc -O2 -shared -fPIC -fuse-ld={linker} -Wl,-z,text {GC}", "shop.o",
         output="libshop.so")
    assert "semaphore" not in shop.output("nm", "-D", "libshop.so")
    shop.output("gcc", "-o", "shop", "./libshop.so")
    assert_fires(shop)


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize("bits", ["32", "64"])
def test_the_object_keeps_the_protections(shop, linker, bits):
    shop.output(shop.stage.dscope, "-G", f"-{bits}", "-s", "shop.d")
    shop.output("gcc", f"-m{bits}", "-fcf-protection", "-fPIC", "-shared", "-nostdlib",
                f"-fuse-ld={linker}", "-Wl,--fatal-warnings", "-o", "out.so",
                shop.write("code.c", "void f(void) {}"), "shop.o")
    described = shop.output("readelf", "-hlnsW", "out.so")
    assert f"ELF{bits}" in described and "shop_close_semaphore" in described
    assert "x86 feature: IBT, SHSTK" in described
    assert re.search(r"GNU_STACK.* RW ", described)


def test_the_header_compiles_to_nothing_for_another_cpu(shop):
    shop.write("other.c", '#include "shop.h"\nint f(int day) '
                          "{ SHOP_NEVER_LINKED(day); return SHOP_CLOSE_ENABLED(); }\n")
    assembly = shop.output("gcc", "-m32", "-std=c99", *STRICT, "-S", "-o", "-", "other.c")
    assert "stapsdt" not in assembly and "semaphore" not in assembly


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_the_object_serves_the_sites_of_systemtaps_header(shop, linker):
    shop.write("old.c", """
        #define _SDT_HAS_SEMAPHORES 1
        #include <sys/sdt.h>
        extern volatile unsigned short shop_close_semaphore;
        int main(void) { if (shop_close_semaphore) DTRACE_PROBE(shop, close); }
    """)
    shop.output("gcc", "-O2", f"-fuse-ld={linker}", *GC.split(), "-o", "old", "old.c", "shop.o")
    assert shop.trace('shop*:::close { printf("closed"); }', ["./old"]).lines == ["closed"]
    assert copies_of_the_types(shop, "old") == 1


def test_several_headers_in_one_file(shop):
    """The second has a note longer than the strings of C99, and names that are macros."""
    probes = "".join(f"probe p{number}(char *text, int length);\n" for number in range(200))
    shop.output(shop.stage.dscope, "-h", "-s",
                shop.write("big.d", f"provider linux {{ probe errno(int); {probes} }};"))
    shop.write("both.c", """
        #include <errno.h>
        #include <sys/sdt.h>
        #include "shop.h"
        #include "big.h"
        #include "shop.h"
        int main(void) { SHOP_CLOSE(); LINUX_ERRNO(5); LINUX_P199("", 0); DTRACE_PROBE(old, one); }
    """.rstrip(" "))
    for compiler in ("gcc", "clang"):
        # <sys/sdt.h> needs the exception.
        shop.output(compiler, "-std=gnu99", *STRICT, "-Wno-gnu-zero-variadic-macro-arguments",
                    "-o", "both", "both.c")
        fired = shop.trace('shop*:::, linux*:::, old*::: { printf("%s\\n", probename); }',
                           ["./both"])
        assert fired.lines == ["close", "errno", "p199", "one"]


def test_the_sed_scripts_of_builds_leave_it_working(shop):
    """They rename once a line or everywhere, lower-case whole lines, and add const."""
    shop.output("sed", "-i", "-e", "s/SHOP_/Store_/", "-e", "s/Store_/SHOP_X_/g",
                "-e", r"/^#define[ \t]*SHOP_[A-Z0-9_]*(.*)/s/.*/\L&/",
                "-e", r"s/char \*/const char */g", "-e", r"s/void \*/const void */g", "shop.h")
    shop.output("sed", "-i", r"s/SHOP_\([A-Z_]*\)/shop_x_\L\1/g", "first.c", "second.c")
    link(shop, "g++ -O1", "shop.o")
    assert_fires(shop)


def test_the_declared_types_outlive_strip(shop):
    link(shop, f"gcc -O2 {GC} -s")
    listing = shop.output(shop.stage.dscope, "-lv", "-n", "shop*:::order-start", "-c", "./shop")
    assert re.findall(r"args\[\d\]: (.*)", listing) == ["char *", "order_t *", "uint32_t"]
    script = 'shop*:::order-start { printf("%d %d", args[1]->count, args[1]->next->count); }'
    assert shop.trace(script, ["./shop"], compare=False).lines == ["3 7"]


def test_gdb_lists_and_stops_at_the_probes(shop):
    link(shop, "gcc -O2", "shop.o")
    log = shop.output("gdb", "-batch", "-nx", "-ex", "info probes stap shop",
                      "-ex", "break -probe-stap shop:order__start", "-ex", "run",
                      "-ex", 'printf "got %s %d\\n", $_probe_arg0, $_probe_arg2', "./shop")
    assert set(re.findall(r"^stap +shop +(\w+) +0x\w+ +0x\w+", log, flags=re.M)) == {
        "close", "order__start", "widths", "never__linked"}
    assert "got books 42" in log

"""dscope modules, dscope lookup and <dscope/modules.h>, against readelf, /proc and dlsym."""

import errno
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from support import CHECKOUT, squeak, wait_until
from support.attach import attach, detach, mappings, read_mapping
from support.oracles import function_addresses, mapped_library
from support.process import status_field

VDSO = "linux-vdso.so.1"
HOSTS = {"pie": "gcc -O2", "fixed": "gcc -O2 -fno-pie -no-pie"}


def start_host(box, program, orders=(), env=None):
    """The running symbol_host, and the addresses that it has printed."""
    host = box.start(*program if isinstance(program, list) else [program],
                     box.write("orders", "\n".join(orders)), env=env)
    host.wait_for_output("done\n")
    rows = map(str.split, host.stdout.splitlines()[:-1])
    return host, {name: int(address, 16) for name, address in rows}


@pytest.fixture
def plugin(box, build):
    """plugin("a") puts a.so in the box, with names such as function_a."""
    def make(name, compiler="gcc"):
        built = build("symbol_plugin.c", f"{compiler} -O2 -shared -fPIC '-DOWN(x)=x##_{name}'")
        return shutil.copy(built, box.directory / f"{name}.so")
    return make


@pytest.fixture(scope="module")
def user(build, libdscope):
    return build("modules_user.c", f"gcc -O2 -I{CHECKOUT}/include",
                 link=[libdscope, f"-Wl,-rpath,{libdscope.parent}"])


def modules(box, pid):
    result = box.dscope("modules", "-p", str(pid), "--json")
    assert (result.status, result.stderr) == (0, "")
    return json.loads(result.stdout)


def lookup(box, pid, *words):
    """For each word, its address and its MODULE`NAME."""
    result = box.dscope("lookup", "-p", str(pid), *(word if isinstance(word, str) else hex(word)
                                                    for word in words))
    assert (result.status, result.stderr) == (0, "")
    rows = [line.split(" ", 1) for line in result.stdout.splitlines()]
    return {word: (int(row[0], 16), row[1]) for word, row in zip(words, rows, strict=True)}


def addresses(box, pid, names):
    return {name: address for name, (address, _) in lookup(box, pid, *names).items()}


def refusal(box, pid, word):
    result = box.dscope("lookup", "-p", str(pid), word)
    assert (result.status, result.stdout) == (1, "")
    return result.stderr


def described(box, files):
    """For each file: its lowest address, the start and size of its text, and its build id."""
    reports = box.output("readelf", "-WSln", *files, files[0]).split("\nFile: ")[1:-1]
    return [(int(re.search(r"LOAD +\w+ (\w+)", report)[1], 16),
             *(int(field, 16)
               for field in re.search(r"\.text +\w+ +(\w+) \w+ (\w+)", report).groups()),
             re.search(r"Build ID: (\w+)", report)[1]) for report in reports]


def exported_names(box, *libraries):
    """Those of a default version, and those that have only old ones."""
    rows = map(str.split, box.output("nm", "-D", "--defined-only", *libraries).splitlines())
    names = [row[2] for row in rows if len(row) == 3 and row[1] != "A"]
    default = {name.split("@")[0] for name in names if "@@" in name}
    return sorted(default), sorted({name.split("@")[0] for name in names} - default)


@squeak.needs_squeak
def test_squeak(box):
    vm = squeak.start(box)
    # It may load more at any time.
    while (maps := mappings(vm.pid), listed := modules(box, vm.pid))[0] != mappings(vm.pid):
        pass
    files = sorted({one.path for one in maps if "x" in one.permissions and one.path[:1] == "/"})
    vdso = next(one for one in maps if one.path == "[vdso]")
    (box.directory / "vdso").write_bytes(read_mapping(vm.pid, vdso))
    bases = [min(one.start for one in maps if one.path == file) for file in files] + [vdso.start]
    expected = [dict(name=name, relocation=base - lowest, text_start=start, text_size=size,
                     build_id=build_id) for name, base, (lowest, start, size, build_id)
                in zip([*files, VDSO], bases, described(box, [*files, "vdso"]), strict=True)]
    assert sorted(listed, key=lambda module: module["name"]) == expected
    assert listed[0]["name"] == str(squeak.VM)
    assert {"so.vm-display-null", "so.ScratchPlugin"} <= {Path(file).name for file in files}
    interpret = listed[0]["relocation"] + function_addresses(box, squeak.VM, "-D")["interpret"]
    assert lookup(box, vm.pid, "interpret", interpret + 9) == {
        "interpret": (interpret, "squeakvm`interpret"),
        interpret + 9: (interpret + 9, "squeakvm`interpret+0x9")}


def test_the_table_the_json_and_the_library_agree_and_nothing_is_stopped(box, build, user):
    host, _ = start_host(box, build("symbol_host.c", HOSTS["fixed"]))
    listed = [list(module.values()) for module in modules(box, host.pid)]
    wait_until(lambda: status_field(host.pid, "State")[0] == "S", "the host to wait for input")
    switches = status_field(host.pid, "voluntary_ctxt_switches")
    header, *rows = map(str.split,
                        box.output(box.stage.dscope, "modules", f"-p{host.pid}").splitlines())
    assert header == ["NAME", "RELOCATION", "START", "SIZE"]
    assert rows == [[name, *map(hex, numbers)] for name, *numbers, _ in listed]
    assert listed[0][1] == 0
    assert box.output(user, "list", str(host.pid)).splitlines() == [
        " ".join(map(str, module)) for module in listed]
    assert status_field(host.pid, "voluntary_ctxt_switches") == switches


ODD_NOTE = r"""
void code(void) {}
__asm__(".section .note.odd, \"a\", @note; .balign 4; .long 4, 4, 1; .asciz \"odd\"; .long 0");
"""


def hide_build_id(file, build_id):
    """Drops the section headers, and moves the id behind that note, to no multiple of 8."""
    content = bytearray(file.read_bytes())
    content[0x28:0x30] = bytes(8)
    start, odd = content.index(bytes.fromhex(build_id)) - 16, content.index(b"odd\0") - 12
    assert start % 8 == 0 and odd == start + 36
    content[start:odd + 20] = content[odd:odd + 20] + content[start:odd]
    file.write_bytes(content)


def test_odd_modules(box, build, plugin):
    deleted, stripped = plugin("a"), box.directory / "b.so"
    box.output("gcc", "-shared", "-nostdlib", "-fuse-ld=mold", "-fcf-protection", "-o", stripped,
               box.write("b.c", ODD_NOTE))
    (_, start, size, deleted_id), (*_, stripped_id) = described(box, [deleted, stripped])
    hide_build_id(stripped, stripped_id)
    box.output("gcc", "-shared", "-nostdlib", "-o", "data.so", box.write("data.c", "int datum;"))
    odd_name = os.fsdecode(b'q"\\\x1b\xc3\xa9\xff.so')
    os.symlink(shutil.copy(deleted, box.directory / odd_name), box.directory / "odd.so")
    host, known = start_host(box, build("symbol_host.c"), [
        "global ./a.so", "local ./b.so", "global ./data.so", "local ./odd.so",
        f"map {plugin('c')}", "map a.so", "dlsym function_a", "dlsym datum"])
    os.unlink(deleted)
    listed = modules(box, host.pid)[-4:]
    assert [module["name"] for module in listed] == [
        str(box.directory / name) for name in ("a.so", "b.so", "data.so", odd_name)]
    assert [module["build_id"] for module in listed[:2]] == [deleted_id, stripped_id]
    assert 0 <= start - listed[0]["text_start"] <= listed[0]["text_size"] - size
    assert listed[2]["text_size"] == 0
    assert addresses(box, host.pid, known) == known
    assert "\x1b" not in box.output(box.stage.dscope, "modules", f"-p{host.pid}")


@pytest.mark.parametrize("kind, tunables", [
    ("pie", ""), ("fixed", ""), ("pie", "glibc.cpu.hwcaps=-AVX2,-AVX512VL,-FMA,-SSE4_2,-ERMS")])
def test_every_name_of_libc_is_where_dlsym_says(box, build, kind, tunables):
    program = build("symbol_host.c", HOSTS[kind])
    libc = Path(mapped_library(box, program, "libc.so"))
    names, old_names = exported_names(box, libc, libc.with_name("libm.so.6"))
    assert len(names) > 3000 and {"memcpy", "errno", "environ", "time", "sin"} <= set(names)
    host, known = start_host(box, program, ["global libm.so.6"] + [
        f"dlsym {name}" for name in names + old_names[:1]], env={"GLIBC_TUNABLES": tunables})
    assert known.pop(old_names[0]) == 0
    assert "only an old version" in refusal(box, host.pid, old_names[0])
    found = lookup(box, host.pid, *known)
    assert {name: address for name, (address, _) in found.items()} == known
    if kind == "fixed":
        assert [found[name][1] for name in ("puts", "stdout")] == [
            "symbol_host`puts", "symbol_host`stdout"]
    back = {"puts", "stdout", "own_static", "qsort", "optind"}
    assert {place.split("`")[1] for _, place in
            lookup(box, host.pid, *(known[name] for name in back)).values()} == back


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_search_order(box, build, plugin, compiler):
    a, b, c = plugin("a", compiler), plugin("b", compiler), plugin("c", compiler)
    # b is loaded before c, but joins the global scope after it.
    host, known = start_host(box, build("symbol_host.c", f"{compiler} -O2"), [
        f"local {a}", "last function_a", "last table_a", f"local {b}", f"global {c}", f"global {b}",
        "dlsym in_every_plugin", "dlsym function_b", "dlsym malloc"])
    assert addresses(box, host.pid, known.keys() - {"own_per_thread"}).items() <= known.items()
    names = ["in_every_plugin", "a`in_every_plugin", f"{b}`private_counter", "a.out`main",
             known["table_a"] + 63]
    assert [place for _, place in lookup(box, host.pid, *names).values()] == [
        "c.so`in_every_plugin", "a.so`in_every_plugin", "b.so`private_counter", "symbol_host`main",
        "a.so`table_a+0x3f"]


def test_preloading_thread_locals_and_hard_ifuncs(box, build, plugin):
    host, known = start_host(box, build("symbol_host.c"), [
        f"global {plugin('b')}", "dlsym per_thread_b", "call call_ifuncs_b", "dlsym bound_ifunc_b",
        "dlsym in_every_plugin", "dlsym per_thread_a",
        # c inherits the number of d, whose block the thread still has.
        f"local {plugin('d')}", "last per_thread_d", "close d", f"global {plugin('c')}"],
        env={"LD_PRELOAD": plugin("a", "gcc -Wl,--hash-style=sysv")})
    del known["per_thread_d"]
    assert addresses(box, host.pid, known) == known
    assert "has no copy until it uses it" in refusal(box, host.pid, "per_thread_c")
    assert "has not bound yet" in refusal(box, host.pid, "unbound_ifunc_b")


def test_static_program_and_one_started_by_its_loader(box, build):
    host, known = start_host(box, build("symbol_host.c", "gcc -O2 -static-pie -Wl,--no-warnings"))
    assert [Path(module["name"]).name for module in modules(box, host.pid)] == ["symbol_host", VDSO]
    assert addresses(box, host.pid, known) == known
    assert lookup(box, host.pid, "clock_gettime")["clock_gettime"][1].startswith("symbol_host`")
    host, known = start_host(box, ["/lib64/ld-linux-x86-64.so.2", build("symbol_host.c")])
    assert Path(modules(box, host.pid)[0]["name"]).name == "symbol_host"
    assert addresses(box, host.pid, known) == known


def test_a_process_that_is_being_traced(box, build):
    host, known = start_host(box, build("symbol_host.c"))
    before = modules(box, host.pid)
    tracer = attach(box, "pid$target:libc:puts:entry { @ = count(); }", host.pid)
    assert modules(box, host.pid) == before
    assert addresses(box, host.pid, known) == known
    detach(tracer)


def test_an_address_without_a_symbol_is_not_its_neighbour(box, build):
    box.output("gcc", "-shared", "-fPIC", "-o", "full.so", box.write(
        "full.c", "void _Z6beforei(void) {}\nstatic void hidden(void) {}\n"
                  "void after(void) { hidden(); }\n"))
    box.output("strip", "-o", "bare.so", "full.so")
    offsets = function_addresses(box, "full.so")
    host, known = start_host(box, build("symbol_host.c"), ["global ./bare.so", "dlsym after"])
    hidden = known["after"] - offsets["after"] + offsets["hidden"]
    assert [place for _, place in lookup(box, host.pid, hidden, hidden - 1).values()] == [
        f"bare.so`{offsets['hidden']:#x}",
        f"bare.so`_Z6beforei+{offsets['hidden'] - 1 - offsets['_Z6beforei']:#x} before(int)"]


def test_refusals(box, build, user):
    for name in "xy":
        box.write(f"{name}.c", f"static int twin; int *{name}(void) {{ return &twin; }}")
    box.output("gcc", "-shared", "-fPIC", "-o", "twins.so", "x.c", "y.c")
    host, _ = start_host(box, build("symbol_host.c"), ["local ./twins.so"])
    for word, cause in {
            "missing": "no module has a symbol 'missing'", "libc`main": "libc has no symbol 'main'",
            "lib`puts": "no module 'lib' is loaded", "libc`": "neither NAME nor MODULE`NAME",
            "twin": "twins.so has several local symbols 'twin'", "0x10": "0x10 is in no module",
            "0x": "not a hexadecimal", "0x1" + "0" * 16: "not a hexadecimal"}.items():
        assert cause in refusal(box, host.pid, word)
    mixed = box.dscope("lookup", f"-p{host.pid}", "missing", "main")
    assert mixed.status == 1 and mixed.stdout.endswith("symbol_host`main\n")
    for arguments in ("modules", "modules -p1 -p2", "modules -p1 x", "lookup -p1", "lookup main"):
        assert box.dscope(*arguments.split()).status == 2
    assert "there is no process 2147483647" in refusal(box, 2147483647, "main")
    assert box.output(user, "list", "2147483647").startswith(f"{errno.ESRCH} ")
    closed = box.start("python3", "-uc", "import ctypes; ctypes.CDLL(None).prctl(4, 0); "
                                         "print('closed'); input()")
    closed.wait_for_output("closed")
    assert "non-dumpable" in refusal(box, closed.pid, "main")
    assert box.output(user, "list", str(closed.pid)).startswith(f"{errno.EACCES} ")


def test_a_process_looks_at_itself(box, user):
    names, _ = exported_names(box, mapped_library(box, user, "libc.so"))
    assert box.output(user, "self", *names) == "compare+1\n"


def test_the_library_checks_a_debug_file_without_zlib(box, user):
    box.output("objcopy", "--only-keep-debug", "-R.note.gnu.build-id", user, "user.debug")
    box.output("objcopy", "-S", "-R.note.gnu.build-id", "--add-gnu-debuglink=user.debug", user,
               "user")
    assert box.output("./user", "self", "puts") == "compare+1\n"


def test_running_out_of_memory_is_an_error(box, user):
    result = box.run(user, "starve")
    *failures, last = map(int, result.stdout.split())
    assert (result.status, result.stderr, last) == (0, "", 0)
    assert len(failures) > 50 and set(failures) == {errno.ENOMEM}

"""The names of frames that lie in files."""

import os
import re
import shutil
import signal

import pytest

from support.attach import attach, collect, start_target
from support.frames import assert_in_order, callers_in, stacks_in
from support.namespace import AS_ROOT, OWN_PIDS, require_namespaces

# An aggregation is printed at the end, when nothing of the process is left.
CALLERS = "pid*:nameable:mark:entry { @[++order, ustack(2)] = sum(order); }"
LOOK = """
    pid$target::look:entry { printf("%s %A ", copyinstr(arg0), arg1); ufunc(arg1); printf("\\n"); }
    pid$target::mark:entry { @[ustack(2)] = count(); }
"""
SIZES = pytest.mark.parametrize("size", ["", "-DBULK"], ids=["small", "large"])


def callers(trace):
    return [line.strip().split("+")[0] for line in trace.lines
            if "`" in line and "`mark" not in line]


@pytest.fixture
def nameable(build):
    return build("nameable.c")


@pytest.fixture
def plugin(box, build):
    """plugin("a.so", "first") puts a library there, whose local function has that name."""
    def place(name, function, flags=""):
        built = build("nameable_plugin.c", f"gcc -O2 -shared -fPIC -DLOCAL={function} {flags}")
        box.output("cp", built, name)
    return place


@pytest.mark.parametrize("flags", ["", "-fcf-protection -Wl,-z,ibtplt", "-no-pie -Wl,-z,now",
                                   "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold"])
def test_no_address_takes_a_neighbours_name(box, build, flags):
    trace = box.trace(LOOK, [build("nameable.c", f"gcc -O2 {flags}"), "shapes"])
    seen = {what: (address, function) for what, address, function in
            (line.split() for line in trace.lines[:7])}
    start = int(seen["nameless"][0].removeprefix("nameable`"), 16)
    assert seen == {
        "sizeless": ("nameable`sizeless", "nameable`sizeless"),
        "bare": (f"nameable`{start - 1:#x}", f"nameable`{start - 1:#x}"),
        "nameless": (f"nameable`{start:#x}", f"nameable`{start:#x}"),
        "inside": (f"nameable`{start + 2:#x}", f"nameable`{start:#x}"),
        "plt": ("nameable`strverscmp@plt+0x1", "nameable`strverscmp@plt"),
        "vdso": ("linux-vdso.so.1`clock_gettime", "linux-vdso.so.1`clock_gettime"),
        "number": ("0x1234", "0x1234"),
    }
    stacks = trace.text.rpartition("0x1234")[2]
    assert sorted(callers_in(stacks)) == ["nameable`ends_in_call", "nameable`split.cold"]


@SIZES
def test_files_are_named_after_they_have_gone(box, nameable, plugin, size):
    plugin("a.so", "first", size)
    plugin("b.so", "second", size)
    plugin("c.so", "third", size)
    trace = box.trace(CALLERS, [nameable, "load", "./a.so", "sh", "mv b.so a.so", "load", "./a.so",
                                "memfd", "c.so", "sh", "rm a.so c.so"], compare=False)
    assert callers(trace) == ["a.so`first", "a.so`second", "memfd:plugin`third"]


def test_a_file_that_is_overwritten_in_place_keeps_its_names(box, nameable, plugin):
    """The two differ only in their symbols."""
    plugin("a.so", "first", "-Wl,--build-id=none")
    plugin("b.so", "other", "-Wl,--build-id=none")
    trace = box.trace(CALLERS, [nameable, "load", "./a.so", "sh", "cp b.so a.so", "load", "./a.so",
                                "sh", ": >a.so"], compare=False)
    assert callers(trace) == ["a.so`first", "a.so`other"]


def test_a_large_one_loses_them_rather_than_take_the_new_ones(box, nameable, plugin):
    plugin("a.so", "first", "-DBULK")
    plugin("b.so", "other", "-DBULK")
    tracer = box.start_trace(CALLERS, [nameable, "sh", "touch -d yesterday a.so", "load", "./a.so",
                                       "sh", "cp b.so a.so"])
    trace = box.finish_trace(tracer)
    assert re.fullmatch("a.so`0x[0-9a-f]+", *callers(trace))
    assert "a.so have no names: it has been overwritten in place" in trace.stderr


@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none", "-DBULK"])
def test_a_debug_file_serves_after_it_has_gone(box, nameable, plugin, flags):
    plugin("a.so", "first", flags)
    box.output("sh", "-c", "objcopy --only-keep-debug a.so a.debug && strip a.so && cp a.so b.so &&"
                           "objcopy --add-gnu-debuglink=a.debug a.so")
    trace = box.trace(CALLERS, [nameable, "load", "./a.so", "load", "./b.so", "sh", "rm a.*"],
                      compare=False)
    linked, stripped = callers(trace)
    assert linked == "a.so`first"
    assert re.fullmatch("b.so`0x[0-9a-f]+", stripped)


def test_a_container_has_its_own_files_and_debug_files(box, nameable, plugin):
    require_namespaces(box)
    plugin("a.so", "first", "-Wl,--build-id=0xabcdef")
    prepare = ("mount -t tmpfs none /usr/lib/debug && mount -t tmpfs none /mnt && "
               "mkdir -p /usr/lib/debug/.build-id/ab && strip -o /mnt/inner.so a.so && "
               "objcopy --only-keep-debug a.so /usr/lib/debug/.build-id/ab/cdef.debug")
    if box.run("test", "-d", "/usr/lib/debug").status:
        pytest.skip("there is no /usr/lib/debug to mount over")
    trace = box.trace(CALLERS, [*AS_ROOT, *OWN_PIDS, nameable, "sh", prepare, "load",
                                "/mnt/inner.so"], flags=["-Z"], messages=True)
    assert callers(trace) == ["inner.so`first"]


def test_a_program_that_was_deleted_before_the_attach_is_named(box, nameable, plugin):
    plugin("a.so", "first")
    shutil.copy(nameable, box.directory)
    target = start_target(box, "./nameable", "sh", "rm nameable", "wait", "load", "./a.so")
    tracer = attach(box, "pid$target::mark:entry { @[ustack(3)] = count(); }", target.pid)
    target.close_input()
    assert stacks_in(collect(tracer).text)[0][:3] == ["nameable`mark", "a.so`first", "a.so`enter"]


def test_there_may_be_more_files_than_descriptors(box, nameable, plugin):
    """The front end is stopped meanwhile, and so takes none of them."""
    count = 300
    plugin("small.so", "first")
    plugin("large.so", "first", "-DBULK")
    for i in range(count):
        shutil.copy(box.directory / ("large.so" if i < 40 else "small.so"),
                    box.directory / f"{i + 1}.so")
    steps = [word for i in range(count) for word in ("load", f"./{i + 1}.so")]
    target = start_target(box, nameable, "wait", *steps, "sh", "rm *.so")
    tracer = box.start("prlimit", "--nofile=256", box.stage.dscope, "-q", f"-p{target.pid}", "-n",
                       'BEGIN { printf("armed\\n"); }' + CALLERS)
    tracer.wait_for_output("armed\n")
    os.kill(tracer.pid, signal.SIGSTOP)
    target.close_input()
    assert target.wait().status == 0
    os.kill(tracer.pid, signal.SIGCONT)
    assert callers(collect(tracer)) == [f"{i + 1}.so`first" for i in range(count)]


def test_names_are_demangled(box, nameable, plugin):
    plugin("a.so", "_ZN4shop4cart3addEPKci")
    plugin("b.so", "_ZN4shop4cart3add17h0123456789abcdefE")
    trace = box.trace(CALLERS, [nameable, "load", "./a.so", "load", "./b.so"])
    assert callers(trace) == ["a.so`shop::cart::add(char const*, int)", "b.so`shop::cart::add"]


def test_a_stripped_go_program_is_named_from_its_own_table(box, build):
    program = build("goroutines.go", "go build -ldflags=-s")
    trace = box.trace("syscall::write:entry /arg0 == 1/ { @[ustack()] = count(); }",
                      [program, "1"], messages=True)
    assert_in_order(stacks_in(trace.text)[0], "`syscall.write", "`fmt.Fprint", "`main.main")

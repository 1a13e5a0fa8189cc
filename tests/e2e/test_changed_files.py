"""A file may be deleted, replaced or overwritten. What is patched is what the process runs."""

import os
import signal

import pytest

from support import errands
from support.attach import attach, supervisor_of
from support.errands import EVERYTHING, EXPORTED, SYSCALLS, Running, place, totals
from support.oracles import mapped_library
from support.sandbox import command_line

LIBRARY = "liberrand.so"
# Without a build id, the first two differ in one instruction, and not at all in their headers.
ANONYMOUS = "gcc -O2 -Wl,--build-id=none"
SUCCESSORS = [f"{ANONYMOUS} -DTWIST=5", f"{ANONYMOUS} -DSHIFTED"]


def replace(box, path, successor):
    path.unlink()
    if successor:
        place(box, successor, path.name)


@pytest.mark.parametrize("successor", [None, *SUCCESSORS])
def test_program_deleted_or_replaced(box, build, successor):
    program = place(box, errands.program(build, ANONYMOUS))
    running = Running(box, [program], ["own"])
    replace(box, program, successor and errands.program(build, successor))
    assert running.trace(EVERYTHING).totals == totals("errands")


def with_library(box, build, compiler):
    library = place(box, errands.library(build, compiler))
    return library, Running(box, [errands.program(build), "open", library], ["run"])


def test_library_installed_again(box, build):
    library, running = with_library(box, build, ANONYMOUS)
    replace(box, library, errands.library(build, ANONYMOUS))
    assert running.trace(EVERYTHING).totals == totals(LIBRARY)


@pytest.mark.parametrize("compiler, successor", [
    *((ANONYMOUS, successor) for successor in SUCCESSORS),
    ("gcc -O2 -Wl,-z,pack-relative-relocs,-z,noseparate-code", None),
    ("gcc -O2 -fuse-ld=lld", None), ("gcc -O2 -fuse-ld=mold", None)])
def test_lost_library_is_read_from_the_process(box, build, compiler, successor):
    library, running = with_library(box, build, compiler)
    replace(box, library, successor and errands.library(build, successor))
    trace = running.trace(EVERYTHING, messages=True)
    assert trace.totals == totals(LIBRARY, script=EXPORTED + SYSCALLS)
    assert f"{library} has been deleted or replaced" in trace.stderr


def test_lost_library_is_read_without_a_dead_tracers_patches(box, build):
    library, running = with_library(box, build, "gcc -O2")
    tracer = attach(box, EVERYTHING, running.process.pid)
    os.kill(supervisor_of(running.process.pid), signal.SIGKILL)
    tracer.wait()
    library.unlink()
    script = EXPORTED + SYSCALLS
    assert running.trace(script, messages=True).totals == totals(LIBRARY, script=script)


def test_libc_and_loader_upgraded_under_a_service(box, build):
    program = errands.program(build)
    libc = place(box, box.directory / mapped_library(box, program, "libc.so"))
    loader = place(box, box.directory / "/lib64/ld-linux-x86-64.so.2")
    running = Running(box, [loader, "--library-path", box.directory, program],
                      ["open", errands.library(build), "run"])
    libc.unlink()
    loader.unlink()
    script = SYSCALLS + """pid$target:liberrand:errand:entry, pid$target:libc:getppid:return
                           { @[probefunc] = count(); }"""
    trace = running.trace(script, flags=["-Z"], messages=True)
    assert trace.totals == {"entry": 200, "return": 200, "errand": 1, "getppid": 100}


@pytest.mark.parametrize("successor", SUCCESSORS)
@pytest.mark.parametrize("between", [[], ["remove", LIBRARY]], ids=["in place", "new file"])
def test_library_rewritten_between_loads(box, build, successor, between):
    versions = [errands.library(build, compiler) for compiler in (ANONYMOUS, successor)]
    steps = [word for version in versions * 3 for word in (
        "copy", version, LIBRARY, "open", f"./{LIBRARY}", "run", "close", *between)]
    trace = box.trace(EVERYTHING, [errands.program(build), *steps], flags=["-Z"])
    assert trace.totals == totals(*[LIBRARY] * 6)


@pytest.mark.parametrize("successor", SUCCESSORS)
def test_program_overwritten_between_runs(box, build, successor):
    first, second = (errands.program(build, compiler) for compiler in (ANONYMOUS, successor))
    script = EVERYTHING.replace("$target", "*").replace("getppid:", 'getppid: /execname != "sh"/')
    loop = f"for file in {first} {second}; do cp $file errands; ./errands own; done"
    trace = box.trace(script, ["sh", "-ec", loop], flags=["-Z"])
    assert trace.totals == totals("errands", "errands")


def test_more_files_than_descriptors(box, build):
    library = errands.library(build)
    steps = [word for i in range(300) for word in ("copy", library, i, "open", f"./{i}", "close")]
    tracer = box.start("prlimit", "--nofile=200", box.stage.dscope, "-qZ", "-n",
                       "pid$target::_init:entry /probemod < \"a\"/ { @ = count(); }", "-c",
                       command_line([errands.program(build), *steps]))
    result = tracer.wait()
    assert (result.stderr, result.stdout.split()) == ("", ["300"])


def test_library_that_never_had_a_name(box, build):
    program = """if True:
        import ctypes, os, sys
        fd = os.memfd_create("liberrand.so")
        os.write(fd, open(sys.argv[1], "rb").read())
        print(ctypes.CDLL(f"/proc/self/fd/{fd}").errand())"""
    command = ["python3", box.write("load.py", program), errands.library(build)]
    trace = box.trace(EVERYTHING, command, flags=["-Z"])
    assert trace.totals == totals(f"memfd:{LIBRARY}")

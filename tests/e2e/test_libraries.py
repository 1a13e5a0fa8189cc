"""A module's probes are armed before its constructors run, whenever it is loaded."""

import shutil

import pytest

SCRIPT = """
    pid$target:libplugin*:plugin_start:entry { printf("constructor\\n"); }
    pid$target:libplugin*:plugin_work:entry { printf("%s entry %d\\n", probemod, arg0); }
    plugin$target:::working { printf("static %d\\n", arg0); }
    syscall::getppid:entry { printf("syscall\\n"); }
    pid$target:libplugin*:plugin_work:return { printf("return %d\\n", arg1); }
"""
EXPECTED = ["constructor"] + [
    line for n in range(4)
    for line in (f"libplugin.so entry {n}", f"static {n}", "syscall", f"return {n + 1}")]


@pytest.fixture(params=["gcc -O2", "clang -O0"])
def plugin(request, build):
    return build("plugin.c", f"{request.param} -shared -fPIC", name="libplugin.so")


def test_library_loaded_at_start(box, build, plugin):
    host = build("host.c", link=["-Wl,--no-as-needed", plugin])
    assert box.trace(SCRIPT, [host, plugin]).lines == EXPECTED


def test_library_loaded_by_dlopen(box, build, plugin):
    trace = box.trace(SCRIPT, [build("host.c"), plugin], flags=["-Z"])
    assert trace.lines == EXPECTED


def test_libraries_come_and_go_while_the_gaps_change(box, build):
    plugin = build("plugin.c", "gcc -O2 -shared -fPIC", name="libplugin.so")
    copies = [shutil.copy(plugin, box.directory / f"libplugin{n}.so") for n in range(8)]
    trace = box.trace("plugin$target:::working { @[probemod] = count(); }",
                      [build("reloader.c"), "5", *map(str, copies)], flags=["-Z"])
    assert trace.totals == {f"libplugin{n}.so": 10 for n in range(8)}


def test_later_library_is_no_match_at_start(box, build, plugin):
    result = box.dscope("-n", "plugin$target:::", "-c", f"{build('host.c')} {plugin}")
    assert (result.status, result.stdout) == (1, "")
    assert "does not match any probes" in result.stderr


def test_description_matches_more_as_libraries_come(box, build, plugin):
    trace = box.trace('pid$target::[mp][al][iu]*:entry /probemod != "libc.so.6"/ '
                      "{ @[probemod, probefunc] = count(); }", [build("host.c"), plugin])
    assert trace.totals == {"host main": 1, "libplugin.so plugin_start": 1,
                            "libplugin.so plugin_work": 4}


def test_constructor_of_the_executable(box, build):
    trace = box.trace('pid$target:a.out:early:entry, pid$target:a.out:main:entry '
                      '{ printf("%s\\n", probefunc); }', [build("semaphores.c")])
    assert trace.lines == ["early", "main"]


def test_python_extension_module(box):
    program = "import _ctypes; print(_ctypes.__name__)"
    trace = box.trace("pid$target:_ctypes*:PyInit__ctypes:*r* { @[probename] = count(); }",
                      ["python3", "-c", program], flags=["-Z"])
    assert trace.totals == {"entry": 1, "return": 1}

"""libdscope as a library: what it exports and imports, and the errors that it gives."""

import errno
import re

import pytest

from support import CHECKOUT

# Whatever is here is kept for ever, in its version.
EXPORTED = {f"dscope_{name}@@DSCOPE_1" for name in """
    error_code error_destroy error_message probe_fire probe_is_enabled probe_semaphore
    provider_add_probe provider_create provider_destroy provider_load provider_unload""".split()}
EXPORTED |= {f"dscope_{name}@@DSCOPE_2" for name in """
    module_build_id module_name module_relocation module_text_size module_text_start modules_count
    modules_create modules_destroy modules_find_address modules_find_name modules_get""".split()}


def test_exports_and_soname(box, libdscope):
    rows = map(str.split, box.output("nm", "-D", "--defined-only", libdscope).splitlines())
    assert {name for _, kind, name in rows if kind != "A"} == EXPORTED
    dynamic = box.output("readelf", "-d", libdscope)
    assert re.findall(r"\((NEEDED|SONAME)\).*\[(.*)\]", dynamic) == [
        ("NEEDED", "libc.so.6"), ("SONAME", "libdscope.so.1")]


def test_imports_nothing_that_prints_exits_or_aborts(box, libdscope):
    imported = set(re.findall(r"(\w+)@", box.output("nm", "-D", "--undefined-only", libdscope)))
    assert "dlopen" in imported
    assert not imported & {"abort", "exit", "_exit", "raise", "__assert_fail", "stdout", "stderr",
                           "printf", "__printf_chk", "puts", "perror", "err", "warn", "syslog"}


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c99", "g++ -x c++ -std=c++11"])
@pytest.mark.parametrize("header, call", [("dynamic.h", "dscope_probe_is_enabled(0)"),
                                          ("modules.h", "dscope_modules_count(0)")])
def test_header_stands_alone(box, libdscope, compiler, header, call):
    for name in (header, "error.h"):
        box.write(name, (CHECKOUT / "include/dscope" / name).read_text())
    source = box.write("user", f'#include "{header}"\nint main(void) {{ return {call}; }}\n')
    box.output(*compiler.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", source,
               "-x", "none", libdscope, f"-Wl,-rpath,{libdscope.parent}")
    box.output("./a.out")


REFUSALS = [
    ("create(None)", errno.EINVAL, "a provider needs a name"),
    ("create(b'')", errno.EINVAL, "a provider needs a name"),
    ("create(b'a:b')", errno.EINVAL, "'a:b' cannot name a provider: a name has only"),
    ("create(b'../x')", errno.EINVAL, "a name has only"),
    ("create(b'9lives')", errno.EINVAL, "starts with a letter"),
    ("create(b'lua5')", errno.EINVAL, "ends in a digit"),
    ("create(b'syscall')", errno.EINVAL, "one of the tracer's own"),
    ("create(b'x' * 128)", errno.ENAMETOOLONG, "longer than 127"),
    ("add(None, None)", errno.EINVAL, "a probe needs a name"),
    ("add('\\xe9'.encode(), None)", errno.EINVAL, "cannot name a probe"),
    ("add(b'a-' * 43, None)", errno.ENAMETOOLONG, "longer than 127"),
    ("add(b'gc__start', None)", errno.EEXIST, "provider vm already has a probe gc__start"),
    ("add(b'p', b'int, float')", errno.EINVAL, "arg1 of probe p has the unknown type 'float'"),
    ("add(b'p', b'int,')", errno.EINVAL, "arg1 of probe p has the unknown type ''"),
    ("add(b'p', b'void, int')", errno.EINVAL, "unknown type 'void'"),
    ("add(b'p', b'char **')", errno.EINVAL, "unknown type 'char **'"),
    ("add(b'p', b'longlong')", errno.EINVAL, "unknown type 'longlong'"),
    ("add(b'p', b'int); }; BEGIN {')", errno.EINVAL, "unknown type"),
    ("add(b'p', b'int,' * 12 + b'int')", errno.E2BIG, "more than 12 arguments"),
    ("load(None)", errno.EINVAL, "the provider is NULL"),
    ("load(create(b'bare'))", errno.EINVAL, "provider bare has no probes"),
    ("load(vm), load(vm)", errno.EBUSY, "provider vm is loaded"),
    ("add(b'late', None)", errno.EBUSY, "provider vm is loaded"),
]
REFUSED = """
import sys
from dynamic_probes import *
create = lambda name: checked(provider_create, name)
add = lambda name, types: checked(provider_add_probe, vm, name, types)
load = lambda provider: checked(provider_load, provider)
vm = create(b"vm")
add(b"gc-start", b"")
longest = create(b"x" * 127)
checked(provider_add_probe, longest, b"y" * 127, b",".join([b"unsigned long long"] * 12))
load(longest)
assert provider_create(b"", None) is None
probe_fire(None, None, 0), provider_destroy(None), error_destroy(None)
for call in sys.argv[1:]:
    try:
        print(0, eval(call))
    except OSError as error:
        print(error.errno, error.strerror)
"""


def test_bad_input_is_refused_with_its_cause(box, libdscope):
    box.write("dynamic_probes.py", (CHECKOUT / "examples/dynamic_probes.py").read_text())
    result = box.run("python3", "-c", REFUSED, *(call for call, _, _ in REFUSALS),
                     env={"LD_LIBRARY_PATH": libdscope.parent})
    assert (result.status, result.stderr) == (0, "")
    for (call, code, cause), line in zip(REFUSALS, result.stdout.splitlines(), strict=True):
        assert line.startswith(f"{code} ") and cause in line, call

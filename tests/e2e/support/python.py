"""The builds of CPython that tests run on."""

import pytest

from .runtimes import conda_program

DEBIAN = "/usr/bin/python3"
PYTHONS = [pytest.param(DEBIAN, id="debian"),
           *(conda_program(f"python-3.{minor}", "bin/python3") for minor in range(9, 15))]
every_python = pytest.mark.parametrize("python", PYTHONS)


def command(box, python, program):
    return [python, "-S", box.write("t.py", program)]


def build_embedder(box, declarations=""):
    """A python command that has the interpreter in Debian's libpython."""
    library = "/usr/lib/x86_64-linux-gnu/libpython3.11.so.1.0"
    source = declarations + """
        int Py_BytesMain(int, char **);
        int main(int count, char **words) { return Py_BytesMain(count, words); }"""
    box.output("gcc", "-o", "embedder", box.write("embedder.c", source), library)
    return "./embedder"

"""The Rubies that the tests trace, and a program to attach to."""

import struct

import pytest

from .attach import start_target
from .oracles import mapped_library
from .runtimes import conda_program

DEBIAN = "/usr/bin/ruby"
every_ruby = pytest.mark.parametrize("ruby", [
    pytest.param(DEBIAN, id="debian"),
    conda_program("ruby-3.4", "bin/ruby"), conda_program("ruby-4.0", "bin/ruby")])

FIB = "def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)\n"
FIB_CALLS = 21891  # of fib(20)
COUNT_FIB = """ruby*:::method-entry, ruby*:::method-return /copyinstr(arg1) == "fib"/
               { @[probename] = count(); }"""
FIB_TOTALS = {"method-entry": FIB_CALLS, "method-return": FIB_CALLS}

SERVE = """
    $stdout.sync = true
    def serve
      puts "ready"
      while line = gets
        number, code = line.split(" ", 2)
        puts "#{number}=#{eval(code)};"
      end
    end
"""


def ruby_command(box, ruby, source, *options):
    return [ruby, "--disable-gems", *options, box.write("t.rb", source)]


def with_constant(box, name, *values):
    """The environment for a copy of Debian's Ruby in which a constant holds these ints."""
    library = mapped_library(box, DEBIAN, "libruby")
    symbols = box.output("nm", "-D", library).splitlines()
    # In this file, constants lie at the offsets that are their addresses.
    offset = next(int(line.split()[0], 16) for line in symbols if line.endswith(" " + name))
    with open(library, "rb") as file:
        contents = bytearray(file.read())
    struct.pack_into(f"{len(values)}i", contents, offset, *values)
    (box.directory / "libruby-3.1.so.3.1").write_bytes(contents)
    (box.directory / "libruby-3.1.so.3.1").chmod(0o644)
    return {"LD_LIBRARY_PATH": str(box.directory)}


class Server:
    """A Ruby that evaluates what it is sent. `source` must call `serve`."""

    def __init__(self, box, ruby, source="serve", *options, env=None):
        command = ruby_command(box, ruby, FIB + SERVE + source, *options)
        self.process = start_target(box, *command, env=env)
        self.pid = self.process.pid
        self._requests = 0

    def evaluate(self, code):
        self._requests += 1
        self.process.send_input(f"{self._requests} {code}\n")
        self.process.wait_for_output(f"\n{self._requests}=")
        return self.process.stdout.rsplit(f"\n{self._requests}=", 1)[1].split(";")[0]

    def count_hooks(self):
        """Ruby's own count, once a call has given a hook the chance to remove itself."""
        return int(self.evaluate("fib(2); TracePoint.stat.values.sum(&:first)"))

    def finish(self):
        self.process.close_input()
        result = self.process.wait()
        assert (result.status, result.stderr) == (0, "")

"""What other tools find out about a command, for comparing with what dscope finds."""

import re


def gdb_call_counts(box, functions, command):
    """How often the first instruction of each function runs, once libc has started."""
    script = ["set breakpoint pending on", "unset environment LINES", "unset environment COLUMNS",
              "tbreak __libc_start_main", "run"]
    for function in functions:
        script += [f"break *{function}", "ignore $bpnum 1000000000"]
    script += ["continue", "info breakpoints"]
    log = box.output("gdb", "-batch", "-nx", "-x", box.write("count.gdb", "\n".join(script)),
                     "--args", *command)
    assert "exited normally" in log
    reports = re.split(r"^\d+ +breakpoint ", log, flags=re.M)[1:]
    assert len(reports) == len(functions)
    hits = [re.search(r"already hit (\d+) time", report) for report in reports]
    return {function: int(hit[1]) for function, hit in zip(functions, hits) if hit}


def strace_calls(box, command):
    """The names of the system calls of a command and its children, less the first execve."""
    box.output("strace", "--follow-forks", "-o", "strace.log", *command)
    calls = re.findall(r"^\d+ +(\w+)\(", box.read("strace.log"), flags=re.M)
    assert calls[0] == "execve"
    return calls[1:]


def function_addresses(box, file, *flags):
    """The functions that nm finds in a file, as a dict from name to address."""
    rows = [line.split() for line in box.output("nm", "--defined-only", *flags, file).splitlines()]
    return {name.split("@")[0]: int(address, 16) for address, kind, name in rows if kind in "TtW"}


def mapped_library(box, program, prefix):
    """The path of the library of a program whose name starts with the prefix."""
    return re.search(rf"=> (\S*/{prefix}\S*)", box.output("ldd", program))[1]


GDB_BACKTRACES = """
import gdb

class Backtrace(gdb.Breakpoint):
    def stop(self):
        frame = gdb.newest_frame()
        print("stack")
        while frame:
            if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
                back = frame.level() > 0 and frame.type() != gdb.SIGTRAMP_FRAME
                symbol = gdb.execute(f"info symbol {frame.pc() - back}", to_string=True)
                print("frame", frame.pc(), int(back), symbol.splitlines()[0])
            frame = frame.older()

for command in ["set backtrace past-main", "set backtrace past-entry", "set language c",
                "handle all nostop noprint pass", "starti"]:
    gdb.execute(command)
Backtrace("*" + FUNCTION)
gdb.execute("continue")
"""


def gdb_backtraces(box, function, command):
    """The real frames at each call of a function of the program itself, each as (address, offset
    in its function or None)."""
    script = box.write("backtraces.py", GDB_BACKTRACES.replace("FUNCTION", repr(function)))
    log = box.output("gdb", "-batch", "-nx", "-iex", "set debug-file-directory",
                     "-x", script, "--args", *command)
    stacks = []
    for text in log.split("stack\n")[1:]:
        frames = re.findall(r"^frame (\d+) (\d) (?:No symbol|.*?(?: \+ (\d+))? (in section))", text,
                            flags=re.M)
        stacks.append([(int(pc), int(offset or 0) + int(back) if is_named else None)
                       for pc, back, offset, is_named in frames])
    return stacks

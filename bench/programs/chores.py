"""Usage: chores.py ROUNDS. Everyday work for the standard library's Python code."""

import ast
import difflib
import os
import pprint
import sys
import textwrap
import time
from pathlib import Path

SOURCE = Path(textwrap.__file__).read_text()


def one_round() -> None:
    os.getppid()  # a native call whose count is known
    tidied = ast.unparse(ast.parse(SOURCE))
    changes = list(difflib.unified_diff(SOURCE.splitlines(), tidied.splitlines()))
    pprint.pformat({line: textwrap.wrap(line, 30) for line in changes})


start = time.monotonic_ns()
for _ in range(int(sys.argv[1])):
    one_round()
print(f"loop took {time.monotonic_ns() - start} ns")

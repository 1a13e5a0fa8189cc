"""The runtimes that scripts/setup-runtimes installs. Only `make test-all` runs their tests."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("DSCOPE_RUNTIMES", "/opt/dscope-runtimes"))


def conda_marks(name):
    is_missing = not (FOLDER / name / ".complete").exists()
    return [pytest.mark.conda,
            pytest.mark.skipif(is_missing, reason=f"{name} is missing; make test-all installs it")]


def conda_program(name, program):
    """A test's parameter: conda_program("ruby-4.0", "bin/ruby") is that program's path."""
    return pytest.param(str(FOLDER / name / program), id=name, marks=conda_marks(name))

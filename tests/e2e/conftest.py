"""The fixtures of the end-to-end tests; support/ has the classes behind them."""

import os
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import CHECKOUT, Sandbox, Stage  # noqa: E402

# How the workers of a parallel run find the stage that the first process made.
STAGE_VARIABLE = "DSCOPE_TEST_STAGE"


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    binary = Path(os.environ.get("DSCOPE", CHECKOUT / "build/dscope"))
    if not binary.is_file():
        raise pytest.UsageError(f"{binary} does not exist: run make, or set DSCOPE")
    root = Stage.create(binary).root
    os.environ[STAGE_VARIABLE] = str(root)
    config.add_cleanup(lambda: shutil.rmtree(root))


@pytest.fixture(scope="session")
def stage():
    return Stage(Path(os.environ[STAGE_VARIABLE]))


@pytest.fixture(scope="session")
def build(stage):
    """build("fib.c", "clang -O2") is the path of that program, compiled once a session."""
    return stage.build


@pytest.fixture(scope="session")
def libdscope(stage):
    """The path of the library that was built beside dscope."""
    assert stage.library.exists(), f"there is no {stage.library.name} beside dscope: run make"
    return stage.library


@pytest.fixture
def box(stage):
    """A directory to work in, and the way to run dscope and other commands there."""
    with Sandbox(stage) as sandbox:
        yield sandbox


@pytest.fixture
def lineage(box, build):
    """lineage("1 fork 2") is that command of programs/lineage.c."""
    (box.directory / "plugin.so").symlink_to(build("plugin.c", "gcc -O2 -shared -fPIC"))
    return lambda steps: [build("lineage.c"), *steps.split()]


@pytest.fixture(scope="session")
def reference_script():
    """reference_script("times.d") is the text of a published script, kept outside the project."""
    folder = Path(os.environ.get("DSCOPE_REFERENCE_SCRIPTS", CHECKOUT.parent / "shared/seeds"))
    if not folder.is_dir():
        pytest.skip("the reference scripts, which are other people's, are not on this machine; "
                    "DSCOPE_REFERENCE_SCRIPTS names their folder")
    return lambda name: (folder / name).read_text()

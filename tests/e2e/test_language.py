"""The language, one script a file: a new test is a new file in language/.

NAME.d must print NAME.out. A clause whose line is just `BEGIN` runs twice: as it is, in the
tracer, and moved to a function's entry, in a target. (`dtrace:::BEGIN` stays where it is.) A script
that mentions $target runs only there; programs/once.c shows the arguments that it gets.

err.D_TAG.NAME.d must fail to compile with that tag.
"""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "language"
REJECTED = sorted(FOLDER.glob("err.*.d"))
ACCEPTED = sorted(set(FOLDER.glob("*.d")) - set(REJECTED))
MOVABLE = re.compile(r"^BEGIN$", flags=re.M)


def scripts(paths):
    return pytest.mark.parametrize("script", paths, ids=[path.stem for path in paths])


@scripts([path for path in ACCEPTED if "$target" not in path.read_text()])
def test_in_the_tracer(box, script):
    result = box.dscope("-qs", box.write(script.name, script.read_text() + "BEGIN { exit(0); }"))
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout == script.with_suffix(".out").read_text()


@scripts(ACCEPTED)
def test_in_a_target(box, build, script):
    text = MOVABLE.sub("pid$target:a.out:here:entry", script.read_text())
    assert box.trace(text, [build("once.c")]).text == script.with_suffix(".out").read_text()


@scripts(REJECTED)
def test_rejected(box, script):
    result = box.dscope("-e", "-x", "errtags", "-s", box.write(script.name, script.read_text()))
    assert (result.status, result.stdout) == (1, "")
    assert f"[{script.name.split('.')[1]}] line " in result.stderr

"""Scripts as editors, Windows and web pages leave them."""

from pathlib import Path

import pytest

SCRIPT = """\
#!/usr/bin/dscope -s
#pragma D option quiet
#pragma D option strsize=64
// größer: “a comment” – with anything in it
BEGIN /* 日本語 */
/pid != 0/
{
\tprintf("%s %d\\n", "naïve — “日本語”", \\
\t       strlen("é"));
\texit(0);
}
"""
OUTPUT = "naïve — “日本語” 2\n\n"
FORMS = {
    "clean": SCRIPT.encode(),
    "crlf": SCRIPT.replace("\n", "\r\n").encode(),
    "cr": SCRIPT.replace("\n", "\r").encode(),
    "crcrlf": SCRIPT.replace("\n", "\r\r\n").encode(),
    "bom": SCRIPT.encode("utf-8-sig"),
    "bom and crlf": SCRIPT.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": SCRIPT.rstrip().encode(),
    "comment without final newline": SCRIPT.encode() + b"// end",
    "dos end of file": SCRIPT.encode() + b"\x1a",
    "latin-1 comment": SCRIPT.encode() + b"/* gr\xf6\xdfer */\n",
}
with_and_without_cpp = pytest.mark.parametrize("flags", [[], ["-C"]], ids=["plain", "cpp"])


def run(box, data, flags, name="script.d"):
    (box.directory / box.write(name, "")).write_bytes(data)
    return box.dscope(*flags, "-s", name)


@with_and_without_cpp
@pytest.mark.parametrize("form", FORMS)
def test_runs_as_the_clean_one(box, form, flags):
    result = run(box, FORMS[form], flags)
    assert (result.status, result.stdout, result.stderr) == (0, OUTPUT, "")


@with_and_without_cpp
@pytest.mark.parametrize("form", ["crlf", "cr", "crcrlf", "bom"])
def test_errors_keep_their_place(box, form, flags):
    name = 'my "first" script, größer.d'
    result = run(box, FORMS[form].replace(b"exit(0)", b"exit(oops)"), flags, name)
    assert result.stderr.splitlines()[1:] == [f"{name}:10:7:", "\texit(oops);", "\t     ^"]


@with_and_without_cpp
@pytest.mark.parametrize("data, cause", [
    ("BEGIN { trace(“a”); }".encode(), "typographic quotation mark"),
    ('BEGIN { trace("a”); }\n'.encode(), "typographic quotation mark"),
    ("BEGIN { trace(‘a’); }".encode(), "typographic quotation mark"),
    ("BEGIN { trace(“a”); }".encode("cp1252"), "typographic quotation mark"),
    ("BEGIN { trace(2 – 1); }".encode(), "typographic dash"),
    ("BEGIN\u00a0{ exit(0); }".encode(), "no-break space"),
    ("#pragma D option\u00a0quiet\nBEGIN { exit(0); }".encode(), "no-break space"),
    ("BEGIN { \u200bexit(0); }".encode(), "zero-width"),
    (b"\x1b[32mBEGIN\x1b[0m {}", "colour code"),
    (SCRIPT.encode("utf-16"), "UTF-16"),
    (SCRIPT.encode("utf-16-be"), "UTF-16"),
    (SCRIPT.encode("utf-32"), "UTF-32"),
    (b"{\\rtf1\\ansi BEGIN}", "Rich Text"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusal_names_the_cause(box, data, cause, flags):
    result = run(box, data, flags)
    assert result.status == 1
    assert cause in result.stderr


def test_pasted_flag(box):
    result = box.dscope("–n", "BEGIN { exit(0); }")
    assert result.status == 2
    assert "typographic dash" in result.stderr


@with_and_without_cpp
def test_endless_file_is_refused(box, flags):
    result = box.dscope(*flags, "-s", "/dev/zero")
    assert result.status == 1
    assert "limit of 4 MiB" in result.stderr


@pytest.mark.parametrize("before, opening, middle, closing, after", [
    ("BEGIN { x = ", "(", "1", ")", "; }"),
    ("BEGIN { x = ", "!", "1", "", "; }"),
    ("BEGIN { ", "if (1) { ", "x = 1;", " }", " }"),
    ("BEGIN { ", "if (pid) x = 1; else ", "x = 2;", "", " }"),
    ("", "struct { ", "int x;", " } x;", ""),
    ("int ", "(", "x", ")", ";"),
    ("int x", "[1]", "", "", ";"),
    ("int ", "f(int ", "x", ")", ";"),
    ("BEGIN { x = ", "sizeof(int[", "1", "])", "; }"),
], ids=str)
def test_deep_nesting_is_refused(box, before, opening, middle, closing, after):
    text = before + opening * 100000 + middle + closing * 100000 + after
    result = run(box, text.encode(), ["-e"])
    assert result.status == 1
    assert "line 1: " in result.stderr


ERLANG_EXAMPLES = sorted(Path("/usr/lib/erlang/lib").glob("runtime_tools-*/examples/*.d"))


@pytest.mark.skipif(not ERLANG_EXAMPLES, reason="the package erlang-runtime-tools is not installed")
def test_erlangs_examples_compile(box):
    results = {path.name: box.dscope("-Z", "-e", "-s", path) for path in ERLANG_EXAMPLES}
    assert {name: result.stderr for name, result in results.items()
            if result.status or result.stderr} == {}

"""How `dscope gen` reads a manifest: as it was saved, with odd names, broken or hostile."""

import os
import re

import pytest

from support import CHECKOUT
from support.manifest import STRICT

POOL = (CHECKOUT / "tests/e2e/programs/pool.man").read_text()


def generate(box, manifest, directory="out", *flags):
    (box.directory / box.write("m.man", "")).write_bytes(
        manifest if isinstance(manifest, bytes) else manifest.encode())
    return box.dscope("gen", "m.man", "-o", directory, *flags)


def contents(box, directory="out"):
    return {path.name: path.is_file() and path.read_text()
            for path in (box.directory / directory).iterdir()}


def files_from(box, manifest, directory="out", *flags):
    result = generate(box, manifest, directory, *flags)
    assert (result.status, result.stdout, result.stderr) == (0, "", "")
    return contents(box, directory)


def edited(old, new):
    assert old in POOL
    return POOL.replace(old, new, 1)


def with_dtd(declarations, text=POOL):
    return text.replace("\n", f"<!DOCTYPE instrumentationManifest {declarations}>\n", 1)


def test_the_output_does_not_depend_on_how_the_manifest_was_saved(box):
    expected = files_from(box, POOL, "plain", "--lttng")
    assert sorted(expected) == ["Acme_Pool-lttng.h", "Acme_Pool.c", "Acme_Pool.d", "Acme_Pool.h"]
    declares_16, declares_nothing = edited("UTF-8", "UTF-16"), POOL.split("\n", 1)[1]
    saved = [(mark + text).encode(encoding)
             for text in (POOL, declares_16, declares_nothing, POOL.replace("\n", "\r\n"),
                          edited("UTF-8", "windows-1252"))
             for mark in ("", "\ufeff") for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    saved.append(edited("UTF-8", "ISO-8859-1").replace("’", "´").encode("latin-1"))
    saved.append(with_dtd('[<!ENTITY u "win:UInt32">]', POOL.replace("win:UInt32", "&u;")))
    saved.append(re.sub("<(/?)(?=[a-z])", r"<\1e:", edited("xmlns=", "xmlns:e=")))
    for manifest in saved:
        assert files_from(box, manifest, "out", "--lttng") == expected, manifest[:90]


def test_lines_are_counted_in_any_encoding(box):
    broken = edited("win:Int16", "win:Int17").replace("\n", "\r\n")
    assert generate(box, broken.encode("utf-16")).stderr.startswith("dscope: m.man:16: ")


def test_names_become_identifiers(box):
    names = {"int": "int_", "delete": "delete_", "self": "self_", "inline": "inline_",
             "linux": "linux_", "NULL": "NULL_", "uint32_t": "uint32_t_", "SIZE_MAX": "SIZE_MAX_",
             "Size (bytes)": "Size_bytes", "Größe": "Gr_e", "2nd": "_2nd", "a__b": "a_b",
             "dscope_record": "_dscope_record", "record": "record", "st_mtime": "st_mtime"}
    fields = "".join(f'<data name="{name}" inType="win:AnsiString"/>' for name in names)
    files = files_from(box, f"""<events><provider name="Web 2.0">
        <templates><template tid="struct">{fields}</template></templates>
        <events><event value="1" symbol="string" template="struct"/><event value="0x10"/>
        <event value="16" version="2"/><event value="3" symbol="EINTR"/></events>
        </provider><provider name="Silent"/></events>""", "out", "--lttng")
    declarations = files["Web_2_0_.d"]
    assert len(files) == 4
    assert re.findall(r"char \*(\w+);", declarations) == list(names.values())
    assert re.findall(r"probe (\w+)", declarations) == ["string_", "Event16", "Event16_V2", "EINTR"]
    box.output(box.stage.dscope, "-e", "-s", "out/Web_2_0_.d", "-n", "BEGIN {}")
    for language in ("c", "c++"):
        box.output("gcc", "-x", language, "-fsyntax-only", *STRICT, "-Iout", "out/Web_2_0_.c")


ID = '<data name="Id" inType="win:UInt32"/>'
REASON = '<data name="Reason" inType="win:AnsiString"/>'
LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
CHAIN = '<!ENTITY e0 "x">' + "".join(f'<!ENTITY e{n + 1} "&e{n};">' for n in range(50000))
MANY_FIELDS = "".join(f'<data name="F{n}" inType="win:Int8"/>' for n in range(254))


def with_events(count, attributes="", text=POOL):
    events = "".join(f'<event value="{n + 9}" {attributes}/>' for n in range(count))
    return text.replace('<event value="3"', events + '<event value="3"')


BROKEN = {
    "1: bad XML: no element found": "",
    "1: bad XML: syntax error": "provider pool { probe acquire(); };",
    "1: <html> holds no <provider> with an <event>": "<html/>",
    "1: the file is larger than 16 MiB": POOL + " " * (16 << 20),
    "2: bad XML: not well-formed (invalid token)": POOL.encode("cp1252"),
    "20: bad XML: <struct> of line 17 is not closed": edited("</struct>", "</strcut>"),
    "23: bad XML: <templates> of line 8 is not closed": POOL[:POOL.index("</templates>")],
    "10: bad XML: duplicate attribute": edited('name="Id"', 'name="Id" name="Id"'),
    "10: bad XML: undefined entity": edited('"Id"', '"&id;"'),
    "25: <event> has no attribute 'templte'; did you mean 'template'?":
        edited('template="Lease"', 'templte="Lease"'),
    "17: <struct> has no attribute 'Count'; did you mean 'count'?": edited("count=", "Count="),
    "7: <provider> has no name": edited('name="Acme-Pool"', ""),
    "7: a provider's name can have at most 63 characters": edited("Acme-Pool", "p" * 64),
    "30: provider 'acme.pool' and provider 'Acme-Pool' of line 7 would both be named ACME_POOL":
        edited("</provider>", '</provider><provider name="acme.pool"/>'),
    "15: template 'Lease' is already defined on line 9": edited('tid="Sweep"', 'tid="Lease"'),
    "9: <template> has no tid": edited('tid="Lease"', 'tid=""'),
    "9: <template> has more than 256 fields": edited(ID, ID + MANY_FIELDS),
    "10: unknown inType 'win:Uint32'; did you mean 'UInt32'?": edited("UInt32", "Uint32"),
    "10: inType 'win:SID' is not supported; use win:Binary with a length": edited("UInt32", "SID"),
    "10: <data> has no inType": edited("inType", "kind"),
    "10: expected <data> or <struct>, not <date>": edited("<data", "<date"),
    "10: 'Id' is a win:Binary, and needs a length": edited("UInt32", "Binary"),
    "10: 'Id' has a length, which is for strings and win:Binary; an array has a count":
        edited('"Id"', '"Id" length="4"'),
    "10: count 'Id' names no earlier field": edited('"Id"', '"Id" count="Id"'),
    "10: count '0' is not a number from 1 to 65535": edited('"Id"', '"Id" count="0"'),
    "10: the name 'имя' has no ASCII letter or digit": edited('"Id"', '"имя"'),
    f"10: the name '{'n' * 20}...' is longer than 120 characters": edited("Id", "n" * 121),
    "11: data 'Id' is already defined on line 10": edited('"Server"', '"Id"'),
    "11: data 'Id?' and data 'Id' of line 10 would both be named Id": edited('"Server"', '"Id?"'),
    "12: count 'Server' names a field that is not one integer":
        edited('"When"', '"When" count="Server"'),
    "17: count 'ENOENT' names no earlier field": edited('count="Count"', 'count="ENOENT"'),
    "19: length 'Size' names no earlier field": edited('"Reason"', '"Reason" length="Size"'),
    "19: a struct cannot be inside another": edited(REASON, f'<struct name="S">{ID}</struct>'),
    "19: a win:SYSTEMTIME is a struct, and cannot be inside another":
        edited("AnsiString", "SYSTEMTIME"),
    "10: struct 'S' has no fields": edited(ID, '<struct name="S"/>'),
    "25: unknown template 'Leese'; did you mean 'Lease'?": edited('te="Lease"', 'te="Leese"'),
    "25: value '65536' is not a number from 0 to 65535": edited('value="1"', 'value="65536"'),
    "25: expected <event>, not <evnet>": edited("<event ", "<evnet "),
    "30: <event> belongs inside <events>": edited("</provider>", '<event value="4"/></provider>'),
    "27: the event of line 25 already has value 1 and version 0": edited('value="2"', 'value="1"'),
    "27: event 'Acquire' is already defined on line 25": edited("Release", "Acquire"),
    "27: unknown level 'win:Verbos'; did you mean 'Verbose'?": edited("Verbose", "Verbos"),
    "28: a provider can have at most 4096 events": with_events(4094),
    "28: the events have more than 100000 fields in all":
        with_events(400, 'template="Lease"', edited(ID, MANY_FIELDS)),
    "10: entities expand to too much text": with_dtd(f"[{LAUGHS}]", edited('"Id"', '"&e12;"')),
    "13: entities expand to too much text": with_dtd(f"[{LAUGHS}]", edited("%1", "&e12;")),
    "1: there are more than 256 entities": with_dtd(f"[{CHAIN}]", edited("%1", "&e50000;")),
    "13: bad XML: recursive entity reference": with_dtd('[<!ENTITY a "&a;">]', edited("%1", "&a;")),
    "13: the document expands to too many elements and attributes":
        with_dtd(f'[<!ATTLIST a b CDATA "{"x" * 100000}">]', edited("%1", "<a/>" * 100000)),
    "13: elements nest more than 64 deep": edited("%1", "<a>" * 100000),
    # Whoever opened this pipe would wait for ever.
    "1: entity 'x' is external, and those are not read":
        with_dtd('[<!ENTITY x SYSTEM "pipe">]', edited("%1", "&x;")),
    "1: external DTDs and parameter entities are not read": with_dtd('SYSTEM "pipe"'),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_manifest_gets_file_line_and_cause(box, message):
    os.mkfifo(box.directory / "pipe")
    result = generate(box, BROKEN[message])
    assert (result.status, result.stderr) == (1, f"dscope: m.man:{message}\n")
    assert sorted(os.listdir(box.directory)) == ["m.man", "pipe"]


def test_a_failure_leaves_earlier_output_alone(box):
    before = files_from(box, POOL, "deep/out/")
    changed = edited("Acquire", "Take")
    broken_late = changed.replace("</provider>", "</provider><provider/>")
    assert generate(box, broken_late, "deep/out").status == 1
    assert contents(box, "deep/out") == before

    # Only the last file cannot be put in place.
    box.output("mkdir", "deep/out/Acme_Pool-lttng.h")
    assert generate(box, changed, "deep/out", "--lttng").stderr == (
        "dscope: cannot replace deep/out/Acme_Pool-lttng.h: Is a directory\n")
    assert contents(box, "deep/out") == {**before, "Acme_Pool-lttng.h": False}
    assert "Take" in files_from(box, changed, "deep/out")["Acme_Pool.h"]


def test_a_failed_write_leaves_nothing(box):
    result = box.run("env", "--ignore-signal=XFSZ", "prlimit", "--fsize=2000", box.stage.dscope,
                     "gen", box.write("m.man", POOL), "-o", "deep/out")
    assert (result.status, result.stderr) == (
        1, "dscope: cannot write deep/out/Acme_Pool.h: File too large\n")
    assert list(contents(box, ".")) == ["m.man"]


@pytest.mark.parametrize("words, status, message", [
    ("m.man", 2, "gen takes one manifest, and a directory after -o"),
    ("-o out", 2, "gen takes one manifest, and a directory after -o"),
    ("m.man m.man -o out", 2, "gen takes one manifest, and a directory after -o"),
    ("missing.man -o out", 1, "cannot open missing.man: No such file or directory"),
    (". -o out", 1, "cannot read .: Is a directory"),
    ("m.man -o m.man", 1, "cannot write in m.man: Not a directory"),
])
def test_bad_arguments(box, words, status, message):
    box.write("m.man", POOL)
    result = box.dscope("gen", *words.split())
    assert (result.status, result.stderr.splitlines()[0]) == (status, f"dscope: {message}")

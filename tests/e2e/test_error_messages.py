"""What a mistake in a script is told."""

import pytest


def test_form(box):
    result = box.dscope("-xerrtags", "-s", box.write("s.d", 'BEGIN\n{\n\tx = "é"; y = pdi;\n}\n'))
    assert result.stderr == (
        "dscope: failed to compile script s.d: [D_IDENT_UNDEF] line 3: failed to resolve pdi: "
        "Unknown variable name; did you mean 'pid'?\n"
        "s.d:3:15:\n"
        '\tx = "é"; y = pdi;\n'
        "\t             ^\n")


@pytest.mark.parametrize("script, meant", [
    ("BEGIN { trace(timestmap); }", "timestamp"),
    ("BEGIN { total = 1; trace(totl); }", "total"),
    ("BEGIN { self->start = 1; trace(self->strat); }", "self->start"),
    ("BEGIN { self->start = 1; trace(start); }", "self->start"),
    ("BEGIN { this->n = 1; trace(self->n); }", "this->n"),
    ("inline int LIMIT = 1; BEGIN { trace(limit); }", "LIMIT"),
    ("BEGIN { prinft(1); }", "printf"),
    ("BEGIN { @ = quantise(1); }", "quantize"),
    ("uin64_t x;", "uint64_t"),
    ("BEGIN { x = (uin64_t)1; }", "uint64_t"),
    ("BEGIN { x = (sting *)1; }", "string"),
    ("BEGIN { trace(curpsnfo->pr_pid); }", "curpsinfo"),
    ("BEGIN { trace(slef->x); }", "self"),
    ("pid$traget:::entry {}", "$target"),
    ("#pragma D options quiet\n", "option"),
    ("#pragam D option quiet\n", "pragma"),
])
def test_did_you_mean(box, script, meant):
    result = box.dscope("-n", script)
    assert result.status == 1
    assert f"; did you mean '{meant}'?\n" in result.stderr


@pytest.mark.parametrize("script", ["BEGIN { trace(wheelbarrow); }", "BEGIN { x = 1; trace(y); }"])
def test_no_wild_guess(box, script):
    result = box.dscope("-n", script)
    assert result.status == 1
    assert "did you mean" not in result.stderr


@pytest.mark.parametrize("description, reason", [
    ("BEGN", "no probe there is called 'BEGN'; did you mean 'BEGIN'?"),
    ("syscall::raed:entry", "there is no function 'raed'; did you mean 'read'?"),
    ("syscall::read:enrty", "did you mean 'entry'?"),
    ("sycall:::entry", "there is no provider 'sycall'; did you mean 'syscall'?"),
    ("proc:::exec-sucess", "did you mean 'exec-success'?"),
    ("tick-1parsec", "a tick is written"),
    ("vmlinux:vfs_read:entry", "its module is the kernel"),
    ("pid$target:libcc:malloc:entry", "no module 'libcc' is loaded; did you mean 'libc'?"),
    ("pid$target:libplugin::entry", "no module 'libplugin' is loaded; -Z allows"),
    ("pid$target:libc:mallco:entry", "did you mean 'malloc'?"),
    ("pid$target::Py_BytesMian:entry", "did you mean 'Py_BytesMain'?"),
    ("pid$target:libc:malloc:retrun", "did you mean 'return'?"),
    ("pyhton$target:::line", "did you mean 'python'?"),
    ("python:::line", "did you mean 'python$target' or 'python*'?"),
    ("python*:::function-enrty", "did you mean 'function-entry'?"),
    ("python*:libc::line", "no module 'libc' has such probes"),
    ("ruby*:::", "there is no provider 'ruby*'; -Z allows"),
])
def test_why_a_description_matches_nothing(box, description, reason):
    result = box.dscope("-n", description, "-c", "/usr/bin/python3 -c pass")
    assert result.status == 1
    assert reason in result.stderr.partition(" does not match any probes: ")[2]


def test_stripped_module_is_named(box, build):
    box.output("strip", "-o", "bare", build("fib.c", "gcc"))
    assert "bare is stripped" in box.dscope("-n", "pid$target::fib:", "-c", "./bare 1").stderr
    whole = box.dscope("-n", "pid$target::absent:", "-c", f"{build('fib.c', 'gcc')} 1")
    assert "no function 'absent'" in whole.stderr and "stripped" not in whole.stderr


def test_what_never_matched_is_reported_once_at_exit(box):
    script = """python*:::gc-start, ruby*:::, fbt::vfs_read:entry { @ = count(); }
                ruby*::: {}"""
    trace = box.trace(script, ["sh", "-c", "/usr/bin/python3 -c pass"], flags=["-Z"], messages=True)
    assert trace.stderr.splitlines() == [
        "dscope: probe description ruby*::: never matched any probes: "
        "there is no provider 'ruby*'",
        "dscope: probe description fbt::vfs_read:entry never matched any probes: "
        "its provider is the kernel's, and dscope traces only processes"]


def test_script_for_the_kernel_alone_is_refused_even_so(box):
    result = box.dscope("-Z", "-n", "fbt:::entry")
    assert result.status == 1
    assert "kernel" in result.stderr


def test_empty_listing_says_why(box):
    result = box.dscope("-ln", "syscall::wirte:")
    assert (result.status, len(result.stdout.splitlines())) == (0, 1)
    assert "did you mean 'write'?" in result.stderr

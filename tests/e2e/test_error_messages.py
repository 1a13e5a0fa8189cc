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

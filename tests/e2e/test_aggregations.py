"""Aggregations: against a model, while threads fire, and the rules for their arguments."""

import math
import random
import re
from collections import Counter

import pytest

INT64_MIN, INT64_MAX = -2**63, 2**63 - 1
THREADS, COUNT = 4, 300000
FIRINGS = THREADS * COUNT


def literal(value):
    return f"(int64_t){value % 2**64}ULL"


def in_begin(box, statements):
    result = box.dscope("-qs", box.write("begin.d", f"BEGIN {{ {statements} exit(0); }}"))
    assert (result.status, result.stderr) == (0, "")
    return result.stdout


def buckets(text):
    """The labels of a histogram's buckets that are not empty, with their counts."""
    rows = re.findall(r"^ *(.*?) \|[@ ]*(\d+) *$", text, flags=re.M)
    return {label: int(count) for label, count in rows if int(count)}


def linear_label(value, low, high, step):
    top = low + (high - low) // step * step
    if value < low:
        return f"< {low}"
    return f">= {top}" if value >= top else str(value - (value - low) % step)


def log_linear_label(value, factor, low, high, steps):
    size, sign = abs(value), "-" if value < 0 else ""
    if size < factor**low:
        return f"abs() < {factor**low}" if low else "0"
    if size >= factor**(high + 1):
        return f"{'<=' if sign else '>='} {sign}{factor**(high + 1)}"
    end = next(factor**power for power in range(64) if factor**power > size)
    return f"{sign}{max(size - size % max(end // steps, 1), end // factor)}"


@pytest.mark.parametrize("function, constants", [
    ("lquantize", (0, 100, 1)), ("lquantize", (-1000, 1003, 7)), ("lquantize", (0, 65535, 1)),
    ("lquantize", (-2**31, 2**31 - 70000, 65535)), ("llquantize", (10, 0, 6, 20)),
    ("llquantize", (10, 3, 17, 5)), ("llquantize", (2, 0, 61, 4)), ("llquantize", (3, 3, 5, 27)),
    ("llquantize", (10, 0, 4, 1000)), ("llquantize", (16, 1, 1, 1))], ids=str)
def test_buckets_agree_with_a_model(box, function, constants):
    chance = random.Random(4)
    values = [chance.choice([-1, 1]) * chance.getrandbits(chance.randrange(64)) for _ in range(150)]
    edges = constants[:2] if function == "lquantize" else [constants[0]**n for n in range(8)]
    values += [edge + near for edge in edges for near in (-1, 0, 1)] + [INT64_MIN, INT64_MAX, 0]
    label = linear_label if function == "lquantize" else log_linear_label
    rest = ", ".join(map(literal, constants))
    text = in_begin(box, "".join(f"x = {literal(value)}; @ = {function}(x, {rest});"
                                 for value in values))
    assert buckets(text) == Counter(label(value, *constants) for value in values)


def deviation(values):
    count = len(values)
    return math.isqrt((count * sum(value**2 for value in values) - sum(values)**2) // count**2)


def test_deviations_agree_with_a_model(box):
    chance = random.Random(4)
    samples = []
    for _ in range(60):
        centre, bits = chance.randrange(-2**62, 2**62), chance.randrange(1, 61)
        samples.append([centre + chance.getrandbits(bits) for _ in range(chance.randrange(1, 30))])
    text = in_begin(box, "".join(f"@[{key}] = stddev({literal(value)});"
                                 for key, sample in enumerate(samples) for value in sample))
    assert dict(map(int, line.split()) for line in text.splitlines() if line) == {
        key: deviation(sample) for key, sample in enumerate(samples)}


def while_threads_fire(box, build, script, flags=()):
    return box.trace(script, [build("burst.c"), str(COUNT), str(THREADS)], flags=flags)


SHOW = 'printa("%d %@d %@d\\n", @calls, @sums);'


@pytest.mark.parametrize("flags", [[], ["-xaggsize=8k"]], ids=["roomy", "changing banks"])
@pytest.mark.parametrize("clauses", [
    f"tick-1ms, END {{ {SHOW} clear(@calls); clear(@sums); }}",
    f"tick-1ms, END {{ {SHOW} trunc(@calls); trunc(@sums); }}",
    f"tick-1ms, END {{ {SHOW} }} tick-1ms {{ trunc(@calls); }} tick-1ms {{ clear(@sums); }}",
    f"""burst*:::fire /arg0 % 100000 == 0/ {{ {SHOW} }}
        burst*:::fire /arg0 % 100000 == 0/ {{ trunc(@calls); trunc(@sums); }} END {{ {SHOW} }}""",
], ids=["clear", "trunc", "separate clauses", "in the target"])
def test_intervals_lose_and_repeat_nothing(box, build, clauses, flags):
    trace = while_threads_fire(box, build, """
        burst*:::fire { @calls[arg0 / 100 % 300] = count(); @sums[arg0 / 100 % 300] = sum(arg0); }
        """ + clauses, flags)
    calls, sums = Counter(), Counter()
    for key, called, summed in (map(int, line.split()) for line in trace.lines):
        calls[key] += called
        sums[key] += summed
    assert calls == dict.fromkeys(range(300), FIRINGS // 300)
    assert sums.total() == FIRINGS * (FIRINGS + 1) // 2


def test_intervals_of_a_histogram_add_up(box, build):
    trace = while_threads_fire(box, build, """
        burst*:::fire { @ = lquantize(arg0 % 4, 0, 4); }
        tick-1ms, END { printa(@); clear(@); }""")
    counts = sum((Counter(buckets(part)) for part in trace.text.split("value")), Counter())
    assert counts == dict.fromkeys("0123", FIRINGS // 4)


def test_a_deviation_is_never_read_half_updated(box, build):
    """The squares carry into their high word at nearly every firing."""
    trace = while_threads_fire(box, build, """
        burst*:::fire { @same = stddev(4000000000); @keyed[1] = stddev(arg0 * 5000); }
        tick-1ms { printa("%@d\\n", @same); }
        END { printa("%@d\\n", @same); printa("%@d\\n", @keyed); }""")
    assert set(trace.lines[:-1]) == {"0"}
    assert int(trace.lines[-1]) == deviation(range(5000, FIRINGS * 5000 + 1, 5000))


def test_trunc_in_begin_takes_nothing_from_the_command(box, build):
    """The loader's system calls fire before BEGIN's record is consumed."""
    trace = box.trace("""
        BEGIN { @truncated = count(); trunc(@truncated); }
        syscall:::entry { @truncated = count(); @whole = count(); }
        END { printa("%@d %@d\\n", @truncated, @whole); }""", [build("once.c")])
    truncated, whole = map(int, trace.text.split())
    assert truncated == whole > 0


def test_normalize_by_zero_says_so(box):
    result = box.dscope("-qn", "BEGIN { @a = sum(6); x = 0; normalize(@a, x); exit(0); }")
    assert (result.status, result.stdout.split()) == (0, ["6"])
    assert result.stderr == "dscope: cannot normalize @a by 0; it is shown undivided\n"


def test_a_misspelt_name_gets_a_hint(box):
    result = box.dscope("-en", "BEGIN { @calls = count(); clear(@cals); }")
    assert result.status == 1
    assert "did you mean 'calls'?" in result.stderr


@pytest.mark.parametrize("statements, tag", [
    ("@ = lquantize(1, 0)", "PROTO_LEN"),
    ('@ = lquantize("1", 0, 9)', "AGG_SCALAR"),
    ("@ = lquantize(1, pid, 9)", "LQUANT_BASETYPE"),
    ("@ = lquantize(1, 1LL << 31, 9)", "LQUANT_BASEVAL"),
    ("@ = lquantize(1, 0, pid)", "LQUANT_LIMTYPE"),
    ("@ = lquantize(1, 0, 1LL << 31)", "LQUANT_LIMVAL"),
    ("@ = lquantize(1, 9, 9)", "LQUANT_MISMATCH"),
    ("@ = lquantize(1, 0, 9, 0)", "LQUANT_STEPTYPE"),
    ("@ = lquantize(1, 0, 99999, 65536)", "LQUANT_STEPVAL"),
    ("@ = lquantize(1, 0, 9, 10)", "LQUANT_STEPLARGE"),
    ("@ = lquantize(1, 0, 65536)", "LQUANT_STEPSMALL"),
    ("@ = lquantize(1, 0, 9); @ = lquantize(1, 1, 9)", "LQUANT_MATCHBASE"),
    ("@ = lquantize(1, 0, 9); @ = lquantize(1, 0, 8)", "LQUANT_MATCHLIM"),
    ("@ = lquantize(1, 0, 9); @ = lquantize(1, 0, 9, 3)", "LQUANT_MATCHSTEP"),
    ("@[1] = lquantize(1, 0, 40000)", "KEY_TYPE"),
    ("@ = llquantize(1, pid, 0, 3, 10)", "LLQUANT_FACTORTYPE"),
    ("@ = llquantize(1, 1, 0, 3, 10)", "LLQUANT_FACTORVAL"),
    ("@ = llquantize(1, 10, -1, 3, 10)", "LLQUANT_LMAGVAL"),
    ("@ = llquantize(1, 10, 4, 3, 10)", "LLQUANT_HMAGVAL"),
    ("@ = llquantize(1, 10, 0, 18, 10)", "LLQUANT_HMAGVAL"),
    ("@ = llquantize(1, 10, 0, 3, 0)", "LLQUANT_STEPTYPE"),
    ("@ = llquantize(1, 10, 0, 3, 4)", "LLQUANT_STEPVAL"),
    ("@ = llquantize(1, 10, 0, 3, 40)", "LLQUANT_STEPVAL"),
    ("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 4, 0, 3, 2)", "LLQUANT_MATCHFACTOR"),
    ("@ = llquantize(1, 2, 0, 3, 2); @ = llquantize(1, 2, 0, 3, 4)", "LLQUANT_MATCHSTEPS"),
    ("@a[*(struct iovec *)0] = count(); @b[1] = count(); printa(@a, @b)", "PRINTA_AGGPROTO"),
    ("clear(1)", "CLEAR_AGGARG"),
    ("@[1] = count(); trunc(@[1])", "TRUNC_AGGARG"),
    ("denormalize(pid)", "NORMALIZE_AGGARG"),
    ("@ = count(); normalize(@)", "PROTO_LEN"),
    ('@ = count(); trunc(@, "1")', "PROTO_ARG"),
])
def test_refused(box, statements, tag):
    result = box.dscope("-e", "-xerrtags", "-n", f"BEGIN {{ {statements}; }}")
    assert result.status == 1
    assert f"[D_{tag}]" in result.stderr


@pytest.mark.parametrize("strsize, aggsize", [(256, "2m"), (256, "8k"), (24, "2m")])
def test_texts_that_change_at_one_address(box, build, strsize, aggsize):
    script = r"""
        pid$target::pass:entry { @calls[copyinstr(arg0)] = count(); }
        pid$target::pass:entry { @weights[stringof(arg0)] = sum(arg1 + 1); }
        END { printa("[%s] %@d %@d\n", @calls, @weights); }"""
    trace = box.trace(script, [build("texts.c")], messages=True,
                      flags=["-x", f"strsize={strsize}", "-x", f"aggsize={aggsize}"])
    passed = Counter(line[:strsize] for line in trace.stdout.splitlines())
    assert sorted(trace.text.strip().splitlines()) == sorted(
        f"[{text}] {count} {2 * count}" for text, count in passed.items())
    assert trace.stderr.count("invalid address") == 2

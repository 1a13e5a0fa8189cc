"""The order of a table's rows, against a model, in tables large enough for every way of sorting."""

import random

import pytest

ROWS = 400
# Equal up to, at and past the ends of the steps in which texts are compared.
TEXTS = ["", *("commonsprefixes_of_keys"[:length] + end
               for length in (0, 6, 7, 8, 13, 14, 15, 23) for end in ("", "a", "z"))]
# Values and weights. Adding 1 to the large ones makes a difference that a double does not show.
WEIGHTS = [(0, 1), (0, 2), (1, 1), (-4, 3), (2**62, 1), (2**62, 2), (-2**62, 1)]


def make_rows():
    chance = random.Random(1)
    numbers = [0, 1, -1, 256, 2**40, *(chance.getrandbits(63) for _ in range(20))]
    keys = {(chance.choice(TEXTS), chance.choice(numbers)) for _ in range(ROWS)}
    rows = [(*key, chance.choice([-2**40, -1, 0, 300]), chance.randrange(3),
             chance.choice(WEIGHTS)) for key in sorted(keys)]
    chance.shuffle(rows)
    return rows


def printed_keys(box, statements, *options):
    script = box.write("sort.d", f"BEGIN {{ {statements} exit(0); }}")
    result = box.dscope("-qs", script, *(f"-x{option}" for option in options))
    assert (result.status, result.stderr) == (0, "")
    lines = [line.split("=") for line in result.stdout.splitlines() if line.startswith("key=")]
    return [(line[1], int(line[2])) for line in lines]


def key_of(row):
    return f'["{row[0]}", (int64_t){row[1]}LL]'


def by_keys(row):
    return row[0], row[1] % 2**64


@pytest.mark.parametrize("options, order", [
    ((), lambda row: (row[2], row[3], by_keys(row))),
    (("aggsortpos=1",), lambda row: (row[3], row[2], by_keys(row))),
    (("aggsortkey",), by_keys),
    (("aggsortkey", "aggsortkeypos=1", "aggsortrev"), lambda row: by_keys(row)[::-1]),
], ids=["values", "second column", "keys", "second key, reversed"])
def test_joined_rows_are_in_order(box, options, order):
    rows = make_rows()
    # A row that one aggregation lacks counts as 0 there.
    updates = "".join((f"@a{key_of(row)} = sum({row[2]}LL);" if row[2] else "") +
                      f"@b{key_of(row)} = sum({row[3]});" for row in rows)
    found = printed_keys(box, updates + 'printa("key=%s=%d=%@d=%@d\\n", @a, @b);', *options)
    assert found == [row[:2] for row in sorted(rows, key=order, reverse="aggsortrev" in options)]


def test_histograms_are_in_the_order_of_their_exact_sums(box):
    rows = make_rows()
    updates = "".join(f"@{key_of(row)} = quantize({row[4][0]}LL, {row[4][1]});"
                      f"@{key_of(row)} = quantize(1, {row[3]});" for row in rows)

    def order(row):
        value, weight = row[4]
        return value * weight + row[3], 0 if value else weight, by_keys(row)

    found = printed_keys(box, updates + 'printa("key=%s=%d\\n", @);')
    assert found == [row[:2] for row in sorted(rows, key=order)]

"""Seeded comparisons with independent implementations, and of docshell's ways to one answer with each other."""

import decimal
import json
import math
import random
import zoneinfo
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

import pytest

WIDE = decimal.Context(prec=200)
SHOWN = decimal.Context(prec=15, rounding=decimal.ROUND_HALF_UP)


def numbers(seed, count):
    rng = random.Random(seed)

    def one():
        digits = rng.randrange(1, 10 ** rng.choice([1, 2, 4, 9, 15, 18]))
        return Decimal(rng.choice([digits, -digits])).scaleb(-rng.choice([0, 0, 1, 2, 6, 17]))

    return [(one(), one()) for _ in range(count)]


def results(store, pairs, statement):
    store.write("t.jsonl", "".join(f'{{"a":{a:f},"b":{b:f}}}\n' for a, b in pairs))
    return json.loads(store.do(statement)[0], parse_float=Decimal, parse_int=Decimal)


def as_product(exact):
    """The manual's rule for `*`, `/` and `avg`."""
    digits = len(exact.normalize(WIDE).as_tuple().digits)
    is_whole = exact == exact.to_integral_value() and exact.adjusted() < 38
    if is_whole or digits <= 20:
        return exact
    keeps_places = 14 <= exact.adjusted() < 27
    return exact.quantize(Decimal("0.1"), decimal.ROUND_HALF_UP, WIDE) if keeps_places else SHOWN.plus(exact)


@pytest.mark.parametrize(
    ("expression", "model"),
    [
        ("a + b", WIDE.add),
        ("a - b", WIDE.subtract),
        ("a % b", WIDE.remainder),
        ("a * b", lambda a, b: as_product(WIDE.multiply(a, b))),
        ("a / b", lambda a, b: as_product(WIDE.divide(a, b))),
        ("floor(a / b)", lambda a, b: math.floor(Fraction(a) / Fraction(b))),
        ("ceil(a / b)", lambda a, b: math.ceil(Fraction(a) / Fraction(b))),
        ("round(a, 2)", lambda a, b: a.quantize(Decimal("0.01"), decimal.ROUND_HALF_UP, WIDE)),
    ],
)
def test_arithmetic_agrees_with_python(store, expression, model):
    pairs = numbers(expression, 4000)
    for pair, result in zip(pairs, results(store, pairs, f"t get {expression}"), strict=True):
        assert result == model(*pair), pair


def test_a_sum_is_exact_on_any_number_of_cores(store):
    pairs = [(a.scaleb(-3) if a.as_tuple().exponent > -9 else a, b) for a, b in numbers(1, 40_000)]
    with decimal.localcontext(WIDE):
        total = sum(a for a, _ in pairs)
        assert results(store, pairs, "[(t sum a), (t avg a)]") == [total, as_product(total / len(pairs))]


@pytest.mark.parametrize("zone", ["Europe/Dublin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kolkata"])
def test_zones_agree_with_python(store, zone):
    rng = random.Random(zone)
    times = [rng.randrange(0, 4_000_000_000) for _ in range(2000)]
    store.write("t.json", times)
    pattern = "%Y-%m-%d %H:%M %z %Z"
    expected = [datetime.fromtimestamp(time, zoneinfo.ZoneInfo(zone)).strftime(pattern) for time in times]
    assert store.value(f't get format(date(this, "unix"), "{pattern}", "{zone}")') == expected


UUID = "0a1b2c3d-0000-4000-8000-00000000000f"
KEYS = [1, 1.0, "1", "1.0", "01", 10, "1e1", True, None, "é", "e\u0301", UUID, UUID.upper(), [1, 2], {"a": 1}]
KEYS += ["2024-01-02", "2024-01-02T01:00:00+01:00", "2024-01-02T00:00:01Z", {"$date": "2024-01-02T00:00:00Z"}]
KEYS += [{"$numberLong": "1"}, {"$numberDecimal": "10.0"}, {"$uuid": UUID}, {"$oid": "a" * 24}, "a" * 24]


@pytest.mark.parametrize("seed", range(3))
def test_an_index_changes_no_answer(store, seed):
    rng = random.Random(seed)
    store.write("t.json", [{"n": n, "k": rng.choice(KEYS)} for n in range(200)])
    store.write("probes.json", [{"k": key} for key in KEYS])
    tests = [f"k == {key}" for key in map(json.dumps, KEYS)] + [f"k in [{json.dumps(key)}, 2]" for key in KEYS]

    def answers(wrap):
        return store.do("\n".join(f"t where {wrap(test)} get n" for test in tests))[0]

    # Inside `if`, a test is out of an index's reach.
    scanned = answers(lambda test: f"if({test}, true, false)")
    assert answers(str) == scanned, "with an index in memory"
    store.do("index t.k")
    assert answers(str) == scanned, "with a stored index"
    hashed = store.do("probes get (@t where k == ^.k get n)")[0]
    assert hashed == store.do("probes get (@t where if(k == ^.k, true, false) get n)")[0]

"""A write touches what it names, and reports what it did: random statements leave each format as they leave JSON."""

import json
import random
import re

import pytest
from formats import DIALECTS, WITHOUT_NULL, round_trip_endings

WORDS = ["oak", "a,b", "a;b", 'say "hi"', "two\nlines", "=1", "# x", "Total", "é", "12E3"]


def statement(rng, rows, key):
    """Each keeps the first row, and so the types of the columns."""

    def row(key):
        return {
            "id": key,
            "word": rng.choice(WORDS),
            "n": rng.choice([None, 2, 2.25, -7]),
            "ok": rng.choice([True, False]),
        }

    some = rng.choice(rows)["id"]
    where = "where id > 1 " + rng.choice(
        ["", f"where id == {some}", "where ok", "where n > 0", "last", "sort word limit 2"]
    )
    return rng.choice(
        [
            f"t insert {json.dumps([row(key), row(key + 1)])}",
            f"t insert {json.dumps(row(key))}",
            f"t upsert {json.dumps([row(max(some, 2)), row(key)])}",
            f"t {where} update word = {json.dumps(rng.choice(WORDS))}",
            f"t {where} update n += {rng.choice([0, 1, 0.5])}, ok = not ok",
            f"t {where} update n = {rng.choice(['null', '2', 'n'])}",
            f"t {where} update id = id + {key * 10}" if len(rows) < 9 else f"t {where} delete",
            f"t {where} limit 2 delete",
            "t replace (t sort id == 1 desc, word)",
        ]
    )


def reported(summary):
    counts = re.search(
        r"(\d+) inserted, (\d+) updated|(\d+) new, (\d+) removed|(?:inserted|updated|deleted) (\d+)", summary
    )
    return sum(int(count or 0) for count in counts.groups())


@pytest.mark.parametrize("layout", round_trip_endings() + list(DIALECTS))
def test_random_writes_agree_with_json(store, request, layout):
    rng = random.Random(f"{request.config.getoption('seed')} {layout}")
    ending, start, options = DIALECTS.get(layout, (layout, None, ""))
    rows = [{"id": 1, "word": "first", "n": 1.5, "ok": True}]
    store.write("plain.json", rows)
    store.write(f"other.{ending}", start) if start else store.do(f'plain export "other.{ending}"')
    first = store.read(f"other.{ending}")
    for step in range(25):
        text = statement(rng, rows, max(row["id"] for row in rows) + 1)
        if ending in WITHOUT_NULL:
            text = text.replace("null", "0")
        wanted, summary = store.do(f'load "plain.json" as t; {text}; t')
        out, err = store.do(f'load "other.{ending}" as t {options}; {text}; t')
        old, rows = rows, json.loads(wanted)
        assert json.loads(out) == rows, (step, text, store.read(f"other.{ending}"))
        differing = max(sum(row not in old for row in rows), sum(row not in rows for row in old))
        assert reported(err) == reported(summary) == differing, (text, err)
    for _ in range(store.value("changes count")):
        store.do("undo")
    assert store.read(f"other.{ending}") == first

"""What is written reads back, or else gives a warning as it is written. `--seed N` gives other data."""

import csv
import io
import json
import random
from decimal import Decimal

import pytest
from formats import AWKWARD_NAMES, AWKWARD_NUMBERS, AWKWARD_TEXTS, DIALECTS, WITHOUT_NULL, round_trip_endings


def parsed(text):
    return json.loads(text, parse_float=Decimal)


def spelled(rows):
    """Rows whose values are JSON texts already, so that numbers keep their spelling."""
    return "[" + ",".join("{" + ",".join(f"{json.dumps(k)}:{v}" for k, v in row.items()) + "}" for row in rows) + "]"


def storable(text):
    return text.replace(":null", ":0")


def typed(rows):
    return [[(name, type(value) is bool, value) for name, value in row.items()] for row in rows]


def column(rng):
    """The values that one column draws from."""
    texts = [json.dumps(text) for text in rng.sample(AWKWARD_TEXTS, rng.randint(1, 3))]
    return rng.choice([texts, texts, AWKWARD_NUMBERS, ["true", "false"]]) + ["null"] * rng.randint(0, 1)


def table(rng, has_key):
    columns = {name: column(rng) for name in rng.sample(AWKWARD_NAMES, rng.randint(1, 3))}
    rows = [{name: rng.choice(values) for name, values in columns.items()} for _ in range(rng.randint(1, 4))]
    return [{"id": n} | row for n, row in enumerate(rows)] if has_key else rows


@pytest.mark.parametrize("ending", round_trip_endings() + ["csv.gz", "tsv.zst"])
@pytest.mark.parametrize("has_key", [True, False])
def test_an_export_reads_back(store, request, ending, has_key):
    rng = random.Random(f"{request.config.getoption('seed')} {ending} {has_key}")
    rounds, warned = 150 if ending in ("csv", "tsv") else 10, 0
    for n in range(rounds):
        text = spelled(table(rng, has_key))
        if ending in WITHOUT_NULL:
            text = storable(text)
        store.write("t.json", text)
        out, err = store.run("-q", "-e", f't export "{n}.{ending}"', "-e", f'from "{n}.{ending}"', status=None)
        if "warning" in err and f"{n}.{ending}" in err:
            assert "read back" in err or "a row of nulls" in err or "another header" in err, (text, err)
            warned += 1
        else:
            assert out, (text, err)
            assert typed(parsed(out)) == typed(parsed(text)), (text, store.read(f"{n}.{ending}"), err)
    # A warning is for what the format cannot say, which with a column of plain numbers is very little.
    assert warned <= rounds // (20 if has_key else 2)


@pytest.mark.parametrize("output, separator", [("csv", ","), ("tsv", "\t")])
def test_other_programs_read_the_output(store, output, separator):
    store.write("t.json", [{"text": text, "n": 1} for text in AWKWARD_TEXTS])
    out, _ = store.do("t", "-o", output, "--csv-verbatim")
    assert [row[0] for row in csv.reader(io.StringIO(out, newline=""), delimiter=separator)][1:] == AWKWARD_TEXTS


@pytest.mark.parametrize("output", ["json", "jsonl", "csv", "tsv"])
def test_the_output_reads_back_through_a_pipe(store, output):
    rows = [{"id": n, "text": text} for n, text in enumerate(AWKWARD_TEXTS)]
    store.write("t.json", rows)
    out, _ = store.run("--input-format", output, "-e", "input", stdin=store.do("t", "-o", output)[0])
    assert json.loads(out) == rows


@pytest.mark.parametrize("layout", round_trip_endings() + list(DIALECTS))
def test_what_is_stored_reads_back(store, request, layout):
    rng = random.Random(f"{request.config.getoption('seed')} {layout}")
    ending, start, options = DIALECTS.get(layout, (layout, None, ""))
    rows, load = [{"id": 1, "word": '"first"', "n": "1.5", "ok": "true"}], f'load "t.{ending}" {options}; '
    store.write(f"t.{ending}", start) if start else store.do(f'{spelled(rows)} export "t.{ending}"')
    for text in rng.sample(AWKWARD_TEXTS, len(AWKWARD_TEXTS) if ending in ("csv", "tsv") else 10):
        values = {
            "word": json.dumps(text),
            "n": rng.choice([*AWKWARD_NUMBERS, "null"]),
            "ok": rng.choice(["false", "null"]),
        }
        if ending in WITHOUT_NULL:
            values = {name: "1" if value == "null" else value for name, value in values.items()}
        if len(rows) == 1 or rng.random() < 0.4:
            rows.append({"id": len(rows) + 1} | values)
            statement = "t insert $new"
        else:
            rng.choice(rows[1:]).update(values)
            statement = "t upsert $new"
        out, err = store.do(
            load + statement + "; t", "-q", "--argjson", "new", spelled(rows[-1:] if "insert" in statement else rows)
        )
        assert (typed(parsed(out)), err) == (typed(parsed(spelled(rows))), ""), (values, store.read(f"t.{ending}"))


@pytest.mark.parametrize(
    "texts", [["10001", "20002"], ["true", "false"], ["1,234.50", "2,000.00"], ["$9", ""], ["1", "NA"]]
)
@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_a_column_of_text_that_looks_like_values_stays_text(store, texts, ending):
    rows = [{"id": n, "code": text} for n, text in enumerate(texts)]
    store.write("t.json", rows)
    assert store.value(f't export "u.{ending}"; from "u.{ending}"') == rows
    if texts[0] in ("10001", "true"):
        store.write(f"v.{ending}", "")
        assert store.value(f'load "v.{ending}"; v insert t; v') == rows


def test_amounts_leave_as_they_print(store):
    store.write("t.csv", 'id,price,net,at\n1,$9.50,"1,234.50",9:05\n2,($1.00),+7.25,10:00\n')
    printed = [
        {"id": 1, "price": "$9.50", "net": 1234.5, "at": "9:05"},
        {"id": 2, "price": "($1.00)", "net": 7.25, "at": "10:00"},
    ]
    store.do(
        't export "a.json"; t export "b.tsv"; c seed t; t export "d.sqlite";'
        "e seed (t select doc: this, all: [price] get doc)"
    )
    for source in [
        "t",
        "a",
        "b",
        "c",
        'from "d.sqlite" at t',
        "e",
        "t group id get items[0]",
        "t get fromjson(tojson(this))",
    ]:
        assert store.value(source) == printed, source

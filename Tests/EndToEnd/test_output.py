"""The output formats and `export`."""

import csv
import io
import json
import os
import unicodedata

import pytest

ROWS = '[{"b": 1.10, "o": {"x": "é"}}, {"a": [1, "x"], "b": null}]'


@pytest.mark.parametrize(
    "form, value, text",
    [
        ("json", '{"b": 1.10, "a": [[], {}]}', '{\n  "b": 1.10,\n  "a": [\n    [],\n    {}\n  ]\n}\n'),
        ("json", "1; []", "1\n[]\n"),
        ("jsonl", ROWS, '{"b":1.10,"o":{"x":"é"}}\n{"a":[1,"x"],"b":null}\n'),
        ("jsonl", '[]; "a"; null', '"a"\nnull\n'),
        ("raw", r'["a\"b", ["c"], null]', 'a"b\n["c"]\nnull\n'),
        ("csv", ROWS, 'b,o.x,a\r\n1.10,é,\r\n,,"[1,""x""]"\r\n'),
        ("csv", "[1, null]", 'value\r\n1\r\n""\r\n'),
        ("tsv", r'[{a: "x\ty\nz\\", b: 1}]', '"a"\tb\n"x\ty\nz\\"\t1\n'),
        ("markdown", r'[{a: "x|y\nz", n: 1}]', "| a | n |\n| --- | ---: |\n| x\\|y<br>z | 1 |\n"),
    ],
)
def test_format(store, form, value, text):
    assert store.do(value, "-o", form) == (text, "")


def cells(store, values, *options):
    store.write("t.json", [{"cell": value} for value in values])
    out, _ = store.do("t", "-o", "csv", *options)
    return [row["cell"] for row in csv.DictReader(io.StringIO(out, newline=""))]


def test_a_csv_reader_gets_the_text_back(store):
    values = ["a,b", 'say "hi"', "two\r\nlines", " padded ", "", "日本語", "-5"]
    assert cells(store, values) == values


def test_formulas_stay_text(store):
    values = ["=1+1", "+a", "-a", "@a", "\ta", "\ra"]
    assert cells(store, values) == ["'" + value for value in values]
    assert cells(store, values, "--csv-verbatim") == values


def test_csv_columns_have_different_names(store):
    header = next(csv.reader(io.StringIO(store.do('[{o: {a: 1}, "o.a": 2}]', "-o", "csv")[0])))
    assert len(set(header)) == 2


@pytest.mark.parametrize("form", ["table", "markdown"])
def test_control_characters_are_escaped(store, form):
    store.write("t.json", [{"\x1b[2J": "\x07\x9b\u202e"}])
    out, _ = store.do("t", "-o", form)
    assert not set(out) & set("\x1b\x07\x9b\u202e")


def test_table_columns_line_up(store):
    def width(text):
        return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) == "W" else 1 for c in text)

    store.write("t.json", [{"name": name, "mark": "#"} for name in ["plain", "日本語", "e\u0301", "😀"]])
    rows = store.do("t", "-o", "table")[0].splitlines()[2:]
    assert len(rows) == 4 and len({width(row.split("#")[0]) for row in rows}) == 1


@pytest.mark.parametrize("suffix, form", [("json", "json"), ("ndjson", "jsonl"), ("csv", "csv"), ("md", "markdown")])
def test_export_writes_the_format_of_its_extension(store, suffix, form):
    store.do(f'{ROWS} export "out.{suffix}"')
    assert store.snapshot() == {f"out.{suffix}": store.do(ROWS, "-o", form)[0].encode()}


def test_export_guards_existing_files(store):
    store.write("t.json", [{"a": 1}])
    store.write("out.json", "[]")
    assert "overwrite" in store.refuse('t export "out.json"')
    assert "read as a collection" in store.refuse('t export "t.json" overwrite')
    assert "`b`" in store.refuse('t select b export "out.json" overwrite')
    assert ".csv" in store.refuse('t export "out.xyz"')
    store.do('t export "out.json" overwrite')
    assert store.load("out.json") == [{"a": 1}]


def test_a_closed_pipe_ends_the_run_quietly(store):
    path = store.write("t.json", json.dumps(list(range(200_000))))
    before = path.read_bytes()
    with store.start("-e", "t; t delete all") as shell:
        shell.stdout.read(1)
        shell.stdout.close()
        assert shell.stderr.read() == b""
    assert path.read_bytes() == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_an_error(store):
    with open("/dev/full", "wb") as full:
        shell = store.start("-e", "1", stdout=full)
        assert b"no space left" in shell.communicate(timeout=60)[1] and shell.returncode == 1


def test_an_empty_result_keeps_the_header_that_select_names(store):
    store.write("t.json", [{"a": 1, "b": 2}])
    assert store.do("t where a > 1 select b, c: a sort b", "-o", "csv")[0] == "b,c\r\n"
    assert store.do("t where a > 1 select b get b", "-o", "csv")[0] == ""


def test_a_warning_reaches_a_reader_that_leaves_early(store):
    store.write("t.json", [{"delay": n} for n in range(60_000)])
    with store.start("-e", "t where not dealy > 0") as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"did you mean `delay`" in process.stderr.read()

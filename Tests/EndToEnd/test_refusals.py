"""A file that cannot be read is refused with its place and the cause."""

import gzip

import pytest


@pytest.mark.parametrize(
    "content, place, cause",
    [
        ('[{"a":1},\n{"a":', "2:6", "cut off: the `{` opened at line 2, column 1"),
        ('[{"a":"x]', "1:10", "the string opened at line 1, column 7"),
        ('{"a":[1,2}', "1:10", "the `[` opened at line 1, column 6"),
        ("[1 /* x", "1:8", "comment"),
        ("[{'a':1}]", "1:3", "single quotes"),
        ('[{"é":“x”}]', "1:7", "curly quotes"),
        ("[{a:1}]", "1:3", "unquoted"),
        ('[{"a":1}\r\n{"a":2}]', "2:1", "comma is missing"),
        (b'[{"a":"caf\xe9"}]', "1:11", "not UTF-8"),
        ("<!DOCTYPE html><html>", "1:1", "HTML"),
        ("id,name\n1,Rex\n", "1:1", "CSV"),
        (gzip.compress(b"[]", mtime=0), "1:1", "compressed"),
        (bytes(16), "1:1", "binary"),
        ("[\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> other\n]", "2:1", "conflict"),
        ("[1]\n[2]\n", "2:1", ".jsonl"),
        ("[True]", "1:2", "write `true`"),
        ("[007]", "1:3", "zero"),
        (r'["C:\Users"]', "1:5", "backslash"),
        ("[1]".encode("utf-32"), "1:1", "UTF-32"),
        ("[1]".encode("utf-16")[:-1], "1:3", "cut off"),
        ("```json\n[1]\n```", "1:1", "Markdown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_the_cause(store, content, place, cause):
    store.write("t.json", content)
    err = store.refuse("t count")
    assert err.startswith(f"t.json:{place}: error: ") and cause in err


@pytest.mark.parametrize("statement", ["t first delete", "t insert {}", "t limit 1 update a = 1", 't export "u.json"'])
def test_a_write_checks_the_whole_file(store, statement):
    store.write("t.json", "[" + '{"a": 0},\n' * 100_000 + '{"a"')
    assert store.refuse(statement).startswith("t.json:100001:")


def test_a_write_checks_the_other_members_too(store):
    store.write("db.json", '{"a": [1], "b": [1,,]}')
    assert store.refuse("a insert 2").startswith("db.json:1:20:")


def test_a_long_line_is_clipped(store):
    store.write("t.json", "[" + "1," * 1_000_000 + "oops" + ",1" * 1000 + "]")
    err = store.refuse("t count")
    _, line, caret, *_ = err.splitlines()
    assert err.startswith("t.json:1:2000002:") and len(err) < 500
    assert line[caret.index("^") :].startswith("oops")


def test_an_excerpt_shows_no_control_characters(store):
    store.write("t.json", '["\x1b[31m"]')
    assert "\x1b" not in store.refuse("t")


def test_a_folder_and_a_missing_collection(store):
    store.write("pets.json/note.txt", "")
    store.write("toys.json", [])
    assert "is a folder" in store.refuse("pets")
    assert "toys" in store.refuse("tosy")

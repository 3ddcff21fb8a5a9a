"""Files as people save them, and how a name finds its collection."""

import json

import pytest

PETS = [{"id": 1, "name": "Zoë 😀"}, {"id": 2, "name": None}]
CLEAN = json.dumps(PETS, indent=2, ensure_ascii=False)
LINES = [json.dumps(pet) for pet in PETS]
LENIENT = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "trailing commas": CLEAN.replace("\n  }", ",\n  }").replace("\n]", ",\n]"),
    "comments": "// pets\n" + CLEAN.replace(":", "/* [ */:").replace("1,", '1, // "one') + "/**/",
    "NaN": CLEAN.replace("null", "NaN"),
    "infinity": CLEAN.replace("null", "-Infinity"),
    "concatenated": "".join(LINES),
}
STANDARD = {
    "CRLF and tabs": CLEAN.replace("\n", "\r\n").replace("  ", "\t"),
    "escapes": json.dumps(PETS).replace('"name"', r'"n\u0061me"'),
    "duplicate members": CLEAN.replace('"id": 2', '"id": 7, "id": 2'),
    "member": json.dumps({"count": 2, "t": PETS}),
    "keyed": json.dumps({pet["id"]: pet for pet in PETS}),
}


@pytest.mark.parametrize("name", LENIENT | STANDARD)
def test_a_file_reads_like_a_clean_one(store, name):
    store.write("t.json", (LENIENT | STANDARD)[name])
    assert store.value("t where id < 3 select id, name") == PETS
    if name in STANDARD:
        assert store.value("t", "--strict") == PETS
    else:
        assert store.refuse("t", "--strict").startswith("t.json:")


@pytest.mark.parametrize("name", ["t.jsonl", "t.ndjson"])
def test_lines(store, name):
    store.write(name, "\r\n\r\n".join([*LINES, "[1]"]))
    assert store.value("t") == [*PETS, [1]]


@pytest.mark.parametrize("content", ["1 2\n", "{\n}\n"])
def test_strict_lines_hold_one_value_each(store, content):
    store.write("t.jsonl", content)
    assert store.refuse("t", "--strict").startswith("t.jsonl:")


@pytest.mark.parametrize("content", ["", " \r\n", "\ufeff", "// nothing yet", "[]", "{}"])
def test_an_empty_collection(store, content):
    store.write("t.json", content)
    assert store.value("t count") == 0
    assert store.value("t insert {id: 1}; t") == [{"id": 1}]


def test_an_unpaired_surrogate_is_a_replacement_character(store):
    store.write("t.json", r'["a\ud800", "\udc00\ud83d\ude00"]')
    assert store.value("t") == ["a\ufffd", "\ufffd😀"]


def test_numbers_of_any_size_keep_their_spelling(store):
    numbers = ["1.10", "-0", "1E+400", "123456789012345678901234567890", "0.1000000000000000000001"]
    store.write("t.json", f"[{', '.join(numbers)}]")
    assert store.do("t", "-o", "jsonl")[0].split() == numbers


def test_names_are_looked_up_in_order(store):
    store.write("db.json", {"my_list": ["member"]})
    assert store.value("my_list") == ["member"]
    store.write("my-list.jsonl", '"lines"')
    assert store.value("my_list") == ["lines"]
    store.write("my-list.json", ["file"])
    assert store.value("my_list") == ["file"]
    store.write("other.json", ["loaded"])
    assert store.value('load "other.json" as my_list; my_list') == ["loaded"]


def test_load_options(store):
    store.write("données brutes/a b.json", {"rows": [1], "deep": {"map": {"x": {"n": 2}}}})
    path = '"données brutes/a b.json"'
    assert store.value(f"load {path}; [rows, `a b`.rows]") == [[1], [1]]
    assert store.value(f"load {path} keyed as m at deep.map; m") == [{"n": 2}]
    assert store.value(f"from {path} at rows") == [1]


@pytest.mark.parametrize(
    "line", ["t delete all", "print 1", 'load "../t.json"', 'load "t" + ".json"', 'define t.x = env("HOME")']
)
def test_the_start_file_only_declares(store, line):
    store.write("t.json", PETS)
    store.write("store.dsh", line)
    assert store.refuse("t count").startswith("store.dsh:1:")

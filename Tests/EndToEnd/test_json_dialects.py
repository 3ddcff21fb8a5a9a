"""JSON5, text sequences, and JSON under other endings."""

import pytest

SETTINGS = """// settings
{
  name: 'It\\'s "on"', 'long': 'one \\
two', $size: 0xFF, half: .5, whole: +5., far: -Infinity,
  escapes: '\\x41\\v\\0\\q', ünï\\u0063: [1, 2,],\u00a0
}
"""


def test_all_of_json5(store):
    store.write("t.json5", SETTINGS)
    assert store.value("t") == {
        "name": 'It\'s "on"',
        "long": "one two",
        "$size": 255,
        "half": 0.5,
        "whole": 5,
        "far": None,
        "escapes": "A\v\0q",
        "ünïc": [1, 2],
    }


def test_an_edit_keeps_the_spelling_of_all_else(store):
    store.write("t.json5", SETTINGS)
    store.do("t update name = 'off', `ünïc` += [3]")
    assert store.read("t.json5").decode() == SETTINGS.replace('It\\\'s "on"', "off").replace("2,]", "2, 3,]")


def test_an_edit_between_tokens_that_touch(store):
    store.write("t.json5", "[{id:1,n:1}]")
    store.do("t update n = 2")
    assert store.read("t.json5") == b"[{id:1,n:2}]"


def test_a_renamed_member_keeps_its_spelling(store):
    store.write("t.json5", "{a_b: 0xFF, c_d: .5}")
    store.do("t rename all to camelCase")
    assert store.read("t.json5") == b"{aB: 0xFF, cD: .5}"


def test_values_in_a_row_may_not_come_to_start_with_a_list(store):
    store.write("t.json", "{}\n[1]\n[2]\n")
    assert "would start with a list" in store.refuse("t first delete")


def test_new_parts_follow_the_files_habits(store):
    store.write("t.json5", "[\n  {id: 2, s: 'b', n: 0x10},\n  {id: 1, s: 'a', n: .5},\n]\n")
    store.do('t replace t sort id; t insert {s: "c", `a b`: 1}')
    assert store.read("t.json5") == (
        b"[\n  {id: 1, s: 'a', n: .5},\n  {id: 2, s: 'b', n: 0x10},\n  {id: 3, s: 'c', 'a b': 1},\n]\n"
    )


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ("{a: 1,\n b: 010}", "2:5: error: `010` is not a number"),
        ("{a-b: 1}", "1:3: error: expected a colon"),
        ("[1 2]", "1:4: error: expected a comma"),
        ("1 2", "1:3: error: unexpected `2` after the value"),
        ("[,]", "1:2: error: expected a value"),
        ("{a: 'x\n'}", "1:5: error: this string is not closed"),
        ("{a: [1}", "1:7: error: expected a comma"),
        ("{a: '\\1'}", "1:6: error: `\\1` does not start a valid escape"),
        ("[" * 2000, "1:1001: error: the value would be nested"),
        ("{a: 1", "1:1: error: the file is cut off"),
    ],
)
def test_faults_have_their_place(store, content, error):
    store.write("t.json5", content)
    assert store.refuse("t").startswith("t.json5:" + error)


@pytest.mark.parametrize("ending", ["jsonc", "geojson", "har", "xcstrings"])
def test_other_endings(store, ending):
    store.write("t." + ending, '{"features": [1]} // note')
    store.do("t.features insert 2")
    assert store.read("t." + ending) == b'{"features": [1, 2]} // note'


def test_record_separators(store):
    store.write("t.json", '\x1e{"id":1}\n')
    store.do("t insert {}; t insert {}; t where id < 3 delete; t insert {}")
    assert store.read("t.json") == b'\x1e{"id":3}\n\x1e{"id":4}\n'
    assert store.run("-e", "input sum id", stdin=store.read("t.json"))[0] == "7\n"
    store.refuse("t", "--strict")

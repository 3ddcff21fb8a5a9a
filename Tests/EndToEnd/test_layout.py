"""Only the bytes that must change, change."""

import pytest

FILES = {
    "indented": ('[\n  {\n    "id": 1\n  }\n]\n', '[\n  {\n    "id": 1\n  },\n  {\n    "id": 2\n  }\n]\n'),
    "tabs and CRLF": (
        '[\r\n\t{\r\n\t\t"id": 1\r\n\t}\r\n]',
        '[\r\n\t{\r\n\t\t"id": 1\r\n\t},\r\n\t{\r\n\t\t"id": 2\r\n\t}\r\n]',
    ),
    "tabs among spaces": ('[\n  {\n    "id": 1\n\t}\n]', '[\n  {\n    "id": 1\n\t},\n  {\n    "id": 2\n  }\n]'),
    "Xcode": ('[\n  {\n    "id" : 1\n  }\n]', '[\n  {\n    "id" : 1\n  },\n  {\n    "id" : 2\n  }\n]'),
    "compact": ('[{"id":1}]', '[{"id":1},{"id":2}]'),
    "Python": ('[{"id": 1}]', '[{"id": 1}, {"id": 2}]'),
    "a row a line": ('[\n  { "id": 1 }\n]\n', '[\n  { "id": 1 },\n  { "id": 2 }\n]\n'),
    "trailing comma": ('[\n  {"id": 1},\n]\n', '[\n  {"id": 1},\n  {"id": 2},\n]\n'),
    "comment": ('[\n  {"id": 1} // one\n]\n', '[\n  {"id": 1}, // one\n  {"id": 2}\n]\n'),
    "empty list": ("[]\r\n", '[\r\n  {\r\n    "id": 2\r\n  }\r\n]\r\n'),
    "byte-order mark": ('\ufeff[{"id":1}]', '\ufeff[{"id":1},{"id":2}]'),
    "member": ('{"n": 1.0, "t": [{"id": 1}]}', '{"n": 1.0, "t": [{"id": 1}, {"id": 2}]}'),
    "keyed": ('{\n  "1": {"id": 1}\n}\n', '{\n  "1": {"id": 1},\n  "2": {"id": 2}\n}\n'),
    "compact keyed": ('{"1":{"id":1}}', '{"1":{"id":1},"2":{"id":2}}'),
    "concatenated": ('{"id":0}\n{"id":1}\n', '{"id":0}\n{"id":1}\n{"id":2}\n'),
    "lines": ('{"id": 1}\r\n', '{"id": 1}\r\n{"id": 2}\r\n'),
    "lines, unended": ('{"id":1}', '{"id":1}\n{"id":2}'),
    "lines, blank": ("\n\t", '\n{"id":2}\n\t'),
    "lines, none": ("", '{"id":2}\n'),
}


@pytest.mark.parametrize("name", FILES)
def test_an_insert_looks_like_its_neighbours_and_its_delete_leaves_no_trace(store, name):
    before, after = FILES[name]
    path = store.write("t.jsonl" if name.startswith("lines") else "t.json", before)
    store.do("t insert {id: 2}")
    assert path.read_bytes().decode() == after
    store.do("t where id == 2 delete")
    assert path.read_bytes().decode() == before


@pytest.mark.parametrize(
    "before, statement, after",
    [
        (
            r'[{"a":1.50,"b":"\u00e9\/\ud800","c":NaN,"d":1E+400,"n":1}]',
            "update n = 2",
            r'[{"a":1.50,"b":"\u00e9\/\ud800","c":NaN,"d":1E+400,"n":2}]',
        ),
        ('[{"a": /* x */ 1 /* y */}]', "update a = 2.50", '[{"a": /* x */ 2.50 /* y */}]'),
        (r'[{"\u0061":1}]', "update a = 2", r'[{"\u0061":2}]'),
        ('[{"a":1,"a":2}]', "update a = 3", '[{"a":1,"a":3}]'),
        ('[{"a":1,"b":0,"a":2}]', "unset a", '[{"b":0}]'),
        ('[{"a":1,"b":0,"a":2}]', "rename a to c", '[{"c":1,"b":0,"c":2}]'),
        ('{\n\t"a": 1,\n}', "update b.c = 2", '{\n\t"a": 1,\n\t"b": {\n\t\t"c": 2\n\t},\n}'),
        ('{\n  "a": 1,\n  "b": 2\n}', "unset b", '{\n  "a": 1\n}'),
        ('{\n  "a": 1,\n  "b": 2\n}', "unset a", '{\n  "b": 2\n}'),
        ('[{"l": [1.0, NaN]}]', "update l += 3", '[{"l": [1.0, NaN, 3]}]'),
        ('[{"l": [1.0, 2, 3e0]}]', "update l -= 2", '[{"l": [1.0, 3e0]}]'),
        ('[{"l":[{"b":1,"a":NaN}]}]', "update l = [{a: 0, b: 0}] + l", '[{"l":[{"a":0,"b":0},{"b":1,"a":NaN}]}]'),
        ('[{"l":[{"a":1.0/**/},NaN,"\\ud800"]}]', "update l = reverse(l)", '[{"l":["\\ud800",NaN,{"a":1.0/**/}]}]'),
        ("[\n  1,\n  // two\n  2,\n  3\n]", "where this == 2 delete", "[\n  1,\n  // two\n  3\n]"),
        ('[{"n":2.0}, { "n" : 1 }]', "replace t sort n", '[{ "n" : 1 }, {"n":2.0}]'),
        ('[{"id":1,"a":1.0,"b":1}]', "upsert {id: 1, a: 1, b: 2}", '[{"id":1,"a":1.0,"b":2}]'),
    ],
)
def test_an_edit(store, before, statement, after):
    store.write("t.json", before)
    store.do(f"t {statement}")
    assert store.read("t.json").decode() == after


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_utf16_stays(store, encoding, mark):
    store.write("t.json", f'{mark}[{{"a": "é"}}]\r\n'.encode(encoding))
    store.do('t update b = "😀"')
    assert store.read("t.json") == f'{mark}[{{"a": "é", "b": "😀"}}]\r\n'.encode(encoding)


@pytest.mark.parametrize(
    "statement",
    [
        "t update n = 1",
        "t where n > 1 delete",
        "t replace t",
        "t upsert t",
        "begin; t insert {}; t last delete; commit",
    ],
)
def test_a_write_that_changes_nothing_leaves_the_file_untouched(store, statement):
    path = store.write("t.json", '[{"id": 1, "n": 1.0}]')
    before = path.stat()
    assert store.value(f"{statement}; changes") == []
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_new_elements_leave_comments_with_the_old_ones(store):
    store.write("t.json", '{"l": [\n  "a", // on a\n  // on b\n  "b"\n]}')
    store.do("t update l = [1, l[0], 2, 3, l[1], 4]")
    assert store.read("t.json") == b'{"l": [\n  1,\n  "a", // on a\n  2,\n  3,\n  // on b\n  "b",\n  4\n]}'


def test_comments_between_documents_that_move_get_a_warning(store):
    store.write("t.json", "[\n  // two\n  2,\n  1\n]")
    assert "comments between them" in store.do("t replace t sort")[1]

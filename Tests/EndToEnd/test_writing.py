"""What each writing stage does to the values. test_layout.py checks the bytes."""

import json
import re

import pytest

PETS = [{"id": 1, "name": "Rex", "age": 3}, {"id": 2, "name": "Tom", "age": 5}]
REX, TOM = PETS
UUID = "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


@pytest.mark.parametrize(
    "before, statement, after",
    [
        (PETS, 'insert {name: "Kit"}', [REX, TOM, {"id": 3, "name": "Kit"}]),
        (PETS, "insert [{a: 1}, {id: 7}]", [REX, TOM, {"id": 8, "a": 1}, {"id": 7}]),
        (PETS, "insert t where age > 4 select age", [REX, TOM, {"id": 3, "age": 5}]),
        ([{"id": "9"}], "insert {}", [{"id": "9"}, {"id": "10"}]),
        ([{"_id": 4}], "insert {}", [{"_id": 4}, {"_id": 5}]),
        ([{"a": 1}], "insert {a: 1}", [{"a": 1}, {"a": 1}]),
        ([1, 2], "insert 3", [1, 2, 3]),
        (PETS, 'upsert [{id: "2", age: 6}, {id: 5}]', [REX, TOM | {"age": 6}, {"id": 5}]),
        (PETS, "upsert [{id: 5, a: 1}, {id: 5, b: 2}]", [REX, TOM, {"id": 5, "a": 1, "b": 2}]),
        (PETS, "replace t sort age desc", [TOM, REX]),
        (PETS, "replace [{id: 9}]", [{"id": 9}]),
        (PETS, "replace []", []),
        ([{"a": 1, "b": 2}], "update a = b, b = a", [{"a": 2, "b": 1}]),
        (PETS, "update id = 3 - id", [REX | {"id": 2}, TOM | {"id": 1}]),
        ([{}], "update a.b.c = 1", [{"a": {"b": {"c": 1}}}]),
        ([{"l": [1, 2]}], "update l[-1] = 9", [{"l": [1, 9]}]),
        ([{"k": 7, "o": {}}], "update o[k] = 1", [{"k": 7, "o": {"7": 1}}]),
        ([{"n": 0.1}, {"n": None}, {}], "update n += 0.2", [{"n": 0.3}, {"n": 0.2}, {"n": 0.2}]),
        ([{"n": 3}, {"n": None}, {}], "update n -= 1", [{"n": 2}, {"n": None}, {}]),
        ([{"l": ["a"]}, {}], 'update l += ["a", "b"]', [{"l": ["a", "a", "b"]}, {"l": ["a", "b"]}]),
        ([{"l": [1, 2, 1, 3]}], "update l -= [1, 3]", [{"l": [2]}]),
        ([{"l": PETS}], "update l += {id: 1, age: 9}", [{"l": PETS}]),
        ([{"l": PETS}], "update l -= {id: 1}", [{"l": [TOM]}]),
        ([{"a": None}, {"a": 2}, {}], "default a = 1", [{"a": None}, {"a": 2}, {"a": 1}]),
        ([{"l": [{}, {"a": 2}]}], "default l.a = 1", [{"l": [{"a": 1}, {"a": 2}]}]),
        ([{"l": PETS}], "unset l.name, l.age", [{"l": [{"id": 1}, {"id": 2}]}]),
        ([{"a": 1, "b": 2}], "rename a to z", [{"z": 1, "b": 2}]),
        ([{"l": [{"a": 1}, {}]}], "rename l.a to b", [{"l": [{"b": 1}, {}]}]),
        ([{"a_b": {"c_d": 1}, "_e_f": 2}], "rename all to camelCase", [{"aB": {"c_d": 1}, "_e_f": 2}]),
        ([{"homeURL": 1, "$aB": 2}], "rename all to snake_case", [{"home_url": 1, "$aB": 2}]),
        (PETS, "sort age desc first delete", [REX]),
        (PETS, "delete all", []),
        ([{"a": 1}, {"a": 1, "b": 0}, {}, {}], "duplicates by a delete", [{"a": 1}, {}, {}]),
        ([{"l": PETS}], "each l where id == 2 update age = 6", [{"l": [REX, TOM | {"age": 6}]}]),
        ([{"k": 1, "l": PETS}], "each l where id == ^.k delete", [{"k": 1, "l": [TOM]}]),
        ([{"a": 1}], "where has(old) update new = old", [{"a": 1}]),
        ({"theme": "light"}, 'update theme = "dark"', {"theme": "dark"}),
        ({}, "default volume = 3", {"volume": 3}),
        ({"page": 1, "t": [REX]}, "insert {}", {"page": 1, "t": [REX, {"id": 2}]}),
        ({"a": {"id": "a"}}, 'insert {id: "b"}', {"a": {"id": "a"}, "b": {"id": "b"}}),
        ({"a": {"id": "a"}}, 'update id = "b"', {"b": {"id": "b"}}),
        ({"1": REX, "2": TOM}, "where age < 4 delete", {"2": TOM}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_stage(store, before, statement, after):
    store.write("t.json", before)
    out, err = store.do(f"t {statement}")
    assert (out, err.count("\n")) == ("", 1)
    assert json.dumps(store.load("t.json")) == json.dumps(after)


@pytest.mark.parametrize(
    "before, statement, message",
    [
        (PETS, 'insert {id: "1"}', "already has"),
        (PETS, "insert [{id: 7}, {id: 7}]", "unique"),
        (PETS, "first update id = 2", "already has"),
        (PETS, "rename age to name", "taken"),
        (PETS, "where not agee delete", "`age`"),
        (PETS, "where name < 3 delete", "neither"),
        (PETS, "update age = 10 / (age - 5)", "division by zero"),
        (PETS, "distinct by age delete", "duplicates by"),
        (PETS, "select age update age = 1", "stored"),
        (PETS, "update age.years = 1", "has no fields"),
        (PETS, "replace {}.data", "null"),
        ([{"l": PETS}], "update l.age = 1", "each"),
        ([{"a.b": 1}], "update a.b = 2", "a.b"),
        ([{"a": 1}], "upsert {a: 1}", "key t."),
        ([{"_id": {"part": "ab"}}], "insert {}", "its own _id"),
        ([{"id": 2**63 - 1}], "insert {}", "its own id"),
        ({"theme": "light"}, "insert {}", "hint"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_write(store, before, statement, message):
    store.write("t.json", before)
    assert message in store.refuse(f"t {statement}")


def test_a_bare_delete_is_a_syntax_error(store):
    store.write("t.json", PETS)
    assert "delete all" in store.refuse("t insert {}; t delete", status=2)


@pytest.mark.parametrize(
    "keys, pattern", [([], UUID), (["rex"], UUID), (["A1B2C3D4-269E-4D37-B2A7-4DE452E6B438"], UUID.upper())]
)
def test_a_new_uuid_follows_the_case_of_the_others(store, keys, pattern):
    store.write("t.json", [{"id": key} for key in keys])
    assert re.fullmatch(pattern, store.value("let $new = t insert {a: 1}; $new[0].id"))


def test_a_keyed_collection_keeps_numeric_ids(store):
    store.write("t.json", {"1": REX})
    store.do("t insert {}")
    assert store.load("t.json") == {"1": REX, "2": {"id": 2}}


def test_replace_loses_no_member_names(store):
    store.write("t.json", {"a": {"v": 1}, "b": {"v": 2}})
    store.run("-e", 'load "t.json" keyed; t replace t with w: 1', status=None)
    assert list(store.load("t.json")) == ["a", "b"]


def test_one_id_field_does_not_displace_the_key(store):
    store.write("t.json", [{"_id": 1}, {"_id": 2}])
    store.do("t insert {id: 7}; t upsert {_id: 1, a: 1}")
    assert store.load("t.json") == [{"_id": 1, "a": 1}, {"_id": 2}, {"_id": 3, "id": 7}]


def test_a_declared_key(store):
    store.write("t.json", [{"code": "PT", "n": 1}])
    store.do('key t.code; t upsert {code: "PT", n: 2}')
    assert store.load("t.json") == [{"code": "PT", "n": 2}]
    assert "already has" in store.refuse('key t.code; t insert {code: "PT"}')


def test_let_keeps_the_affected_documents(store):
    store.write("t.json", PETS)
    result = store.value("let $a = t insert {}; let $b = t first delete; let $c = t first update age = 0; [$a, $b, $c]")
    assert result == [[{"id": 3}], [REX], [TOM | {"age": 0}]]


@pytest.mark.parametrize("statement, warning", [('age = "3"', "changes its type"), ("nmae = 1", "much like `name`")])
def test_a_suspect_update_warns(store, statement, warning):
    store.write("t.json", PETS)
    assert warning in store.refuse(f"t update {statement}", "--fail-on-warning")
    assert warning in store.do(f"t update {statement}")[1]


def test_writes_through_a_path_and_a_reference(store):
    store.write("feed.json", {"data": {"items": [{"id": 1, "petId": 2}]}})
    store.write("pets.json", PETS)
    store.do("feed.data.items insert {petId: null}; feed.data.items follow petId update age = 9")
    assert store.load("feed.json") == {"data": {"items": [{"id": 1, "petId": 2}, {"id": 2, "petId": None}]}}
    assert store.load("pets.json") == [REX, TOM | {"age": 9}]


def test_seed_fills_only_what_is_missing_or_empty(store):
    store.do('t seed from "missing.json" else [{a: 1}]')
    assert store.load("t.json") == [{"a": 1}]
    store.do('t seed from "missing.json"; t delete all; t seed once [{a: 2}]')
    assert store.load("t.json") == []
    store.do("t seed [{a: 3}]")
    assert store.load("t.json") == [{"a": 3}]
    assert "missing.json" in store.refuse('u seed from "missing.json"')


def test_create_leaves_an_existing_collection_alone(store):
    store.write("db.json", {"pets": PETS})
    store.do("create pets; create toys")
    assert sorted(store.snapshot()) == ["db.json", "toys.json"]
    assert store.load("toys.json") == []

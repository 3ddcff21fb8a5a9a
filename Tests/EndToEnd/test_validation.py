"""`validate`, as a stage and as a declaration."""

import json
import random

import jsonschema
import pytest

SCHEMA = {"type": "object", "required": ["name"], "properties": {"age": {"type": "integer", "minimum": 0}}}


def random_value(rng, depth=2):
    kind = rng.random()
    if depth and kind < 0.25:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    if depth and kind < 0.55:
        return {name: random_value(rng, depth - 1) for name in rng.sample(["a", "b", "ab"], rng.randint(0, 3))}
    return rng.choice([None, True, 0, 1, 2, 1.5, -3, 2.0, "", "a", "ab", "1", "é"])


def random_schema(rng, depth=3):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([True, False, {}, {"type": "integer"}, {"type": ["string", "null"]}])

    def inner():
        return random_schema(rng, depth - 1)

    def several():
        return [inner() for _ in range(rng.randint(1, 3))]

    makers = {
        "type": lambda: rng.choice(["object", "array", "number", "integer", "string", "boolean"]),
        "enum": lambda: [2, "a", None, [], {"a": 2}],
        "pattern": lambda: rng.choice(["^a", "b$"]),
        "required": lambda: ["a"],
        "dependentRequired": lambda: {"a": ["b"]},
        "uniqueItems": lambda: True,
        "multipleOf": lambda: rng.choice([2, 0.5]),
        "properties": lambda: {"a": inner(), "b": inner()},
        "patternProperties": lambda: {"^a": inner()},
    }
    for keyword in "minimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties".split():
        makers[keyword] = lambda: rng.randint(0, 2)
    makers |= dict.fromkeys("items contains additionalProperties propertyNames not if then else".split(), inner)
    makers |= dict.fromkeys(["allOf", "anyOf", "oneOf"], several)
    return {keyword: makers[keyword]() for keyword in rng.sample(sorted(makers), rng.randint(1, 3))}


def test_verdicts_agree_with_another_validator(store, request):
    rng = random.Random(request.config.getoption("seed"))
    values = [random_value(rng) for _ in range(60)]
    store.write("t.json", values)
    for _ in range(200):
        schema = random_schema(rng)
        paths = store.value("t validate $s get path", "--argjson", "s", json.dumps(schema))
        other = jsonschema.Draft202012Validator(schema)
        wanted = {n for n, value in enumerate(values) if not other.is_valid(value)}
        assert {int(path[1:].split("]")[0]) for path in paths} == wanted, schema


def test_a_generated_schema_validates_its_own_data(example):
    for name in ["users", "posts", "comments"]:
        assert (
            example.value(f'{name} schema jsonschema export "{name}.schema.json"; {name} validate "{name}.schema.json"')
            == []
        )


def test_rows_say_where_and_why(store):
    store.write("t.yaml", "- name: a\n- kind: b\n  age:\n    -1\n")
    store.write("s.yaml", json.dumps(SCHEMA))
    assert [list(row.values()) for row in store.value('t validate "s.yaml"')] == [
        ["t.yaml", 2, "[1]", "required", 'the field "name" is missing'],
        ["t.yaml", 3, "[1].age", "minimum", "found the number -1, and wanted at least 0"],
    ]


def test_a_fault_late_in_a_large_file_has_its_line(store):
    store.write("t.jsonl", '{"name": "a", "age": 1}\n' * 90_000 + '{"name": "a", "age": "x"}\n')
    store.write("s.json", SCHEMA)
    assert store.value('t validate "s.json" get [line, path]') == [[90_001, "[90000].age"]]


@pytest.mark.parametrize(
    "schema, value, messages",
    [
        (
            {
                "oneOf": [
                    {"properties": {"kind": {"const": "a"}}},
                    {"properties": {"kind": {"const": "b"}}, "required": ["x", "y"]},
                ]
            },
            {"kind": "b", "y": 1},
            ['the field "x" is missing (by the nearest choice of `oneOf`)'],
        ),
        ({"anyOf": [{"type": "string"}, {"type": "null"}]}, 1, ["found the number 1, and wanted null or a string"]),
        (
            {"allOf": [{"properties": {"a": True}}], "unevaluatedProperties": False},
            {"a": 1, "b": 2},
            ['the field "b" is not allowed'],
        ),
        ({"pattern": r"^\p{Letter}\d$"}, "é1", []),
        ({"pattern": r"^\d$"}, "٣", [r'found the string "٣", and wanted text that matches ^\d$']),
        ({"pattern": "^a$"}, "a\n", [r'found the string "a\n", and wanted text that matches ^a$']),
        ({"multipleOf": 0.01}, 19.99, []),
    ],
)
def test_messages(store, schema, value, messages):
    assert (
        store.value(
            "[$v] validate $s get message", "--argjson", "s", json.dumps(schema), "--argjson", "v", json.dumps(value)
        )
        == messages
    )


@pytest.mark.parametrize(
    "schema, error",
    [
        ({"$ref": "#"}, "without end"),
        ({"$defs": {"a": {"allOf": [{"$ref": "#/$defs/a"}]}}}, "s.json#/$defs/a"),
        ({"$ref": "#/$defs/gone"}, "leads to nothing"),
        ({"$ref": "../outside.json"}, "neither beside the schema nor in the store"),
        ({"$ref": "http://127.0.0.1:9/s.json"}, "may not fetch"),
        ({"$schema": "http://json-schema.org/draft-04/schema#"}, "is not supported"),
        ({"$recursiveRef": "#"}, "is not supported"),
        ({"dependencies": {"a": ["b"]}}, "not of draft 2020-12"),
        ({"requird": ["a"]}, "did you mean `required`?"),
        ({"properties": {"a": {"type": "text"}}}, "s.json#/properties/a"),
        ({"minimum": "1"}, "takes a number"),
        ({"pattern": "("}, "is wrong"),
    ],
)
def test_a_wrong_schema_is_no_pass(store, schema, error):
    store.write("../outside.json", "true")
    store.write("s.json", schema)
    assert error in store.refuse('[] validate "s.json"')


def test_a_schema_file_fetches_nothing_though_the_statement_that_names_it_may(store):
    store.write("s.json", {"$ref": "http://127.0.0.1:9/s.json"})
    assert "may not fetch" in store.refuse('[] validate {"$ref": "s.json"}')


def test_a_declared_schema_guards_every_way_of_writing(store):
    store.write("db.json", {"users": [{"id": 1, "name": "a", "age": 1}, {"id": 2, "age": -1}]})
    store.write("schemas/user.json", {"$ref": "base.json"})
    store.write("schemas/base.json", SCHEMA)
    store.write("store.dsh", 'validate users against "schemas/user.json"\n')
    for statement in [
        "users insert {}",
        "users upsert {id: 1, age: 0.5}",
        "users replace [{id: 3}]",
        "users unset name",
        'users where id == 2 update age = "x"',
        "db each users update age = -5",
        "db update ..age = -5",
        'from "*.json" at users update age = -5',
    ]:
        assert "would break the schema of users" in store.refuse(statement), statement
    problems = json.loads(store.run("-e", "check", status=1)[0])
    assert [(p["file"], p["line"], p["field"], p["value"]) for p in problems] == [
        ("db.json", 8, "", None),
        ("db.json", 10, "age", -1),
    ]
    store.do('users where id == 2 update age = 0; users replace (users reverse); users first update name = "b"; check')


def test_the_store_file_names_no_schema_outside(store):
    store.write("store.dsh", 'validate users against "../s.json"\n')
    assert "may not hold" in store.refuse("1")


def test_a_collection_may_be_called_validate(store):
    store.write("validate.json", [1, 2])
    assert store.value("validate count") == 2


@pytest.mark.parametrize(
    "name, text, schema, statement",
    [
        ("t.json", '[{"n": 1}]', '{required: ["n"]}', '[{x: 1}] export "t.json" overwrite'),
        ("t.csv", "id,z,n\n1,a,1\n", '{properties: {n: {type: "integer"}}}', 't insert {id: 2, z: "x"}'),
        ("t.csv", "id\n1\n2\n", '{properties: {x: {type: "integer"}}}', "t first update x = 1"),
        (
            "t.yaml",
            "- r: &r {n: 1}\n- q: *r\n",
            "{properties: {q: {properties: {n: {maximum: 1}}}}}",
            "t first update r.n = 5",
        ),
    ],
)
def test_a_write_is_judged_by_what_would_be_read_back(store, name, text, schema, statement):
    store.write(name, text)
    assert "schema" in store.refuse(f"validate t against {schema}; {statement}")


def test_a_schema_for_a_whole_list_says_how_to_use_it(store):
    store.write("t.json", [{"n": "a-b.c"}, {"n": "?"}])
    store.write("schema.json", {"type": "array", "items": {"properties": {"n": {"pattern": "^[\\w-.]+$"}}}})
    assert '"schema.json#/items"' in store.value('t validate "schema.json" first get message')
    assert store.value('t validate "schema.json#/items" get path') == ["[1].n"]
    assert "checks nothing" in store.do("validate other against {}; check")[1]
    assert "validate C against SCHEMA" in store.refuse('validate t "schema.json"', status=2)

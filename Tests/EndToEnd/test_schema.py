"""The generated schemas are held against the tools that they are for: a validator and the Swift compiler."""

import json
import shutil
import subprocess

import pytest
from jsonschema import Draft202012Validator, FormatChecker

UUID = "3f2504e0-4f89-41d3-9a0c-0305e82c3301"

# Text, so that the spelling of numbers is part of the test.
SAMPLES = {
    "flat": '[{"id": 1, "name": "a", "ok": true}, {"id": 2, "name": "b", "ok": false}]',
    "optional": '[{"a": 1, "b": null}, {"b": "x"}, {}]',
    "mixed": '[{"v": 1}, {"v": "1"}, {"v": [1]}, {"v": {"a": 1}}, {"v": null}, {"v": true}, {"v": 1.5}]',
    "numbers": '[{"a": 1, "b": 1.0, "c": 123456789012345678901234567890}, {"a": 2.5, "b": 1e3, "c": -0}]',
    "lists": '[{"l": []}, {"l": [[], [1, null]]}, {"l": [[{"a": []}], "x"]}]',
    "scalars": '[1, "a", null, [2], {"a": 1}]',
    "nulls": "[null, null]",
    "dates": '[{"at": "2020-01-02T03:04:05Z", "loose": "2020-01-02"},'
    ' {"at": "2020-01-02T03:04:05.678+05:30", "loose": "2020-01-02 03:04"}]',
    "almost": f'[{{"u": "{UUID}", "d": "2020-01-02T03:04:05Z"}}, {{"u": "none", "d": "{UUID}"}}]',
    "identifiers": f'[{{"id": "{UUID}"}}, {{"id": "{UUID.upper()}"}}]',
    "maps": '[{"byYear": {"2020": {"n": 1}, "2021": {"n": 1.5, "m": []}}}, {"byYear": {"2022": null}}]',
    "keywords": '[{"type": 1, "required": [], "properties": {"$ref": "x"}, "": 0, "a.b": 1, "a": {"b": "x"}}]',
    "repeated": '[{"a": 1, "a": "x"}, {"b": 1}]',
    "wide": json.dumps([{"m": {f"k{n}": n if n % 2 else str(n) for n in range(400)}}]),
}

AWKWARD_NAMES = [
    *["id", "ID", "Id", "_id", "class", "default", "self", "Self", "init", "Type", "Protocol", "type", "protocol"],
    *["true", "nil", "any", "Any", "some", "each", "inout", "_", "__", "", " ", "-", "$ref", "@type", "1st", "2"],
    *["first name", "first_name", "firstName", "first-name", "FirstName", "a.b", 'say "hi"', "back\\slash", "\\(x)"],
    *["line\nbreak", "tab\t", "`tick`", "größe", "名前", "😀", "Ünit", "hashValue", "rawValue", "stringValue"],
    *["intValue", "description", "debugDescription", "encode", "decoder", "hash", "CodingKeys", "codingKeys"],
    *["String", "Int", "Date", "UUID", "Foundation", "Swift", "container", "value", "Error", "Void", "Element"],
]

DECODING = """
func load<Root: Decodable>(_ name: String, _ decoder: JSONDecoder) throws -> [Root] {
    try decoder.decode([Root].self, from: Data(contentsOf: URL(fileURLWithPath: name + ".json")))
}

func show(_ documents: some Encodable) throws {
    let encoder = JSONEncoder()
    encoder.dateEncodingStrategy = .secondsSince1970
    print(String(decoding: try encoder.encode(documents), as: UTF8.self))
}
"""


def validator_for(store, text):
    store.write("things.json", text)
    schema = store.value("things schema jsonschema")
    assert schema["$schema"] == "https://json-schema.org/draft/2020-12/schema"
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema, format_checker=FormatChecker())


@pytest.mark.parametrize("name", SAMPLES)
def test_every_document_satisfies_its_json_schema(store, name):
    validator = validator_for(store, SAMPLES[name])
    for document in json.loads(SAMPLES[name]):
        validator.validate(document)


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("flat", {"id": 1, "name": "a"}),
        ("flat", {"id": 1.5, "name": "a", "ok": True}),
        ("flat", {"id": 1, "name": None, "ok": True}),
        ("flat", []),
        ("optional", {"a": "1"}),
        ("mixed", {"v": ["x"]}),
        ("lists", {"l": [[True]]}),
        ("scalars", True),
        ("identifiers", {"id": "none"}),
        ("maps", {"byYear": {"1999": {"n": "x"}}}),
    ],
)
def test_the_json_schema_refuses_what_the_data_never_was(store, name, document):
    assert not validator_for(store, SAMPLES[name]).is_valid(document)


def test_the_json_schema_of_nothing_is_valid(store):
    assert validator_for(store, "[]").is_valid({"a": 1})


def test_swift_models_say_what_the_fields_are(store):
    first = {"id": UUID, "at": "2020-01-02", "n": 1, "x": 1, "note": None, "tags": ["a"], "home": {"zip code": "1"}}
    store.write("categories.json", [first, first | {"x": 1.5, "note": "a", "extra": True}])
    source, _ = store.do("categories schema swift", "-r")
    lines = [line.strip() for line in source.splitlines()]
    for line in [
        "struct Category: Codable, Hashable, Identifiable {",
        *["var id: UUID", "var at: Date", "var n: Int", "var x: Double", "var note: String?", "var tags: [String]"],
        *["var home: Home", "var extra: Bool?", 'case zipCode = "zip code"', "static var decoder: JSONDecoder {"],
    ]:
        assert line in lines


def without_nulls(value):
    """Swift leaves an optional out when it encodes nil."""
    if isinstance(value, dict):
        return {name: without_nulls(member) for name, member in value.items() if member is not None}
    return [without_nulls(element) for element in value] if isinstance(value, list) else value


@pytest.mark.skipif(not shutil.which("swiftc"), reason="needs the Swift compiler")
def test_swift_models_compile_and_decode_their_files(store):
    texts = SAMPLES | {
        "names": json.dumps([{name: n for n, name in enumerate(AWKWARD_NAMES)}, {}]),
        "nested": json.dumps([{name: {"x": 1} for name in AWKWARD_NAMES}]),
        "recursive": '[{"node": {"node": {"nodes": [{"node": 1}, {"node": "x"}]}}, "empty": {}, "id": {"a": 1}}]',
    }
    del texts["repeated"]
    models, calls = [], []
    for name, text in texts.items():
        store.write(f"{name}.json", text)
        root = f"{name.capitalize()}Root"
        models.append(store.do(f"{name} schema swift as {root}", "-r")[0])
        calls.append(f'try show(load("{name}", {root}.decoder) as [{root}])')
    source = store.write("main.swift", "\n".join([*models, DECODING, *calls]))
    program = store.root / "decode"
    built = subprocess.run(["swiftc", "-warnings-as-errors", source, "-o", program], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    ran = subprocess.run([program], cwd=store.folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    decoded = dict(zip(texts, map(json.loads, ran.stdout.splitlines()), strict=True))

    assert decoded.pop("dates") == [
        {"at": 1577934245, "loose": 1577923200},
        {"at": pytest.approx(1577914445.678, abs=1e-3), "loose": 1577934240},
    ]
    assert decoded.pop("identifiers") == [{"id": UUID.upper()}] * 2
    assert decoded.pop("numbers")[0] == {"a": 1, "b": 1, "c": pytest.approx(1.2345678901234568e29)}
    for name, documents in decoded.items():
        assert without_nulls(documents) == without_nulls(json.loads(texts[name])), name

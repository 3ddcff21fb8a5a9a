"""The generated schemas are held against the tools that they are for: a validator and the Swift compiler."""

import json
import re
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


def run_swift(store, *parts):
    """Compiles and runs a program, and gives the JSON values that it prints, one a line."""
    if not shutil.which("swiftc"):
        pytest.skip("needs the Swift compiler")
    source, program = store.write("main.swift", "\n".join(parts)), store.root / "program"
    command = ["swiftc", "-swift-version", "6", "-warnings-as-errors", source, "-o", program]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    ran = subprocess.run([program], cwd=store.folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return [json.loads(line) for line in ran.stdout.splitlines()]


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
    decoded = dict(zip(texts, run_swift(store, *models, DECODING, *calls), strict=True))

    assert decoded.pop("dates") == [
        {"at": 1577934245, "loose": 1577923200},
        {"at": pytest.approx(1577914445.678, abs=1e-3), "loose": 1577934240},
    ]
    assert decoded.pop("identifiers") == [{"id": UUID.upper()}] * 2
    assert decoded.pop("numbers")[0] == {"a": 1, "b": 1, "c": pytest.approx(1.2345678901234568e29)}
    for name, documents in decoded.items():
        assert without_nulls(documents) == without_nulls(json.loads(texts[name])), name


ROUND_TRIP = """
func again<Root: Codable>(_ name: String, _: Root.Type, _ decoder: JSONDecoder, _ encoder: JSONEncoder) throws {
    encoder.outputFormatting = []
    print(String(decoding: try encoder.encode(load(name, decoder) as [Root]), as: UTF8.self))
}
"""


def test_the_encoder_gives_back_what_the_decoder_read(store):
    days = ["0001-01-01", "1066-10-14", "1500-02-28", "1582-10-10", "1600-02-29", "1969-12-31", "9999-12-31"]
    samples = {
        ("days", ""): [{"on": day} for day in days],
        ("times", ""): [{"at": f"{day}T23:59:59Z"} for day in days] + [{"at": "2020-01-02T03:04:05.678Z"}],
        ("diaries", ""): [{"byDay": {"2020-01-02": 1}, "byMail": {"a@b.c": {"n": 1}}, "encoder": {"2020": 1}}],
        ("ledgers", ""): [{"2020-01-02": [1]}, {"2021-03-04": []}],
        ("orders", "public sendable enums"): [{"state": s, "class": {"in": 1}} for s in ["new", "in transit", "2"] * 2],
        ("habits", "appledates"): [{"createdAt": 700000000.25, "views": 700000000, "on": "2020-01-02"}],
        ("walks", "appledates(when)"): [{"when": [5, 86400.5]}],
        ("mixed", "public sendable"): json.loads(SAMPLES["scalars"]),
    }
    models, calls = {}, []
    for (name, options), documents in samples.items():
        store.write(f"{name}.json", documents)
        root = f"{name.capitalize()}Root"
        models[name] = store.do(f"{name} schema swift as {root} {options}", "-r")[0]
        calls.append(f'try again("{name}", {root}.self, {root}.decoder, {root}.encoder)')
    calls.append('try show((load("days", DaysRoot.decoder) as [DaysRoot]).map(\\.on))')
    *encoded, seconds = run_swift(store, *models.values(), DECODING, ROUND_TRIP, *calls)
    assert encoded == list(samples.values())
    assert seconds == store.value("days get epoch(on)")
    assert "var byDay: [String: Int]" in models["diaries"] and "var byMail: [String: " in models["diaries"]
    assert 'case inTransit = "in transit"' in models["orders"] and "public init(state: State" in models["orders"]
    assert "var createdAt: Date" in models["habits"] and "var views: Int" in models["habits"]
    assert "var when: [Date]" in models["walks"]
    assert "there is none called `wen`" in store.refuse("walks schema swift appledates(wen)")


def test_swiftdata_models_decode_link_and_encode(example):
    """There is no SwiftData here, so another macro that rewrites stored properties stands in for `@Model`."""
    example.write("notes.json", [{"id": 1, "description": "a", "noteId": None}, {"id": 2, "noteId": 1}])
    source = "\n".join(example.do(f"{name} schema swiftdata", "-r")[0] for name in ("posts", "users", "notes"))
    for line in [
        "@Attribute(.unique) var id: Int",
        "@Relationship var author: Author?",
        r"@Relationship(inverse: \Post.author) var posts: [Post] = []",
        "var descriptionValue: String?",
    ]:
        assert line in source
    paths = re.findall(r"inverse: (\S+)\)", source)
    plain = re.sub(r"@(Attribute|Relationship)(\(.*?\))? ", "", source)
    program = f"""
        let inverses: [AnyKeyPath] = [{", ".join(paths)}]
        struct Blog: Decodable {{ let posts: [Post], authors: [Author], topics: [Topic] }}
        let blog = try Post.decoder.decode(Blog.self, from: Data(contentsOf: URL(fileURLWithPath: "db.json")))
        Post.link(blog.posts, authors: blog.authors, topics: blog.topics)
        try show(blog.posts.map(\\.author?.name))
        let (users, notes): ([User], [Note]) = (try load("users", User.decoder), try load("notes", Note.decoder))
        User.link(users)
        Note.link(notes)
        try show(users.map {{ $0.linkedFriends.map(\\.name) }})
        try show(notes.map(\\.note))
        """
    plain = plain.replace("SwiftData", "Observation").replace("@Model", "@Observable")
    assert run_swift(example, plain, DECODING, program) == [
        example.value("posts get authorId->name"),
        example.value("users get friends->name"),
        [None, {"id": 1, "description": "a"}],
    ]

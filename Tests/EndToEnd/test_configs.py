"""YAML, TOML, front matter and XML property lists: what is read, the exact bytes of edits, and bad input."""

# The tables keep each case on one line.
# ruff: noqa: E501

import json
import plistlib
import tomllib

import pytest
import yaml
from formats import AWKWARD_NAMES, AWKWARD_TEXTS

SHARED = "base: &b\n  n: 1\n  m: 2\nweb:\n  <<: *b\n  own: 3\ndb: *b\n"
CARGO = "# head\n[package]\nname    = \"a\"  # aligned\nv.major = 1\n\n# the first\n[[bin]]\nname = 'x'\n\n[[bin]]\nname = 'y'\n\n[a.b]\nc = 1.5\n"

EDITS = [
    ("yaml", "a: 1  # one\nb: 2\n", "update a = {x: [1, {y: 2, z: 3}]}", 'a:  # one\n  x:\n    - 1\n    - "y": 2\n      z: 3\nb: 2\n'),
    ("yaml", "a:  # one\n    x: 1\nb: 2", "update a = 5, c = {d: 1}", "a: 5  # one\nb: 2\nc:\n    d: 1"),
    ("yaml", "a:\n  # about x\n  x: 1  # own\n  # last\nb: 2\n", "unset a.x", "a: {}\n  # about x\n  # last\nb: 2\n"),
    ("yaml", "l:\n# b\n- b  # 2\n# a\n- a  # 1\n", "update l = (l sort)", "l:\n# a\n- a  # 1\n# b\n- b  # 2\n"),
    ("yaml", "l:\n- a: 1\n  b: 2\n", "unset l.a", "l:\n- b: 2\n"),
    ("yaml", "a: !Ref x\nb: !!str 1\n", 'update a = "w", b = 2', "a: !Ref w\nb: 2\n"),
    ("yaml", "a: >  # folded\n    one\n\nb: 1\n", 'update a = "two\\n"', "a: >  # folded\n    two\n\nb: 1\n"),
    ("yaml", "a: 2024-01-01\nb:\nc: x\n", 'update a = "2025-02-03", b = "on", c = "1.2.3"', 'a: 2025-02-03\nb: "on"\nc: 1.2.3\n'),
    ("yaml", "r: {}\nl: []\nm: { a: 1 }\n", 'update r.x = 1, l += "a,b", m.b = 2', 'r:\n  x: 1\nl: ["a,b"]\nm: { a: 1, b: 2 }\n'),
    ("yaml", "# top\na: 1\n---\n# empty\n---\na: 2\n", "where a == 1 update a = 3; t insert {a: 4}", "# top\na: 3\n---\n# empty\n---\na: 2\n---\na: 4\n"),
    ("yaml", "# top\na: 1\n---\na: 2\n---\na: 3\n", "where a == 1 delete", "# top\na: 2\n---\na: 3\n"),
    ("yaml", "a: 1\n---\na: 2\n", "replace (t sort a desc)", "a: 2\n---\na: 1\n"),
    ("yaml", "# nothing yet\n", "insert {id: 1}", "# nothing yet\n- id: 1\n"),
    ("yaml", "l: [\n  1\n]\n", "update l += 2", "l: [\n  1,\n  2\n]\n"),
    ("yaml", "[]\n", "insert {id: 1}", "- id: 1\n"),
    ("yaml", SHARED, "update ..n = 5", SHARED.replace("n: 1", "n: 5")),
    ("yaml", SHARED, "rename ..n to k", SHARED.replace("n: 1", "k: 1")),
    ("yaml", SHARED, "unset ..m, db", SHARED.replace("  m: 2\n", "").replace("db: *b\n", "")),
    ("toml", CARGO, 'update package.id = 1, package.v.minor = 2', CARGO.replace("major = 1\n", "major = 1\nv.minor = 2\nid      = 1\n")),
    ("toml", CARGO, "update a.b.c = 2, a.d = 1", CARGO.replace("1.5", "2.0").replace("[a.b]", "[a]\nd = 1\n\n[a.b]")),
    ("toml", CARGO, 'each bin where name == "y" delete', CARGO.replace("\n[[bin]]\nname = 'y'\n", "")),
    ("toml", CARGO, "rename bin to tool", CARGO.replace("bin", "tool")),
    ("toml", CARGO, "update top = 1, z = {k: 1}", CARGO.replace("# head\n", "# head\ntop = 1\n") + "\n[z]\nk = 1\n"),
    ("toml", "l = [\n  1, # one\n  2\n]\n", "update l += 3", "l = [\n  1, # one\n  2,\n  3\n]\n"),
    ("toml", "", "update a.b = 1", "[a]\nb = 1\n"),
    ("md", "+++\ntitle = 'a'\n+++\nText\n", 'update draft = true, body = body + "More"', "+++\ntitle = 'a'\ndraft = true\n+++\nText\nMore"),
    ("md", "# Title\r\n", "update tags = [1]", "---\r\ntags:\r\n  - 1\r\n---\r\n# Title\r\n"),
    ("md", "---\na: 1\n---\nText", "unset a", "---\n---\nText"),
    ("md", "---\n---\nText", "update a = 1", "---\na: 1\n---\nText"),
    ("plist", "<plist><dict><key>a</key><date>2024-01-01T00:00:00Z</date></dict></plist>", 'update a = "2025-01-01T00:00:00Z", b = []', "<plist><dict><key>a</key><date>2025-01-01T00:00:00Z</date><key>b</key><array/></dict></plist>"),
    ("yaml", "- id: 1\n  r: !Ref a # one\n  v: .inf\n- id: 2\n  r: b # two\n", "update id += 1", "- id: 2\n  r: !Ref a # one\n  v: .inf\n- id: 3\n  r: b # two\n"),
    ("yaml", "l:\n- id: 1 # one\n- id: 2 # two\n", "each l update id = 3 - id", "l:\n- id: 2 # one\n- id: 1 # two\n"),
    ("toml", "[[l]]\nid = 1\nat = 2024-01-01\n[[l]]\nid = 2\n", "each l update id += 1", "[[l]]\nid = 2\nat = 2024-01-01\n[[l]]\nid = 3\n"),
    ("yaml", "a: 1\n---\na: 2\n...\na: 3\n", "where a == 3 update a = 4", "a: 1\n---\na: 2\n...\na: 4\n"),
    ("yaml", "a: 1\n...\na: 2\n...\na: 3\n", "where a == 2 delete", "a: 1\n...\n---\na: 3\n"),
    ("yaml", "a: 1", 'update a = "x\\ny\\n"', "a: |\n  x\n  y\n"),
    ("yaml", "a: 1\nb: |\n  x", "update a = 2", "a: 2\nb: |\n  x"),
    ("yaml", "a:\n  z: 01234\n  r: !Ref q\n  m: [.inf]\n", "update b = a", "a:\n  z: 01234\n  r: !Ref q\n  m: [.inf]\nb:\n  z: 01234\n  r: !Ref q\n  m:\n    - .inf\n"),
    ("toml", "at = 2024-01-01\n", "update last = at", "at = 2024-01-01\nlast = 2024-01-01\n"),
    ("plist", "<plist><dict><key>a</key><data>AAE=</data></dict></plist>", "update b = a", "<plist><dict><key>a</key><data>AAE=</data><key>b</key><data>AAE=</data></dict></plist>"),
]  # fmt: skip


@pytest.mark.parametrize("ending, before, statement, after", EDITS, ids=[f"{e[0]} {e[2]}" for e in EDITS])
def test_the_bytes_of_an_edit(store, ending, before, statement, after):
    store.write(f"t.{ending}", before)
    store.do(f'load "t.{ending}"; begin; t {statement}; commit')
    assert store.read(f"t.{ending}").decode() == after
    store.do("undo")
    assert store.read(f"t.{ending}").decode() == before


@pytest.mark.parametrize(
    "ending, text, statement, error",
    [
        ("yaml", SHARED, "update db.n = 2", "alias of the value on line 1"),
        ("yaml", SHARED, "unset web.n", "merged in with `<<` from line 2"),
        ("yaml", SHARED, "unset base", "has no anchor before it"),
        ("yaml", "a: &x 1\nb: &x 2\nc: *x\n", "unset b", "would not read back"),
        ("yaml", "%: 1\n- 1\n- 2\n", "first delete", "is a directive"),
        ("yaml", "a: 1\rb: 2\n", "unset a", "carriage return"),
        ("toml", "a = 1\n", "update a = 99999999999999999999", "64 bits"),
        ("md", "---\na: 1\n---\n", "unset body", "`body` is text"),
        ("plist", "<plist><dict/></plist>", "update a = null", "`unset`"),
        (
            "plist",
            "<plist><dict><key>a</key><date>2024-01-01T00:00:00Z</date></dict></plist>",
            'update a = "2025-02-02"',
            "in UTC",
        ),
        ("plist", "<plist><dict><key>a</key><data>AAE=</data></dict></plist>", 'update a = "no data"', "not Base64"),
        ("plist", "<plist><dict/></plist>", 'update a = "\\u0001"', "U+0001"),
    ],
)
def test_an_edit_that_the_format_cannot_take(store, ending, text, statement, error):
    store.write(f"t.{ending}", text)
    assert error in store.refuse(f'load "t.{ending}"; t {statement}')


def test_an_edit_at_an_anchor_counts_its_aliases(store):
    store.write("t.yaml", SHARED)
    assert "2 aliases share the changed value &b, on line 1" in store.do("t update base.n = 7")[1]
    assert store.value("t..n") == [7, 7, 7]


@pytest.mark.parametrize(
    "ending, text, error",
    [
        ("yaml", "a: 1\n b: 2\n", "t.yaml:2:"),
        ("yaml", "a: 1\nb: 2\na: 3\n", 't.yaml:3:1: error: the key "a" is there twice, first on line 1'),
        ("yaml", "a:\n\tb: 1\n", "t.yaml:2:1: error: a tab"),
        ("yaml", "a: 1\nimage: {{ .Values.image }}\n", "t.yaml:2:8: error: the file is a template"),
        ("yaml", "a: 1\n{{- if .Values.on }}\nb: 2\n{{- end }}\n", "t.yaml:2:1: error: the file is a template"),
        ("yaml", "a: &a [*a]\n", "inside its own anchor"),
        ("yaml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(80)), "aliases multiply"),
        ("yaml", "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(1200)), "1,000 levels"),
        ("yaml", "[" * 300_000, "1,000 levels"),
        ("yaml", "- " * 300_000, "1,000 levels"),
        ("yaml", b"a: caf\xe9\n", "not UTF-8"),
        ("yaml", "a: 1\n<<<<<<< ours\nb: 1\n=======\n", "t.yaml:2:1: error: the file holds merge-conflict markers"),
        ("toml", "a = 1\n[b]\nc = 1\nc = 2\n", 't.toml:4:1: error: the key "c" is there twice, first on line 3'),
        ("toml", "a = hello\n", "text needs quotes"),
        ("toml", "a = {{ x }}\n", "template"),
        ("toml", "a = " + "[" * 300_000, "1,000 levels"),
        ("toml", "a" + ".a" * 300_000 + " = 1", "1,000 levels"),
        ("md", "---\na: 1\na: 2\n---\n", "t.md:3:1"),
        ("plist", '<!DOCTYPE p [<!ENTITY x SYSTEM "file:///etc/passwd">]><plist><string>&x;</string></plist>', "XML entity `x`"),
        ("xlsx", b"PK\x03\x04" + bytes(40), "a spreadsheet"),
        ("parquet", b"PAR1" + bytes(40), "a Parquet file"),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_bad_input(store, ending, text, error):
    store.write(f"t.{ending}", text)
    assert error in store.refuse(f'from "t.{ending}"', "--memory", "256MB")


def test_values_and_their_lines(store):
    store.write("t.yaml", "on: no\nn: [010, 0x1F, +1., .inf, ~, '1', !x 2]\nl:\n  - a\n  - b: 1\n200: ok\n")
    assert store.value("t") == {"on": "no", "n": [10, 31, 1, None, None, "1", "2"], "l": ["a", {"b": 1}], "200": "ok"}
    assert store.value("[(t.* get line()), (t.l get line())]") == [[1, 2, 3, 6], [4, 5]]
    store.write("u.toml", "[a.b]\nd = 1979-05-27 07:32z\n[c]\n[a]\nx = 1_000\n")
    assert store.value("u.a.* get [this, line()]") == [[{"d": "1979-05-27T07:32:00Z"}, 1], [1000, 5]]


def test_a_long_stream_is_read_in_pieces(store):
    documents = [{"id": n, "text": "---\nx\n"} for n in range(20_000)]
    text = yaml.safe_dump_all(documents)
    store.write("t.yaml", text)
    assert store.value("t") == documents
    store.do("t where id == 19998 update id = -1")
    assert store.read("t.yaml").decode() == text.replace("id: 19998", "id: -1")
    store.write("t.yaml", text + "---\na: [\n")
    assert f"t.yaml:{text.count(chr(10)) + 3}:" in store.refuse("t count")


def test_other_programs_read_the_output(store):
    value = {
        "texts": AWKWARD_TEXTS + ["\u2028", "\x7f", "~", "y", "0o7", "1_0", "<<"],
        "names": dict.fromkeys(AWKWARD_NAMES, 12e20),
    }
    store.write("t.json", value)
    assert yaml.safe_load(store.do("t", "-o", "yaml")[0]) == value
    assert tomllib.loads(store.do("t", "-o", "toml")[0]) == value
    assert "without" in store.refuse('{a: null} export "u.toml"')


def test_a_broken_file_fails_only_what_names_it(store):
    store.write("users.json", [{"id": 1}])
    store.write("posts.yaml", "- userId: 1\n- userId: 2\n")
    store.write("chart.yaml", "userId: {{ .x }}\n")
    store.write("odd.plist", plistlib.dumps({"userId": 5}, fmt=plistlib.FMT_BINARY))
    assert [row["value"] for row in json.loads(store.run("-e", "check", status=1)[0])] == [2]
    assert store.value("relations count") == 1
    assert "posts.userId is left dangling" in store.do("users where id == 1 delete")[1]


def test_many_files_change_together_or_not_at_all(store):
    for n in range(3):
        store.write(f"m/{n}.yaml", f"v: &a {n}\n" + "w: *a\n" * (n == 2))
    assert "alias" in store.refuse('from "m/*.yaml" update w = 9')
    store.write("p/a.md", "---\nn: 1\n---\nText\n")
    assert "removes no file" in store.refuse('from "p/*.md" where n == 1 delete')


WORKFLOW = "jobs:\n  a:\n    runs-on: x\n    steps: [{uses: v3}]\n  b:\n    needs: a\n    steps: [{uses: v3}]\n"


@pytest.mark.parametrize(
    "wrong, hinted, rest, old, new",
    [
        (
            'update ..uses = replace(uses, "3", "4")',
            "each ..uses update this =",
            ' replace(this, "3", "4")',
            "v3",
            "v4",
        ),
        (
            "update jobs.*.needs = key()",
            "each jobs.* update needs =",
            ' key() + "a"',
            "needs: a\n    steps",
            "needs: ba\n    steps",
        ),
    ],
)
def test_the_hint_for_a_value_that_depends_on_each_match(store, wrong, hinted, rest, old, new):
    store.write("ci.yml", WORKFLOW)
    assert hinted in store.refuse(f"ci {wrong}")
    store.do(f"ci {hinted}{rest}")
    assert new in store.read("ci.yml").decode() and old not in store.read("ci.yml").decode()


def test_the_hint_for_references_within_a_map(store):
    store.write("ci.yml", WORKFLOW)
    _, err = store.do('ci.jobs.* where key() == "a" delete; undo')
    declaration = err.partition("declare: ")[2].partition(" (or")[0]
    store.do(f'{declaration}; ci.jobs.* where key() == "a" delete')
    assert store.value("ci.jobs") == {"b": {"needs": None, "steps": [{"uses": "v3"}]}}


def test_hints_and_doubts_on_paths(store):
    store.write("ci.yml", WORKFLOW)
    assert "`runs-on`" in store.refuse("ci.jobs.a.runs-on")
    assert "`runs-on`" in store.refuse("ci update jobs.a.runs-on = 1", status=2)
    assert "from all the matches together" in store.do("ci.jobs.*.steps[0]")[1]
    assert store.value("ci.jobs.* get steps[0].uses") == ["v3", "v3"]
    assert "removes no file" in store.refuse('from "*.yml" first delete')
    store.do("ci each jobs.b.steps[0] rename uses to run")
    assert store.value("ci..run") == ["v3"]
    assert store.do("{a: 1}; {a: 2}", "-o", "yaml")[0] == "a: 1\n---\na: 2\n"


def test_an_update_of_a_file_of_comments_says_why_it_sets_nothing(store):
    store.write("t.yaml", "# values\n")
    assert "add the line {}" in store.do("t update a = 1")[1]
    store.write("t.yaml", "# values\n{}\n")
    store.do("t update a = 1")
    assert store.read("t.yaml") == b"# values\na: 1\n"

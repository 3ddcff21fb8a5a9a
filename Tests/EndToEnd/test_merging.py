"""`--merge`, by itself and through Git."""

# The tables keep each case on one line.
# ruff: noqa: E501

import copy
import json
import random
import shlex
import subprocess

import pytest
from harness import BINARY
from test_config_edits import TOML, YAML, Generator, PropertyList, paths, random_edit


class JSON(Generator):
    parse = staticmethod(json.loads)

    def text(self, value):
        return json.dumps(value, indent=self.rng.choice([None, 2])) + "\n"


def merge(store, name, base, ours, theirs):
    """Returns whether it was clean, the text, and standard error."""
    for file, text in [("base", base), ("ours", ours), ("theirs", theirs)]:
        store.write(file, text)
    _, err = store.run("--merge", "base", "ours", "theirs", name, status=None)
    return err == "", store.read("ours").decode(), err


def edited(store, ending, text, statement, new):
    store.write(f"t.{ending}", text)
    store.do(f'load "t.{ending}"; {statement}', "--argjson", "v", json.dumps(new))
    return store.read(f"t.{ending}").decode()


@pytest.mark.parametrize("ending, generator", [("json", JSON), ("yaml", YAML), ("toml", TOML), ("plist", PropertyList)])
def test_edits_of_different_values_merge_cleanly(store, request, ending, generator):
    rng = random.Random(f"{request.config.getoption('seed')} {ending}")
    tried = 0
    while tried < 80:
        make = generator(rng, has_null=ending in ("json", "yaml"))
        base = make.text(make.mapping(4, 2))
        before = make.parse(base)
        edits = [random_edit(make, copy.deepcopy(before)) for _ in range(2)]
        # Each must leave alone what the other's path goes through.
        holders = [
            path if "update" in statement else path[:-1] if isinstance(path[-1], int) else path
            for statement, _, path in edits
        ]
        if any(a[: len(b)] == b for a, b in (holders, holders[::-1])) or len(list(paths(before))) < 2:
            continue
        tried += 1
        ours, theirs = (edited(store, ending, base, statement, new) for statement, new, _ in edits)
        both = edited(store, ending, ours, *edits[1][:2])
        clean, text, err = merge(store, f"t.{ending}", base, ours, theirs)
        assert clean and make.parse(text) == make.parse(both), f"{edits}\n{base}\n{text}\n{err}"
        assert merge(store, f"t.{ending}", base, base, theirs)[:2] == (True, theirs)


def test_a_clean_result_lacks_no_change(store, request):
    rng = random.Random(request.config.getoption("seed"))
    for _ in range(150):
        base = [{"id": n, "a": 0, "b": 0} for n in range(4)]
        sides = [copy.deepcopy(base), copy.deepcopy(base)]
        for side in sides:
            for _ in range(rng.randint(1, 3)):
                match rng.choice(["set", "set", "add", "delete"]):
                    case "set":
                        rng.choice(side)[rng.choice("ab")] = rng.randint(1, 2)
                    case "add" if (key := rng.randint(4, 9)) not in [row["id"] for row in side]:
                        side.insert(rng.randint(0, len(side)), {"id": key, "a": rng.randint(1, 2), "b": 0})
                    case "delete":
                        side.pop(rng.randrange(len(side)))
        name, spell, parse = rng.choice(
            [
                ("t.jsonl", lambda rows: "".join(json.dumps(row) + "\n" for row in rows), lambda text: list(map(json.loads, text.splitlines()))),
                ("t.csv", lambda rows: "id,a,b\n" + "".join("{id},{a},{b}\n".format(**row) for row in rows), lambda text: [dict(zip(["id", "a", "b"], map(int, line.split(",")), strict=True)) for line in text.split()[1:]]),
            ]
        )  # fmt: skip
        clean, text, err = merge(store, name, *map(spell, [base, *sides]))
        cells = [{(row["id"], field): row[field] for row in rows for field in "ab"} for rows in [base, *sides]]
        changes = [
            {key: side.get(key) for key in cells[0] | side if side.get(key) != cells[0].get(key)} for side in cells[1:]
        ]
        clashes = any(changes[1].get(key, value) != value for key, value in changes[0].items())
        assert clean != clashes, (sides, text, err)
        if clean:
            wanted = {key: value for key, value in (cells[0] | changes[0] | changes[1]).items() if value is not None}
            assert {(row["id"], field): row[field] for row in parse(text) for field in "ab"} == wanted
            assert len(parse(text)) * 2 == len(wanted)


@pytest.mark.parametrize(
    "name, base, ours, theirs, wanted",
    [
        ("t.jsonc", '{\n  "a": 1\n}\n', '{\n  "a": 1,\n  "b": 2\n}\n', '{\n  "a": 1,\n  // why\n  "c": 1.50\n}\n', '{\n  "a": 1,\n  "b": 2,\n  // why\n  "c": 1.50\n}\n'),
        ("t.json", '{"a": 1}', '{"x": 2, "a": 1}', '{"a": 1, "x": 2}', '{"x": 2, "a": 1}'),
        ("t.toml", "a = 1 # one\n", "a = 2 # one\n", "a = 1 # uno\n", "a = 2 # uno\n"),
        ("t.csv", "id,a\n1,5\n", "id,a\n1,5\n2,x\n", "id,a,b\n1,5,new\n", "id,a,b\n1,5,new\n2,x,\n"),
        ("t.md", "---\na: 1\n---\none\n\ntwo\n", "---\na: 2\n---\n1\n\ntwo\n", "---\na: 1\n---\none\n\n2\n", "---\na: 2\n---\n1\n\n2\n"),
        ("t.yaml", "{{ a }}\nb\nc\n", "{{ A }}\nb\nc\n", "{{ a }}\nb\nC\n", "{{ A }}\nb\nC\n"),
        ("t.csv", "Ann,Oslo\nBob,Rome\n", "Ann,Bergen\nBob,Rome\n", "Ann,Oslo\nBob,Rome\nCy,Nice\n", "Ann,Bergen\nBob,Rome\nCy,Nice\n"),
        ("t.csv", "id,n\n1,a\n", "id,name\n1,a\n", "id,n\n1,z\n2,b\n", "id,name\n1,z\n2,b\n"),
        ("t.csv", "id,n\n1,a\n", "id,n,x\n1,a,1\n", "id,n,y\n1,a,3\n", "id,n,x,y\n1,a,1,3\n"),
        ("t.csv", "id,n,q\n1,a,1\n", "id,n\n1,a\n", "id,n,q\n1,a,1\n2,b,\n", "id,n\n1,a\n2,b\n"),
        ("t.csv", "sku,q\nC,1\nB,2\nA,3\n", "sku,q\nA,3\nB,2\nC,1\n", "sku,q\nC,9\nB,2\nA,3\n", "sku,q\nA,3\nB,2\nC,9\n"),
        ("t.yaml", "d: &d\n  x: 1\n", "d: &d\n  x: 2\n", "d: &d\n  x: 1\nb: *d\n", "d: &d\n  x: 2\nb: *d\n"),
        ("t.json", "", '{"a": 1}\n', '{"b": 2}\n', '{"a": 1, "b": 2}\n'),
    ],
)  # fmt: skip
def test_the_bytes_of_a_clean_merge(store, name, base, ours, theirs, wanted):
    assert merge(store, name, base, ours, theirs) == (True, wanted, "")


@pytest.mark.parametrize(
    "name, base, ours, theirs, cause, kept",
    [
        ("t.yaml", "a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 3\nb: 4\n", "a: both changed it", "<<<<<<< ours\na: 2\n=======\na: 3\n>>>>>>> theirs\nb: 4\n"),
        ("t.yaml", "a: 1\nb: 1\n", "b: 1\n", "a: 3\nb: 1\n", "a: we deleted it", "=======\na: 3\n"),
        ("t.yaml", "a: 1\nb: 1\n", "b: 1\n", "a: 1  # needed\nb: 1\n", "comments", "# needed"),
        ("t.yaml", "- name: a\n", "- name: a\n- {name: b, v: 1}\n", "- {name: b, v: 2}\n- name: a\n", "both added it", "v: 2"),
        ("t.yaml", "- run\n", "- run\n- --set\n- a\n", "- run\n- --set\n- b\n", "only some of it", "=======\n- b\n"),
        ("t.json", '["a","b","c","d"]', '["b","c","d","a"]', '["b","c","a","d"]', "both moved", '["b","c","a","d"]'),
        ("t.csv", "ID,n\n1,a\n", "ID,n\n1,a\n2,b\n", "ID,n\n1,a\n2,c\n", "both added it", "=======\n2,c\n"),
        ("t.csv", "id,n,q\n1,a,1\n", "id,n\n1,a\n", "id,n,q\n1,a,1\n2,b,9\n", "deleted this column", "2,b,9"),
        ("t.yaml", "- name: a\n", "- name: a\n- name: b\n  v: 1\n- run: x\n", "- name: a\n- name: b\n  v: 2\n", "both added it", "v: 2"),
        ("t.json", "[\r\n1,\r\n2\r\n]", "[\r\n3,\r\n2\r\n]", "[\r\n4,\r\n2\r\n]", "[0]", "<<<<<<< ours\r\n3,\r\n=======\r\n4,\r\n"),
    ],
)  # fmt: skip
def test_a_conflict(store, name, base, ours, theirs, cause, kept):
    clean, text, err = merge(store, name, base, ours, theirs)
    assert not clean and cause in err and kept in text


def strings(*names):
    units = {name: {"localizations": {"de": {"stringUnit": {"value": name.upper()}}}} for name in names}
    return json.dumps({"strings": units, "version": "1.0"}, indent=2, separators=(",", " : "))


def lock(*names):
    return json.dumps({"packages": {f"node_modules/{name}": {"version": "1.0.0"} for name in names}}, indent=2) + "\n"


def rows(*names):
    return "name;price\r\n" + "".join(f"{name};1,50\r\n" for name in names)


def manifest(*names):
    return "kind: Pod\nspec:\n  containers:\n" + "".join(
        f"  - name: {name}  # the {name}\n    tty: true\n" for name in names
    )


@pytest.mark.parametrize(
    "name, spell",
    [("Localizable.xcstrings", strings), ("package-lock.json", lock), ("prices.csv", rows), ("pod.yaml", manifest)],
)
def test_git_takes_two_additions(store, name, spell):
    def git(*words):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *words],
            cwd=store.folder,
            env=store.env,
            check=True,
            capture_output=True,
        )

    git("init", "-b", "ours")
    setup = store.run("--generate", "git")[0].splitlines()
    store.write(".gitattributes", "\n".join(line for line in setup if line.startswith("*")))
    for line in setup:
        if line.startswith("git"):
            git(*shlex.split(line.replace('"docshell --', f'"{BINARY} --'))[1:])
    for names, then in [
        ("a", ["checkout", "-b", "theirs"]),
        ("ac", ["checkout", "ours"]),
        ("ab", ["merge", "--no-edit", "theirs"]),
    ]:
        store.write(name, spell(*names))
        git("add", "-A")
        git("commit", "-m", names)
        git(*then)
    assert store.read(name).decode() == spell(*"abc")

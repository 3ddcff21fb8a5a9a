"""Writes through `*` and `..`, piped input as a filter, and references that follow a key."""

import json
import random
import re

import pytest

NAMES = ["a", "b", "c"]
GONE = object()


def tree(rng, depth, counter):
    """Each scalar is different, so that its bytes can be found again."""
    kind = rng.random()
    if depth == 0 or kind < 0.2:
        return next(counter) + 0.5
    if kind < 0.4:
        return [tree(rng, depth - 1, counter) for _ in range(rng.randint(0, 3))]
    return {name: tree(rng, depth - 1, counter) for name in rng.sample(NAMES, rng.randint(0, 3))}


def edited(value, steps, change):
    """The value with `change` applied to what is there at the steps, inner matches first."""
    if not steps:
        return change(value)
    step, rest = steps[0], steps[1:]

    def entry(name, inner):
        if step.startswith(".."):
            inner = edited(inner, steps, change)
        if step == ".*" or name == step.lstrip("."):
            return edited(inner, rest, change)
        return edited(inner, steps, change) if name is None and not step.startswith("..") else inner

    if isinstance(value, list):
        return [new for inner in value if (new := entry(None, inner)) is not GONE]
    if isinstance(value, dict):
        return {name: new for name, inner in value.items() if (new := entry(name, inner)) is not GONE}
    return value


def scalars(text):
    return re.findall(r"\d+\.50", text)


@pytest.mark.parametrize("padding", [0, 70_000], ids=["held", "streamed"])
def test_random_path_edits_agree_with_a_model(store, request, padding):
    rng = random.Random(f"{request.config.getoption('seed')} {padding}")
    done = 0
    for _ in range(150):
        counter = iter(range(10**6))
        value = {"a": tree(rng, 4, counter), "b": {"pad": "x" * padding, "c": tree(rng, 3, counter)}}
        steps = [rng.choice([".*", "..a", "..b", ".a", ".b", ".c"]) for _ in range(rng.randint(1, 3))]
        if sum(step.startswith("..") for step in steps) > 1 or not any(s == ".*" or ".." in s for s in steps):
            continue
        path = "".join(steps)
        choices = {f"t unset this{path}": lambda _: GONE}
        if steps[-1] == ".*":
            choices[f"t{path} delete all"] = lambda _: GONE
        if ".." in path:
            choices[f"t update this{path} = 7"] = lambda _: 7
        statement, change = rng.choice(sorted(choices.items()))
        text = re.sub(r"\.5\b", ".50", json.dumps(value, indent=rng.choice([None, 2])))
        store.write("t.json", text)
        wanted = edited(value, steps, change)
        _, err = store.run("-e", statement, status=None)
        after = store.read("t.json").decode()
        assert json.loads(after) == wanted, (statement, text.replace("x" * 100, ""), err)
        assert ("error" in err) == (wanted == value), (statement, err)
        assert scalars(after) == scalars(re.sub(r"\.5\b", ".50", json.dumps(wanted)))
        if "update" in statement and len(scalars(text)) - len(scalars(after)) == after.count(": 7"):
            assert re.sub(r"\d+\.50|7", "", after).count("\n") <= text.count("\n")
        done += wanted != value
    assert done > 30


@pytest.mark.parametrize("padding", [0, 70_000], ids=["held", "streamed"])
def test_only_the_named_bytes_change(store, padding):
    text = '{"pad": "%s",\n "m": {\n  "x": {"v": 1.50 /* one */},\n  "y": {"v": 2}, // two\n  "x": {"v": 3}\n }\n}\n'
    text %= "p" * padding
    for statement, wanted, summary in [
        ("t update m.*.v = 0", text.replace("2}", "0}").replace("3}", "0}"), "2 values"),
        ("t..v where this == 2 update this = 5", text.replace("2}", "5}"), "updated 1 value"),
        ("t update m.y.w = []", text.replace("2}", '2, "w": []}'), "updated 1 document"),
        (
            "t..x delete all",
            text.replace('  "x": {"v": 1.50 /* one */},\n', "").replace(', // two\n  "x": {"v": 3}', " // two"),
            "deleted 1 value",
        ),
    ]:
        store.write("t.json", text)
        assert summary in store.do(statement)[1]
        assert store.read("t.json").decode() == wanted
        store.do("undo")
        assert store.read("t.json").decode() == text


def test_members_move_with_their_comments(store):
    store.write("t.json", '{\n  // about b\n  "b": 1.50, // bee\n  "a": {"y": 1, "x": 2}\n}\n')
    store.do("t update this = {a: {x: 2, y: 1}, b: b}")
    assert store.read("t.json") == b'{\n  "a": {"x": 2, "y": 1},\n  // about b\n  "b": 1.50 // bee\n}\n'
    store.write("u.json", '[{"id": 1, "o": {"b": 1, "a": 2}}]')
    assert "0 updated" in store.do("u upsert {id: 1, o: {a: 2, b: 1}}")[1]


def test_a_column_of_json_takes_the_same_paths(store):
    store.do('[{id: 1, m: {x: {v: 1}, y: {v: 2}}}] export "d.sqlite"')
    statements = 'd update m.*.v += 1; d each m.* where key() == "x" delete; d rename ..v to w; d.m'
    assert store.value(statements, "d.sqlite") == [{"y": {"w": 3}}]


def test_a_table_shows_the_names_of_a_map(store):
    store.write("t.json", {"m": {"first": {"v": 1}, "second": {"v": 2}}, "n": {"third": 3}})
    assert store.do("t.m.* sort v desc", "-o", "table")[0].split()[4:] == ["second", "2", "first", "1"]
    assert store.do("t.n.*", "-o", "table")[0].split()[4:] == ["third", "3"]


def test_maps_are_described_once_and_records_in_full(store):
    languages = [f"l{n}" for n in range(20)]
    strings = {f"text {n}": {"in": {name: {"state": "new"} for name in languages}} for n in range(2000)}
    store.write("t.json", {"strings": strings})
    assert store.value("t describe get field")[-1] == "strings.*.in.*.state"
    store.write("wide.json", [{f"c{n}": n for n in range(1200)}] * 3)
    assert store.value("wide schema count") == 1200


def test_piped_input_is_printed_once_with_its_edits(store):
    text = '﻿{ "a": 1, // one\r\n  "l": [1, 2] }'
    for statements, wanted in [
        ("update a = 2; input.l where this == 1 delete", text.replace("1, //", "2, //").replace("1, 2", "2")),
        ("input where a == 9 update a = 0", text),
        ("begin; input update a = 5; rollback", text),
    ]:
        assert store.run("-q", "-e", statements, stdin=text)[0] == wanted
    assert store.run("-q", "-e", "input update a = 2; exit 3", stdin=text, status=3)[0] == ""
    assert '+{"n":2}' in store.run("--dry-run", "-e", "input update n += 1", stdin='{"n":1}\n{"n":5}\n')[0]


def test_references_follow_a_key(store):
    store.write("users.json", [{"id": 1, "boss": 2}, {"id": 2, "boss": None}])
    store.write("profiles.json", [{"id": "1"}])
    store.write("photos.jsonl", '{"profileIds": ["1", "9"]}\n')
    assert (
        "relate users.boss to users on update cascade"
        in store.do("relate users.boss to users; users last update id = 5; undo")[1]
    )
    relations = ["users.boss to users", "profiles.id to users", "photos.profileIds to profiles"]
    store.write("store.dsh", "".join(f"relate {relation} on update cascade\n" for relation in relations))
    assert "updated 1 referrer in photos.jsonl" in store.do("users update id += 1")[1]
    assert store.value("[users.boss, profiles.id, photos.profileIds]") == [[3, None], ["2"], ["2", "9"]]
    store.do("users update id += 1, boss += 1")
    assert store.value("users first get boss") == 4

"""Loops over large values, and files that are one large object, give what small ones do."""

import json

import pytest

COUNT = 4000
CONFIG = {
    "name": "c",
    "limits": {"low": 1},
    "byName": {f"k{n}": n for n in range(COUNT)},
    "items": [{"id": n, "v": n % 7} for n in range(COUNT)],
}


@pytest.fixture(name="text")
def text_fixture(store):
    text = json.dumps(CONFIG, indent=2).replace('"name": "c",', '"name": "c", // kept')
    store.write("cfg.json", text)
    store.write("q.json", [{"id": n} for n in range(20)])
    return text


@pytest.mark.parametrize(
    ("statement", "old", "new", "summary"),
    [
        ('cfg update name = name + "d"', '"name": "c"', '"name": "cd"', "1 document in cfg.json"),
        ("cfg update limits.high = limits.low", '"low": 1', '"low": 1,\n    "high": 1', "1 document in cfg.json"),
        ('cfg update name = "c"', "", "", "0 documents in cfg.json, 1 unchanged"),
        (
            "cfg each items where id == 9 update w = v",
            '"id": 9,\n      "v": 2',
            '"id": 9,\n      "v": 2,\n      "w": 2',
            "1 element in cfg.json",
        ),
    ],
)
def test_an_update_changes_only_its_bytes_and_can_be_undone(store, text, statement, old, new, summary):
    assert store.do(statement)[1] == f"updated {summary}\n"
    assert store.read("cfg.json").decode() == text.replace(old, new, 1)
    if old:
        store.do("undo")
        assert store.read("cfg.json").decode() == text


def test_a_failed_update_changes_no_member(store, text):
    assert "division by zero" in store.refuse('cfg update name = "d", limits.low = 1 / 0')
    assert "did you mean `low`" in store.refuse('cfg update name = "d", limits.low = limits.loww')


@pytest.mark.parametrize(
    ("statements", "result"),
    [
        ("cfg select name, limits.low", {"name": "c", "low": 1}),
        ('q get @cfg.byName["k\\(id * 3)"] | sum', 570),
        ("cfg each items where v == 6 limit 2 get id", [6, 13]),
        ("cfg each items where id < 9 get ^.name | distinct", ["c"]),
        (
            "let $l = cfg.items; let $a = []; for $n in q { let $a = $a + ($l where id == $n.id get v) }; sum($a)",
            57,
        ),
        ("let $a = [1]; let $b = $a; for $n in [2, 3] { let $a = $a + [$n] }; [$a, $b]", [[1, 2, 3], [1]]),
        ('let $l = cfg.items.id; let $c = 0; for $n in q { if "\\($n.id * 400)" in $l { let $c = $c + 1 } }; $c', 10),
        ("begin; for $n in q { cfg each items where id == $n.id update v += 1 }; cfg.items sum v; rollback", 12014),
        ("begin; q insert {id: 20}; for $n in range(0, 19) { q first delete }; q; rollback", [{"id": 20}]),
        ("begin; q first delete; q first delete; rollback; q first", {"id": 0}),
        ("begin; q insert {id: 20}; q last delete; q last delete; q last; rollback", {"id": 18}),
    ],
)
def test_answer(store, text, statements, result):
    assert store.value(statements) == result


def test_a_misspelt_member_is_doubted(store, text):
    assert "did you mean `name`" in store.do("cfg get nmae")[1]


@pytest.mark.parametrize("order", ["", "sort id desc", "sort v"])
def test_an_update_of_very_many_documents_is_exact_and_can_be_undone(store, order):
    def text(change):
        return "".join(f'{{"id": {n}, "v": {change(n, n % 11)}}}\n' for n in range(25_000))

    old = text(lambda n, v: v)
    store.write("t.jsonl", old)
    store.do(f"begin; t first update v = 50; t {order} update v += 1; t where id == 24000 update v = v * 2; commit")
    assert store.read("t.jsonl").decode() == text(lambda n, v: 51 if n == 0 else (v + 1) * (2 if n == 24_000 else 1))
    assert store.value(f"begin; t {order} update v = 0; t sum v; rollback") == 0
    store.do("undo")
    assert store.read("t.jsonl").decode() == old

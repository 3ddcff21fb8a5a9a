"""A pattern of paths is one collection."""

import gzip
import resource

import pytest
from watching import watch_fixture  # noqa: F401


@pytest.fixture
def logs(store):
    store.write("logs/a.json", '[{"id": 1, "n": 1}, {"id": 2, "n": 2}]\n')
    store.write("logs/b/c/one.json", '{ "id": 3, "n": 3 }\n')
    store.write("logs/b/rows.csv", "id,n\n4,4\n5,5\n")
    store.write("logs/old.jsonl.gz", gzip.compress(b'{"id": 6, "n": 6}\n'))
    store.write("logs/.hidden.json", '{"id": 9}')
    return store


def test_order_and_depth(logs):
    assert logs.value('from "logs/**" get id') == [1, 2, 3, 4, 5, 6]
    assert logs.value('from "logs/*.json*" get file()') == ["logs/a.json"] * 2 + ["logs/old.jsonl.gz"]
    assert logs.value('load "logs/*/*.csv"; logs sum n') == 9
    assert 'from "logs/*"' in logs.refuse("logs count")


def test_a_file_of_that_very_name_comes_first(store):
    store.write("a[1].json", [1])
    store.write("a1.json", [2])
    assert store.value('from "a[1].json"') == [1]
    assert store.value('from "a[12].json"') == [2]


def test_writes_are_one_transaction(logs):
    before = logs.snapshot()
    assert "old.jsonl.gz is compressed" in logs.refuse('from "logs/**" update n = 0')
    assert "already has a document with id 5" in logs.refuse('from "logs/**" where id == 1 update id = 5')
    logs.do(
        'load "logs/**"; begin; logs where id in [2, 3, 5] update n = n * 10; logs where id in [1, 4] delete; commit'
    )
    assert logs.snapshot() == before | {
        "logs/a.json": b'[{"id": 2, "n": 20}]\n',
        "logs/b/c/one.json": b'{ "id": 3, "n": 30 }\n',
        "logs/b/rows.csv": b"id,n\n5,50\n",
    }
    logs.do('from "logs/**" where id == 3 delete')
    assert logs.read("logs/b/c/one.json") == b"[]\n"
    logs.do("undo; undo")
    assert logs.snapshot() == before


def test_a_fault_names_its_file(logs):
    logs.write("logs/bad.json", "{\n  oops")
    assert logs.refuse('from "logs/*.json" update n = 0').startswith("logs/bad.json:2:3")


def test_more_files_than_descriptors(store):
    for n in range(1000):
        store.write(f"d/{n:04}.jsonl", {"id": n})

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))

    statements = 'load "d/*.jsonl"; d where id % 100 == 99 update seen = true; d where seen ?? false sum id'
    assert store.run("-e", statements, preexec_fn=limit)[0] == "5490\n"
    assert store.load("d/0999.jsonl") == {"id": 999, "seen": True}


def test_watch_sees_a_new_file(store, watch):
    store.write("d/1.csv", "id\n1\n")
    watcher = watch("-e", 'watch from "d/*.csv"')
    assert watcher.events(1) == [("added", {"id": 1})]
    store.write("d/2.csv", "id\n2\n")
    assert watcher.events(1) == [("added", {"id": 2})]

"""An index never changes an answer."""

import os

import pytest

UUID = "6513270e-269e-4d37-b2a7-4de452e6b438"
VALUES = [1, "1", 1.0, [1, 2], None, "é", "e\u0301", {"id": 3}, True, UUID.upper()]
DOCUMENTS = [{"id": key, "v": VALUES[key % 10], "o": {"k": key % 3}} for key in range(60)] + [{"id": 60}]
TESTS = ["v == 1", 'v == "é"', "v == null", "v in [2, true, []]", "v == [1, 2]", f'v == "{UUID}"', "o.k == 1.0"]


@pytest.fixture
def indexed(store):
    store.write("t.json", DOCUMENTS)
    store.do("index t.id")
    return store


@pytest.mark.parametrize("test", [*TESTS, "id == 5 and position() == 5", "id == 60 and v == null"])
def test_an_index_gives_the_answer_of_a_scan(store, test):
    store.write("t.json", DOCUMENTS)
    scanned = store.value(f"t where {test}")
    store.do("index t.id; index t.v; index t.o.k")
    assert scanned and store.value(f"t where {test}") == scanned


def test_listing_explaining_and_dropping(indexed):
    assert indexed.value("index select collection, field") == [{"collection": "t", "field": "id"}]
    assert list(indexed.snapshot()) == ["t.json"]
    assert "stored index" in indexed.do("explain t where id == 3")[0]
    assert indexed.value("unindex t.id; index") == []
    assert "stored index" not in indexed.do("explain t where id == 3")[0]


def test_a_rewrite_of_the_same_size_and_time_is_noticed(indexed):
    path = indexed.folder / "t.json"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"id": 59', b'"id": 99'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert indexed.value("t where id in [59, 99] get id") == [99]


def test_writes_are_seen_before_and_after_their_commit(indexed):
    query = "t where id in [3, 4, 70] get id"
    assert indexed.value(f"begin; t where id == 3 update id = 70; t where id == 4 delete; {query}; commit") == [70]
    assert indexed.value(query) == [70]


def test_a_misspelt_field_is_still_a_doubt(indexed):
    assert "`vv`" in indexed.refuse("t where id == 3 and not vv delete")


def test_a_damaged_index_is_passed_over(indexed):
    (path,) = (path for path in (indexed.root / "cache").rglob("*") if path.is_file())
    good = path.read_bytes()
    for offset in range(0, len(good), len(good) // 15):
        for damaged in (good[:offset], good[:offset] + bytes([good[offset] ^ 1]) + good[offset + 1 :]):
            path.write_bytes(damaged)
            assert indexed.value(f"t where id in {list(range(61))} count") == 61


def test_an_index_of_version_1_is_not_used(indexed):
    """It is laid out as version 2 is, and hashed dates and wrappers by their spelling."""
    (path,) = (path for path in (indexed.root / "cache").rglob("*") if path.is_file())
    path.write_bytes(path.read_bytes().replace(b"docshell-index 3\n", b"docshell-index 1\n"))
    assert indexed.value("index get current") == []
    assert "stored index" not in indexed.do("explain t where id == 3")[0]
    assert indexed.value("index t.id; index get current") == [True]

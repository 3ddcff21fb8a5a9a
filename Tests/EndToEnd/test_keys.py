"""New keys, and the references that other files hold."""

import pytest


@pytest.mark.parametrize("note", [{"userId": 3}, {"user_ids": ["3", 4]}, {"user": {"id": 3}}, {"by": [{"userID": 3}]}])
def test_a_key_that_is_referred_to_is_not_given_again(store, note):
    store.write("users.json", [{"id": 1}, {"id": 3}])
    store.write("notes.json", [note])
    store.write("broken.json", '[{"userId": ')
    assert "1 reference in notes." in store.do("users where id == 3 delete")[1]
    store.do("users insert [{}, {}]")
    assert store.value("users get id") == [1, 2, 5 if "user_ids" in note else 4]


@pytest.mark.parametrize("other", [{"userId": 2}, {"notes": [], "session": {"userId": 2}}])
def test_a_single_object_may_hold_the_reference(store, other):
    store.write("users.json", [{"id": 1}])
    store.write("other.json", other)
    assert store.value("users insert {}; users get id") == [1, 3]


def test_a_declared_relation_counts_too(store):
    store.write("db.json", {"users": [{"id": 1}], "notes": [{"author": n} for n in range(2, 100)]})
    store.do("relate notes.author to users; users insert {}")
    assert store.value("users get id") == [1, 100]


def test_a_reference_that_the_transaction_adds_counts(store):
    store.write("db.json", {"users": [{"id": 1}], "notes": [{"text": "a"}]})
    store.do("begin; users insert {}; notes insert {userId: 3}; users insert {}; commit")
    assert store.value("users get id") == [1, 2, 4]


def test_a_file_that_was_only_searched_may_be_exported_over(store):
    store.write("users.json", [{"id": 1}])
    store.write("report.json", [{"userId": 1}])
    store.do('users insert {}; users select userId: id export "report.json" overwrite')
    assert store.load("report.json") == [{"userId": 1}, {"userId": 2}]


def test_wrapped_keys_are_continued(store):
    store.write("a.json", [{"_id": {"$oid": "1" * 24}}])
    store.write("b.json", [{"id": {"$numberLong": "7"}}])
    store.do("a insert {}; b insert {}")
    assert len(bytes.fromhex(store.load("a.json")[1]["_id"]["$oid"])) == 12
    assert store.load("b.json")[1] == {"id": {"$numberLong": "8"}}
    assert "already has" in store.refuse(f'a insert {{_id: "{"1" * 24}"}}')

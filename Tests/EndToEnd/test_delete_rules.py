"""What a delete does to the references that it leaves behind."""

import pytest


@pytest.fixture
def blog(store):
    store.write("users.json", [{"id": 1}, {"id": 2}])
    store.write("posts.json", [{"id": 1, "userId": 1, "fans": [1, 2, {"id": 1}]}, {"id": 2, "userId": 2, "fans": []}])
    store.write("notes.json", [{"id": 1, "postId": "1"}])
    return store


def test_the_default_rule_counts_dangling_references(blog):
    _, err = blog.do("relate posts.fans to users; users first delete")
    assert "2 references in posts.fans are left dangling" in err


@pytest.mark.parametrize("statement", ["posts first delete", "posts first update id = 99"])
def test_a_relation_found_in_the_same_file_warns(example, statement):
    assert "2 references in comments.postId" in example.do(statement)[1]


@pytest.mark.parametrize("statement", ["users first delete", "users replace []"])
def test_restrict(blog, statement):
    assert "restrict" in blog.refuse(f"relate posts.userId to users on delete restrict; {statement}")


def test_unlink(blog):
    blog.write(
        "store.dsh", "relate posts.userId to users on delete unlink\nrelate posts.fans to users on delete unlink"
    )
    blog.do("users first delete")
    assert blog.load("posts.json")[0] == {"id": 1, "userId": None, "fans": [2]}


def test_a_cascade_is_one_commit(blog):
    blog.write("store.dsh", "relate posts.userId to users on delete cascade")
    before = blog.snapshot()
    assert "restrict" in blog.refuse("relate notes.postId to posts on delete restrict; users first delete")
    blog.do("relate notes.postId to posts on delete cascade; users first delete")
    assert blog.value("[users.id, posts.id, notes.id]") == [[2], [2], []]
    blog.do("undo")
    assert blog.snapshot() == before


def test_a_cascade_ends_on_a_cycle(store):
    store.write("t.json", [{"id": 1, "next": 2}, {"id": 2, "next": 1}, {"id": 3, "next": 3}])
    store.do("relate t.next to t on delete cascade; t first delete")
    assert store.value("t get id") == [3]


def test_replacing_a_document_under_its_key_does_not_cascade(blog):
    blog.do("relate posts.userId to users on delete cascade; users replace users with seen: true")
    assert blog.value("posts count") == 2


def test_a_rule_on_a_misspelt_collection_is_not_ignored(blog):
    _, err = blog.run("-e", "relate psots.userId to users on delete restrict; users first delete", status=None)
    assert "psots" in err


@pytest.mark.parametrize("prefix", ["n", "other"])
def test_a_large_file_that_refers_to_itself_is_told_from_one_that_does_not(store, prefix):
    store.write("t.json", [{"id": f"n{n}", "above": f"{prefix}{8999 - n // 2}", "x": "x" * 1000} for n in range(9000)])
    _, err = store.run("-e", "t last delete")
    assert ("2 references in t.above are left dangling" in err) == (prefix == "n"), err


@pytest.mark.parametrize("field", ["userId", "USER_ID"])
def test_a_referrer_is_found_whose_name_spans_two_blocks_of_its_file(store, field):
    store.write("users.json", [{"id": 1}])
    store.write("posts.json", '[{"pad": "'.ljust((96 << 10) - 6, "x") + f'", "{field}": 1}}]')
    assert f"posts.{field} is left dangling" in store.run("-e", "users first delete")[1]


@pytest.mark.parametrize("write", ["update id = null", "unset id"])
def test_no_cascade_is_advised_for_a_key_that_is_gone(blog, write):
    _, err = blog.run("-e", f"users first {write}")
    assert "left dangling" in err and "has lost its key" in err and "cascade" not in err

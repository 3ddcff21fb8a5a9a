"""`undo` and `changes`."""

import resource

import pytest

TEXT = '// pets\r\n[{"id": 1, "n": 1.50}, {"id": 2, "n": NaN},]'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_undo_takes_back_one_commit(store, encoding):
    store.write("t.json", TEXT.encode(encoding))
    states = []
    for statement in ["t update n = 2", "create u", "begin; u insert t; t first delete; commit", "t delete all"]:
        states.append(store.snapshot())
        store.do(statement)
    for state in reversed(states):
        store.do("undo")
        assert store.snapshot() == state
    assert "nothing to undo" in store.refuse("undo")


def test_changes_lists_the_newest_first(store):
    store.write("t.json", TEXT)
    assert store.value("create u; t insert {}; t first delete; undo; changes select statement, files") == [
        {"statement": "t insert {}", "files": ["t.json"]},
        {"statement": "create u", "files": ["u.json"]},
    ]


def test_undo_refuses_a_changed_file_until_it_is_changed_back(store):
    store.write("t.json", TEXT)
    store.do("t insert {}")
    saved = store.read("t.json")
    store.write("t.json", saved.replace(b"1.50", b"1.51"))
    assert "t.json has changed since" in store.refuse("undo")
    store.write("t.json", saved)
    store.do("undo")
    assert store.read("t.json") == TEXT.encode()


def test_a_hundred_commits_are_kept(store):
    store.write("t.json", {"n": 0})
    assert store.value(f"for $i in {list(range(103))} {{ t update n += 1 }}; changes count") == 100
    assert store.value(f"for $i in {list(range(100))} {{ undo }}; t.n") == 3


def test_records_are_small_and_private(store):
    store.write("t.json", [{"id": key, "n": 0} for key in range(5000)])
    store.do("t first update n = 1; t last update n = 1")
    paths = list((store.root / "state/docshell").rglob("*"))
    assert 0 < sum(path.stat().st_size for path in paths if path.is_file()) < 2000
    assert all(path.stat().st_mode & 0o077 == 0 for path in paths)


def test_each_store_has_its_own_history(store):
    store.write("t.json", TEXT)
    store.write("other/t.json", TEXT)
    store.do("t insert {}")
    assert "nothing to undo" in store.refuse("undo", "other")


def test_a_dry_run_of_undo_keeps_the_record(store):
    store.write("t.json", "[1]\n")
    store.do("t update this = 2")
    assert store.do("undo", "--dry-run")[0].endswith("-[2]\n+[1]\n")
    assert store.value("[t, (changes count)]") == [[2], 1]


def test_a_write_that_cannot_be_recorded_warns(store):
    store.write("t.json", TEXT)
    (store.root / "state").write_text("not a folder")
    assert "cannot be undone" in store.do("t insert {}")[1]
    assert "cannot be undone" in store.refuse("t insert {}", "--fail-on-warning")


def test_undo_does_not_pass_over_a_change_that_has_no_record(store):
    store.write("small.json", [1])
    store.write("large.json", ["x" * 100_000])
    store.do("small insert 2")

    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "cannot be undone" in store.run("-e", "large delete all", preexec_fn=limit_size)[1]
    store.do("small insert 3; undo")
    assert "could not be recorded" in store.refuse("undo")
    assert store.load("small.json") == [1, 2]

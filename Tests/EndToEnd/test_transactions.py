"""`begin`, `commit` and `rollback`, and runs that must not write."""

import json
import subprocess

import pytest

TRANSFER = "begin; a update n -= 1; b update n += 1"


@pytest.fixture
def bank(store):
    store.write("a.json", [{"id": 1, "n": 10}])
    store.write("b.json", [{"id": 1, "n": 0}])
    return store


def test_a_commit_saves_every_file(bank):
    assert bank.value(f"{TRANSFER}; a.n + b.n; commit") == [9, 1]
    assert bank.value("a.n + b.n") == [9, 1]
    assert sorted(bank.snapshot()) == ["a.json", "b.json"]


def test_a_rollback_saves_nothing(bank):
    before = bank.snapshot()
    assert bank.value(f'{TRANSFER}; create c; a export "a.csv"; rollback; a.n + b.n') == [10, 0]
    assert bank.snapshot() == before


@pytest.mark.parametrize("ending", ["", "exit 0", "assert false; commit", "a insert {id: 1}; commit", "begin", "undo"])
def test_a_script_that_fails_or_ends_rolls_back(bank, ending):
    bank.refuse(f"{TRANSFER}; {ending}")


@pytest.mark.parametrize("statement", ["commit", "rollback"])
def test_an_end_needs_a_beginning(bank, statement):
    assert "no transaction" in bank.refuse(statement)


def test_statements_before_a_failure_stay_saved(bank):
    bank.run("-e", "a update n = 1; assert false; b update n = 1", status=1)
    assert bank.value("a.n + b.n") == [1, 0]


def test_overlapping_parts_of_one_file(store):
    store.write("db.json", '{"a": [{"id": 1}], "p": {"n": 1.0, "q": [{"id": 1}]}}')
    store.do(
        """begin
a insert {}; db update z = 1; a insert {}; db.a where id == 2 delete
p.q insert {}; p update m = 2; p.q insert {}; db rename a to c; c insert {}
commit"""
    )
    assert store.read("db.json") == (
        b'{"c": [{"id": 1}, {"id": 3}, {"id": 4}], '
        b'"p": {"n": 1.0, "q": [{"id": 1}, {"id": 2}, {"id": 3}], "m": 2}, "z": 1}'
    )


def test_two_names_for_one_file_share_their_changes(bank):
    (bank.folder / "alias.json").symlink_to("a.json")
    assert bank.value("begin; a insert {}; alias insert {}; commit; a.id") == [1, 2, 3]


@pytest.mark.parametrize("work, changed", [("a update n = 1", "a"), ("a update n = @b[0].n", "b"), ("create c", "c")])
def test_a_commit_conflicts_with_a_change_to_what_it_read(bank, work, changed):
    # Reading `input` holds the script until its standard input closes.
    shell = bank.start("-e", f"begin; {work}; input count; commit", stdin=subprocess.PIPE)
    shell.stderr.readline()
    bank.write(f"{changed}.json", [{"id": 1, "n": 77}])
    before = bank.snapshot()
    _, err = shell.communicate(timeout=60)
    assert shell.returncode == 1 and b"conflict" in err
    assert bank.snapshot() == before


@pytest.mark.parametrize(
    "statement", ["a insert {}", "a delete all", "create c", 'a export "a.csv"', "undo", 'migrate "m" { }']
)
def test_read_only(bank, statement):
    assert "--read-only" in bank.refuse(statement, "--read-only")


@pytest.mark.parametrize(
    "name, content",
    [
        ("t.json", json.dumps([{"id": key, "n": 0} for key in range(20)], indent=2) + "\n"),
        ("t.json", '\ufeff[\r\n{"id": 1, "n": 0},\r\n{"id": 2, "n": 0}\r\n]'),
        ("t.jsonl", '{"id":1,"n":0}\n{"id":2,"n":0}'),
        ("my data/é.json", '[{"id":1,"n":0},{"id":2,"n":0}]'),
    ],
    ids=["indented", "Windows", "lines", "spaces"],
)
def test_patch_applies_a_dry_run(store, name, content):
    script = f'load "{name}" as t; t first delete; t last update n = 1; t insert {{}}; u seed t limit 1'
    store.write(name, content)
    before = store.snapshot()
    diff, _ = store.do(script, "--dry-run")
    assert store.snapshot() == before and store.value("changes") == []
    subprocess.run(["patch", "-p1", "--batch", "--binary"], cwd=store.folder, input=diff.encode(), check=True)
    patched = store.snapshot()
    store.write(name, content)
    (store.folder / "u.json").unlink()
    store.do(script)
    assert store.snapshot() == patched


def test_exit_code_says_whether_anything_would_change(bank):
    bank.refuse("a update n = 1", "--dry-run", "--exit-code")
    assert bank.do("a update n = 10", "--dry-run", "--exit-code")[0] == ""


def test_a_dry_runs_diff_applies_for_a_link_and_a_new_empty_file(store):
    store.write("data/real.json", [1])
    (store.folder / "link.json").symlink_to("data/real.json")
    diff = store.do('load "a log.jsonl" as log; create log; link insert 2', "--dry-run")[0]
    subprocess.run(["patch", "-p1"], input=diff.encode(), cwd=store.folder, check=True)
    assert (store.load("link.json"), store.read("a log.jsonl")) == ([1, 2], b"")
    assert (store.folder / "link.json").is_symlink()


def test_a_dry_run_says_when_its_diff_cannot_be_applied(store):
    store.write("wide.json", "[1]".encode("utf-16"))
    (store.folder / "far.json").symlink_to(store.write("../far.json", [1]))
    assert "is UTF-16" in store.do("wide insert 2", "--dry-run")[1]
    assert "outside the store" in store.do("far insert 2", "--dry-run")[1]

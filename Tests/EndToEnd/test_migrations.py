"""`migrate` and `migrations`."""

import shutil

import pytest

RECORD = ".docshell-migrations.json"
BUMP = 'migrate "bump" { t update n += 1 }'


@pytest.fixture
def counter(store):
    store.write("t.json", [{"id": 1, "n": 0}])
    return store


def test_a_migration_runs_once(counter):
    counter.do(BUMP)
    assert counter.value(f"{BUMP}; t.n", "--read-only") == [1]
    (entry,) = counter.value("migrations")
    assert list(entry) == ["name", "applied"] and entry["name"] == "bump"


def test_the_record_travels_with_the_data(counter):
    counter.do(BUMP)
    shutil.copytree(counter.folder, counter.root / "copy")
    assert counter.value(f"{BUMP}; t.n", counter.root / "copy") == [1]


def test_racing_shells_apply_it_once(counter):
    shells = [counter.start("-q", "-e", BUMP) for _ in range(5)]
    assert [shell.communicate(timeout=60) for shell in shells] == [(b"", b"")] * 5
    assert counter.value("[t[0].n, (migrations count)]") == [1, 1]


@pytest.mark.parametrize("ending", ["assert false", "exit 0", "commit", "begin", 'migrate "inner" { }'])
def test_a_failed_migration_leaves_nothing(counter, ending):
    counter.refuse(f'migrate "m" {{ t update n = 1; create u; {ending} }}')


def test_a_changed_block_warns_and_a_reformatted_one_does_not(counter):
    counter.do(BUMP)
    assert counter.value('migrate "bump" {\n  t  update n += 1  # one more\n}\nt.n') == [1]
    assert "has changed" in counter.do('migrate "bump" { t update n += 2 }')[1]
    assert counter.value("t.n") == [1]


def test_undo_takes_the_record_back_too(counter):
    before = counter.snapshot()
    counter.do(f"{BUMP}; undo")
    assert counter.snapshot() == before


def test_a_block_that_reaches_another_folder_runs_once(store):
    store.write("old/t.json", [{"id": 1}])
    out, _ = store.do(
        'let $n = 0; let $path = "old/t.json"\n'
        'migrate "m" { print "moving"; let $n = $n + 1; from $path update n = $n }'
    )
    assert (out, store.load("old/t.json")) == ("moving\n", [{"id": 1, "n": 1}])


@pytest.mark.parametrize(
    "record", ["", "[]", '{"format": 1}', '{"format": 1, "migrations": 5}', '{"format": 1, "migrations": {}}']
)
def test_a_damaged_record_stops_the_migration(counter, record):
    counter.write(RECORD, record)
    assert RECORD in counter.refuse(BUMP)

"""Past `--memory`, work goes through temporary files, with the same answers."""

import json
import random
import resource
import signal

import pytest

MAKER = random.Random(8)
KEYS = [None, True, 1, 1.0, "1", "é", "e\u0301", "2024-01-02", [1, 2], {"a": 1}, 1e30, -0.5, "Zoë", "zoe"]
ROWS = [
    {
        "id": n,
        "k": MAKER.choice(KEYS) if n % 50 == 0 else MAKER.randrange(15_000),
        "v": MAKER.choice([None, MAKER.randrange(999) / 8, MAKER.randrange(50)]),
        "text": "x" * MAKER.choice([3, 3, 3, 700]) + str(n % 977),
    }
    for n in range(30_000)
]
STATEMENTS = [
    "t sort v desc, text",
    "t with third: v / 3 sort third get third * 3",
    "t summarize n: count(), s: sum(v), top: max(text), last: last(text), sd: stddev(v) by k",
    "t summarize m: median(v), d: count(distinct text), l: list(id), a: first(text), z: last(text) by k",
    "t group k select k, count, low: min(items.v), kinds: count(distinct(items.v))",
    "t group k",
    "t distinct by [k, text] get id",
    "t duplicates by k, v get id",
    "t left join t as other on k == other.k and id < other.id get [id, other.id]",
    "t window r: rank(v), s: running(sum(v)), p: lag(text) by k",
]


@pytest.fixture(name="scratch")
def scratch_fixture(store, tmp_path):
    store.write("t.jsonl", "".join(json.dumps(row) + "\n" for row in ROWS))
    folder = tmp_path / "scratch"
    folder.mkdir()
    store.env["TMPDIR"] = str(folder)
    return folder


@pytest.mark.parametrize("statement", STATEMENTS)
def test_the_answer_is_the_same_and_nothing_is_left(store, scratch, statement):
    assert store.do(statement, "-o", "jsonl", "--memory", "1MB") == store.do(statement, "-o", "jsonl")
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("statement", STATEMENTS)
def test_it_does_spill_and_names_a_folder_that_is_missing(store, scratch, statement):
    scratch.rmdir()
    store.do(statement)
    assert f"temporary file in {scratch}" in store.refuse(statement, "--memory", "1MB")


def test_a_full_folder_is_an_error_that_changes_and_leaves_nothing(store, scratch):
    def allow_small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    before = store.snapshot()
    arguments = ["--memory", "1MB", "-e", "t sort text skip 5 delete"]
    _, err = store.run(*arguments, status=1, preexec_fn=allow_small_files)
    assert f"cannot write a temporary file in {scratch}" in err
    assert store.snapshot() == before and list(scratch.iterdir()) == []


def test_what_cannot_spill_is_refused(store):
    assert "more than the 8" in store.refuse(
        "range(1, 3000000) get [this] | limit 1 by this | count", "--memory", "8MB"
    )


@pytest.mark.parametrize("size", ["12", "0MB", "lots", "-1GB", "1e99GB"])
def test_a_size_needs_its_unit(store, size):
    assert "such as 256MB" in store.refuse("1", "--memory", size, status=2)

"""Files that end in .gz or .zst."""

import gzip
import json
import random
import zlib

import pytest

CHANCE = random.Random(1)
ROWS = [{"id": n, "v": CHANCE.randrange(10**9)} for n in range(40_000)]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()


def test_members_one_after_another(store):
    store.write("t.jsonl.gz", gzip.compress(LINES) + gzip.compress(b'{"id": -1,\n "v": 0}') + b"\0" * 9)
    assert store.value("t") == [*ROWS, {"id": -1, "v": 0}]
    assert store.value("[(t count), (t where id == 7 first).v, (t last).id]") == [40_001, ROWS[7]["v"], -1]
    assert "compressed, and so read-only" in store.refuse("t first delete")


@pytest.mark.parametrize("ending", ["json.gz", "jsonl.gz", "csv.gz", "json.zst", "jsonl.zst", "tsv.zst"])
def test_what_is_exported_reads_back(store, ending):
    store.write("rows.jsonl", LINES)
    store.do(f'rows export "t.{ending}"')
    assert store.value("t") == ROWS
    if ending == "jsonl.gz":
        assert [json.loads(line) for line in gzip.decompress(store.read("t.jsonl.gz")).splitlines()] == ROWS
    whole = store.read("t." + ending)
    for size in (0, 5, len(whole) // 2, len(whole) - 1):
        store.write("t." + ending, whole[:size])
        assert f"t.{ending} is cut off" in store.refuse('t export "out.json"')
    store.write("t." + ending, whole[:-3] + bytes(byte ^ 1 for byte in whole[-3:]))
    assert f"t.{ending} is damaged" in store.refuse("t count")


def test_a_fault_has_its_line(store):
    store.write("t.jsonl.gz", gzip.compress(LINES + b'{"id": oops}\n' + LINES))
    assert store.refuse("t count").startswith("t.jsonl.gz:40001:8: error: `oops`")


def test_the_plain_file_comes_first(store):
    store.write("t.json.gz", gzip.compress(b"[1]"))
    assert store.value("t") == [1]
    store.write("t.csv", "a\n2\n")
    assert store.value("t") == [{"a": 2}]
    store.write("db.json", {"t": [3]})
    assert store.value("t") == [3]


def test_a_compressed_pipe(store):
    out, _ = store.run("--input-format", "jsonl.gz", "-e", "input count", stdin=gzip.compress(LINES))
    assert out == "40000\n"


@pytest.mark.parametrize("ending", ["json", "jsonl"])
def test_what_expands_too_far_is_refused(store, ending):
    packer = zlib.compressobj(wbits=31)
    member = packer.compress(b" \n" * (8 << 20)) + packer.flush()
    store.write(f"t.{ending}.gz", gzip.compress(b"1\n2\n") + member * 2000)
    assert "expands past the limit" in store.refuse("t count", "--memory", "64MB")

"""Files that another program is writing to."""

import json
import resource
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

LINE = b'{"level":"info"}\n'


@contextmanager
def half_line_logger(path):
    """Writes numbered lines in two parts each, until the block ends. Gives the list of their numbers."""
    done, written = threading.Event(), []

    def write():
        with open(path, "ab", buffering=0) as log:
            while not done.is_set():
                log.write(b'{"theirs":')
                time.sleep(0.0001)
                log.write(b"%d}\n" % len(written))
                written.append(len(written))
                time.sleep(0.0001)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield written
    finally:
        done.set()
        thread.join()


def test_a_growing_log_is_read_as_far_as_it_reached(store):
    path = store.write("log.jsonl", LINE * 300_000)
    with half_line_logger(path):
        for _ in range(5):
            assert store.value('log where level == "info" sort level count') == 300_000


def test_inserts_between_another_programs_lines_lose_nothing(store):
    path = store.write("log.jsonl", LINE)
    with half_line_logger(path) as theirs:
        store.do(f"for $n in {list(range(100))} {{ log insert {{ours: $n}} }}")
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    assert [line["ours"] for line in lines if "ours" in line] == list(range(100))
    assert [line["theirs"] for line in lines if "theirs" in line] == theirs


def test_an_incomplete_line_is_passed_over_only_while_it_may_be_finished(store):
    path = store.write("log.jsonl", LINE + b'{"level":')
    assert "cut off" in store.refuse("log count")
    with open(path, "ab", buffering=0) as log:
        assert store.value("log count") == 1
        assert "incomplete" in store.refuse("log insert {}")
        log.write(b'"warn"}')
        assert store.value("log count") == 2


@pytest.mark.parametrize(
    ("before", "after"), [(b"1\n", b"1\n2\n"), (b"1\r\n", b"1\r\n2\r\n"), (b"1", b"1\n2"), (b"", b"2\n")]
)
def test_an_insert_keeps_the_file_and_can_be_undone(store, before, after):
    path = store.write("log.jsonl", before)
    inode = path.stat().st_ino
    store.do("log insert 2")
    assert (store.snapshot(), path.stat().st_ino) == ({"log.jsonl": after}, inode)
    store.do("undo")
    assert path.read_bytes() == before


def test_undo_does_not_cut_off_later_lines(store):
    path = store.write("log.jsonl", "1\n\n")
    with open(path, "ab", buffering=0) as log:
        store.do("log insert 2")
        log.write(b"3\n")
    assert "has changed since" in store.refuse("undo")
    path.write_text("1\n\n2\n")
    store.do("undo")
    assert path.read_text() == "1\n\n"


def test_what_would_lose_another_programs_lines_is_refused(store):
    log, data = store.write("log.jsonl", LINE), store.write("data.json", [1])
    with open(log, "ab"), open(data, "ab"):
        for statement in ["log delete all", "log update level = 1", "data insert 2"]:
            assert "open for writing" in store.refuse(statement)
    with open(log, "r+b"):
        assert "not in append mode" in store.refuse("log insert {}")


def test_a_log_with_other_hard_links_is_replaced(store):
    path = store.write("log.jsonl", "1\n")
    (store.root / "copy").hardlink_to(path)
    assert "hard links" in store.do("log insert 2")[1]
    assert (path.read_text(), (store.root / "copy").read_text()) == ("1\n2\n", "1\n")


def test_an_append_that_fills_the_disk_is_taken_back(store):
    store.write("log.jsonl", LINE * 1000)
    before = store.snapshot()
    limit = len(LINE) * 1000 + 8

    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    store.run("-e", "log insert [{a: 1}, {a: 2}]", status=1, preexec_fn=limit_size)
    assert store.snapshot() == before


@pytest.mark.parametrize(
    ("tail", "values"),
    [
        ('{"a":1}\n{"a":2}\n{"b":3}\n', [{"a": 1}, {"a": 2}, {"b": 3}]),
        ('{"a":1}\n{"a', []),
        ('{"a":1}\n{"a{"b":3}\n', [{"b": 3}]),
        ('{"b":0}\n{"a":1}\n{"a":{"b":3}\n{"b":4}\n', [{"b": 0}, {"b": 3}, {"b": 4}]),
        ('{"a":1}\n', [{"a": 1}]),
        ('{"a":7}\n', [{"a": 7}]),
        ("\0" * 16, []),
    ],
)
def test_recovery_takes_out_a_torn_append_and_nothing_else(store, tail, values):
    store.write("log.jsonl", "0\n" + tail)
    store.write(".docshell-ab.0.new.tmp", '{"a":1}\n{"a":2}\n')
    entry = {"name": "log.jsonl", "existed": True, "digest": "", "appendsAt": 2}
    store.write(".docshell-commit", {"format": 2, "id": "ab", "folders": ["."], "files": [entry]})
    before = store.snapshot()
    assert store.value("log", "--read-only") == [0, *values]
    assert store.snapshot() == before
    assert store.value("log") == [0, *values]
    assert list(store.snapshot()) == ["log.jsonl"]
    assert [json.loads(line) for line in store.read("log.jsonl").splitlines()] == [0, *values]


@pytest.mark.parametrize("torn", ['{"id":2,"a":1', '{"id":2,"a":', '{"id":2,"a":[', '{"id":2,"a":"x', "{"])
def test_a_torn_line_is_reported_as_that_line(store, torn):
    store.write("log.jsonl", f'{{"id":1}}\n{torn}\n{{"id":3}}\n{{"id":4}}\n')
    assert store.refuse("log count").startswith("log.jsonl:2:")


def test_watch_keeps_up_with_a_log(store):
    path = store.write("log.jsonl", LINE)
    with half_line_logger(path):
        watcher = store.start("-e", "watch log count", stderr=subprocess.STDOUT)
        try:
            counts = [json.loads(watcher.stdout.readline())["document"] for _ in range(3)]
        finally:
            watcher.kill()
            watcher.communicate()
    assert counts == sorted(set(counts))

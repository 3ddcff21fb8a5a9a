"""Other writers, crashes, and what the file system keeps or refuses."""

import fcntl
import os
import resource
import signal
import time

import pytest

COUNTER = [{"id": 1, "n": 0}]


def repeated(count, statements):
    return f"for $i in {list(range(count))} {{ {statements} }}"


def test_writers_lose_no_update(store):
    store.write("t.json", COUNTER)
    shells = [store.start("-q", "-e", repeated(10, "t first update n += 1; t insert {}")) for _ in range(4)]
    assert [shell.communicate(timeout=60) for shell in shells] == [(b"", b"")] * 4
    assert store.load("t.json") == [{"id": 1, "n": 40}] + [{"id": key} for key in range(2, 42)]


def test_a_writer_waits_for_the_lock_and_a_reader_does_not(store):
    store.write("t.json", COUNTER)
    folder = os.open(store.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        patient, impatient = (store.start("-e", "t update n += 1") for _ in range(2))
        assert store.value("t.n") == [0]
        assert b"waiting" in patient.stderr.readline() and b"waiting" in impatient.stderr.readline()
        impatient.send_signal(signal.SIGINT)
        impatient.communicate(timeout=60)
        store.write("t.json", [{"id": 1, "n": 5}])
    finally:
        os.close(folder)
    patient.communicate(timeout=60)
    assert (patient.returncode, impatient.returncode, store.value("t.n")) == (0, 130, [6])


def test_neither_a_reader_nor_a_kill_splits_a_transaction(store):
    store.write("a.json", COUNTER)
    store.write("b.json", COUNTER)
    for attempt in range(10):
        shell = store.start("-q", "-e", repeated(2000, "begin; a update n += 1; b update n += 1; commit"))
        try:
            assert store.value("a[0].n - b[0].n") == 0
            time.sleep(0.003 * attempt)
        finally:
            shell.kill()
        assert shell.communicate()[1] == b""
        assert store.value("a[0].n - b[0].n") == 0
    store.do("a insert {}")
    assert sorted(store.snapshot()) == ["a.json", "b.json"]


def test_clearing_a_crash_is_no_conflict(store):
    path = store.write("t.json", [{"id": 1, "n": 0, "text": "x" * 3_000_000}])
    os.link(path, store.folder / ".docshell-0123456789abcdef.0.old.tmp")
    assert store.value("begin; t update n += 1; commit; t.n") == [1]
    assert list(store.snapshot()) == ["t.json"]


def test_a_file_is_read_again_after_another_program_changes_it(store):
    store.write("t.json", "[1]")
    os.mkfifo(store.root / "gate")
    shell = store.start("-o", "jsonl", "-e", f't; let $gate = from "{store.root}/gate"; t')
    assert shell.stdout.readline() == b"1\n"
    store.write("t.json", "[2]")
    (store.root / "gate").write_text("[]")
    assert shell.communicate(timeout=60) == (b"2\n", b"")


def test_mode_owner_and_symbolic_links_are_kept(store):
    path = store.write("real/data.json", COUNTER)
    (store.folder / "t.json").symlink_to("real/data.json")
    if os.geteuid() == 0:
        os.chown(path, 123, 456)
    path.chmod(0o640)
    before = path.stat()
    store.do("t update n = 1")
    after = path.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert (store.folder / "t.json").is_symlink() and store.load("real/data.json")[0]["n"] == 1


def test_extended_attributes_are_kept(store):
    path = store.write("t.json", COUNTER)
    try:
        os.setxattr(path, "user.label", b"green")
    except (AttributeError, OSError):
        pytest.skip("extended attributes cannot be set here")
    store.do("t update n = 1")
    assert os.getxattr(path, "user.label") == b"green"


def test_a_file_with_no_write_bit_is_refused(store):
    store.write("t.json", COUNTER).chmod(0o444)
    assert "t.json: the file is read-only" in store.refuse("t update n = 1")


def test_a_hard_link_gets_a_warning(store):
    os.link(store.write("t.json", COUNTER), store.folder / "copy.json")
    assert "hard links" in store.refuse("t update n = 1", "--fail-on-warning")
    assert "hard links" in store.do("t update n = 1")[1]


@pytest.mark.parametrize(
    "statements, name", [("begin; a insert {}; b insert {}; commit", "b.json"), ('b export "b.csv"', "b.csv")]
)
def test_a_size_limit_leaves_the_old_files_and_no_others(store, statements, name):
    store.write("a.json", COUNTER)
    store.write("b.json", [{"id": key} for key in range(2000)])
    before = store.snapshot()
    _, err = store.run(
        "-e", statements, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert f"{name}: file too large" in err
    assert store.snapshot() == before and store.value("changes") == []


def test_a_terminated_writer_stops_cleanly_and_dies_of_its_signal(store):
    store.write("t.json", COUNTER)
    folder = os.open(store.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        shell = store.start("-e", "t update n += 1")
        assert b"waiting" in shell.stderr.readline()
        shell.terminate()
        assert shell.wait(timeout=60) == -signal.SIGTERM
    finally:
        os.close(folder)
    assert store.value("t.n") == [0]

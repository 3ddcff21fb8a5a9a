"""Version 1 of each stored format stays readable. The files are built here, never by docshell."""

import ctypes
import ctypes.util
import json
import struct

import pytest

OLD, NEW = b'[{"id": 1, "n": 1.50}]\n', b'[{"id": 1, "n": 2}, {"id": 2}]\n'
COMMIT = "0123456789abcdef"


class Hash(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def digest(content):
    """XXH3 with 128 bits, from the library that the build needs too."""
    name = ctypes.util.find_library("xxhash") or pytest.skip("libxxhash is not installed")
    function = ctypes.CDLL(name).XXH3_128bits
    function.argtypes, function.restype = [ctypes.c_char_p, ctypes.c_size_t], Hash
    value = function(content, len(content))
    return f"{value.high:016x}{value.low:016x}"


def write_migrations(store, version):
    entry = {"name": "zero", "applied": "2025-01-02T03:04:05Z", "fingerprint": "a439f84954868bcf"}
    store.write(".docshell-migrations.json", {"format": version, "migrations": [entry]})
    store.write("t.json", OLD)


def test_a_migration_record(store):
    write_migrations(store, 1)
    listed = store.value('migrate "zero" { t default z = 0 }; migrations')
    assert listed == [{"name": "zero", "applied": "2025-01-02T03:04:05Z"}] and store.read("t.json") == OLD
    assert store.value('migrate "next" { }; migrations get name') == ["zero", "next"]


def test_a_newer_migration_record_is_refused(store):
    write_migrations(store, 2)
    assert "newer docshell" in store.refuse('migrate "next" { }')


def write_undo_record(store, suffix="undo", version=1):
    """A commit that made u.json and turned t.json from OLD to NEW. An edit is: start, length, the old bytes."""
    header = f"docshell-undo {version}\n".encode()
    body = struct.pack("<3Q", 16, 1, 4) + b"1.50" + struct.pack("<3Q", 18, 11, 0)
    files = [
        {"path": str(store.write(name, NEW).resolve()), "existed": existed, "digest": digest(NEW)}
        | {"edits": edits, "offset": offset}
        for name, existed, edits, offset in [("t.json", True, 2, len(header)), ("u.json", False, 0, len(header + body))]
    ]
    trailer = json.dumps({"time": "2025-01-02T03:04:05Z", "statement": "both", "files": files, "digest": digest(body)})
    path = store.root / "state/docshell/undo" / digest(bytes(store.folder.resolve())) / f"000000000001.{suffix}"
    path.parent.mkdir(parents=True)
    path.write_bytes(header + body + trailer.encode() + struct.pack("<Q", len(trailer)))
    return path


@pytest.mark.parametrize("suffix", ["undo", "pending"])
def test_an_undo_record(store, suffix):
    write_undo_record(store, suffix)
    assert store.value("changes") == [
        {"time": "2025-01-02T03:04:05Z", "statement": "both", "files": ["t.json", "u.json"]}
    ]
    store.do("undo")
    assert store.snapshot() == {"t.json": OLD}


def test_a_pending_undo_record_of_an_unsaved_commit_does_not_count(store):
    write_undo_record(store, "pending")
    store.write("t.json", OLD)
    assert "nothing to undo" in store.refuse("undo")


def test_a_damaged_undo_record_is_refused(store):
    path = write_undo_record(store)
    path.write_bytes(path.read_bytes().replace(b"1.50", b"1.51"))
    assert "damaged" in store.refuse("undo")


def test_a_newer_undo_record_is_refused(store):
    write_undo_record(store, version=2)
    assert "newer docshell" in store.refuse("undo")


def write_interrupted_commit(store, version=1):
    """A commit of a.json and b.json that stopped between its two renames."""
    files = [{"name": name, "existed": True, "digest": digest(NEW)} for name in ("a.json", "b.json")]
    store.write(".docshell-commit", json.dumps({"format": version, "id": COMMIT, "folders": ["."], "files": files}))
    store.write("a.json", NEW)
    store.write(f".docshell-{COMMIT}.0.old.tmp", OLD)
    (store.folder / f".docshell-{COMMIT}.1.old.tmp").hardlink_to(store.write("b.json", OLD))
    store.write(f".docshell-{COMMIT}.1.new.tmp", NEW)


def test_an_interrupted_commit_is_taken_back(store):
    write_interrupted_commit(store)
    assert store.value("a.n + b.n") == [1.5, 1.5]
    assert store.snapshot() == {"a.json": OLD, "b.json": OLD}


@pytest.mark.parametrize("option", ["--read-only", "--dry-run"])
def test_a_reader_that_may_not_write_reads_through_it(store, option):
    write_interrupted_commit(store)
    before = store.snapshot()
    assert store.value("a.n + b.n", option) == [1.5, 1.5]
    assert store.snapshot() == before


def test_recovery_keeps_a_later_edit(store):
    write_interrupted_commit(store)
    store.write("a.json", b"[7]")
    assert store.value("a") == [7]
    assert store.snapshot() == {"a.json": b"[7]", "b.json": OLD}


def test_a_commit_whose_first_record_is_gone_counts(store):
    files = [{"name": "b.json", "existed": True, "digest": digest(NEW)}]
    store.write("sub/.docshell-commit", json.dumps({"format": 1, "id": COMMIT, "folders": ["..", "."], "files": files}))
    store.write(f"sub/.docshell-{COMMIT}.0.old.tmp", OLD)
    store.write("sub/b.json", NEW)
    assert store.value('from "sub/b.json" count') == 2
    assert store.snapshot() == {"sub/b.json": NEW}


def test_a_newer_commit_record_is_refused(store):
    write_interrupted_commit(store, version=3)
    assert "newer docshell" in store.refuse("a insert {}")

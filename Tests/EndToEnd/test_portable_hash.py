"""The hash of the build with no system packages is xxHash's, since stored formats hold its values."""

import ctypes
import random
import subprocess

from harness import PROJECT

SHIM = PROJECT / "Sources/CDocSystem"


class Digest(ctypes.Structure):
    _fields_ = [("high", ctypes.c_uint64), ("low", ctypes.c_uint64)]


def hasher(path, *options):
    """A function that gives both hashes of a text that comes in two parts."""
    sources = [SHIM / "hash.c", SHIM / "portable_hash.c"]
    subprocess.run(
        ["clang", "-shared", "-fPIC", "-O1", "-I", SHIM / "include", *options, *sources, "-o", path], check=True
    )
    library = ctypes.CDLL(str(path))
    library.dsh_hash.restype, library.dsh_digest_result.restype = ctypes.c_uint64, Digest
    library.dsh_digest_create.restype = ctypes.c_void_p

    def hashes(text, cut):
        state = ctypes.c_void_p(library.dsh_digest_create())
        for part in text[:cut], text[cut:]:
            library.dsh_digest_add(state, part, ctypes.c_size_t(len(part)))
        digest = library.dsh_digest_result(state)
        library.dsh_digest_destroy(state)
        return library.dsh_hash(text, ctypes.c_size_t(len(text))), digest.high, digest.low

    return hashes


def test_it_agrees_with_xxhash_at_every_length(tmp_path):
    ours, theirs = hasher(tmp_path / "ours.so"), hasher(tmp_path / "theirs.so", "-DUSES_SYSTEM_LIBRARIES")
    chance = random.Random(3)
    for length in [*range(3300), 1 << 20]:
        text, cut = chance.randbytes(length), chance.randint(0, length)
        assert ours(text, cut) == theirs(text, cut), length

"""XML and binary property lists."""

import datetime
import plistlib
import struct

import pytest

FORMS = [plistlib.FMT_BINARY, plistlib.FMT_XML]


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_value(store, form):
    saved = {
        "text": 'é "x" <&> 😀',
        "numbers": [0, -5, 2**63 + 1, 0.1, 3.0],
        "dates": [datetime.datetime(2024, 2, 29, 1, 2, 3), datetime.datetime(4001, 1, 1), datetime.datetime.min],
        "saved": b'[{"id": 1}]',
        "picture": b"\x89PNG",
        "flags": {"on": True, "empty": [], "nothing": {}},
    }
    store.write("app.plist", plistlib.dumps(saved, fmt=form))
    dates = ["2024-02-29T01:02:03Z", "4001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"]
    assert store.value("app") == saved | {"dates": dates, "saved": [{"id": 1}], "picture": "iVBORw=="}
    if form == plistlib.FMT_BINARY:
        assert "read-only" in store.refuse("app.saved insert {}")
    else:
        store.do("app.saved insert {}")
        assert plistlib.loads(store.read("app.plist")) == saved | {"saved": b'[{"id":1},{"id":2}]'}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark(store, encoding):
    store.write("app.plist", plistlib.dumps({"a": "é"}).decode().encode(encoding))
    assert store.value("app") == {"a": "é"}


def binary(objects):
    offsets = [8 + sum(map(len, objects[:n])) for n in range(len(objects))]
    body = b"bplist00" + b"".join(objects)
    table = b"".join(struct.pack(">I", offset) for offset in offsets)
    return body + table + struct.pack(">6xBBQQQ", 4, 2, len(objects), 0, len(body))


def array(*references):
    return bytes([0xA0 + len(references)]) + b"".join(struct.pack(">H", n) for n in references)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (binary([array(1), array(0)]), "at byte 8: this list or dictionary holds itself"),
        (binary([array(*[n + 1] * 10) for n in range(30)] + [b"\x09"]), "expands past the limit"),
        (binary([array(n + 1) for n in range(60_000)] + [b"\x09"]), "nested more than 1,000"),
        (b"<plist>" + b"<array>" * 500_000, "nested more than 1,000"),
        (plistlib.dumps({"a": [1]}, fmt=plistlib.FMT_BINARY)[:-9], "cut off or damaged"),
        (plistlib.dumps({"a": [1]})[:-30], "app.plist:7:3: error: the file is cut off"),
        (b"{ old = style; }", "no XML or binary property list"),
        (b"<plist><integer>010</integer></plist>", 'app.plist:1:17: error: "010" is no plain integer'),
        (b"<plist><date>2024-01-02</date></plist>", "is no plain date"),
        (b"", "no XML or binary property list"),
    ],
    ids=range(10),
)
def test_bad_input(store, content, error):
    store.write("app.plist", content)
    assert error in store.refuse("app", "--memory", "64MB")

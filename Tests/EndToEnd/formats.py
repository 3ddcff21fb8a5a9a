"""The formats that the binary knows, asked of the binary itself, so that a new one joins the tests of the laws."""

import functools
import plistlib
import re
import tempfile

from harness import Store


def endings_in_error(statement, status=1):
    with tempfile.TemporaryDirectory() as root:
        hint = Store(root).refuse(statement, status=status).split("hint:")[1].split(";")[0]
    return [
        word.lstrip(".")
        for word in re.findall(r"[.\w]+", hint)
        if word not in ("the", "formats", "are", "and", "or", "use")
    ]


@functools.cache
def round_trip_endings():
    """Those that `export` writes and `from` reads. Markdown is written as a table, and read as front matter."""
    written = endings_in_error('[1] export "x.unknown"')
    return [
        ending
        for ending in endings_in_error('from "x" format unknown')
        if ending in written and ending not in ("md", "markdown")
    ]


WITHOUT_NULL = ("toml", "plist")


# How a table is laid out besides the usual way: its ending, its first lines, and the options that read it.
DIALECTS = {
    "semicolons": ("csv", "id;word;n;ok\r\n1;first;1,5;TRUE\r\n", ""),
    "bars": ("csv", "id|word|n|ok\n1|first|1.5|true\n", ""),
    "quoted text": ("csv", '"id","word","n","ok"\n1,"first",1.5,true\n', ""),
    "spaced": ("csv", "id, word, n, ok\n1, first, 1.5, true\n", ""),
    "backslashes": ("csv", "id,word,n,ok\n1,first,1.5,true\n", "quotes backslash"),
    "preamble": ("csv", "Account:,7\n\nid,word,n,ok\n1,first,1.5,true\n# the end\n", ""),
    "total": ("csv", "id,word,n,ok\n1,first,1.5,true\n,Total,1.5,\n", ""),
    "amounts": ("csv", "id;word;n;ok\n1;first;+1,50;true\n", ""),
    "YAML in flow style": ("yaml", "[{id: 1, word: first, n: 1.5, ok: true}]  # all\n", ""),
    "inline tables": ("toml", 't = [{id = 1, word = "first", n = 1.5, ok = true}]\n', "at t"),
    "property list": ("plist", plistlib.dumps([{"id": 1, "word": "first", "n": 1.5, "ok": True}], sort_keys=False), ""),
    "UTF-16": ("tsv", "id\tword\tn\tok\r\n1\tfirst\t1.5\ttrue\r\n".encode("utf-16"), "quotes double"),
}

AWKWARD_TEXTS = [
    *[
        "",
        " ",
        " x ",
        "a,b",
        "a;b",
        "a|b",
        "a\tb",
        "up\ndown",
        "up\r\ndown",
        "a\tb\nc\td",
        '"open',
        'close"',
        '"hi"',
        ' "x"',
    ],
    *[
        "C:\\tmp\\new",
        "\\N",
        'back\\"slash',
        "é",
        "e\u0301",
        "😀",
        "# note",
        "#N/A",
        "NA",
        "null",
        "yes",
        "Total",
        "word",
        "sep=;",
    ],
    *[
        "12E3",
        "1e5",
        "10001",
        "02134",
        "1.10",
        " 5",
        "-5",
        ".5",
        "1,5",
        "1,234.50",
        "1.234,56-",
        "(33.52)",
        "+50",
        "9:05",
        "10:00",
    ],
    *[
        "true",
        "FALSE",
        "$9",
        "-$18.87",
        "€ 5",
        "=1+1",
        "'=2+5",
        "''@x",
        "'",
        "@ada",
        "+44 20 7946 0000",
        "+4420794600",
        "-",
    ],
    *["2024-01-02", "06/29/2023", "[1]", "{}", "\ufeffx"],
]
AWKWARD_NUMBERS = [
    "0",
    "-2",
    "1.5",
    "1.250",
    "1234",
    "0.001",
    "12e3",
    "1.5E-7",
    "-0.0",
    "12345678901234567890.123456789",
]
AWKWARD_NAMES = [
    "a",
    "first name",
    " x ",
    "a,b",
    "a;b",
    "a\tb",
    'say "hi"',
    "2024",
    "0.5",
    "2024-01-02",
    "#",
    "# n",
    "=x",
    "é",
    "[",
    "sep=;",
]

"""CSV and TSV as people save them give the clean file's answer, or a message that names the cause."""

import csv
import io
import json
import random

import pytest

CLEAN = [
    {"id": 1, "name": "Åse, K.", "code": "007", "cost": 2.25, "sent": True},
    {"id": 2, "name": "Jo", "code": "110", "cost": None, "sent": False},
    {"id": 3, "name": "Li", "code": "120", "cost": 10, "sent": False},
]
TEXT = 'id,name,code,cost,sent\n1,"Åse, K.",007,2.25,true\n2,Jo,110,,false\n3,Li,120,10,false\n'
EUROPEAN = "id;name;code;cost;sent\r\n1;Åse, K.;007;2,25;TRUE\r\n2;Jo;110;;FALSE\r\n3;Li;120;10;FALSE\r\n"
TABS = EUROPEAN.replace(";", "\t").replace("2,25", "2.25")


def rewritten(**options):
    output = io.StringIO()
    csv.writer(output, **options).writerows(csv.reader(io.StringIO(TEXT)))
    return output.getvalue()


SAVED = {
    "no last line end": TEXT[:-1],
    "a mark and CRLF": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "semicolons": EUROPEAN,
    "a separator line": "sep=;\r\n" + EUROPEAN,
    "bars": rewritten(delimiter="|"),
    "tabs in UTF-16": TABS.encode("utf-16"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "a space after each comma": TEXT.replace(",", ", ").replace(",  K", ", K"),
    "separators at the ends": TEXT.replace("\n", ",,\n"),
    "spaces in the header": TEXT.replace("id,name,", " id ,name ,"),
    "an empty cell past the last": TEXT.replace("false\n", "false,\n"),
    "empty rows at the end": TEXT + ",,,,\n\n",
}
NOTED = {
    "a title": ("Costs in May\n\n" + TEXT, 'the title "Costs in May"'),
    "a title right above": ("Costs in May\n" + TEXT, "the header is line 2"),
    "titles from a spreadsheet": ("Costs;;;;\r\nMay, 2026;;;;\r\n;;;;\r\n" + EUROPEAN, "the header is line 4"),
    "empty rows": (TEXT.replace("\n2", "\n\n , ,\n2"), "passed over 2 empty rows"),
}


@pytest.mark.parametrize("name", SAVED)
def test_as_saved(store, name):
    store.write("t.csv", SAVED[name])
    out, err = store.do("t")
    assert (json.loads(out), err) == (CLEAN, "")


@pytest.mark.parametrize("name", NOTED)
def test_what_is_passed_over_is_noted(store, name):
    store.write("t.csv", NOTED[name][0])
    out, err = store.do("t", "--fail-on-warning")
    assert json.loads(out) == CLEAN
    assert NOTED[name][1] in err


@pytest.mark.parametrize("name", [*SAVED, *NOTED])
def test_an_edit_of_any_of_them_changes_one_cell(store, name):
    before = store.write("t.csv", SAVED.get(name) or NOTED[name][0]).read_bytes()
    encoding = "utf-16-le" if "UTF-16" in name else "utf-8"
    store.do('t where id == 2 update name = "Max"')
    assert store.read("t.csv") == before.replace("Jo".encode(encoding), "Max".encode(encoding))
    store.do('t insert {name: "New; one", code: "001", cost: 0.5, sent: true}; t where id == 1 delete')
    added = {"id": 4, "name": "New; one", "code": "001", "cost": 0.5, "sent": True}
    assert json.loads(store.do("t")[0]) == [CLEAN[1] | {"name": "Max"}, CLEAN[2], added]
    store.do("undo; undo; undo")
    assert store.read("t.csv") == before


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        (TEXT + "4,Al,1,1,true,more\n", "t.csv:5:15", "6 cells, and the header has 5"),
        (TEXT.replace("\n", "\r") + "4,Al,1,1,true,x\r", "t.csv:5:15", "6 cells"),
        (TEXT + '4,"Al,1,1,true\n', "t.csv:5:3", "quote"),
        (TEXT + '4,"Al,1\n5,"Bo",1\n', "t.csv:5:3", "line 6, column 3"),
        (TEXT.encode("cp1252"), "t.csv:2:4", 'encoding "windows-1252"'),
        (TEXT.encode("utf-16-le"), "t.csv:1:2", "encoding"),
        ("name\nSmith, John\nLee, Ann\n", "t.csv:2:1", "ambiguous"),
        ("price\n1,5\n2,5\n", "t.csv:2:3", "decimal commas"),
        ("name;price, EUR\ntea;1,5\n", "t.csv:1:1", "ambiguous whether the separator"),
        ('[{"a": 1}]', "t.csv:1:1", "format json"),
        (b"PK\x03\x04\x14\x00", "t.csv:1:1", "spreadsheet"),
        ("<!DOCTYPE html><html>", "t.csv:1:1", "HTML page"),
    ],
)
def test_refusals(store, content, place, cause):
    store.write("t.csv", content)
    for statement in ("t count", "t first", "t update x = 1"):
        error = store.refuse(statement)
        assert error.startswith(place + ": error")
        assert cause in error


@pytest.mark.parametrize(
    ("content", "first", "remark"),
    [
        ("a,,a\n1,2,3\n", {"a": 1, "_2": 2, "a_3": 3}, "warning: the header leaves a name out or repeats it"),
        ("a,b\n1,2\na,b\n3,4\n", {"a": 1, "b": 2}, "note: t.csv: passed over 1 repeated header"),
        ("item,weight\n,kg\ntea,2\n", {"item": None, "weight": "kg"}, "looks like another header"),
        ("a,b\n1,NULL\n2,3\n", {"a": 1, "b": None}, "read 1 cell such as NA or #N/A as null, in `b`"),
        ("By:,Al\nOn:,May\n\nid,n\n1,2\n", {"id": 1, "n": 2}, "the header is line 4"),
        ("id,n\n1,2\n2,3\nTotal,5\n", {"id": 1, "n": 2}, "which totals the others"),
        ("1,tea\n2,rice\n", {"1": 2, "tea": "rice"}, "`headless`"),
    ],
)
def test_what_may_be_misread_is_remarked_on(store, content, first, remark):
    store.write("t.csv", content)
    out, err = store.do("t first")
    assert json.loads(out) == first
    assert remark in err


@pytest.mark.parametrize(
    ("content", "doubtful", "remark", "mended"),
    [
        ("n;p\n1.200;1\n80;2\n", "n < 90", "may set off thousands", 'amount(n, ",") < 90'),
        ("n\nFALSE\nNA\nTRUE\n", "n", "any text counts as true", 'lower(n) == "true"'),
        ("n\nno\nyes\n", "n and true", "any text counts as true", 'n == "yes"'),
        ("n\n100 kg\n9 kg\n", 'n < "50 kg"', "ordered letter by letter", 'n == "9 kg"'),
    ],
)
def test_a_column_that_would_mislead_fails_the_write_that_uses_it(store, content, doubtful, remark, mended):
    store.write("t.csv", content)
    assert len(store.value("t get n")) > 1
    assert remark in store.do(f"t where {doubtful}")[1]
    assert remark in store.refuse(f"t where {doubtful} delete")
    store.do(f"t where {mended} delete")
    assert store.read("t.csv").decode() == content[: content.rindex("\n", 0, -1) + 1]


def test_three_digits_after_every_mark(store):
    store.write("t.csv", "n;m\n1,234;x\n")
    assert "note: t.csv: `n` is read with decimal commas" in store.do("t sum n", "--fail-on-warning")[1]
    store.write("t.csv", "n;m\n1.234;x\n")
    assert "warning: t.csv: `n` has points" in store.do("t sum n")[1]


def test_options(store):
    store.write("t.txt", "Åse|1\n".encode("cp1252"))
    assert store.value('from "t.txt" separator "|" headless encoding "windows-1252"') == [{"c1": "Åse", "c2": 1}]
    out, _ = store.run("--input-format", "csv", "-e", "where sent get name", stdin=TEXT)
    assert json.loads(out) == ["Åse, K."]


def test_the_guard_on_a_formula_comes_off(store):
    store.write("t.csv", "a\n'=1+1\n'tis\n")
    assert store.value("t get a") == ["=1+1", "'tis"]
    assert store.value("t get a", "--csv-verbatim") == ["'=1+1", "'tis"]


def test_a_large_file_agrees_with_pythons_reader(store):
    chance = random.Random(5)
    parts = ["a", "é", ",", '"', "\n", "\r\n", "\n1,2,3\n", " ", "\\", "x" * 70]
    rows = [[str(n), "t" + "".join(chance.choices(parts, k=chance.randrange(6))), str(n % 7)] for n in range(60_000)]
    rows[-1][2] = "007"
    output = io.StringIO()
    csv.writer(output).writerows([["id", "text", "late"], *rows])
    store.write("t.csv", output.getvalue())
    assert store.value("t get [string(id), text, late]") == rows
    assert store.value("t where id == 3 get late") == ["3"]
    assert store.value("t count by late limit 1") == [{"late": "0", "count": 8572}]
    assert store.value("t sum id") == sum(range(60_000))


def test_an_unclosed_quote_in_a_large_file_holds_little(store):
    store.write("t.csv", 'a,b\n1,"open\n' + "2,3\n" * 8_000_000)
    assert "t.csv:2:3: error: the quote" in store.refuse("t count", "--memory", "32MB")

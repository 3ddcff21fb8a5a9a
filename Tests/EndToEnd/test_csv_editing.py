"""An edit of CSV changes only its cells."""

import csv
import io
import json
import random
import subprocess

import pytest

QUOTED = '"id","name"\r\n"1","Al"\r\n"2","Bo"\r\n'


@pytest.mark.parametrize(
    ("before", "statements", "after"),
    [
        ("a,b,c\n1.50, x ,NA\n2,y,3\n", "t first update a += 1", "a,b,c\n2.5, x ,NA\n2,y,3\n"),
        ("a;b\n1,5;TRUE\n", "t update a = a * 1.5, b = false", "a;b\n2,25;FALSE\n"),
        ("a;b\n1.5;x\n", "t update a += 1", "a;b\n2.5;x\n"),
        ("a,b\nx,y\n", r"""t update a = 'p,"q"', b = "r\ns" """, 'a,b\n"p,""q""","r\ns"\n'),
        ('a,b\n"x,y",z\n', 't update a = "x"', "a,b\nx,z\n"),
        ("a,b\nx,y\n", 't update a = "=1", b = "\'@x"', "a,b\n'=1,''@x\n"),
        ("a,b,c\n1\n2,3,4\n", "t first update b = 5", "a,b,c\n1,5\n2,3,4\n"),
        ("a\n1\n2\n", "t first update a = null", 'a\n""\n2\n'),
        (QUOTED, 't insert {name: "Cy"}', QUOTED + '"3","Cy"\r\n'),
        (QUOTED, "t first update n = 1", '"id","name","n"\r\n"1","Al","1"\r\n"2","Bo",""\r\n'),
        ('n,s\n1,"a"\n', 't insert {n: 2, s: "b"}', 'n,s\n1,"a"\n2,"b"\n'),
        ("a,b\n1,2", "t insert {b: 3}", "a,b\n1,2\n,3"),
        ("a,b\n1,2\n3,4", "begin; t last delete; t insert {a: 5}; commit", "a,b\n1,2\n5,"),
        ("a,b\n1,2\n,\n", "t insert {a: 3}", "a,b\n1,2\n3,\n,\n"),
        ("a,b\n1,2\n\n3,4\n5,6\n", "t where a < 5 delete", "a,b\n\n5,6\n"),
        ("a,b\n1,2\n", "t delete all", "a,b\n"),
        ("a,b", "t insert {a: 1}", "a,b\n1,"),
        ("", 't insert {id: 1, s: "x"}', "id,s\n1,x\n"),
        ('a,"b",c\n1, 2 ,3\n', "t unset a", '"b",c\n 2 ,3\n'),
        ("a,b\n1,2\n3,4\n", "t first unset b", "a,b\n1,\n3,4\n"),
        ("a,b,c\n1,.50,3\n", "t rename b to `x y`", "a,x y,c\n1,.50,3\n"),
        ('a,b\n2,NA\n1,".5"\n', "t replace t sort a", 'a,b\n1,".5"\n2,NA\n'),
        ("id,n\n1,2\n", "t upsert [{id: 1, n: 3}, {id: 2, n: 4}]", "id,n\n1,3\n2,4\n"),
        ("a\r\n1\r\n2\r\n3", "t where a > 1 delete", "a\r\n1"),
        ("id,ok\n1,TRUE\n2,\n", "t insert {ok: false}", "id,ok\n1,TRUE\n2,\n3,FALSE\n"),
        ("id,old,sum\n1,x,=B2\n2,y,NA\n", "begin; t unset old; t rename sum to all; commit", "id,all\n1,=B2\n2,NA\n"),
        ("a,b\n.5,TRUE\n", "begin; t rename a to c; t rename b to a; t rename c to b; commit", "b,a\n.5,TRUE\n"),
        ("id,a\n1,=A1\n2,-\n", "t replace t with b: 1", "id,a,b\n1,=A1,1\n2,-,1\n"),
        ("id,a,n\n1,x,NA\n2,y,.5\n", "t replace t without a", "id,n\n1,NA\n2,.5\n"),
        ("id,n\n1,NA\n2,.5\n", "begin; t update c = 1; t replace t sort id desc; commit", "id,n,c\n2,.5,1\n1,NA,1\n"),
        ("id,n\n1,NA\n2,\n3,4\n", "t update id += 1", "id,n\n2,NA\n3,\n4,4\n"),
        ("a,b\n1,2\n", "begin; t delete all; t insert {a: 3}; commit", "a,b\n3,\n"),
        ("name, city\nAnn, Oslo\n", "t unset name", "city\nOslo\n"),
        ("1,2\n", 'from "t.csv" headless update c3 = c1 + c2', "1,2,3\n"),
    ],
)
def test_edits(store, before, statements, after):
    store.write("t.csv", before)
    _, err = store.do(statements, "-q")
    assert (store.read("t.csv").decode(), err) == (after, "")
    store.do("undo")
    assert store.read("t.csv").decode() == before


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        ("t update b = [1]", "cannot hold the list"),
        ("t insert {a: {b: 1}}", "cannot hold the object"),
        ("t insert 5", "is made of an object"),
        ("t unset a, b", "at least one field"),
        ('from "t.csv" headless update x = 1', "its next column is c3"),
    ],
)
def test_what_a_cell_cannot_hold(store, statements, cause):
    store.write("t.csv", "a,b\n1,2\n")
    assert cause in store.refuse(statements)


def test_a_change_of_a_columns_type_is_warned_of(store):
    store.write("t.csv", "n\n1\nx\n")
    assert "held text, and is read as numbers" in store.refuse("t last delete", "--fail-on-warning")


@pytest.mark.parametrize("statement", ['t insert {n: "NA"}', 't insert {n: "1.10"}'])
def test_text_that_will_not_be_read_as_text_is_warned_of(store, statement):
    store.write("t.csv", "id,n\n1,5\n")
    assert "will be read as" in store.refuse(statement, "--fail-on-warning")


def test_an_edit_may_not_change_how_spaces_are_read(store):
    store.write("t.csv", "id, a,b\n1, x,k\n")
    assert "spaces after the separators" in store.refuse("t unset b")


def test_a_character_is_not_stored_as_a_similar_one(store):
    store.write("t.csv", "a\nx\n")
    assert "`¥` cannot be written in cp932" in store.refuse('from "t.csv" encoding "cp932" update a = "5¥"')


def test_a_made_up_name_is_written_where_it_would_change(store):
    store.write("t.csv", "id,a,a\n1,2,3\n")
    store.do("t unset id")
    assert store.read("t.csv") == b"a,a_3\n2,3\n"


def test_an_edit_in_a_named_encoding(store):
    before = store.write("t.csv", "name,town\nÅse,Tromsø\nJo,Köln\n".encode("cp1252")).read_bytes()
    load = 'load "t.csv" encoding "windows-1252"; '
    assert "t.csv:3:1: error: `Ł` cannot be written in windows-1252" in store.refuse(
        load + 't last update name = "Łuk"'
    )
    store.do(load + 't first update name = "Äse €"')
    assert store.read("t.csv") == before.replace(b"\xc5se", b"\xc4se \x80")
    store.do("undo")
    assert store.read("t.csv") == before


def test_a_dry_run_gives_a_patch(store):
    store.write("t.csv", "id,n\r\n1,2\r\n2,3\r\n")
    diff, _ = store.do("t first update n = 9; t insert {n: 1}", "--dry-run")
    subprocess.run(["patch", "-p1", "--binary"], cwd=store.folder, input=diff.encode(), check=True, capture_output=True)
    assert store.read("t.csv") == b"id,n\r\n1,9\r\n2,3\r\n3,1\r\n"


def test_one_transaction_across_formats(store):
    store.write("people.json5", "[{id: 1}, {id: 2}]")
    store.write("sales.csv", "id,personId\n1,1\n2,2\n")
    before = store.snapshot()
    store.do("relate sales.personId to people on delete cascade; people where id == 1 delete")
    assert store.snapshot() == {"people.json5": b"[{id: 2}]", "sales.csv": b"id,personId\n2,2\n"}
    store.do("undo; begin; sales delete all; people delete all; rollback")
    assert store.snapshot() == before


def test_a_loaded_file_is_made(store):
    store.do('load "new.tsv"; new seed [{a: 1, b: "x"}]')
    assert store.read("new.tsv") == b"a\tb\n1\tx\n"


@pytest.mark.parametrize("statement", ["create t", 't seed from "t.csv"'])
def test_create_and_seed_still_make_json(store, statement):
    store.write("t.csv", "a\n1\n")
    assert "no longer t.csv" in store.do(statement)[1]
    assert store.load("t.json") == ([] if "create" in statement else [{"a": 1}])
    assert store.read("t.csv") == b"a\n1\n"


def test_a_bare_check_leaves_read_only_formats_out(store):
    store.write("posts.json", [{"id": 1, "userId": 9}])
    store.write("users.csv", "id\n1\n1\n")
    store.write("broken.plist", "<")
    assert len(json.loads(store.run("-e", "check", status=1)[0])) == 2


@pytest.mark.parametrize("seed", range(3))
def test_many_edits_parse_to_the_edited_value(store, seed):
    chance = random.Random(seed)
    texts = ["a", "b,c", 'say "x"', "two\nlines", "é", "x" * 50]
    rows = [{"id": str(n), "text": chance.choice(texts), "n": str(chance.randrange(100))} for n in range(25_000)]
    output = io.StringIO()
    writer = csv.DictWriter(output, rows[0], quoting=[csv.QUOTE_MINIMAL, csv.QUOTE_ALL][seed % 2])
    writer.writeheader()
    writer.writerows(rows)
    store.write("t.csv", output.getvalue())
    store.do(
        'begin; t where n < 60 update text = text + ",!"; t where n % 3 == 0 delete; t insert {text: "z", n: 1}; commit'
    )
    kept = [row | {"text": row["text"] + ",!" * (int(row["n"]) < 60)} for row in rows if int(row["n"]) % 3]
    found = list(csv.DictReader(io.StringIO(store.read("t.csv").decode(), newline="")))
    assert found[:-1] == kept
    assert found[-1]["text"] == "z"


def test_lists_are_rows_only_where_asked(store):
    assert store.do('[[1, "a,b"], [null, 2]]', "-o", "csv", "--csv-headless")[0] == '1,"a,b"\r\n,2\r\n'
    store.do('[[1, 2]] export "rows.tsv" headless; [[1, 2]] export "values.csv"')
    assert store.snapshot() == {"rows.tsv": b"1\t2\n", "values.csv": b'value\r\n"[1,2]"\r\n'}

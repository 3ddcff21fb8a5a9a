"""Writes to SQLite, PostgreSQL and MongoDB do what they do to a file."""

import datetime
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from bson import DBRef, Decimal128, Int64, ObjectId

PEOPLE = [
    {"id": 1, "name": "Ada", "age": 36, "tags": ["a", "b"], "home": {"city": "Porto", "zip": "4000"}},
    {"id": 2, "name": "Bo", "age": 41, "tags": [], "home": {"city": "Oslo", "zip": "0150"}},
    {"id": 3, "name": "Cy", "age": None, "tags": ["b"], "home": {"city": "Porto", "zip": "4100"}},
]
FIELDS = 'name: "Di", age: 1.0 * 20, tags: ["z"], home: {}'
HOSTILE = "x'); DROP TABLE people; -- $1 ? \\ \"\t\n$set"


@pytest.fixture
def people(store, database):
    """Gives the documents of the table `people`, which starts as PEOPLE."""
    store.write("start.json", PEOPLE)
    store.do("db.people seed start", f"db={database.url}")
    return lambda: store.value(
        "people sort id without _id" if database.kind == "mongo" else "people sort id", database.url
    )


@pytest.mark.parametrize(
    "statements",
    [
        f"people insert {{id: 4, {FIELDS}}}; people upsert [{{id: 2, name: 'Bob'}}, {{id: 5, {FIELDS}}}]",
        "people where age > 40 update age += 1, home.city = upper(home.city); people where id == 1 delete",
        "people default home.zip = 0; people where id == 1 update tags += ['c']; people where id == 2 unset home.zip",
        "people each tags where this == 'b' delete; people rename name to called",
        f"people replace [{{id: 4, {FIELDS}}}, {{id: 2, {FIELDS}}}]",
        "people replace (people with name: if(id == 1, 'Z', name))",
        "people insert {name: 'Ed', age: 5, tags: [], home: {}}",
        "begin; people delete all; rollback; begin; people where id == 1 delete; people update age = 1; commit",
        "migrate 'scores' { people update score = id * 2 }; migrate 'scores' { people update score = id * 2 }",
    ],
)
def test_a_write_does_what_it_does_to_a_file(store, database, people, statements):
    store.write("files/people.json", PEOPLE)
    store.do(statements, "files")

    store.do(statements, database.url)

    assert people() == store.value("people sort id", "files")


def test_names_and_values_stay_text(store, database):
    name = "a\"b'; -- ?"
    store.write("odd.json", [{"id": 1, name: HOSTILE, "$gt": "$id", "a.b": {"$ne": None}}])
    store.do(f"create `{name}`; `{name}` insert odd", database.url)
    options = [database.url, "--arg", "v", HOSTILE]

    store.do(f"`{name}` where `{name}` == $v update `{name}` = $v + '!', `$gt` = '$$ROOT'", *options)

    assert store.value(f"`{name}` get [`{name}`, `$gt`, `a.b`]", *options) == [[HOSTILE + "!", "$$ROOT", {"$ne": None}]]
    assert store.value(f"`{name}` where `{name}` == '$id' or `{name}` ~ '.*%' count", "--no-push-down", *options) == 0
    assert store.value(f"`{name}` where `{name}` == '$id' or `{name}` startswith '%' count", *options) == 0


def test_a_failed_statement_writes_nothing(store, database, people):
    err = store.refuse("people update age = 100 / (id - 3)", database.url)
    assert "zero" in err
    assert "`agee`" in store.refuse("people where agee > 1 or true delete", database.url)
    assert "already" in store.refuse("people insert [{id: 7}, {id: 2}]", database.url)
    assert people() == PEOPLE


def test_dry_run_and_read_only(store, database, people):
    out, _ = store.do(
        "people where id == 2 update name = 'Bob'; people where id == 1 delete", database.url, "--dry-run"
    )
    assert "Bob" in out and "update" in out.lower() and "delete" in out.lower() and "Oslo" not in out
    assert "--read-only" in store.refuse("people delete all", database.url, "--read-only")
    assert people() == PEOPLE


def test_undo_takes_a_transaction_back(store, database, people):
    store.do("begin; people where id == 1 delete; people update age = 1; commit; undo", database.url)
    assert people() == PEOPLE


@pytest.mark.parametrize("order", [1, -1])
def test_a_transaction_writes_to_one_place(store, database, people, order):
    writes = ["people delete all", "start delete all"][::order]
    assert "cannot write both" in store.refuse(f"begin; {'; '.join(writes)}; commit", database.url)
    assert people() == PEOPLE


def test_a_migration_keeps_its_record_in_the_database(store, database, people):
    migration = "migrate 'older' { people update age = (age ?? 0) + 1 }"
    before = store.snapshot()
    store.refuse("migrate 'broken' { people update age = 0; assert false }", database.url)
    store.do(migration, database.url)
    assert store.snapshot() == before
    (store.root / "elsewhere").mkdir()
    store.do(migration, store.root / "elsewhere", database.url)

    assert [person["age"] for person in people()] == [37, 42, 1]
    assert store.value("migrations get name", database.url) == ["older"]
    assert "docshell_migrations" not in store.do("collections", database.url)[0]


def test_writers_lose_no_update(store, database, people):
    def add(number):
        folder = store.root / f"writer{number}"
        folder.mkdir()
        store.do("people where id == 1 update age += 1; people insert {name: 'new'}", folder, database.url)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(12)))

    assert people()[0]["age"] == 36 + 12
    assert [person["id"] for person in people()] == list(range(1, 16))


def test_seed_fills_only_what_is_empty(store, database, people):
    store.do("people seed [{id: 9}]; create later; later seed start", database.url)
    assert people() == PEOPLE
    assert store.value("later sort id get name", database.url) == ["Ada", "Bo", "Cy"]


def test_a_new_column_needs_a_migration(store, sql_database):
    sql_database.sql("CREATE TABLE t (id integer PRIMARY KEY, name text); INSERT INTO t VALUES (1, 'a')")
    assert "did you mean `name`" in store.refuse("t update nmae = 'b'", sql_database.url)


def test_defaults_and_foreign_keys_are_the_databases(store, sql_database):
    sql_database.sql(
        """CREATE TABLE teams (code text PRIMARY KEY, size integer DEFAULT 11 CHECK (size > 0));
        CREATE TABLE players (id integer PRIMARY KEY, side text REFERENCES teams ON DELETE CASCADE);
        CREATE TABLE cards (id integer PRIMARY KEY, holder integer REFERENCES players);"""
    )
    url = sql_database.url
    store.do("teams insert [{code: 'a'}, {code: 'b'}]; players insert [{id: 1, side: 'a'}, {id: 2, side: 'b'}]", url)
    store.do("cards insert {id: 1, holder: 2}", url)
    assert store.value("cards get holder->side->size", url) == [11]

    for statement in ["teams update size = 0", "cards update holder = 9", "teams where code == 'b' delete"]:
        err = store.refuse(statement, url)
        assert "constraint" in err and "nothing was written" in err
    store.do("teams where code == 'a' delete", url)

    assert sql_database.sql("SELECT id, size FROM players JOIN teams ON side = code") == ["2|11"]
    assert sql_database.sql("SELECT count(*) FROM players") == ["1"]


def test_rows_without_a_key_are_told_apart(store, sql_database):
    sql_database.sql("CREATE TABLE t (n integer); INSERT INTO t VALUES (1), (1), (1); CREATE VIEW v AS SELECT n FROM t")
    store.do("t limit 1 update n = 2; t where n == 1 limit 1 delete", sql_database.url)
    assert store.value("v sort n get n", sql_database.url) == [1, 2]
    assert "view" in store.refuse("v update n = 3", sql_database.url)


def test_types_in_postgres(store, postgres):
    postgres.sql(
        """CREATE TABLE t (id int PRIMARY KEY, n numeric, f float8, at timestamptz, local timestamp, day date,
            raw bytea, list int[], j jsonb, u uuid, span interval);
        INSERT INTO t VALUES (1, 12345678901234567890.123456789, 'NaN', '2020-01-01 05:30+05:30', '2020-01-01 12:00',
            '2020-02-29', '\\x00ff', '{1,NULL}', '{"a": [1]}', 'A1B2C3D4-0000-4000-8000-00000000ABCD', '1 day')"""
    )
    expected = {
        "id": 1,
        "n": Decimal("12345678901234567890.123456789"),
        "f": "NaN",
        "at": "2020-01-01T00:00:00Z",
        "local": "2020-01-01T12:00:00",
        "day": "2020-02-29",
        "raw": "AP8=",
        "list": [1, None],
        "j": {"a": [1]},
        "u": "a1b2c3d4-0000-4000-8000-00000000abcd",
        "span": "P1D",
    }
    out, _ = store.do("t insert (t with id: 2); t sort id", postgres.url)
    assert json.loads(out, parse_float=Decimal) == [expected, expected | {"id": 2}]


def test_types_in_sqlite(store, sqlite):
    sqlite.sql(
        """CREATE TABLE t (id INTEGER PRIMARY KEY, raw BLOB, done BOOLEAN, j JSON, big INTEGER, f REAL);
        INSERT INTO t VALUES (1, x'00ff', 1, '{"a": [1]}', 9007199254740993, 0.1)"""
    )
    store.do("t insert (t with id: 2)", sqlite.url)
    expected = {"raw": "AP8=", "done": True, "j": {"a": [1]}, "big": 2**53 + 1, "f": 0.1}
    assert store.value("t without id", sqlite.url) == [expected, expected]
    assert sqlite.sql("SELECT DISTINCT hex(raw), typeof(raw), done FROM t") == ["00FF|blob|1"]
    assert "lose digits" in store.refuse("t update f = 0.12345678901234567890123", sqlite.url)


def test_a_write_keeps_bson_types(store, mongo):
    key, at = ObjectId(), datetime.datetime(2020, 1, 1)
    mongo.db.t.insert_one({"_id": key, "long": Int64(1), "real": 2.0, "price": Decimal128("19.99"), "at": at})

    store.do('t update long += 1, real += 1, price += 0.01, at = "2021-06-01T00:00:00Z"', mongo.url)

    found = mongo.db.t.find_one()
    assert found == {"_id": key, "long": 2, "real": 3, "price": Decimal128("20"), "at": at.replace(2021, 6)}
    assert (type(found["long"]), type(found["real"])) == (Int64, float)
    assert store.value("t get _id", mongo.url) == [{"$oid": str(key)}]


def test_export_makes_a_new_database(example):
    example.do('users export "app.sqlite"; users limit 2 export "app.sqlite" overwrite')
    shutil.move(example.folder / "app.sqlite", example.folder / "app.data")
    assert example.value("users get friends.name", "app.data") == example.value("users limit 2 get friends.name")


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL", "NO ACTION"])
@pytest.mark.parametrize(("rule", "left"), [("restrict", [1]), ("unlink", [None]), ("cascade", [])])
def test_declared_rules_come_before_the_databases(store, sql_database, action, rule, left):
    sql_database.sql(
        f"""CREATE TABLE p (id integer PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE c (id integer PRIMARY KEY, up integer REFERENCES p ON DELETE {action});
        INSERT INTO c VALUES (1, 1)"""
    )
    statements = f"relate c.up to p on delete {rule}; p delete all"
    store.run(sql_database.url, "-e", statements, status=1 if rule == "restrict" else 0)
    assert store.value("c get up", sql_database.url) == left


def test_a_delete_warns_of_references_in_files(store, database, people):
    store.write("notes.json", [{"personId": 1}])
    assert "left dangling" in store.do("people where id == 1 delete", database.url)[1]


def test_replace_keeps_a_row_whose_parent_goes(store, sql_database):
    sql_database.sql(
        """CREATE TABLE n (id integer PRIMARY KEY, parent integer REFERENCES n ON DELETE CASCADE);
        INSERT INTO n VALUES (1, NULL), (2, 1)"""
    )
    store.do("n replace [{id: 2, parent: 3}, {id: 3, parent: null}]", sql_database.url)
    assert sql_database.sql("SELECT * FROM n ORDER BY id") == ["2|3", "3|"]
    store.do("n sort id desc delete", sql_database.url)


def test_a_migration_changes_the_columns_of_an_empty_table(store, sql_database):
    sql_database.sql("CREATE TABLE t (id integer PRIMARY KEY, old text)")
    store.do("migrate 'm' { t rename old to name; t default done = false }", sql_database.url)
    assert store.value("t insert {id: 1, name: 'a', done: true}; t", sql_database.url) == [
        {"id": 1, "name": "a", "done": True}
    ]


@pytest.mark.parametrize(
    "statement", ["t insert {n: 2}", "t insert [{n: 2}, {n: 3}]", "t update n = 2", "t delete all"]
)
def test_a_row_that_a_trigger_passes_over(store, sql_database, statement):
    sql_database.sql("CREATE TABLE t (n integer); INSERT INTO t VALUES (1)")
    body = "BEGIN SELECT RAISE(IGNORE); END"
    if sql_database.kind == "postgres":
        sql_database.sql("CREATE FUNCTION skip() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
        body = "EXECUTE FUNCTION skip()"
    sql_database.sql(f"CREATE TRIGGER s BEFORE {statement.split()[1]} ON t FOR EACH ROW {body}")
    assert "passed over" in store.refuse(statement, sql_database.url)


def test_bytes_in_a_text_column_stay_bytes(store, sqlite):
    sqlite.sql(
        """CREATE TABLE authors (id text PRIMARY KEY); INSERT INTO authors VALUES (x'00ff');
        CREATE TABLE books (author text REFERENCES authors, note BLOB); CREATE TABLE mixed (v);
        INSERT INTO books VALUES (NULL, 'text'); INSERT INTO mixed VALUES ('a'), (x'00')"""
    )
    store.do("books insert (books with author: @authors[0].id)", sqlite.url)
    assert sqlite.sql("SELECT typeof(note) FROM books JOIN authors ON author = id") == ["text"]
    assert "could be either" in store.refuse("mixed insert {v: 'AP8='}", sqlite.url)


def test_arrays_composites_and_serials_in_postgres(store, postgres):
    postgres.sql(
        """CREATE TYPE place AS (city text);
        CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at timestamptz[], raw bytea[], home place)"""
    )
    row = {"id": 1, "at": ["2023-12-31T23:30:00Z"], "raw": ["AQI=", None], "home": {"city": "Oslo"}}
    store.write("rows.json", [row | {"at": ["2023-12-31T23:30:00"]}])
    store.do("t seed rows; t insert (t without id)", postgres.url)
    assert store.value("t sort id", postgres.url) == [row, row | {"id": 2}]
    assert postgres.sql("SELECT DISTINCT raw[1] FROM t") == ["\\x0102"]
    assert "no member `town`" in store.refuse("t update home = {town: 'Y'}", postgres.url)


def test_a_rename_in_a_list_keeps_the_bson_type(store, mongo):
    mongo.db.t.insert_one({"list": [{"old": Int64(1)}]})
    store.do("t rename list.old to new", mongo.url)
    assert type(mongo.db.t.find_one()["list"][0]["new"]) is Int64


def test_a_large_seed_takes_its_columns_from_all_of_the_documents(store, sqlite):
    rows = [{"id": n, "price": n, "label": "a", "late": None} for n in range(50_000)]
    rows[0]["label"], rows[-1]["price"], rows[-1]["late"] = 1, 0.5, True
    store.write("rows.json", rows)
    store.do("db.t seed rows", f"db={sqlite.url}")
    assert store.value("t", sqlite.url) == rows
    failing = "t insert rows with id: id + 50000, price: if(id == 30000, [1], 1)"
    assert "cannot hold" in store.refuse(failing, sqlite.url)
    assert store.value("t count", sqlite.url) == 50_000


def test_replace_keeps_the_rows_that_others_refer_to(store, sql_database):
    sql_database.sql(
        "CREATE TABLE m (code text UNIQUE, v text, twice text GENERATED ALWAYS AS (v || v) STORED);"
        "CREATE TABLE c (id int PRIMARY KEY, code text REFERENCES m (code) ON DELETE CASCADE);"
        "INSERT INTO m (code, v) VALUES ('a', 'x'); INSERT INTO c VALUES (1, 'a')"
    )
    store.do('m replace [{code: "a", v: "q"}]', sql_database.url)
    assert sql_database.sql("SELECT id, twice FROM c, m") == ["1|qq"]


def test_replace_in_a_table_that_refers_to_itself(store, sql_database):
    sql_database.sql(
        "CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t ON DELETE CASCADE, slug text UNIQUE);"
        "INSERT INTO t VALUES (1, NULL, 'a'), (2, 1, 'b')"
    )
    assert (
        "would also have deleted 1 row" in store.run("-e", "t replace t where id != 1", sql_database.url, status=1)[1]
    )
    store.do('t replace [{id: 3, slug: "c"}, {id: 2, parent: 3, slug: "b"}]', sql_database.url)
    assert sql_database.sql("SELECT id, parent FROM t ORDER BY id") == ["2|3", "3|"]
    store.do('t replace [{id: 4, slug: "b"}]', sql_database.url)
    assert sql_database.sql("SELECT id FROM t") == ["4"]


def test_nan_is_not_seeded_as_null(store, sql_database):
    rows = [{"id": 1, "n": {"$numberDouble": "Infinity"}}, {"id": 2, "n": 1.5}]
    store.write("start.json", rows)
    store.do("db.t seed start", f"db={sql_database.url}")
    assert store.value("t sort id", sql_database.url) == rows


def test_sqlites_conversions_lose_nothing(store, sqlite):
    sqlite.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, p TEXT, n DECIMAL, r REAL, j JSON); INSERT INTO t (id) VALUES (1)"
    )
    for change in ['n = "00123"', 'n = "1234567890.0123456789"', "r = 9007199254740993", "j = 12345678901234567890123"]:
        assert "SQLite would" in store.run("-e", "t update " + change, sqlite.url, status=1)[1]
    store.do('t update p = 3.14159265358979323, n = "12.5", r = "2024-01-01"', sqlite.url)
    assert sqlite.sql("SELECT p, n, r, j FROM t") == ["3.14159265358979323|12.5|2024-01-01|"]


def test_a_trigger_keeps_its_conflict_clause_and_a_sparse_column_its_blobs(store, sqlite):
    sqlite.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, tag TEXT, u); CREATE TABLE tags (name TEXT PRIMARY KEY);"
        "CREATE TRIGGER a AFTER INSERT ON t BEGIN INSERT OR IGNORE INTO tags VALUES (new.tag); END;"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 1001)"
        "INSERT INTO t SELECT i, 'x', iif(i > 1000, x'ff', NULL) FROM n"
    )
    store.do('t insert {tag: "x", u: "AAE="}', sqlite.url)
    assert sqlite.sql("SELECT hex(u) FROM t WHERE id = 1002") == ["0001"]


def test_inheritance_lists_of_json_and_a_changed_serial_key(store, postgres):
    postgres.sql(
        "CREATE TABLE t (id serial PRIMARY KEY, v text, a jsonb[]); CREATE TABLE heir () INHERITS (t);"
        """INSERT INTO t (v, a) VALUES ('own', array['[1]'::jsonb, '["\\"", 4]']);"""
        "INSERT INTO heir VALUES (1, 'other')"
    )
    store.do('t where v == "own" update id = 2, a[0][0] = 9; t insert {v: "new"}', postgres.url)
    assert postgres.sql("SELECT id, v, a[1], a[2] FROM t ORDER BY id") == [
        "1|other||",
        '2|own|[9]|["\\"", 4]',
        "3|new||",
    ]


def test_mongo_refuses_what_libbson_would_make_up(store, mongo):
    document = {"_id": 1, "owner": "not-an-object-id-1234567", "p": "1,50"}
    mongo.db.t.insert_one(document)
    store.write("sheet.csv", "_id.$oid,p\n507f1f77bcf86cd799439011,1\n")
    for statement, cause in [
        ('db.t update owner = {"$oid": owner}', "24 hexadecimal"),
        ('db.t update p = {"$numberDecimal": p}', "34 digits"),
        ("db.t insert {p: 1.2345678901234567890123456789012345678}", "34 digits"),
        ("db.t replace sheet", "CSV export"),
    ]:
        assert cause in store.refuse(statement, f"db={mongo.url}")
    assert list(mongo.db.t.find()) == [document]
    store.do('db.t replace sheet with _id: {"$oid": `_id.$oid`} without `_id.$oid`', f"db={mongo.url}")
    assert list(mongo.db.t.find()) == [{"_id": ObjectId("507f1f77bcf86cd799439011"), "p": 1}]


def test_renamed_fields_and_a_dbref_keep_their_types(store, mongo):
    mongo.db.t.insert_one({"_id": 1, "a_a": Int64(5), "b_b": 5, "c_c": 5.0, "r": DBRef("u", Int64(1))})
    store.do('t rename all to camelCase; t update r.note = "b"', mongo.url)
    found = mongo.db.t.find_one()
    assert [type(value) for value in (found["aA"], found["bB"], found["cC"], found["r"].id)] == [
        Int64,
        int,
        float,
        Int64,
    ]

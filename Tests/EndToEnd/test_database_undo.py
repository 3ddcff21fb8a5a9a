"""A write to a database is counted with its cascades, does what it does to a file, and can be undone."""

import json
import random
import uuid

import bson
import bson.raw_bson
import pytest

FAMILY = """
CREATE TABLE users (id integer PRIMARY KEY, name text,
    boss integer REFERENCES users ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE orders (buyer integer REFERENCES users ON DELETE CASCADE ON UPDATE CASCADE, n integer,
    PRIMARY KEY (buyer, n));
CREATE TABLE lines (who integer, n integer, FOREIGN KEY (who, n) REFERENCES orders ON DELETE CASCADE ON UPDATE CASCADE);
CREATE TABLE notes (author integer DEFAULT 4 REFERENCES users ON DELETE SET DEFAULT ON UPDATE SET NULL, body text);
INSERT INTO users VALUES (1, 'a', NULL), (2, 'b', 1), (3, 'c', 2), (4, 'd', 4);
INSERT INTO orders VALUES (1, 1), (1, 2), (2, 1);
INSERT INTO lines VALUES (1, 1), (1, 1), (1, 2), (2, 1);
INSERT INTO notes VALUES (1, 'x'), (1, 'x'), (3, 'y');
"""


def dump(db, tables=("users", "orders", "lines", "notes")):
    return [sorted(db.sql(f"SELECT * FROM {table}")) for table in tables]


@pytest.mark.parametrize(
    "statement, effects",
    [
        (
            "users where id == 1 delete",
            ["deleted 2 rows in orders", "deleted 3 rows in lines", "changed 1 row in users"],
        ),
        ("users where id < 4 delete", ["deleted 4 rows in lines", "changed 3 rows in notes"]),
        (
            "users where id < 3 update id += 10",
            ["changed 3 rows in orders", "changed 4 rows in lines", "2 rows in notes"],
        ),
        ("lines first delete", []),
        ("notes update body = null", []),
        ("users default boss = 3", []),
        ('users insert [{id: 8, boss: 9}, {id: 9, name: "z"}]', []),
        ('users replace (users with name: name + "!")', []),
    ],
)
def test_cascades_are_counted_and_undone(store, sql_database, statement, effects):
    sql_database.sql(FAMILY)
    first = dump(sql_database)
    for options in (["--dry-run"], []):
        summary = store.do(statement, sql_database.url, *options)[1]
        assert all(effect in summary for effect in effects) and ("own rules" in summary) == bool(effects), summary
    assert dump(sql_database) != first
    assert store.value("changes get statement") == [statement]
    assert "not open" in store.refuse("undo")
    store.do("undo", sql_database.url)
    assert dump(sql_database) == first


@pytest.mark.parametrize(
    "statement, meddling",
    [
        ('users first update name = "z"', "UPDATE users SET boss = 2 WHERE name = 'z'"),
        ("users insert {id: 9}", "INSERT INTO orders VALUES (9, 1)"),
        ("users where id == 3 delete", "INSERT INTO users VALUES (3, 'new', NULL)"),
        ("orders where buyer == 2 delete", "UPDATE users SET boss = NULL; DELETE FROM users WHERE id = 2"),
        ("users where id == 2 update id = 12", "INSERT INTO orders VALUES (12, 7)"),
        ("notes delete all", "ALTER TABLE notes ADD COLUMN more text"),
    ],
)
def test_undo_refuses_what_has_changed_since(store, sql_database, statement, meddling):
    sql_database.sql(FAMILY)
    store.do(statement, sql_database.url)
    sql_database.sql(meddling)
    before = dump(sql_database)
    assert "changed" in store.refuse("undo", sql_database.url)
    assert dump(sql_database) == before


@pytest.mark.parametrize(
    "kind, parent, child, change",
    [
        ("sqlite", "text COLLATE NOCASE", "'a'", '"A"'),
        ("sqlite", "text COLLATE NOCASE", "'A'", '"z"'),
        ("postgres", "numeric", "1.00", "7"),
    ],
)
def test_keys_that_are_equal_and_spelled_apart(store, sql_database, kind, parent, child, change):
    if sql_database.kind != kind:
        pytest.skip("it has no such type")
    sql_database.sql(f"""CREATE TABLE p (id {parent} PRIMARY KEY); INSERT INTO p VALUES ({child.lower()[:3]});
        CREATE TABLE c (p {parent.split()[0]} REFERENCES p ON UPDATE CASCADE); INSERT INTO c VALUES ({child})""")
    first = dump(sql_database, "pc")
    store.do(f"p update id = {change}; undo", sql_database.url)
    assert dump(sql_database, "pc") == first


def test_unique_values_that_have_shifted(store, sql_database):
    sql_database.sql(
        "CREATE TABLE t (id integer PRIMARY KEY, u integer UNIQUE); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)"
    )
    store.do("t update u -= 1; t update id -= 1; undo; undo", sql_database.url)
    assert dump(sql_database, "t") == [["1|1", "2|2", "3|3"]]


def test_replace_sets_off_no_cascade(store, sql_database):
    sql_database.sql(FAMILY)
    first = dump(sql_database)
    assert "would also have" in store.refuse("users replace (users where id > 1)", sql_database.url)
    assert dump(sql_database) == first


def test_what_cannot_be_undone_says_so_and_is_not_passed_over(store, sqlite):
    sqlite.sql(FAMILY + "CREATE TRIGGER log AFTER DELETE ON lines BEGIN INSERT INTO notes VALUES (4, 'gone'); END")
    store.do('users first update name = "z"', sqlite.url)
    summary = store.do("lines where who == 2 delete", sqlite.url)[1]
    assert "cannot be undone, as lines has a trigger" in summary and "1 row more" in summary
    assert "has a trigger" in store.refuse("undo", sqlite.url)
    assert "users first" in store.do("undo", sqlite.url)[1]


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_crash_around_the_commit(store, sql_database, is_committed):
    sql_database.sql(FAMILY)
    store.do('users where id == 1 update name = "early"', sql_database.url)
    store.do('users where id == 2 update name = "late"', sql_database.url)
    record = max(store.root.rglob("*.undo"))
    record.rename(record.with_suffix(".pending"))
    if not is_committed:
        sql_database.sql("UPDATE users SET name = 'b' WHERE id = 2")
    store.run(sql_database.url, "-e", "undo", status=0 if is_committed else 1)
    assert sql_database.sql("SELECT name FROM users WHERE id < 3 ORDER BY id") == ["early", "b"]


SCHEMAS = {
    "plain": "CREATE TABLE t (id integer PRIMARY KEY, a integer, p text)",
    "composite key": "CREATE TABLE t (id integer, a integer, p text, PRIMARY KEY (p, id))",
    "no key": "CREATE TABLE t (id integer, a integer, p text)",
    "postgres enum and domain": "CREATE TYPE level AS ENUM ('x', 'y', 'z');"
    "CREATE DOMAIN small AS integer CHECK (VALUE < 6);"
    "CREATE TABLE t (id integer PRIMARY KEY, a small, p level)",
    "postgres heirs": "CREATE TABLE t (id integer, a integer, p text);"
    "CREATE TABLE heir (own text DEFAULT 'k') INHERITS (t);"
    "INSERT INTO heir VALUES (50, 1, 'x', 'mine'), (51, NULL, 'y', 'too')",
    "postgres partitions": "CREATE TABLE t (id integer, a integer, p text) PARTITION BY LIST (p);"
    "CREATE TABLE tx PARTITION OF t FOR VALUES IN ('x'); CREATE TABLE rest PARTITION OF t DEFAULT",
}


def random_write(rng):
    test = rng.choice(["a == {}", "a > {}", "id % 3 == {}", 'p < "y" or a == {}', "a is null or a == {}"])
    where, new = (
        "t where " + test.format(rng.randint(0, 3)),
        {"id": rng.randint(1, 30), "a": rng.randint(0, 7), "p": rng.choice("xyz")},
    )
    changes = ["delete", "update a += 1", "update a = null", f'update p = "{new["p"]}", a = id']
    others = [
        f"t insert {json.dumps(new | {'id': rng.randint(100, 10**6)})}",
        f"t replace ({where})",
        "t replace (t with a: 2)",
    ]
    return rng.choice([f"{where} {change}" for change in changes] + others)


@pytest.mark.parametrize("schema", SCHEMAS)
def test_writes_agree_with_a_file_and_undo_gives_the_first_dump(store, request, database, schema):
    if database.kind != "postgres" and schema.startswith("postgres") or database.kind == "mongo" and schema != "plain":
        pytest.skip("it has no such schema")
    rng = random.Random(f"{request.config.getoption('seed')} {schema}")
    rows = [{"id": n, "a": rng.choice([0, 1, 2, None]), "p": rng.choice("xyz")} for n in range(1, 12)]
    is_mongo, read = database.kind == "mongo", "t sort id select id, a, p"
    database.db.t.insert_many([dict(row) for row in rows]) if is_mongo else database.sql(SCHEMAS[schema])
    if not is_mongo:
        store.do(f"t insert {json.dumps(rows)}; forget", database.url)

    def everything():
        return (
            sorted(map(bson.encode, database.db.t.find()))
            if is_mongo
            else dump(database, ["t", "heir"] if "heirs" in schema else ["t"])
        )

    first = everything()
    store.write("t.json", store.value(read, database.url))
    for _ in range(12):
        statement, before = random_write(rng), everything()
        if "error:" in store.run(database.url, "-e", statement, status=None)[1]:
            assert everything() == before, statement
        else:
            assert store.value(read, database.url) == store.value(f"{statement}; {read}"), statement
    store.do("undo;" * store.value("changes count"), database.url)
    assert everything() == first


def test_postgres_types(store, postgres):
    postgres.sql("""CREATE TYPE level AS ENUM ('low', 'medium', 'high'); CREATE TYPE pair AS (j json, n numeric(3, 1));
        CREATE TABLE t (id int PRIMARY KEY, p level, m money, took interval, seg char(6), ip inet,
            c pair, l int[], c0 real,
            at timestamp(0), days daterange, twice int GENERATED ALWAYS AS (id * 2) STORED);
        INSERT INTO t VALUES (1, 'high', 100, '10 days', 'ab', '9.0.0.1', ('null', 1), '[0:1]={1,2}'),
            (2, 'low', 9, '9 minutes', 'c', '10.0.0.1', NULL, NULL)""")
    first = dump(postgres, ["t"])
    for options in ([], ["--no-push-down"]):
        queries = ["max p", "max m", "min took", "min seg", 'where p < "medium" and took < "1 hour" count']
        assert [store.value(f"t {query}", postgres.url, *options) for query in queries] == [
            "high",
            100,
            "PT9M",
            "ab",
            1,
        ]
    assert "inet" in store.refuse('t where ip < "9.5.0.0" delete', postgres.url)
    for change in ["m = 0.004", "c0 = 16777217", 'at = "2024-01-02T03:04:05.5"', "c.n = 0.25", 'at = "01/02/2024"']:
        assert "would store" in store.refuse(f"t first update {change}", postgres.url)
    assert "would store" in store.refuse('t first update days = "[01/02/2024,)"', postgres.url)
    stored = store.value(
        "let $t = t where id == 1 update id = 5, c.n = 2, l += 3, m = 1.5, c0 = 0.1; $t.twice", postgres.url
    )
    assert (stored, postgres.sql("SELECT c, l, m::numeric FROM t WHERE id = 5")) == (
        [10],
        ["(null,2.0)|[0:2]={1,2,3}|1.50"],
    )
    store.do("t delete all; undo; undo", postgres.url)
    assert dump(postgres, ["t"]) == first


def test_postgres_warnings_and_unproven_constraints(store, postgres):
    postgres.sql("""CREATE TABLE t (v int); INSERT INTO t VALUES (NULL);
        CREATE FUNCTION warn() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''mind''; RETURN NEW; END';
        CREATE TRIGGER warn BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION warn()""")
    if int(postgres.sql("SHOW server_version_num")[0]) >= 180000:
        postgres.sql("ALTER TABLE t ADD CONSTRAINT known NOT NULL v NOT VALID")
    assert "mind" in store.do("t insert {v: 1}", postgres.url)[1]
    assert store.value("t where v is null count", postgres.url) == 1


def test_uuids_in_sqlite(store, sqlite):
    key = uuid.uuid4()
    sqlite.sql(f"CREATE TABLE t (id BLOB PRIMARY KEY, v ANY); INSERT INTO t VALUES (x'{key.hex}', 1)")
    store.write("refs.json", [{"tId": str(key)}, {"tId": store.value("t.id", sqlite.url)[0]}])
    assert store.value("relate refs.tId to t; refs get tId->v", sqlite.url) == [1, 1]
    assert store.value("refs join t on tId == t.id count", sqlite.url) == 2
    store.do("t insert {v: 2}; index t.v", sqlite.url)
    assert sqlite.sql("SELECT DISTINCT typeof(id), length(id) FROM t") == ["blob|16"]
    assert store.value("index get field", sqlite.url) == ["v"]


def test_mongo_keeps_its_types(store, mongo):
    key = uuid.uuid4()
    document = {
        "_id": bson.Binary(key.bytes, 4),
        "long": bson.Int64(6),
        "l": [2.0, {"$type": "A.B", "x": bson.Int64(1)}],
    }
    mongo.db.odd.insert_one(bson.raw_bson.RawBSONDocument(bson.encode({"_id": 1, "x": {"$numberLong": "5"}})))
    store.do("odd update u = 2; undo", mongo.url)
    assert mongo.db.odd.find_one() == {"_id": 1, "x": {"$numberLong": "5"}}
    mongo.db.command("insert", "t", documents=[bson.raw_bson.RawBSONDocument(bson.encode(document))])
    raw = mongo.db.with_options(bson.CodecOptions(document_class=bson.raw_bson.RawBSONDocument))
    first = raw.t.find_one().raw
    assert store.value(f't where _id == "{key}" count', mongo.url) == 1
    store.do("copy seed t; t update l += 1; t insert {long: 1}; t delete all; undo; undo; undo", mongo.url)
    assert [found.raw for name in ("t", "copy") for found in raw[name].find()] == [first, first]

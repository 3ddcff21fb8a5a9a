"""What goes wrong with a database is named, with whether anything was written."""

import signal
import sqlite3
import subprocess
from contextlib import closing

import database_servers
import pytest
from databases import relayed, require_mongo

MANY = "db.t seed range(1, 30000) select id: this, text: pad('x', 200)"


@pytest.mark.parametrize("scheme", ["postgres", "mongodb"])
def test_a_server_that_is_down(store, scheme):
    url = f"{scheme}://me:hunter2@127.0.0.1:{database_servers.free_port()}/shop"
    err = store.refuse("t delete all", url, "--timeout", "1")
    assert "cannot connect" in err and "refused" in err and "nothing was written" in err
    assert "hunter2" not in err


def test_a_wrong_password_and_a_missing_permission_in_postgres(store, postgres):
    user = f"guest_{postgres.name}"
    postgres.sql(f"CREATE USER {user} PASSWORD 'right'; CREATE TABLE t AS SELECT 1 AS n; GRANT SELECT ON t TO {user}")
    wrong, right = (postgres.server.url(postgres.name, f"{user}:{word}") for word in ("hunter2", "right"))

    err = store.refuse("t count", wrong)
    assert "password authentication failed" in err and "hunter2" not in err
    err = store.refuse("t update n = 2", right)
    assert "permission denied" in err and "nothing was written" in err
    store.write("../.pgpass", f"*:*:*:{user}:right\n").chmod(0o600)
    assert store.value("t get n", postgres.server.url(postgres.name, user)) == [1]


@pytest.fixture(scope="module", name="standalone")
def standalone_fixture():
    """It has no transactions, and wants a password. Gives the URL for a user and password."""
    require_mongo()
    with database_servers.mongo_process("mongod", "--auth") as server:
        server.client.admin.command("createUser", "root", pwd="top", roles=["root"])
        with type(server.client)("127.0.0.1", server.port, username="root", password="top") as client:
            for user, role in (("reader", "read"), ("writer", "readWrite")):
                client.shop.command("createUser", user, pwd="right", roles=[role])
            client.shop.t.insert_many([{"_id": n, "code": n} for n in range(3)])
            client.shop.t.create_index("code", unique=True)
        yield lambda user: server.url("shop", user)


def test_a_wrong_password_and_a_missing_permission_in_mongo(store, standalone):
    err = store.refuse("t count", standalone("reader:hunter2"))
    assert "Authentication failed" in err and "hunter2" not in err
    err = store.refuse("t delete all", standalone("reader:right"))
    assert "not authorized" in err and "nothing was written" in err


def test_a_server_without_transactions_says_what_was_done(store, standalone):
    url = standalone("writer:right")
    assert "has no transactions" in store.refuse("begin; t delete all; commit", url)

    err = store.refuse("t insert [{_id: 7, code: 7}, {_id: 8, code: 0}]", url)

    assert "duplicate key" in err and "1 insert in t went through" in err and "nothing was written" not in err
    assert store.value("t sort _id get _id", url) == [0, 1, 2, 7]


@pytest.mark.parametrize(("command", "change"), [("delete", "delete"), ("update", "update total = 1")])
def test_a_server_without_transactions_acts_on_no_stale_document(store, standalone, command, change):
    with pytest.importorskip("pymongo").MongoClient(standalone("root:top") + "&authSource=admin") as client:
        jobs = client.shop[command]
        jobs.insert_one({"_id": 1, "status": "done"})
        pause = {"failCommands": [command], "blockConnection": True, "blockTimeMS": 1500}
        entered = client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=pause)["count"]
        statement = f'@{command} where status == "done" {change}'
        with store.start("-e", statement, standalone("writer:right")) as process:
            client.admin.command("waitForFailPoint", "failCommand", timesEntered=entered + 1, maxTimeMS=60_000)
            jobs.update_one({}, {"$set": {"status": "open"}})
        assert (process.returncode, list(jobs.find())) == (0, [{"_id": 1, "status": "open"}])


def test_a_read_that_is_cut_short_is_not_the_whole(store, served_database):
    store.do(MANY, f"db={served_database.url}")
    store.write("copy.json", [{"id": 1}])
    for statement in ["t sum length(text)", "copy replace t", 't export "t.jsonl"']:
        with relayed(served_database) as relay:
            relay.cut_after = 2_000_000
            assert "was lost" in store.refuse(statement, relay.url, "--timeout", "1")


def test_a_connection_that_is_cut_in_a_commit(store, served_database):
    store.do("db.t seed [{id: 1, n: 1}]", f"db={served_database.url}")
    with relayed(served_database) as relay:
        relay.cut_at = b"COMMIT" if served_database.kind == "postgres" else b"commitTransaction"
        err = store.refuse("t update n = 2", relay.url, "--timeout", "1")
    assert "it is not known whether" in err and "nothing was written" not in err


def test_one_unreadable_table_hides_no_other(store, postgres):
    postgres.sql("CREATE MATERIALIZED VIEW a AS SELECT 1 AS n WITH NO DATA; CREATE TABLE b AS SELECT 1 AS n")
    assert store.value("collections get count", postgres.url) == [None, 1]


def test_a_locked_file(store, sqlite):
    sqlite.sql("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    with closing(sqlite3.connect(sqlite.url, isolation_level=None)) as app:
        app.execute("BEGIN IMMEDIATE")
        assert store.value("t get n", sqlite.url) == [1]
        err = store.refuse("t update n = 2", sqlite.url, "--timeout", "0.2")
    assert "is locked by another program" in err and "nothing was written" in err


def test_a_file_that_an_app_has_open_with_its_log(store, sqlite):
    with closing(sqlite3.connect(sqlite.url, isolation_level=None)) as app:
        app.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
        app.executescript("BEGIN; INSERT INTO t VALUES (2)")
        for options in [], ["--read-only"]:
            assert store.value("t get n", sqlite.url, *options) == [1]
        app.execute("COMMIT")
        assert store.value("t get n", sqlite.url) == [1, 2]
    assert sqlite.sql("SELECT * FROM pragma_integrity_check") == ["ok"]


def test_a_damaged_file(store, sqlite):
    store.do(MANY, f"db={sqlite.url}")
    with open(sqlite.url, "r+b") as file:
        file.seek(4096 * 500)
        file.write(b"\xff" * 8192)
    assert "malformed" in store.refuse("t sum length(text)", sqlite.url)


def test_ctrl_c_cancels_the_query_in_postgres(store, postgres):
    postgres.sql("CREATE VIEW slow AS SELECT pg_sleep(60)::text AS n")
    active = f"SELECT 1 FROM pg_stat_activity WHERE datname = '{postgres.name}' AND wait_event = 'PgSleep'"
    interrupt(store.start(postgres.url, "-e", "slow"), lambda: postgres.sql(active))


def test_ctrl_c_cancels_the_query_in_mongo(store, mongo):
    mongo.db.t.insert_many([{"n": n} for n in range(5000)])
    pairs = {"from": "t", "let": {"n": "$n"}, "as": "all"}
    pairs["pipeline"] = [{"$match": {"$expr": {"$lt": [{"$size": {"$range": [0, 9000]}}, {"$add": ["$n", "$$n"]}]}}}]
    mongo.db.create_collection("slow", viewOn="t", pipeline=[{"$lookup": pairs}, {"$match": {"all.n": -1}}])
    for _ in range(11):
        mongo.db.t.aggregate([{"$limit": 9000}, {"$unset": "_id"}, {"$merge": "t"}])
    find = [{"$currentOp": {}}, {"$match": {"command.aggregate": "slow"}}]
    interrupt(store.start(mongo.url, "-e", "slow"), lambda: list(mongo.server.client.admin.aggregate(find)))


def test_ctrl_c_stops_sqlite(store, sqlite):
    sqlite.sql("CREATE VIEW slow AS WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s) SELECT n FROM s")
    process = store.start(sqlite.url, "-e", "print 'started'; slow count")
    process.stdout.readline()
    interrupt(process, lambda: process.poll() is None)


def interrupt(process: subprocess.Popen, is_running):
    with process:
        database_servers.wait_until(is_running, "the query")
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 130
    database_servers.wait_until(lambda: not is_running(), "the end of the query")


def test_store_dsh_connects_to_nothing(store, postgres):
    with relayed(postgres) as relay:
        store.write("store.dsh", f'load "{relay.url}" as shop')
        store.run("-e", "1", status=None)
        assert relay.requests == 0


def test_a_sqlite_file_in_the_store_is_pointed_to(example):
    example.do('posts export "blog.sqlite"')
    assert 'write load "blog.sqlite" as blog' in example.refuse("blog.posts count")

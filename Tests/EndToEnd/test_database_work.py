"""The work stays on the server, also on a cluster, and the prompt knows its way around."""

import json

import database_servers
import pytest
from databases import Mongo, relayed, require_mongo
from terminal import TAB, terminal_fixture  # noqa: F401
from watching import watch_fixture  # noqa: F401

EVENTS = """db.events seed range(1, 20000)
    | select id: this, kind: 'k' + string(this % 4), amount: this / 100, note: pad('', 99)"""
TOTALS = [{"kind": f"k{k}", "sum": sum(n for n in range(1, 20001) if n % 4 == k) / 100} for k in range(4)]


def test_only_the_result_moves(store, served_database):
    store.do(EVENTS, f"db={served_database.url}")
    for statement, expected in {
        "events count": 20000,
        "events where amount > 150 and kind == 'k1' count": 1250,
        "events sum amount by kind sort kind": TOTALS,
        "events sort amount desc limit 2 get id": [20000, 19999],
        "events where id == 7 get kind": ["k3"],
        "events limit 1 count": 1,
        "events where id == 7 update amount = 0; 1": 1,
    }.items():
        with relayed(served_database) as relay:
            assert store.value(statement, relay.url) == expected
            assert relay.received < 40_000, statement


@pytest.mark.parametrize(
    "statement",
    [
        "notes where eventId->kind == 'k0' count",
        "notes join events on eventId == events.id where events.kind == 'k0' count",
        "notes where (@events where id == ^.eventId and kind == 'k0' count) > 0 count",
    ],
)
def test_references_are_fetched_in_batches(store, served_database, statement):
    store.do(EVENTS, f"db={served_database.url}")
    store.write("notes.json", [{"eventId": n * 2} for n in range(1, 10001)])
    with relayed(served_database) as relay:
        assert store.value(statement, relay.url) == 5000
        assert relay.requests < 40


def test_explain_shows_both_parts(store, database):
    store.do("db.t seed [{id: 1, name: 'a'}]", f"db={database.url}")
    out, _ = store.do("explain t where id > 5 and length(name) > 1 get name", database.url)
    assert ("$match" if database.kind == "mongo" else "WHERE") in out and "keeps the documents that pass" in out


def test_watch(store, database, watch):
    store.do("db.t seed [{id: 1, n: 1}]", f"db={database.url}")
    watcher = watch(database.url, "-o", "jsonl", "-e", "watch every 0.1 t select id, n")
    assert watcher.events(1) == [("added", {"id": 1, "n": 1})]
    store.do("t update n = 2", database.url)
    assert watcher.events(1) == [("changed", {"id": 1, "n": 2})]


def test_at_the_prompt(example, database, terminal):
    example.do("db.posts seed posts; db.authors seed authors", f"db={database.url}")
    (example.root / "empty").mkdir()
    shell = terminal(example.root / "empty", database.url, columns=120)
    assert "posts" in shell.ready()
    assert "authors" in shell.enter("collections")
    assert "authorId" in shell.enter("relations")
    assert "published" in shell.enter("posts describe")
    assert "Sourdough notes" in shell.enter(f"pos{TAB} where lik{TAB} == 30 get tit{TAB}")
    shell.enter("begin", prompt="(transaction) doc> ")
    shell.enter("posts where id == 1 delete", prompt="(transaction) doc> ")
    assert "error" in shell.enter("posts update likes = 1 / 0", prompt="(transaction) doc> ")
    shell.enter("commit")
    assert example.value("posts count", example.root / "empty", database.url) == 4


def test_a_sharded_cluster(store):
    require_mongo()
    with database_servers.sharded_cluster() as (router, shards):
        cluster, admin = Mongo(router), router.client.admin
        name = f"{cluster.name}.events"
        admin.command("enableSharding", cluster.name, primaryShard="a")
        admin.command("shardCollection", name, key={"id": 1})
        admin.command("split", name, middle={"id": 10001})
        admin.command("moveChunk", name, find={"id": 10001}, to="b")
        store.do(EVENTS, f"db={cluster.url}")
        parts = [shard.client[cluster.name].events for shard in shards]
        assert [part.count_documents({}) for part in parts] == [10000, 10000]

        with relayed(cluster) as relay:
            assert store.value("events sum amount by kind sort kind", relay.url) == TOTALS
            assert relay.received < 40_000
        assert store.value("events where id between 9999 and 10002 sort id desc limit 3 get id", cluster.url) == [
            10002,
            10001,
            10000,
        ]

        move = "begin; events where id == 1 update amount += 5; events where id == 20000 update amount -= 5"
        store.refuse(move + "; assert false; commit", cluster.url)
        # A busy cluster may end a transaction as a passing failure. Nothing is written then, as the amounts show.
        script = move + "; commit; events where id in [1, 20000] sort id get amount"
        for _ in range(5):
            out, err = store.run(cluster.url, "-e", script, status=None)
            if "nothing was written; run it again" not in err:
                break
        assert json.loads(out) == [5.01, 195]
        assert [part.find_one({"id": key})["amount"] for part, key in zip(parts, (1, 20000), strict=True)] == [
            5.01,
            195,
        ]

        # An `_id` is unique only within a shard.
        cluster.db.events.insert_many([{"_id": 2, "id": key, "n": 0} for key in (-1, 30000)])
        store.do("events where id == -1 update n = 1; events where id == 30000 delete", cluster.url)
        assert list(cluster.db.events.find({"_id": 2})) == [{"_id": 2, "id": -1, "n": 1}]
        store.do("undo; undo", cluster.url)
        assert [part.find_one({"_id": 2})["n"] for part in parts] == [0, 0]


@pytest.mark.parametrize("direction", ["", "desc"])
def test_a_threshold_from_a_sample_loses_no_odd_value(store, mongo, direction):
    odd = ["9999", "-5", [7, -9], [], None, True, float("inf"), float("-inf"), float("nan"), 5000.5, -7.5, {"a": 1}]
    values = [n * 7919 % 5000 for n in range(5000)] + odd
    mongo.db.t.insert_many([{"id": n, "v": value} for n, value in enumerate(values)])
    store.write("copy.json", store.value("t select id, v", mongo.url))
    query = f"sort v {direction} limit 12 get id"
    assert store.do(f"t {query}", mongo.url)[0] == store.do(f"copy {query}")[0]


@pytest.mark.parametrize("step", [1, 0.01, -0.0001])
def test_a_quick_sum_gives_way_to_any_value_that_it_cannot_add(store, mongo, step):
    """The sample will hardly meet the odd value."""
    decimal = pytest.importorskip("bson").Decimal128
    values = [round(n % 977 * step, 4) for n in range(2500)] + [None]
    mongo.db.t.insert_many([{"g": n % 3, "v": value} for n, value in enumerate(values)] + [{"g": 3}])
    odd = [[7], [0.5], [0.00001], [0.1 + 0.2], ["30"], [[1, 2]], [float("nan")], [float("inf")], [2**53 + 1], [1e11]]
    odd += [[2**63 - 1] * 2, [1e20, 0.01, -1e20], [99999999999.9999] * 20, [123456789012.34567, -123456789012.0]]
    for extra in [*odd, [decimal("0.1000")], [decimal("0.123456789012345678901")]]:
        mongo.db.t.delete_many({"isOdd": True})
        mongo.db.t.insert_many([{"g": 1, "v": value, "isOdd": True} for value in extra])
        query = ["-e", "t summarize total: sum(v), mean: avg(v), n: count() by g sort g", mongo.url]
        assert store.run(*query, status=None)[0] == store.run("--no-push-down", *query, status=None)[0], extra

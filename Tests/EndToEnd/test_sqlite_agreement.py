"""`summarize`, `join` and `window` against SQLite, on seeded tables with nulls and ties."""

import random
import sqlite3
import statistics
from contextlib import closing

import pytest

IN_ORDER = "PARTITION BY g ORDER BY id"
QUERIES = [
    (
        "a summarize n: count(), k: count(v), d: count(distinct v), s: sum(v), m: avg(v), lo: min(v), hi: max(w) by g",
        "SELECT g, count(*), count(v), count(DISTINCT v), total(v), avg(v), min(v), max(w) FROM a GROUP BY g"
        " ORDER BY min(id)",
    ),
    (
        "a summarize big: count(v > 2), x: sum(v * w) - count(), m: median(w), sd: stddev(w) by g, h",
        "SELECT g, h, total(v > 2), total(v * w) - count(*), median(w), stdev(w) FROM a GROUP BY g, h ORDER BY min(id)",
    ),
    ("a join b on g select id, other: b.id", "SELECT a.id, b.id FROM a JOIN b USING (g) ORDER BY 1, 2"),
    (
        "a left join b on g, h select id, other: b.id",
        "SELECT a.id, b.id FROM a LEFT JOIN b USING (g, h) ORDER BY 1, 2",
    ),
    (
        "a left join b on v + 1 == b.v and w < b.w select id, other: b.id",
        "SELECT a.id, b.id FROM a LEFT JOIN b ON a.v + 1 = b.v AND a.w < b.w ORDER BY 1, 2",
    ),
    (
        "a join b on h == b.h or v > b.w select id, other: b.id",
        "SELECT a.id, b.id FROM a JOIN b ON a.h = b.h OR a.v > b.w ORDER BY 1, 2",
    ),
    (
        "a window r: rank(v), d: dense_rank(w desc), n: count(), s: sum(w) by g select r, d, n, s",
        "SELECT rank() OVER (PARTITION BY g ORDER BY v NULLS LAST),"
        " dense_rank() OVER (PARTITION BY g ORDER BY w DESC NULLS LAST),"
        " count(*) OVER (PARTITION BY g), total(w) OVER (PARTITION BY g) FROM a ORDER BY id",
    ),
    (
        "a window i: row_number(), t: ntile(4), p: lag(v), q: lead(w, 2), s: running(sum(w)), m: running(min(v)) by g"
        " select i, t, p, q, s, m",
        "SELECT row_number() OVER o, ntile(4) OVER o, lag(v) OVER o, lead(w, 2) OVER o, total(w) OVER o, min(v) OVER o"
        f" FROM a WINDOW o AS ({IN_ORDER}) ORDER BY id",
    ),
    (
        "a window m: moving(avg(w), 3), x: moving(max(v), 3), c: moving(count(v), 3) by g select m, x, c",
        "SELECT avg(w) OVER o, max(v) OVER o, count(v) OVER o"
        f" FROM a WINDOW o AS ({IN_ORDER} ROWS 2 PRECEDING) ORDER BY id",
    ),
]


def aggregate(function, least):
    class Numbers(list):
        def step(self, value):
            if value is not None:
                self.append(value)

        def finalize(self):
            return function(self) if len(self) >= least else None

    return Numbers


def table(rng, count):
    def maybe(value):
        return None if rng.random() < 0.15 else value

    return [
        {
            "id": index,
            "g": maybe(rng.choice("pqrst")),
            "h": maybe(rng.randrange(3)),
            "v": maybe(rng.randrange(-3, 6)),
            "w": maybe(rng.randrange(-20, 40) / 4),
        }
        for index in range(count)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_answers_are_those_of_sqlite(store, seed):
    rng = random.Random(seed)
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_aggregate("median", 1, aggregate(statistics.median, 1))
        database.create_aggregate("stdev", 1, aggregate(statistics.stdev, 2))
        for name, count in [("a", rng.choice([9, 60, 400])), ("b", 30)]:
            rows = table(rng, count)
            store.write(f"{name}.json", rows)
            database.execute(f"CREATE TABLE {name} (id, g, h, v, w)")
            database.executemany(f"INSERT INTO {name} VALUES (:id, :g, :h, :v, :w)", rows)
        for statement, sql in QUERIES:
            wanted = [pytest.approx(row, rel=1e-12) for row in database.execute(sql)]
            assert [tuple(row.values()) for row in store.value(statement)] == wanted, statement

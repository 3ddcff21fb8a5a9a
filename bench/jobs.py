"""The same questions in each tool's language."""

from dataclasses import dataclass, field


@dataclass
class Job:
    name: str
    docshell: str
    duckdb: str | None = None
    # The arguments for both jaq and jq.
    jq: list[str] = field(default_factory=list)
    sqlite3: str | None = None
    # For DuckDB, ClickHouse and Polars alike, on the tables that library_peer.py names.
    sql: str | None = None


AGES = "(reduce $members[0][] as $m ({}; .[$m.id] = $m.age)) as $ages | "

JOBS = [
    Job(
        "filter",
        "members where isActive and age >= 65 count",
        "SELECT count(*) FROM 'members.json' WHERE isActive AND age >= 65",
        ["[.[] | select(.isActive and .age >= 65)] | length", "members.json"],
    ),
    Job(
        "text",
        'members where city == "東京" and about ~ "kalo" count',
        "SELECT count(*) FROM 'members.json' WHERE city = '東京' AND about ILIKE '%kalo%'",
        ['[.[] | select(.city == "東京" and (.about | ascii_downcase | contains("kalo")))] | length', "members.json"],
    ),
    Job(
        "sort",
        "members where isActive sort joined, email",
        "SELECT json(json) FROM read_json_objects('members.json') WHERE (json->>'isActive') = 'true'"
        " ORDER BY CAST(json->>'joined' AS TIMESTAMPTZ), json->>'email'",
    ),
    Job(
        "group",
        "loans max fee by branch sort branch",
        sql="SELECT branch, max(fee) AS max FROM loans GROUP BY branch ORDER BY branch",
    ),
    Job(
        "top",
        "loans sort fee desc, id limit 10 select id, fee",
        sql="SELECT id, fee FROM loans ORDER BY fee DESC, id LIMIT 10",
    ),
    Job(
        "join",
        "loans where memberId->age < 21 count",
        "SELECT count(*) FROM 'loans.jsonl' AS l JOIN 'members.json' AS m ON m.id = l.memberId WHERE m.age < 21",
        ["-n", "--slurpfile", "members", "members.json"]
        + [AGES + "[inputs | select($ages[.memberId] < 21) | 1] | length", "loans.jsonl"],
    ),
    Job(
        "friends",
        "members where friends->age == 16 count",
        "WITH m AS MATERIALIZED (SELECT id, age, friends FROM 'members.json'),"
        " pairs AS (SELECT id, unnest(friends).id AS friend FROM m)"
        " SELECT count(DISTINCT pairs.id) FROM pairs JOIN m ON m.id = pairs.friend WHERE m.age = 16",
    ),
    Job(
        "wide group",
        "loans count by memberId max count",
        sql="SELECT max(n) AS n FROM (SELECT memberId, count(*) AS n FROM loans GROUP BY memberId) AS t",
    ),
    Job("sort all", "loans sort fee, id get id", sql="SELECT id FROM loans ORDER BY fee, id"),
    Job(
        "spread",
        "loans summarize middle: median(fee), spread: stddev(fee) by branch sort branch",
        sql="SELECT branch, median(fee) AS middle, stddev_samp(fee) AS spread FROM loans"
        " GROUP BY branch ORDER BY branch",
    ),
    Job(
        "many groups",
        "loans summarize n: count(), total: sum(fee) by memberId, branch sort memberId, branch",
        sql="SELECT memberId, branch, count(*) AS n, sum(fee) AS total FROM loans"
        " GROUP BY memberId, branch ORDER BY memberId, branch",
    ),
    Job(
        "best of each",
        "loans sort fee desc limit 2 by memberId sum fee",
        sql="SELECT sum(fee) AS total FROM"
        " (SELECT fee, row_number() OVER (PARTITION BY memberId ORDER BY fee DESC) AS n FROM loans) AS t WHERE n <= 2",
    ),
    Job(
        "running total",
        "loans window total: running(sum(fee)) by memberId max total",
        sql="SELECT max(total) AS top FROM"
        " (SELECT sum(fee) OVER (PARTITION BY memberId ORDER BY id) AS total FROM loans) AS t",
    ),
    Job(
        "hash join",
        "loans join shelves on item.shelf == shelves.shelf sum fee by shelves.room sort room",
        sql="SELECT room, sum(fee) AS total FROM (SELECT fee, l.item.shelf AS shelf FROM loans AS l) AS t"
        " JOIN shelves ON t.shelf = shelves.shelf GROUP BY room ORDER BY room",
    ),
    Job(
        "project",
        "loans where fee > 100 select id, branch, doubled: fee * 2",
        sql="SELECT id, branch, fee * 2 AS doubled FROM loans WHERE fee > 100",
    ),
    Job("csv", "sheet sum fee by branch", sql="SELECT branch, sum(fee) AS total FROM sheet GROUP BY branch"),
    Job("gzip", "packed sum fee by branch", sql="SELECT branch, sum(fee) AS total FROM packed GROUP BY branch"),
    Job(
        "subquery",
        "members where (@loans where memberId == ^.id count) > 20 count",
        "SELECT count(*) FROM 'members.json' AS m"
        " WHERE (SELECT count(*) FROM 'loans.jsonl' AS l WHERE l.memberId = m.id) > 20",
    ),
    Job(
        "start",
        "few where isActive count",
        "SELECT count(*) FROM 'few.json' WHERE isActive",
        ["[.[] | select(.isActive)] | length", "few.json"],
    ),
    Job("lookup", "loans where id == 777", sqlite3="SELECT document FROM loans WHERE id = 777"),
]

SPILLS = {
    "sort": "many sort fee, memberId",
    "group": "many summarize n: count(), total: sum(fee) by id, memberId",
}

EDIT = 'copy where email startswith "reader50@" update age += 1'
JQ_EDIT = 'map(if .email | startswith("reader50@") then .age += 1 else . end)'

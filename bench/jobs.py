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
        "SELECT branch, max(fee) AS max FROM 'loans.jsonl' GROUP BY branch ORDER BY branch",
    ),
    Job(
        "top",
        "loans sort fee desc, id limit 10 select id, fee",
        "SELECT id, fee FROM 'loans.jsonl' ORDER BY fee DESC, id LIMIT 10",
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
        "SELECT max(n) FROM (SELECT count(*) AS n FROM 'loans.jsonl' GROUP BY memberId)",
    ),
    Job("sort all", "loans sort fee, id get id", "SELECT id FROM 'loans.jsonl' ORDER BY fee, id"),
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

EDIT = 'copy where email startswith "reader50@" update age += 1'
JQ_EDIT = 'map(if .email | startswith("reader50@") then .age += 1 else . end)'

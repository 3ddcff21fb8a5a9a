"""A job for each stage and each family of functions, on the flat loans, nested members and wide readings."""

from jobs import Job

DUE = "CAST(due AS TIMESTAMPTZ)"
EACH = "OVER (PARTITION BY memberId ORDER BY id"
FILES = {"loans": "loans.jsonl", "members": "members.json", "sheet": "sheet.csv", "readings": "readings.jsonl"}

#: For each, the stages, and what DuckDB selects to write the same file. That reads every cell as text, so that those
#: which it does not change keep their spelling.
CSV_EDITS = {
    "CSV update": (
        "where id % 5 == 0 update shelf += 1, fee += 1",
        "* REPLACE (if(id::INT % 5 = 0, (shelf::INT + 1)::TEXT, shelf) AS shelf,"
        " if(id::INT % 5 = 0, (fee::DECIMAL(9, 2) + 1)::TEXT, fee) AS fee) FROM old",
    ),
    "CSV new column": ("update twice = fee * 2", "*, fee::DECIMAL(9, 2) * 2 AS twice FROM old"),
    "CSV unset": ("unset kind", "* EXCLUDE (kind) FROM old"),
    "CSV delete": ("where id % 5 == 0 delete", "* FROM old WHERE id::INT % 5 != 0"),
    "CSV insert": ("insert {id: -1, fee: 5}", "* FROM old UNION ALL BY NAME SELECT '-1' AS id, '5' AS fee"),
}


def job(name: str, docshell: str, sql: str) -> Job:
    for table, file in FILES.items():
        sql = sql.replace(f"FROM {table}", f"FROM '{file}'")
    return Job(name, docshell, sql)


STAGE_JOBS = [
    job(
        "with",
        "loans with net: fee * 2, late: fee > 100 where late sum net by branch sort branch",
        "SELECT branch, sum(fee * 2) AS sum FROM loans WHERE fee > 100 GROUP BY branch ORDER BY branch",
    ),
    job("with, printed", "loans with net: fee * 2", "SELECT *, fee * 2 AS net FROM loans"),
    job("without", "loans without due, item", "SELECT * EXCLUDE (due, item) FROM loans"),
    job(
        "unnest",
        "members unnest genres count by genres max count",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT unnest(genres) AS g FROM members) GROUP BY g)",
    ),
    job(
        "unnest objects",
        "members unnest friends sum length(friends.name) by city sort city",
        "SELECT city, sum(length(f.name))::INT AS sum FROM (SELECT city, unnest(friends) AS f FROM members)"
        " GROUP BY city ORDER BY city",
    ),
    job(
        "each",
        "members each friends count by name max count",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM (SELECT unnest(friends) AS f FROM members) GROUP BY f.name)",
    ),
    job("distinct", "loans distinct memberId | count", "SELECT count(DISTINCT memberId) FROM loans"),
    job(
        "pivot",
        "loans pivot item.kind count by branch | count",
        "SELECT count(*) FROM (PIVOT (SELECT branch, item.kind AS kind FROM loans)"
        " ON kind IN ('book', 'film', 'map') USING count(*))",
    ),
    job(
        "unpivot",
        "sheet unpivot fee, shelf as what, n sum n",
        "SELECT sum(n) FROM (UNPIVOT (SELECT fee, CAST(shelf AS DOUBLE) AS shelf FROM sheet)"
        " ON fee, shelf INTO NAME what VALUE n)",
    ),
    job(
        "lag",
        "loans window before: lag(fee) by memberId where fee > before count",
        f"SELECT count(*) FROM (SELECT fee, lag(fee) {EACH}) AS b FROM loans) WHERE fee > b",
    ),
    job(
        "moving",
        "loans window m: moving(sum(fee), 5) by memberId max m",
        f"SELECT max(m) FROM (SELECT sum(fee) {EACH} ROWS 4 PRECEDING) AS m FROM loans)",
    ),
    job(
        "rank",
        "loans window r: rank(fee desc) by branch where r <= 3 count",
        "SELECT count(*) FROM (SELECT rank() OVER (PARTITION BY branch ORDER BY fee DESC) AS r"
        " FROM loans) WHERE r <= 3",
    ),
    job(
        "share",
        "loans window top: max(fee) by memberId where fee == top count",
        "SELECT count(*) FROM (SELECT fee, max(fee) OVER (PARTITION BY memberId) AS top FROM loans) WHERE fee = top",
    ),
    job("skip", "loans skip 999990 get id", "SELECT id FROM loans OFFSET 999990"),
    job("last", "loans where fee > 399 last get id", "SELECT max(id) FROM loans WHERE fee > 399"),
    job("sample", "loans sample 1000 sum length(memberId)", "SELECT 36 * count(*) FROM (FROM loans USING SAMPLE 1000)"),
    job("reverse", "loans get id reverse", "SELECT id FROM loans ORDER BY id DESC"),
    job(
        "search",
        'loans search "abc1" count',
        "SELECT count(*) FROM loans WHERE concat_ws(' ', memberId, branch, due, item.kind) ILIKE '%abc1%'",
    ),
    job(
        "distinct pairs",
        "loans distinct branch, item.shelf | count",
        "SELECT count(*) FROM (SELECT DISTINCT branch, item.shelf FROM loans)",
    ),
    job(
        "literals",
        "loans select id, place: {branch: branch, marks: [id, item.shelf]}",
        "SELECT id, {branch: branch, marks: [id, item.shelf]} AS place FROM loans",
    ),
    job("duplicates", "loans duplicates by memberId count", "SELECT count(*) - count(DISTINCT memberId) FROM loans"),
    job(
        "group with items",
        "loans group memberId get items[0].id | sum",
        "SELECT sum(ids[1])::BIGINT FROM (SELECT list(id ORDER BY id) AS ids FROM loans GROUP BY memberId)",
    ),
    job(
        "left join",
        "loans left join (@members where age > 80) as m on memberId == m.id where m is null count",
        "SELECT count(*) FROM loans AS l LEFT JOIN (FROM members WHERE age > 80) AS m ON l.memberId = m.id"
        " WHERE m.id IS NULL",
    ),
    job(
        "relate",
        "loans relate memberId to members as m sum m.age",
        "SELECT sum(m.age)::INT FROM loans AS l JOIN (FROM members) AS m ON l.memberId = m.id",
    ),
    job(
        "follow",
        "members where age == 30 follow friends to members count",
        "SELECT count(DISTINCT f.id) FROM (SELECT unnest(friends) AS f FROM members WHERE age = 30)",
    ),
    job(
        "diff",
        "loans diff (@loans where fee > 1) | count",
        "SELECT count(*) FROM loans AS a FULL JOIN (FROM loans WHERE fee > 1) AS b USING (id)"
        " WHERE a IS DISTINCT FROM b",
    ),
    job(
        "schema",
        "readings schema | count",
        "SELECT count(*) FROM (DESCRIBE FROM read_json('readings.jsonl', sample_size = -1))",
    ),
    job(
        "wide totals",
        "readings summarize a: max(m3), b: min(m31), c: max(m59) by branch sort branch",
        "SELECT branch, max(m3) AS a, min(m31) AS b, max(m59) AS c FROM readings GROUP BY branch ORDER BY branch",
    ),
    job(
        "wide with",
        "readings with low: least(m7, m52) without m0",
        "SELECT * EXCLUDE (m0), least(m7, m52) AS low FROM readings",
    ),
    job(
        "wide window",
        "readings window before: lag(m40) by branch where m40 > before count",
        "SELECT count(*) FROM (SELECT m40, lag(m40) OVER (PARTITION BY branch ORDER BY id) AS b FROM readings)"
        " WHERE m40 > b",
    ),
    job("wide describe", "readings describe | count", "SELECT count(*) FROM (SUMMARIZE FROM readings)"),
    job("describe", "sheet describe | count", "SELECT count(*) FROM (SUMMARIZE FROM sheet)"),
    job(
        "split",
        'members count by domain: split(email, "@")[1] max count',
        "SELECT max(n) FROM (SELECT count(*) AS n FROM members GROUP BY split_part(email, '@', 2))",
    ),
    job(
        "text functions",
        'loans count by part: upper(substring(replace(trim(memberId), "-", ""), 0, 2)) max count',
        "SELECT max(n) FROM (SELECT count(*) AS n FROM loans"
        " GROUP BY upper(left(replace(trim(CAST(memberId AS TEXT)), '-', ''), 2)))",
    ),
    job(
        "patterns",
        "loans where memberId matches '^[a-f].*00' count",
        "SELECT count(*) FROM loans WHERE regexp_matches(CAST(memberId AS TEXT), '^[a-f].*00')",
    ),
    job(
        "encodings",
        "loans sum length(base64(memberId))",
        "SELECT sum(length(base64(encode(CAST(memberId AS TEXT)))))::INT FROM loans",
    ),
    job(
        "date functions",
        'loans count by month: format(trunc(due, "month", "UTC"), "%Y-%m") max count',
        "SELECT max(n) FROM (SELECT count(*) AS n FROM loans"
        f" GROUP BY strftime(date_trunc('month', {DUE} AT TIME ZONE 'UTC'), '%Y-%m'))",
    ),
    job(
        "date arithmetic",
        'loans where elapsed(shift(due, 30, "days"), "2020-01-01", "days") > 0 count',
        f"SELECT count(*) FROM loans WHERE {DUE} + INTERVAL 720 HOUR < TIMESTAMPTZ '2020-01-01 00:00:00+00'",
    ),
    job(
        "number functions",
        "loans sum abs(round(fee) - 100) + floor(fee / 7)",
        "SELECT sum(abs(round(fee) - 100) + floor(fee / 7)) FROM loans",
    ),
    job(
        "quotients",
        "loans with rate: fee / (item.shelf + 1) where rate > 1 avg rate | get round(this, 3)",
        "SELECT round(avg(rate), 3) FROM (SELECT fee / (item.shelf + 1) AS rate FROM loans) WHERE rate > 1",
    ),
    job(
        "powers",
        "loans avg log(fee + 1) + pow(fee, 2) | get round(this, 3)",
        "SELECT round(avg(ln(fee + 1) + pow(fee, 2)), 3) FROM loans",
    ),
    job(
        "list functions",
        'members where any(genres, this startswith "ka") sum count(distinct(friends.id))',
        "SELECT sum(len(list_distinct([f.id FOR f IN friends])))::INT FROM members"
        " WHERE len([g FOR g IN genres IF g LIKE 'ka%']) > 0",
    ),
    job(
        "value functions",
        'loans count by size: if(fee > 200, "large", if(fee > 20, "usual", "small")) max count',
        "SELECT max(n) FROM (SELECT count(*) AS n FROM loans"
        " GROUP BY CASE WHEN fee > 200 THEN 1 WHEN fee > 20 THEN 2 END)",
    ),
]

"""A job for each stage and each family of functions, on the flat loans and on the nested members."""

from jobs import Job

DUE = "CAST(due AS TIMESTAMPTZ)"
EACH = "OVER (PARTITION BY memberId ORDER BY id"


def job(name: str, docshell: str, sql: str) -> Job:
    tables = {"loans": "loans.jsonl", "members": "members.json", "sheet": "sheet.csv"}
    for table, file in tables.items():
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

"""A database gives the answers of its own JSON export, with push-down on and off."""

import json
import random
import re
import unicodedata
from decimal import Decimal

import pytest
from databases import KINDS, empty_database
from harness import Store
from test_language import CASES, read_cases

UUID = "a1b2c3d4-0000-4000-8000-00000000abcd"
NUMBERS = [0, 1, -1, 7, 30, 30.0, 19.99, 0.1, -1.5, 0.30000000000000004, 1e20, 2**53 + 1, 2**53, 2020, 1e-7]
TEXTS = ["", "a", "apple", "Apple", "APPLE", "Zebra", "apple ", "K;", "\u212a\u037e", "\u00e9", "e\u0301", "Zo\u00eb"]
TEXTS += ["Zoe\u0308", "stra\u00dfe", "30", "30.0", "3e1", "007", "-x", "2020", "2020-06", "100%", "a_b", "a*b", "true"]
TEXTS += [UUID, UUID.upper(), UUID[:9].upper() + UUID[9:], "x'); --", "$v", "2020-13-45", "2020-01-01 noon"]
DATES = ["2020-01-01", "2020-01-01T00:00:00Z", "2020-01-01T01:00:00+01:00", "2019-12-31T23:45:00Z", "1969-07-20"]
DATES += ["2019-12-31T23:30:00-05:00", "2020-06-15 12:00:00", "2021-03-01T00:00:00.250Z", "9999-12-31"]
NESTED = [[], [30], [30, 1], [[30]], ["apple", None], [None], {}, {"a": 1}, {"a": "1"}, {"a": [1, 2]}, {"a": None}]
NESTED += [[{"a": 1}, {"a": 7}], [[{"a": 1}]], {"a": "apple"}, {"a": 2.5}, {"$numberLong": "30"}]
ANY = [*NUMBERS, *TEXTS, *DATES, *NESTED, True, False]
#: For each field: its values, and its type in PostgreSQL and in SQLite.
FIELDS = {
    "i": ([0, 1, -1, 7, 30, 2020, 2**53 + 1, 2**53], "bigint", "INTEGER"),
    "d": ([0, 1, 19.99, 0.01, -1.5, 30, 7.125], "numeric", "NUMERIC"),
    "f": (NUMBERS, "float8", "REAL"),
    "s": (TEXTS + DATES, "text", "TEXT"),
    "w": (["apple", "Apple", "pear", "Zebra", "b"], "varchar(9)", "TEXT COLLATE NOCASE"),
    "g": (["a", "b", "c"], "text", "TEXT"),
    "b": ([True, False], "boolean", "BOOLEAN"),
    "t": (DATES, "timestamptz", "DATETIME"),
    "u": ([UUID, UUID.replace("a1", "ff"), UUID.replace("a1", "00")], "uuid", "TEXT"),
    "m": ([*NUMBERS, *TEXTS[:16], *DATES[:3]], "json", ""),
    "v": (ANY, "jsonb", "JSON TEXT"),
}
PATHS = [*FIELDS, "v.a"]


def messy_rows(kind):
    chance = random.Random(5)
    rows = []
    for n in range(240):
        row = {"n": n} | {name: chance.choice(values) for name, (values, *_) in FIELDS.items()}
        row |= {name: None for name in chance.sample(sorted(FIELDS), 1)}
        if kind != "mongo" and row["f"] == 2**53 + 1:
            # A REAL column cannot hold it.
            row["f"] = 2**53 + 2
        if kind == "mongo":
            row["t"] = row["t"] and chance.choice([row["t"], {"$date": row["t"]}, {"$date": row["t"]}])
            row["d"] = row["d"] and chance.choice([row["d"], {"$numberDecimal": str(row["d"])}])
            row["u"] = row["u"] and {"$oid": row["u"].replace("-", "")[:24]}
            row["f"] = chance.choice([row["f"]] * 20 + [{"$numberDouble": "NaN"}, {"$numberDouble": "Infinity"}])
            del row[chance.choice(sorted(FIELDS))]
        rows.append(row)
    return rows


def constant(chance, path):
    own = FIELDS.get(path, ([1, 7, "1", "apple", 2.5],))[0]
    value = chance.choice(chance.choice([own, own, own, ANY, [None, UUID.replace("-", "")[:24]]]))
    return json.dumps(value)


def condition(chance, depth=0):
    path = chance.choice(PATHS)
    form = chance.randrange(12 if depth < 2 else 9)
    if form < 3:
        return f"{path} {chance.choice(['==', '==', '!='])} {constant(chance, path)}"
    if form < 6:
        return f"{path} {chance.choice(['<', '<=', '>', '>='])} {constant(chance, path)}"
    if form == 6:
        return f"{path} {chance.choice(['in', 'not in'])} [{constant(chance, path)}, {constant(chance, path)}]"
    if form == 7:
        text = json.dumps(chance.choice([*TEXTS, "app", "ss", "Zo", "k", "0"]))
        return f"{path} {chance.choice(['~', 'startswith', 'endswith', 'contains'])} {text}"
    if form == 8:
        return chance.choice([path, f"{constant(chance, path)} < {path}", f"year(t) {chance.choice('<>')}= 2020"])
    if form == 9:
        return f"not ({condition(chance, depth + 1)})"
    return f"({condition(chance, depth + 1)} {chance.choice(['and', 'or'])} {condition(chance, depth + 1)})"


def pipeline(chance):
    """Its result depends neither on the order of the rows nor on which spelling of a key comes first."""
    start = "t" + "".join(f" where {condition(chance)}" for _ in range(chance.choice([0, 1, 1, 1, 2])))
    path, key, number = chance.choice(PATHS), chance.choice(PATHS), chance.choice("idf")
    order, count = chance.choice(["", " desc"]), chance.choice([1, 3, 10, 40])
    return start + chance.choice(
        [
            " get n | sort",
            " get n | sort",
            " count",
            f" sort {path}{order}, n limit {count} get n",
            f" sort {path}{order}, n desc skip 2 limit {count} get n",
            f" sort {chance.choice('idwgbu')}{order} limit {count} count",
            f" sort {number}{order} limit {count} get {number} * 1",
            f" sort w{order} limit {count} get w",
            f" count by {key} get count | sort",
            f" count by k: type({key}), string(i) get count | sort",
            f" summarize a: sum({number}), b: avg(d), c: count({path}), e: count(distinct {key}) by g sort g",
            f" summarize a: min({number}) * 1, b: max({number}) * 1, c: year(max(t)) > 2020 by b2: b sort b2",
            f" group by g select g, count, total: sum(items.{number}), mean: avg(items.i) sort g",
            f" distinct {key} | count",
            f" join t as other on {path} count",
            f" sort n limit 9 get (@t where {key} == ^.{path} count)",
        ]
    )


def create_typed_table(database, is_indexed):
    if database.kind == "mongo":
        for path in PATHS if is_indexed else ["n"]:
            database.db.t.create_index(path)
        return
    columns = [f"{name} {types[database.kind == 'sqlite']}" for name, (_, *types) in FIELDS.items()]
    indexes = [f"CREATE INDEX by_{name} ON t ({name});" for name in FIELDS if is_indexed and name != "m"]
    database.sql(f"CREATE TABLE t (n integer PRIMARY KEY, {', '.join(columns)}); {''.join(indexes)}")


def answers(store, statements, *arguments):
    """The results of each statement. Where one fails it is left out, and the rest run on."""
    found, start = {}, 0
    while start < len(statements):
        script = "\n".join(f'{statements[index]}\nprint "#{index}"' for index in range(start, len(statements)))
        out, _ = store.run(*arguments, "-o", "jsonl", "-e", script, status=None)
        for lines, index in re.findall(r"(.*?)^#(\d+)\n", out, re.S | re.M):
            found[statements[int(index)]] = [json.loads(line, parse_float=Decimal) for line in lines.split("\n")[:-1]]
            start = int(index) + 1
        start += 1
    return found


@pytest.mark.parametrize("is_indexed", [False, True], ids=["plain", "indexed"])
@pytest.mark.parametrize("kind", KINDS)
def test_random_pipelines_over_messy_data(store, request, kind, is_indexed):
    database = empty_database(kind, request)
    create_typed_table(database, is_indexed)
    store.write("rows.json", messy_rows(kind))
    store.do('t seed rows; t export "t.json"', database.url)
    chance = random.Random(f"{kind} {is_indexed} {request.config.getoption('--seed')}")

    expected = answers(store, [pipeline(chance) for _ in range(500)])

    assert len(expected) > 400
    for options in [], ["--no-push-down"]:
        found = answers(store, list(expected), database.url, *options)
        assert "\n".join(text for text in expected if found.get(text) != expected[text]) == ""


def collections_of(case):
    """The lists of objects among the case's files, by name."""
    texts = {path.name: path.read_text() for path in (CASES / "store").glob("*.json")}
    texts |= {name: "\n".join(lines) for name, lines in case.files.items()}
    lists = {}
    for name, text in texts.items():
        if re.fullmatch(r"[a-z]+\.json", name) and re.match(r"\s*\[\s*\{", text):
            try:
                if all(isinstance(item, dict) and item for item in json.loads(text)):
                    lists[name.removesuffix(".json")] = text
            except ValueError:
                continue
    return lists


def unordered(value):
    """What is left of a result where no order is promised."""
    if isinstance(value, list):
        return sorted(map(unordered, value), key=repr)
    if isinstance(value, dict):
        return sorted((name, repr(unordered(member))) for name, member in value.items())
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).lower()
    return Decimal(value).normalize() if type(value) in (int, Decimal) else value


WRITES = re.compile(
    r"\b(insert|upsert|update|delete|seed|replace|default|unset|rename|export|create|migrate|begin|index|undo|exit"
    r"|explain|print|output|help|check|collections|relations|key|relate|define|load|from|file|path|line|run|watch"
    r"|random|sample|now|uuid|chart|swift)\b"
)
#: These go by the order of groups, which a database does not promise.
ORDER_OF_GROUPS = re.compile(r"\b(by|distinct)\b(?!.*\bsort\b).*\b(limit|first|last|skip|window|pivot)\b", re.S)


@pytest.mark.parametrize("kind", KINDS)
def test_the_reading_language_cases(request, tmp_path_factory, kind):
    groups = {}
    for case in (case for path in sorted(CASES.glob("*.cases")) for case in read_cases(path)):
        text, lists = "\n".join(case.statements), collections_of(case)
        used = {name: data for name, data in lists.items() if re.search(rf"\b{name}\b", text)}
        is_plain = not any(case.parts[mark] for mark in "$<?") and not WRITES.search(text)
        if used and is_plain and not ORDER_OF_GROUPS.search(text):
            groups.setdefault(json.dumps(lists), []).append(text)
    compared, differing = 0, []
    for lists, statements in groups.items():
        store, database = Store(tmp_path_factory.mktemp("case")), empty_database(kind, request)
        script = [f'load "{database.url}" as db']
        for name, data in json.loads(lists).items():
            store.write(f"in/{name}.json", data)
            script.append(f'db.{name} seed from "in/{name}.json"; db.{name} export "{name}.json"')
        store.do("; ".join(script))
        expected = answers(store, statements)
        for options in [], ["--no-push-down"]:
            found = answers(store, list(expected), database.url, *options)
            differing += [text for text in expected if unordered(found.get(text)) != unordered(expected[text])]
        compared += len(expected)

    assert "\n".join(differing) == ""
    assert compared > 300

"""Times docshell on each database beside hand-written queries in that database's own client."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import database_servers
from measuring import Bench, Measure, digest_of_values, heading, row


@dataclass
class Question:
    name: str
    docshell: str
    sql: str
    pipeline: list[dict[str, Any]]


QUESTIONS = [
    Question("count", "t count", "SELECT count(*) FROM t", [{"$count": "n"}]),
    Question(
        "filtered count",
        "t where fee > 200 count",
        "SELECT count(*) FROM t WHERE fee > 200",
        [{"$match": {"fee": {"$gt": 200}}}, {"$count": "n"}],
    ),
    Question(
        "grouped total",
        "t sum shelf by branch sort branch",
        "SELECT branch, sum(shelf) FROM t GROUP BY branch ORDER BY branch",
        [{"$group": {"_id": "$branch", "sum": {"$sum": "$shelf"}}}, {"$sort": {"_id": 1}}],
    ),
    Question(
        "grouped total of decimals",
        "t sum fee by branch sort branch",
        "SELECT branch, sum(fee) FROM t GROUP BY branch ORDER BY branch",
        [{"$group": {"_id": "$branch", "sum": {"$sum": "$fee"}}}, {"$sort": {"_id": 1}}],
    ),
    Question(
        "top ten",
        "t sort fee desc limit 10 get fee",
        "SELECT fee FROM t ORDER BY fee DESC LIMIT 10",
        [{"$sort": {"fee": -1}}, {"$limit": 10}, {"$project": {"_id": 0, "fee": 1}}],
    ),
    Question(
        "lookup",
        "t where id == 777 get branch",
        "SELECT branch FROM t WHERE id = 777",
        [{"$match": {"id": 777}}, {"$project": {"_id": 0, "branch": 1}}],
    ),
]
COLUMNS = "id bigint, memberId text, branch text, fee numeric, due text, kind text, shelf bigint"


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


class Comparison:
    """docshell's part of the jobs on one database."""

    def __init__(self, bench: Bench, name: str, url: str) -> None:
        self.bench, self.name, self.url = bench, name, url

    def command(self, statements: str) -> list[str]:
        return [*self.bench.docshell(statements), self.url]

    def report(self, job: str, ours: Measure, seconds: float) -> None:
        row(self.name, job, ours, f"{seconds * 1000:,.0f} ms", f"{ours.seconds / seconds:.1f}")

    def seed(self, load_by_hand: Callable[[], object]) -> None:
        seconds, peak = self.bench.run_for_peak([*self.bench.docshell("db.t seed flat"), f"db={self.url}"])
        self.report("seed", Measure(seconds, peak, ""), timed(load_by_hand))

    def ask(self, question: Question, answer: Callable[[], list[list[Any]]]) -> None:
        rows = answer()
        seconds = statistics.median(timed(answer) for _ in range(self.bench.runs))
        ours = self.bench.measure(self.command(question.docshell))
        theirs = self.bench.folder / "result"
        theirs.write_text("".join(json.dumps(dict(enumerate(cells))) + "\n" for cells in rows))
        if digest_of_values(theirs) != ours.answer:
            self.bench.disagreements.append(f"{question.name}: {self.name}")
        self.report(question.name, ours, seconds)

    def ask_in_sql(self, client: list[str]) -> None:
        def answer(sql: str) -> list[list[Any]]:
            self.bench.run([*client, sql])
            lines = (self.bench.folder / "output").read_text().splitlines()
            return [[cell if cell.isalpha() else float(cell) for cell in line.split("|")] for line in lines]

        for question in QUESTIONS:
            self.ask(question, lambda sql=question.sql: answer(sql))  # type: ignore[misc]

    def read_all(self) -> None:
        seconds, peak = self.bench.run_for_peak(self.command("t"))
        row(self.name, "full read", Measure(seconds, peak, ""), "", "")

    def delete_all(self) -> None:
        """With its undo record, beside the same with nowhere to keep one."""
        command = self.command("t delete all")
        seconds, peak = self.bench.run_for_peak(command)
        undoing, undoing_peak = self.bench.run_for_peak(self.command("undo"))
        unrecorded, _ = self.bench.run_for_peak(["env", "-u", "HOME", "-u", "XDG_STATE_HOME", *command])
        self.report("delete all", Measure(seconds, peak, ""), unrecorded)
        row(self.name, "undo of that", Measure(undoing, undoing_peak, ""), "", "")


def on_sqlite(bench: Bench) -> None:
    files = [bench.folder / name for name in ("seeded.sqlite", "imported.sqlite")]
    for file in files:
        file.unlink(missing_ok=True)
    comparison = Comparison(bench, "SQLite", str(files[0]))
    table = f"CREATE TABLE t ({COLUMNS.replace('id bigint', 'id INTEGER PRIMARY KEY')})"
    comparison.seed(lambda: bench.run(["sqlite3", str(files[1]), table, ".import --csv --skip 1 sheet.csv t"]))
    comparison.ask_in_sql(["sqlite3", str(files[0])])
    comparison.read_all()
    comparison.delete_all()


def on_postgres(bench: Bench) -> None:
    with database_servers.postgres() as server:
        comparison = Comparison(bench, "PostgreSQL", server.url())
        copy = f"\\copy copied FROM '{bench.folder / 'sheet.csv'}' CSV HEADER"
        script = f"BEGIN; CREATE TABLE copied ({COLUMNS});\n{copy}\nALTER TABLE copied ADD PRIMARY KEY (id); COMMIT"
        comparison.seed(lambda: server.sql(script))
        server.sql("DROP TABLE copied; VACUUM ANALYZE t; CHECKPOINT")
        comparison.ask_in_sql([*server.client(), "-c"])
        comparison.read_all()
        comparison.delete_all()


def on_mongo(bench: Bench) -> None:
    if not database_servers.mongo_tool("mongod"):
        print("mongod: not installed, so left out")
        return
    # conda-forge's build spills each grouping to disk on purpose, which makes the hand-written one ten times slower.
    engine = ["--setParameter", "internalQuerySlotBasedExecutionHashAggIncreasedSpilling=never"]
    with (
        database_servers.replica_set("one", *engine) as server,
        open(bench.folder / "flat.jsonl", encoding="utf-8") as lines,
    ):
        comparison, database = Comparison(bench, "MongoDB", server.url("bench")), server.client.bench
        documents = list(map(json.loads, lines))
        comparison.seed(
            lambda: (database.inserted.insert_many(documents), database.inserted.create_index("id", unique=True))
        )
        documents.clear()
        database.inserted.drop()
        server.client.admin.command("fsync")

        def answer(pipeline: list[dict[str, Any]]) -> list[list[Any]]:
            return [list(document.values()) for document in database.t.aggregate(pipeline)]

        for question in QUESTIONS:
            comparison.ask(question, lambda pipeline=question.pipeline: answer(pipeline))  # type: ignore[misc]
        comparison.read_all()


PARTS = {"sqlite": on_sqlite, "postgres": on_postgres, "mongo": on_mongo}


def compare(bench: Bench, names: list[str]) -> None:
    bench.run(bench.docshell("sheet"))
    (bench.folder / "output").rename(bench.folder / "flat.jsonl")
    heading("Database", "Job", "docshell", "By hand", "docshell ÷ by hand")
    for name in names:
        PARTS[name](bench)

"""Times docshell beside its peers, checks that their answers agree, and prints Markdown tables.

A peer that is not installed is left out. docs/performance.md describes the method.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import shlex
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import data
import database_jobs
import server_jobs
from config_jobs import configs
from jobs import EDIT, JOBS, JQ_EDIT, SPILLS, Job
from library_peer import TABLES
from measuring import Bench, Measure, digest_of_values, heading, row
from prompt_jobs import prompt
from repository_jobs import repository
from stage_jobs import CSV_EDITS, FILES, STAGE_JOBS
from targets import TargetBench
from tree_jobs import trees

PROJECT = Path(__file__).resolve().parents[1]
LIBRARIES = ["chdb", "polars"]
PEERS = ["duckdb", *LIBRARIES, "jaq", "jq", "sqlite3"]
#: These groups make their own data, and have peers of their own beside jaq.
GROUPS = {"trees": trees, "configs": configs, "repository": repository}
GROUP_PEERS = ["jsonschema", "yq"]


def version_of(peer: str) -> str | None:
    if peer in (*LIBRARIES, "jsonschema"):
        return importlib.metadata.version(peer) if importlib.util.find_spec(peer) else None
    if peer == "yq":
        # Debian's yq is another program of the same name.
        banner = subprocess.getoutput("yq --version")
        return banner.split()[-1] if "mikefarah" in banner else None
    return subprocess.getoutput(f"{peer} --version")[:40] if shutil.which(peer) else None


class FileBench(Bench):
    def measure_library(self, name: str, sql: str) -> Measure | None:
        """None where the library cannot say it."""
        command = [sys.executable, str(PROJECT / "bench/library_peer.py"), name, sql]
        times = []
        try:
            for _ in range(self.runs):
                _, peak = self.run_for_peak(command)
                times.append(float((self.folder / "output").read_text()))
        except subprocess.CalledProcessError:
            return None
        return Measure(statistics.median(times), peak, digest_of_values(self.folder / "result", "ORDER BY" in sql))

    def report(self, name: str, ours: Measure, theirs: dict[str, Measure]) -> None:
        self.disagreements += [f"{name}: {peer}" for peer, result in theirs.items() if result.answer != ours.answer]
        fastest = min((result.seconds for result in theirs.values()), default=None)
        ratio = f"{fastest / ours.seconds:.1f}" if fastest else ""
        row(name, ours, *[theirs.get(peer, "") for peer in self.peers], ratio)

    def query(self, job: Job) -> None:
        views = ", ".join(f"{table} AS (FROM '{file}')" for table, file in TABLES.items() if table in (job.sql or ""))
        sql = job.duckdb or (job.sql and f"WITH {views} {job.sql}")
        commands = {
            "duckdb": sql and ["duckdb", "-jsonlines", "-c", sql],
            "jaq": job.jq and ["jaq", "-c", *job.jq],
            "jq": job.jq and ["jq", "-c", *job.jq],
            "sqlite3": job.sqlite3 and ["sqlite3", "loans.sqlite", job.sqlite3],
        }
        if job.sqlite3:
            self.build_indexes()
        counts_order = job.sql is None or "ORDER BY" in job.sql
        ours = self.measure(self.docshell(job.docshell), counts_order=counts_order)
        theirs = {}
        for peer in self.peers:
            if command := commands.get(peer):
                theirs[peer] = self.measure(command, counts_order=counts_order)
            elif peer in LIBRARIES and job.sql and (result := self.measure_library(peer, job.sql)):
                theirs[peer] = result
        self.report(job.name, ours, theirs)
        shutil.rmtree(self.folder / "own", ignore_errors=True)

    def build_indexes(self) -> None:
        self.run(self.docshell("index loans.id"))
        with closing(sqlite3.connect(self.folder / "loans.sqlite")) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS loans (id INTEGER PRIMARY KEY, document TEXT)")
            with open(self.folder / "loans.jsonl", encoding="utf-8") as lines:
                database.executemany("REPLACE INTO loans VALUES (?, ?)", enumerate(line.rstrip() for line in lines))

    def edit(self) -> None:
        def measure(command: list[str]) -> Measure:
            shutil.copy(self.folder / "members.json", self.folder / "copy.json")
            return self.measure(command, edited="copy.json")

        def through(program: str) -> list[str]:
            return ["sh", "-c", f"{program} copy.json >copy.new && sync copy.new && mv copy.new copy.json"]

        tools = [peer for peer in self.peers if peer.startswith("j")]
        ours = measure(self.docshell(EDIT))
        self.report(
            "edit", ours, {tool: measure(through(f"{tool} --indent 4 {shlex.quote(JQ_EDIT)}")) for tool in tools}
        )
        print(f"\nCopying that file unchanged, syncing and renaming: {measure(through('cat'))}")
        (self.folder / "copy.json").unlink()

    def csv_edit(self) -> None:
        def measure(command: list[str]) -> Measure:
            script = f"cp sheet.csv copy.csv && {shlex.join(command)} && sync copy.csv"
            timed = self.measure(["sh", "-c", script])
            total = self.measure(self.docshell('from "copy.csv" sum fee'))
            return Measure(timed.seconds, timed.megabytes, total.answer)

        old = "WITH old AS (FROM read_csv('copy.csv', all_varchar = true))"
        for name, (stages, selection) in CSV_EDITS.items():
            ours = measure(self.docshell(f'from "copy.csv" {stages}'))
            rewrite = ["duckdb", "-c", f"COPY ({old} SELECT {selection}) TO 'copy.csv'"]
            self.report(name, ours, {"duckdb": measure(rewrite)} if "duckdb" in self.peers else {})
        (self.folder / "copy.csv").unlink()

    def inserts(self) -> None:
        heading("Insert into an empty list", "N", "Time", "10 × N", "Time", "Growth")
        forms = {
            "N documents in one statement": (10_000, "t insert loans limit {n} without id"),
            "N statements in one transaction": (
                1000,
                "begin; for $d in loans limit {n} without id {{ t insert $d }}; commit",
            ),
        }
        for name, (count, statements) in forms.items():
            times = []
            for size in (count, count * 10):
                script = "echo '[]' >t.json && " + shlex.join(self.docshell(statements.format(n=size)))
                times.append(self.measure(["sh", "-c", script]).seconds)
            cells = [f"{seconds * 1000:,.0f} ms" for seconds in times]
            row(name, f"{count:,}", cells[0], f"{count * 10:,}", cells[1], f"{times[1] / times[0]:.1f}")
        (self.folder / "t.json").unlink()

    def spill(self) -> None:
        """Thirteen copies of the loans, each with ids of its own."""
        copies = "for $n in range(0, 12) { loans with id: id * 13 + $n }"
        self.run(self.docshell(copies))
        many = (self.folder / "output").rename(self.folder / "many.jsonl")
        heading("With `--memory 256MB`", "File", "Time and memory")
        for name, statements in SPILLS.items():
            seconds, peak = self.run_for_peak([*self.docshell(statements), "--memory", "256MB"])
            row(name, f"{many.stat().st_size / 1e9:.1f} GB", Measure(seconds, peak, ""))
        many.unlink()
        (self.folder / "output").unlink()

    def library(self) -> None:
        build = ["swift", "build", "-c", "release", "--package-path", str(PROJECT / "bench/library")]
        subprocess.run([*build, "--scratch-path", PROJECT / ".build/bench/library"], check=True, stdout=sys.stderr)
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            subprocess.run([PROJECT / ".build/bench/library/release/library", folder], check=True)

    def scanner(self) -> None:
        program = str(self.folder / "validate")
        subprocess.run(
            ["c++", "-O2", "-std=c++17", PROJECT / "bench/validate.cpp", "-lsimdjson", "-o", program], check=True
        )
        heading("File", "Size", "docshell, all cores", "docshell, one core", "simdjson, one core")
        for name in ("members.json", "loans.jsonl"):
            size = (self.folder / name).stat().st_size
            count = self.docshell(f"{Path(name).stem} count")
            times = [
                self.measure(count).seconds,
                self.measure(["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *count]).seconds,
            ]
            times.append(float(subprocess.check_output([program, self.folder / name])))
            row(name, f"{size / 1e6:,.0f} MB", *[f"{size / seconds / 1e9:.1f} GB/s" for seconds in times])


def main() -> int:
    parts = [
        "csv_edit",
        "edit",
        "inserts",
        "spill",
        "scanner",
        "library",
        "serve",
        *GROUPS,
        "prompt",
        *database_jobs.PARTS,
    ]
    names = [job.name for job in JOBS + STAGE_JOBS] + parts
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(PROJECT / ".build/release/docshell"), type=os.path.abspath)
    parser.add_argument("--members", type=int, default=100_000, help="there are ten times as many loans")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--peers", nargs="*", choices=PEERS + GROUP_PEERS, default=PEERS + GROUP_PEERS)
    options = parser.parse_args()

    folder = PROJECT / f".build/bench/{options.members}"
    if set(options.only) - set(GROUPS) and not all((folder / file).exists() for file in FILES.values()):
        data.make(folder, options.members)
    # This is where scripts/install-peers puts DuckDB, jaq and yq.
    os.environ["PATH"] = f"{PROJECT / '.build/peers/bin'}{os.pathsep}{os.environ['PATH']}"
    versions = {peer: version_of(peer) for peer in options.peers}
    for peer, version in versions.items():
        print(f"{peer}: {version or 'not installed, so left out'}")
    installed = [peer for peer, version in versions.items() if version]
    peers = [peer for peer in installed if peer in PEERS]

    bench = FileBench(folder, options.binary, peers, options.runs)
    if {"csv_edit", "edit", *(job.name for job in JOBS + STAGE_JOBS)} & set(options.only):
        heading("Job", "docshell", *peers, "Fastest peer ÷ docshell")
    for job in JOBS + STAGE_JOBS:
        if job.name in options.only:
            bench.query(job)
    for part in (bench.csv_edit, bench.edit, bench.inserts, bench.spill, bench.scanner, bench.library):
        if part.__name__ in options.only:
            part()
    if "serve" in options.only:
        server_jobs.serve(bench)
    for name, group in GROUPS.items():
        if name in options.only:
            group(TargetBench(bench, name, installed, options.members))
    if "prompt" in options.only:
        prompt(bench)
    if databases := [name for name in database_jobs.PARTS if name in options.only]:
        database_jobs.compare(bench, databases)
    for disagreement in bench.disagreements:
        print(f"The answers differ in {disagreement}", file=sys.stderr)
    return 1 if bench.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())

"""Queries and edits one large map, the `packages` of a lock file, beside jaq."""

import json
import shlex
import shutil

from project_data import KNOWN_PACKAGE, write_lock
from targets import Cost, TargetBench, digest_of_bytes, faster, peer_heading, verdict, within

QUERIES = {
    "`.*`": (
        'lock.packages.* where dev and license == "ISC" count',
        '[.packages[] | select(.dev and .license == "ISC")] | length',
    ),
    "`..`": (
        'lock..engines where node == ">=18" count',
        '[.. | objects | .engines | objects | select(.node == ">=18")] | length',
    ),
    "`leaves`": (
        'lock leaves where value == "^1.2.3" count',
        '[.. | select(. == "^1.2.3")] | length',
    ),
}
EDIT = f'copy update packages["{KNOWN_PACKAGE}"].version = "99.0.0"'
JQ_EDIT = f'.packages["{KNOWN_PACKAGE}"].version = "99.0.0"'


def report(bench: TargetBench, name: str, ours: Cost, theirs: Cost | None) -> None:
    bench.report(name, ours, theirs, faster(ours, theirs, 5) + within(ours, 64))


def edit(bench: TargetBench, size: str) -> None:
    copy = bench.folder / "copy.json"

    def cost(command: list[str]) -> Cost:
        return bench.cost(command, lambda: shutil.copy(bench.folder / "lock.json", copy), lambda: digest_of_bytes(copy))

    def through(program: str) -> Cost:
        return cost(["sh", "-c", f"{program} copy.json >copy.new && sync copy.new && mv copy.new copy.json"])

    ours = cost(bench.docshell(EDIT))
    theirs = through(f"jaq {shlex.quote(JQ_EDIT)}") if "jaq" in bench.peers else None
    report(bench, f"edit one member of {size}", ours, theirs)
    print(f"\nCopying that file unchanged, syncing and renaming: {through('cat')}")
    copy.unlink()


def describe(bench: TargetBench) -> None:
    count = bench.members // 2
    bench.cached("small.json", lambda path: write_lock(path, count))
    name, ours = f"`describe` {count:,} members", bench.cost(bench.docshell("small describe"))
    rows = map(json.loads, (bench.folder / "output").read_text().splitlines())
    bench.expect(name, [row["present"] for row in rows if row["field"] == "packages.*.version"] == [count])
    bench.report(name, ours, None, [verdict("under 1 s of processor time", ours.processor < 1)])


def trees(bench: TargetBench) -> None:
    size = bench.cached("lock.json", lambda path: write_lock(path, bench.members * 4))
    peer_heading("jaq")
    for name, (statements, program) in QUERIES.items():
        ours = bench.cost(bench.docshell(statements))
        theirs = bench.cost(["jaq", "-c", program, "lock.json"]) if "jaq" in bench.peers else None
        report(bench, f"{name} on {size}", ours, theirs)
    describe(bench)
    edit(bench, size)

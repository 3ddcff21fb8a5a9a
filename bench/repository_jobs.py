"""Validates JSON Lines beside Python's jsonschema, and merges two branches of a string catalogue."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from project_data import catalogue, is_faulty, write_log
from targets import Cost, TargetBench, faster, growth_heading, growth_row, peer_heading, within

#: Python validates one part in this many of the file, and its time is multiplied by as much.
PARTS = 20
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "required": ["id", "memberId", "branch", "fee", "due", "item"],
    "additionalProperties": False,
    "properties": {
        "id": {"type": "integer", "minimum": 0},
        "memberId": {"type": "string", "pattern": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"},
        "branch": {"type": "string", "minLength": 1, "maxLength": 40},
        "fee": {"type": "number", "minimum": 0, "maximum": 400},
        "due": {"type": "string"},
        "item": {
            "type": "object",
            "required": ["kind", "shelf"],
            "properties": {"kind": {"enum": ["book", "film", "map"]}, "shelf": {"type": "integer"}},
        },
    },
}


def validate(bench: TargetBench) -> None:
    count = bench.members * 25 // 2
    size = bench.cached("log.jsonl", lambda path: write_log(path, count))
    (bench.folder / "loan.schema.json").write_text(json.dumps(SCHEMA))

    def faults() -> list[tuple[int, str]]:
        rows = map(json.loads, (bench.folder / "output").read_text().splitlines())
        return [(row["line"], row["keyword"]) for row in rows]

    def first_faults() -> str:
        return str([(line, keyword) for line, keyword in faults() if line <= count // PARTS])

    name = f"`validate` {size}"
    ours, theirs = bench.cost(bench.docshell('log validate "loan.schema.json"'), answer=first_faults), None
    planted = [number + 1 for number in range(count) if is_faulty(number)]
    bench.expect(f"{name}: the planted faults", [line for line, _ in faults()] == planted)
    if "jsonschema" in bench.peers:
        peer = [sys.executable, str(Path(__file__).with_name("schema_peer.py"))]
        theirs = bench.cost([*peer, "loan.schema.json", "log.jsonl", str(count // PARTS)], answer=first_faults)
        seconds, processor = (float(text) * PARTS for text in (bench.folder / "seconds").read_text().split())
        theirs = replace(theirs, seconds=seconds, processor=processor)
    bench.report(name, ours, theirs, faster(ours, theirs, 20) + within(ours, 64))
    if theirs:
        print(f"\njsonschema's time is {PARTS} times that of one run on the first 1/{PARTS} of the lines.")


def merge(bench: TargetBench, count: int) -> Cost:
    def text(*sides: int) -> str:
        return json.dumps(catalogue(count, *sides), indent=2, separators=(",", " : ")) + "\n"

    base, ours, theirs = (bench.folder / name for name in ("base", "ours", "theirs"))
    base.write_text(text())
    theirs.write_text(text(1))
    our_text = text(0)
    command = [bench.binary, "--merge", "base", "ours", "theirs", "Localizable.xcstrings"]
    cost = bench.cost(command, lambda: ours.write_text(our_text), ours.read_text)
    bench.expect(f"the merge of {count:,} strings", cost.answer == text(0, 1))
    for file in (base, ours, theirs):
        file.unlink()
    return cost


def repository(bench: TargetBench) -> None:
    peer_heading("jsonschema")
    validate(bench)
    growth_heading()
    growth_row("`--merge` a catalogue of N strings", bench.members // 10, lambda count: merge(bench, count))

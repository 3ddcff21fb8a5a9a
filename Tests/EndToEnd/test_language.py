"""Runs the language's cases, which are data: cases/*.cases. Each starts with a copy of cases/store.

    # A title, for the cases and files up to the next one
    @ NAME TEXT      a file in the store; further lines of it follow after `. `
    > STATEMENTS     starts a case, run with -o jsonl; further lines follow after `. `
    $ ARGUMENTS      more for the command line
    < TEXT           standard input
    = OUTPUT         standard output, with a space for each line break; also as `> STATEMENTS  => OUTPUT`
    ! LINE           the whole of standard error, line by line
    ~ TEXT           a part of standard error
    ? STATUS         the exit status

What a case does not mention is empty, or 0. No case may change the store.
"""

import shlex
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "cases"


@dataclass
class Case:
    name: str
    files: dict[str, list[str]]
    statements: list[str]
    parts: dict[str, list[str]] = field(default_factory=lambda: {mark: [] for mark in "$<=!~?"})


def read_cases(path):
    cases, title, files, continued = [], "", {}, []
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        mark, _, text = line.partition(" ")
        if mark == "#":
            title, files = text, {}
        elif mark == "@":
            name, _, first = text.partition(" ")
            continued = [first]
            files = files | {name: continued}
        elif mark == ">":
            statement, arrow, output = text.partition("  => ")
            continued = [statement.rstrip()]
            cases.append(Case(f"{path.name}:{number} {title}", files, continued))
            if arrow:
                cases[-1].parts["="].append(output)
        elif mark == ".":
            continued.append(text)
        elif line:
            assert cases and mark in cases[-1].parts, f"{path.name}:{number}: unknown line"
            cases[-1].parts[mark].append(text)
    return cases


@pytest.mark.parametrize(
    "case", [case for path in sorted(CASES.glob("*.cases")) for case in read_cases(path)], ids=lambda case: case.name
)
def test_case(store, case):
    shutil.copytree(CASES / "store", store.folder, dirs_exist_ok=True)
    for name, lines in case.files.items():
        store.write(name, "\n".join(lines) + "\n")
    before, parts = store.snapshot(), case.parts

    out, err = store.run(
        *["-o", "jsonl", *shlex.split(" ".join(parts["$"])), "-e", "\n".join(case.statements)],
        stdin="\n".join(parts["<"]),
        status=int(parts["?"][0]) if parts["?"] else 0,
    )

    assert out.removesuffix("\n").replace("\n", " ") == " ".join(parts["="]), err
    if parts["!"] or not parts["~"]:
        assert err.splitlines() == parts["!"]
    for text in parts["~"]:
        assert text in err
    assert store.snapshot() == before

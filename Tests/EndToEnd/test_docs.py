"""Runs the examples of the manual, and checks its links.

README.md and each page in docs/ take part by holding the line `<!-- test_docs.py runs these examples. -->`.
A page's blocks run in order, in one copy of examples/data:

- ```console is a transcript. A line after `$ ` goes to bash, and one after `doc> ` or `...> ` is typed at a real
  prompt, 100 columns wide. The lines below it are what it prints, on both streams. Timings may differ.
- ```docshell is a script that must succeed. Its `# => ` lines are what the statements above print with `-q -o jsonl`.
- ```LANGUAGE title="NAME" is saved as the file NAME. No other block is run.

In a table with a `Result` column, each row runs on a fresh copy. Its `docshell` or `Example` cell must give that
result: compact JSON, or the summary of a write. A `jq` cell (run on db.json, if jq is installed) and an `SQL` cell
(run on db.json's lists as SQLite tables) must give the same value, or leave the same data.

With DOCSHELL_UPDATE_DOCS=1 the real results are written into the pages.
"""

import fcntl
import json
import os
import re
import select
import shutil
import sqlite3
import struct
import subprocess
import tempfile
import termios
import time
from contextlib import closing

import pytest
from harness import BINARY, PROJECT, Store

MARK = "<!-- test_docs.py runs these examples. -->"
PAGES = [*PROJECT.glob("README.md"), *sorted(PROJECT.glob("docs/*.md")), PROJECT / "examples/README.md"]
BLOCK = re.compile(r"^```(?P<info>.*)\n(?P<body>(?:.*\n)*?)```$", re.M)
TABLE = re.compile(r"(?:^\|.*\|\n)+", re.M)
TYPED = re.compile(r"^(\$|(?:\(transaction\) )?doc>|\.\.\.>) (.*)$", re.M)
RESULTS = re.compile(r"(?:^# =>.*\n)+", re.M)


def name_of(page):
    return str(page.relative_to(PROJECT))


class Terminal:
    """The prompt, on a terminal that has no colours and no pager."""

    def __init__(self, store):
        self.descriptor, far_end = os.openpty()
        fcntl.ioctl(far_end, termios.TIOCSWINSZ, struct.pack("4H", 50, 100, 0, 0))
        self.process = store.start(stdin=far_end, stdout=far_end, stderr=far_end, start_new_session=True)
        os.close(far_end)
        self.read()

    def read(self):
        """Returns what comes before the next prompt, once the line editor is ready for keys."""
        data, deadline = b"", time.monotonic() + 60
        while not data.endswith((b"doc> ", b"...> ")) or termios.tcgetattr(self.descriptor)[3] & termios.ICANON:
            assert time.monotonic() < deadline, f"no prompt after {data!r}"
            if select.select([self.descriptor], [], [], 0.005)[0]:
                data += os.read(self.descriptor, 1 << 16)
        text, newline, self.prompt = data.decode().replace("\r", "").rpartition("\n")
        return text + newline

    def type(self, line):
        """Returns the prompt, the echo and the answer."""
        prompt = self.prompt
        os.write(self.descriptor, line.encode() + b"\n")
        return f"{prompt}{line}\n" + self.read().partition("\n")[2]

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.descriptor)


class Reader:
    """Follows one page, and gives each example back with its real result."""

    def __init__(self, store):
        self.store = store
        self.terminal = None
        programs = store.root / "bin"
        programs.mkdir()
        (programs / "docshell").symlink_to(BINARY)
        store.env["PATH"] = f"{programs}:{store.env['PATH']}"

    def close(self):
        if self.terminal:
            self.terminal.close()

    def shell(self, command, stdin=""):
        return subprocess.run(
            ["bash", "-c", command],
            cwd=self.store.folder,
            env=self.store.env,
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=60,
        )

    def block(self, match):
        info, body = match["info"], match["body"]
        if title := re.search(r'title="(.+)"', info):
            self.store.write(title[1], body)
        elif info == "console":
            body = "".join(self.command(*typed) for typed in TYPED.findall(body))
        elif info == "docshell":
            body = self.script(body)
        return f"```{info}\n" + re.sub(r" +$", "", body, flags=re.M) + "```"

    def command(self, prompt, line):
        if prompt == "$":
            return f"$ {line}\n" + self.shell(line).stdout
        self.terminal = self.terminal or Terminal(self.store)
        return self.terminal.type(line)

    def script(self, body):
        parts = RESULTS.split(body)
        done = self.shell("docshell -q -o jsonl", stdin='print "<cut>"\n'.join(parts))
        assert done.returncode == 0, body + done.stdout
        outputs = done.stdout.split("<cut>\n")
        return "".join(
            part + "".join(f"# => {line}\n" for line in output.splitlines())
            for part, output in zip(parts, outputs, strict=True)
        )

    def table(self, match):
        rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in match[0].splitlines()]
        head = rows[0]
        if "Result" not in head or not {"docshell", "Example"} & set(head):
            return match[0]
        for row in rows[2:]:
            code = {title: cell.strip("`").strip().replace("\\|", "|") for title, cell in zip(head, row, strict=True)}
            row[head.index("Result")] = "`" + self.result(code).replace("|", "\\|") + "`"
        return "".join("| " + " | ".join(row) + " |\n" for row in rows)

    def result(self, code):
        store = Store(tempfile.mkdtemp(dir=self.store.root))
        store.copy_examples()
        before = store.load("db.json")
        out, err = store.do(code.get("docshell") or code["Example"], "--fail-on-warning")
        value = json.loads(out) if out else store.load("db.json")
        if code.get("jq") and shutil.which("jq"):
            assert json.loads(subprocess.check_output(["jq", code["jq"]], input=json.dumps(before).encode())) == value
        if code.get("SQL"):
            assert run_sql(code["SQL"], before) in (value, [value]), code["SQL"]
        return re.sub(r'("(?:\\.|[^"\\])*")|\s', r"\1", out) or err.strip()


def run_sql(statement, data):
    """The rows of a query, bare if they have one column; or all the tables after a write."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.row_factory = sqlite3.Row
        for name, documents in data.items():
            fields = [field for field in documents[0] if field != "id"]
            database.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {', '.join(fields)})")
            database.executemany(f"INSERT INTO {name} VALUES (:id, :{', :'.join(fields)})", documents)
        cursor = database.execute(statement)
        if cursor.description:
            return [dict(row) if len(row) > 1 else row[0] for row in cursor]
        return {name: [dict(row) for row in database.execute(f"SELECT * FROM {name}")] for name in data}


def without_timings(text):
    return re.sub(r" · [\d.]+ m?s\b", " · 1 ms", text)


@pytest.mark.parametrize("page", [page for page in PAGES if MARK in page.read_text()], ids=name_of)
def test_examples_give_the_results_shown(page, example):
    text = page.read_text()
    with closing(Reader(example)) as reader:
        real = re.sub(
            f"{BLOCK.pattern}|{TABLE.pattern}",
            lambda match: reader.table(match) if match["info"] is None else reader.block(match),
            text,
            flags=re.M,
        )
    if os.environ.get("DOCSHELL_UPDATE_DOCS") and without_timings(real) != without_timings(text):
        page.write_text(real)
    else:
        assert without_timings(real) == without_timings(text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    prose = re.sub(r"(`+).*?\1", "", BLOCK.sub("", page.read_text()))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []

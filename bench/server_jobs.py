"""Loads `docshell --serve` with wrk, beside one nginx worker that sends the same bytes."""

import json
import re
import shutil
import signal
import statistics
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from database_servers import free_port, running, wait_until
from measuring import Bench, heading, row

NGINX = """daemon off; worker_processes 1; pid {0}/pid; error_log /dev/null; events {{}}
http {{ access_log off; keepalive_requests 100000000; default_type application/json;
    client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0}; uwsgi_temp_path {0}; scgi_temp_path {0};
    server {{ listen 127.0.0.1:{1}; root {0}; }} }}
"""
POST = """wrk.method = "POST"; wrk.body = '{"userId": 1, "title": "new", "body": "text"}'"""
#: The parameter `_` is ignored, and makes each request one that the server has not seen.
UNSEEN = """n = 0; request = function() n = n + 1; return wrk.format("GET", "%s?_=" .. n) end"""


def database(bench: Bench) -> str:
    """About 1.4 MB."""
    with open(bench.folder / "loans.jsonl", encoding="utf-8") as lines:
        loans = [json.loads(next(lines, "{}")) for _ in range(5500)]
    posts = [{"id": n, "userId": n % 10, "title": f"Post {n}", "body": "text " * 40} for n in range(1, 101)]
    return json.dumps({"posts": posts, "loans": loans}, indent=2)


def fetch(url: str) -> bytes | None:
    with suppress(OSError), urllib.request.urlopen(url) as reply:
        return bytes(reply.read())
    return None


@contextmanager
def serving(bench: Bench, source: Path) -> Iterator[tuple[str, int]]:
    """Gives the URL and the process's id."""
    command = [bench.binary, "-q", "--serve", "0", str(source)]
    with subprocess.Popen(
        command, cwd=source.parent, env=bench.environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr
            yield server.stderr.readline().split()[1], server.pid
        finally:
            server.kill()


def load(bench: Bench, url: str, script: str = "", connections: int = 16, seconds: int = 2) -> tuple[float, int]:
    """Requests a second, and their number."""
    (bench.folder / "wrk.lua").write_text(script)
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", str(bench.folder / "wrk.lua"), url]
    report = subprocess.check_output(command, text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        bench.disagreements.append(f"serve: {url} gave errors")
    return float(re.findall(r"Requests/sec: +(\S+)", report)[0]), int(re.findall(r"(\d+) requests in", report)[0])


def megabytes(process: int) -> int:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1024


def reads(bench: Bench, source: Path) -> None:
    with serving(bench, source) as (url, process), tempfile.TemporaryDirectory() as root:
        port, folder = free_port(), Path(root)
        folder.chmod(0o755)
        (folder / "7").write_bytes(fetch(url + "/posts/7") or b"")
        (folder / "nginx.conf").write_text(NGINX.format(root, port))
        with running([shutil.which("nginx") or "/usr/sbin/nginx", "-c", root + "/nginx.conf"], signal.SIGTERM):
            theirs = f"http://127.0.0.1:{port}/7"
            wait_until(lambda: fetch(theirs), "nginx")
            pairs = [(load(bench, url + "/posts/7")[0], load(bench, theirs)[0]) for _ in range(bench.runs)]
        ours, peer = (statistics.median(rates) for rates in zip(*pairs, strict=True))
        row("`GET /posts/7`", f"{ours:,.0f}", f"nginx: {peer:,.0f}", f"{ours / peer:.2f}")
        rate, before, count = load(bench, url, UNSEEN % "/posts/7")[0], megabytes(process), 0
        while count < 100_000:
            count += load(bench, url, UNSEEN % "/posts/7")[1]
        row(
            "the same, never seen before",
            f"{rate:,.0f}",
            f"{before} MB, and {megabytes(process)} MB after {count:,} more",
            "",
        )


def writes(bench: Bench, source: Path) -> None:
    def rate(connections: int) -> float:
        source.write_text(database(bench))
        with serving(bench, source) as (url, _):
            return load(bench, url + "/posts", POST, connections)[0]

    many, one = (statistics.median(rate(count) for _ in range(bench.runs)) for count in (16, 1))
    row("durable `POST`", f"{many:,.0f}", f"one connection: {one:,.0f}", f"{many / one:.1f}")


def serve(bench: Bench) -> None:
    source = bench.folder / "served/db.json"
    source.parent.mkdir(exist_ok=True)
    source.write_text(database(bench))
    heading("Job, on 16 connections", "Requests a second", "Beside", "Ratio")
    reads(bench, source)
    writes(bench, source)
    key = json.loads((bench.folder / "few.json").read_text())[-1]["id"]
    with serving(bench, bench.folder / "members.json") as (url, _):
        fetch(f"{url}/members/{key}")
        row(
            "by key in members.json, never seen before",
            f"{load(bench, url, UNSEEN % f'/members/{key}')[0]:,.0f}",
            "",
            "",
        )

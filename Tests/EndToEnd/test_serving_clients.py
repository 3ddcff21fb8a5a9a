"""The server's page and its CORS headers in a real browser, and a client on URLSession."""

import html
import os
import re
import shutil
import subprocess
from urllib.parse import quote

import pytest
from harness import PROJECT
from servers import Reply, serve_fixture, server_fixture  # noqa: F401
from serving import Served

TRAP = '<img src=x onerror="document.title = 1">'


@pytest.fixture(name="api")
def api_fixture(store):
    store.write("db.json", {"posts": [{"id": 1, "title": TRAP, TRAP: 2**53 + 1}], TRAP: []})
    served = Served(store, "-q")
    yield served
    served.process.kill()
    served.process.communicate()


def rendered(url, folder):
    """The page's HTML once its scripts have run."""
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no chromium")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += [f"--user-data-dir={folder / 'browser'}", "--virtual-time-budget=20000", "--dump-dom"]
    return subprocess.run(["chromium", *options, url], capture_output=True, text=True, check=True, timeout=90).stdout


def texts(page, tag):
    return [html.unescape(text) for text in re.findall(rf'<{tag}(?: \w+(?:-\w+)?="[^"]*")*>([^<]*)', page)]


def test_the_page_shows_data_as_text(api, tmp_path):
    page = rendered(f"{api.url}/#q={quote('posts where id == 1')}", tmp_path)
    assert (texts(page, "a"), texts(page, "span")) == (["posts", TRAP], ["1", "0"])
    assert (texts(page, "th"), texts(page, "td")) == (["id", "title", TRAP], ["1", TRAP, str(2**53 + 1)])
    assert texts(page, "title") == ["docshell"]
    assert "http" not in api.get("/").decode()


def test_a_page_on_another_port_may_write(api, server, store, tmp_path):
    script = f"""<p></p><script>(async () => {{
        const headers = {{"Content-Type": "application/json"}};
        await fetch("{api.url}/posts/1", {{method: "PUT", headers, body: '{{"title": "new"}}'}});
        const reply = await fetch("{api.url}/posts?_limit=1");
        document.querySelector("p").textContent = reply.headers.get("X-Total-Count") + (await reply.json())[0].title;
    }})()</script>"""
    server["/"] = Reply(script.encode(), headers={"Content-Type": "text/html"})
    assert texts(rendered(server.url + "/", tmp_path), "p") == ["1new"]
    assert store.load("db.json")["posts"] == [{"id": 1, "title": "new"}]


def test_the_manuals_swift_client(store, tmp_path):
    code = re.search(r"^```swift\n(.*?)^```$", (PROJECT / "docs/serving.md").read_text(), re.M | re.S)[1]
    store.copy_examples()
    served = Served(store, "-q")
    with served.process:
        try:
            (tmp_path / "main.swift").write_text(code.replace("localhost:3000", f"localhost:{served.port}"))
            subprocess.run(["swiftc", "-swift-version", "6", "main.swift"], cwd=tmp_path, check=True)
            printed = subprocess.check_output([tmp_path / "main"], text=True, timeout=60)
        finally:
            served.process.kill()
    assert printed.splitlines() == re.findall(r"print\(.*\)  // (.*)", code)

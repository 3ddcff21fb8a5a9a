"""Header values, passwords and query values stay out of messages, records and other origins."""

import pytest
from servers import Reply, Resource, linked, redirect, refusing_url, serve_fixture, server_fixture  # noqa: F401

SECRET = "opensesame"
SOURCES = [
    '"http://HOST/rows?key=opensesame"',
    '"http://ana:opensesame@HOST/rows"',
    '"http://HOST/rows" param key = "opensesame"',
    '"http://HOST/rows" header "Authorization" = "Bearer opensesame"',
]


def at(url, source):
    return source.replace("HOST", url.removeprefix("http://"))


def kept(store):
    """The names and contents of all that docshell has written."""
    return b"".join(bytes(path) + path.read_bytes() for path in store.root.rglob("*") if path.is_file())


@pytest.mark.parametrize("source", SOURCES)
def test_failures_are_masked(store, server, source):
    for url in (server.url, refusing_url()):
        error = store.refuse(at(url, f"from {source}"))
        assert "/rows" in error and SECRET[:4] not in error


@pytest.mark.parametrize(
    "statement",
    [
        'from "http://HOST/rows" header "A" = "opensesame" wher x',
        'from "http://HOST/rows" header "A" = "Bearer " + "opensesame"',
        'from $base header "A" = ("Bearer " + "opensesame")',
        'from $base header "A" = env("KEY") ?? "opensesame"',
        r'from "\($base)/rows?key=opensesame"',
        'from $base + "/rows?key=opensesame"',
        'from $base header "Authorization: Bearer opensesame"',
        'from $base header "A": "opensesame"',
        'from $base header "A" = "opensesame',
        'download "http://HOST/a?key=opensesame" to "a"',
    ],
)
def test_the_shown_line_is_masked(store, server, statement):
    _, error = store.run("--arg", "base", server.url, "-e", at(server.url, statement), status=None)
    assert "error" in error and SECRET[:4] not in error


@pytest.mark.parametrize("status", [401, 200])
def test_a_reply_that_repeats_a_secret_is_masked(store, server, status):
    server["/rows"] = lambda request: Reply(f"bad key {request.query['key']}".encode(), status)
    store.env["KEY"] = SECRET
    assert SECRET not in store.refuse(f'from "{server.url}/rows" param key = env("KEY")')


@pytest.mark.parametrize("source", SOURCES)
def test_listings_and_records_hold_no_secret(store, server, source):
    server["/rows"] = [{"id": 1}]
    script = f"load {source} as far; collections; explain far count; near seed from {source}; changes"
    assert SECRET not in "".join(store.do(at(server.url, script)))
    assert SECRET.encode() not in kept(store)


def test_a_dry_run_masks_its_requests(store, server):
    server["/rows"] = Resource([{"id": 1}])
    out, error = store.do(f'load "{server.url}/rows?key={SECRET}" rest; rows delete all', "--dry-run")
    assert "DELETE" in out and SECRET not in out + error


@pytest.mark.parametrize("option", ["param key", 'header "X-Key"'])
def test_a_next_link_leaves_no_secret_in_the_cache(store, server, option):
    server["/a"], server["/b"] = linked([1], f"/b?key={SECRET}"), [2]
    statement = f'from "{server.url}/a" {option} = "{SECRET}" paged'
    assert store.value(statement) == store.value(statement, "--offline") == [1, 2]
    assert SECRET.encode() not in kept(store)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("lead", [redirect, lambda link: linked([], link)], ids=["redirect", "next link"])
def test_another_origin_gets_nothing(store, serve, source, lead):
    first, second = serve(), serve()
    first["/rows"], second["/rows"] = (lambda request: lead(second.url + request.target)), [2]
    assert store.value(at(first.url, f"from {source} paged")) == [2]
    assert SECRET in first.requests[0] or "Authorization" in first.requests[0].headers
    assert SECRET not in second.requests[0] and "Authorization" not in second.requests[0].headers


def test_a_redirect_within_the_origin_keeps_the_headers(store, server):
    server["/old"], server["/new"] = redirect("/new"), []
    store.value(f'from "{server.url}/old" header "X-Key" = "{SECRET}"')
    assert server.requests[1].headers["X-Key"] == SECRET


@pytest.mark.parametrize("option", ['header "Authorization" =', "param token =", "header"])
@pytest.mark.parametrize(
    "value", ["“Bearer hunter2”", r'"Bearer \q hunter2"', r'"hunter2 \(§)"', "`hunter2", '"hunter2']
)
def test_a_secret_is_masked_where_the_mistake_is_in_it(store, option, value):
    _, err = store.run("--offline", "-e", f'from "http://localhost/x" {option} {value}', status=2)
    assert "error: " in err and "hunter2" not in err


@pytest.mark.parametrize("rest", ['x” header "Key" = "hunter2"', "x?token=hunter2”", 'x” param key = "hunter2"'])
def test_a_secret_is_masked_after_what_cannot_be_read(store, rest):
    _, err = store.run("--offline", "-e", f"from “http://me:hunter2@localhost/{rest}", status=2)
    assert "straight quotes" in err and "hunter2" not in err

"""The cache of replies: revalidation, --offline, and what must not be kept."""

import shutil

import pytest
from harness import PROJECT
from servers import Reply, envelope_pages, link_pages, redirect, serve_fixture, server_fixture, tagged  # noqa: F401

ROWS = [{"id": number} for number in range(1, 6)]


def entries(store):
    return [path for path in (store.root / "cache").rglob("*") if path.is_file()]


def test_an_etag_is_revalidated(store, server):
    statement = f'from "{server.url}/rows"'
    server["/rows"] = tagged(ROWS)
    assert store.value(statement) == store.value(statement) == ROWS
    assert ["If-None-Match" in request.headers for request in server.requests] == [False, True]
    server["/rows"] = tagged(ROWS[:1])
    assert store.value(statement) == store.value(statement, "--offline") == ROWS[:1]


def test_a_date_is_revalidated(store, server):
    date = "Tue, 05 Mar 2024 08:00:00 GMT"
    server["/rows"] = Reply(ROWS, headers={"Last-Modified": date})
    store.value(f'from "{server.url}/rows"')
    server["/rows"] = Reply(status=304)
    assert store.value(f'from "{server.url}/rows"') == ROWS
    assert server.requests[1].headers["If-Modified-Since"] == date


def test_a_validator_goes_only_to_the_address_that_gave_it(store, server):
    server["/latest"], server["/a"], server["/b"] = redirect("/a"), tagged([1]), tagged([2])
    store.value(f'from "{server.url}/latest"')
    server["/latest"] = redirect("/b")
    assert store.value(f'from "{server.url}/latest"') == [2]
    assert not any("If-None-Match" in request.headers for request in server.requests)


def test_a_page_that_has_not_changed_still_leads_on(store, server):
    server["/a"], server["/b"] = tagged([1], {"Link": "</b>; rel=next"}), tagged([2])
    assert store.value(f'from "{server.url}/a" paged') == [1, 2]
    server["/b"] = tagged([3])
    assert store.value(f'from "{server.url}/a" paged') == [1, 3]


@pytest.mark.parametrize("pages", [link_pages, envelope_pages])
def test_offline_reads_every_page_and_asks_nothing(store, server, pages):
    server["/rows"] = pages(ROWS)
    statement = f'from "{server.url}/rows?_page=1&_limit=2&_per_page=2" param key = "a b" paged'
    assert "no cached copy" in store.refuse(statement, "--offline")
    assert store.value(statement) == store.value(statement, "--offline") == ROWS
    assert len(server.requests) == 3


def test_offline_follows_a_relative_next_after_a_redirect(store, server):
    server["/rows"], server["/v2/a"], server["/v2/b"] = redirect("/v2/a"), {"data": [1], "next": "./b"}, {"data": [2]}
    statement = f'from "{server.url}/rows" paged'
    assert store.value(statement) == [1, 2]
    assert store.value(statement, "--offline") == [1, 2]


def test_an_unreachable_server_is_an_error_that_names_the_copy(store, server):
    server["/rows"] = ROWS
    store.value(f'from "{server.url}/rows"')
    server.stop()
    error = store.refuse(f'from "{server.url}/rows"')
    assert "there is a cached copy" in error and "--offline" in error


@pytest.mark.parametrize(
    "reply",
    [Reply(status=500), Reply([7, 8], then="hang up"), Reply(b"<html></html>"), Reply(b"[7, 8"), redirect("/rows")],
)
def test_a_failure_keeps_the_good_copy(store, server, reply):
    statement = f'from "{server.url}/rows"'
    server["/rows"] = ROWS
    store.value(statement)
    server["/rows"] = reply
    store.refuse(statement)
    assert store.value(statement, "--offline") == ROWS


def test_credentials_do_not_share_an_entry(store, server):
    server["/me"] = lambda request: [request.headers["Authorization"]]
    statement = f'from "{server.url}/me" header "Authorization" = $who'
    store.value(statement, "--arg", "who", "ana")
    store.refuse(statement, "--arg", "who", "bo", "--offline")
    store.refuse(f'from "{server.url}/me"', "--offline")
    store.value(statement, "--arg", "who", "bo")
    assert store.value(statement, "--arg", "who", "ana", "--offline") == ["ana"]


def test_no_store_leaves_nothing(store, server):
    server["/rows"] = ROWS
    store.value(f'from "{server.url}/rows"')
    server["/rows"] = Reply(ROWS, headers={"Cache-Control": "private, No-Store"})
    store.value(f'from "{server.url}/rows"')
    assert entries(store) == []


def test_only_the_user_can_read_it(store, server):
    server["/rows"] = ROWS
    store.run("-e", f'from "{server.url}/rows"', umask=0)
    (entry,) = entries(store)
    assert entry.stat().st_mode & 0o077 == entry.parent.stat().st_mode & 0o077 == 0


def test_a_damaged_entry_is_fetched_again(store, server):
    server["/rows"] = tagged(ROWS)
    store.value(f'from "{server.url}/rows"')
    (entry,) = entries(store)
    entry.write_bytes(entry.read_bytes().replace(b'{"id": 3}', b'{"id": 9}'))
    assert store.value(f'from "{server.url}/rows"') == ROWS


def test_a_cache_that_cannot_be_written_is_no_error(store, server):
    (store.root / "cache").write_text("a file, where a folder should be")
    server["/rows"] = ROWS
    assert store.value(f'from "{server.url}/rows"') == ROWS


def test_a_reply_of_another_version_counts_as_missing(store):
    shutil.copytree(PROJECT / "Tests/EndToEnd/samples/replies-1", store.root / "cache/docshell/http")
    assert "no cached copy" in store.refuse('from "http://127.0.0.1:18765/t.json" get id', "--offline")

"""Nothing is removed on the word of what is no answer, or of a page that may not be the last."""

import pytest
from servers import Reply, serve_fixture, server_fixture  # noqa: F401

ROWS = [{"id": 1}]


@pytest.fixture(autouse=True)
def collections(store):
    store.write("t.json", [{"id": 1}, {"id": 2}])
    store.write("keyless.json", [{"n": 1}])


@pytest.mark.parametrize(
    "reply, options",
    [
        (Reply({}), ""),
        (Reply(status=204), ""),
        (Reply(status=204), "paged"),
        (Reply({"message": "rate limited"}), ""),
        (Reply({"ok": False, "items": []}), "paged"),
        (Reply({"success": False, "items": ROWS}), "at items"),
        (Reply({"status": "error", "data": []}), "paged"),
        (Reply({"code": 401, "data": []}), "at data"),
        (Reply({"status": "REQUEST_DENIED", "results": []}), "at results"),
        (Reply({"count": 3, "results": ROWS}), "at results"),
        (Reply({"data": ROWS, "meta": {"total_count": 3}}), "at data"),
        (Reply({"items": ROWS, "page_info": {"continuation": "x", "more_pages": True}}), "paged"),
        (Reply({"items": ROWS, "meta": {"current_page": 1, "last_page": 3}}), "paged"),
        (Reply({"items": ROWS, "NextMarker": "x"}), "at items"),
    ],
)
def test_a_reply_that_is_no_list_removes_nothing(store, server, reply, options):
    server["/t"] = reply
    source = f'from "{server.url}/t" {options}'
    for statement in [
        f"t replace {source}",
        f"keyless replace {source}",
        f"let $r = {source}; t where id not in ($r.id ?? []) delete",
        f"let $r = {source}; let $gone = t where not (id in ($r.id ?? [])); t where id in $gone.id delete",
    ]:
        assert "error" in store.refuse(statement)


@pytest.mark.parametrize(
    "body",
    [
        {"ok": True, "items": ROWS, "nextSyncToken": "x", "next_update": "soon"},
        {"items": ROWS, "pageInfo": {"hasNextPage": False, "endCursor": "x"}},
        {"items": ROWS, "cursor": "x", "total": 1},
        {"items": ROWS, "meta": {"current_page": 3, "last_page": 3}},
    ],
)
def test_a_whole_reply_raises_no_alarm(store, server, body):
    server["/t"] = Reply(body)
    assert store.value(f't replace from "{server.url}/t" paged; t') == ROWS


@pytest.mark.parametrize("name, text", [("s.json", ""), ("s.json", "{}\n"), ("s.jsonl", "\n"), ("s.csv", "")])
def test_a_blank_file_removes_nothing(store, name, text):
    store.write(name, text)
    for statement in [
        "t replace s",
        "t where id not in (@s.id ?? []) delete",
        "t where (@s where (id ?? 0) == ^.id count) == 0 delete",
    ]:
        assert name in store.refuse(statement)
    assert store.value("t where id in (@s.id ?? []) delete; t count") == 2


def test_a_failed_pipe_removes_nothing_and_an_empty_list_all(store):
    for text, source in [("", "input"), ('{"ok": false, "items": []}', "input.items")]:
        store.run("-e", f"t replace {source}", stdin=text, status=1)
    store.run("-e", "t replace input", stdin="[]")
    assert store.load("t.json") == []


@pytest.mark.parametrize(
    "parameter, page",
    [
        ("after", lambda rows, n: {"results": rows} | ({} if n else {"paging": {"next": {"after": "1"}}})),
        ("p", lambda rows, n: {"records": rows, "done": bool(n)} | ({} if n else {"nextRecordsUrl": "/t?p=1"})),
        ("pagination[page]", lambda rows, n: {"data": rows, "meta": {"pagination": {"page": n + 1, "pageCount": 2}}}),
        ("page", lambda rows, n: {"content": rows, "number": n, "totalPages": 2, "last": bool(n)}),
    ],
)
def test_further_kinds_of_pages(store, server, parameter, page):
    server["/t"] = lambda request: Reply(page([{"id": (n := int(parameter in request.query))}], n))
    assert store.value(f'from "{server.url}/t" paged get id') == [0, 1]


def test_forget_leaves_no_copy(store, server):
    server["/t"] = Reply([{"word": "hunter99"}])
    store.write("t.json", [{"id": 1, "password": "hunter99"}])
    store.do(f'from "{server.url}/t" count; t unset password; index t.id')
    assert "1 undo record, 1 index and 1 cached reply" in store.do("forget", "--dry-run")[1]
    assert "read-only" in store.refuse("forget", "--read-only")
    assert "1 undo record, 1 index and 1 cached reply" in store.do("forget")[1]
    assert [path.name for path in store.root.rglob("*") if path.is_file() and path.parent != store.folder] == []

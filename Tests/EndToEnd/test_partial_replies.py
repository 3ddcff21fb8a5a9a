"""Replies that are not the whole answer: the ways services page, and what a part may not be used for."""

from email.utils import formatdate

import pytest
from servers import (  # noqa: F401
    Reply,
    linked,
    make_certificate,
    redirect,
    serve_fixture,
    server_fixture,
    tagged,
)

ROWS = [{"id": f"r{number}"} for number in range(5)]

# The parameter that comes back, the options, and a page made of its rows, its cursor and its link.
STYLES = {
    "json:api": ("p", "", lambda rows, more, link: {"data": rows, "links": {"next": link and {"href": link}}}),
    "hal": ("p", "at e.r", lambda rows, more, link: {"e": {"r": rows}, "_links": {"next": {"href": link}}}),
    "odata": ("p", "", lambda rows, more, link: {"value": rows, "@odata.nextLink": link}),
    "info": ("p", "", lambda rows, more, link: {"results": rows, "info": {"next": link}}),
    "beside": ("p", "at a.b", lambda rows, more, link: {"a": {"b": rows, "next": link}}),
    "google": ("pageToken", "", lambda rows, more, link: {"items": rows, "nextPageToken": more}),
    "slack": ("cursor", "at m", lambda rows, more, link: {"m": rows, "response_metadata": {"next_cursor": more}}),
    "stripe": ("starting_after", "", lambda rows, more, link: {"data": rows, "has_more": bool(more)}),
    "notion": (
        "start_cursor",
        "",
        lambda rows, more, link: {"results": rows, "has_more": bool(more), "next_cursor": more},
    ),
    "airtable": ("offset", "", lambda rows, more, link: {"records": rows, "offset": more}),
}


def pages(parameter, make):
    def route(request):
        start = int(request.query.get(parameter, "r-1")[1:]) + 1
        more = f"r{start + 1}" if start + 2 < len(ROWS) else ""
        return make(ROWS[start : start + 2], more, more and f"{request.path}?p={more}")

    return route


@pytest.mark.parametrize("style", STYLES)
def test_a_convention_is_followed_or_warned_of(store, server, style):
    parameter, options, make = STYLES[style]
    server["/rows"] = pages(parameter, make)
    source = f'from "{server.url}/rows" {options}'
    assert store.value(f"{source} paged") == ROWS
    assert "add `paged`" in store.do(f"{source} count")[1]


def test_any_other_cursor_is_named(store, server):
    server["/rows"] = pages("after", lambda rows, more, link: {"data": rows, "meta": {"next_cursor": more}})
    source = f'from "{server.url}/rows" paged'
    assert "paged by meta.next_cursor as PARAMETER" in store.do(f"{source} count")[1]
    assert "more pages" in store.do(f"{source} by meta.nxt as after count")[1]
    assert store.value(f"{source} by meta.next_cursor as after") == ROWS


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        (linked(ROWS[:2], "/more"), ""),
        (Reply(ROWS[:2], headers={"X-Total-Count": "5"}), ""),
        (Reply(ROWS[:2], 206), "paged"),
        (Reply({"data": ROWS[:2], "total": 5}), "at data"),
        (Reply({"data": [], "errors": [{"message": "down"}]}), "paged"),
        (Reply({"data": ROWS[:2], "page": 1, "total_pages": 3}), "at data"),
        (Reply({"data": ROWS[:2], "meta": {"token": "a"}}), "paged by meta.tokn as token"),
        (Reply(ROWS[:2], headers={"X-Total-Count": "5"}), 'param start = "2024-01-01"'),
    ],
)
def test_a_part_removes_nothing(store, server, reply, options):
    server["/rows"] = reply
    store.write("t.json", ROWS)
    source = f'"{server.url}/rows" {options}'
    for statement in [
        f"t replace from {source}",
        f"fresh seed from {source}",
        f"load {source}; rows count; t replace rows",
        f"load {source} as r; for $d in t {{ if $d.id not in r.id {{ t where id == $d.id delete }} }}",
        f"let $part = from {source}; let $ids = $part.id; t where id not in $ids delete",
    ]:
        assert "error: " in store.refuse(statement)
    assert "error: " in store.refuse(f"t replace from {source}", "--offline")
    assert "warning: " in store.do(f"t upsert from {source}")[1]


def test_a_list_that_is_reached_by_a_path_may_be_a_part_too(store, server):
    server["/a"] = {"tracks": {"items": ROWS[:2], "total": 5}}
    store.write("t.json", ROWS)
    assert "has 5 documents" in store.refuse(f't replace (from "{server.url}/a").tracks.items')
    assert "has 5 documents" in store.refuse(f'let $a = from "{server.url}/a"; t replace $a.tracks each items')
    assert store.value(f'from "{server.url}/a" get tracks.total') == 5


def test_a_request_for_one_page_may_replace(store, server):
    server["/rows"] = Reply(ROWS[:2], headers={"X-Total-Count": "5"})
    store.write("t.json", ROWS)
    store.do(f't replace from "{server.url}/rows" param per_page = 2')
    assert store.load("t.json") == ROWS[:2]


def test_a_documents_own_total_is_no_count(store, server):
    server["/invoice"] = {"id": 1, "total": 59, "items": [1]}
    assert store.value(f'from "{server.url}/invoice" at items') == [1]


def test_an_error_with_status_200_replaces_nothing(store, server):
    server["/error"], server["/message"], server["/one"] = {"errors": ["slow down"]}, {"message": "x"}, ROWS[0]
    store.write("t.json", ROWS)
    assert "slow down" in store.refuse(f'fresh seed from "{server.url}/error"')
    assert "no `id`" in store.refuse(f'let $reply = from "{server.url}/message"; t replace $reply')
    assert "one object" in store.refuse(f't replace from "{server.url}/one"')
    store.do(f't replace [(from "{server.url}/one")]')
    assert store.load("t.json") == ROWS[:1]


def test_what_a_redirect_drops_is_named_and_fails_a_write(store, serve):
    first, second = serve(), serve()
    first["/rows"], second["/rows"] = lambda request: redirect(second.url + request.target), ROWS
    store.write("t.json", [])
    source = f'from "{first.url}/rows?status=done&api_key=hush" header "X-Tenant" = "a"'
    assert "without `status` and `X-Tenant`\n" in store.do(source)[1]
    assert "`status`" in store.refuse(f"t upsert {source}")
    assert store.value(f'from "{first.url}/rows?api_key=hush" header "Accept" = "a/b"') == ROWS
    assert second.requests[-1].headers["Accept"] == "a/b"
    assert not any("hush" in request for request in second.requests)


def test_an_upgrade_to_https_keeps_the_origin(store, serve):
    certificate = make_certificate(store.root)
    store.env["SSL_CERT_FILE"] = str(certificate)
    plain, secure = serve(), serve(certificate)
    plain["/rows"] = lambda request: redirect(secure.url + request.target, 301)
    secure["/rows"] = lambda request: [request.query["q"], request.headers["Authorization"]]
    assert store.value(f'from "{plain.url}/rows?q=1" header "Authorization" = "me"') == ["1", "me"]


def test_a_cached_last_page_is_fetched_again(store, server):
    server["/a"] = tagged(ROWS[:2])
    assert store.value(f'from "{server.url}/a" paged') == ROWS[:2]
    server["/a"], server["/b"] = tagged(ROWS[:2], {"Link": '</b>; rel="next"'}), ROWS[2:]
    assert store.value(f'from "{server.url}/a" paged') == ROWS


def test_a_modification_in_the_second_of_the_reply_is_not_trusted(store, server):
    server["/a"] = lambda request: Reply([1], headers={"Last-Modified": formatdate(4e9, usegmt=True)})
    store.do(f'from "{server.url}/a"')
    store.do(f'from "{server.url}/a"')
    assert server.requests[-1].headers["If-Modified-Since"] is None


def test_explain_fetches_nothing(store, server):
    statements = f'load "{server.url}/a" at data; load "{server.url}/db"; explain a where n == 1; explain posts count'
    assert store.do(f'{statements}; explain from "{server.url}/b"')[0].count(server.url) == 3
    assert server.requests == []

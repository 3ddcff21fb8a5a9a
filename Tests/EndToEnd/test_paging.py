"""`paged`: Link headers, envelopes and loops."""

import pytest
from servers import Reply, envelope_pages, link_pages, linked, redirect, serve_fixture, server_fixture  # noqa: F401

ROWS = [{"id": number} for number in range(1, 8)]


def test_link_headers_on_one_connection(store, server):
    server["/rows"] = link_pages(ROWS)
    assert store.value(f'from "{server.url}/rows?_page=1&_limit=3" paged') == ROWS
    assert [request.query["_page"] for request in server.requests] == ["1", "2", "3"]
    assert len({request.client_port for request in server.requests}) == 1


@pytest.mark.parametrize("start", ['?_page=1&_per_page=3"', '?_per_page=3"', '" param _page = 1 param _per_page = 3'])
def test_an_envelope_with_page_numbers(store, server, start):
    server["/rows"] = envelope_pages(ROWS)
    assert store.value(f'from "{server.url}/rows{start} paged') == ROWS
    assert len(server.requests) == 3


def test_a_number_goes_in_the_page_parameter_that_the_url_has(store, server):
    server["/rows"] = lambda request: {"results": [request.query], "next": request.query["page"] == "1" and 2}
    assert store.value(f'from "{server.url}/rows?page=1" paged') == [{"page": "1"}, {"page": "2"}]


@pytest.mark.parametrize("member", ["data", "results", "items"])
def test_an_envelope_with_urls(store, server, member):
    server["/a"] = {member: ROWS[:2], "next": f"{server.url}/b"}
    server["/b"] = {member: [], "next": "/c"}
    server["/c"] = {member: ROWS[2:], "next": None}
    assert store.value(f'from "{server.url}/a" paged') == ROWS


def test_at_says_where_the_documents_are(store, server):
    server["/a"], server["/b"] = {"hits": {"rows": ROWS[:2]}, "next": "/b"}, {"hits": {"rows": ROWS[2:]}}
    assert store.value(f'from "{server.url}/a" paged at hits.rows') == ROWS
    assert "at PATH" in store.refuse(f'from "{server.url}/a" paged')


@pytest.mark.parametrize(
    ("header", "is_followed"),
    [
        ("</b>; rel=next", True),
        ('</b>;REL = "last NEXT"', True),
        ('</x>; rel="prev", </b?a=1,2;3>; rel="next"', True),
        ('</x>; title="a, b"; rel=prev, </b>; rel=next', True),
        (r'</x>; title="a \" b"; rel=prev, </b>; rel=next', True),
        ('</b>; title="a; rel=next; b"; rel=prev', False),
        ('</b>; rel="next-archive"', False),
        ("</b>; rel=prev; rel=next", False),
    ],
)
def test_link_header_syntax(store, server, header, is_followed):
    server["/a"], server["/b"] = Reply([1], headers={"Link": header}), [2]
    assert store.value(f'from "{server.url}/a" paged') == ([1, 2] if is_followed else [1])


def test_a_relative_link_starts_from_where_a_redirect_led(store, server):
    server["/rows"], server["/v2/a"], server["/v2/b"] = redirect("/v2/a"), linked([1], "b"), [2]
    assert store.value(f'from "{server.url}/rows" paged') == [1, 2]


def test_options_go_to_every_page_of_the_origin(store, server):
    server["/a"], server["/b"] = linked([1], "/b?page=2"), [2]
    store.value(f'from "{server.url}/a" header "X-Site" = "marsh" param key = "k" paged')
    assert server.targets[1] == "/b?page=2&key=k"
    assert server.requests[1].headers["X-Site"] == "marsh"


@pytest.mark.parametrize("pages", [link_pages, envelope_pages])
def test_without_paged_a_next_page_is_a_warning(store, server, pages):
    server["/rows"] = pages(ROWS)
    statement = f'from "{server.url}/rows?_page=1&_limit=3&_per_page=3"'
    assert "`paged`" in store.do(statement)[1]
    assert len(server.requests) == 1
    store.refuse(statement, "--fail-on-warning")


def test_a_link_to_an_earlier_page_is_an_error(store, server):
    server["/a"], server["/b"] = linked([1], "/b"), linked([2], "/a")
    assert "loop" in store.refuse(f'from "{server.url}/a" paged')


def test_the_same_documents_under_a_new_number_are_an_error(store, server):
    server["/rows"] = lambda request: {"data": ROWS, "next": int(request.query["page"]) + 1}
    assert "loop" in store.refuse(f'from "{server.url}/rows?page=1" paged')
    assert len(server.requests) == 2


def test_a_next_link_cannot_lead_to_a_file(store, server):
    server["/a"] = linked([1], store.write("private.json", ROWS).as_uri())
    assert "http and https" in store.refuse(f'from "{server.url}/a" paged')


def test_a_failed_page_writes_none_of_the_others(store, server):
    server["/a"], server["/b"] = linked(ROWS, "/b"), Reply(status=500)
    store.write("rows.json", [])
    assert "500" in store.refuse(f'rows upsert from "{server.url}/a" paged')

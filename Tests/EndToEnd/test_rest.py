"""`rest`: the requests that writing stages send."""

import pytest
from servers import Reply, Resource, in_turn, serve_fixture, server_fixture  # noqa: F401

TASKS = [
    {"id": 1, "title": "sow", "done": True, "place": {"bed": 1, "row": 2}},
    {"id": 2, "title": "weed", "done": False},
    {"id": "a/b c", "title": "rest", "done": False},
]


@pytest.fixture
def load(server):
    server["/tasks"] = Resource(TASKS)
    return f'load "{server.url}/tasks" rest; '


@pytest.mark.parametrize(
    ("statement", "writes"),
    [
        ('insert [{title: "a"}, {title: "b"}]', [("POST", "", {"title": "a"}), ("POST", "", {"title": "b"})]),
        ('where id == 2 update done = true, title = "weed"', [("PATCH", "/2", {"done": True})]),
        ("where id == 1 update place.row = 3", [("PATCH", "/1", {"place": {"bed": 1, "row": 3}})]),
        ("where id == 2 update title = null", [("PATCH", "/2", {"title": None})]),
        ("where id == 2 unset done", [("PUT", "/2", {"id": 2, "title": "weed"})]),
        ("where id == 2 rename done to over", [("PUT", "/2", {"id": 2, "title": "weed", "over": False})]),
        ("where not done delete", [("DELETE", "/2", None), ("DELETE", "/a%2Fb%20c", None)]),
        ("upsert [{id: 2, done: true}, {id: 9}]", [("POST", "", {"id": 9}), ("PATCH", "/2", {"done": True})]),
        ("where id == 1 update done = true", []),
    ],
)
def test_requests(store, server, load, statement, writes):
    store.do(f"{load}tasks {statement}")
    assert server.writes == [(method, f"/tasks{key}", body) for method, key, body in writes]
    assert store.snapshot() == {}


def test_replace_changes_a_document_whose_key_stays(store, server, load):
    store.do(load + 'tasks replace [{id: 2, title: "hoe", done: false}]')
    assert server.routes["/tasks"].documents == [{"id": 2, "title": "hoe", "done": False}]


def test_the_key_in_the_reply_counts(store, server, load):
    assert store.value(load + 'let $new = tasks insert {title: "dig"}; $new get id') == [101]
    assert server.requests[-1].headers["Content-Type"] == "application/json"


def test_the_next_statement_sees_the_write(store, load):
    assert store.value(load + "tasks where not done delete; tasks get id") == [1]


def test_headers_and_parameters_go_with_a_write(store, server, load):
    store.do(f'load "{server.url}/tasks" header "X-Site" = "plot" param key = "k" rest; tasks first delete')
    assert server.writes == [("DELETE", "/tasks/1?key=k", None)]
    assert server.requests[-1].headers["X-Site"] == "plot"


def test_a_single_document_is_written_at_its_own_url(store, server, load):
    store.do(f'load "{server.url}/tasks/2" as task rest; task update done = true')
    assert server.writes == [("PATCH", "/tasks/2", {"done": True})]


def test_without_rest_a_write_is_an_error(store, server, load):
    error = store.refuse(f'load "{server.url}/tasks"; tasks first delete')
    assert all(f"`{word}`" in error for word in ("rest", "seed", "export"))
    assert server.writes == []


@pytest.mark.parametrize(
    ("statement", "options", "cause"),
    [
        ("begin; tasks first delete; commit", [], "transaction"),
        ('migrate "one" { tasks first delete }', [], "transaction"),
        ("tasks first delete", ["--read-only"], "--read-only"),
        ("tasks first delete", ["--offline"], "--offline"),
        ("tasks where not dnoe delete", [], "`done`"),
    ],
)
def test_a_refused_write_sends_nothing(store, server, load, statement, options, cause):
    assert cause in store.refuse(load + statement, *options)
    assert server.writes == []


@pytest.mark.parametrize("document", [{"title": "no key"}, {"id": ""}, {"id": ".."}])
def test_a_key_that_would_name_something_else_stops_all_requests(store, server, load, document):
    server["/tasks"] = [{"id": 1}, document]
    assert "no key" in store.refuse(load + "tasks delete all")
    assert server.writes == []


def test_a_dry_run_prints_the_requests(store, server, load):
    out, _ = store.do(load + 'tasks insert {title: "dig"}; tasks where id == 2 delete', "--dry-run")
    assert out.splitlines() == [f'POST {server.url}/tasks {{"title":"dig"}}', f"DELETE {server.url}/tasks/2"]
    store.run("--dry-run", "--exit-code", "-e", load + "tasks first delete", status=1)
    assert server.writes == []


def test_a_failure_stops_and_says_what_was_done(store, server, load):
    server["/tasks/2"] = Reply({"error": "locked"}, 409)
    error = store.refuse(load + "tasks delete all")
    assert "409" in error and "locked" in error and "already done: DELETE /tasks/1" in error
    assert [target for _, target, _ in server.writes] == ["/tasks/1", "/tasks/2"]


def test_a_post_is_sent_once(store, server, load):
    busy = in_turn(Reply(status=503, headers={"Retry-After": "0"}), {"id": 5})
    server["/tasks"] = lambda request: TASKS if request.method == "GET" else busy(request)
    assert "503" in store.refuse(load + 'tasks insert {title: "dig"}')
    assert len(server.writes) == 1


def test_an_unanswered_write_may_have_happened(store, server):
    server["/tasks"] = in_turn(Reply(TASKS), Reply({"id": 3, "title": "long enough"}, then="hang up"))
    assert "may have carried" in store.refuse(f'load "{server.url}/tasks" rest; tasks insert {{title: "a"}}')


def test_nothing_is_sent_before_every_rule_has_been_judged(store, server):
    server["/posts"] = Resource([{"id": 1, "userId": 1}])
    server["/users"] = Resource([{"id": 1}])
    store.write("notes.json", [{"id": 1, "userId": 1}])
    rules = (
        f'load "{server.url}/posts" rest; load "{server.url}/users" rest;'
        "relate posts.userId to users on delete cascade; relate notes.userId to users on delete"
    )
    assert "restrict" in store.refuse(f"{rules} restrict; users where id == 1 delete")
    assert server.writes == []
    store.do(f"{rules} cascade; users where id == 1 delete")
    assert server.writes == [("DELETE", "/posts/1", None), ("DELETE", "/users/1", None)]
    assert store.load("notes.json") == []


@pytest.mark.parametrize("status", [307, 308])
def test_a_trailing_slash_stays_and_a_write_follows_a_redirect(store, server, status):
    server["/tasks/"] = [{"id": 1, "n": 1}]
    server["/tasks/1/"] = Reply(status=status, headers={"Location": "/v2/1"})
    server["/v2/1"] = {}
    store.do(f'load "{server.url}/tasks/" as tasks rest; tasks update n = 2')
    assert server.writes == [("PATCH", "/tasks/1/", {"n": 2}), ("PATCH", "/v2/1", {"n": 2})]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=303, headers={"Location": "/tasks/7"}),
        Reply({"ok": True}, 201, {"Location": "/tasks/7/"}),
        Reply({"data": {"id": 7, "n": 2}}, 201),
    ],
)
def test_the_new_key_is_found_wherever_the_reply_has_it(store, server, reply):
    server["/tasks"] = lambda request: [{"id": 1}] if request.method == "GET" else reply
    made = store.value(f'load "{server.url}/tasks" rest; let $new = tasks insert {{n: 2}}; $new')
    assert made == [{"id": 7, "n": 2}]

"""The server loses nothing, and one client cannot hold the others up."""

import fcntl
import http.client
import os
import resource
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import quote

import pytest
from serving import serve_fixture  # noqa: F401


@pytest.mark.parametrize("name", ["posts.json", "posts.jsonl"])
def test_every_acknowledged_write_survives_a_kill(store, serve, name):
    store.write(name, '{"id": 0}\n' if name.endswith("l") else [{"id": 0}])
    api, acknowledged = serve("-q", "."), []

    def post(number):
        with suppress(OSError, http.client.HTTPException):
            acknowledged.append(api.send("POST", "/posts", {"n": number}).body)
        if len(acknowledged) > 150:
            api.process.kill()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(post, range(400)))

    stored = store.value("posts")
    assert 150 < len(acknowledged) < 400
    assert [post for post in acknowledged if post not in stored] == []


def test_reads_go_on_while_writes_wait_and_a_bad_one_fails_alone(store, serve):
    store.write("posts.json", [{"id": 1}])
    store.write("locked.json", []).chmod(0o444)
    api, folder = serve("-q", "."), os.open(store.folder, os.O_RDONLY)
    requests = [("/posts", {"n": 1}), ("/posts", {"id": 1}), ("/locked", {}), ("/posts", [1]), ("/posts", {"n": 2})]
    fcntl.flock(folder, fcntl.LOCK_EX)
    with ThreadPoolExecutor(len(requests)) as pool:
        answers = [pool.submit(api.send, "POST", *request) for request in requests]
        for _ in range(20):
            assert api.get("/posts") == [{"id": 1}]
        os.close(folder)

    assert [answer.result().status for answer in answers] == [201, 409, 500, 400, 201]
    assert store.value("posts get n | sort") == [1, 2, None]


@pytest.mark.parametrize(
    ("name", "broken", "place"),
    [
        ("db.json", '{"posts": [{"id": 1},\n {"id', "db.json:2:"),
        ("db.json", "", "db.json:1:1"),
        ("posts.json", '[{"id": 1}, }', "posts.json:1:13"),
    ],
)
def test_a_broken_file_is_left_alone_until_it_is_mended(store, serve, name, broken, place):
    whole = {"posts": [{"id": 1}]} if name == "db.json" else [{"id": 1}]
    store.write(name, whole)
    api = serve(".")
    api.get("/posts/1")
    store.write(name, broken)

    for request in [("GET", "/posts/1"), ("GET", "/db"), ("POST", "/posts", {}), ("DELETE", "/posts/1")]:
        assert api.refusal(503, *request).startswith(place), request
    assert store.read(name).decode() == broken
    store.write(name, whole)
    assert api.send("POST", "/posts", {}).body == {"id": 2}


def test_a_delete_waits_for_the_file_that_a_rule_guards(store, serve):
    store.write("users.json", [{"id": 1}])
    store.write("store.dsh", "relate posts.userId to users on delete restrict")
    api = serve(".")
    store.write("posts.json", "")
    assert api.refusal(503, "DELETE", "/users/1").startswith("posts.json:1:1")


def test_no_room_for_the_file(store, serve):
    store.write("posts.json", [{"id": 1}])
    api = serve(".", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
    before = store.snapshot()
    assert "cannot save posts.json" in api.refusal(500, "POST", "/posts", {"text": "x" * 9000})
    assert store.snapshot() == before
    assert api.send("POST", "/posts", {}).status == 201


def test_slow_clients_hold_nobody_up(store, serve):
    store.write("posts.json", [{"id": n, "text": "x" * 1000} for n in range(9000)])
    api = serve("-q", ".")
    starts = [b"", b"GET /po", b"POST /posts HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999\r\n\r\n{"] * 100
    with ExitStack() as stack:
        for start in [*starts, b"GET /posts HTTP/1.1\r\nHost: localhost\r\n\r\n"]:
            stack.enter_context(socket.create_connection(("127.0.0.1", api.port))).sendall(start)
        assert api.send("PATCH", "/posts/1", {"text": ""}).status == 200
        assert len(api.get("/posts")) == 9000


def test_costly_requests_are_stopped_and_hold_nobody_up(store, serve):
    store.write("posts.json", [{"id": n, "text": "a" * 20 + "!"} for n in range(30_000)])
    api, messages = serve("-q", "."), []
    targets = ["/posts?text_like=" + quote("^(a+)+$"), "/_query?q=" + quote("posts join posts as p on p.id > id count")]
    threads = [threading.Thread(target=lambda t=t: messages.append(api.refusal(503, "GET", t))) for t in targets]
    for thread in threads:
        thread.start()

    assert api.ids("/posts?id=7") == [7]
    assert api.send("POST", "/posts", {}).status == 201
    assert messages == []
    for thread in threads:
        thread.join()
    assert messages == ["the query was stopped after 10 s"] * 2

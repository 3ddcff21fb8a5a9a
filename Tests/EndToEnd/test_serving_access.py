"""What the server keeps to itself by default, and the finer points that json-server's clients count on."""

import os
import socket
import time
from urllib.parse import quote

import pytest
from serving import serve_fixture  # noqa: F401

DB = {
    "users": [{"id": 1, "name": "Zed"}, {"id": 2, "name": "Ada"}],
    "todos": [{"id": 1, "done": True, "userId": 1}, {"id": 2, "done": False, "userId": 2}],
}


@pytest.fixture(autouse=True)
def database(store):
    store.write("db.json", DB)


def test_a_token_counts_on_loopback(store, serve):
    store.env["DOCSHELL_TOKEN"] = "secret"
    api = serve("-q")
    assert [api.send("GET", "/users", **headers).status for headers in ({}, {"Authorization": "Bearer secret"})] == [
        401,
        200,
    ]


def test_only_db_json_and_what_is_loaded_are_served_unasked(store, serve):
    store.write("credentials.json", {"key": "private"})
    store.write("notes.csv", "id\n1\n")
    store.write("store.dsh", 'load "notes.csv"')
    api = serve("-q")
    assert sorted(api.get("/db")) == ["notes", "todos", "users"]
    assert [api.send("GET", target).status for target in ("/credentials", "/_query?q=credentials")] == [404, 400]
    assert serve("-q", ".").get("/credentials") == {"key": "private"}
    for name in ("db.json", "store.dsh"):
        (store.folder / name).unlink()
    err = store.run("--serve", "3000", status=2)[1]
    assert "credentials.json and notes.csv" in err and "docshell --serve 3000 ." in err


def test_no_link_leads_out_or_to_a_hidden_file(store, serve):
    (store.root / "outside.json").write_text('[{"key": "private"}]')
    store.write(".env.json", [{"key": "private"}])
    store.write("inside.json", [{"id": 1}])
    for name, target in [("out.json", "../outside.json"), ("hidden.json", ".env.json"), ("fine.json", "inside.json")]:
        os.symlink(target, store.folder / name)
    os.symlink("..", store.folder / "public")
    api = serve("-q", ".")
    assert [api.send("GET", target).status for target in ("/out", "/hidden", "/outside.json", "/fine")] == [
        404,
        404,
        404,
        200,
    ]
    assert api.send("POST", "/out", {}).status == 404 and "private" not in str(api.get("/db"))
    assert serve("-q", "named=out.json").get("/named") == [{"key": "private"}]
    (store.folder / "public").unlink()
    store.write("public/.secret", "private")
    os.symlink(".secret", store.folder / "public/a.txt")
    assert api.send("GET", "/a.txt").status == 404


def test_other_sites_may_only_link_to_it(serve):
    api = serve("-q")

    def status(mode, destination, **more):
        headers = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Mode": mode, "Sec_Fetch_Dest": destination}
        return api.send("GET", "/users", **headers, **more).status

    assert [status("no-cors", "script"), status("navigate", "iframe"), status("navigate", "document")] == [
        403,
        403,
        200,
    ]
    assert status("cors", "empty", Origin="http://localhost:5173") == 200


def test_a_query_stops_when_its_client_has_left(serve):
    api = serve()
    query = quote("range(1, 100000) get (range(1, this) sum) count")
    with socket.create_connection(("127.0.0.1", api.port)) as client:
        client.sendall(f"GET /_query?q={query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(0.1)
    line = next(line for line in api.process.stderr if b"GET /_query" in line).decode()
    assert " 503 " in line and float(line.split()[-2]) < 9000, line


def test_a_stale_tag_refuses_a_write(serve):
    api = serve("-q")
    tag = api.send("GET", "/todos/1").headers["ETag"]
    assert [api.send("PATCH", "/todos/1", {"n": n}, If_Match=tag).status for n in (1, 2)] == [200, 412]
    assert [api.send("DELETE", "/todos/1", If_Match=known).status for known in (tag, "*")] == [412, 200]


def test_what_clients_expect(serve):
    api = serve("-q")
    assert [api.ids(f"/todos?{query}") for query in ("done=1", "done=0", "views_gte=1", "views=1")] == [
        [1],
        [2],
        [],
        [1, 2],
    ]
    assert api.ids("/todos?_expand=user&_sort=user.name") == [2, 1]
    assert api.send("POST", "/todos?_expand=user", {"id": 0, "userId": 2}).body == {
        "id": 3,
        "userId": 2,
        "user": DB["users"][1],
    }
    assert len(api.send("PATCH", "/users/2?_embed=todos", {}).body["todos"]) == 2
    for key in (3, 1, 2):
        api.send("DELETE", f"/todos/{key}")
    assert api.send("POST", "/todos", {}).body == {"id": 4}
    assert "no collection" in serve("-q", "--dialect", "1").send("GET", "/none").body["error"]

"""The routes of `--serve`."""

import json
import os
import signal
import time
from urllib.parse import quote

import pytest
from harness import PROJECT, Store
from serving import serve_fixture  # noqa: F401
from watching import Watcher

DB = {
    "users": [
        {"id": 1, "name": "Ada", "logged_in": True, "home": {"city": "Porto"}, "tags": ["a", "b"]},
        {"id": 2, "name": "bo", "logged_in": False, "home": {"city": "Oslo"}, "tags": ["b"]},
        {"id": 3, "name": "C.y", "logged_in": None},
    ],
    "blog-posts": [{"id": "x y", "userId": 1}],
    "posts": [{"id": n, "userId": n % 2 + 1, "views": n * 10} for n in range(1, 6)],
    "comments": [],
    "profile": {},
}


@pytest.fixture(name="api")
def api_fixture(store, serve):
    store.write("db.json", DB)
    return serve("-q", ".")


def test_filters(api):
    where = {"or": [{"home": {"city": {"eq": "Oslo"}}}, {"id": {"gt": 1, "in": [1, 3]}}]}
    for query, ids in {
        "home.city=Oslo&home.city=Porto": [1, 2],
        "id[]=1&id[]=3": [1, 3],
        "logged_in=true": [1],
        "logged_in=null": [3],
        "logged_in_ne=true": [2],
        "tags=b": [1, 2],
        "tags[0]=b": [2],
        "tags.0=b": [2],
        "tags=a&tags=z": [1],
        "tags:in=a,z": [1],
        "tags_ne=a": [2],
        "id[0]=1&id[1]=3&_limit=-1": [1, 3],
        "_where=" + quote('{"home.city": {"in": "Oslo,Bergen"}}'): [2],
        "id:in=1,3": [1, 3],
        "id_gt=1&id:lt=3": [2],
        "name:contains=A": [1],
        "name_startsWith=B": [2],
        "name:endsWith=.Y": [3],
        "name:startsWith=.": [],
        "name_like=%5E(a|b)": [1, 2],
        "q=porto": [1],
        "q=&_limit=&_=123&nothing=1": [1, 2, 3],
        "name=%22+or+true": [],
        "_where=" + quote(json.dumps(where)): [2, 3],
        "_sort=-logged_in,name": [1, 2, 3],
        "_sort=name&_order=DESC&_start=1": [2, 1],
    }.items():
        assert api.ids("/users?" + query) == ids, query


def test_bad_parameters(api):
    for query, message in {
        "_limit=many": "whole number",
        "_start=-1": "whole number",
        "_page=1&_per_page=0": "whole number",
        "_sort=id&_order=up": "asc or desc",
        "name_like=(": "pattern",
        "name:near=a": "no operator",
        "_where=[1]": "_where needs objects",
        "_where={": "_where:1:",
        "_embed=nothing": "not related",
        "name=%ff": "UTF-8",
    }.items():
        assert message in api.refusal(400, "GET", "/users?" + query), query


def test_pages(api):
    answer = api.send("GET", "/posts?_page=2&_limit=2&userId_ne=9")
    assert ([post["id"] for post in answer.body], answer.headers["X-Total-Count"]) == ([3, 4], "5")
    assert answer.headers["Link"] == ", ".join(
        f'<{api.url}/posts?_limit=2&userId_ne=9&_page={page}>; rel="{name}"'
        for name, page in [("first", 1), ("prev", 1), ("next", 3), ("last", 3)]
    )
    assert api.get(f"/posts?_page={2**53}&_limit={2**53}") == []
    envelope = api.get("/posts?_page=9&_per_page=4")
    assert envelope == {"first": 1, "prev": 1, "next": None, "last": 2, "pages": 2, "items": 5, "data": DB["posts"][4:]}


def test_dialect_one(store, serve):
    store.write("db.json", DB)
    api = serve("--dialect", "1")
    assert api.get("/posts?nothing=1") == []
    assert api.get("/posts?_page=1")["data"] == DB["posts"]
    assert api.get("/posts/2?_embed=user")["user"] == DB["users"][0]
    assert api.send("DELETE", "/users/2?_dependent=posts").body == DB["users"][1]
    assert api.ids("/posts") == [2, 4]


def test_relations(example, serve):
    api = serve(".")
    post = api.get("/posts?id=1&_embed=comments&_expand=author,topic")[0]
    assert (len(post["comments"]), post["author"]["name"], post["topic"]["name"]) == (2, "Imre Vale", "garden")
    assert api.ids("/authors/2/posts?_sort=-likes") == [5, 2]
    ada = api.get("/users?name=Ada+Finch&_expand=friends")[0]
    assert [friend["address"]["city"] for friend in ada["friends"]] == ["Oslo", "Kyoto"]
    assert len(api.get(f"/users/{ada['id']}/users")) == 3

    answer = api.send("POST", "/posts/2/comments", {"text": "Sharp.", "postId": 9})
    assert (answer.body, answer.headers["Location"]) == (
        {"id": 5, "text": "Sharp.", "postId": 2},
        api.url + "/comments/5",
    )
    api.refusal(404, "POST", "/posts/9/comments", {})
    api.send("DELETE", f"/users/{ada['id']}")
    assert example.value('users where friends.name == "Ada Finch" count') == 0


def test_a_delete_rule_that_refuses(store, serve):
    store.write("db.json", DB)
    store.write("store.dsh", "relate posts.userId to users on delete restrict")
    assert "restrict" in serve(".").refusal(409, "DELETE", "/users/1?_dependent=blog-posts")
    assert store.load("db.json") == DB


def test_writes(api, store):
    form = {"Content_Type": "application/x-www-form-urlencoded"}
    assert api.send("PUT", "/posts/1", {"id": 9, "a.b": 1}).body == {"id": 1, "a.b": 1}
    assert api.send("PATCH", "/posts/1", {"id": 9, "a.b": None}).body == {"id": 1, "a.b": None}
    assert api.send("PATCH", "/posts/1", {}).body == {"id": 1, "a.b": None}
    assert api.send("PATCH", "/profile", b"a=1+%2B&b=x&b=y", **form).body == {"a": "1 +", "b": ["x", "y"]}
    assert api.send("POST", "/profile", b'\n {"c": 1}', **form).status == 201
    assert api.send("POST", "/blog-posts", {"id": "a/b"}).headers["Location"] == api.url + "/blog-posts/a%2Fb"
    assert api.send("POST", "/blog-posts/x%20y", X_HTTP_Method_Override="DELETE").status == 200
    assert (
        api.get("/db")
        == store.load("db.json")
        == DB
        | {
            "posts": [{"id": 1, "a.b": None}, *DB["posts"][1:]],
            "blog-posts": [{"id": "a/b"}],
            "profile": {"c": 1},
        }
    )


def test_refused_writes(api, store):
    for status, *request in [
        (400, "PUT", "/posts/1", b""),
        (400, "POST", "/posts", b'{"a": "\xff"}'),
        (400, "POST", "/posts", b'{"a":' * 9000),
        (404, "PUT", "/posts/9", {}),
        (404, "POST", "/nothing", {}),
        (405, "DELETE", "/posts"),
        (405, "DELETE", "/profile"),
        (405, "PUT", "/db", {}),
        (409, "POST", "/posts", {"id": "1"}),
        (413, "POST", "/posts", b" " * (17 << 20)),
    ]:
        assert api.refusal(status, *request)
    assert store.load("db.json") == DB


def test_edits_by_others_show_at_once(api, store):
    for number in range(30):
        store.write("db.json", {"posts": [{"id": 1, "n": number % 10}]})
        time.sleep(number % 3 * 0.01)
        assert [api.get("/posts/1")["n"] for _ in range(2)] == [number % 10] * 2
    tag = api.send("GET", "/posts").headers["ETag"]
    assert api.send("GET", "/posts", If_None_Match=tag).status == 304
    store.write("posts.json", [{"id": 2}])
    assert api.send("GET", "/posts", If_None_Match=tag).body == [{"id": 2}]


def test_a_csv_file_and_a_keyed_object(store, serve):
    store.write("prices.csv", "id,price\r\n1,1.50\r\n")
    store.write("notes.json", {"a": {"id": "a", "n": 1}})
    api = serve(".")
    assert api.send("POST", "/prices", {"price": 2}).body == {"id": 2, "price": 2}
    assert "list" in api.refusal(400, "PATCH", "/prices/1", {"price": [1]})
    assert api.ids("/prices?price_lt=2") == [1]
    assert store.read("prices.csv") == b"id,price\r\n1,1.50\r\n2,2\r\n"
    assert api.send("PATCH", "/notes/a", {"n": 2}).body == {"id": "a", "n": 2}
    assert api.get("/notes") == [{"id": "a", "n": 2}]


def test_an_emptied_keyed_object_stays_a_collection(store, serve):
    store.write("db.json", {"notes": {"a": {"id": "a"}}, "settings": {}})
    api = serve("db.json")
    api.send("DELETE", "/notes/a")
    for request in [
        ("POST", "/notes", {"n": 1}),
        ("POST", "/notes", {"n": 2}),
        ("PATCH", "/settings", {"a": {"id": "a"}}),
    ]:
        assert api.send(*request).status < 300
    assert api.send("PATCH", "/settings", {"b": 1}).body == {"a": {"id": "a"}, "b": 1}
    assert [note["n"] for note in api.get("/notes")] == [1, 2]


def test_references_keep_their_shape(store, serve):
    tags = [{"id": 1}, {"id": 2}]
    store.write("db.json", {"tags": tags, "posts": [{"id": 1, "tagIds": [1]}], "blog-posts": tags, "notes": []})
    api = serve(".")
    assert api.send("POST", "/tags/1/posts", {"id": "", "tagIds": [2]}).body == {"id": 2, "tagIds": [2, 1]}
    assert api.get("/posts/2?_embed=tags")["tags"] == tags[::-1]
    assert api.send("POST", "/blog-posts/2/notes", {"id": 1}).body == {"id": 1, "blogPostId": 2}


def test_a_write_does_not_change_what_an_object_is(store, serve):
    users = {"a": {"id": "a"}}
    store.write("api/db.json", {"users": users, "me": {}})
    store.write("settings.json", {"theme": "dark"})
    api = serve("api/db.json", "settings.json")
    api.refusal(405, "PATCH", "/users", {"name": "x"})
    assert api.send("POST", "/me", {"id": 1}).status == 201
    assert store.load("api/db.json") == {"users": users, "me": {"id": 1}}
    for theme in "ab":
        assert api.send("PUT", "/settings", {"theme": theme, "recent": [{"id": 1}]}).status == 200


def test_a_relation_is_found_once_its_target_is_there(store, serve):
    store.write("authors.json", [{"id": "x"}])
    os.utime(store.write("books.json", [{"id": 1, "author": "ann"}]), (0, 0))
    api = serve(".")
    time.sleep(0.1)
    for _ in range(20):
        assert api.get("/authors/x/books") == []
    api.send("POST", "/authors", {"id": "ann"})
    assert {tuple(api.ids(f"/authors/ann/books?_={n}")) for n in range(20)} == {(1,)}


def test_a_nested_path_invents_no_field(store, serve):
    store.write(
        "db.json", {"posts": [{"id": 1, "tagIds": [2], "notes": 0}], "tags": [{"id": 1}, {"id": 2}], "notes": []}
    )
    store.write("comments.csv", "id,post_id,text\n")
    api = serve(".")
    assert api.ids("/posts/1/tags") == [2]
    assert "tagIds" in api.refusal(400, "POST", "/posts/1/tags", {})
    assert api.get("/posts/1?_embed=notes")["notes"] == []
    api.send("POST", "/posts/1/comments", {"id": 1, "text": "a"})
    assert store.read("comments.csv") == b"id,post_id,text\n1,1,a\n"


def test_a_name_that_looks_like_a_path_or_an_operator(store, serve):
    store.write("t.csv", "id,user.city,Unit [kg],check,check_in\n1,Oslo,5,ok,mon\n2,Rome,4,mon,tue\n")
    api = serve(".")
    for query in ["user.city=Rome", quote("Unit [kg]") + "_lt=5", "check_in=tue", "check:in=mon"]:
        assert api.ids("/t?" + query) == [2], query
    assert api.ids("/t?_sort=-user.city&_page=1&_limit=-1") == [2, 1]


def test_the_reply_to_a_write_is_what_was_stored(store, serve):
    store.write("t.csv", "id,n,t\n1,5,a\n")
    store.write("mixed.json", [{"id": 1}, {"id": "abc"}])
    api = serve(".")
    assert api.send("PUT", "/t/1", {"n": 7.0}).body == {"id": 1, "n": 7, "t": None}
    assert api.send("POST", "/t", {"t": "q"}).body == {"id": 2, "n": None, "t": "q"}
    assert store.read("t.csv") == b"id,n,t\n1,7.0,\n2,,q\n"
    assert len(api.send("POST", "/mixed", {}).body["id"]) == 36


def test_put_leaves_what_a_database_fills_in(store, serve, sqlite):
    sqlite.sql(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, _id TEXT, a INT, b INT NOT NULL DEFAULT 7, c AS (a * 2), d TEXT);"
        "INSERT INTO t VALUES (1, 'x', 1, 8, 'gone')"
    )
    expected = {"id": 1, "_id": "y", "a": 2, "b": 8, "c": 4, "d": None}
    assert serve(sqlite.url).send("PUT", "/t/1", {"_id": "y", "a": 2}).body == expected


def test_a_key_of_several_fields(store, serve):
    store.write("marks.json", [])
    store.write("store.dsh", "key marks.a, marks.b")
    api = serve(".")
    assert api.send("POST", "/marks", {"a": 2, "b": "p,q"}).headers["Location"] == api.url + "/marks/2,p%2Cq"
    assert api.get("/marks/2,p%2Cq") == {"a": 2, "b": "p,q"}


def test_a_database(store, serve, database):
    store.write("start.json", {"users": DB["users"][:2], "posts": DB["posts"]})
    store.do("db.users seed start.users; db.posts seed start.posts", f"db={database.url}")
    api = serve(database.url)
    assert api.send("POST", "/users/1/posts", {"views": 1}).body["id"] == 6
    assert api.send("PUT", "/posts/1", {"userId": 1, "views": 2}).status == 200
    assert api.send("PATCH", "/posts/2", {"views": 3}).body["userId"] == 1
    api.refusal(409, "POST", "/posts", {"id": 1})
    assert api.send("DELETE", "/users/2?_dependent=posts").status == 200
    assert [(post["id"], post["user"]["name"]) for post in api.get("/posts?_sort=views&_limit=3&_expand=user")] == [
        (6, "Ada"),
        (1, "Ada"),
        (2, "Ada"),
    ]
    assert list(api.get("/db")) == ["posts", "users"]


def test_routes_and_static_files(store, serve):
    store.write("db.json", DB)
    rules = {"/api/*": "/$1", "/by/:who": "/users?name=:who", "/articles\\?id=:id": "/posts/:id"}
    store.write("../routes.json", rules)
    store.write("public/app/index.html", "<p>app")
    store.write("public/.env", "secret")
    (store.folder / "public/out.json").symlink_to("../db.json")
    api = serve("--routes", "../routes.json")
    assert api.ids("/api/posts?userId=1") == [2, 4]
    assert api.ids("/api/by/Ada?_limit=1") == [1]
    assert api.ids("/by/Ada&name=bo") == []
    assert api.get("/articles?id=2&_expand=user")["user"]["id"] == 1
    assert api.send("GET", "/app").headers["Location"] == "app/"
    assert (api.get("/app/"), api.send("HEAD", "/app/").headers["Content-Type"]) == (
        b"<p>app",
        "text/html; charset=utf-8",
    )
    for target in ["/.env", "/out.json", "/app/..%2f..%2fdb.json", "/app%00/"]:
        api.refusal(404, "GET", target)


def test_delays(store, serve):
    store.write("db.json", DB)
    api = serve("--delay", "150")
    for target, least in [("/posts", 0.15), ("/posts", 0.15), ("/posts?_delay=300", 0.3)]:
        start = time.monotonic()
        api.get(target)
        assert time.monotonic() - start >= least


def test_what_it_prints(store, serve):
    store.write("db.json", {"posts": [], "profile": {"a": 1}})
    api = serve(".")
    api.send("GET", "/posts/1")
    lines = [api.process.stderr.readline().decode() for _ in range(4)]
    assert lines[:3] == ["  /posts, /posts/KEY\n", "  /profile\n", "  /db, /_query?q=PIPELINE\n"]
    assert lines[3].startswith("GET /posts/1 404 ")
    assert "is in use" in store.run("--serve", api.port, status=1)[1]
    api.process.send_signal(signal.SIGINT)
    assert api.process.wait(10) == 130


def test_wrong_calls(store):
    for arguments in [["--serve", "http"], ["--serve", "0", "-e", "1"], ["--delay", "1"], ["--serve", "0.0.0.0:0"]]:
        assert store.run(*arguments, status=2)[1].startswith("error: ")


def test_who_gets_in_on_loopback(store, serve):
    store.write("db.json", DB)
    api = serve("--allow-origin", "https://app.example/")
    for origin in ["http://localhost:5173", "http://127.0.0.1", "https://a.localhost:1", "https://app.example"]:
        answer = api.send("OPTIONS", "/posts/1", Origin=origin, Access_Control_Request_Headers="x-mine")
        allowed = [answer.headers[f"Access-Control-Allow-{name}"] for name in ("Origin", "Headers")]
        assert (answer.status, allowed) == (204, [origin, "x-mine"])
    for name in ["localhost.example", "127.0.0.1.example:80", "notlocalhost"]:
        api.refusal(403, "GET", "/posts", Host=name)
        api.refusal(403, "POST", "/posts", {}, Origin="http://" + name)
    api.refusal(403, "GET", "/posts", Origin="null")


def test_a_token_is_needed_beyond_loopback(store, serve):
    store.write("db.json", DB)
    store.env["DOCSHELL_TOKEN"] = "opensesame"
    api = serve(place="0.0.0.0:0")
    for given in ["", "Bearer open", "Bearer opensesame2", "Basic opensesame"]:
        api.refusal(401, "GET", "/posts", Authorization=given)
    assert api.send("GET", "/posts", Authorization="Bearer opensesame", Host="devbox:1").status == 200


def test_only_the_named_sources_are_served(store, serve):
    store.write("api/data.json", DB)
    store.write("secrets.json", [{"id": 1, "userId": 1}])
    api = serve("api/data.json")
    assert api.get("/db") == DB
    for request in [("GET", "/secrets"), ("DELETE", "/secrets/1"), ("GET", "/users/1/secrets")]:
        api.refusal(404, *request)
    api.refusal(404, "POST", "/secrets/1/comments", {})
    api.refusal(400, "DELETE", "/users/1?_dependent=nothing")
    for query in ["secrets", "[{secretId: 1}] get secretId->id"]:
        api.refusal(400, "GET", "/_query?q=" + quote(query))


def test_queries(api, store):
    store.write(".hidden.json", [1])
    assert api.get("/_query?q=" + quote("posts sum views by userId->name")) == [
        {"name": "bo", "sum": 90},
        {"name": "Ada", "sum": 60},
    ]
    for query in ["posts where veiws > 1", "posts where", "`.hidden`", "let $a = 1", ""]:
        api.refusal(400, "GET", "/_query?q=" + quote(query))
    for query in ["changes", 'posts get env("HOME")', 'posts join (from "db.json") as d on true', "posts delete all"]:
        api.refusal(403, "GET", "/_query?q=" + quote(query))


@pytest.mark.parametrize(("dialect", "size"), [("0.17", "_limit"), ("1", "_per_page")])
def test_docshell_as_a_client(store, serve, tmp_path_factory, dialect, size):
    tracks = json.loads(store.write("db.json", (PROJECT / "examples/bundled/music.json").read_text()).read_text())[
        "track"
    ]
    api, client = serve("-q", "--dialect", dialect), Store(tmp_path_factory.mktemp("client"))
    assert client.value(f'from "{api.url}/track?_page=1&{size}=2" paged') == tracks

    watcher = Watcher(client, "--arg", "server", api.url, PROJECT / "examples/mirror-tracks.dsh")
    with watcher.process:
        try:
            assert len(watcher.events(3)) == 3
            writes = "track insert {title: 'New'}; track first update title = 'First'; track where id == 2 delete"
            client.do(f'load "{api.url}/track" rest; {writes}')
            expected = [tracks[0] | {"title": "First"}, tracks[2], {"id": 4, "title": "New"}]
            assert store.load("db.json")["track"] == expected
            assert sorted(event for event, _ in watcher.events(3)) == ["added", "changed", "removed"]
        finally:
            watcher.process.kill()
    assert client.load("track.json") == tracks

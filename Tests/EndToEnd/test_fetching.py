"""Getting one URL: its options, transfer codings, redirects, retries, TLS, proxies and failures."""

import gzip
import json
import signal

import pytest
from servers import (  # noqa: F401
    Reply,
    in_turn,
    make_certificate,
    redirect,
    refusing_url,
    serve_fixture,
    server_fixture,
)

BIRDS = [{"id": 1, "name": "wren"}, {"id": 2, "name": "mésange"}]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("gzipped", [False, True])
def test_a_reply_is_a_collection(store, server, chunked, gzipped):
    server["/birds"] = Reply(BIRDS, chunked=chunked, gzipped=gzipped)
    assert store.value(f'from "{server.url}/birds"') == BIRDS
    assert "gzip" in server.requests[0].headers["Accept-Encoding"]


def test_a_url_on_the_command_line_is_named_by_its_stem_or_by_the_user(store, server):
    server["/v1/birds.json"] = BIRDS
    assert store.value("birds count", f"{server.url}/v1/birds.json?all=1") == 2
    assert store.value("seen count", f"seen={server.url}/v1/birds.json?all=1") == 2


def test_single_objects_paths_and_lines(store, server):
    server["/report"] = {"site": "marsh", "seen": {"birds": BIRDS}}
    server["/log"] = Reply(b"[1]\n[2]\n", headers={"Content-Type": "application/x-ndjson"})
    assert store.value(f'from "{server.url}/report" get site') == "marsh"
    assert store.value(f'from "{server.url}/report" at seen.birds') == BIRDS
    assert store.value(f'from "{server.url}/log"') == [[1], [2]]


def test_an_international_host_name(store, server):
    """The server is the proxy, so the name is never looked up."""
    store.env["http_proxy"] = server.url
    server["/birds"] = BIRDS
    assert store.value('from "http://mésange.example/birds"') == BIRDS
    assert server.requests[0].headers["Host"] == "xn--msange-bva.example"


def test_other_formats(store, server):
    rows = "id,name\n1,wren\n2,mésange\n".encode()
    server["/birds.csv"] = server["/export"] = Reply(rows)
    server["/birds.csv.gz"] = Reply(gzip.compress(rows))
    server["/sent/birds.csv.gz"] = Reply(rows, gzipped=True)
    server["/about/birds.csv"] = BIRDS
    for path in ("birds.csv", "birds.csv.gz", "sent/birds.csv.gz", "about/birds.csv"):
        assert store.value(f'load "{server.url}/{path}"; birds') == BIRDS
    assert store.value(f'from "{server.url}/export" format csv') == BIRDS


def test_local_documents_refer_to_a_url(store, server):
    server["/birds"] = BIRDS
    store.write("sightings.json", [{"birdId": 2}, {"birdId": 1}])
    assert store.value(f'load "{server.url}/birds"; sightings get birdId->name') == ["mésange", "wren"]


def test_urls_come_from_documents(store, server):
    server["/a"], server["/b"] = BIRDS, []
    store.write("feeds.json", [{"url": f"{server.url}/a"}, {"url": f"{server.url}/b"}])
    assert store.value("feeds get (from url count)") == [2, 0]


def test_parameters_are_encoded_and_headers_sent(store, server):
    server["/birds"] = BIRDS
    store.value(f'from "{server.url}/birds?a=1" param q = "é &=+/" header "X-Site" = "marsh" param n = 1 + 1')
    assert server.targets == ["/birds?a=1&q=%C3%A9%20%26%3D%2B%2F&n=2"]
    assert server.requests[0].headers["X-Site"] == "marsh"


@pytest.mark.parametrize(
    ("option", "cause"),
    [(r'header "A" = "b\r\nC: d"', "line break"), ('header "A" = env("UNSET")', "null"), ('header "A B" = 1', "name")],
)
def test_a_bad_header_sends_nothing(store, server, option, cause):
    assert cause in store.refuse(f'from "{server.url}/birds" {option}')
    assert server.requests == []


def test_a_url_is_fetched_once_until_reload(store, server):
    server["/birds"] = in_turn(BIRDS, [], BIRDS[:1])
    script = f'load "{server.url}/birds"; birds count; birds count; reload birds; birds count; reload; birds count'
    assert store.do(script)[0].split() == ["2", "2", "0", "1"]


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_are_followed(store, server, status):
    server["/old/birds"], server["/birds"] = redirect("../birds", status), BIRDS
    assert store.value(f'from "{server.url}/old/birds"') == BIRDS


def test_ten_redirects_are_the_limit(store, server):
    server["/0"] = BIRDS
    for number in range(11):
        server[f"/{number + 1}"] = redirect(f"/{number}")
    assert store.value(f'from "{server.url}/10"') == BIRDS
    assert "redirects" in store.refuse(f'from "{server.url}/11"')


def test_a_redirect_cannot_lead_to_a_file(store, server):
    server["/birds"] = redirect(store.write("private.json", BIRDS).as_uri())
    assert "http and https" in store.refuse(f'from "{server.url}/birds"')


@pytest.mark.parametrize("status", [429, 502, 503, 504])
def test_a_busy_server_is_tried_three_more_times(store, server, status):
    busy = Reply(status=status, headers={"Retry-After": "0"})
    server["/soon"], server["/never"] = in_turn(busy, busy, busy, BIRDS), busy
    assert store.value(f'from "{server.url}/soon"') == BIRDS
    assert str(status) in store.refuse(f'from "{server.url}/never"')
    assert server.targets == ["/soon"] * 4 + ["/never"] * 4


@pytest.mark.parametrize("delay", ["31", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_is_not_waited_for(store, server, delay):
    server["/birds"] = Reply(status=429, headers={"Retry-After": delay})
    assert "429" in store.refuse(f'from "{server.url}/birds"')
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply({"error": "no such marsh"}, 404), "404 Not Found.*no such marsh"),
        (Reply(status=500), "500"),
        (Reply(BIRDS, then="hang up"), "cut off"),
        (Reply(BIRDS, chunked=True, then="hang up"), "cut off"),
        (Reply(b'[{"id": 1},'), "cut off"),
        (Reply(b"<!DOCTYPE html><html>Sign in</html>"), "HTML"),
        (Reply(BIRDS, headers={"Content-Length": 5 << 30}, then="stall"), "4 GiB"),
    ],
)
def test_a_failure_is_plain_and_changes_nothing(store, server, reply, cause):
    server["/birds"] = reply
    store.write("birds.json", BIRDS[:1])
    error = store.refuse(f'birds upsert from "{server.url}/birds"')
    assert all(part in error for part in cause.split(".*"))
    assert len(server.requests) == 1


def test_a_refused_connection(store):
    error = store.refuse(f'from "{refusing_url()}/birds"')
    assert "cannot be reached" in error and "no cached copy" in error


def test_a_stall_times_out(store, server):
    server["/birds"] = Reply(BIRDS, then="stall")
    assert "timed out" in store.refuse(f'from "{server.url}/birds"', "--timeout", "0.2")


@pytest.mark.parametrize("reply", [Reply(BIRDS, then="stall"), Reply(status=503, headers={"Retry-After": "30"})])
def test_ctrl_c_stops_a_transfer_or_a_wait(store, server, reply):
    server["/birds"] = reply
    with store.start("-e", f'download "{server.url}/birds" to "birds.json"') as process:
        server.await_requests(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
    assert store.snapshot() == {}


def test_a_certificate_is_refused_until_it_is_trusted(store, serve):
    certificate = make_certificate(store.root)
    server = serve(certificate)
    server["/birds"] = BIRDS
    error = store.refuse(f'from "{server.url}/birds"')
    assert "certificate" in error and "SSL_CERT_FILE" in error
    assert server.requests == []
    store.env["SSL_CERT_FILE"] = str(certificate)
    assert store.value(f'from "{server.url}/birds"') == BIRDS


def test_a_trusted_certificate_must_name_the_host(store, serve):
    certificate = make_certificate(store.root, "DNS:other.invalid")
    store.env["SSL_CERT_FILE"] = str(certificate)
    assert "certificate" in store.refuse(f'from "{serve(certificate).url}/birds"')


def test_proxy_variables(store, serve):
    origin, proxy = serve(), serve()
    origin["/birds"], proxy["/birds"] = ["direct"], ["by proxy"]
    store.env["http_proxy"] = proxy.url
    assert store.value(f'from "{origin.url}/birds"') == ["by proxy"]
    assert proxy.targets == [f"{origin.url}/birds"]
    store.env["no_proxy"] = "127.0.0.1"
    assert store.value(f'from "{origin.url}/birds"') == ["direct"]


def test_download_saves_the_bytes_and_needs_overwrite(store, server):
    picture = bytes(range(256)) * 9
    server["/wren"] = in_turn(Reply(picture, gzipped=True), Reply(b"newer", then="hang up"), Reply(b"newer"))
    statement = f'download "{server.url}/wren" to "wren" + ".png"'
    store.do(statement)
    assert store.snapshot() == {"wren.png": picture}
    assert "overwrite" in store.refuse(statement)
    assert "cut off" in store.refuse(statement + " overwrite")
    store.do(statement + " overwrite")
    assert store.snapshot() == {"wren.png": b"newer"}


def test_download_obeys_read_only_and_dry_run(store, server):
    statement = f'download "{server.url}/wren" to "wren.png"'
    assert "--read-only" in store.refuse(statement, "--read-only")
    store.do(statement, "--dry-run")
    assert store.snapshot() == {}


def test_a_body_larger_than_any_buffer(store, server):
    server["/many"] = Reply(json.dumps([{"id": n, "pad": "x" * 2000} for n in range(10_000)]).encode(), chunked=True)
    assert store.value(f'from "{server.url}/many" sum id') == sum(range(10_000))


def test_many_other_urls_do_not_push_out_a_loaded_one(store, server):
    server["/birds"], server["/rings"] = BIRDS, Reply([1], headers={"Cache-Control": "no-store"})
    store.write("ids.json", list(range(600)))
    store.do(rf'load "{server.url}/birds"; birds count; ids sum (from "{server.url}/rings/\(this)" count); birds count')
    assert server.targets.count("/birds") == 1


def test_an_empty_reply_is_no_empty_list(store, server):
    server["/broken"], server["/none"] = Reply(b""), Reply(status=204)
    store.write("t.json", [1])
    assert "is empty" in store.refuse(f't replace from "{server.url}/broken"')
    assert store.value(f'from "{server.url}/none" count') == 0

"""`watch`, on files and URLs, as lines of events and as a live table."""

import signal

import pytest
from servers import Reply, serve_fixture, server_fixture, tagged  # noqa: F401
from terminal import CTRL_C, ENTER, prompt_fixture, terminal_fixture  # noqa: F401
from watching import watch_fixture  # noqa: F401

WREN, ROOK, TIT = {"id": 1, "name": "wren"}, {"id": 2, "name": "rook"}, {"id": 3, "name": "tit"}


def replace(store, name, content):
    store.write("next.tmp", content).replace(store.folder / name)


def test_changes_are_matched_by_key(store, watch):
    store.write("birds.json", [WREN, ROOK])
    watcher = watch("-e", "watch birds")
    assert watcher.events(2) == [("added", WREN), ("added", ROOK)]
    replace(store, "birds.json", [TIT, WREN | {"name": "jenny"}])
    assert watcher.events(3) == [("added", TIT), ("changed", WREN | {"name": "jenny"}), ("removed", ROOK)]
    store.do("birds where id == 3 delete")
    assert watcher.events(1) == [("removed", TIT)]
    watcher.process.send_signal(signal.SIGINT)
    assert watcher.process.wait(20) == 130


def test_a_declared_key_counts(store, watch):
    store.write("rings.json", [{"code": "A", "seen": 1}])
    watcher = watch("-e", "key rings.code; watch rings")
    watcher.events(1)
    store.do("rings update seen += 1")
    assert watcher.events(1) == [("changed", {"code": "A", "seen": 2})]


def test_a_single_value_changes(store, watch):
    store.write("birds.json", [WREN])
    watcher = watch("-e", "watch birds count")
    assert watcher.events(1) == [("added", 1)]
    replace(store, "birds.json", [WREN, ROOK])
    assert watcher.events(1) == [("changed", 2)]


def test_it_outlasts_a_half_written_file(store, watch):
    store.write("birds.json", [WREN])
    watcher = watch("-e", "watch birds")
    watcher.events(1)
    store.write("birds.json", '[{"id": 1, "na')
    assert "cut off" in watcher.warning()
    store.write("birds.json", [WREN, ROOK])
    assert watcher.events(1) == [("added", ROOK)]


def test_it_outlasts_a_missing_file(store, watch):
    path = store.write("birds.json", [WREN])
    watcher = watch("-e", "watch birds")
    watcher.events(1)
    path.unlink()
    watcher.warning()
    replace(store, "birds.json", [WREN, ROOK])
    assert watcher.events(1) == [("added", ROOK)]


def test_it_sees_collections_reached_through_references(store, watch):
    store.write("birds.json", [WREN])
    store.write("sightings.json", [{"id": 7, "birdId": 1}])
    watcher = watch("-e", "watch sightings select id, birdId->name")
    assert watcher.events(1) == [("added", {"id": 7, "name": "wren"})]
    store.do('birds update name = "jenny"')
    assert watcher.events(1) == [("changed", {"id": 7, "name": "jenny"})]


def test_it_polls_a_url_and_outlasts_an_error(server, watch):
    server["/birds"] = tagged([WREN])
    watcher = watch("-e", f'watch every 0.05 from "{server.url}/birds"')
    assert watcher.events(1) == [("added", WREN)]
    server.await_requests(2)
    assert "If-None-Match" in server.requests[1].headers
    server["/birds"] = Reply(status=500)
    assert "500" in watcher.warning()
    server["/birds"] = tagged([WREN, ROOK])
    assert watcher.events(1) == [("added", ROOK)]


def test_a_busy_file_does_not_stop_the_polling(store, server, watch):
    server["/birds"] = [WREN]
    store.write("sightings.json", [{"id": 7, "birdId": 1, "n": 0}])
    watcher = watch("-e", f'load "{server.url}/birds"; watch every 0.5 sightings select id, n, birdId->name')
    watcher.events(1)
    server["/birds"] = [WREN | {"name": "jenny"}]
    # Each round lasts until the watcher has read the file again, so together they span many intervals.
    for number in range(1, 100):
        replace(store, "sightings.json", [{"id": 7, "birdId": 1, "n": number}])
        if watcher.events(1)[0][1]["name"] == "jenny":
            return
    pytest.fail("the URL was not fetched again")


@pytest.mark.parametrize(
    ("statement", "status"),
    [("watch nothing", 1), ("watch every 0 birds", 1), ("begin; watch birds", 1), ("watch birds first delete", 2)],
)
def test_what_cannot_be_watched(store, statement, status):
    store.write("birds.json", [WREN])
    store.refuse(statement, status=status)


def test_a_terminal_gets_a_live_table(store, prompt):
    prompt.type("watch authors" + ENTER)
    assert "Imre Vale" in prompt.expect("3 rows")
    store.do('authors insert {name: "Lio Brandt"}')
    assert "Lio Brandt" in prompt.expect("4 rows")
    prompt.type(CTRL_C)
    prompt.ready()
    assert prompt.enter("authors count") == "4"


def test_a_name_may_come_to_mean_another_file(store, watch):
    store.write("db.json", {"birds": [WREN]})
    watcher = watch("-e", "watch birds")
    watcher.events(1)
    (store.folder / "birds.json").symlink_to(store.write("far/a.json", [WREN, ROOK]))
    assert watcher.events(1) == [("added", ROOK)]
    (store.folder / "link").symlink_to(store.write("far/b.json", [ROOK]))
    (store.folder / "link").replace(store.folder / "birds.json")
    assert watcher.events(1) == [("removed", WREN)]

"""The scripts in examples/ that talk to a server."""

import shutil

import pytest
from harness import PROJECT
from servers import Reply, link_pages, refusing_url, serve_fixture, server_fixture  # noqa: F401
from watching import watch_fixture  # noqa: F401

EXAMPLES = PROJECT / "examples"
TRACKS = [{"id": number, "title": f"Etude {number}"} for number in range(1, 13)]


def arguments(script, url):
    return ["--arg", "server", url, EXAMPLES / script]


def test_mirror_tracks_copies_every_page_and_then_watches(store, server, watch):
    server["/track"] = link_pages(TRACKS)
    watcher = watch(*arguments("mirror-tracks.dsh", server.url))
    assert watcher.events(12) == [("added", track) for track in TRACKS]
    assert store.load("track.json") == TRACKS
    server["/track"] = TRACKS[1:]
    assert watcher.events(1) == [("removed", TRACKS[0])]


def test_mirror_tracks_keeps_local_fields_and_drops_what_is_gone(store, server, watch):
    store.write("track.json", [{"id": 1, "title": "Old", "rating": 5}, {"id": 99, "title": "Gone"}])
    server["/track"] = TRACKS[:2]
    watch(*arguments("mirror-tracks.dsh", server.url)).events(2)
    assert store.load("track.json") == [TRACKS[0] | {"rating": 5}, TRACKS[1]]


@pytest.fixture
def garden(store):
    shutil.copytree(EXAMPLES / "bundled", store.folder / "bundled")
    return store


def test_seed_from_url_asks_the_server_once(garden, server):
    server["/plants"] = [{"id": 1, "name": "kale"}]
    for _ in range(2):
        assert garden.run(*arguments("seed-from-url.dsh", server.url))[0] == "plants: 1\n"
    assert garden.load("plants.json") == [{"id": 1, "name": "kale"}]
    assert len(server.requests) == 1


@pytest.mark.parametrize("options", [[], ["--offline"]])
def test_seed_from_url_falls_back(garden, options):
    garden.run(*options, *arguments("seed-from-url.dsh", refusing_url()))
    assert garden.load("plants.json") == garden.load("bundled/plants.json")


def test_photo_of_the_day_downloads_the_image(store, serve):
    api, images = serve(), serve()
    api["/photo"] = {"date": "2025-03-09", "title": "Comet", "media_type": "image", "url": f"{images.url}/comet.jpg"}
    images["/comet.jpg"] = Reply(b"\xff\xd8\x00comet")
    store.env["PHOTO_API_KEY"] = "opensesame"
    assert store.run(*arguments("photo-of-the-day.dsh", api.url))[0] == "Comet: photo-2025-03-09.jpg\n"
    assert store.snapshot() == {"photo-2025-03-09.jpg": b"\xff\xd8\x00comet"}
    assert api.requests[0].query == {"api_key": "opensesame"}
    assert "opensesame" not in images.requests[0]


def test_photo_of_the_day_skips_a_video(store, server):
    server["/photo"] = {"date": "2025-03-10", "title": "Eclipse", "media_type": "video", "url": f"{server.url}/film"}
    store.env["PHOTO_API_KEY"] = "opensesame"
    assert store.run(*arguments("photo-of-the-day.dsh", server.url))[0] == "Eclipse is not an image\n"
    assert store.snapshot() == {}


def test_photo_of_the_day_needs_a_key(store, server):
    assert "set PHOTO_API_KEY" in store.run(*arguments("photo-of-the-day.dsh", server.url), status=1)[1]
    assert server.requests == []

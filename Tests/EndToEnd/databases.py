"""Fixtures for an empty database of each kind, and a relay that counts or cuts what a server sends."""

import itertools
import os
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager, suppress

import database_servers
import pytest

KINDS = ["sqlite", "postgres", "mongo"]
numbers = itertools.count()


def require_mongo():
    if database_servers.mongo_tool("mongod"):
        return
    reason = "there is no mongod on the path, and no micromamba to install one"
    pytest.fail(reason) if os.environ.get("CI") == "true" else pytest.skip(reason)


@pytest.fixture(scope="session")
def postgres_server():
    with database_servers.postgres("fsync=off") as server:
        yield server


@pytest.fixture(scope="session")
def mongo_server():
    require_mongo()
    with database_servers.replica_set() as server:
        yield server


class SQLite:
    kind = "sqlite"

    def __init__(self, folder):
        self.url = str(folder / f"db{next(numbers)}.sqlite")
        self.sql("VACUUM")

    def sql(self, text):
        """The lines of the output, as psql would print them."""
        with closing(sqlite3.connect(self.url, isolation_level=None)) as connection:
            if not text.lower().startswith("select"):
                return connection.executescript(text).fetchall()
            return ["|".join("" if cell is None else str(cell) for cell in row) for row in connection.execute(text)]


class Postgres:
    kind = "postgres"

    def __init__(self, server):
        self.server, self.name = server, f"db{next(numbers)}"
        server.sql(f"CREATE DATABASE {self.name}")
        self.url = server.url(self.name)

    def sql(self, text):
        return self.server.sql(text, self.name)


class Mongo:
    kind = "mongo"

    def __init__(self, server):
        self.server, self.name = server, f"db{next(numbers)}"
        self.url, self.db = server.url(self.name), server.client[self.name]


def empty_database(kind, request):
    if kind == "sqlite":
        return SQLite(request.getfixturevalue("tmp_path_factory").mktemp("sqlite"))
    return {"postgres": Postgres, "mongo": Mongo}[kind](request.getfixturevalue(f"{kind}_server"))


def fixture_of(*kinds):
    @pytest.fixture(params=kinds)
    def make(request):
        return empty_database(request.param, request)

    return make


database, sql_database, served_database = fixture_of(*KINDS), fixture_of(*KINDS[:2]), fixture_of(*KINDS[1:])
sqlite, postgres, mongo = (fixture_of(kind) for kind in KINDS)


class Relay:
    """Forwards to a port. It hangs up once the server has sent `cut_after` bytes, or the client has sent `cut_at`."""

    def __init__(self, target, listener):
        self.target, self.listener, self.port = target, listener, listener.getsockname()[1]
        self.received, self.requests, self.cut_after, self.cut_at = 0, 0, None, None
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))
                for ends in ((near, far, False), (far, near, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink, is_reply):
        with suppress(OSError):
            while data := source.recv(65536):
                if is_reply:
                    self.received += len(data)
                    if self.cut_after and self.received > self.cut_after:
                        break
                else:
                    self.requests += 1
                    if self.cut_at and self.cut_at in data:
                        break
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@contextmanager
def relayed(database):
    """Gives the relay, with the `url` that goes through it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Relay(database.server.port, listener)
        relay.url = database.server.url(database.name, port=relay.port)
        yield relay

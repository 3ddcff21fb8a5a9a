"""Starts `docshell --serve` and talks to it. Import the `serve` fixture."""

import http.client
import json
import re
from dataclasses import dataclass

import pytest


@dataclass
class Answer:
    status: int
    body: object
    headers: http.client.HTTPMessage


class Served:
    def __init__(self, store, *arguments, place="0", **options):
        self.process = store.start("--serve", place, *arguments, **options)
        first = self.process.stderr.readline().decode()
        found = re.fullmatch(r"serving http://[\d.]+:(\d+)\n", first)
        assert found, first
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)

    def send(self, method, target, body=None, **headers):
        """A body that is not bytes goes as JSON. In a header's name, `_` stands for `-`."""
        connection = self.connect()
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            connection.request(method, target, data, {name.replace("_", "-"): text for name, text in headers.items()})
            reply = connection.getresponse()
            content = reply.read()
        finally:
            connection.close()
        is_json = content and "json" in reply.headers.get("Content-Type", "")
        return Answer(reply.status, json.loads(content) if is_json else content, reply.headers)

    def get(self, target):
        answer = self.send("GET", target)
        assert answer.status == 200, answer.body
        return answer.body

    def ids(self, target):
        return [document["id"] for document in self.get(target)]

    def refusal(self, status, method, target, body=None, **headers):
        """The message."""
        answer = self.send(method, target, body, **headers)
        assert answer.status == status, answer.body
        return answer.body["message"]


@pytest.fixture(name="serve")
def serve_fixture(store):
    """A function that starts a server in the test's store, until the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(Served(store, *arguments, **options))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.communicate()

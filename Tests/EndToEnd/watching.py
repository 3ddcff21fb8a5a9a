"""Reads the events of a running `watch`. Import the `watch` fixture to start one."""

import json
import select

import pytest

PATIENCE = 15


class Watcher:
    def __init__(self, store, *arguments):
        self.process = store.start(*arguments, bufsize=0)

    @staticmethod
    def line(stream):
        assert select.select([stream], [], [], PATIENCE)[0], "nothing was printed"
        line = stream.readline().decode()
        assert line, "the watcher has ended"
        return line

    def events(self, count):
        """The next events, each as its kind and its document."""
        events = [json.loads(self.line(self.process.stdout)) for _ in range(count)]
        return [(event["event"], event["document"]) for event in events]

    def warning(self):
        while "warning" not in (line := self.line(self.process.stderr)):
            pass
        return line


@pytest.fixture(name="watch")
def watch_fixture(store):
    """A function that starts docshell with the given arguments, until the test ends."""
    started = []

    def start(*arguments):
        started.append(Watcher(store, *arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.communicate()

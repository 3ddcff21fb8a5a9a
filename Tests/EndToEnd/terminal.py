"""Drives the real binary through a pseudo-terminal. Import the `prompt` fixture to open one."""

import fcntl
import os
import pty
import re
import select
import struct
import termios
import time

import pyte
import pytest

PATIENCE = 15
# What is painted comes as one synchronized update, and is no part of the transcript.
ESCAPES = re.compile(r"(?s)\x1b\[\?2026h.*?(?:\x1b\[\?2026l|\Z)|\x1b\[[0-9;?]*[@-~]|\x1b[=>]|[\r\a]")

CTRL_A, CTRL_C, CTRL_D, CTRL_R, CTRL_W = "\x01", "\x03", "\x04", "\x12", "\x17"
DOWN, RIGHT, PAGE_UP, PAGE_DOWN, ESCAPE, BACKSPACE = "\x1b[B", "\x1b[C", "\x1b[5~", "\x1b[6~", "\x1b", "\x7f"
UP, LEFT, HOME, END, DELETE = "\x1b[A", "\x1b[D", "\x1b[H", "\x1b[F", "\x1b[3~"
WORD_LEFT = "\x1b[1;5D"
ENTER, TAB = "\r", "\t"


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def plain(text):
    return ESCAPES.sub("", text)


class Terminal:
    """A docshell in a session of its own, with a new pseudo-terminal as its controlling terminal."""

    def __init__(self, store, *arguments, columns=80, rows=50, piped=None):
        self.master, self.slave = pty.openpty()
        self.display = pyte.Screen(columns, rows)
        self.emulator, self.emulated = pyte.ByteStream(self.display), 0
        self.resize(columns, rows)
        self.first_modes = self.modes
        self.received = b""
        self.position = 0
        self.process = store.start(
            *arguments,
            stdin=self.slave if piped is None else piped,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )

    @property
    def modes(self):
        return termios.tcgetattr(self.slave)

    @property
    def raw(self):
        """All that has been read, with its escape sequences."""
        return self.received.decode(errors="ignore")

    @property
    def screen(self):
        """The lines that a user would see now."""
        self.emulator.feed(self.received[self.emulated :])
        self.emulated = len(self.received)
        return "\n".join(line.rstrip() for line in self.display.display).rstrip()

    def see(self, *patterns, without=None):
        """Waits for a screen that has all the patterns, and returns it."""

        def matches():
            screen = self.screen
            is_whole = self.received.rfind(b"\x1b[?2026h") <= self.received.rfind(b"\x1b[?2026l")
            has_all = all(re.search(f"(?m){pattern}", screen) for pattern in patterns)
            return is_whole and has_all and not (without and re.search(without, screen)) and screen

        try:
            return self.wait_until(matches, repr(patterns))
        except AssertionError:
            pytest.fail(f"no {patterns} without {without!r} on:\n{self.screen}")

    def resize(self, columns, rows=50):
        self.display.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (outcome := condition()):
            assert time.monotonic() < deadline, f"no {what} in:\n{plain(self.raw)[self.position :]}"
            if select.select([self.master], [], [], 0.01)[0]:
                self.received += os.read(self.master, 1 << 16)
        return outcome

    def expect(self, pattern):
        """Waits for a pattern in the text not yet seen, and returns the text before it."""
        search = re.compile(pattern).search
        match = self.wait_until(lambda: search(plain(self.raw), self.position), repr(pattern))
        start, self.position = self.position, match.end()
        return match.string[start : match.start()]

    def ready(self, prompt="doc> "):
        """Waits for a prompt at the start of a line, and returns the text before it."""
        before = self.expect(f"(?m)^{re.escape(prompt)}")
        self.wait_until(lambda: not self.modes[3] & termios.ICANON, "line editing")
        return before

    def enter(self, keys, prompt="doc> "):
        """Types a line, and returns what is shown between its echo and the next prompt."""
        self.type(keys + ENTER)
        self.expect("\n")
        return self.ready(prompt).strip("\n")

    def drop_line(self):
        self.type(CTRL_C)
        self.expect(r"\^C")
        self.ready()

    def status(self):
        self.wait_until(lambda: self.process.poll() is not None, "exit")
        return self.process.returncode

    def leave(self):
        self.type(CTRL_D)
        return self.status()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)


@pytest.fixture(name="terminal")
def terminal_fixture(store):
    """A function that starts docshell on a terminal, in the test's store."""
    store.env |= {"TERM": "xterm", "PAGER": ""}
    opened = []

    def start(*arguments, **size):
        opened.append(Terminal(store, *arguments, **size))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture(name="prompt")
def prompt_fixture(example, terminal):
    """A prompt that waits for a line, in a copy of the example data."""
    shell = terminal()
    shell.ready()
    return shell

"""Drives docshell's prompt through a pseudo-terminal of 80 columns and 24 rows."""

import fcntl
import os
import pty
import re
import select
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measuring import Bench

PATIENCE = 15
PROMPT = "doc>"
#: This also matches a sequence whose end has not arrived yet.
ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*(?:[@-~]|\Z)|\x1b\][^\a\x1b]*|\x1b[()]?.?|[\r\a]")


class NotShown(Exception):
    """The terminal did not show the text that a job was waiting for."""


class Terminal:
    def __init__(self, master: int, process: subprocess.Popen[bytes]) -> None:
        self.master, self.process = master, process
        self.received = b""

    @property
    def text(self) -> str:
        """What has been shown since the last keys, without its escape sequences."""
        return ESCAPES.sub("", self.received.decode(errors="ignore"))

    def read(self, patience: float) -> bool:
        if not select.select([self.master], [], [], patience)[0]:
            return False
        self.received += os.read(self.master, 1 << 16)
        return True

    def pause(self, seconds: float) -> None:
        """Goes on reading, as a terminal would, so that the process never waits to write."""
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self.read(left)

    def wait_for(self, *texts: str) -> None:
        """Any one of the texts will do."""
        deadline = time.perf_counter() + PATIENCE
        while not any(text in self.text for text in texts):
            if time.perf_counter() > deadline or (not self.read(0.1) and self.process.poll() is not None):
                raise NotShown(f"no {texts[0]!r} in {self.text[-300:]!r}")

    def press(self, keys: str, *texts: str) -> float:
        """Gives the seconds from the keys until one of the texts is shown anew."""
        while self.read(0):
            pass
        self.received = b""
        start = time.perf_counter()
        os.write(self.master, keys.encode())
        self.wait_for(*texts)
        return time.perf_counter() - start

    def processor_ticks(self) -> int:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    def peak_megabytes(self) -> int:
        return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) // 1024


@contextmanager
def prompting(bench: Bench) -> Iterator[Terminal]:
    """Gives a new process that waits at its prompt."""
    master, slave = pty.openpty()
    termios.tcsetwinsize(master, (24, 80))
    environment = {name: value for name, value in bench.environment.items() if name not in ("NO_COLOR", "COLUMNS")}
    process = subprocess.Popen(
        [bench.binary],
        cwd=bench.folder,
        env=environment | {"TERM": "xterm-256color", "PAGER": ""},
        stdin=slave,
        stdout=slave,
        stderr=slave,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    try:
        terminal = Terminal(master, process)
        terminal.wait_for(PROMPT)
        # Until the line editor has taken over, it is the system that would echo a key.
        deadline = time.perf_counter() + PATIENCE
        while termios.tcgetattr(slave)[3] & (termios.ICANON | termios.ECHO):
            if time.perf_counter() > deadline:
                raise NotShown("no line editing")
            terminal.pause(0.01)
        yield terminal
    finally:
        process.kill()
        process.wait()
        os.close(master)
        os.close(slave)

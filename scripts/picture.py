"""Draws docs/prompt.svg, the README's picture, from two screens of the real program. `make docs` runs it."""

import fcntl
import html
import itertools
import os
import pty
import select
import shutil
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path
from typing import NamedTuple

import pyte  # type: ignore[import-not-found]

PROJECT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 94, 10
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 18, 14
BACKGROUND = "#1d2026"
COLORS = {"cyan": "#56c2d6", "magenta": "#d58af0", "green": "#98d379", "blue": "#6cb2f5", "808080": "#8b93a1"}
QUERY = 'posts where likes > 10 and title ~ "s" sort likes desc select title, by: authorId->name'


class Style(NamedTuple):
    color: str
    is_bold: bool
    is_reversed: bool


Line = list[tuple[str, Style]]


def screen_after(binary: str, keys: list[str]) -> list[Line]:
    """Types each text in a copy of the example data, and waits until nothing more is shown."""
    with tempfile.TemporaryDirectory() as home:
        store = shutil.copytree(PROJECT / "examples/data", Path(home, "data"))
        master, slave = pty.openpty()
        fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        process = subprocess.Popen(
            [binary, "-q"],
            cwd=store,
            env={"HOME": home, "TERM": "xterm", "LC_ALL": "C.UTF-8"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        screen = pyte.Screen(COLUMNS, ROWS)
        stream = pyte.ByteStream(screen)
        for text in ["", *keys]:
            os.write(master, text.encode())
            while select.select([master], [], [], 1)[0]:
                # The emulator has no faint text, so that becomes grey.
                stream.feed(os.read(master, 1 << 16).replace(b"\x1b[2m", b"\x1b[38;2;128;128;128m"))
        process.kill()
        process.wait()
    used = len("\n".join(screen.display).rstrip().split("\n"))
    cells = [[screen.buffer[row][column] for column in range(screen.columns)] for row in range(used)]
    return [[(c.data, Style(COLORS.get(c.fg, "#dde1e6"), c.bold, c.reverse)) for c in line] for line in cells]


def drawn(line: Line, top: float) -> str:
    parts, column = [], 0
    for style, run in itertools.groupby(line, key=lambda cell: cell[1]):
        text = "".join(cell[0] for cell in run)
        left, width = MARGIN + column * CELL_WIDTH, len(text) * CELL_WIDTH
        column += len(text)
        if style.is_reversed:
            parts.append(f'<rect x="{left:.1f}" y="{top}" width="{width:.1f}" height="18" fill="{style.color}"/>')
        if text := text.rstrip():
            color, weight = BACKGROUND if style.is_reversed else style.color, 700 if style.is_bold else 400
            parts.append(
                f'<text x="{left:.1f}" y="{top + 14}" textLength="{len(text) * CELL_WIDTH:.1f}" fill="{color}" '
                f'font-weight="{weight}">{html.escape(text).replace(" ", "&#160;")}</text>'
            )
    return "".join(parts)


def picture(screens: list[list[Line]]) -> str:
    width, top, parts = round(2 * MARGIN + len(screens[0][0]) * CELL_WIDTH), 0, []
    for lines in screens:
        height = 2 * MARGIN + len(lines) * CELL_HEIGHT
        parts.append(f'<rect y="{top}" width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>')
        parts += [drawn(line, top + MARGIN + row * CELL_HEIGHT) for row, line in enumerate(lines)]
        top += height + 8
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{top - 8}" font-size="14" '
    return head + 'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">\n' + "\n".join(parts) + "\n</svg>\n"


if __name__ == "__main__":
    program = str(Path(sys.argv[1]).resolve())
    shown = [screen_after(program, [QUERY]), screen_after(program, ["posts browse\r", "jjl"])]
    (PROJECT / "docs/prompt.svg").write_text(picture(shown))

"""Times the prompt as a user feels it, on members.json: a key during a preview, and `browse`.

Each try has a process of its own, so that none finds what an earlier one has worked out.
"""

import os
import re
import statistics
from pathlib import Path

from measuring import Bench, heading, row
from pseudo_terminal import PROMPT, NotShown, prompting
from targets import digest_of_bytes, verdict

#: This sorts about fifty rows for each member. A plain sort would be over before the key is sent.
SLOW_QUERY = "members unnest friends unnest genres sort friends.name, genres, email"
#: Neither the query nor the data has this letter, so only its echo can show it.
KEY = "Q"


def times_row(name: str, times: list[float], *cells: str) -> None:
    row(name, f"{statistics.median(times) * 1000:,.1f} ms", f"{max(times) * 1000:,.1f} ms", *cells)


def typing(bench: Bench) -> None:
    """Only a try in which the process was at work when the key was sent counts towards the target."""
    times, busy = [], []
    for _ in range(max(bench.runs * 4, 10)):
        with prompting(bench) as terminal:
            terminal.press(SLOW_QUERY, SLOW_QUERY.split()[-1])
            terminal.pause(0.35)
            ticks = terminal.processor_ticks()
            terminal.pause(0.05)
            is_busy = terminal.processor_ticks() > ticks
            times.append(terminal.press(KEY, KEY))
            if is_busy:
                busy.append(times[-1])
    target = verdict("at worst 30 ms", max(busy) <= 0.03) if busy else "not tested, as no preview was running"
    times_row(f"echo of a key, during a preview in {len(busy)} of {len(times)} tries", busy or times, "", target)


def ends(path: Path) -> tuple[list[str], list[str]]:
    """Gives texts of the first and the last member that fit a narrow column: the start of the id, and of the name."""
    with open(path, "rb") as file:
        head = file.read(8192)
        file.seek(-8192, os.SEEK_END)
        tail = file.read()
    member = re.compile(r'^ {8}"id": "(.{8}).*\n {8}"name": "([^"]{1,12})', re.MULTILINE)
    first, last = (member.findall(part.decode(errors="ignore")) for part in (head, tail))
    return list(first[0]), list(last[-1])


def browsing(bench: Bench) -> None:
    first, last = ends(bench.folder / "members.json")
    openings, jumps, peaks = [], [], []
    for _ in range(bench.runs):
        with prompting(bench) as terminal:
            # Enter follows at once, before a preview could show the first member.
            terminal.press("members browse", "browse")
            openings.append(terminal.press("\r", *first))
            terminal.pause(0.05)
            jumps.append(terminal.press("G", *last))
            peaks.append(terminal.peak_megabytes())
            terminal.press("q", PROMPT)
    times_row("`browse`, until the first member", openings, "", verdict("200 ms", statistics.median(openings) <= 0.2))
    times_row("`G`, until the last member", jumps, f"{max(peaks):,} MB", verdict("under 64 MB", max(peaks) < 64))


def prompt(bench: Bench) -> None:
    # Reading the file brings it into the page cache.
    digest_of_bytes(bench.folder / "members.json")
    heading("At the prompt", "Median", "Worst", "Peak memory", "Target")
    for job in (typing, browsing):
        try:
            job(bench)
        except NotShown as error:
            bench.disagreements.append(f"{job.__name__}: {error}")

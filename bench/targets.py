"""Measures the jobs that have a target, and says whether it is met. Only a wrong answer fails the benchmark."""

import hashlib
import resource
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measuring import Bench, Measure, digest_of_values, heading, row

#: A job is run at two sizes, the second this many times the first.
GROWTH = 4
#: Time that grows by no more than this is in proportion, but for the noise.
MOST_GROWTH = 5


@dataclass
class Cost(Measure):
    processor: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms ({self.processor * 1000:,.0f} ms), {self.megabytes:,} MB"


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def digest_of_bytes(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def faster(ours: Cost, theirs: Cost | None, times: int) -> list[str]:
    return [verdict(f"{times} times as fast", theirs.seconds >= times * ours.seconds)] if theirs else []


def within(ours: Cost, megabytes: int) -> list[str]:
    return [verdict(f"under {megabytes} MB", ours.megabytes < megabytes)]


def ratio(above: Cost, below: Cost) -> str:
    return f"{above.seconds / below.seconds:.1f} ({above.processor / below.processor:.1f})"


def peer_heading(peer: str) -> None:
    heading("Job, with processor time in brackets", "docshell", peer, f"{peer} ÷ docshell", "Targets")


def growth_heading() -> None:
    heading("Job, with processor time in brackets", "N", "Time", f"{GROWTH} × N", "Time", "Growth", "Target")


def growth_row(name: str, count: int, measure: Callable[[int], Cost]) -> None:
    small, large = measure(count), measure(count * GROWTH)
    target = verdict(f"at most {MOST_GROWTH}", large.seconds <= MOST_GROWTH * small.seconds)
    row(name, f"{count:,}", small, f"{count * GROWTH:,}", large, ratio(large, small), target)


class TargetBench(Bench):
    """Works in a group's own folder, so that the other jobs do not see its files as collections."""

    def __init__(self, parent: Bench, name: str, peers: list[str], members: int) -> None:
        (parent.folder / name).mkdir(parents=True, exist_ok=True)
        super().__init__(parent.folder / name, parent.binary, peers, parent.runs)
        self.disagreements, self.members = parent.disagreements, members

    def cached(self, name: str, write: Callable[[Path], None]) -> str:
        """Makes a file unless it is there, reads it into the page cache, and gives its size for a job's name."""
        path = self.folder / name
        if not path.exists():
            write(self.folder / "part")
            (self.folder / "part").rename(path)
        digest_of_bytes(path)
        return f"{path.stat().st_size / 1e6:,.0f} MB"

    def cost(
        self, command: list[str], prepare: Callable[[], object] | None = None, answer: Callable[[], str] | None = None
    ) -> Cost:
        """Calls `prepare` before each run, off the clock. Without `answer`, the answer is the values printed."""
        runs: list[tuple[float, int, float]] = []
        while len(runs) < self.runs or sum(run[0] for run in runs) < 0.5:
            if prepare:
                prepare()
            before = processor_seconds()
            runs.append((*self.run_for_peak(command), processor_seconds() - before))
        times, peaks, processor = zip(*runs, strict=True)
        result = answer() if answer else digest_of_values(self.folder / "output")
        return Cost(statistics.median(times), max(peaks), result, statistics.median(processor))

    def expect(self, what: str, is_right: bool) -> None:
        if not is_right:
            self.disagreements.append(what)

    def report(self, name: str, ours: Cost, theirs: Cost | None, targets: list[str]) -> None:
        self.expect(name, theirs is None or theirs.answer == ours.answer)
        row(name, ours, theirs or "", ratio(theirs, ours) if theirs else "", "; ".join(targets))

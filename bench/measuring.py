"""Runs and times commands in the benchmark's folder, and prints rows of Markdown tables."""

import hashlib
import json
import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Measure:
    seconds: float
    megabytes: int
    answer: str

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.{1 if self.seconds < 0.01 else 0}f} ms, {self.megabytes:,} MB"


def digest_of_values(path: Path, counts_order: bool = True) -> str:
    """Of each line's values without their names, and of numbers to ten digits, as the peers add in binary."""
    rows = []
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            value = json.loads(line, parse_int=float, parse_float=lambda text: float(f"{float(text):.10g}"))
            if isinstance(value, dict) and len(value) == 1:
                (value,) = value.values()
            rows.append(json.dumps(list(value.values()) if isinstance(value, dict) else [value]))
    return hashlib.sha256("".join(rows if counts_order else sorted(rows)).encode()).hexdigest()


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


class Bench:
    def __init__(self, folder: Path, binary: str, peers: list[str], runs: int) -> None:
        self.folder, self.binary, self.peers, self.runs = folder, binary, peers, runs
        self.environment = os.environ | {name: str(folder / "own") for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME")}
        self.disagreements: list[str] = []
        shutil.rmtree(folder / "own", ignore_errors=True)

    def docshell(self, statements: str) -> list[str]:
        return [self.binary, "-q", "-o", "jsonl", "-e", statements]

    def run(self, command: list[str]) -> float:
        with open(self.folder / "output", "wb") as output:
            start = time.perf_counter()
            subprocess.run(command, cwd=self.folder, env=self.environment, stdout=output, check=True)
            return time.perf_counter() - start

    def run_for_peak(self, command: list[str]) -> tuple[float, int]:
        seconds = self.run(["time", "--format=%M", "--output=peak", *command])
        return seconds, int((self.folder / "peak").read_text()) // 1024

    def measure(self, command: list[str], edited: str | None = None, counts_order: bool = True) -> Measure:
        _, peak = self.run_for_peak(command)
        answer = digest_of_values(self.folder / "output", counts_order)
        if edited:
            with open(self.folder / edited, "rb") as file:
                answer = hashlib.file_digest(file, "sha256").hexdigest()
        times = [self.run(command) for _ in range(self.runs)]
        while sum(times) < 1:
            times.append(self.run(command))
        return Measure(statistics.median(times), peak, answer)

"""Makes the benchmark's files: a lending library's members, and their loans."""

import csv
import gzip
import json
import random
import shutil
import textwrap
import uuid
from pathlib import Path

SYLLABLES = "ba be bi bo da de do fa fi ga go ka ke ki la le lo ma mi na no ra re ri sa so ta ti va vo".split()
OFFSETS = ["Z", "-05:00", "+01:00", "+05:30", "+10:00"]


class Maker:
    def __init__(self, count: int) -> None:
        self.random = random.Random(count)
        self.words = ["".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 4))) for _ in range(2000)]
        self.people = [(str(uuid.UUID(int=self.random.getrandbits(128))), self.text(2).title()) for _ in range(count)]

    def text(self, length: int) -> str:
        return " ".join(self.random.choices(self.words, k=length))

    def date(self) -> str:
        pick = self.random.randrange
        day = f"{pick(2010, 2026)}-{pick(1, 13):02}-{pick(1, 29):02}"
        return f"{day}T{pick(24):02}:{pick(60):02}:{pick(60):02}{self.random.choice(OFFSETS)}"

    def member(self, number: int) -> dict[str, object]:
        key, name = self.people[number]
        return {
            "id": key,
            "name": name,
            "email": f"reader{number}@{self.text(1)}.example",
            "age": self.random.randrange(16, 90),
            "isActive": self.random.random() < 0.5,
            "joined": self.date(),
            "city": self.random.choice(["Zürich", "Kraków", "東京", "São Paulo", "Leeds", "Αθήνα"]),
            "about": self.text(self.random.randrange(30, 80)) + "\n",
            "genres": self.text(6).split(),
            "friends": [
                {"id": friend, "name": called}
                for friend, called in self.random.choices(self.people, k=self.random.randrange(1, 16))
            ],
        }

    def loan(self, number: int) -> dict[str, object]:
        return {
            "id": number,
            "memberId": self.random.choice(self.people)[0],
            "branch": self.words[self.random.randrange(30)],
            "fee": self.random.randrange(40_000) / 100,
            "due": self.date(),
            "item": {"kind": self.random.choice(["book", "film", "map"]), "shelf": self.random.randrange(700)},
        }

    def reading(self, number: int) -> dict[str, object]:
        """A wide row: what each of a branch's 60 meters showed at one time."""
        meters = {f"m{meter}": self.random.randrange(100_000) / 100 for meter in range(60)}
        return {"id": number, "branch": self.words[self.random.randrange(30)], "at": self.date(), **meters}


def make(folder: Path, count: int) -> None:
    """Writes members.json (indented), few.json (its first hundred), shelves.jsonl and loans.jsonl (ten a member).

    sheet.csv and packed.jsonl.gz have the loans again. readings.jsonl has two wide rows for each member.
    """
    maker = Maker(count)
    folder.mkdir(parents=True, exist_ok=True)
    for name, size in (("members.json", count), ("few.json", min(count, 100))):
        with open(folder / name, "w", encoding="utf-8") as file:
            for number in range(size):
                document = json.dumps(maker.member(number), indent=4, ensure_ascii=False)
                file.write((",\n" if number else "[\n") + textwrap.indent(document, "    "))
            file.write("\n]\n")
    shelves = ({"shelf": number, "room": maker.words[number % 40]} for number in range(700))
    (folder / "shelves.jsonl").write_text("".join(json.dumps(shelf) + "\n" for shelf in shelves))
    with open(folder / "loans.part", "w", encoding="utf-8") as file:
        file.writelines(json.dumps(maker.loan(number), separators=(",", ":")) + "\n" for number in range(count * 10))
    with open(folder / "loans.part", "rb") as plain, gzip.open(folder / "packed.jsonl.gz", "wb", 6) as packed:
        shutil.copyfileobj(plain, packed)
    with open(folder / "loans.part", encoding="utf-8") as lines, open(folder / "sheet.csv", "w", newline="") as sheet:
        writer = csv.writer(sheet, lineterminator="\n")
        writer.writerow(["id", "memberId", "branch", "fee", "due", "kind", "shelf"])
        writer.writerows([*list(loan.values())[:-1], *loan["item"].values()] for loan in map(json.loads, lines))
    with open(folder / "readings.jsonl", "w", encoding="utf-8") as file:
        file.writelines(json.dumps(maker.reading(number), separators=(",", ":")) + "\n" for number in range(count * 2))
    (folder / "loans.part").rename(folder / "loans.jsonl")

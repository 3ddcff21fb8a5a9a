"""Writes the Swift of the README and of the library's manual as targets, which are built with the Swift tests."""

import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
PAGES = {"Readme": "README.md", "MyApp": "docs/library.md"}


def code_of(page: str) -> dict[str, str]:
    """Its Swift, by what that is for."""
    parts = {"dependency": "", "test": "", "program": ""}
    for block in re.findall(r"^```swift\n(.*?)^```$", (PROJECT / page).read_text(), re.M | re.S):
        parts["dependency" if block.startswith(".package") else "test" if "@Test" in block else "program"] += block
    return parts


def write_samples() -> None:
    files = {f"{name}/main.swift": code_of(page)["program"] for name, page in PAGES.items()}
    files["AppTests/ManualTests.swift"] = code_of(PAGES["MyApp"])["test"]
    for name, text in files.items():
        path = PROJECT / ".build/samples" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that is written again is compiled again.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    write_samples()

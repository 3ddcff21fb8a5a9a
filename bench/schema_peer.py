"""Validates the start of a file of JSON Lines with Python's jsonschema: schema_peer.py SCHEMA FILE LINES.

It prints the line and the keyword of each fault. The seconds on the clock and of the processor, without Python's start
and the import, go to the file `seconds`.
"""

import importlib
import itertools
import json
import sys
import time
from pathlib import Path


def main(schema: str, file: str, count: str) -> None:
    validator = importlib.import_module("jsonschema").Draft202012Validator(json.loads(Path(schema).read_text()))
    start, processor = time.perf_counter(), time.process_time()
    with open(file, encoding="utf-8") as lines:
        for number, line in enumerate(itertools.islice(lines, int(count)), 1):
            for error in validator.iter_errors(json.loads(line)):
                print(json.dumps({"line": number, "keyword": error.validator}))
    Path("seconds").write_text(f"{time.perf_counter() - start} {time.process_time() - processor}")


if __name__ == "__main__":
    main(*sys.argv[1:])

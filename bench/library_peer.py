"""Runs one query with a peer that is a Python library: library_peer.py chdb|polars SQL.

The result goes to the file `result`, and the seconds, without Python's start and the import, to standard output.
"""

import importlib
import sys
import time
from pathlib import Path

TABLES = {"loans": "loans.jsonl", "shelves": "shelves.jsonl", "sheet": "sheet.csv", "packed": "packed.jsonl.gz"}


def main(name: str, sql: str) -> None:
    library = importlib.import_module(name)
    tables = {table: file for table, file in TABLES.items() if table in sql}
    Path("result").unlink(missing_ok=True)
    start = time.perf_counter()
    if name == "polars":
        frames = {
            table: library.scan_csv(file) if file.endswith(".csv") else library.scan_ndjson(file)
            for table, file in tables.items()
        }
        library.SQLContext(frames).execute(sql.replace("stddev_samp", "stddev")).sink_ndjson("result")
    else:
        views = ", ".join(f"{table} AS (SELECT * FROM file('{file}'))" for table, file in tables.items())
        library.query(
            f"INSERT INTO FUNCTION file('result', JSONEachRow) WITH {views} "
            + sql.replace("median(", "quantileExactInclusive(0.5)(")
            + " SETTINGS output_format_json_quote_64bit_integers = 0"
        )
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])

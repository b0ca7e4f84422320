"""Time and memory to open a database, as the number of its tables grows.

python benchmarks/opening.py [TABLES ...]
"""

import argparse
import sqlite3
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot

COLUMNS = 20


def build(path: Path, tables: int) -> None:
    """Each table has a comment, and points to the one before it by an undeclared key."""
    rest = ", ".join(f"field_{n} text" for n in range(COLUMNS - 2))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("begin")
        for n in range(1, tables + 1):
            keys = f"id integer primary key, thing{n - 1}_id integer"
            connection.execute(f"create table thing{n} ({keys} /* its owner */, {rest})")


def open_and_list(path: Path) -> int:
    """What the first question waits for: the catalog with its comments and inferred keys."""
    return len(Snapshot(open_engine(path)).catalog.tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=int, nargs="*", default=[100, 1_000, 10_000])
    sizes = parser.parse_args().tables
    print("| Tables | CPU seconds | ms a table | Peak Python MB |\n|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder, "warm-up.db"), 1)
        open_and_list(Path(folder, "warm-up.db"))
        for size in sizes:
            path = Path(folder, f"{size}.db")
            build(path, size)
            started = time.process_time()
            open_and_list(path)
            seconds = time.process_time() - started
            # Tracing is slow, so memory has a run of its own.
            tracemalloc.start()
            open_and_list(path)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"| {size:,} | {seconds:.2f} | {1000 * seconds / size:.2f} | {peak / 1e6:.1f} |")


if __name__ == "__main__":
    main()

"""The store under load, in SQLite and in a PostgreSQL server that this starts.

usage: python benchmarks/teaching.py [ROUNDS]

With 0 rounds of teaching, it only times the reads.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest import mock

from sqlparley.demo import write_shop
from sqlparley.store.hints import HintStore

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up_hints import hint, put
from servers import postgres_server
from teachers import teach_together

HINTS = 10_000


@contextmanager
def new_store(server):
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, SQLPARLEY_HOME=home):
        os.environ.pop("SQLPARLEY_STORE", None)
        if server is None:
            yield Path(home)
            return
        with server.database() as url:
            os.environ["SQLPARLEY_STORE"] = url
            yield Path(home)


def teaching(server, rounds: int) -> None:
    outcomes = []
    for seed in range(rounds):
        with new_store(server) as home:
            outcomes.append(teach_together(write_shop(home / "shop.db"), count=60, seed=seed))
    for name in ("acknowledged", "killed", "lost", "doubled", "seconds"):
        print(f"  {name}: {sum(getattr(outcome, name) for outcome in outcomes):,.0f}")


def milliseconds(action) -> float:
    started = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - started)


def reading(server) -> None:
    with new_store(server):
        writer, reader = HintStore("db", None), HintStore("db", None)
        put(writer, *(hint(f"term {number}") for number in range(HINTS)))

        def after_a_change(number: int) -> float:
            put(writer, hint(f"new {number}"))
            return milliseconds(reader.visible)

        times = {
            "first read": [milliseconds(HintStore("db", None).visible) for _ in range(9)],
            "read after a change": [after_a_change(number) for number in range(51)],
            "read with no change": [milliseconds(reader.visible) for _ in range(201)],
        }
    for name, taken in times.items():
        print(f"  {name}, {HINTS:,} hints: {median(taken):.1f} ms")


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    with postgres_server() as postgres:
        for name, server in (("SQLite", None), ("PostgreSQL", postgres)):
            print(name)
            reading(server)
            teaching(server, rounds)


if __name__ == "__main__":
    main()

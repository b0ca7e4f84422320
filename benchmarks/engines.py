"""What each engine costs on a wide database: python benchmarks/engines.py [TABLES]"""

import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

import duckdb

from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.errors import QueryTimeoutError

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import mysql_server, postgres_server, run_script

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"


def schema(tables: int) -> list[str]:
    columns = ", ".join(f"c{n} varchar(20)" for n in range(18))
    return [
        f"create table t{n} (id int primary key, parent int, {columns}"
        + (f", foreign key (parent) references t{n - 1} (id))" if n % 10 else ")")
        for n in range(tables)
    ]


def milliseconds(action, times: int) -> str:
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        with suppress(QueryTimeoutError):
            action()
        taken.append(time.perf_counter() - started)
    return f"{median(taken) * 1000:,.0f} ms"


def report(name: str, location: str) -> None:
    with closing(open_engine(location)) as engine:
        figures = [
            milliseconds(engine.catalog, 3),
            milliseconds(engine.version, 9),
            milliseconds(lambda: engine.execute("select * from t0", Limits(30, 10)), 9),
            milliseconds(lambda: engine.execute(ENDLESS, Limits(1, 10)), 1),
        ]
    print(f"| {name} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    statements = schema(int(sys.argv[1]) if sys.argv[1:] else 1000)
    print("| Engine | Reading the schema | Checking it for changes | A small query | A 1 s limit |")
    print("|---|---|---|---|---|")
    for name, start in (("PostgreSQL", postgres_server), ("MariaDB", mysql_server)):
        with start() as server, server.database() as url:
            for first in range(0, len(statements), 100):
                run_script(url, ";".join(statements[first : first + 100]))
            report(name, url)
    with tempfile.TemporaryDirectory() as folder:
        with duckdb.connect(path := f"{folder}/wide.duckdb") as connection:
            connection.execute(";".join(["begin", *statements, "commit"]))
        report("DuckDB", path)


if __name__ == "__main__":
    main()

"""Time and peak memory of `sqlparley run` on a big CSV file, the first time and again.

    python benchmarks/files.py [MEGABYTES]

The file and its copy are made in a temporary folder, which needs three times that much room.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BYTES_PER_ROW = 100
QUERY = "select count(*), count(distinct city), round(sum(amount)), max(day) from sales"
# In a process of its own: a child's peak memory starts from its parent's.
WRITE = """
import duckdb, sys
duckdb.execute('set enable_progress_bar = false')
duckdb.execute('''
    copy (
        select i as id, 'Customer ' || hash(i) % 500000 as customer,
            'City ' || hash(i, 1) % 900 as city, lpad((hash(i, 2) % 99999)::text, 5, '0') as zip,
            date '2015-01-01' + (hash(i, 3) % 3650)::int as day,
            (hash(i, 4) % 1000000 / 100)::decimal(9, 2) as amount, hash(i, 5) % 50 as quantity,
            'Paid, ref. ' || md5(i::text) as note
        from range(?) as rows(i)
    ) to ''' + repr(sys.argv[1]), [int(sys.argv[2])])
"""


def measure(label: str, path: Path, rows: int) -> None:
    command = [sys.executable, "-m", "sqlparley", "run", str(path), QUERY, "--json"]
    own = {"SQLPARLEY_CACHE": str(path.parent / "cache"), "SQLPARLEY_HOME": str(path.parent)}
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | own)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or json.load(process.stdout)["rows"][0][0] != rows:
        sys.exit("The query failed, or rows were lost.")
    print(
        f"{label}: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of processor time), "
        f"peak memory {usage.ru_maxrss / 1000:.0f} MB"
    )


def main(megabytes: int) -> None:
    rows = megabytes * 1_000_000 // BYTES_PER_ROW
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sales.csv"
        subprocess.run([sys.executable, "-c", WRITE, str(path), str(rows)], check=True)
        print(f"{path.stat().st_size / 1e6:.0f} MB, {rows:,} rows of 8 columns")
        measure("first", path, rows)
        measure("again", path, rows)
        copies = Path(folder).glob("cache/files/*/*.duckdb")
        print(f"the copy: {sum(copy.stat().st_size for copy in copies) / 1e6:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)

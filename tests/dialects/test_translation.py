"""A translated query gives SQLite's rows, on real engines."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from copies import comparable

from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.sql import guard
from sqlparley.sql.translation import translate

LINES = Path(__file__).with_name("same_rows.sql").read_text().splitlines()
LIMITS = Limits(seconds=30, rows=1000)


@pytest.fixture(scope="module")
def rows(club, club_copy):
    """SQLite's rows, the engine's rows, and the engine's SQL."""
    with closing(open_engine(club)) as sqlite, closing(open_engine(club_copy)) as engine:
        catalog = engine.catalog()

        def run(sql):
            tree = guard.check(sql, "sqlite")
            before = tree.copy()
            native = translate(tree, catalog)
            assert tree == before
            guard.check(native, catalog.dialect)
            print(native)
            found = (sqlite.execute(sql, LIMITS).rows, engine.execute(native, LIMITS).rows)
            arrange = list if tree.args.get("order") else Counter
            return [arrange(comparable(each)) for each in found]

        yield run


@pytest.mark.parametrize("sql", [line for line in LINES if line and not line.startswith("--")])
def test_same_rows(rows, sql):
    expected, found = rows(sql)
    assert found == expected

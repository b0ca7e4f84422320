from dataclasses import dataclass

import pytest

from sqlparley.database.engine import Limits
from sqlparley.database.files import open_files


@dataclass
class Read:
    columns: list
    types: list
    rows: list
    warnings: str

    @property
    def values(self):
        """Of the last column."""
        return [row[-1] for row in self.rows]


@pytest.fixture(scope="session")
def read_path():
    def read(path, table=None, **options):
        engine = open_files(path, options)
        catalog = engine.catalog()
        table = table or path.stem
        columns = catalog.table(table).columns
        rows = engine.execute(f'from "{table}"', Limits(30, 10_000)).rows
        names, types = [c.name for c in columns], [c.type for c in columns]
        return Read(names, types, rows, "\n".join(catalog.warnings))

    return read


@pytest.fixture
def read(tmp_path, read_path):
    def write_and_read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(tmp_path / name, **options)

    return write_and_read

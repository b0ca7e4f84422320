"""Data files, or a folder of them, as a database. DuckDB is imported only once one is opened."""

from collections.abc import Mapping
from pathlib import Path

from sqlparley.database.engine import Engine
from sqlparley.errors import DatabaseError

SUFFIXES = {".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".json", ".xlsx"}


def is_data_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def open_files(path: Path, options: Mapping[str, str]) -> Engine:
    raise DatabaseError(f"{path} cannot be read yet.")

"""Data files, or a folder of them, as a database. DuckDB is imported only once one is opened."""

from collections.abc import Mapping
from pathlib import Path

from sqlparley.database.engine import Engine
from sqlparley.database.files.listing import is_data_file

__all__ = ["is_data_file", "open_files"]


def open_files(path: Path, options: Mapping[str, str]) -> Engine:
    """docs/files.md describes the options."""
    from sqlparley.database.files.engine import FilesEngine

    return FilesEngine(path, options)

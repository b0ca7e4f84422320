"""Which files are read, and what their tables are called."""

from collections import Counter
from pathlib import Path
from unicodedata import normalize

from sqlparley.errors import DatabaseError

TEXT_TABLES = {".csv", ".tsv"}
JSON_RECORDS = {".jsonl", ".ndjson", ".json"}
OTHER_WORKBOOKS = {".xls", ".xlsb", ".ods", ".numbers"}
"""Known only so that their users are told what to do."""
SUFFIXES = {*TEXT_TABLES, *JSON_RECORDS, *OTHER_WORKBOOKS, ".parquet", ".xlsx", ".xlsm"}
ONLY_IF_NAMED = {".txt"}
"""In a folder, such a file is more often a note than a table."""
HIDDEN_OR_LOCK = (".", "~$")


def is_data_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES | ONLY_IF_NAMED


def list_files(path: Path) -> dict[Path, str]:
    """Each file to read, with the name of its table."""
    try:
        files = sorted(filter(_is_wanted, path.iterdir())) if path.is_dir() else [path]
    except OSError as error:
        raise DatabaseError(f"{path} cannot be read: {error.strerror}.") from None
    if not files:
        raise DatabaseError(
            f"{path} holds no CSV, TSV, Parquet, JSON or xlsx file. Subfolders are not read."
        )
    stems = Counter(printable(file.stem).lower() for file in files)
    return {
        file: printable(
            file.stem
            if stems[printable(file.stem).lower()] == 1
            else f"{file.stem}_{file.suffix[1:]}"
        )
        for file in files
    }


def printable(name: str) -> str:
    """As its user would type it: macOS stores accents apart, and a name need not be UTF-8."""
    return normalize("NFC", name.encode(errors="surrogateescape").decode(errors="replace"))


def _is_wanted(file: Path) -> bool:
    is_data = file.suffix.lower() in SUFFIXES and not file.name.startswith(HIDDEN_OR_LOCK)
    return is_data and not file.is_dir()

"""xlsx, through openpyxl, since DuckDB's reader would need a download. Each sheet becomes CSV."""

import csv
import datetime
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell

from sqlparley.database.files.staging import EXACT, Source
from sqlparley.text import clip, counted

ZERO_PADDED = re.compile("00+")
# openpyxl lets out whatever its zip, XML and model layers raise.
DAMAGED = (
    *(BadZipFile, zlib.error, EOFError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


@dataclass
class Sheet:
    title: str
    path: Path
    width: int = 0
    has_hollow_cells: bool = False
    """Stored, but with no value: either only formatted, or a formula that was never worked out."""


def write_sheets(path: Path, source: Source, scratch: Path) -> list[Sheet]:
    """Each wanted sheet that has a value."""
    wanted = (source.options.sheet or "").lower()
    with _opened(path, source, results=True) as book:
        chosen = [sheet for sheet in book.worksheets if wanted in ("", sheet.title.lower())]
        if wanted and not chosen:
            titles = ", ".join(book.sheetnames)
            raise source.error(f"It has no sheet {source.options.sheet}, only: {titles}.")
        sheets = [_write(sheet, scratch / f"sheet{at}.csv") for at, sheet in enumerate(chosen)]
        if doubtful := [sheet.title for sheet in sheets if sheet.has_hollow_cells]:
            with _opened(path, source, results=False) as formulas:
                for title in doubtful:
                    _note_formulas_without_result(book[title], formulas[title], source)
    return [sheet for sheet in sheets if sheet.width]


@contextmanager
def _opened(path: Path, source: Source, *, results: bool) -> Iterator[Any]:
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            book = openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)
            with closing(book):
                yield book
    except DAMAGED as error:
        raise source.error(
            f"It is no xlsx workbook, is damaged or has a password ({clip(str(error), 100)})."
        ) from None


def _rows(worksheet: Any) -> Iterator[tuple[Any, ...]]:
    worksheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    yield from worksheet.iter_rows()


def _write(worksheet: Any, path: Path) -> Sheet:
    sheet = Sheet(worksheet.title, path)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for row in _rows(worksheet):
            cells = list(map(_text, row))
            while cells and not cells[-1]:
                cells.pop()
            sheet.width = max(sheet.width, len(cells))
            sheet.has_hollow_cells = sheet.has_hollow_cells or any(map(_is_hollow, row))
            writer.writerow(cells or [""])  # never a blank line, so that rows keep their numbers
    return sheet


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not (value.is_integer() and abs(value) < 1e18):
        return f"{EXACT}{value!r}"
    if isinstance(value, int | float):
        is_padded = value >= 0 and ZERO_PADDED.fullmatch(cell.number_format)
        return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).strip()


def _is_hollow(cell: Any) -> bool:
    return isinstance(cell, ReadOnlyCell) and cell.value is None and cell.data_type == "n"


def _note_formulas_without_result(results: Any, formulas: Any, source: Source) -> None:
    places = (
        result.coordinate
        for rows in zip(_rows(results), _rows(formulas), strict=True)
        for result, formula in zip(*rows, strict=True)
        if formula.data_type == "f" and _is_hollow(result)
    )
    if first := next(places, None):
        count = 1 + sum(1 for _ in places)
        source.note(
            f"Sheet {results.title} has {counted(count, 'formula')} with no saved result, read as "
            f"NULL, from {first} on. Open the workbook in a spreadsheet program and save it."
        )

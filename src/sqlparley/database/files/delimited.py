"""CSV and TSV, and sheets that were written out as CSV."""

import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import duckdb

from sqlparley.database.files.dialect import SEPARATOR_LINE, Dialect, Record, choose_dialect
from sqlparley.database.files.extra_rows import remove_extra_rows
from sqlparley.database.files.header import Row, find_header
from sqlparley.database.files.staging import (
    CELLS,
    MAX_RECORD_BYTES,
    PADDING,
    Source,
    Staged,
    UnreadableFileError,
    first_line,
    matches,
    pattern_of,
    shown,
    tidied,
)
from sqlparley.text import counted

HEAD_LINES = 200
MOST_LINES = 20_000
"""With the empty ones, of which a formatted sheet can have a million."""
BLANK = '\n\t ,;"'
QUOTED_AFTER_SPACES = ' +"[^"]*" *'
END = "\ufdd2"
"""A last record of our own. A quote that is never closed takes it, and DuckDB says nothing."""


@dataclass(frozen=True)
class Body:
    """The records below the header, as UTF-8 with one kind of line end, as DuckDB needs them."""

    path: Path
    dialect: Dialect
    above: int
    """The lines, or a sheet's rows, that come before it."""
    is_sheet: bool

    def place(self, n: int, *, with_blank_lines: bool = False) -> str:
        if self.is_sheet:
            return f"row {self.above + n}"
        with self.path.open(encoding="utf-8") as text:
            records = (r for r in self.dialect.records(text) if r.cells or with_blank_lines)
            record = next(islice(records, n - 1, None), None)
        return f"line {self.above + record.first_line}" if record else f"record {n}"

    def last_place(self) -> str:
        with self.path.open(encoding="utf-8") as text:
            return f"line {self.above + max(r.first_line for r in self.dialect.records(text))}"


def stage_delimited(
    connection: duckdb.DuckDBPyConnection,
    path: Path,
    source: Source,
    scratch: Path,
    sheet_width: int = 0,
) -> Staged:
    with source.open_text(path) as text:
        lines = _first_lines(text, source)
        dialect = choose_dialect(lines, source.options)
        records = list(dialect.records(lines))
        rows = [
            Row(at if sheet_width else record.first_line, _tidied(record.cells))
            for at, record in enumerate(records, 1)
        ]
        header, skipped = find_header(rows, source, "row" if sheet_width else "line")
        _check_quotes(records[:skipped], lines, source)
        above = records[skipped - 1].last_line if skipped else 0
        body = Body(
            scratch / "body.csv", dialect, skipped if sheet_width else above, sheet_width > 0
        )
        with body.path.open("w", encoding="utf-8", newline="\n") as copy:
            copy.writelines(lines[above:])
            shutil.copyfileobj(text, copy)
            copy.write(f"\n{END}\n")
    widest = max(len(row.cells) for row in rows)
    width = sheet_width or len(header) or widest
    source.check_width(max(width, widest))
    names = {f"c{place}": "".join(header[place : place + 1]) for place in range(width)}
    is_comma_separated = dialect.separator == "," and not sheet_width
    staged = Staged(connection, source, names, cache(body.place), is_comma_separated)
    _load(staged, body, max(width, widest) + 1)
    remove_extra_rows(staged)
    _check_lengths(staged, body)
    return staged


def _first_lines(text: TextIO, source: Source) -> list[str]:
    lines: list[str] = []
    wanted = HEAD_LINES + (source.options.header or 0)
    while wanted and len(lines) < MOST_LINES and (line := text.readline(MAX_RECORD_BYTES)):
        if len(line) == MAX_RECORD_BYTES:
            raise source.too_long(f"Line {len(lines) + 1}")
        lines.append(line if lines else line.removeprefix("\ufeff"))
        wanted -= bool(line.strip(BLANK))
    if len(lines) == MOST_LINES and not any(line.strip(BLANK) for line in lines):
        raise source.error(f"Its first {MOST_LINES:,} lines are empty.")
    if any(line.count("\0") > len(line) // 3 for line in lines[:1]):
        raise source.wrong_encoding()
    if lines and (declared := SEPARATOR_LINE.fullmatch(lines[0])):
        source.options = replace(source.options, separator=source.options.separator or declared[1])
        lines[0] = "\n"
    return lines


def _tidied(cells: list[str]) -> list[str]:
    return [normalize("NFC", cell).strip(PADDING + "\0") for cell in cells]


def _check_quotes(records: list[Record], lines: list[str], source: Source) -> None:
    """A quote left open in a title or header would take the data with it."""
    for record in records:
        own = lines[record.first_line - 1 : record.last_line]
        if len(own) > 1 and "".join(own).count('"') % 2:
            raise _bad_quote(source, f"line {record.first_line}")


def _load(staged: Staged, body: Body, capacity: int) -> None:
    cells = [f"c{place}" for place in range(capacity)]
    arguments = body.dialect.reader_arguments(body.path.stat().st_size)
    arguments["columns"] = dict.fromkeys(cells, "varchar")
    last = [cell for cell, name in staged.names.items() if name][-1:] or list(staged.names)[-1:]
    values = ", ".join(f"{_value(cell)} as {cell}" for cell in staged.names)
    rest = f"concat({', '.join(cells[len(staged.names) :])})"
    query = f"""
        create or replace table {CELLS} as
        select row_number() over () as n, {values},
            {last[0]} is null as is_short, trim({rest}) <> '' as is_long
        from read_csv($path, {", ".join(f"{name} = ${name}" for name in arguments)})
    """
    try:
        staged.connection.execute(query, {"path": pattern_of(body.path), **arguments})
    except duckdb.InvalidInputException as error:
        raise _explained(error, staged, body) from None
    if not staged.delete(f"c0 = '{END}'"):
        raise _bad_quote(staged.source, body.last_place())
    staged.delete(f"not is_long and coalesce({', '.join(staged.names)}) is null")


def _value(cell: str) -> str:
    # DuckDB sees a quote after one space, but not after the several that line up columns.
    is_quoted = f"starts_with({cell}, '  ') and {matches(cell, QUOTED_AFTER_SPACES)}"
    value = f"""case when {is_quoted} then trim({cell}, ' "') else {tidied(cell)} end"""
    return f"nullif({value}, '')"


def _explained(error: duckdb.Error, staged: Staged, body: Body) -> UnreadableFileError:
    found = re.search(r"CSV Error on Line: (\d+)", str(error))
    place = body.place(int(found[1]), with_blank_lines=True) if found else "a line"
    if "Maximum line size" in str(error):
        return staged.source.too_long(f"The record in {place}")
    if "Expected Number of Columns" in str(error):
        return _too_many_cells(staged, place)
    if "unterminated quote" in str(error):
        return _bad_quote(staged.source, place)
    return staged.source.error(f"It cannot be read as a table: {first_line(error)}")


def _check_lengths(staged: Staged, body: Body) -> None:
    if long := staged.first("n", "is_long"):
        raise _too_many_cells(staged, staged.place(long[0]))
    if not body.is_sheet and (short := staged.first(f"n, {', '.join(staged.names)}", "is_short")):
        staged.source.note(
            f"The last cells are lacking, and read as NULL, in "
            f"{counted(staged.total('count(*)', 'is_short'), 'row')}, "
            f"such as {shown(short[1:])} in {staged.place(short[0])}."
        )


def _too_many_cells(staged: Staged, place: str) -> UnreadableFileError:
    return staged.source.error(
        f"There are more cells in {place} than the table's {len(staged.names)}. Put a value that "
        "holds the separator in quotes, or set "
        f"{staged.source.option('separator=X', 'header=LINE')}."
    )


def _bad_quote(source: Source, place: str) -> UnreadableFileError:
    return source.error(
        f"A quoted value in {place} does not end where its cell does. Correct it, or set "
        f"{source.option('quotes=none', 'quotes=backslash')}."
    )

"""Where a table starts: below any title, export details or row of group names."""

import re
from dataclasses import dataclass

from sqlparley.database.files import dates, numbers
from sqlparley.database.files.options import NO_HEADER
from sqlparley.database.files.readings import BOOLEAN, MISSING
from sqlparley.database.files.staging import Source, shown
from sqlparley.text import counted

YEAR = re.compile(r"(?:19|20)\d\d")
UNIT = re.compile(rf"[(\[].{{1,15}}[)\]]|{numbers.CURRENCY}|{numbers.MEASURE}|%|s")
ROWS_COMPARED = 20


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def find_header(rows: list[Row], source: Source, word: str) -> tuple[list[str], int]:
    """The header's cells, and how many of `rows` precede the data. `word` is "line" or "row"."""
    if not any(row.filled for row in rows):
        raise source.error("It holds no data.")
    chosen = source.options.header
    if chosen == NO_HEADER:
        return [], 0
    if chosen:
        at = next((i for i, row in enumerate(rows) if row.line == chosen and row.filled), None)
        if at is None:
            raise source.error(f"There is no header in {word} {chosen}: no cells start there.")
        return rows[at].cells, at + 1
    at = _after_preamble(rows)
    if _is_data(rows[at], rows[at + 1 :]):
        labels = [i for i in range(at) if rows[i].filled and not _is_data(rows[i], rows[i + 1 :])]
        if not labels:
            source.note(
                f"The first {word}, {shown(rows[at].cells)}, is read as data, and the columns are "
                f"numbered. If it is the header, set {source.option(f'header={rows[at].line}')}."
            )
            return [], 0
        at = max(reversed(labels), key=lambda i: rows[i].filled)
    if skipped := [row for row in rows[:at] if row.filled]:
        source.note(
            f"The header is taken from {word} {rows[at].line}, leaving out "
            f"{counted(len(skipped), word)} above it, from {shown(skipped[0].cells)}. "
            f"If that is wrong, set {source.option(f'header={word.upper()}')}."
        )
    if at + 2 < len(rows) and _is_units(rows[at + 1], rows[at + 2 :]):
        units = rows[at + 1]
        source.note(
            f"The units in {word} {units.line}, {shown(units.cells)}, are left out. "
            f"If they are data, set {source.option(f'header={rows[at].line}')}."
        )
        return rows[at].cells, at + 2
    return rows[at].cells, at + 1


def kind_of(cell: str) -> str:
    if not cell or cell.lower() in MISSING:
        return ""
    kinds = {"year": YEAR, "date": dates.LOOKS_LIKE, "number": numbers.LOOKS_LIKE, "truth": BOOLEAN}
    return next((kind for kind, pattern in kinds.items() if pattern.fullmatch(cell[:100])), "text")


def _after_preamble(rows: list[Row]) -> int:
    # The second fullest, so that one row with stray cells does not make the header look slight.
    counts = sorted((row.filled for row in rows if row.filled), reverse=True)
    full = counts[1] if len(counts) > 1 and counts[1] > 1 else counts[0]
    first_full = next(i for i, row in enumerate(rows) if row.filled >= full)
    if _heads_values(rows[first_full], rows[first_full + 1 :]) and not _is_units(
        rows[first_full], rows[first_full + 1 :]
    ):
        return first_full
    for at, row in enumerate(rows[:first_full]):
        if not (first := next((cell for cell in row.cells if cell), "")):
            continue
        is_set_apart = any(not later.filled for later in rows[at:first_full])
        is_remark = first.endswith(":") or first.startswith(("# ", "//"))
        # A saved index has no header, which in a table of two columns leaves just one.
        is_after_index = full == 2 and len(row.cells) == 2 and not row.cells[0]
        if not (is_set_apart or is_remark) and (2 * row.filled > full or is_after_index):
            return at
    return first_full


def _heads_values(row: Row, below: list[Row]) -> bool:
    """All words, and two or more of them above nothing but numbers or dates."""
    under = [_kinds_under(place, below) for place, cell in enumerate(row.cells) if cell]
    is_words = all(kind_of(cell) == "text" for cell in row.cells if cell)
    return is_words and sum(bool(kinds) and "text" not in kinds for kinds in under) > 1


def _is_data(row: Row, below: list[Row]) -> bool:
    """Some cell is a number or date like those under it, and none stands out as a label."""
    alike = False
    for place, cell in enumerate(row.cells):
        kind, under = kind_of(cell), _kinds_under(place, below)
        if kind and under and kind not in under and kind != "number" and "text" not in under:
            return False
        alike |= kind != "text" and kind in under
    return alike


def _is_units(row: Row, below: list[Row]) -> bool:
    units = {place: cell for place, cell in enumerate(row.cells) if kind_of(cell)}
    return all(map(UNIT.fullmatch, units.values())) and any(
        _kinds_under(place, below) == {"number"} for place in units
    )


def _kinds_under(place: int, rows: list[Row]) -> set[str]:
    cells = [row.cells[place] for row in rows[:ROWS_COMPARED] if place < len(row.cells)]
    return set(map(kind_of, cells)) - {""}

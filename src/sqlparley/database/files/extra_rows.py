"""Rows that are not data: totals, footnotes and repeated headers. None goes unreported."""

import re

from sqlparley.database.files import numbers
from sqlparley.database.files.header import kind_of
from sqlparley.database.files.staging import CELLS, Staged, literal, matches, shown
from sqlparley.text import counted

TOTAL = (
    "(?i)(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|summa|somme|suma|gesamt|gesamtsumme"
    "|zwischensumme|insgesamt|итого|合计|总计|合計|합계)(?: general| général)?:?"
)
FOOTNOTE = re.compile(
    r"(?i)[*†`]|# |\(?\d+ (?:rows?|records?)\b|\w[\w ]*: |(?:\S+ ){4}|\S+ \S+ .*\.$"
)
LAST_ROWS = 20


def remove_extra_rows(staged: Staged) -> None:
    if staged.source.options.footer is None:
        _remove_footer(staged)
        _note_subtotals(staged)
    elif last := _last_rows(staged, staged.source.options.footer):
        staged.delete(f"n >= {last[-1][0]}")
    _remove_repeated_headers(staged)


def _last_rows(staged: Staged, count: int) -> list[tuple[int, list[str]]]:
    query = f"select n, {', '.join(staged.names)} from {CELLS} order by n desc limit {count}"
    rows = staged.connection.execute(query).fetchall()
    return [(n, [cell or "" for cell in cells]) for n, *cells in rows]


def _remove_footer(staged: Staged) -> None:
    rows, source = _last_rows(staged, LAST_ROWS), staged.source
    body = [cells for _, cells in rows if sum(map(bool, cells)) > 1]
    if not body:
        return
    for n, cells in rows[:-1]:
        if _is_footnote(cells, body):
            what = "a footnote"
        elif _is_total(staged, n, cells, body):
            what = "a total"
        else:
            break
        staged.delete(f"n = {n}")
        source.note(
            f"{shown(cells)} in {staged.place(n)} is left out as {what}. "
            f"If it is data, set {source.option('footer=none')}."
        )


def _is_footnote(cells: list[str], body: list[list[str]]) -> bool:
    """One cell of text at the left edge, unlike the values above it."""
    edge = min(next(place for place, cell in enumerate(row) if cell) for row in body)
    if sum(map(bool, cells)) > 1 or kind_of(cells[edge]) != "text":
        return False
    above = [row[edge] for row in body if row[edge] and not re.fullmatch(TOTAL, row[edge])]
    if all(kind_of(cell) != "text" for cell in above):
        return True
    return bool(FOOTNOTE.match(cells[edge][:200])) and not any(
        FOOTNOTE.match(cell[:200]) for cell in above
    )


def _is_total(staged: Staged, n: int, cells: list[str], body: list[list[str]]) -> bool:
    """Total is also a company's name, so the label alone is not enough."""
    kinds = list(map(kind_of, cells))
    labels = [cell for cell, kind in zip(cells, kinds, strict=True) if kind == "text"]
    figures = [place for place, kind in enumerate(kinds) if kind in ("number", "year")]
    others = [row for row in body if row is not cells]
    gaps = [p for p, cell in enumerate(cells) if not cell and all(row[p] for row in others)]
    if len(labels) > 1 or "date" in kinds or not others:
        return False
    if labels and re.fullmatch(TOTAL, labels[0]):
        return bool(gaps) or any(_adds_up(staged, n, place) for place in figures)
    is_unlabelled = not labels or re.match(TOTAL + " ", labels[0])
    if is_unlabelled and figures and gaps and len(others) > 2:
        return all(_adds_up(staged, n, place) for place in figures)
    return False


def _adds_up(staged: Staged, n: int, place: int) -> bool:
    for mark in ("point", "comma"):
        value = f"try_cast({numbers.plain(list(staged.names)[place], mark)} as double)"
        own = staged.total(f"sum({value})", f"n = {n}")
        above = staged.total(f"sum({value})", f"n < {n}") if own else None
        if above is not None and abs(own - above) < 0.011 + abs(own) * 1e-9:
            return True
    return False


def _note_subtotals(staged: Staged) -> None:
    leading = list(staged.names)[:3]
    where = f"{matches('coalesce(' + ', '.join(leading) + ')', TOTAL)}"
    if len(leading) > 1 and (row := staged.first(f"n, {', '.join(staged.names)}", where)):
        staged.source.note(
            f"{shown(row[1:])} in {staged.place(row[0])} is read as data. If it is a total, sums "
            f"count it twice: remove it or, if it is at the end, set "
            f"{staged.source.option('footer=ROWS')}."
        )


def _remove_repeated_headers(staged: Staged) -> None:
    """Pages and joined files repeat the header."""
    named = {cell: name for cell, name in staged.names.items() if name}
    where = " and ".join(f"{cell} = {literal(name)}" for cell, name in named.items())
    if len(named) > 1 and (first := staged.first("n", where)):
        staged.source.note(
            f"The header is repeated {counted(staged.delete(where), 'time')}, first in "
            f"{staged.place(first[0])}; those rows are left out."
        )

"""Schemas, values and results as prompt text. Stored text is always quoted and clipped."""

import re
from collections.abc import Iterable

from sqlparley.agent.turn import Turn
from sqlparley.answer import cell_text
from sqlparley.database.engine import Result
from sqlparley.database.snapshot import FEW, Sample, declared_kind
from sqlparley.linking.values import ValueMatch
from sqlparley.linking.view import View
from sqlparley.models.protocol import Message, estimate_tokens
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.names import shown_name
from sqlparley.sql.spelling import literal, quote
from sqlparley.sql.translation.kinds import FLOATS, INTEGERS, Kind, kind_of_type
from sqlparley.text import clip, counted, one_line

LONGEST_NAME = 128
LONGEST_EARLIER = 300
LONGEST_SAMPLE = 30
ROWS_SHOWN = 30
LONGEST_CELL = 400
LONGEST_RESULT = 3000
NO_CATALOG = Catalog(())
WELL_NAMED = INTEGERS | FLOATS | {Kind.BOOL, Kind.UNKNOWN}
"""Types of which a sample's kind says all that a query needs."""
SQLITE_TEXT = re.compile("char|clob|text|^$")
TIME_OF_DAY = re.compile(r"\d[ T]\d\d:\d\d")


def schema_lines(view: View, turn: Turn) -> list[str]:
    """The embedded model was trained on exactly this layout."""
    lines = ["Tables:", *(_table_line(table, turn) for table in view.tables)]
    if view.other_tables:
        names = (_table_name(name, turn.catalog) for name in view.other_tables)
        lines.append("Other tables: " + ", ".join(names))
    return lines + value_lines(view.values, turn.catalog)


def shown_names(view: View, catalog: Catalog) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each table that a prompt names, with all of its columns, as the prompt spells them."""
    names = [*(table.name for table in view.tables), *view.other_tables]
    return tuple(
        (_table_name(table.name, catalog), tuple(_name(c.name) for c in table.columns))
        for table in filter(None, map(catalog.table, names))
    )


def value_lines(values: Iterable[ValueMatch], catalog: Catalog = NO_CATALOG) -> list[str]:
    pairs = [
        f"{_column_name(v.table, v.column, catalog)} = {literal(v.value, catalog.dialect)}"
        for v in values
    ]
    return ["Values: " + "; ".join(pairs)] if pairs else []


def result_text(result: Result) -> str:
    lines = [", ".join(map(_name, result.columns))]
    for row in result.rows[:ROWS_SHOWN]:
        line = clip(", ".join(map(_cell, row)), LONGEST_RESULT // 2)
        if sum(map(len, lines)) + len(line) > LONGEST_RESULT:
            break
        lines.append(line)
    size = ("more than " if result.truncated else "") + counted(len(result.rows), "row")
    shown = f", of which {len(lines) - 1} are shown" if len(lines) <= len(result.rows) else ""
    return "\n".join([f"Result ({size}{shown}):", *lines])


def size_in_tokens(messages: Iterable[Message]) -> int:
    return sum(estimate_tokens(message.content) + 4 for message in messages)


def _table_line(shown: Table, turn: Turn) -> str:
    table = turn.catalog.table(shown.name)
    samples = turn.snapshot.samples(table) if table and turn.settings.uses("values") else {}
    columns = []
    for column in shown.columns:
        unread = Sample(declared_kind(column, turn.snapshot.engine.dialect))
        text = _column_text(shown, column, samples.get(column.name, unread), turn)
        columns.append(text + _comment(column.comment, turn))
    name = _table_name(shown.name, turn.catalog)
    return f"{name}({', '.join(columns)}){_comment(shown.comment, turn)}"


def _column_text(table: Table, column: Column, sample: Sample, turn: Turn) -> str:
    dialect = turn.catalog.dialect
    kind = sample.kind if turn.briefing.is_compact else _true_type(column, sample, dialect)
    text = f"{_name(column.name, dialect)} {kind}{' pk' if column.primary_key else ''}"
    if target := turn.catalog.referenced(table.name, column.name):
        return f"{text} -> {_column_name(*target, turn.catalog)}"
    values = [literal(v, dialect) for v in sample.values[:FEW] if len(str(v)) <= LONGEST_SAMPLE]
    if values and sample.few and sample.kind in ("text", "bool"):
        return f"{text} [{','.join(values)}]"
    if values and sample.kind == "date":
        return f"{text} [{values[0]},..]"
    return text


def _true_type(column: Column, sample: Sample, dialect: str) -> str:
    """The embedded model's five kinds mislead others: a timestamp taken for a date loses a day."""
    declared = one_line(column.type if '"' in column.type else column.type.lower())
    if dialect != "sqlite":
        if (kind := kind_of_type(declared)) in WELL_NAMED:
            return sample.kind
        if kind is Kind.TEXT:
            return "text"
    elif sample.kind == "date" and "time" not in declared:
        # SQLite holds to no type, so the values decide.
        has_times = any(TIME_OF_DAY.search(str(value)) for value in sample.values)
        return "timestamp" if has_times else "date"
    elif sample.kind in ("int", "real", "bool") or SQLITE_TEXT.search(declared):
        return sample.kind
    short = declared.replace(" without time zone", "")
    short = re.sub(r"(\(\d\))? with time zone", r"tz\1", short)
    return clip(short if short.isprintable() else sample.kind, LONGEST_NAME)


def _comment(comment: str, turn: Turn) -> str:
    return f" /* {comment} */" if comment and turn.settings.uses("comments") else ""


def _name(name: str, dialect: str = "sqlite") -> str:
    return quote(clip(name, LONGEST_NAME), dialect)


def _table_name(name: str, catalog: Catalog) -> str:
    table = catalog.table(name)
    if table and len(name) <= LONGEST_NAME:
        return shown_name(table, catalog)
    return _name(name, catalog.dialect)


def _column_name(table: str, column: str, catalog: Catalog) -> str:
    return f"{_table_name(table, catalog)}.{_name(column, catalog.dialect)}"


def _cell(value: object) -> str:
    if isinstance(value, str):
        return literal(clip(value if value.isprintable() else one_line(value), LONGEST_CELL))
    return "NULL" if value is None else clip(cell_text(value), LONGEST_CELL)

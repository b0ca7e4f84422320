"""What is known of one version of a database: its catalog, and bounded samples of its values."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from sqlparley.database.engine import Engine, Limits, Result
from sqlparley.errors import QueryError
from sqlparley.sql.catalog import Column, Table
from sqlparley.sql.spelling import always_quote, literal
from sqlparley.text import fold

Kind = Literal["text", "int", "real", "bool", "date"]

SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 20_000
PROBE_SECONDS = 2.0
LONGEST_VALUE = 80
FEW = 5
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
TYPE_WORDS: dict[Kind, tuple[str, ...]] = {
    "date": ("date", "time"),
    "bool": ("bool", "bit"),
    "int": ("int",),
    "real": ("real", "floa", "doub", "dec", "num", "money"),
}


@dataclass(frozen=True)
class Sample:
    kind: Kind
    values: tuple[Any, ...] = ()
    """Short, printable values, the most frequent first."""
    repeats: bool = False
    """Values recur, as in a category and unlike in a list of titles."""
    few: bool = False
    complete: bool = False
    """`values` has every text that the column holds."""


class Snapshot:
    """A table's rows are first read when its values are asked for."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.version = engine.version()
        self.catalog = engine.catalog()
        self.warnings = list(self.catalog.warnings)
        self._samples: dict[str, dict[str, Sample]] = {}

    def samples(self, table: Table) -> dict[str, Sample]:
        if table.name not in self._samples:
            self._samples[table.name] = self._read_samples(table)
        return self._samples[table.name]

    def spellings(self, table: Table, column: Column, text: str) -> list[str] | None:
        """How the column spells `text`: [text] if it is stored as it is, else the values that
        differ only in case, accents or spacing. None if that cannot be found out quickly."""
        sample = self.samples(table)[column.name]
        if text in sample.values:
            return [text]
        name, source = always_quote(column.name), always_quote(table.name)
        # The engine decides what is equal: a column may ignore case, or hold numbers.
        exact = self._probe(f"select 1 from {source} where {name} = {literal(text)}")
        if exact is None or exact.rows:
            return [text] if exact else None
        key = _loosely(text)
        alike = [
            value for value in sample.values if isinstance(value, str) and _loosely(value) == key
        ]
        if alike or sample.complete:
            return alike
        found = self._probe(
            f"select {name} from {source} where lower(trim({name})) = lower(trim({literal(text)}))"
        )
        return [value for (value,) in found.rows if isinstance(value, str)] if found else None

    def _probe(self, sql: str) -> Result | None:
        try:
            return self.engine.execute(f"{sql} limit 1", Limits(PROBE_SECONDS, rows=1))
        except QueryError:
            return None

    def _read_samples(self, table: Table) -> dict[str, Sample]:
        samples = {column.name: Sample(declared_kind(column)) for column in table.columns}
        wanted = [c for c in table.columns if _worth_sampling(c)]
        if not wanted:
            return samples
        names = ", ".join(always_quote(column.name) for column in wanted)
        limits = Limits(PROBE_SECONDS, min(SAMPLE_ROWS, SAMPLE_CELLS // len(wanted)), LONGEST_VALUE)
        try:
            result = self.engine.execute(f"select {names} from {always_quote(table.name)}", limits)
        except QueryError as error:
            self.warnings.append(f"The values of {table.name} could not be sampled: {error}")
            return samples
        for place, column in enumerate(wanted):
            counts = Counter(row[place] for row in result.rows)
            samples[column.name] = _sample(column, counts, whole=not result.truncated)
        return samples


def declared_kind(column: Column) -> Kind:
    declared = column.type.lower()
    matching = (kind for kind, parts in TYPE_WORDS.items() if any(p in declared for p in parts))
    return next(matching, "text")


def _worth_sampling(column: Column) -> bool:
    return declared_kind(column) not in ("int", "real") and "blob" not in column.type.lower()


def _sample(column: Column, counts: Counter[Any], *, whole: bool) -> Sample:
    del counts[None], counts[""]
    usable = [value for value in counts if _is_showable(value)]
    usable.sort(key=lambda value: (counts[value], isinstance(value, str), value), reverse=True)
    repeats = counts.total() >= 2 * len(counts) > 0
    complete = whole and len(usable) == len(counts)
    return Sample(
        _kind(column, usable), tuple(usable), repeats, repeats and len(counts) <= FEW, complete
    )


def _is_showable(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_VALUE and value.isprintable()
    return not isinstance(value, bytes)


def _kind(column: Column, values: list[Any]) -> Kind:
    texts = [value for value in values[:20] if isinstance(value, str)]
    if texts and all(map(ISO_DATE.match, texts)):
        return "date"
    if values and not texts and not column.type:  # as in a view's computed column
        return "int" if all(isinstance(value, int) for value in values) else "real"
    return declared_kind(column)


def _loosely(text: str) -> tuple[str, str]:
    """Signs count, since 'A+' is not 'A-', and 'C' is not 'C#'."""
    return fold(text), "".join(c for c in text if not (c.isalnum() or c.isspace() or c == "_"))

"""What is known of one version of a database: its catalog, and bounded samples of its values."""

import re
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from sqlparley.database.engine import Engine, Limits, Result
from sqlparley.database.short_forms import other_forms, spelling_key
from sqlparley.errors import QueryError
from sqlparley.sql import probes
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.inferred_keys import with_inferred_keys
from sqlparley.sql.translation import kinds
from sqlparley.text import final_sign, fold

Kind = Literal["text", "int", "real", "bool", "date"]

SAMPLE_CELLS = 100_000
SAMPLE_ROWS = 20_000
PROBE_SECONDS = 2.0
LONGEST_VALUE = 80
FEW = 5
MOST_FOUND = 20
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
TYPE_WORDS: dict[Kind, tuple[str, ...]] = {
    "date": ("date", "time"),
    "bool": ("bool", "bit"),
    "int": ("int",),
    "real": ("real", "floa", "doub", "dec", "num", "money"),
}
NATIVE_KINDS: dict[kinds.Kind, Kind] = {
    kinds.Kind.BOOL: "bool",
    **dict.fromkeys(kinds.NUMBERS, "real"),
    **dict.fromkeys(kinds.INTEGERS, "int"),
    **dict.fromkeys(kinds.MOMENTS, "date"),
}
BINARY = re.compile("blob|bytea|binary|geometry|geography")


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
    partial: bool = False
    """The table has rows that were not read."""


class Snapshot:
    """A table's rows are first read when its values are asked for."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.version = engine.version()
        self._structure = with_inferred_keys(engine.catalog())
        self.warnings: list[str] = []
        self._samples: dict[str, dict[str, Sample]] = {}
        self.annotate(lambda catalog: catalog)

    def annotate(self, annotate: Callable[[Catalog], Catalog]) -> None:
        """Replace the comments, as after an edit. What was read from the database is kept."""
        self.catalog = annotate(self._structure)
        self.warnings += [line for line in self.catalog.warnings if line not in self.warnings]

    def samples(self, table: Table) -> dict[str, Sample]:
        if table.name not in self._samples:
            self._samples[table.name] = self._read_samples(table)
        return self._samples[table.name]

    def spellings(self, table: Table, column: Column, text: str) -> list[str] | None:
        """How the column spells `text`: [text] if it is stored as it is, else the values that
        differ only in case, accents or spacing, else the one value that is another name for it.
        None if that cannot be found out quickly."""
        sample = self.samples(table)[column.name]
        if text in sample.values:
            return [text]
        dialect = self.engine.dialect
        if dialect != "sqlite" and sample.kind != "text":
            # '1.50' may be stored as 1.5, and 'yes' as true, but a word is no number.
            return [] if sample.kind in ("int", "real") and not re.search(r"\d", text) else None
        # The engine decides what is equal: a column may ignore case, or hold numbers.
        exact = self._probe(probes.holding(table, column, [text], 1, dialect))
        if exact is None:
            return None
        if exact.rows:
            return [text if dialect == "sqlite" else str(exact.rows[0][0])]
        alike = self.variants(table, column, text)
        if alike or sample.complete:
            return alike or _other_name(table, column, sample, text)
        found = self._probe(
            probes.holding_in_any_case(table, column, [text], 1, dialect, trim=True)
        )
        if found is None:
            return None
        alike = [value for (value,) in found.rows if isinstance(value, str)]
        return alike or _other_name(table, column, sample, text)

    def variants(self, table: Table, column: Column, text: str) -> list[str]:
        """Other sampled values that differ from `text` only in case, accents or spacing."""
        key, values = _loosely(text), self.samples(table)[column.name].values
        return [v for v in values if isinstance(v, str) and v != text and _loosely(v) == key]

    def search(
        self, table: Table, column: Column, texts: Collection[str], deadline: float
    ) -> list[str] | None:
        """Those of `texts` that any row holds, in any letter case, as they are stored.
        None if nothing could be found out by `deadline`, a time on the monotonic clock."""
        cases = {case for t in texts for case in (t, t.lower(), t.upper(), t.title())}
        found: list[str] | None = None
        # An index can answer the first test however large the table is.
        for probe, wanted in ((probes.holding, cases), (probes.holding_in_any_case, texts)):
            if found or (seconds := deadline - time.monotonic()) <= 0:
                break
            try:
                sql = probe(table, column, sorted(wanted), MOST_FOUND, self.engine.dialect)
                rows = self.engine.execute(sql, Limits(seconds, MOST_FOUND)).rows
            except QueryError:
                break
            found = [value for (value,) in rows if isinstance(value, str) and _is_showable(value)]
        return found

    def _probe(self, sql: str) -> Result | None:
        try:
            return self.engine.execute(sql, Limits(PROBE_SECONDS, rows=1))
        except QueryError:
            return None

    def _read_samples(self, table: Table) -> dict[str, Sample]:
        dialect = self.engine.dialect
        samples = {column.name: Sample(declared_kind(column, dialect)) for column in table.columns}
        wanted = [c for c in table.columns if _worth_sampling(c, dialect)]
        if not wanted:
            return samples
        limits = Limits(PROBE_SECONDS, min(SAMPLE_ROWS, SAMPLE_CELLS // len(wanted)), LONGEST_VALUE)
        try:
            sql = probes.first_rows(table, wanted, limits.rows + 1, dialect)
            result = self.engine.execute(sql, limits)
        except QueryError as error:
            self.warnings.append(f"The values of {table.name} could not be sampled: {error}")
            return samples
        for place, column in enumerate(wanted):
            counts = Counter(_plain(row[place]) for row in result.rows)
            samples[column.name] = _sample(column, counts, dialect, whole=not result.truncated)
        return samples


def declared_kind(column: Column, dialect: str = "sqlite") -> Kind:
    """In SQLite a type's name is free text. Elsewhere `appointment_status` is no integer."""
    if dialect != "sqlite":
        return NATIVE_KINDS.get(kinds.kind_of_type(column.type), "text")
    declared = column.type.lower()
    matching = (kind for kind, parts in TYPE_WORDS.items() if any(p in declared for p in parts))
    return next(matching, "text")


def _worth_sampling(column: Column, dialect: str) -> bool:
    declared = column.type.lower()
    is_binary = "blob" in declared if dialect == "sqlite" else BINARY.search(declared)
    return declared_kind(column, dialect) not in ("int", "real") and not is_binary


def _plain(value: object) -> object:
    """As SQLite would hold it, so that a prompt is the same on every engine. Booleans stay."""
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, datetime):
        return value.replace(microsecond=0, tzinfo=None).isoformat(" ")
    if isinstance(value, list | tuple | dict):
        return b""  # like bytes, nothing that a filter could be equal to
    return float(value) if isinstance(value, Decimal) else str(value)


def _sample(column: Column, counts: Counter[Any], dialect: str, *, whole: bool) -> Sample:
    del counts[None], counts[""]
    usable = [value for value in counts if _is_showable(value)]
    usable.sort(key=lambda value: (counts[value], isinstance(value, str), value), reverse=True)
    repeats = counts.total() >= 2 * len(counts) > 0
    complete = whole and len(usable) == len(counts)
    few = repeats and len(counts) <= FEW
    kind = _kind(column, usable, dialect)
    return Sample(kind, tuple(usable), repeats, few, complete, partial=not whole)


def _other_name(table: Table, column: Column, sample: Sample, text: str) -> list[str]:
    place = f"{table.name} {column.name}"
    keys = {form.key for form in other_forms(text) if form.fits(place)} | {spelling_key(text)}
    if len(keys) == 1:
        return []
    texts = (value for value in sample.values if isinstance(value, str))
    fitting = [v for v in texts if spelling_key(v) in keys and final_sign(v) == final_sign(text)]
    return fitting if len(fitting) == 1 else []


def _is_showable(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_VALUE and value.isprintable()
    return not isinstance(value, bytes)


def _kind(column: Column, values: list[Any], dialect: str) -> Kind:
    texts = [value for value in values[:20] if isinstance(value, str)]
    if texts and all(map(ISO_DATE.match, texts)):
        return "date"
    if values and not texts and not column.type:  # as in a view's computed column
        return "int" if all(isinstance(value, int) for value in values) else "real"
    return declared_kind(column, dialect)


def _loosely(text: str) -> tuple[str, str]:
    """Signs count, since 'A+' is not 'A-', and 'C' is not 'C#'."""
    return fold(text), "".join(c for c in text if not (c.isalnum() or c.isspace() or c == "_"))

"""A table as a person sees it: things with a name, and facts about each."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from sqlparley.database.snapshot import ISO_DATE, Sample, Snapshot
from sqlparley.sql.catalog import Column, Table
from sqlparley.sql.spelling import quote
from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.naming import noun, spoken

Role = Literal["key", "label", "category", "number", "date", "flag", "detail"]


@dataclass(frozen=True, eq=False)
class Field:
    table: str
    column: str
    role: Role
    sample: Sample

    @property
    def sql(self) -> str:
        return f"{quote(self.table)}.{quote(self.column)}"

    @property
    def words(self) -> str:
        return spoken(self.column)

    @property
    def scale(self) -> lexicon.Scale:
        return lexicon.scale_of(self.words)


@dataclass(frozen=True, eq=False)
class Thing:
    table: str
    nouns: tuple[str, ...]
    """Its own first."""
    fields: tuple[Field, ...]
    key: Field | None

    @property
    def sql(self) -> str:
        return quote(self.table)

    @property
    def label(self) -> list[Field]:
        """A name, or a first and a last one."""
        return sorted(self.having("label"), key=lambda f: not lexicon.FIRST_NAME.search(f.words))

    @property
    def is_person(self) -> bool:
        return len(self.label) == 2 or bool(lexicon.BUYER.fullmatch(self.nouns[0]))

    def having(self, *roles: Role) -> list[Field]:
        return [field for field in self.fields if field.role in roles]

    def number(self, sign: re.Pattern[str]) -> Field | None:
        return next((field for field in self.having("number") if sign.search(field.words)), None)


def read_thing(table: Table, snapshot: Snapshot) -> Thing:
    catalog, samples = snapshot.catalog, snapshot.samples(table)
    columns = [c for c in table.columns if not lexicon.SECRET.search(spoken(c.name))]
    facts = [c for c in columns if not catalog.referenced(table.name, c.name)]
    label = _label([c.name for c in facts if samples[c.name].kind == "text"], noun(table.name))
    roles: dict[str, Role] = {c.name: _role(c, samples[c.name]) for c in facts}
    roles |= dict.fromkeys(label, "label")
    fields = [Field(table.name, c.name, roles.get(c.name, "key"), samples[c.name]) for c in columns]
    keys = [f for f, column in zip(fields, columns, strict=True) if column.primary_key]

    own, taken = noun(table.stored_name), {noun(other.stored_name) for other in catalog.tables}
    others = [word for group in lexicon.SYNONYMS if own in group for word in group]
    nouns = (own, *(word for word in others if word not in taken))
    return Thing(table.name, nouns, tuple(fields), keys[0] if len(keys) == 1 else None)


def _label(names: list[str], row: str) -> list[str]:
    def like(sign: re.Pattern[str]) -> list[str]:
        return [name for name in names if sign.search(spoken(name))]

    person = like(lexicon.FIRST_NAME)[:1] + like(lexicon.LAST_NAME)[:1]
    plain = [name for name in names if spoken(name) in (row, "name", "title", f"{row} name")]
    return person if len(person) == 2 else (plain or like(lexicon.LABEL))[:1]


def _role(column: Column, sample: Sample) -> Role:
    words = spoken(column.name)
    if column.primary_key:
        return "key"
    if sample.kind == "date":
        return "date" if _are_dates(sample.values) else "detail"
    if sample.kind == "bool" or (sample.kind == "int" and words.startswith(("is ", "has "))):
        return "flag"
    if sample.kind == "text":
        return "detail" if lexicon.DETAIL.search(words) or not sample.values else "category"
    if words.endswith("year"):
        return "category"
    return "key" if lexicon.NOT_A_MEASURE.search(words) else "number"


def _are_dates(values: tuple[Any, ...]) -> bool:
    return bool(values) and all(ISO_DATE.match(str(value)) for value in values[:20])

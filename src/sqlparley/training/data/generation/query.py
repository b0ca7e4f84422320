"""A query as parts that a question can name, and a follow-up can change."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

from sqlparley.training.data.generation.scene import Scene, Spot
from sqlparley.training.data.generation.things import Thing
from sqlparley.training.data.generation.trials import NoFitError


@dataclass(frozen=True)
class Filter:
    sql: str
    kind: Literal["value", "period", "number", "other"]
    phrase: str
    """After a noun: "in Peru"."""
    spot: Spot | None = None
    alone: str = ""
    """What is enough in a follow-up, if anything is: "Peru"."""
    adjective: str = ""
    """Before a noun, if it can stand there: "shipped"."""
    may_find_nothing: bool = False

    @property
    def needs_its_noun(self) -> bool:
        """ "Over $5" must follow what it describes; "in 2024" can end any question."""
        return self.kind in ("number", "other") and " != " not in self.sql

    @property
    def by_line(self) -> bool:
        return bool(self.spot and self.spot.place.by_line)


@dataclass(frozen=True)
class Measure:
    sql: str
    """Over the subject's rows; empty if it needs the line items."""
    kind: Literal["count", "revenue", "units", "sum", "statistic", "derived"]
    name: str
    by_line: str = ""
    """Over the line items, where a header's total would count once for each."""
    spot: Spot | None = None
    """The number that it is a statistic of."""
    unit: str = ""
    about: Spot | None = None
    """What it would make no sense to filter or group by."""

    @property
    def adds_up(self) -> bool:
        return self.kind in ("count", "revenue", "units", "sum")

    def mapped(self, template: str) -> Self:
        """`template` has @ where the measure goes."""
        sql, by_line = (part and template.replace("@", part) for part in (self.sql, self.by_line))
        return replace(self, sql=sql, by_line=by_line)


@dataclass(frozen=True)
class Dimension:
    shown: tuple[str, ...]
    key: str
    kind: Literal["time", "thing", "category"]
    name: str
    spot: Spot


@dataclass(frozen=True)
class Query:
    columns: tuple[str, ...] = ()
    measures: tuple[Measure, ...] = ()
    groups: tuple[Dimension, ...] = ()
    filters: tuple[Filter, ...] = ()
    having: str = ""
    order: str = ""
    """In this and in `having`, @ stands for the first measure."""
    limit: int = 0
    frame: Literal["", "average", "count", "best of each", "winner"] = ""
    """What becomes of the groups."""
    source: str = ""
    """A FROM clause that the keys do not imply. Nothing follows up on such a query."""

    is_one_row: bool = False
    subject: Thing | None = None
    """Set by a follow-up that turns to another table's rows."""

    @property
    def is_list(self) -> bool:
        return not (self.measures or self.limit or self.is_one_row)

    @property
    def taken(self) -> list[Spot]:
        return [measure.about for measure in self.measures if measure.about]

    @property
    def is_plain(self) -> bool:
        """It has measures that can be grouped in any way."""
        derived = any(measure.kind == "derived" for measure in self.measures)
        return bool(self.measures) and not derived and not self.frame

    def where(self, *filters: Filter) -> Self:
        return replace(self, filters=(*self.filters, *filters))

    def without(self, test: Filter) -> Self:
        return replace(self, filters=tuple(other for other in self.filters if other is not test))

    def sql(self, scene: Scene) -> str:
        """Short SQL."""
        table, measures = self._grain(scene)
        first, keys = "".join(measures[:1]), [group.key for group in self.groups]
        shown = [sql for group in self.groups for sql in group.shown]
        rest = f"from {self.source or table}"
        rest += _clause("where", " and ".join(test.sql for test in self.filters))
        rest += _clause("group by", ", ".join(keys))
        rest += _clause("having", self.having.replace("@", first))
        if self.frame in ("average", "count"):
            outer = "avg(n)" if self.frame == "average" else "count(*)"
            return f"select {outer} from (select {first} as n {rest})"
        if self.frame == "best of each":
            names = [f"c{number}" for number in range(1, len(shown) + 1)]
            items = [f"{sql} as {name}" for sql, name in zip(shown, names, strict=True)]
            items.append(f"rank() over (partition by {keys[0]} order by {first} desc) as rk")
            return f"select {', '.join(names)} from (select {', '.join(items)} {rest}) where rk = 1"
        in_time = ", ".join(group.key for group in self.groups if group.kind == "time")
        rest += _clause("order by", self.order.replace("@", first) if first else self.order)
        rest += _clause("order by", "" if self.order else in_time)
        rest += _clause("limit", str(self.limit or ""))
        items = keys if self.frame == "winner" else [*shown, *measures, *self.columns]
        return f"select {', '.join(items)} {rest}"

    def _grain(self, scene: Scene) -> tuple[str, list[str]]:
        """The table whose rows are read, and each measure over those."""
        needs_lines = (
            any(test.by_line for test in self.filters)
            or any(group.spot.place.by_line for group in self.groups)
            or not all(measure.sql for measure in self.measures)
        )
        if not needs_lines:
            return scene.subject.sql, [measure.sql for measure in self.measures]
        measures = [measure.by_line for measure in self.measures]
        if not (scene.lines and measures and all(measures)):
            raise NoFitError
        return scene.lines.sql, measures


Step = tuple[Query, str]
"""A query, and the question that asks for it."""
FollowUp = Callable[[Scene, Query], Step]


def _clause(keyword: str, text: str) -> str:
    return f" {keyword} {text}" if text else ""

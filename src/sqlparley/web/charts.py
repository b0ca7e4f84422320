"""Which chart fits a result. Only its shape decides; no model has a say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from sqlparley.answer import Answer, cell_text
from sqlparley.text import clip, encodable, one_line
from sqlparley.web.columns import Kind, moment

MOST_COLUMNS = 5
MOST_BARS = 30
MOST_SERIES = 8
MOST_POINTS = 2000
LONGEST_LABEL = 60
LARGEST = 1e100
NAMES_A_KEY = re.compile(r"(?i:(^|[ _.])(id|key|zip|code))$|[a-z](Id|ID)$")

Label = Annotated[str, Field(max_length=LONGEST_LABEL)]
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Point = tuple[Number, Number, Annotated[int, Field(ge=0, lt=MOST_SERIES)]]


class Chart(BaseModel):
    """A point is (x, y, place in `series`). For a bar, x is a place in `labels`; for a line,
    milliseconds since 1970."""

    kind: Literal["bar", "line", "scatter"]
    x_title: Label
    y_title: Label
    points: Annotated[list[Point], Field(min_length=2, max_length=MOST_POINTS)]
    labels: Annotated[list[Label], Field(max_length=MOST_BARS)] = []
    series: Annotated[list[Label], Field(max_length=MOST_SERIES)] = []
    rows_left_out: int = 0


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: Sequence[Any]

    @property
    def distinct(self) -> int:
        return len(set(map(_text, self.values)))


def choose_charts(answer: Answer, kinds: Sequence[Kind]) -> list[Chart]:
    """One for each measure, the one that orders the rows first. None for a plain listing."""
    if len(answer.rows) < 2 or len(answer.columns) > MOST_COLUMNS:
        return []
    columns = list(map(Column, answer.columns, kinds, zip(*answer.rows, strict=True)))
    keys = [c for c in columns if c.kind == "number" and NAMES_A_KEY.search(c.name)]
    measures = [c for c in columns if c.kind == "number" and c not in keys]
    names = [c for c in columns if c.kind != "number"] or keys
    if not names:
        first, *measures = measures
        is_a_grouping = first.distinct == len(first.values) <= MOST_BARS
        if not (is_a_grouping and all(isinstance(value, int) for value in first.values)):
            return [chart for measure in measures if (chart := _scatter(first, measure))]
        names = [first]
    measures.sort(key=lambda measure: not _is_ordered(measure))
    return [chart for m in measures if (chart := _line(names, m) or _bars(names, m))]


def _scatter(x: Column, y: Column) -> Chart | None:
    pairs = zip(map(_number, x.values), map(_number, y.values), strict=True)
    points = [(a, b, 0) for a, b in pairs if a is not None and b is not None]
    return _chart("scatter", x.name, y, points[:MOST_POINTS])


def _line(names: Sequence[Column], measure: Column) -> Chart | None:
    time = next((column for column in names if column.kind == "time"), None)
    others = [column for column in names if column is not time]
    if time is None or len(others) > 1 or time.distinct < 3:
        return None
    series, places = _numbered(others, len(time.values))
    points = [
        (when.timestamp() * 1000, y, place)
        for when, y, place in zip(
            map(moment, time.values), map(_number, measure.values), places, strict=True
        )
        if when and y is not None
    ]
    # A line needs one value at a time, and more than one time.
    is_single_valued = len({(x, place) for x, _, place in points}) == len(points)
    if not is_single_valued or len(series) > min(MOST_SERIES, len(points) // 2):
        return None
    return _chart("line", time.name, measure, points[:MOST_POINTS], series=series if others else [])


def _bars(names: Sequence[Column], measure: Column) -> Chart | None:
    count, groups = len(measure.values), []
    if len(names) == 2 and all(column.distinct < count for column in names):
        few, many = sorted(names, key=lambda column: column.distinct)
        if few.distinct <= MOST_SERIES and few.distinct * many.distinct <= 2 * MOST_BARS:
            names, groups = [many], [few]
    labels, xs = _numbered(names, count)
    series, places = _numbered(groups, count)
    if len(set(zip(xs, places, strict=True))) < 0.9 * count:
        return None  # rows that share their names are a listing, not a comparison
    if not groups:  # two people of one name each get a bar
        labels, xs = [labels[x] for x in xs[:MOST_BARS]], list(range(count))
    points = [
        (float(x), y, place)
        for x, y, place in zip(xs, map(_number, measure.values), places, strict=True)
        if y is not None and x < MOST_BARS
    ]
    title = ", ".join(column.name for column in names)
    return _chart("bar", title, measure, points, labels[:MOST_BARS], series if groups else [])


def _chart(
    kind: Literal["bar", "line", "scatter"],
    x_title: str,
    measure: Column,
    points: list[Point],
    labels: Sequence[str] = (),
    series: Sequence[str] = (),
) -> Chart | None:
    if len(points) < 2:
        return None
    return Chart(
        kind=kind,
        x_title=_label(x_title),
        y_title=_label(measure.name),
        points=points,
        labels=list(map(_label, labels)),
        series=list(map(_label, series)),
        rows_left_out=len(measure.values) - len(points),
    )


def _numbered(columns: Sequence[Column], count: int) -> tuple[list[str], list[int]]:
    """The different names that the columns give to rows, and which of them each row has."""
    names = [" · ".join(_text(column.values[row]) for column in columns) for row in range(count)]
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return list(places), [places[name] for name in names]


def _is_ordered(measure: Column) -> bool:
    numbers = [number for number in map(_number, measure.values) if number is not None]
    return sorted(numbers) in (numbers, numbers[::-1])


def _number(value: Any) -> float | None:
    return float(value) if value is not None and abs(float(value)) <= LARGEST else None


def _text(value: object) -> str:
    return "NULL" if value is None else cell_text(value)


def _label(text: str) -> str:
    return encodable(clip(one_line(text[: 10 * LONGEST_LABEL]), LONGEST_LABEL))

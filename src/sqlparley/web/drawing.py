"""A chart as a Vega-Lite spec, and as an image.

Vega-Lite pastes field names and titles into expressions. So the fields are always x, y and s, and
users' text stands only in lists of strings, which our own expressions read by position.
"""

import math
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import vl_convert

from sqlparley.web.charts import Chart

Theme = Literal["light", "dark"]
Spec = dict[str, Any]

SERIES_COLOURS = {
    "light": "#0f766e #d97706 #4f46e5 #db2777 #0284c7 #65a30d #7c2d12 #64748b",
    "dark": "#2dd4bf #fbbf24 #818cf8 #f472b6 #38bdf8 #a3e635 #fb923c #cbd5e1",
}
TEXT_COLOUR = {"light": "#475160", "dark": "#b4bdc9"}
GRID_COLOUR = {"light": "#e4e7eb", "dark": "#2f3640"}
X_TITLE, Y_TITLE = {"signal": "titles[0]"}, {"signal": "titles[1]"}
PLOT_HEIGHT = 240
BAR_HEIGHT = 26
GROUPED_BAR_HEIGHT = 11
ROOM_FOR_A_NUMBER, ROOM_FOR_A_DATE, ROOM_FOR_A_NAME = 80, 90, 130
LABEL_GAP = 10
MOST_DOTS = 40
DAY = 86_400_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def to_svg(chart: Chart, theme: Theme, width: int) -> str:
    return vl_convert.vegalite_to_svg(to_spec(chart, theme, width), allowed_base_urls=[])


def to_spec(chart: Chart, theme: Theme, width: int) -> Spec:
    spec = {"bar": _bars, "line": _line, "scatter": _scatter}[chart.kind](chart, width)
    texts = {
        "titles": [chart.x_title, chart.y_title],
        "labels": chart.labels,
        "series": chart.series,
    }
    if chart.series:
        legend = {
            "title": None,
            "labelExpr": "series[datum.value]",
            "columns": width // ROOM_FOR_A_NAME,
        }
        spec["encoding"]["color"] = {"field": "s", "type": "nominal", "legend": legend}
    return {
        "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
        "width": width,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "transparent",
        "params": [{"name": name, "value": [*map(_printable, texts[name])]} for name in texts],
        "data": {"values": [{"x": x, "y": y, "s": place} for x, y, place in chart.points]},
        "config": _config(theme),
        **spec,
    }


def _bars(chart: Chart, width: int) -> Spec:
    axis = {"labelExpr": "labels[datum.value]", "labelLimit": width // 3, "labelPadding": 8}
    names = {"field": "x", "type": "ordinal", "title": None, "axis": axis}
    encoding = {"x": _measure(chart, width // ROOM_FOR_A_NUMBER), "y": names}
    if chart.series:
        encoding["yOffset"] = {"field": "s", "type": "nominal"}
    return {
        "mark": {"type": "bar", "cornerRadiusEnd": 3},
        "height": {"step": GROUPED_BAR_HEIGHT if chart.series else BAR_HEIGHT},
        "encoding": encoding,
    }


def _line(chart: Chart, width: int) -> Spec:
    times = sorted({x for x, _, _ in chart.points})
    ticks = times[:: math.ceil(len(times) / (width // ROOM_FOR_A_DATE))]
    axis = {"values": ticks, "format": _date_format(times), "grid": False, "ticks": True}
    time = {"field": "x", "type": "temporal", "scale": {"type": "utc"}, "axis": axis}
    return {
        "mark": {"type": "line", "point": len(times) <= MOST_DOTS},
        "height": PLOT_HEIGHT,
        "encoding": {"x": time | {"title": X_TITLE}, "y": _measure(chart, 5)},
    }


def _scatter(chart: Chart, width: int) -> Spec:
    free = {"scale": {"zero": False}}
    x = _measure(chart, width // ROOM_FOR_A_NUMBER) | {"field": "x", "title": X_TITLE}
    return {
        "mark": {"type": "circle", "opacity": 0.6, "size": 40},
        "height": PLOT_HEIGHT,
        "encoding": {"x": x | free, "y": _measure(chart, 5) | free},
    }


def _measure(chart: Chart, ticks: int) -> Spec:
    axis: Spec = {"tickCount": ticks}
    if chart.kind != "scatter" and all(y.is_integer() for _, y, _ in chart.points):
        axis["tickMinStep"] = 1
    return {"field": "y", "type": "quantitative", "title": Y_TITLE, "axis": axis}


def _date_format(times: list[float]) -> str:
    """As fine as the values need, and no finer."""
    if any(time % DAY for time in times):
        return "%b %-d %H:%M"
    try:
        days = [EPOCH + timedelta(milliseconds=time) for time in times]
    except OverflowError:
        return "%Y"
    if any(day.day > 1 for day in days):
        return "%Y-%m-%d"
    return "%b %Y" if any(day.month > 1 for day in days) else "%Y"


def _config(theme: Theme) -> Spec:
    colours, ink, grid = SERIES_COLOURS[theme].split(), TEXT_COLOUR[theme], GRID_COLOUR[theme]
    text = {"labelColor": ink, "titleColor": ink, "labelFontSize": 12, "titleFontSize": 12}
    return {
        "aria": False,
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None},
        "mark": {"color": colours[0]},
        "range": {"category": colours},
        "scale": {"barBandPaddingInner": 0.25},
        "legend": text | {"orient": "top", "labelLimit": 110, "columnPadding": 16},
        # By default only labels that overlap are thinned out, and those that touch stay.
        "axisX": {"labelSeparation": LABEL_GAP},
        "axis": text
        | {"gridColor": grid, "domainColor": grid, "tickColor": grid, "ticks": False}
        | {"labelPadding": 6, "titlePadding": 8, "titleFontWeight": "normal"},
    }


def _printable(text: str) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)

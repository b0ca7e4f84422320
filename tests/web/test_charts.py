from datetime import date
from decimal import Decimal
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sqlparley import Answer
from sqlparley.web.charts import Chart, choose_charts
from sqlparley.web.columns import column_kinds
from sqlparley.web.drawing import TEXT_COLOUR, to_svg

SHAPES = {"svg", "g", "path", "text", "tspan", "line", "rect", "defs", "clipPath"}
MONTHS = ["2024-01", "2024-02", "2024-03"]
HOSTILE = [
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "![x](x.png)", "]]>&amp;"),
    *('a\'"]+datum.y+["\\', "__proto__", "constructor", "a.b[0]", '{"signal": "width"}', "订单"),
]


def charts(columns, rows):
    answer = Answer(outcome="answered", columns=columns, rows=rows)
    return choose_charts(answer, column_kinds(answer))


def texts(chart, theme="light", width=1600):
    image = ElementTree.fromstring(to_svg(chart, theme, width))
    assert {node.tag.rpartition("}")[2] for node in image.iter()} <= SHAPES
    assert not [
        name
        for node in image.iter()
        for name in node.attrib
        if "href" in name or name.startswith("on")
    ]
    return [text for text in image.itertext() if text]


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        (["n"], [[3]], []),
        (["n"], [[3], [4]], []),
        (["name", "city"], [["a", "x"], ["b", "y"]], []),
        (["id", "name"], [[1, "a"], [2, "b"]], []),
        (["CustomerId", "order_id"], [[1, 5], [2, 6]], []),
        (["status", "total"], [["a", 1], ["a", 2], ["a", 3], ["b", 4]], []),
        (list("abcdef"), [["a", 1, 2, 3, 4, 5], ["b", 1, 2, 3, 4, 5]], []),
        (["country", "n"], [["a", 1], ["b", 2]], ["bar of n by country"]),
        (["sum", "country"], [[Decimal("1.5"), "a"], [Decimal(2), None]], ["bar of sum by country"]),
        (["id", "name", "paid"], [[1, "a", 5], [2, "b", 6]], ["bar of paid by name"]),
        (["customer_id", "n"], [[7, 1], [9, 2]], ["bar of n by customer_id"]),
        (["stars", "n"], [[1, 9], [2, 4]], ["bar of n by stars"]),
        (["k", "n", "sum"], [["a", 2, 9], ["b", 1, 8], ["c", 3, 7]], ["bar of sum by k", "bar of n by k"]),
        (["month", "n"], [[month, 1] for month in MONTHS], ["line of n by month"]),
        (["day", "n"], [[date(2024, 1, day), 1] for day in (1, 2, 3)], ["line of n by day"]),
        (["year", "n"], [[2021, 1], [2022, 2], [2023, 3]], ["line of n by year"]),
        (["year", "n"], [[2021, 1], [2022, 2]], ["bar of n by year"]),
        (["city", "people"], [["a", 2021], ["b", 1999]], ["bar of people by city"]),
        (["price", "units"], [[1.5, 9], [2.5, 4]], ["scatter of units by price"]),
    ],
)  # fmt: skip
def test_the_shape_of_a_result_chooses_its_charts(columns, rows, expected):
    found = charts(columns, rows)
    assert [f"{c.kind} of {c.y_title} by {c.x_title}" for c in found] == expected
    for chart in found:
        assert chart.y_title in texts(chart)


def test_a_second_name_makes_series():
    [line] = charts(["month", "shop", "n"], [[m, shop, 1] for m in MONTHS for shop in "xy"])
    assert {"Jan 2024", "Mar 2024", "x", "y"} <= set(texts(line))
    [bars] = charts(["shop", "kind", "n"], [[shop, kind, 1] for shop in "abc" for kind in "xy"])
    assert (bars.labels, bars.series, len(bars.points)) == (["a", "b", "c"], ["x", "y"], 6)


def test_bars_keep_the_order_of_the_rows_and_count_those_left_out():
    rows = [[f"r{99 - n}", n] for n in range(40)]
    rows[1][1], rows[2][1] = None, float("inf")
    [chart] = charts(["name", "n"], rows)
    assert chart.rows_left_out == 12
    shown = [name for name, n in rows[:30] if isinstance(n, int)]
    assert [text for text in texts(chart) if text.startswith("r")] == shown


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_each_theme_has_its_own_ink_on_no_background(theme):
    [chart] = charts(["name", "n"], [["a", 1], ["b", 2]])
    image = ElementTree.fromstring(to_svg(chart, theme, 400))
    assert {node.get("fill") for node in image.findall(".//{*}text")} == {TEXT_COLOUR[theme]}
    assert {node.get("fill") for node in image.findall("{*}rect")} <= {"transparent"}


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_is_drawn_as_text(text):
    [bars] = charts([text, text], [[text, 1], ["b", 2]])
    assert texts(bars).count(text) == 2
    [line] = charts([text, "s", text], [[m, s, 1] for m in MONTHS for s in (text, "b")])
    assert texts(line).count(text) >= 2  # the legend may shorten it


CELLS = [
    st.text(max_size=70) | st.sampled_from(HOSTILE) | st.binary(max_size=4) | st.booleans(),
    st.floats() | st.integers() | st.decimals(allow_nan=False),
    st.dates() | st.datetimes().map(str),
]


@settings(max_examples=60)
@example(["a\x1b", "n\ud800\uffff"], [["\x00\ud800", 1], ["b", 1e308], ["c", 2]])
@given(
    st.lists(st.text(max_size=70), min_size=3, max_size=3),
    st.lists(st.sampled_from(CELLS), min_size=2, max_size=3).flatmap(
        lambda cells: st.lists(st.tuples(*(st.none() | cell for cell in cells)), min_size=2)
    ),
)
def test_whatever_chart_is_chosen_can_be_sent_and_drawn(names, rows):
    for chart in charts(names[: len(rows[0])], rows):
        assert texts(Chart.model_validate_json(chart.model_dump_json()), width=240)


@pytest.mark.parametrize("width", [240, 310, 343, 375])
@pytest.mark.parametrize("most", [4900, 5900, 48_000, 4_800_000])
def test_the_numbers_under_narrow_bars_stand_apart(width, most):
    [chart] = charts(["name", "n"], [["A rather long name of a thing", most], ["b", 1]])
    spans = []
    for node in ElementTree.fromstring(to_svg(chart, "light", width)).iter():
        if (node.text or "")[:1].isdigit() and node.get("opacity") != "0":
            x = float(node.get("transform").removeprefix("translate(").partition(",")[0])
            length = sum(3.3 if c == "," else 6.7 for c in node.text)  # in Helvetica, at 12 px
            start = x - length * {"start": 0, "middle": 0.5, "end": 1}[node.get("text-anchor")]
            spans.append((start, start + length))
    assert len(spans) > 1
    assert all(start - end > 6 for (_, end), (start, _) in pairwise(spans))

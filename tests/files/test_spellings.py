"""A table is written in many spellings, and the same values must come back."""

import csv
import io
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

# Its day and decimals leave no doubt about how the other rows are to be read.
ANCHOR = (1, "first", "00123", date(2024, 1, 31), 123456, True)
HEADER = ["id", "name", "code", "day", "amount", "paid"]

rows = st.tuples(
    st.integers(-(2**63), 2**63 - 1),
    st.text("ab ,;|\t\n\"'#\\é订", min_size=1).map(lambda text: f"x{text}y"),
    st.text("0123456789", min_size=1, max_size=25),
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.integers(-(10**11), 10**11),
    st.booleans(),
)
spellings = st.fixed_dictionaries(
    {
        "separator": st.sampled_from(",;\t|"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
        "marks": st.sampled_from([("", "."), ("", ","), (",", "."), (".", ","), ("\xa0", ",")]),
        "money": st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
        "minus": st.sampled_from(["-{}", "({})", "\u2212{}"]),
        "date": st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"]),
        "case": st.sampled_from([str.lower, str.upper, str.title]),
        "above": st.sampled_from([[], [["Sales; 2024, by day"], []], [["Exported:", "today"]]]),
        "between": st.sampled_from([[], [[]], [[""] * len(HEADER)]]),
        "below": st.sampled_from([[], [["Total", "", "", "", "1", ""]], [[], ["* no tax"]]]),
    }
)


def spelt(row, how):
    number, name, code, day, cents, paid = row
    group, mark = how["marks"]
    amount = f"{abs(cents) // 100:,}".replace(",", group) + f"{mark}{abs(cents) % 100:02}"
    amount = (how["minus"] if cents < 0 else "{}").format(how["money"].format(amount))
    return [number, name, code, day.strftime(how["date"]), amount, how["case"](str(paid))]


@settings(max_examples=30)
@given(st.lists(rows, min_size=1, max_size=6), spellings)
def test_every_spelling_gives_the_same_values(tmp_path_factory, read_path, table, how):
    table = [*table, ANCHOR]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=how["separator"], quoting=how["quoting"], lineterminator=how["line_end"]
    )
    writer.writerows([*how["above"], HEADER])
    for row in table:
        writer.writerows([spelt(row, how), *how["between"]])
    writer.writerows(how["below"])
    path = tmp_path_factory.mktemp("spelt") / "sales.csv"
    path.write_bytes(text.getvalue().encode(how["encoding"]))

    options = {} if how["encoding"].startswith("utf-8") else {"encoding": how["encoding"]}
    found = read_path(path, **options)

    assert found.columns == HEADER
    assert found.rows == [(*row[:4], row[4] / 100, row[5]) for row in table]
    assert ("above it" in found.warnings) == bool(how["above"])
    assert ("is left out" in found.warnings) == bool(how["below"])

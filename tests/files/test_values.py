"""How the text of a column becomes its type and values."""

import csv
import io
from datetime import date, datetime, time

import pytest

from sqlparley.errors import DatabaseError


def columns(*values, separator=";"):
    text = io.StringIO()
    header = [f"v{place}" for place in range(len(values))]
    rows = [[f"r{at}", *row] for at, row in enumerate(zip(*values, strict=True))]
    csv.writer(text, delimiter=separator).writerows([["row", *header], *rows])
    return text.getvalue()


def typed(values):
    return [(type(value), value) for value in values]


DAYS = [date(2024, 1, 2), date(2024, 3, 25)]
TIMES = [datetime(2024, 1, 2, 0, 5), datetime(2024, 3, 25, 15, 30)]
SPELLINGS = [
    (["1,234.5", "-2"], [1234.5, -2.0]),
    (["1,234,567", "12"], [1234567, 12]),
    (["1'234.50", "1,23,456.00"], [1234.5, 123456.0]),
    (["(7.5)", "7.5-"], [-7.5, -7.5]),
    (["\u22127.5", "\uff11\uff12"], [-7.5, 12.0]),
    (["1.5e3", ".5"], [1500.0, 0.5]),
    (["9007199254740993", "-9223372036854775808"], [9007199254740993, -(2**63)]),
    (["TRUE", "false"], [True, False]),
    (["2.1.2024", "25.03.2024"], DAYS),
    (["02.01.2024", "03.04.2024"], [date(2024, 1, 2), date(2024, 4, 3)]),
    (["2024/1/2", "2024年3月25日"], DAYS),
    (["Tuesday, January 2nd, 2024", "25 MAR 2024"], DAYS),
    (["2 de enero de 2024", "25. März 2024"], DAYS),
    (["2024-01-02 00:00:00", "2024-03-25"], DAYS),
    (["2024-01-02T00:05:00Z", "2024-03-25 15:30"], TIMES),
    (["9:30 AM", "13:00:01"], [time(9, 30), time(13, 0, 1)]),
    (['="007"', '="12"'], ["007", "12"]),
    *(
        (texts, texts)
        for texts in (
            ["00123", "10115"],
            ["123456789012345678901", "1"],
            ["+4915112345678", "+12025550100"],
            ["192.168.100.200", "172.160.100.101"],
            ["1.2.10", "1.3.4"],
            ["3:45", "4:10"],
            ["5g", "3m"],
            ["NA", "US"],
            ["yes", "no"],
        )
    ),
]


def test_spellings_that_leave_no_doubt(read):
    table = read(columns(*(texts for texts, _ in SPELLINGS)))
    found = list(zip(*table.rows, strict=True))[1:]
    assert list(map(typed, found)) == [typed(values) for _, values in SPELLINGS]
    assert table.warnings == ""


@pytest.mark.parametrize(
    ("texts", "values", "told"),
    [
        (["1.234,5 €", "-€2"], [1234.5, -2.0], "numbers, in €"),
        (["5%", "7,5 %"], [5.0, 7.5], "numbers, in %"),
        (["$5", "€6"], ["$5", "€6"], "mixes units"),
        (["5%", "0.05"], ["5%", "0.05"], "mixes units"),
        (
            ["1", "N/A", "#DIV/0!", ""],
            [1, None, None, None],
            '2 values read as NULL, such as "N/A"',
        ),
        (["1.5", "NaN"], [1.5, None], "read as NULL"),
        (["1", "about 2", "3"], ["1", "about 2", "3"], '"about 2" in line 3 is not a number'),
        (["2024-01-31", "2024-02-30"], ["2024-01-31", "2024-02-30"], "line 3 is not a date"),
        (["1/2/24 12:05 AM", "3/25/24 3:30 PM"], TIMES, "two-digit years"),
        (["2024-01-02T02:05+02:00", "2024-03-25 10:30:00 -0500"], TIMES, "converted to UTC"),
        (["2024-01-02T00:35+00:30", "2024-03-25T15:30Z"], TIMES, "converted to UTC"),
    ],
)
def test_what_is_assumed_is_told(read, texts, values, told):
    table = read(columns(texts))
    assert typed(table.values) == typed(values)
    assert told in table.warnings


@pytest.mark.parametrize(
    ("texts", "option", "readings"),
    [
        (["01/01/2024", "01/02/2024"], "dates", {"dmy": date(2024, 2, 1), "mdy": date(2024, 1, 2)}),
        (["7", "1.234"], "decimal", {"point": 1.234, "comma": 1234}),
        (["7", "1,234"], "decimal", {"point": 1234, "comma": 1.234}),
    ],
)
def test_two_readings_need_an_option(read, texts, option, readings):
    first, second = readings
    message = rf't.csv: Column v0 has "{texts[1]}" in line 3.*{option}={first} or {option}={second}'
    with pytest.raises(DatabaseError, match=message):
        read(columns(texts))
    for choice, value in readings.items():
        assert read(columns(texts), **{option: choice}).values[1] == value


def test_another_column_settles_a_doubt(read):
    table = read(columns(["1.234"], ["2,5"], ["01/02/2024"], ["01/13/2024"]))
    assert table.rows == [("r0", 1234, 2.5, date(2024, 1, 2), date(2024, 1, 13))]
    assert "decimal=point" in table.warnings
    assert "dates=dmy" in table.warnings


def test_between_commas_a_point_is_the_decimal_mark(read):
    table = read(columns(["1.234"], ["1,234"], separator=","))
    assert table.rows == [("r0", 1.234, 1234)]
    assert "decimal=comma" in table.warnings


def test_the_last_value_of_a_long_file_decides_too(read):
    body = "1,1,01/02/2024\n" * 130_000
    table = read(f"code,amount,day\n{body}007,1.5,13/02/2024\n")
    assert table.rows[0] == ("1", 1.0, date(2024, 2, 1))
    assert table.types == ["VARCHAR", "DOUBLE", "DATE"]


def test_serial_dates_are_told_and_read_on_request(read):
    text = "order_date,qty\n45293,45293\n45376,45376\n"
    assert "dates=serial" in read(text).warnings
    assert read(text, dates="serial").rows == [(DAYS[0], 45293), (DAYS[1], 45376)]


def test_options_for_text_columns_and_missing_values(read):
    text = "Zip,day,n\n10115,24/01/02,?\n99501,24/03/25,2\n"
    table = read(text, text="zip", missing="?,tbd", dates="ymd")
    assert table.rows == [("10115", DAYS[0], None), ("99501", DAYS[1], 2)]
    with pytest.raises(DatabaseError, match="text names zap, which is no column"):
        read(text, text="zip,zap")

import csv
import io
import json
from datetime import date, time, timedelta
from decimal import Decimal
from uuid import UUID

from hypothesis import given
from hypothesis import strategies as st

import sqlparley
from sqlparley import Answer


def strict(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def test_json_holds_what_json_cannot():
    cases = [
        (Decimal("0.12345678901234567890123"), "0.12345678901234567890123"),
        (date(2024, 3, 9), "2024-03-09"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=1), "1:00:00"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (b"\x00\xff", "0x00ff"),
        (float("nan"), "NaN"),
        (float("-inf"), "-Infinity"),
        ([1, [2]], [1, [2]]),
        (9223372036854775807, "9223372036854775807"),
        (2**53, 2**53),
        (None, None),
        ("", ""),
    ]
    answer = Answer(outcome="answered", rows=[[value for value, _ in cases]])
    assert strict(answer.to_json())["rows"] == [[expected for _, expected in cases]]


def test_repeated_column_names_keep_every_value(shop):
    answer = sqlparley.connect(shop).run("select 1 id, 2 id, 3 id_2")
    assert answer.to_csv() == "id,id,id_2\r\n1,2,3\r\n"
    assert strict(answer.to_json())["columns"] == ["id", "id", "id_2"]
    assert strict(answer.to_json())["rows"] == [[1, 2, 3]]


def test_csv_defuses_formulas_but_not_numbers():
    answer = Answer(
        outcome="answered", columns=["=a"], rows=[["+1", "-x", "@b", "\tc", "\rd", -5, None, ""]]
    )
    assert answer.to_csv() == "'=a\r\n'+1,'-x,'@b,\"'\tc\",\"'\rd\",-5,,\"\"\r\n"
    assert answer.to_csv(raw=True).startswith("=a\r\n+1,-x,@b")


@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1, max_size=4))
def test_any_text_survives_csv_and_json(row):
    answer = Answer(outcome="answered", columns=row, rows=[row])
    assert list(csv.reader(io.StringIO(answer.to_csv(raw=True), newline=""))) == [row, row]
    assert strict(answer.to_json())["rows"] == [row]
    assert not {"\x1b", "\x9b", "\u202e"} & set(answer.to_json())

"""xlsx, JSON and Parquet."""

import re
import zipfile
from datetime import date, datetime, time
from decimal import Decimal

import duckdb
import openpyxl
import pytest

from sqlparley.database.files import open_files
from sqlparley.errors import DatabaseError


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def tables(path, **options):
    return sorted(table.name for table in open_files(path, options).catalog().tables)


def test_a_sheet_keeps_its_stored_values_and_reads_typed_ones(tmp_path, read_path):
    at = datetime(2024, 1, 2, 10, 30)
    rows = [
        ["Sales"],
        [],
        [None, "code", "rate", "day", "at", "opens", "paid", "mixed"],
        [None, "007", 1.234, date(2024, 1, 2), at, time(9, 30), True, "a\nb"],
        [None, 12, "2,5", "25.03.2024", None, None, "FALSE", 1.5],
        [None, "Total", 3.734],
    ]
    table = read_path(workbook(tmp_path / "t.xlsx", Data=rows))
    assert table.columns == rows[2][1:]
    assert table.rows == [
        ("007", 1.234, date(2024, 1, 2), at, time(9, 30), True, "a\nb"),
        ("12", 2.5, date(2024, 3, 25), None, None, False, "1.5"),
    ]
    assert 'sheet Data: "Total, 3.734" in row 6 is left out' in table.warnings


def test_zeros_that_a_cell_format_shows_are_kept(tmp_path, read_path):
    book = openpyxl.Workbook()
    book.active.append(["zip"])
    book.active.cell(2, 1, 123).number_format = "00000"
    book.save(tmp_path / "t.xlsx")
    assert read_path(tmp_path / "t.xlsx").values == ["00123"]


def test_a_formula_without_a_result_is_told(tmp_path, read_path):
    table = read_path(workbook(tmp_path / "t.xlsx", S=[["a", "b"], [1, "=A2*2"]]))
    assert table.rows == [(1, None)]
    assert "1 formula with no saved result, read as NULL, from B2" in table.warnings


def test_a_sheet_that_understates_its_size_loses_no_row(tmp_path, read_path):
    honest = workbook(tmp_path / "honest.xlsx", S=[["a", "b"], [1, 2], [3, 4]])
    with zipfile.ZipFile(honest) as old, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(b'ref="A1:B3"', b'ref="A1:A1"', old.read(name)))
    assert read_path(tmp_path / "t.xlsx").rows == [(1, 2), (3, 4)]


def test_each_sheet_with_values_is_a_table(tmp_path):
    data, notes = [["a", "b"], [1, 2]], [["Notes"], ["Made by hand"]]
    shop = workbook(tmp_path / "shop.xlsx", Orders=data, Empty=[], Items=data)
    assert tables(shop) == ["shop_Items", "shop_Orders"]
    assert tables(shop, sheet="items") == ["shop"]
    assert tables(workbook(tmp_path / "one.xlsx", Notes=notes, Data=data)) == ["one", "one_Notes"]
    with pytest.raises(DatabaseError, match="no sheet Sales, only: Orders, Empty, Items"):
        tables(shop, sheet="Sales")


def test_a_doubtful_sheet_costs_no_other_and_has_its_own_options(tmp_path, read_path):
    path = workbook(tmp_path / "t.xlsx", A=[["n", "m"], [1, 2]], B=[["n", "d"], [1, "01/02/2024"]])
    assert "t.xlsx:B:dates=dmy" in read_path(path, "t_A").warnings
    assert read_path(path, "t_B", **{"t.xlsx:B:dates": "dmy"}).values == [date(2024, 2, 1)]
    assert "for the sheet c," in read_path(path, "t_A", **{"t.xlsx:C:dates": "dmy"}).warnings


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", "\ufeff{0}\r\n\r\n{1}"),
        ("t.json", "[\n{0},\n{1}\n]"),
        ("t.json", '{{"rows": [{0}, {1}]}}'),
    ],
)
def test_json_records(read, name, text):
    first = '{"id": 9007199254740993, "zip": "007", "rate": 1.234, "note": "", "to": {"a/b": "x"}}'
    second = '{"id": 2, "rate": "2,5", "note": null, "tags": [1, 2], "day": "2024-01-02"}'
    table = read(text.format(first, second), name)
    assert table.columns == ["id", "zip", "rate", "note", "to_a/b", "tags", "day"]
    assert table.rows == [
        (9007199254740993, "007", 1.234, "", "x", None, None),
        (2, None, 2.5, None, None, "[1,2]", date(2024, 1, 2)),
    ]


def test_a_key_in_the_last_record_alone_is_a_column(read):
    assert read('{"a": 1}\n' * 30_000 + '{"b": 2}', "t.jsonl").columns == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"a": 1}\n{"a": 2,,}\n', "not valid JSON.*line 2"),
        ("t.json", '[{"a": 1},\n{"a": 2}', "not valid JSON.*line 2"),
        ("t.json", '[{"a": 1}, 2]', "record 2 is 2"),
        ("t.json", "[]", "no data"),
        ("t.json", '{"a":' * 3000 + "1" + "}" * 3000, "nested too deeply"),
        ("t.jsonl", '{"a": "é"}'.encode("cp1252"), "encoding=NAME"),
        ("t.xlsx", "a,b\n1,2\n", "no xlsx workbook"),
        ("t.parquet", "a,b\n1,2\n" * 9, "cannot be read as Parquet"),
        ("t.xls", "old", "Save it as xlsx or CSV"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_damaged_file_is_named(read, name, content, message):
    with pytest.raises(DatabaseError, match=f"^{name}: .*{message}"):
        read(content, name)


def test_parquet_keeps_its_types_whatever_its_path_looks_like(tmp_path, read_path):
    folder = tmp_path / "year=2024"
    folder.mkdir()
    duckdb.sql("select 0 as other").write_parquet(str(folder / "t1.parquet"))
    wanted = duckdb.sql("select '1.234' as code, 1.10::decimal(5, 2) as price")
    wanted.write_parquet(str(folder / "t[1].parquet"))
    assert read_path(folder / "t[1].parquet").rows == [("1.234", Decimal("1.10"))]

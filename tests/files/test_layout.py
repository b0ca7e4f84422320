"""Separators, quotes, headers and footers of text files."""

import pytest

from sqlparley.errors import DatabaseError, UsageError

ROWS = [(1, "Zoë", 2.5), (2, "Bob", 4.0), (3, "Cleo", 1.25)]
BODY = "1,Zoë,2.5\n2,Bob,4.0\n3,Cleo,1.25\n"
CLEAN = "id,name,price\n" + BODY


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 2).rstrip(),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " | "),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace("Bob", '   "Bob"'),
        CLEAN.replace("\n", ",\n") + ",,,\n  \n",
        "id,name,price\n" + BODY.replace("\n", ",\n"),
        "sep=:\n" + CLEAN.replace(",", ":"),
    ],
)
def test_the_same_table_however_it_was_saved(read, text):
    table = read(text)
    assert (table.columns, table.rows, table.warnings) == (["id", "name", "price"], ROWS, "")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Sales, 2024\n\n" + CLEAN.replace(",", ";"), "header is taken from line 3"),
        ('"Big" sales,,\n' + CLEAN, "header is taken from line 2"),
        ("Author,Ann,\nMade,2024-01-01,\n" + CLEAN, "leaving out 2 lines"),
        ("id,name,price\n,,(EUR)\n" + BODY, "units in line 2"),
        (CLEAN + "Total,,7.75\n", '"Total, 7.75" in line 5 is left out as a total'),
        (CLEAN + ",,7.75\n", "line 5 is left out as a total"),
        (CLEAN + "\nSumme,,7.75\n\n* without tax\n", "line 8 is left out as a footnote"),
        (CLEAN.replace("2,Bob", "id,name,price\n2,Bob"), "header is repeated 1 time"),
    ],
)
def test_what_is_not_data_is_left_out_and_told(read, text, told):
    table = read(text)
    assert (table.columns, table.rows) == (["id", "name", "price"], ROWS)
    assert told in table.warnings


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("firm,sales\nShell,5\nBP,7\nTotal,9\n", [("Shell", 5), ("BP", 7), ("Total", 9)]),
        ("firm,sales\nShell,5\nAcme Inc.,\n", [("Shell", 5), ("Acme Inc.", None)]),
        ("a,b\n#1,2\n'tis,3\nboys',4\n", [("#1", 2), ("'tis", 3), ("boys'", 4)]),
        ('a,b\n"x\n\ny, ""z""",1\n5" nail,2\n', [('x\n\ny, "z"', 1), ('5" nail', 2)]),
        ("price\n1,5\n2,25\n", [(1.5,), (2.25,)]),
        ("name\nSmith, Ann\nBob\nAl\n", [("Smith, Ann",), ("Bob",), ("Al",)]),
        ("country,2020,2021\nDE,1,2\n", [("DE", 1, 2)]),
        ("id,a,\n1,x,\n\n2,y,p\n3,z,q\n", [(1, "x", None), (2, "y", "p"), (3, "z", "q")]),
        ("id,name\n", []),
    ],
)
def test_data_that_looks_like_something_else_is_kept(read, text, rows):
    assert read(text).rows == rows


def test_a_total_among_the_data_is_kept_and_told(read):
    table = read("item,n\na,1\nSubtotal,1\nb,2\n")
    assert table.values == [1, 1, 2]
    assert '"Subtotal, 1" in line 3 is read as data' in table.warnings


def test_a_file_without_a_header_loses_no_row(read):
    table = read(BODY)
    assert (table.columns, table.rows) == (["column_1", "column_2", "column_3"], ROWS)
    assert "header=1" in table.warnings


def test_blank_and_repeated_headers_get_names_of_their_own(read):
    table = read(",a,A,a_2\n0,1,2,3\n")
    assert (table.columns, table.rows) == (["column_1", "a", "A_3", "a_2"], [(0, 1, 2, 3)])
    assert "column_1, A_3" in table.warnings


def test_a_short_row_is_padded_and_told(read):
    table = read("a,b,c\n1,2,3\n4,5\n6,7,\n")
    assert table.rows == [(1, 2, 3), (4, 5, None), (6, 7, None)]
    assert 'in 1 row, such as "4, 5" in line 3' in table.warnings


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', r"quoted value in line 3 .*quotes=none"),
        ('a,b\n\n1,"x\ny"\n2,"big" one\n', "quoted value in line 5"),
        ('a,"b\n1,2\n3,4\n', "quoted value in line 1"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "more cells in line 3"),
        ("a,b\n" + "1,2\n" * 300 + '\n1,"2\n3"\n3,4,5,6,7\n', "more cells in line 305"),
        (CLEAN.encode("cp1252"), "not utf-8 text.*encoding=NAME"),
        (CLEAN.encode("utf-16"), "encoding=NAME"),
        ("a,b\n1,2\n".encode("utf-16-le"), "encoding=NAME"),
        (b"a,b\n" + b"1,2\n" * 9000 + b"\xe9,2\n", "encoding=NAME"),
        ("", "empty"),
        ("\n ,\n", "no data"),
        ("," * 2000 + "a\n", "the limit is 2,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_whole_is_refused(read, content, message):
    with pytest.raises(DatabaseError, match=rf"^t\.csv: .*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("名,n\n订单,1\n".encode("gbk"), {"encoding": "gbk"}, [("订单", 1)]),
        (CLEAN.encode("utf-16"), {"encoding": "UTF-16"}, ROWS),
        ("a b\n1 2\n", {"separator": "space"}, [(1, 2)]),
        ("a\nx, y\nz, w\n", {"separator": "none"}, [("x, y",), ("z, w",)]),
        ('a\tb\n"x\t1\n', {"quotes": "none"}, [('"x', 1)]),
        ('a,b\n"x\\"y",1\n', {"quotes": "backslash"}, [('x"y', 1)]),
        ("x,y\n\na,b\nc,d\n", {"header": "3"}, [("c", "d")]),
        ("a,b\nc,d\n", {"header": "none"}, [("a", "b"), ("c", "d")]),
        ("a,n\nx,1\nTotal,1\n", {"footer": "none"}, [("x", 1), ("Total", 1)]),
        ("a,n\nx,1\ny,2\nz,3,4\n", {"footer": "2"}, [("x", 1)]),
    ],
)
def test_options_overrule_the_content(read, content, options, rows):
    table = read(content, **options)
    assert (table.rows, table.warnings) == (rows, "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimiter": ";"}, "no file option 'delimiter'.*separator"),
        ({"encoding": "klingon"}, "name of an encoding"),
        ({"encoding": "hex"}, "name of an encoding"),
        ({"dates": "dd/mm"}, "dmy, mdy"),
        ({"header": "-1"}, "line number"),
        ({"separator": '"'}, "one ASCII character"),
        ({"other.csv:dates": "dmy"}, r"other\.csv, but the files are t\.csv"),
    ],
)
def test_a_wrong_option_is_named(read, options, message):
    with pytest.raises(UsageError, match=message):
        read(CLEAN, **options)

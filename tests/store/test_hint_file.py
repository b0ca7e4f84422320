"""The file that hints are exported to and imported from."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlparley
from sqlparley import UsageError
from sqlparley.hints import file
from sqlparley.hints.bank import Example, Hint, Statistics, Strategy
from sqlparley.sql.catalog import Catalog

TEAM = Path(__file__).with_name("team.toml").read_text("utf-8")
GOOD = '[[hint]]\nterm = "fine"\nmeans = "fine"\n'


def term(sql, name="big order", more=""):
    return f'[[hint]]\nterm = "{name}"\nsql = "{sql}"\n{more}\n'


def test_a_short_entry_is_checked_and_completed(book):
    book.import_(TEAM)
    kinds = [(hint.scope, hint.strategies[0].kind) for hint in book.list()]
    assert kinds == [
        *(("database", kind) for kind in ("filter", "advice", "measure", "query")),
        ("general", "rewrite"),
    ]
    assert book.get("big order").strategies[0].sql == "orders.total > 100"


def test_an_export_is_whole_and_names_no_database_or_user(book_for):
    here, there = book_for("ana", "/secret/shop.db"), book_for("bo", "elsewhere", Catalog(()))
    here.import_(TEAM + term("total > 500", more='scope = "user"'))
    text = here.export()
    assert "secret" not in text
    assert "ana" not in text
    there.import_(text)
    assert there.export() == text
    assert there.get("big order").user == "bo"
    best = there.get("takings").strategies[0]
    assert (best.statistics, best.learned_at.month) == (Statistics(6, 1, 3), 3)
    assert best.examples == here.get("takings").strategies[0].examples
    before = here.list()
    here.rollback(0)
    here.import_(text)
    assert here.list() == before


def test_what_was_taught_comes_back_as_the_same_hints(shop):
    database = sqlparley.connect(shop, user="ana")
    database.teach(term="Big orders", sql="total > 100", means="worth over 100")
    database.teach(term="big order", sql="total > 200")
    database.teach(term="house style", means="Name customers, never their ids.", use_model=False)
    database.teach(
        question="Takings in 2024?",
        sql="select sum(total) from orders where ordered_on like '2024%'",
    )
    before, text = database.hints.list(), database.hints.export()
    assert len(before) >= 3
    assert database.hints.import_(text) is None
    database.hints.rollback(0)
    database.hints.import_(text)
    assert database.hints.list() == before


def test_the_manuals_example_can_be_imported(book):
    page = (Path(__file__).parents[2] / "docs" / "hint-bank.md").read_text("utf-8")
    book.import_(page.partition("```toml")[2].partition("```")[0])
    assert [book.problems(hint) for hint in book.list()] == [{}] * 3


def test_importing_is_one_version_and_a_second_time_none(book):
    assert book.import_(TEAM).number == 1
    assert book.import_(TEAM) is None
    assert book.import_(book.export()) is None
    assert book.import_("\ufeff" + TEAM.replace("\n", "\r\n")) is None
    assert book.import_(term("ORDERS.Total>100", "Big Order") * 2) is None
    assert book.import_("") is None


def test_a_new_reading_outranks_the_old_which_stays(book):
    book.import_(term("total > 100", more="success = 9"))
    book.import_(term("total > 200"))
    book.import_(book.export().replace("orders.total > 200", "total > 300"))
    ranked = [strategy.sql for strategy in book.get("big order").ranked()]
    assert ranked == [f"orders.total > {n}" for n in (300, 200, 100)]


def test_an_older_file_does_not_undo_what_was_learned_since(book):
    book.import_(TEAM)
    older = term("sum(total)", "takings", "success = 1\nlearned_at = 2024-01-01T00:00:00")
    assert book.import_(older) is None


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (term("delete from orders"), r'Hint 2 \("big order"\).*DELETE is not allowed'),
        (term("1); drop table orders; select (1", more='kind = "filter"'), "DROP is not allowed"),
        (term("load_extension(orders.status)", more='kind = "bucket"'), "LOAD_EXTENSION"),
        (term("total >"), r'Hint 2 \("big order"\)'),
        (term("totl > 1"), "no such column: totl"),
        ('[[hint]]\nquestion = "q"\nsql = "update orders set total = 0"', "UPDATE is not allowed"),
        ('[[hint]]\nsyntax = "f()"\nsql = "1); delete from orders; select (1"', "DELETE is not"),
        (term("total > 1", more='[[hint.example]]\nsql = "drop table orders"'), "DROP is not"),
        (term("total > 1", more='scope = "user"'), "name the user"),
        (term("total > 1", more='scope = "team"'), "general, database, user"),
        (term("total > 1", more='dialect = "nosql"'), "`dialect` must be one of"),
        (term("total > 1", more='dialect = "postgres"'), "It is for postgres"),
        (term("total > 1", more='kind = "query"'), "`kind` must be one of"),
        (term("total > 1", more='meaning = "x"'), "`meaning` is not expected"),
        (term("total > 1", more="harm = -1"), "a count"),
        (term("total > 1", more="harm = true"), "whole number"),
        (term("total > 1", more="learned_at = 2025-01-01"), "date and time"),
        (term("total > 1", more="learned_at = 9999-01-01T00:00:00Z"), "and today"),
        (term("total > 1", "?!"), "holds no words"),
        (term("total > 1", "x" * 2001), "limit is 2,000"),
        ('[[hint]]\nterm = "alone"', "needs `sql` or `means`"),
        ('[[hint]]\nmeans = "alone"', "Hint 2: It needs one of"),
        ("[[hint]]\nterm = 3", "text in quotes"),
        ('[[hint]]\nterm = "x"\n[hint.strategy]', "two brackets"),
        ("[[hints]]", "`hints` is not expected"),
        ("[[hint]]\nterm = unquoted", "line 5"),
        ("x = " + "[" * 5000, "nested too deeply"),
        ("x" + ".x" * 100_000 + " = 1", "nested too deeply"),
        ("x = " + "9" * 5000, "not valid TOML"),
    ],
    ids=lambda text: text[-30:],
)
def test_one_bad_entry_is_named_and_nothing_is_imported(book, entry, message):
    with pytest.raises(UsageError, match=message):
        book.import_(GOOD + entry)
    assert book.list() == book.history() == []


def test_a_newer_or_oversized_file_is_refused(book, tmp_path):
    with pytest.raises(UsageError, match="newer sqlparley"):
        book.import_("format = 2\nnovelty = 1")
    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(file.MAX_LENGTH * 100)
    with pytest.raises(UsageError, match="at most"):
        book.import_(file.load(tmp_path / "huge"))


def exported(text):
    strategy = Strategy("s", "query", text, text, (Example(text, text, text),))
    return file.as_toml([Hint("h", "question", text, "sqlite", (strategy,))])


PIECES = [*"\"'\\ \t\n\r\0\x1b\x7f\u202eé", '"""', " from ", " and ", "x" * 50]


@given(st.lists(st.sampled_from(PIECES) | st.text(min_size=1), min_size=1).map("".join))
def test_any_text_survives_and_none_acts_on_a_terminal(text):
    written = exported(text)
    (hint,) = tomllib.loads(written)["hint"]
    (strategy,) = hint["strategy"]
    assert {hint["question"], strategy["sql"], *strategy["example"][0].values()} == {text}
    assert not set(written) & set("\r\0\x1b\u202e")


def test_a_long_query_has_a_line_for_each_clause():
    sql = 'select c."name", sum(total) from customers c left join orders o on o.customer_id = c.id group by 1'
    lines = '"""\nselect c."name", sum(total) \\\nfrom customers c \\\nleft join orders o on o.customer_id = c.id \\\ngroup by 1"""'
    assert f"\nsql = {lines}\n" in exported(sql)


def test_saving_replaces_an_export_and_nothing_else(tmp_path, shop):
    path, text = tmp_path / "hints.toml", exported("select 1")
    file.save(file.as_toml([]), path)
    file.save(text, path)
    assert file.load(path) == text
    assert list(tmp_path.iterdir()) == [path]
    (tmp_path / "link.toml").symlink_to(shop)
    (tmp_path / "empty.db").touch()
    for other in (shop, tmp_path / "link.toml", tmp_path / "empty.db", tmp_path):
        with pytest.raises(UsageError, match="not an export"):
            file.save(text, other)
    with pytest.raises(UsageError, match="Cannot write"):
        file.save(text, tmp_path / "missing" / "hints.toml")

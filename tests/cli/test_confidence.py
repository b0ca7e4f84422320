"""The account, the doubt and the rival in a terminal."""

import io

import pytest
from confidences import ALL_ORDERS, MARKUP, RIVAL, rate_by_first_word
from replies import scripted

from sqlparley.cli.chat import Chat
from sqlparley.cli.terminal import Terminal

DOUBT = "sqlparley is not sure of this answer: about 41% likely to be right."


@pytest.fixture
def database(shop, monkeypatch):
    rate_by_first_word(monkeypatch)
    with scripted(shop, ALL_ORDERS)[0] as database:
        yield database


@pytest.fixture
def chat(database, monkeypatch, capsys):
    def chat(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        Chat(database, "c").loop()
        return capsys.readouterr()

    return chat


def test_only_a_rated_answer_says_how_sure_it_is(chat):
    assert chat("sure count of orders").out.endswith("✓ Probably right\n")
    out = chat("unrated count of orders").out
    assert "from orders\nThe number of orders.\n" in out
    assert "right" not in out


def test_a_rival_is_offered_as_text_and_taken_without_a_lesson(chat, database):
    out, err = chat("doubtful count of whopper orders", "/rival", "/rival")
    assert (
        f"{DOUBT}\nYou may have meant: The first few orders {MARKUP}\\x1b[2J.\nType /rival" in out
    )
    assert "The number of orders, where the id is less than 8." in out
    assert err.count("no other reading") == 1
    assert [sql for _, sql in database.conversation("c").turns()] == [RIVAL.sql]
    assert database.hints.list() == []


def test_a_rival_that_is_then_accepted_is_learned(chat, database):
    assert "Accepted" in chat("doubtful count of whopper orders", "/rival", "/accept").err
    assert database.hints.list()


def test_csv_stays_pure_and_the_doubt_goes_to_stderr(database, capsys):
    answer = database.ask("doubtful count of orders")
    Terminal().show(answer, instead_of_table=answer.to_csv())
    out, err = capsys.readouterr()
    assert out == answer.to_csv()
    assert all(text in err for text in ("The number of orders.", DOUBT, "where id < 8"))

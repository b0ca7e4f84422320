"""What the shipped weights have learnt, on schemas that they were not trained on."""

import numpy as np
import pytest

from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.linking.linker import Linker
from sqlparley.models.embedder import embed, vectors

pytestmark = pytest.mark.real_model

LIBRARY = """
create table author(id integer primary key, name text);
create table book(id integer primary key, title text, author_id int references author, pages int);
create table member(id integer primary key, name text, town text);
create table loan(id integer primary key, book_id int references book,
    member_id int references member, lent_on date, fine real);
insert into author values (1, 'Ida Quillfeather'), (2, 'Tom Brook');
insert into book values (1, 'Ida Quillfeather', 2, 90), (2, 'Come Back', 1, 300);
"""


@pytest.fixture
def linker(shop):
    return Linker(Snapshot(SqliteEngine(shop)))


@pytest.mark.parametrize(
    ("question", "needed"),
    [
        ("revenue by month", {"orders": {"total", "ordered_on"}}),
        ("who spends the most", {"orders": {"total"}, "customers": {"name"}}),
        ("cheapest thing we sell", {"products": {"name", "price"}}),
        ("units sold per category", {"order_items": {"quantity"}, "products": {"category_id"}}),
        ("show everything about the products", {"products": {"*"}}),
    ],
)
def test_everyday_words_find_their_columns(linker, question, needed):
    kept = linker.link(question).kept
    assert {table: names & {*kept.get(table, ())} for table, names in needed.items()} == needed


def test_a_plain_question_keeps_little(linker):
    assert [*linker.link("how many customers are there").kept] == ["customers"]


def test_the_history_mark_carries_a_fragment(linker):
    for table in ("products", "customers"):
        links = linker.link("just the first 3", ["list them by name"], {table: ["name"]})
        assert links.tables[0].name == table


def test_a_new_topic_outweighs_the_history(linker):
    links = linker.link(
        "how many customers are there", ["list categories"], {"categories": ["name"]}
    )
    assert links.tables[0].name == "customers"


def test_a_value_is_offered_for_the_column_that_is_meant(make_db):
    linker = Linker(Snapshot(SqliteEngine(make_db(LIBRARY))))

    def offered(question):
        return [f"{match.table}.{match.column}" for match in linker.link(question).values]

    assert offered("books written by Ida Quillfeather") == ["author.name"]
    assert offered("how many pages does the book 'Come Back' have") == ["book.title"]
    assert offered("members who didnt come back") == []


def test_a_comment_explains_a_cryptic_name(make_db):
    path = make_db("""create table staff(id integer primary key,
        xq real, -- salary
        xr real -- height
    )""")
    linker = Linker(Snapshot(SqliteEngine(path)))
    for word, meant, other in [("salary", "xq", "xr"), ("height", "xr", "xq")]:
        scores = linker.link(f"average {word}").column_scores
        assert scores["staff", meant] > scores["staff", other]


def test_batching_changes_no_vector():
    texts = ["price", "a much longer text than the others", "cost", ""]
    assert np.allclose(vectors(texts), [embed([text])[0] for text in texts], atol=1e-5)

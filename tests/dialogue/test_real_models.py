import pytest

from sqlparley.dialogue import gda
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex
from sqlparley.dialogue.tracker import Tracker
from sqlparley.models.embedded.model import EmbeddedModel

pytestmark = pytest.mark.real_model

BOOKS = {"book": 0.9, "book.title": 0.7, "author": 0.4, "sale": 0.1}
SALES = {"sale": 0.9, "sale.amount": 0.8, "shop": 0.4, "book": 0.1}
STAFF = {"clerk": 0.9, "clerk.hired": 0.6, "shop": 0.1}
HISTORY = (
    PastTurn("list the books by Le Guin", "books", probabilities=BOOKS),
    PastTurn("paperbacks only", "paperbacks", probabilities=BOOKS, anchor=0),
    PastTurn("January sales in France", "sales", probabilities=SALES),
    PastTurn("by city", "sales by city", probabilities=SALES, anchor=2),
)


@pytest.mark.parametrize(
    ("question", "probabilities", "base"),
    [
        ("and February?", SALES, "sales by city"),
        ("Which city had the highest revenue?", SALES, "sales by city"),
        ("back to the novels, how many?", {}, "paperbacks"),
        ("Who was our most recent hire?", STAFF, None),
    ],
)
def test_the_base_query_with_minilm(question, probabilities, base):
    tracker = Tracker(EmbeddedModel(), sace=True, gda=False)
    assert tracker.track(question, probabilities, HISTORY, str).base_sql == base


def test_a_shipped_trajectory_is_found_by_meaning():
    anchor = "select name from shop join sale on id = shop_id group by id order by count(*) limit 1"
    question = "which client spent most; who came second"
    [found] = TrajectoryIndex().search(question, anchor, 9, EmbeddedModel(), 1)
    assert found.turn.sql.endswith("LIMIT 1 OFFSET 1")


def test_a_related_question_lowers_the_perplexity_more():
    schema = "Tables:\nsale(country text, sold date, amount real)\nclerk(name text, hired date)"
    earlier = {0: "total sales in France in January", 1: "who was hired first"}
    found = gda.strengths(EmbeddedModel(), schema, "total sales in France in February", earlier)
    assert found[0] > max(found[1], gda.ANCHOR_THRESHOLD)

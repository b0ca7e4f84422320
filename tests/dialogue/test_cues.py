import pytest

from sqlparley.dialogue import cues, rewriting


@pytest.mark.parametrize(
    "question",
    [
        *("only 2023", "by city", "and February?", "OK, what about the northern region then"),
        *("What are their last names?", "how many are still open", "show it per month as well"),
        "older than 10 days, with serial and issue",
    ],
)
def test_fragments(question):
    assert cues.is_fragment(question)


@pytest.mark.parametrize(
    "question",
    [
        "How many orders came in this year?",
        "List the customers that live in Oslo",
        "In which city do most customers live?",
        "How many employees are there in Calgary?",
    ],
)
def test_whole_questions(question):
    assert not cues.is_fragment(question)


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("back to the albums", "the albums"),
        ("OK, let's go back to monthly sales, Germany only", "monthly sales"),
        ("flights on that booking from before", "flights on that booking from before"),
        ("chairlifts from before 2005", None),
        ("who spends most during back to school", None),
    ],
)
def test_returning_to_a_topic(question, topic):
    assert cues.topic_returned_to(question) == topic


def test_a_self_contained_form_keeps_the_opening_and_the_last_changes():
    thread = ["how many shops are open", "total sales of all shops", *(f"in {n}" for n in range(9))]
    assert rewriting.joined(thread, "by city") == "total sales of all shops; in 7; in 8; by city"
    assert rewriting.joined(thread, "list all the shop names") == "list all the shop names"

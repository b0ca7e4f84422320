from sqlparley.database.sqlite import SqliteEngine
from sqlparley.linking.groups import focus
from sqlparley.linking.links import Links
from sqlparley.linking.values import ValueMatch

SCHEMA = """
create table tutor (id integer primary key, salary real);
create table lesson (id integer primary key, tutor_id int references tutor);
create table room (id integer primary key, tutor_id int references tutor);
create table coach (id integer primary key, name text);
create table drill (id integer primary key, coach_id int references coach);
create table notes (body text);
"""


def focused(make_db, question, have=(), budget=90, **scores):
    catalog = SqliteEngine(make_db(SCHEMA)).catalog()
    values = (ValueMatch("coach", "name", "Ace", "ace"),)
    links = Links(
        catalog.tables, {("tutor", "salary"): 0.8}, values, scores, dict.fromkeys(scores, ())
    )
    return focus(links, catalog, question, budget, have)


def test_the_group_that_covers_the_question_is_shown_whole_and_alone(make_db):
    links = focused(make_db, "salary per lesson", coach=0.5, lesson=0.4, tutor=0.3)
    assert set(links.kept) == {"tutor", "lesson", "room"}
    assert links.values == ()
    assert "coach" not in links.table_scores


def test_a_group_that_is_too_wide_is_not_filled_in(make_db):
    links = focused(make_db, "salary per lesson", budget=3, lesson=0.6, tutor=0.5)
    assert set(links.kept) == {"tutor", "lesson"}


def test_only_named_and_base_tables_stay_from_outside(make_db):
    scores = {"lesson": 0.9, "tutor": 0.9, "coach": 0.6, "drill": 0.2, "notes": 0.6}
    links = focused(make_db, "tutor salary per lesson and coach", have=["drill"], **scores)
    assert set(links.kept) == {"lesson", "tutor", "room", "coach", "drill"}

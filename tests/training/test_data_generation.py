"""Generated questions: their queries run, and mean what the words say."""

import re
from random import Random

import pytest
from copies import comparable, copy_database
from replies import PLAIN

import sqlparley
from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import UsageError
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.sql.fan_out import repeated_sums
from sqlparley.training.data.build import Recipe, build
from sqlparley.training.data.generation import filters, generate, lists, measures, values
from sqlparley.training.data.generation.query import Query
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.generation.world import World
from sqlparley.training.data.refusals import unanswerable

STUDIO = """
create table staff (
    id integer primary key, last_name text, first_name text, manager_id integer references staff,
    password text
);
create table clip (
    id integer primary key, title text, duration_ms integer, editor_id integer references staff
);
insert into staff values (1, 'Abel', 'Ida', null, 'hunter'), (2, 'Bly', 'Joe', 1, 'hunter'),
    (3, 'Cho', 'Kim', 1, 'hunter');
insert into clip values (1, 'Dawn', 120000, 2), (2, 'Noon', 300000, 2), (3, 'Dusk', 600000, null);
"""


@pytest.fixture(scope="module")
def turns(shop):
    return [turn for talk in generate("shop", open_engine(shop), 300).talks for turn in talk]


def draws(path, table, draw, count=60):
    world = World(Snapshot(open_engine(path)))
    scene, found = Scene(world, world.things[table], Random(0)), []
    for _ in range(count):
        try:
            found.append(draw(scene))
        except NoFitError:
            continue
    assert found
    return scene, found


def test_every_query_runs_and_no_total_is_repeated_by_a_join(shop, catalog, turns):
    db = sqlparley.connect(shop)
    assert len(turns) >= 300
    for turn in turns:
        assert db.run(turn.sql).outcome == "answered", turn
        assert not repeated_sums(guard.check(turn.sql, "sqlite"), catalog), turn


@pytest.mark.parametrize(
    "sign", [" over (", "100.0 *", " having ", " limit ", "strftime(", "distinct"]
)
def test_the_known_kinds_of_query_come_up(turns, sign):
    assert any(sign in turn.sql for turn in turns)


def test_an_opening_query_has_every_year_that_was_said_and_no_other_condition(shop):
    for turn, *_ in generate("shop", open_engine(shop), 120, seed=1).talks:
        if not turn.term:
            said = set(re.findall(r"\b20\d\d\b", turn.question.replace("after 20", "")))
            assert said <= set(re.findall(r"20\d\d", turn.sql)), turn
            for city in re.findall(r"(?:city|name|status) !?= '([^']+)'", turn.sql):
                assert city in turn.question, turn


def test_revenue_moves_to_the_line_items_when_a_product_is_named(shop):
    def by_product(scene):
        test = values.value(scene, next(s for s in scene.spots("label") if s.place.by_line))
        return Query(measures=(measures.revenue(scene),)), test

    scene, [(query, test), *_] = draws(shop, "orders", by_product, 1)
    assert query.sql(scene) == "select sum(orders.total) from orders"
    assert query.where(test).sql(scene) == (
        "select sum(order_items.unit_price * order_items.quantity) from order_items "
        f"where products.name = '{test.alone}'"
    )


def test_a_bound_is_said_in_a_person_s_units_and_written_in_the_stored_ones(make_db):
    _, tests = draws(make_db(STUDIO), "clip", filters.comparison)
    in_minutes = {(t.alone, t.sql) for t in tests if re.fullmatch(r"over \d+ minutes", t.alone)}
    assert in_minutes
    for said, sql in in_minutes:
        assert sql == f"clip.duration_ms > {int(said.split()[1]) * 60_000}"


def test_having_none_survives_a_null_key(make_db):
    scene, tests = draws(make_db(STUDIO), "staff", filters.related)
    test = next(test for test in tests if test.phrase == "with no clips")
    assert scene.rows_of(Query(("staff.id",), filters=(test,)).sql(scene)) == [(1,), (3,)]


def test_who_reports_to_whom(make_db):
    scene, steps = draws(make_db(STUDIO), "staff", lambda s: lists.hierarchy(s, Query()), 200)
    rows = {text: scene.rows_of(query.sql(scene)) for query, text in steps}
    assert rows["who reports to Ida Abel"] == [("Joe", "Bly"), ("Kim", "Cho")]
    assert rows["who does Joe Bly report to"] == [("Ida", "Abel")]


def test_a_password_is_never_asked_about(make_db):
    talks = generate("studio", open_engine(make_db(STUDIO)), 150).talks
    assert not re.search("password|hunter", str(talks))


def test_a_seed_fixes_every_draw(shop):
    first, again, other = (generate("shop", open_engine(shop), 20, n).talks for n in (5, 5, 6))
    assert first == again != other


def test_odd_names_and_a_tiny_table_give_what_they_can(make_db):
    path = make_db(
        """create table "order" ("group" text, "unit @ price" real, "a""b" text);
        insert into "order" values ('It''s', 2.5, 'x'), ('Top', 7, null)"""
    )
    talks = generate("odd", open_engine(path), 60).talks
    assert talks
    assert all(sqlparley.connect(path).run(t.sql).outcome == "answered" for k in talks for t in k)


def test_a_database_without_rows_is_refused(make_db):
    with pytest.raises(UsageError, match="Does it have any rows"):
        generate("bare", open_engine(make_db("create table t (id integer, name text)")), 10)


def test_a_refusal_never_asks_for_what_is_stored_under_another_name(make_db):
    catalog = open_engine(make_db("create table inn (name text, stars integer)")).catalog()
    questions = " ".join(unanswerable(catalog, Random(n)) for n in range(200))
    assert "salary" in questions
    assert "rating" not in questions


def test_on_another_engine_the_gold_is_its_own_and_the_reply_is_sqlite(shop, tmp_path):
    location = str(tmp_path / "copy.duckdb")
    copy_database(shop, location, "duckdb")
    source = generate("copy", open_engine(location), 8)
    built = build([source], Recipe(settings=Settings(frozenset(PLAIN)), noisy=False))
    assert len(built.examples) >= 8
    turn = next(turn for talk in source.talks for turn in talk if turn.written)
    theirs, ours = (
        sqlparley.connect(location).run(turn.sql),
        sqlparley.connect(shop).run(turn.written),
    )
    assert comparable(theirs.rows) == comparable(ours.rows)
    for example in built.examples:
        sql = example.messages[-1].content.partition("\nsql: ")[2]
        assert sqlparley.connect(shop).run(sql).outcome == "answered"

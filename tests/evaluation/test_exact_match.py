import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlparley.evaluation.exact_match import exact_match
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table

CATALOG = Catalog(
    tables=(
        Table("Farm", tuple(map(Column, ["id", "Name", "acres", "barns"]))),
        Table("Goat", tuple(map(Column, ["id", "Name", "farm_id", "age"]))),
    ),
    foreign_keys=(ForeignKey("Goat", ("farm_id",), "Farm", ("id",)),),
)
FARMS = "SELECT name FROM farm"
JOINED = "FROM farm JOIN goat ON farm.id = goat.farm_id"
GOATS = "SELECT farm_id FROM goat"

# Each template is filled in twice, to give the two queries.
SAME = [
    ("SELECT {} FROM farm", "name, max(acres)", "MAX(Farm.acres), NAME"),
    ("SELECT {} FROM farm", "DISTINCT name", '"name"'),
    ("SELECT {} FROM farm", "count(DISTINCT name)", "count(name)"),
    ("SELECT {} FROM farm", "avg(acres / barns)", "avg(acres/barns)"),
    ("SELECT {}", "T1.age FROM goat AS T1;", "Goat.age from Goat"),
    ("SELECT {} " + JOINED, "farm.id", "goat.farm_id"),
    ("SELECT age {}", JOINED, "FROM goat JOIN farm ON goat.age = farm.acres"),
    ("SELECT age {}", JOINED, "FROM goat JOIN farm"),
    ("SELECT age " + JOINED + "{}", "", " OR farm.id = goat.id"),
    (FARMS + " WHERE {}", 'name <> "Elm"', "name != 'Oak'"),
    (FARMS + " WHERE {}", "acres > -1.5 AND barns = 2", "barns = acres AND acres > 9"),
    (FARMS + " WHERE {}", "acres BETWEEN 1 AND 2", "acres BETWEEN 3 AND 4"),
    (FARMS + " WHERE {}", "name NOT LIKE 'a%'", "name NOT LIKE '%b'"),
    (FARMS + " WHERE id NOT IN (" + GOATS + " WHERE age > {})", "1", "2"),
    (FARMS + " GROUP BY name HAVING count(*) > {}", "1", "2"),
    (FARMS + " ORDER BY {}", "acres ASC LIMIT 1", "acres LIMIT 5"),
    (FARMS + " ORDER BY {}", "acres DESC, barns", "acres, barns DESC"),
    ("SELECT id, name FROM farm UNION SELECT {} FROM goat", "id, name", "name, id"),
    (
        "SELECT {} FROM farm AS a EXCEPT SELECT a.name FROM goat AS a",
        "a.name",
        "farm.name",
    ),
]
DIFFERENT = [
    ("SELECT {} FROM farm", "name", "name, name"),
    ("SELECT {} FROM farm", "min(acres)", "max(acres)"),
    ("SELECT {} FROM farm", "count(*)", "count(id)"),
    ("SELECT {} FROM farm", "acres - barns", "barns - acres"),
    ("SELECT {} " + JOINED, "farm.name", "goat.name"),
    ("SELECT age {}", "FROM goat", JOINED),
    ("SELECT age " + JOINED + "{}", "", " AND goat.name LIKE 'a'"),
    (FARMS + " WHERE {}", "acres > 1", "acres >= 1"),
    (FARMS + " WHERE {}", "acres > 1 AND barns > 1", "acres > 1 OR barns > 1"),
    (FARMS + " WHERE name {} 'a'", "LIKE", "NOT LIKE"),
    (FARMS + " WHERE id {} (" + GOATS + ")", "IN", "NOT IN"),
    (FARMS + " WHERE id = {}", "1", f"({GOATS})"),
    (FARMS + " WHERE id IN (SELECT {} FROM goat)", "farm_id", "DISTINCT farm_id"),
    (FARMS + " WHERE id IN (" + GOATS + " WHERE {})", "age = 1 AND id = 1", "id = 1 AND age = 1"),
    ("SELECT count(*) FROM (" + GOATS + " WHERE age > {})", "1", "2"),
    (FARMS + " GROUP BY {}", "name, acres", "acres, name"),
    (FARMS + " GROUP BY name{}", "", " HAVING count(*) > 1"),
    (FARMS + " ORDER BY {}", "acres", "acres DESC"),
    (FARMS + " ORDER BY {}", "acres, barns", "barns, acres"),
    (FARMS + "{}", "", " LIMIT 1"),
    (FARMS + " {} SELECT name FROM goat", "UNION", "INTERSECT"),
    (FARMS + " UNION SELECT name FROM goat{}", "", " ORDER BY name"),
    (FARMS + " UNION " + FARMS + " {} " + FARMS, "UNION", "EXCEPT"),
    ("{}", f"{FARMS} EXCEPT {GOATS}", f"{GOATS} EXCEPT {FARMS}"),
]
UNREADABLE = [
    "",
    "-- nothing",
    "SELECT",
    "SELECT 'unclosed",
    "DELETE FROM farm",
    f"{FARMS} WHERE",
    f"{FARMS} )",
    f"{FARMS}; {FARMS}",
    "SELECT colour FROM farm",
    "SELECT name FROM barn",
    "SELECT x.name FROM farm",
    "SELECT name FROM other.farm",
    "SELECT 1 FROM farm",
    "SELECT farm.* FROM farm",
    "SELECT name AS title FROM farm",
    "SELECT lower(name) FROM farm",
    "SELECT var_map(name) FROM farm",
    "SELECT max(acres, barns) FROM farm",
    "SELECT count() FROM farm",
    "SELECT count(*) OVER () FROM farm",
    "SELECT acres + barns + id FROM farm",
    f"WITH g AS ({GOATS}) {FARMS}",
    f"SELECT count(*) FROM ({GOATS}) AS g",
    f"{FARMS}, goat",
    f"{FARMS} LEFT JOIN goat ON farm.id = goat.farm_id",
    f"{FARMS} JOIN goat USING (id)",
    f"{FARMS} WHERE name IS NULL",
    f"{FARMS} WHERE id IN (1, 2)",
    f"{FARMS} WHERE NOT id = 1",
    f"{FARMS} WHERE acres > barns + 1",
    f"{FARMS} WHERE name = upper('a')",
    f"{FARMS} WHERE id = 1 AND (acres = 2 OR barns = 3)",
    f"{FARMS} WHERE EXISTS ({GOATS})",
    f"{FARMS} ORDER BY name NULLS LAST",
    f"{FARMS} LIMIT 1 OFFSET 1",
    f"{FARMS} UNION ALL {FARMS}",
    pytest.param(f"SELECT {'(' * 2000}name{')' * 2000} FROM farm", id="deep"),
    pytest.param(" UNION ".join([FARMS] * 1100), id="long"),
]


@pytest.mark.parametrize(("template", "one", "other"), SAME)
def test_differences_that_are_ignored(template, one, other):
    assert exact_match(template.format(one), template.format(other), CATALOG)


@pytest.mark.parametrize(("template", "one", "other"), DIFFERENT)
def test_differences_that_count(template, one, other):
    one, other = template.format(one), template.format(other)
    assert exact_match(one, one, CATALOG)
    assert exact_match(other, other, CATALOG)
    assert not exact_match(one, other, CATALOG)


@pytest.mark.parametrize("sql", UNREADABLE)
def test_text_outside_the_grammar_matches_nothing(sql):
    assert not exact_match(sql, sql, CATALOG)
    assert not exact_match(FARMS, sql, CATALOG)


WORDS = "SELECT FROM WHERE JOIN ON AS IN NOT AND UNION LIMIT farm name count ( ) * , . = - 1 1e 'a'"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=10))
def test_any_text_gets_a_verdict(words):
    assert not exact_match("SELECT age FROM goat", " ".join([FARMS, *words]), CATALOG)

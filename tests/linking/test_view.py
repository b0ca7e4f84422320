from sqlparley.linking.links import Links
from sqlparley.linking.values import ValueMatch
from sqlparley.linking.view import MOST_OTHER_TABLES, choose_view
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table


def table(name, width):
    fields = (Column(f"c{n}") for n in range(width - 2))
    return Table(name, (Column("id", primary_key=True), Column("up"), *fields), comment=f"a {name}")


# Each of the first five points to the one before it.
TABLES = tuple(table(f"t{n}", 10) for n in range(40))
CATALOG = Catalog(
    TABLES, tuple(ForeignKey(f"t{n + 1}", ("up",), f"t{n}", ("id",)) for n in range(4))
)


def links(kept, **others):
    ranked = sorted(TABLES, key=lambda t: [*kept].index(t.name) if t.name in kept else len(kept))
    return Links(tuple(ranked), kept=kept, **others)


def shown(view):
    return {t.name: [column.name for column in t.columns] for t in view.tables}


def test_a_schema_that_fits_is_shown_whole():
    view = choose_view(CATALOG, links({"t3": []}), 400, {})
    assert (view.tables, view.other_tables) == (TABLES, ())


def test_pruning_shows_only_kept_and_pinned_tables_and_all_their_columns():
    view = choose_view(CATALOG, links({"t9": ["c1"]}), 400, {"T7": []}, prune=True)
    assert view.tables == (TABLES[7], TABLES[9])
    assert len(view.other_tables) == MOST_OTHER_TABLES
    assert "t0" in view.other_tables
    assert not {"t7", "t9"} & {*view.other_tables}


def test_a_big_schema_does_not_fill_the_budget_with_unlikely_tables():
    assert [*shown(choose_view(CATALOG, links({"t9": []}), 90, {}))] == ["t9"]


def test_the_tables_between_a_pinned_and_a_kept_one_are_shown():
    assert [*shown(choose_view(CATALOG, links({"t3": []}), 90, {"t1": []}))] == ["t1", "t2", "t3"]


def test_a_tight_budget_keeps_keys_pinned_columns_values_and_then_the_likeliest():
    scores = {("t0", "c7"): 0.9, ("t0", "c6"): 0.8, ("t1", "c5"): 0.7, ("t1", "c4"): 0.1}
    values = (ValueMatch("t1", "c2", "x"), ValueMatch("t30", "c2", "x"))
    found = links({"t0": ["c7"], "t1": []}, column_scores=scores, values=values)
    view = choose_view(CATALOG, found, 8, {"t0": ["c0", "*"]})
    assert shown(view) == {"t0": ["id", "c0", "c6", "c7"], "t1": ["id", "up", "c2", "c5"]}
    assert view.values == values[:1]


def test_the_least_likely_kept_table_gives_way():
    view = choose_view(CATALOG, links({"t20": [], "t10": [], "t30": []}), 9, {})
    assert [*shown(view)] == ["t10", "t20"]


def test_unranked_links_fill_the_budget_in_order_and_never_prune():
    assert [*shown(choose_view(CATALOG, Links(TABLES), 30, {}))] == ["t0", "t1", "t2"]
    assert choose_view(CATALOG, Links(TABLES), 400, {}, prune=True).tables == TABLES

from sqlparley.training.corpus import read_domains
from sqlparley.training.variation import Variation

FILE = """\
maker(id int pk, name text ['Zenwick',..])
{0}(id int pk, title text, maker_id int -> maker.id, price real)

{0}s by Zenwick => select {0}.title from {0} where maker.name = 'Zenwick'
their prices => select {0}.price from {0} where maker.name = 'Zenwick'
"""


def test_batches_are_varied_but_their_labels_stay_true(tmp_path):
    for noun in ("boat", "lamp", "kite"):
        (tmp_path / f"{noun}.txt").write_text(FILE.format(noun))
    variation = Variation(list(read_domains([tmp_path], None)), seed=0)
    batches = [variation.batch(*step) for _ in range(40) for step in variation.epoch()]
    meant, marks_are_right = set(), set()
    for batch in batches:
        tables = batch.catalog.tables
        assert len({table.name for table in tables}) == len(tables)
        assert [len(t.columns) for t in batch.wording] == [len(t.columns) for t in tables]
        for request, gold in zip(batch.requests, batch.golds, strict=True):
            assert all(batch.catalog.table(table) for table in gold.used)
            meant |= {(c.match.value, gold.means(c.match)) for c in request.candidates}
            if request.question == "their prices":
                marks_are_right.add(request.previous.keys() == gold.used.keys())
    assert marks_are_right == {True, False}
    assert meant > {("Zenwick", True), ("Zenwick", False)}
    assert {value for value, is_meant in meant if is_meant} == {"Zenwick"}
    assert max(len(batch.catalog.tables) for batch in batches) > 2

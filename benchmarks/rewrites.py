"""How often each rewrite changes, or its form casts doubt on, a query that was right.

usage: python benchmarks/rewrites.py FILE... [--databases DIR] [--show]

The files are those that `sqlparley train data` reads.
"""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlparley.agent.doubts import form_doubts
from sqlparley.agent.rewrites import REWRITES
from sqlparley.agent.turn import Turn
from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.hints.briefing import Briefing
from sqlparley.linking.links import Links
from sqlparley.settings import Settings
from sqlparley.sql import guard, joins
from sqlparley.training.input_files import read_inputs


def changes(database, dialogues, *, is_short):
    """For each turn, the checks that fire, with its question and query."""
    with closing(SqliteEngine(database)) as engine:
        snapshot = Snapshot(engine)
        shared = (snapshot, Links(()), Settings(), Briefing(snapshot.catalog))
        for dialogue in dialogues:
            earlier, base = (), None
            for each in dialogue.turns:
                if not (tree := guard.parsed(each.sql, "sqlite")):
                    break
                if is_short:
                    joins.expand(tree, snapshot.catalog)
                turn, base = Turn(each.question, "", earlier, base, *shared), tree.sql("sqlite")
                rewrites = REWRITES if tree.key == "select" and tree.args.get("from_") else ()
                fired = [check.__name__ for check in (form_doubts, *rewrites) if check(tree, turn)]
                yield fired, each
                earlier = () if each.evidence else (*earlier, each.question)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", type=Path)
parser.add_argument("--databases", type=Path)
parser.add_argument("--show", action="store_true")
options, counts, turns = parser.parse_args(), Counter(), 0
with tempfile.TemporaryDirectory() as folder:
    for database, dialogues, short in read_inputs(options.files, options.databases, Path(folder)):
        for names, each in changes(database, dialogues, is_short=bool(short)):
            counts.update(names)
            turns += 1
            if names and options.show:
                print(*names, each.question, each.sql, sep=" | ")
print(f"{turns} turns:", dict(counts))

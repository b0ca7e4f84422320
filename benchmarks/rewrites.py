"""How often each rewrite changes a query that was right: python benchmarks/rewrites.py WORKPLACE"""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from sqlparley.agent.rewrites import REWRITES
from sqlparley.agent.turn import Turn
from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.hints.briefing import Briefing
from sqlparley.linking.links import Links
from sqlparley.settings import Settings
from sqlparley.sql import guard, joins
from sqlparley.training.workplace import read_workplace


def changes(path, folder):
    """For each turn, the rewrites that fire, with its question and query."""
    dialogues = read_workplace(path, database := Path(folder) / f"{path.stem}.sqlite")
    with closing(SqliteEngine(database)) as engine:
        snapshot = Snapshot(engine)
        shared = (snapshot, Links(()), Settings(), Briefing(snapshot.catalog))
        for dialogue in dialogues:
            earlier, base = (), None
            for each in dialogue.turns:
                tree = guard.check(each.sql, "sqlite")
                joins.expand(tree, snapshot.catalog)
                turn = Turn(each.question, "", earlier, base, *shared)
                rewrites = REWRITES if tree.key == "select" and tree.args.get("from_") else ()
                yield [rewrite.__name__ for rewrite in rewrites if rewrite(tree, turn)], each
                earlier, base = () if each.evidence else (*earlier, each.question), each.sql


counts, turns = Counter(), 0
with tempfile.TemporaryDirectory() as folder:
    for path in sorted(Path(sys.argv[1]).glob("*.txt")):
        for names, each in changes(path, folder):
            counts.update(names)
            turns += 1
            if names and "--show" in sys.argv:
                print(*names, each.question, each.sql, sep=" | ")
print(f"{turns} turns:", dict(counts))

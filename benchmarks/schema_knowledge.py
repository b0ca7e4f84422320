"""Precision and recall of found values and inferred keys, against gold SQL and declared keys.

python benchmarks/schema_knowledge.py DATABASES QUESTIONS.jsonl [--every K] [--errors]
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import sqlglot
from sqlglot import exp

from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.evaluation.datasets import Dialogue, find_database, read_dialogues
from sqlparley.linking.values import ValueFinder
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.inferred_keys import infer_keys
from sqlparley.text import fold
from sqlparley.vocabulary import stems


def literals(sql: str) -> set[str]:
    """Spider writes many of its strings in double quotes."""
    try:
        tree = sqlglot.parse_one(sql, "sqlite")
    except sqlglot.errors.SqlglotError:
        return set()
    texts = [node.name for node in tree.find_all(exp.Literal) if node.is_string]
    texts += [node.name for node in tree.find_all(exp.Identifier) if node.quoted]
    return {fold(text) for text in texts if any(map(str.isalpha, text))}


def score_values(snapshot: Snapshot, dialogues: list[Dialogue], errors: bool) -> Counter[str]:
    """A literal is wanted at the turn that brings it in, if the database holds it."""
    tables, counts = snapshot.catalog.tables, Counter[str]()
    samples = [sample for table in tables for sample in snapshot.samples(table).values()]
    stored = {fold(str(v)) for sample in samples if sample.kind == "text" for v in sample.values}
    names = [table.name for table in tables] + [c.name for table in tables for c in table.columns]
    finder = ValueFinder(snapshot, set(stems(" ".join(names))))
    for dialogue in dialogues if stored else ():
        earlier: set[str] = set()
        for turn in dialogue.turns:
            gold = literals(turn.sql)
            wanted = (gold & stored) - earlier
            earlier |= gold
            offered = {fold(match.value) for match in finder.find(turn.question, tables)}
            counts.update(turns=1, offered=len(offered), right=len(offered & gold))
            counts.update(wanted=len(wanted), found=len(wanted & offered))
            if errors and (offered - gold or wanted - offered):
                print(f"{turn.question} +{sorted(offered - gold)} -{sorted(wanted - offered)}")
    return counts


def score_keys(catalog: Catalog, errors: bool) -> Counter[str]:
    declared = {key for key in catalog.foreign_keys if len(key.child_columns) == 1}
    added = infer_keys(catalog)
    inferred = infer_keys(replace(catalog, foreign_keys=())) if declared else []
    for key in inferred if errors else ():
        if key not in declared:
            print("not declared:", key.child, *key.child_columns, key.parent, *key.parent_columns)
    return Counter(
        databases=1,
        declared=len(declared),
        inferred=len(inferred),
        recovered=len(declared.intersection(inferred)),
        added=len(added),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--errors", action="store_true")
    args = parser.parse_args()
    dialogues = sorted(read_dialogues(args.questions)[:: args.every], key=lambda d: d.db_id)
    total = Counter[str]()
    for name, group in groupby(dialogues, key=lambda dialogue: dialogue.db_id):
        if path := find_database(args.databases, name):
            engine = SqliteEngine(path)
            total += score_values(Snapshot(engine), list(group), args.errors)
            total += score_keys(engine.catalog(), args.errors)

    def share(part: str, whole: str) -> str:
        return f"{total[part] / max(total[whole], 1):.1%} of {total[whole]}"

    print(f"Values, {total['turns']} turns:", end=" ")
    print(f"precision {share('right', 'offered')}, recall {share('found', 'wanted')}")
    print(f"Keys, {total['databases']} databases:", end=" ")
    print(f"precision {share('recovered', 'inferred')}, recall {share('recovered', 'declared')}")
    print(f"Keys added beside the declared ones: {total['added']}")


if __name__ == "__main__":
    main()

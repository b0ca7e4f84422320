"""Recall and redundancy of SESE and the simple ranker, side by side.

    python benchmarks/linking.py DATA/sparc/dev.jsonl --databases DATA/databases

The history marks are the linker's own likeliest items of the turn before, never the gold query's.
"""

import argparse
import logging
import sys
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import mean, median

from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import SqlparleyError
from sqlparley.evaluation.datasets import Dialogue, find_database, read_dialogues
from sqlparley.linking.linker import Linker
from sqlparley.linking.links import STAR, Links, keep
from sqlparley.training.corpus import Gold, read_gold
from sqlparley.training.thresholds import has_columns, has_tables

SCORERS = ("sese", "simple")
LIKELY = 0.5
SHARES = (
    *("table recall", "column recall", "table redundancy", "column redundancy"),
    *("values right", "values found"),
)
Figures = dict[str, list[float]]


def redundancy(kept: set[str], needed: set[str]) -> float:
    return len(kept - needed) / len(kept) if needed <= kept else 1.0


def note_turn(figures: Figures, links: Links, gold: Gold, offered: Links) -> None:
    kept, needed = links.kept, gold.used
    figures["table recall"].append(has_tables(kept, needed))
    figures["column recall"].append(has_columns(kept, needed))
    figures["table redundancy"].append(redundancy({*kept}, {*needed}))
    for table, columns in needed.items():
        if named := {*columns} - {STAR}:
            figures["column redundancy"].append(redundancy({*kept.get(table, ())} - {STAR}, named))
    figures["values right"] += map(gold.means, links.values)
    figures["values found"] += [
        match in links.values for match in filter(gold.means, offered.values)
    ]
    figures["tables kept"].append(len(kept))
    figures["columns kept"].append(sum(len({*columns} - {STAR}) for columns in kept.values()))


def measure(
    path: Path, dialogues: list[Dialogue], weights: Path | None, figures: dict[str, Figures]
) -> None:
    with closing(open_engine(path)) as engine:
        snapshot = Snapshot(engine)
        catalog = snapshot.catalog
        linkers = {"sese": Linker(snapshot, "sese", weights), "simple": Linker(snapshot, "simple")}
        for dialogue in dialogues:
            previous = {scorer: {} for scorer in SCORERS}
            for number, turn in enumerate(dialogue.turns):
                earlier, links = [before.question for before in dialogue.turns[:number]], {}
                for scorer, linker in linkers.items():
                    started = time.process_time()
                    links[scorer] = found = linker.link(
                        turn.question, earlier[-3:], previous[scorer], evidence=turn.evidence
                    )
                    figures[scorer]["ms"].append(1000 * (time.process_time() - started))
                    scores = found.table_scores, found.column_scores
                    previous[scorer] = keep(catalog, *scores, LIKELY, LIKELY)
                if gold := read_gold(turn.sql, catalog):
                    for scorer in SCORERS:
                        note_turn(figures[scorer], links[scorer], gold, links["simple"])


def report(title: str, parts: list[dict[str, Figures]]) -> None:
    def row(label: str, name: str, summary, scale: int = 1) -> None:
        pooled = ([x for part in parts for x in part[scorer][name]] for scorer in SCORERS)
        cells = (f"{scale * summary(xs):8.1f}" if xs else f"{'-':>8}" for xs in pooled)
        print(f"  {label:22}{''.join(cells)}")

    turns = sum(len(part["sese"]["table recall"]) for part in parts)
    print(f"\n{title}: {turns:,} turns\n{'':24}{'SESE':>8}{'simple':>8}")
    for name in SHARES:
        row(f"{name}, %", name, mean, 100)
    for name in ("tables kept", "columns kept"):
        row(name, name, mean)
    row("median CPU time, ms", "ms", median)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--databases", required=True, type=Path, metavar="DIR")
    parser.add_argument("--weights", type=Path, metavar="FILE", help="in place of the shipped ones")
    parser.add_argument("--only", metavar="A,B", help="only these databases")
    parser.add_argument("--half", metavar="A,B", help="also report these and the others apart")
    parser.add_argument("--every", type=int, default=1, metavar="K", help="each Kth conversation")
    arguments = parser.parse_args()
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    print("History marks come from each linker's own output for the turn before, not from gold.")
    half = arguments.half.split(",") if arguments.half else []
    for file in arguments.files:
        by_database, figures = defaultdict(list), {}
        for dialogue in read_dialogues(file)[:: max(arguments.every, 1)]:
            if not arguments.only or dialogue.db_id in arguments.only.split(","):
                by_database[dialogue.db_id].append(dialogue)
        for name, dialogues in by_database.items():
            if path := find_database(arguments.databases, name):
                figures[name] = {scorer: defaultdict(list) for scorer in SCORERS}
                measure(path, dialogues, arguments.weights, figures[name])
            else:
                print(f"There is no database {name}; its turns are left out.", file=sys.stderr)
        report(str(file), [*figures.values()])
        if not figures.keys().isdisjoint(half):
            report(f"{file}, named half", [figures[n] for n in figures if n in half])
            report(f"{file}, other half", [figures[n] for n in figures if n not in half])


if __name__ == "__main__":
    try:
        main()
    except SqlparleyError as error:
        sys.exit(f"Error: {error}")

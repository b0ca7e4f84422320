"""How well terms are recognised and learned, on the workplace files. No generator is run.

python benchmarks/terms.py WORKPLACE_FOLDER          the figures, on every other file
python benchmarks/terms.py WORKPLACE_FOLDER --fit    weights for hints/naming.py, from the rest
"""

import argparse
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import sqlparley
from sqlparley.hints import expansion, fragments, naming, typed
from sqlparley.hints.bank import Example
from sqlparley.hints.explained import Said
from sqlparley.hints.merging import Draft
from sqlparley.hints.recall import Recall
from sqlparley.hints.terms import as_terms
from sqlparley.hints.triggers import Triggers, trigger_key
from sqlparley.sql import guard, joins
from sqlparley.sql.parts import conjuncts
from sqlparley.sql.spelling import spell
from sqlparley.teacher import Lesson, Teacher
from sqlparley.training.workplace import read_workplace

NO_STORE = SimpleNamespace(database="workplace", user="")


@dataclass
class HouseTerm:
    name: str
    means: str
    sql: str
    turns: list = field(default_factory=list)
    lookalikes: list = field(default_factory=list)


@dataclass
class Workplace:
    database: Path
    catalog: object
    terms: list
    plain: list
    """The opening turns of conversations that use no term."""


def read(path, folder):
    database = Path(folder) / f"{path.stem}.sqlite"
    read_workplace(path, database)
    with sqlparley.connect(database) as opened:
        catalog = opened.catalog()
    terms, plain, previous = [], [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("TERM "):
            terms.append(HouseTerm(*line.removeprefix("TERM ").split(" | ", 2)))
        elif " => " in line:
            question, short = line.split(" => ", 1)
            tree = guard.check(short, "sqlite")
            joins.expand(tree, catalog)
            turn = Example(question.lstrip("!"), spell(tree, "sqlite"))
            if terms:
                (terms[-1].lookalikes if line[0] == "!" else terms[-1].turns).append(turn)
            elif not previous:
                plain.append(turn)
        previous = line
    return Workplace(database, catalog, terms, plain)


def taught(place, examples):
    draft, teacher = Draft({}), Teacher(NO_STORE, place.catalog)
    for example in examples:
        teacher.file(Lesson(example, Said(example.question, {})), draft)
    return draft.hints()


def follows(place, hints, turn):
    """None if no term is recalled; else whether the right query spells out those that are."""
    terms = as_terms(Recall(hints).plan(turn.question, place.catalog).uses, place.catalog)
    tree = guard.check(turn.sql, "sqlite")
    return all(expansion.cut(tree, term, place.catalog) for term in terms) if terms else None


def measure(places, show):
    counts, totals = Counter(), Counter()

    def count(name, is_hit, *about):
        counts[name] += bool(is_hit)
        totals[name] += 1
        if show and re.match(show, name) and bool(is_hit) == ("wrongly" in name):
            print(name, *about, sep="  |  ")

    for place in places:
        triggers = Triggers(term.name for term in place.terms)
        for term in place.terms:
            key = trigger_key("term", term.name)
            for name, turns in (("recalled", term.turns), ("wrongly recalled", term.lookalikes)):
                for turn in turns:
                    keys = [mention.key for mention in triggers.find(turn.question)]
                    count(name, key in keys, term.name, turn.question)
            wanted = _pieces(place, term.sql, term.name)
            for size in (1, 2):
                hints = taught(place, term.turns[:size])
                found = [hint for hint in hints.values() if hint.kind == "term"]
                got = [(hint.trigger, hint.ranked()[0].sql) for hint in found]
                about = (term.name, term.sql, [t.question for t in term.turns[:size]], got)
                is_named = [trigger_key("term", name) for name, _ in got] == [key]
                count(f"named from {size}", is_named, *about)
                pieces = [_pieces(place, sql, name) for name, sql in got]
                count(f"SQL from {size}", wanted in pieces, *about)
                for turn in term.turns[2:]:
                    count(f"new questions after {size}", follows(place, hints, turn), *about)
        for turn in place.plain:
            hints = taught(place, [turn])
            others = (other for other in place.plain if other is not turn)
            is_harmful = any(h.kind == "term" for h in hints.values()) and any(
                follows(place, hints, other) is False for other in others
            )
            got = [(hint.trigger, hint.ranked()[0].sql) for hint in hints.values()]
            count("plain lessons wrongly applied", is_harmful, turn.question, got)
    for name, total in totals.items():
        print(f"{name}: {100 * counts[name] / total:.1f}% of {total}")


def _pieces(place, sql, name):
    try:
        sql = typed.read(sql, place.catalog, name)[1]
    except sqlparley.UsageError:
        return None
    return {spell(part, "sqlite") for part in conjuncts(fragments.parse(sql, "sqlite"))}


def fit(places):
    """A softmax over each question's runs of words, by plain gradient descent."""
    lists = []
    for place, term in ((each, term) for each in places for term in each.terms):
        fragment = fragments.parse(term.sql, "sqlite")
        for turn in term.turns:
            said, tree = Said(turn.question, {}), guard.check(turn.sql, "sqlite")
            runs = list(naming.described(said, tree, [], fragment, place.catalog))
            keys = [trigger_key("term", phrase) for phrase, _ in runs]
            if (key := trigger_key("term", term.name)) in keys:
                lists.append(([facts for _, facts in runs], keys.index(key)))
    names = sorted({name for runs, _ in lists for facts in runs for name in facts})
    tables = [np.array([[facts.get(n, 0) for n in names] for facts in runs]) for runs, _ in lists]
    weights = np.zeros(len(names))
    for _ in range(300):
        gradient = -0.003 * weights
        for table, (_, right) in zip(tables, lists, strict=True):
            odds = np.exp(table @ weights)
            gradient += (table[right] - odds @ table / odds.sum()) / len(lists)
        weights += gradient
    print({name: round(float(weight), 1) for name, weight in zip(names, weights, strict=True)})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--show", metavar="FIGURE", help="print its misses, on the fitted half")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.txt"))[0 if options.fit or options.show else 1 :: 2]
    with tempfile.TemporaryDirectory() as folder:
        places = [read(path, folder) for path in paths]
        fit(places) if options.fit else measure(places, options.show)


if __name__ == "__main__":
    main()

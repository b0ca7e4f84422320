"""Dialogues with what their gold SQL uses: the linker's labels."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlglot import exp

from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.evaluation.datasets import Dialogue
from sqlparley.linking.links import STAR
from sqlparley.linking.sese.features import Candidate
from sqlparley.linking.sese.scorer import ValueSource
from sqlparley.linking.values import ValueMatch
from sqlparley.sql import guard, joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import Proposal, used_schema
from sqlparley.sql.scopes import Scopes
from sqlparley.text import fold
from sqlparley.training.input_files import read_inputs


@dataclass(frozen=True)
class Gold:
    used: Proposal
    texts: frozenset[str]
    """Its text literals, folded."""

    def means(self, match: ValueMatch) -> bool:
        return match.column in self.used.get(match.table, ()) and fold(match.value) in self.texts


@dataclass(frozen=True)
class Example:
    question: str
    evidence: str
    gold: Gold
    candidates: Sequence[Candidate]


@dataclass(frozen=True)
class Domain:
    """One database, and all the conversations about it."""

    name: str
    catalog: Catalog
    dialogues: list[list[Example]]
    everyday: bool


def read_gold(sql: str, catalog: Catalog, *, short: bool = False) -> Gold | None:
    """None for a query that cannot be parsed, or that reads no table of the catalog."""
    tree = guard.parsed(sql, catalog.dialect)
    if tree is None:
        return None
    if short:
        joins.expand(tree, catalog)
    used, scopes = used_schema(tree, catalog), Scopes(tree, catalog)
    for star in tree.find_all(exp.Star):
        source = scopes.source(star.parent) if isinstance(star.parent, exp.Column) else None
        for table in [source.table.name] if source and source.table else used:
            used[table] += [] if STAR in used[table] else [STAR]
    texts = [node.name for node in tree.find_all(exp.Literal) if node.is_string]
    # SQLite reads a name in double quotes as text when no column has it.
    texts += [node.name for node in tree.find_all(exp.Column) if not scopes.stored(node)]
    return Gold(used, frozenset(map(fold, texts))) if used else None


def read_domains(paths: Sequence[Path], databases: Path | None) -> Iterator[Domain]:
    """From dialogue files, and from schema-and-conversation .txt files or folders of them."""
    with TemporaryDirectory() as scratch:
        for database, dialogues, workplace in read_inputs(paths, databases, Path(scratch)):
            yield _domain(database, dialogues, everyday=workplace is not None)


def _domain(database: Path, dialogues: list[Dialogue], *, everyday: bool) -> Domain:
    with closing(open_engine(database)) as engine:
        snapshot = Snapshot(engine)
        catalog, values, labelled = snapshot.catalog, ValueSource(snapshot), []
        queries = {turn.sql for dialogue in dialogues for turn in dialogue.turns}
        golds = {sql: read_gold(sql, catalog, short=everyday) for sql in queries}
        for dialogue in dialogues:
            examples = [
                Example(t.question, t.evidence, gold, values.find(t.question, catalog.tables))
                for t in dialogue.turns
                if (gold := golds[t.sql])
            ]
            labelled += [examples] if examples else []
    return Domain(dialogues[0].db_id, catalog, labelled, everyday)

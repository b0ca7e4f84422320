"""Draws turns from one source, varies each, and has it played."""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from sqlglot import exp

from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.sql import guard, joins
from sqlparley.sql.names import unknown_columns
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import spell
from sqlparley.training.data.examples import Example
from sqlparley.training.data.noise import typed
from sqlparley.training.data.refusals import unanswerable
from sqlparley.training.data.rehearsal import Rehearsal, Staging, UnfitError
from sqlparley.training.data.renaming import Renaming, draw_renaming
from sqlparley.training.data.sources import GoldTurn, Source, Talk
from sqlparley.training.data.terms import as_hints

FROM_FILES = ("workplace", "dialogues")
TURNS_UNDER_ONE_NAMING = 60
EARLIER_SHOWN = 3
# Shares of the examples.
RENAMED, REFUSALS, AFTER_ANOTHER_TOPIC, AFTER_A_FAILURE = 0.5, 0.025, 0.25, 0.06


class Casting:
    def __init__(self, source: Source, staging: Staging, seed: int, *, rename: bool) -> None:
        self._source, self._staging = source, staging
        self._random = Random(f"{seed} {source.kind} {source.name}")
        self._catalog = Snapshot(source.engine).catalog
        # Evidence names columns, and what a user connects is what the model is tuned to.
        has_evidence = any(turn.evidence for talk in source.talks for turn in talk)
        self._renames = rename and source.kind in FROM_FILES and not has_evidence
        self.left_out = Counter[str]()

    def examples(self) -> Generator[Example, None, None]:
        """From each turn once, in a random order."""
        cases = self._source.cases()
        self._random.shuffle(cases)
        size = TURNS_UNDER_ONE_NAMING if self._renames else max(len(cases), 1)
        for start in range(0, len(cases), size):
            with ExitStack() as stack:
                rehearsal, renaming = self._stage(stack)
                for case in cases[start : start + size]:
                    for talk in self._variants(case):
                        try:
                            yield from rehearsal.play(tuple(self._read(t, renaming) for t in talk))
                        except UnfitError as error:
                            self.left_out[str(error)] += 1

    def _chance(self, share: float) -> bool:
        return self._staging.noisy and self._random.random() < share

    def _stage(self, stack: ExitStack) -> tuple[Rehearsal, Renaming | None]:
        source, engine, renaming = self._source, self._source.engine, None
        if self._renames and self._chance(RENAMED):
            renaming = draw_renaming(self._catalog, self._random)
        if renaming:
            path = Path(stack.enter_context(TemporaryDirectory()), "renamed.sqlite")
            renaming.copy(engine, path)
            engine = stack.enter_context(closing(open_engine(path)))
        hints = {**as_hints(source.terms, self._catalog, renaming, self._random), **source.hints}
        return Rehearsal(source.name, engine, hints, self._staging, self._random), renaming

    def _variants(self, case: Talk) -> Iterator[Talk]:
        *before, turn = case
        other = self._random.choice(self._source.talks)[: self._random.randint(1, 2)]
        if self._chance(REFUSALS):
            question = unanswerable(self._catalog, self._random)
            yield (*other[: self._chance(0.3)], GoldTurn(question, None))
        # The tracker errs towards a follow-up, so a model must be able to start afresh by itself.
        if not before and other[0].sql != turn.sql and self._chance(AFTER_ANOTHER_TOPIC):
            before = list(other)
        elif 0 < len(before) <= EARLIER_SHOWN and not turn.term and self._chance(AFTER_A_FAILURE):
            before[-1] = replace(before[-1], sql=None)
        talk = (*before, turn)
        if self._staging.noisy:
            talk = tuple(
                replace(t, question=typed(t.question, t.sql or "", self._random)) for t in talk
            )
        yield talk

    def _read(self, turn: GoldTurn, renaming: Renaming | None) -> GoldTurn:
        """A file's query with all its joins, its texts in single quotes, and the new names."""
        if turn.sql is None or self._source.kind not in FROM_FILES:
            return turn
        if not (tree := guard.parsed(turn.sql, "sqlite")):
            raise UnfitError("the query does not run")
        if self._source.kind == "workplace":
            joins.expand(tree, self._catalog)
        # SQLite reads a name in double quotes as text when no column has it.
        for column in unknown_columns(tree, Scopes(tree, self._catalog)):
            if not column.table and column.this.args.get("quoted"):
                column.replace(exp.Literal.string(column.name))
        return replace(turn, sql=spell(renaming.apply(tree) if renaming else tree, "sqlite"))

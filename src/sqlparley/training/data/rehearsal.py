"""Plays a turn through the product's own pipeline, so that its prompts are those of serving."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from random import Random

from sqlglot import exp

from sqlparley.agent.turn import Record
from sqlparley.answer import Answer
from sqlparley.database.engine import Engine, Limits
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex
from sqlparley.errors import QueryError
from sqlparley.hints.bank import Hint
from sqlparley.hints.recall import Recall
from sqlparley.hints.terms import with_columns
from sqlparley.models.protocol import Traits
from sqlparley.pipeline import Pipeline, Question
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.filters import text_filters
from sqlparley.sql.names import shown_name, used_schema
from sqlparley.sql.translation import to_sqlite
from sqlparley.text import fold, one_line
from sqlparley.training.data.examples import Example
from sqlparley.training.data.noise import NoisyFinder
from sqlparley.training.data.replies import CompactVoice, GeneralVoice, Voice, as_written, misnamed
from sqlparley.training.data.sources import Talk
from sqlparley.training.data.terms import folded, terms_in
from sqlparley.training.data.understudy import Understudy, table_line

REPAIRS = 0.025


class UnfitError(Exception):
    """A turn that would teach the wrong thing. The message says why."""


@dataclass(frozen=True)
class Staging:
    traits: Traits
    settings: Settings
    noisy: bool = True


@dataclass(frozen=True)
class _Written:
    """A query as the model should write it, and the catalog that it is read against."""

    tree: exp.Expr
    catalog: Catalog


class Rehearsal:
    def __init__(
        self, name: str, engine: Engine, hints: Mapping[str, Hint], staging: Staging, random: Random
    ) -> None:
        self._name, self._engine, self._staging, self._random = name, engine, staging, random
        self._recall, self._model = Recall(hints), Understudy(staging.traits)
        # A source says which turns belong together, so there is nothing for the tracker to choose.
        # And a right query is not for code to amend.
        settings = staging.settings.dropping(["sace", "gda", "rewrites"])
        self._finder = NoisyFinder(engine, settings, random)
        index = TrajectoryIndex(exclude_databases=frozenset([name]))
        self._pipeline = Pipeline(self._finder, self._model, index)
        self._is_compact = staging.traits.format == "compact"
        short = staging.traits.sql_form == "short"
        self._voice: Voice = CompactVoice(short) if self._is_compact else GeneralVoice(random)

    def play(self, talk: Talk) -> list[Example]:
        """The examples of the last turn. Raises UnfitError."""
        try:
            return self._declined(talk) if talk[-1].sql is None else self._answered(talk)
        except QueryError as error:
            raise UnfitError("the query does not run") from error

    def _declined(self, talk: Talk) -> list[Example]:
        if self._staging.noisy:
            self._finder.expect({}, "")
        self._model.cue(lambda _: [self._voice.decline()])
        self._ask(talk)
        return self._examples(None, "it is declined before any model is asked")

    def _answered(self, talk: Talk) -> list[Example]:
        gold, settings = talk[-1], self._staging.settings
        self._check_terms(talk)
        assert gold.sql
        guard.check(gold.sql, self._engine.dialect)
        expected = self._engine.execute(gold.sql, Limits(settings.timeout, settings.max_rows))
        written = self._written(talk)
        tree, catalog = written.tree, written.catalog
        wrong, lines = None, self._voice.answer(tree, catalog)
        if self._staging.noisy:
            self._finder.expect(used_schema(tree, catalog), gold.sql)
            if self._random.random() < REPAIRS and (bad := misnamed(tree, catalog, self._random)):
                wrong, lines = self._voice.repair(bad, tree, catalog)
        self._model.cue(lambda prompt: self._script(prompt, written, wrong, lines))
        answer = self._ask(talk)
        examples = self._examples(wrong, "the prompt does not hold what the query needs")
        rows = [list(row) for row in expected.rows]
        if answer.outcome != "answered" or not _same(answer.rows, rows, expected.truncated):
            raise UnfitError("the pipeline makes another answer of the query")
        return examples

    def _ask(self, talk: Talk) -> Answer:
        history = [self._past(talk[: n + 1]) for n in range(len(talk) - 1)]
        text, evidence = one_line(talk[-1].question), talk[-1].evidence
        question = Question(text, self._recall, evidence, history, replays=False)
        return self._pipeline.answer(question, Record(lambda _: None))[0]

    def _examples(self, mistake: str | None, reason: str) -> list[Example]:
        wanted = (m for m in self._model.transcripts() if m[-1].content != mistake)
        if examples := [Example(m, self._name, self._staging.traits, mistake) for m in wanted]:
            return examples
        raise UnfitError(reason)

    def _script(
        self, prompt: str, written: _Written, wrong: str | None, lines: list[str]
    ) -> list[str]:
        """A model must not learn to write what it cannot see. It may ask for a table."""
        tree, catalog, unseen = written.tree, written.catalog, []
        for name, columns in used_schema(tree, catalog).items():
            table = catalog.table(name)
            if not (line := table and table_line(prompt, shown_name(table, catalog))):
                unseen.append(name)
            elif any(column not in line for column in columns):
                return []
        if any(fold(test.text) not in fold(prompt) for test in text_filters(tree, catalog)):
            return []
        if unseen:
            return self._voice.explore(unseen, catalog) + lines
        return [wrong, *lines] if wrong else lines

    def _past(self, talk: Talk) -> PastTurn:
        """As it would be remembered if the model had given the right reply."""
        past = PastTurn(one_line(talk[-1].question), talk[-1].sql, accepted=True)
        if past.sql is None:
            return past
        written = self._written(talk)
        text = as_written(written.tree, written.catalog)
        return replace(past, written=text) if self._is_compact else replace(past, sql=text)

    def _written(self, talk: Talk) -> _Written:
        gold, catalog = talk[-1], self._finder.catalog()
        tree = guard.check(gold.sql or "", catalog.dialect)
        if not self._is_compact:
            return _Written(tree, catalog)
        terms = terms_in((turn.question for turn in talk), self._recall, catalog)
        if terms:
            tree = folded(tree, terms, catalog)
        if catalog.dialect != "sqlite":
            native = with_columns(catalog, terms, catalog.dialect)
            sql = gold.written if gold.written and not terms else to_sqlite(tree, native)
            tree = guard.check(sql, "sqlite")
        return _Written(tree, with_columns(catalog, terms, "sqlite"))

    def _check_terms(self, talk: Talk) -> None:
        gold, catalog = talk[-1], self._finder.catalog()
        plans = (self._recall.plan(turn.question, catalog) for turn in talk)
        if gold.term and all(use.hint.trigger != gold.term for p in plans for use in p.uses):
            raise UnfitError("its term is not recalled")
        if self._is_compact and (said := terms_in([gold.question], self._recall, catalog)):
            tree = self._written(talk).tree
            if not all(term.columns_in(tree) for term in said):
                raise UnfitError("the query does not spell out a term that the question says")


def _same(rows: list[list[object]], expected: list[list[object]], truncated: bool) -> bool:
    """Joins in another order give rows in another order, and sums that differ in the last digit."""

    def plain(row: list[object]) -> str:
        return repr([f"{cell:.9g}" if isinstance(cell, float) else cell for cell in row])

    return truncated or sorted(map(plain, rows)) == sorted(map(plain, expected))

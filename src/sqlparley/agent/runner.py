"""Takes a model's query through the guard, the catalog and the engine, repairing what code can."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

from sqlglot import exp

from sqlparley.agent.line_totals import sum_the_lines
from sqlparley.agent.rewrites import rewrite
from sqlparley.agent.storage_check import check_storage
from sqlparley.agent.turn import Record, Turn
from sqlparley.agent.value_check import check_values
from sqlparley.database.engine import Limits, Result
from sqlparley.errors import QueryError
from sqlparley.hints.briefing import Finished
from sqlparley.hints.recall import Use
from sqlparley.sql import guard, joins
from sqlparley.sql.fan_out import newly_counted
from sqlparley.sql.names import UnknownName, unknown_in_query
from sqlparley.sql.repairs import repair_joins
from sqlparley.sql.spelling import quote, spell
from sqlparley.sql.stored_names import use_stored_names
from sqlparley.text import counted


@dataclass(frozen=True)
class Success:
    sql: str
    """As the model would write it. `finished` has what the engine ran."""
    tree: exp.Expr
    result: Result
    finished: Finished
    repairs: int = 0
    changes: tuple[str, ...] = ()
    """What code altered that the user should know of."""
    doubts: tuple[str, ...] = ()
    summed: tuple[str, ...] = ()
    """Where lines were summed in place of their total."""

    @property
    def repeats_rows(self) -> bool:
        return len(set(map(repr, self.result.rows))) < len(self.result.rows)


@dataclass(frozen=True)
class Failure:
    sql: str
    error: QueryError
    unknown: tuple[UnknownName, ...] = ()
    tried: str = ""
    """What the engine was given, if it got that far."""


Attempt = Success | Failure


class Runner:
    """Serves one turn, in which the same text is never run twice."""

    def __init__(self, turn: Turn, record: Record) -> None:
        self._turn, self._record = turn, record
        self._attempts: dict[str, Attempt] = {}
        is_wanted = turn.settings.uses("repair") and turn.settings.uses("rewrites")
        self._rewrites = is_wanted and turn.briefing.is_compact

    def within(self, seconds: float) -> Self:
        """One that remembers the same attempts, and gives a query at most this long."""
        hurried, settings = copy(self), self._turn.settings
        settings = replace(settings, timeout=min(settings.timeout, seconds))
        hurried._turn = replace(self._turn, settings=settings)
        return hurried

    def attempt(self, sql: str) -> Attempt:
        if sql not in self._attempts:
            amended, rules = self._amended(sql)
            attempt = self._run(amended)
            self._record.note("generate", _summary(attempt), amended)
            if self._turn.settings.uses("repair"):
                attempt = self._with_keyed_joins(attempt)
                if isinstance(attempt, Success) and self._turn.settings.uses("values"):
                    attempt = self._with_stored_values(attempt)
            if isinstance(attempt, Success) and self._rewrites:
                attempt = self._rewritten(attempt)
            if isinstance(attempt, Success) and rules:
                uses = (*attempt.finished.uses, *rules)
                attempt = replace(attempt, finished=replace(attempt.finished, uses=uses))
            self._attempts[sql] = attempt
        return self._attempts[sql]

    def _amended(self, sql: str) -> tuple[str, list[Use]]:
        turn = self._turn
        is_briefed = turn.briefing.terms or turn.briefing.syntax
        if not is_briefed or not (tree := guard.parsed(sql, turn.catalog.dialect)):
            return sql, []
        said = " ".join([*turn.earlier, turn.question, turn.evidence])
        amended, rules = turn.briefing.amended(tree, said)
        return sql if amended == tree else spell(amended, turn.catalog.dialect), rules

    def _run(self, sql: str) -> Attempt:
        turn, tried = self._turn, ""
        try:
            tree = guard.check(sql, turn.catalog.dialect)
            if turn.settings.uses("propose") and (unknown := unknown_in_query(tree, turn.catalog)):
                return Failure(sql, QueryError("; ".join(map(str, unknown[:3]))), tuple(unknown))
            self._record.progress("Running the query")
            limits = Limits(turn.settings.timeout, turn.settings.max_rows)
            finished, changes = self._with_line_totals(turn.briefing.finish(sql, tree))
            tried = finished.sql
            result = turn.snapshot.engine.execute(tried, limits)
            return Success(sql, tree, result, finished, summed=changes)
        except QueryError as error:
            return Failure(sql, error, tried=tried)

    def _with_line_totals(self, finished: Finished) -> tuple[Finished, tuple[str, ...]]:
        """After the terms' SQL is in, since a taught measure may be such a sum too."""
        catalog, engine = self._turn.briefing.catalog, self._turn.snapshot.engine
        if not self._rewrites or not finished.tree.find(exp.Join):
            return finished, ()
        tree = finished.tree.copy()
        if not (remarks := sum_the_lines(tree, catalog, engine)):
            return finished, ()
        use_stored_names(tree, catalog)
        sql = spell(tree, catalog.dialect)
        return replace(finished, sql=sql, tree=guard.check(sql, catalog.dialect)), tuple(remarks)

    def _rewritten(self, success: Success) -> Success:
        tree = success.tree.copy()
        if not (remarks := rewrite(tree, self._turn, rows_repeat=success.repeats_rows)):
            return success
        better = self._run(spell(tree, self._turn.catalog.dialect))
        if isinstance(better, Failure):
            return success
        self._record.note("repair", " ".join([*remarks, _summary(better)]), better.sql)
        changes = (*success.changes, *remarks)
        return replace(better, repairs=success.repairs, changes=changes, doubts=success.doubts)

    def _with_keyed_joins(self, attempt: Attempt) -> Attempt:
        catalog = self._turn.catalog
        if isinstance(attempt, Failure):
            tree = guard.parsed(attempt.sql, catalog.dialect)
        else:
            tree = attempt.tree if joins.contradicts_keys(attempt.tree, catalog) else None
        if tree is None:
            return attempt
        sql = spell(repair_joins(tree, catalog), catalog.dialect)
        repaired = self._run(sql)
        if isinstance(repaired, Failure):
            return attempt
        self._record.note("repair", f"Rebuilt from the foreign keys. {_summary(repaired)}", sql)
        doubts = [
            f"The count may be too large: the repaired query counts rows of {quote(table)}."
            for table in newly_counted(tree, repaired.tree, catalog)
        ]
        return replace(repaired, repairs=1, doubts=tuple(doubts))

    def _with_stored_values(self, success: Success) -> Success:
        tree = success.tree.copy()
        changes, doubts = list(success.changes), list(success.doubts)
        for check in (check_values, check_storage):
            remarks, problems = check(tree, self._turn)
            changes += remarks
            doubts += problems
        if tree != success.tree:
            catalog = self._turn.catalog
            if unknown_in_query(tree, catalog):
                tree = repair_joins(tree, catalog)
            repaired = self._run(spell(tree, catalog.dialect))
            if isinstance(repaired, Success):
                self._record.note("repair", " ".join([*changes, _summary(repaired)]), repaired.sql)
                success = replace(repaired, repairs=success.repairs)
            else:
                changes, doubts = [], [*doubts, f"A needed correction failed: {repaired.error}"]
        return replace(success, changes=tuple(changes), doubts=tuple(doubts))


def found_nothing(rows: Sequence[Sequence[object]]) -> bool:
    """No rows, or the one row of zeros and NULLs that aggregates make of none."""
    return not rows or (len(rows) == 1 and all(value in (None, 0) for value in rows[0]))


def _summary(attempt: Attempt) -> str:
    if isinstance(attempt, Failure):
        return f"Error: {attempt.error}"
    more = "More than " if attempt.result.truncated else ""
    return f"{more}{counted(len(attempt.result.rows), 'row')}."

"""Takes a model's query through the guard, the catalog and the engine, repairing what code can."""

from dataclasses import dataclass, replace

from sqlglot import exp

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

    @property
    def found_nothing(self) -> bool:
        """No rows, or the one row of zeros and NULLs that aggregates make of none."""
        rows = self.result.rows
        return not rows or (len(rows) == 1 and all(value in (None, 0) for value in rows[0]))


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

    def attempt(self, sql: str) -> Attempt:
        if sql not in self._attempts:
            amended, rewrites = self._amended(sql)
            attempt = self._run(amended)
            self._record.note("generate", _summary(attempt), amended)
            if self._turn.settings.uses("repair"):
                attempt = self._with_keyed_joins(attempt)
                if isinstance(attempt, Success) and self._turn.settings.uses("values"):
                    attempt = self._with_stored_values(attempt)
            if isinstance(attempt, Success) and rewrites:
                uses = (*attempt.finished.uses, *rewrites)
                attempt = replace(attempt, finished=replace(attempt.finished, uses=uses))
            self._attempts[sql] = attempt
        return self._attempts[sql]

    def _amended(self, sql: str) -> tuple[str, list[Use]]:
        turn = self._turn
        is_briefed = turn.briefing.terms or turn.briefing.syntax
        if not is_briefed or not (tree := guard.parsed(sql, turn.catalog.dialect)):
            return sql, []
        said = " ".join([*turn.earlier, turn.question, turn.evidence])
        amended, rewrites = turn.briefing.amended(tree, said)
        return sql if amended == tree else spell(amended, turn.catalog.dialect), rewrites

    def _run(self, sql: str) -> Attempt:
        turn, tried = self._turn, ""
        try:
            tree = guard.check(sql, turn.catalog.dialect)
            if turn.settings.uses("propose") and (unknown := unknown_in_query(tree, turn.catalog)):
                return Failure(sql, QueryError("; ".join(map(str, unknown[:3]))), tuple(unknown))
            self._record.progress("Running the query")
            limits = Limits(turn.settings.timeout, turn.settings.max_rows)
            finished, engine = turn.briefing.finish(sql, tree), turn.snapshot.engine
            if (tried := finished.sql) != sql:
                guard.check(tried, engine.dialect)
            return Success(sql, tree, engine.execute(tried, limits), finished)
        except QueryError as error:
            return Failure(sql, error, tried=tried)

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


def _summary(attempt: Attempt) -> str:
    if isinstance(attempt, Failure):
        return f"Error: {attempt.error}"
    more = "More than " if attempt.result.truncated else ""
    return f"{more}{counted(len(attempt.result.rows), 'row')}."

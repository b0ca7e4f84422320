"""The phases of a turn, one at a time, for a caller that writes the SQL. No generator is loaded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlparley.agent.listing import LONGEST_NAME, schema_lines, value_lines
from sqlparley.agent.runner import found_nothing
from sqlparley.agent.turn import Turn
from sqlparley.agent.value_check import check_values
from sqlparley.answer import Answer
from sqlparley.core import Core
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import UsageError
from sqlparley.finder import SMALL_SCHEMA
from sqlparley.hints import fragments, periods
from sqlparley.hints.bank import Scope, StrategyKind
from sqlparley.hints.briefing import Briefing, brief
from sqlparley.hints.prompting import MOST_RULES
from sqlparley.hints.recall import Use
from sqlparley.linking.links import Links
from sqlparley.linking.view import View, choose_view
from sqlparley.memory import Memory
from sqlparley.settings import MAX_QUESTION_LENGTH, checked
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.fan_out import repeated_sums
from sqlparley.sql.joins import contradicts_keys
from sqlparley.sql.names import Proposal, shown_name, unknown_in_proposal, unknown_in_query
from sqlparley.sql.paths import connect
from sqlparley.sql.spelling import qualified, quote, spell
from sqlparley.text import clip, counted, one_line

MOST_COLUMNS = 500
MOST_NAMED_TABLES = 30
MOST_NAMED_COLUMNS = 200
MOST_SUGGESTIONS = 10


@dataclass(frozen=True)
class RecalledHint:
    trigger: str
    kind: StrategyKind
    scope: Scope
    sql: str
    means: str


@dataclass(frozen=True)
class Recalled:
    hints: list[RecalledHint]
    warnings: list[str]


@dataclass(frozen=True)
class Exploration:
    """`tables` has a line for each. `values` are the stored ones that the question names."""

    dialect: str
    tables: list[str]
    values: list[str]
    other_tables: list[str]
    hints: list[RecalledHint]
    warnings: list[str]


@dataclass(frozen=True)
class JoinPath:
    """`sql` is a FROM clause. `added_tables` were not proposed, but lie on the way."""

    sql: str
    added_tables: list[str]
    warnings: list[str]


class Phases:
    """Get one from `Database.phases`."""

    def __init__(self, core: Core, memory: Memory) -> None:
        self._core, self._memory = core, memory

    def explore(
        self, question: str = "", tables: Sequence[str] = (), budget: int = SMALL_SCHEMA
    ) -> Exploration:
        """The named tables, or else those that the question needs, in about `budget` columns."""
        question = _checked(question)
        if not 1 <= budget <= MOST_COLUMNS:
            raise UsageError(f"The budget must be from 1 to {MOST_COLUMNS} columns.")
        with self._core.lock:
            finder = self._core.finder
            if question:
                finder.load()
            snapshot = finder.snapshot()
            catalog = snapshot.catalog
            named = _found(dict.fromkeys(tables, ()), catalog)
            links = finder.link(question) if question else Links(catalog.tables)
            if named:
                only, pinned = replace(catalog, tables=named), {t.name: () for t in named}
                view = choose_view(only, replace(links, tables=named), budget, pinned)
            else:
                view = choose_view(catalog, links, budget, self._briefing(question, catalog).tables)
            lines = schema_lines(View(view.tables), self._turn(snapshot, links))[1:]
            warnings = [*finder.warnings, *snapshot.warnings, *_left_out(view, catalog)]
        shown = {table.name for table in view.tables}
        others = [] if named else [table for table in links.tables if table.name not in shown]
        if len(others) > budget:
            warnings.append(f"{counted(len(others) - budget, 'more table')} went unlisted.")
        recalled = self.recall(question) if question else Recalled([], [])
        return Exploration(
            catalog.dialect,
            lines,
            [value_lines([match], catalog)[0].removeprefix("Values: ") for match in links.values],
            [clip(shown_name(table, catalog), LONGEST_NAME) for table in others[:budget]],
            recalled.hints,
            [*recalled.warnings, *warnings],
        )

    def propose(self, tables: Proposal) -> JoinPath:
        """How keys join these tables. An unknown table or column is an error, with suggestions."""
        catalog = self._core.catalog()
        if not (wanted := _found(tables, catalog)):
            raise UsageError("Propose at least one table.")

        def shown(table: str, *column: str) -> str:
            name = shown_name(next(t for t in catalog.tables if t.name == table), catalog)
            return ".".join([name, *(quote(each, catalog.dialect) for each in column)])

        names = [table.name for table in wanted]
        route = connect(catalog, names[:1], names)
        clauses, reached = [f"from {shown(names[0])}"], [hop.table for hop in route.hops]
        for table, key in ((hop.table, hop.key) for hop in route.hops):
            tests = (f"{shown(key.child, a)} = {shown(key.parent, b)}" for a, b in key.pairs)
            clauses.append(f"join {shown(table)} on {' and '.join(tests)}")
        warnings = [
            f"No key joins {shown(name)} to {shown(names[0])}."
            for name in names[1:]
            if name not in reached
        ]
        if route.tied:
            warnings.append("Another path is as short. Check that these keys are the ones meant.")
        return JoinPath(" ".join(clauses), [shown(t) for t in reached if t not in names], warnings)

    def recall(self, question: str) -> Recalled:
        """The reading chosen for each term, any query taught for it, and the dialect's rules."""
        if not (question := _checked(question)):
            raise UsageError("The question is empty.")
        catalog, recall, warnings = self._core.catalog(), self._memory.recall(), list[str]()
        uses = [*recall.plan(question, catalog).uses, *recall.syntax(catalog.dialect)[:MOST_RULES]]
        hints = [_recalled(use, catalog.dialect) for use in uses]
        if taught := recall.taught(question, catalog, warnings):
            use, sql = taught
            hints.insert(0, RecalledHint(question, "query", use.hint.scope, sql, ""))
        return Recalled(list(dict.fromkeys(hints)), list(dict.fromkeys(warnings)))

    def run(self, sql: str, question: str = "", max_rows: int | None = None) -> Answer:
        """Runs the query as it is written, and warns of what looks wrong in it.

        Given the question, `hints` has the terms that the query holds, and a warning names each
        that it lacks. `max_rows` can only lower the cap.
        """
        question, cap = _checked(question), self._core.settings.max_rows
        answer = self._core.run(sql, max_rows=cap if max_rows is None else min(max_rows, cap))
        if not (tree := guard.parsed(sql, self._core.engine.dialect)):
            return answer
        catalog = self._core.catalog()
        if answer.outcome != "answered":
            advice = [str(name) for name in unknown_in_query(tree, catalog) if name.near]
            return replace(answer, warnings=[*advice[:MOST_SUGGESTIONS], *answer.warnings])
        finished = self._briefing(question, catalog).finish(sql, tree)
        doubts = [*finished.doubts, *_join_doubts(tree, catalog)]
        if found_nothing(answer.rows) and catalog.tables:
            doubts += self._value_doubts(tree)
        return replace(
            answer,
            confirmed=not doubts,
            warnings=[*doubts, *answer.warnings],
            hints=[str(use) for use in finished.uses if use.strategy.sql],
        )

    def _briefing(self, question: str, catalog: Catalog) -> Briefing:
        if not question:
            return Briefing(catalog)
        recall = self._memory.recall()
        return brief(recall.plan(question, catalog).uses, recall, catalog, compact=False)

    def _value_doubts(self, tree: exp.Expr) -> list[str]:
        if not (self._core.settings.uses("values") and tree.find(exp.Where)):
            return []
        with self._core.lock:
            turn = self._turn(self._core.finder.snapshot(), Links(()))
            spellings, absences = check_values(tree.copy(), turn)
        return [*spellings, *absences]

    def _turn(self, snapshot: Snapshot, links: Links) -> Turn:
        settings = self._core.finder.settings
        return Turn("", "", (), None, snapshot, links, settings, Briefing(snapshot.catalog))


def _checked(question: str) -> str:
    return one_line(checked("question", question, MAX_QUESTION_LENGTH))


def _found(proposal: Proposal, catalog: Catalog) -> tuple[Table, ...]:
    """A name may come back as it was shown, in quotes."""
    if len(proposal) > MOST_NAMED_TABLES or sum(map(len, proposal.values())) > MOST_NAMED_COLUMNS:
        raise UsageError(
            f"Name at most {MOST_NAMED_TABLES} tables and {MOST_NAMED_COLUMNS} columns at a time."
        )
    tables = (
        {shown_name(table, catalog): table.name for table in catalog.tables} if proposal else {}
    )
    stored: dict[str, list[str]] = {}
    for name, columns in proposal.items():
        table = catalog.table(tables.get(name, name))
        quoted = {quote(c.name, catalog.dialect): c.name for c in table.columns} if table else {}
        own = stored.setdefault(table.name if table else clip(name, LONGEST_NAME), [])
        own += [quoted.get(column) or clip(column, LONGEST_NAME) for column in columns]
    if unknown := unknown_in_proposal(stored, catalog):
        raise UsageError("; ".join(map(str, unknown[:MOST_SUGGESTIONS])))
    return tuple(filter(None, map(catalog.table, stored)))


def _left_out(view: View, catalog: Catalog) -> list[str]:
    counts = [
        f"{len(whole.columns) - len(shown.columns)} of {shown_name(whole, catalog)}"
        for shown in view.tables
        if (whole := catalog.table(shown.name)) and len(whole.columns) > len(shown.columns)
    ]
    return [f"Columns that the budget leaves out: {', '.join(counts)}."] if counts else []


def _join_doubts(tree: exp.Expr, catalog: Catalog) -> list[str]:
    doubts = [
        f"The sum may be too large: the join to {quote(child)} repeats {qualified(table, column)}."
        for table, column, child in repeated_sums(tree, catalog)
    ]
    if contradicts_keys(tree, catalog):
        doubts.append("A join equates the ids of two different things.")
    return doubts


def _recalled(use: Use, dialect: str) -> RecalledHint:
    strategy, sql = use.strategy, use.strategy.sql
    if strategy.kind == "period" and use.mention and use.mention.year:
        sql = spell(periods.of_year(fragments.parse(sql, dialect), use.mention.year), dialect)
    return RecalledHint(use.hint.trigger, strategy.kind, use.hint.scope, sql, strategy.means)

"""Teaching a term. The embedded model cannot follow a meaning in words, so one is made into SQL."""

from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from sqlparley.agent.turn import Record
from sqlparley.core import Core
from sqlparley.database.snapshot import PROBE_SECONDS
from sqlparley.errors import ModelError, QueryError, UsageError
from sqlparley.hints import fragments, periods, pieces, reading, typed
from sqlparley.hints.bank import Scope, StrategyKind
from sqlparley.hints.explained import NUMBER, Said
from sqlparley.memory import NO_HINTS, Memory
from sqlparley.settings import MAX_NAME_LENGTH, MAX_QUESTION_LENGTH, checked
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import translate
from sqlparley.teacher import Taught
from sqlparley.text import one_line
from sqlparley.vocabulary import stems

ANY_YEAR = 2000
CANDIDATES = 4
CHECK_IT = "That SQL was worked out from your words. If it is wrong, teach the term with its SQL."
WORDS_ONLY = "It has no SQL, and the embedded model seldom follows words alone: teach its SQL too."
NO_ROWS = "No row fits it at present; check the spelling of its values."
IS_A_TABLE = "A table has that name, so the term will apply to most questions about it."


def define(
    core: Core, memory: Memory, term: str, means: str, sql: str, scope: Scope | None, ask: bool
) -> Taught:
    term = one_line(checked("term", term, MAX_NAME_LENGTH))
    means = one_line(checked("meaning", means, MAX_QUESTION_LENGTH))
    if not (means or sql.strip()):
        raise UsageError("Say what the term means, in words or as SQL.")
    teacher = memory.teacher(scope)
    kind: StrategyKind = "advice"
    remark = ""
    if sql.strip():
        kind, sql = _runnable(core, sql, f"{term} {means}")
        remark = _caution(core, term, kind, sql)
    elif ask and core.pipeline.model.traits.format == "compact":
        remark = WORDS_ONLY
        with core.lock, suppress(ModelError, QueryError, UsageError):
            if found := _worked_out(core, term, means):
                (kind, sql), remark = _runnable(core, found, term), CHECK_IT
    taught = teacher.define(term, kind, sql.strip(), means)
    return replace(taught, message=f"{taught.message}\n{remark}".strip())


def _runnable(core: Core, sql: str, about: str) -> tuple[StrategyKind, str]:
    catalog = core.catalog()
    kind, sql = typed.read(sql, catalog, about)
    fragment = fragments.parse(sql, catalog.dialect)
    if kind == "period" and not periods.year_of_row(fragment):
        raise UsageError("With {year}, give one date column a first and a last day.")
    query = fragments.as_query(periods.of_year(fragment, ANY_YEAR), catalog).limit(1)
    if (trial := core.run(spell(query, catalog.dialect))).outcome != "answered":
        raise UsageError(f"That SQL was not stored. {trial.message}")
    return kind, sql


def _caution(core: Core, term: str, kind: StrategyKind, sql: str) -> str:
    catalog = core.catalog()
    if any(stems(table.stored_name) == stems(term) for table in catalog.tables):
        return IS_A_TABLE
    query = fragments.as_query(fragments.parse(sql, catalog.dialect), catalog)
    if kind == "filter":
        rows = query.where(query.expressions[0]).limit(1)
        trial = core.run(spell(rows, catalog.dialect), timeout=PROBE_SECONDS)
        return NO_ROWS if trial.outcome == "answered" and not trial.rows else ""
    return ""


def _worked_out(core: Core, term: str, means: str) -> str | None:
    from sqlparley.pipeline import Question  # late: teaching by SQL needs no model

    core.pipeline.load()
    snapshot, text = core.finder.snapshot(), reading.body(term, means)
    catalog = snapshot.catalog
    matches = core.finder.link(text).values
    values = [(match.table, match.column, match.value) for match in matches]
    if sql := reading.in_code(term, means, values, snapshot):
        return (
            sql if catalog.dialect == "sqlite" or fragments.YEAR in sql else _native(sql, catalog)
        )

    said = Said(text, {match.value: match.phrase for match in matches})
    question = Question(f"list each {text.removeprefix('an ').removeprefix('a ')}", NO_HINTS)
    for votes in (1, CANDIDATES):
        answer, _ = core.pipeline.answer(replace(question, votes=votes), Record(lambda _: None))
        if answer.confirmed and answer.sql and answer.rows:
            test = pieces.all_of(
                pieces.conditions(guard.check(answer.sql, catalog.dialect), Said("", {}), catalog)
                or []
            )
            if test and _is_faithful(test, said) and reading.keeps_units(test, text):
                return spell(test, catalog.dialect)
    return None


def _is_faithful(test: exp.Expr, said: Said) -> bool:
    """It has each number and name of the definition, and no other."""
    literals = list(test.find_all(exp.Literal))
    texts = " ".join(node.name for node in literals)
    numbers = [Said(number, {}) for number in NUMBER.findall(said.question)]
    has_numbers = all(n.question in texts or any(map(n.says, literals)) for n in numbers)
    needs_exception = bool(reading.DENIAL.search(said.question))
    has_exception = bool(test.find(exp.Not, exp.NEQ))
    if test.find(exp.Or) and test.find(exp.And, exp.NEQ, exp.Not):
        return False  # the model brackets and negates these at random
    is_specific = any(map(said.says, literals))
    return (
        has_numbers and is_specific and not said.unsaid(test) and has_exception >= needs_exception
    )


def _native(sql: str, catalog: Catalog) -> str:
    written = replace(catalog, dialect="sqlite")
    query = fragments.as_query(fragments.parse(sql, "sqlite"), written)
    query.where(query.expressions[0].copy(), copy=False).select("1", append=False, copy=False)
    return translate(query, catalog)

"""Teaching a term."""

from dataclasses import replace

from sqlparley.core import Core
from sqlparley.errors import UsageError
from sqlparley.hints import fragments, periods
from sqlparley.hints.bank import Scope, StrategyKind
from sqlparley.memory import Memory
from sqlparley.settings import MAX_NAME_LENGTH, MAX_QUESTION_LENGTH, checked
from sqlparley.sql.spelling import spell
from sqlparley.teacher import Taught
from sqlparley.text import one_line

ANY_YEAR = 2000


def define(
    core: Core, memory: Memory, term: str, means: str, sql: str, scope: Scope | None, ask: bool
) -> Taught:
    term = one_line(checked("term", term, MAX_NAME_LENGTH))
    means = one_line(checked("meaning", means, MAX_QUESTION_LENGTH))
    if not (means or sql.strip()):
        raise UsageError("Say what the term means, in words or as SQL.")
    teacher = memory.teacher(scope)
    if sql.strip():
        return teacher.define(term, *_runnable(core, sql, f"{term} {means}"), means)
    return replace(teacher.define(term, "advice", "", means))


def _runnable(core: Core, sql: str, about: str) -> tuple[StrategyKind, str]:
    catalog = core.catalog()
    kind, sql = fragments.read(sql, catalog, about)
    fragment = periods.of_year(fragments.parse(sql, catalog.dialect), ANY_YEAR)
    trial = core.run(spell(fragments.as_query(fragment, catalog).limit(1), catalog.dialect))
    if trial.outcome != "answered":
        raise UsageError(f"That SQL was not stored. {trial.message}")
    return kind, sql

"""Turns a hints file into hints for one database and user, and merges them with those there."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlglot import Dialects

from sqlparley.errors import QueryError, UsageError
from sqlparley.hints import fragments, typed
from sqlparley.hints.bank import (
    SCOPES,
    Example,
    Hint,
    HintKind,
    Statistics,
    Strategy,
    StrategyKind,
    strategy_id,
)
from sqlparley.hints.file_entries import Entry, hint_entries
from sqlparley.hints.merging import Shelf
from sqlparley.hints.triggers import trigger_key
from sqlparley.settings import MAX_EVIDENCE_LENGTH, MAX_QUESTION_LENGTH
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parsing import MAX_SQL_LENGTH
from sqlparley.text import clip

UNDATED = datetime.min.replace(tzinfo=UTC)
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
CLOCK_ERROR = timedelta(days=1)
KINDS: dict[HintKind, tuple[StrategyKind, ...]] = {
    "term": ("filter", "measure", "bucket", "period", "advice"),
    "question": ("query", "advice"),
    "syntax": ("rewrite", "advice"),
}


def read_hints(text: str, catalog: Catalog, database: str, user: str) -> list[Hint]:
    """Entries for one trigger become one hint."""
    hints: dict[str, Hint] = {}
    for number, entry in enumerate(hint_entries(text), 1):
        name = f"Hint {number}"
        try:
            kind, trigger = _trigger(entry)
            name += f' ("{clip(trigger, 60)}")'
            hint = _empty_hint(entry, kind, trigger, catalog, database, user)
            # With one strategy, its keys may stand in the hint's own table.
            parts = entry.tables("hint.strategy") or [entry]
            strategies = [_strategy(part, hint, catalog) for part in parts]
            entry.finish()
        except (UsageError, QueryError) as error:
            raise UsageError(f"{name}: {error} Nothing was imported.") from None
        hint = hints.get(hint.id, hint)
        hints[hint.id] = replace(hint, strategies=(*hint.strategies, *strategies))
    return list(hints.values())


def merged(imported: Iterable[Hint], present: Mapping[str, Hint]) -> dict[str, Hint]:
    """No strategy that is present is lost, and merging the same hints again changes nothing."""
    now, hints = datetime.now(UTC), {}
    for hint in imported:
        old = present.get(hint.id)
        strategies: dict[str, Strategy] = {}
        for one in (*hint.strategies, *(_rivals(old, hint) if old else ())):
            strategies[one.id] = _joined(strategies[one.id], one) if one.id in strategies else one
        dated = (
            replace(one, learned_at=now) if one.learned_at == UNDATED else one
            for one in strategies.values()
        )
        hints[hint.id] = replace(old or hint, strategies=tuple(dated))
    return hints


def _rivals(old: Hint, new: Hint) -> Iterable[Strategy]:
    """A reading newly written by hand is a correction, which old successes must not outrank."""
    known, listed = ({one.id for one in hint.strategies} for hint in (old, new))
    corrects = any(one.id not in known and one.learned_at == UNDATED for one in new.strategies)
    for one in old.strategies:
        is_overruled = corrects and one.id not in listed and not one.retired
        yield replace(one, statistics=Statistics()) if is_overruled else one


def _joined(new: Strategy, old: Strategy) -> Strategy:
    return replace(
        new,
        means=new.means or old.means,
        examples=tuple({one.id: one for one in (*old.examples, *new.examples)}.values()),
        learned_at=max(new.learned_at, old.learned_at),
        statistics=max(new.statistics, old.statistics, key=lambda counts: counts.support),
    )


def _trigger(entry: Entry) -> tuple[HintKind, str]:
    kinds = [kind for kind in KINDS if kind in entry]
    if len(kinds) != 1:
        raise UsageError("It needs one of `term`, `question` and `syntax`.")
    trigger = entry.text(kinds[0], MAX_QUESTION_LENGTH).strip()
    if not trigger_key(kinds[0], trigger):
        raise UsageError(f"`{kinds[0]}` holds no words.")
    return kinds[0], trigger


def _empty_hint(
    entry: Entry, kind: HintKind, trigger: str, catalog: Catalog, database: str, user: str
) -> Hint:
    scope = entry.choice("scope", SCOPES, "database")
    if scope == "user" and not user:
        raise UsageError("It is one user's own, so name the user who is to have it.")
    dialect = entry.choice("dialect", [d.value for d in Dialects if d.value], catalog.dialect)
    shelf = Shelf.of(scope, dialect, database, user)
    return Hint(shelf.id_of(kind, trigger), kind, trigger, dialect, (), shelf.database, shelf.user)


def _strategy(entry: Entry, hint: Hint, catalog: Catalog) -> Strategy:
    stated: StrategyKind | None = entry.choice("kind", KINDS[hint.kind], None)
    sql, means = entry.text("sql", MAX_SQL_LENGTH), entry.text("means", MAX_EVIDENCE_LENGTH)
    examples = tuple(_example(one, hint) for one in entry.tables("hint.strategy.example"))
    learned_at = _moment(entry.take("learned_at", UNDATED))
    counts = Statistics(entry.count("success"), entry.count("harm"), entry.count("inert"))
    entry.finish()
    if sql.strip():
        kind, sql = _checked(stated, sql, means, hint, catalog)
    elif means.strip() and stated in (None, "advice"):
        kind, sql = "advice", ""
    else:
        raise UsageError("It needs `sql`." if means.strip() else "It needs `sql` or `means`.")
    key = strategy_id(hint.id, kind, sql, means)
    return Strategy(key, kind, sql, means, examples, learned_at, counts)


def _moment(stated: datetime) -> datetime:
    """A strategy dated in the future would outrank every correction until then."""
    moment = stated if stated.tzinfo else stated.replace(tzinfo=UTC)
    if moment != UNDATED and not EARLIEST <= moment <= datetime.now(UTC) + CLOCK_ERROR:
        raise UsageError(f"`learned_at` must lie between {EARLIEST.year} and today.")
    return moment


def _checked(
    stated: StrategyKind | None, sql: str, means: str, hint: Hint, catalog: Catalog
) -> tuple[StrategyKind, str]:
    """What an export wrote stays as it is, even if a column has gone: it is withheld later."""
    if stated == "advice":
        raise UsageError("Advice has no `sql`. Leave `kind` out.")
    if hint.kind == "question":
        guard.check(sql, hint.dialect)
        return "query", sql
    if hint.kind == "syntax":
        fragments.parse(sql, hint.dialect)
        return "rewrite", sql
    if stated:
        columns = fragments.free_columns(fragments.parse(sql, hint.dialect), catalog)
        if all(column.table for column in columns):
            return stated, sql
    if hint.dialect != catalog.dialect:
        raise UsageError(f"It is for {hint.dialect}, and the database is {catalog.dialect}.")
    return typed.read(sql, catalog, f"{hint.trigger} {means}")


def _example(entry: Entry, hint: Hint) -> Example:
    question = entry.text("question", MAX_QUESTION_LENGTH)
    sql, wrong_sql = (entry.text(key, MAX_SQL_LENGTH) for key in ("sql", "wrong_sql"))
    entry.finish()
    if sql:
        guard.check(sql, hint.dialect)
    return Example(question, sql, wrong_sql)

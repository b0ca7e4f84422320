"""The Hint Bank's contents, as plain values."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal

Scope = Literal["general", "database", "user"]
SCOPES: tuple[Scope, ...] = ("general", "database", "user")
"""The weakest first."""

HintKind = Literal["term", "question", "syntax"]
"""The trigger is a phrase; a whole question; or SQL that an engine refused."""

StrategyKind = Literal["filter", "measure", "bucket", "period", "query", "rewrite", "advice"]
"""`sql` is a condition; an aggregate; a value for each row; a range of dates with `{year}` in
them; a whole query; what to write in place of a syntax hint's trigger; or empty."""

RETIREMENT_SUPPORT = 5


def stable_id(*parts: str) -> str:
    """The same lesson gets the same id in any process, and so is stored once."""
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:10]


@dataclass(frozen=True)
class Example:
    question: str
    sql: str
    wrong_sql: str = ""

    @property
    def id(self) -> str:
        return stable_id(self.question, self.sql)


@dataclass(frozen=True)
class Statistics:
    success: int = 0
    harm: int = 0
    inert: int = 0

    @property
    def support(self) -> int:
        return self.success + self.harm + self.inert

    @property
    def rank(self) -> float:
        return (self.success - self.harm) / (self.support + 2)


@dataclass(frozen=True)
class Strategy:
    id: str
    kind: StrategyKind
    sql: str = ""
    """In the hint's dialect, each column with its table."""
    means: str = ""
    examples: tuple[Example, ...] = ()
    learned_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    statistics: Statistics = Statistics()

    @property
    def retired(self) -> bool:
        """It did more harm than good, so it is kept but never used."""
        counts = self.statistics
        return counts.support >= RETIREMENT_SUPPORT and counts.harm > counts.success


@dataclass(frozen=True)
class Hint:
    id: str
    kind: HintKind
    trigger: str
    dialect: str
    strategies: tuple[Strategy, ...]
    database: str = ""
    """The engine's identity; empty for a general hint."""
    user: str = ""
    """Empty unless the hint is one user's own."""

    @property
    def scope(self) -> Scope:
        return "user" if self.user else "database" if self.database else "general"

    def ranked(self) -> list[Strategy]:
        """Those in use, the best first: by their statistics, then the most recent."""
        usable = (strategy for strategy in self.strategies if not strategy.retired)
        return sorted(usable, key=lambda s: (s.statistics.rank, s.learned_at), reverse=True)

    def in_use(self) -> Strategy | None:
        return next(iter(self.ranked()), None)

    def without(self, strategy: Strategy) -> "Hint | None":
        """None if that was its only one."""
        rest = tuple(one for one in self.strategies if one.id != strategy.id)
        return replace(self, strategies=rest) if rest else None


def hint_id(kind: HintKind, key: str, dialect: str, database: str, user: str) -> str:
    """`key` is the trigger as `hints.triggers.trigger_key` gives it."""
    return stable_id(kind, key, dialect, database, user)


def strategy_id(hint: str, kind: StrategyKind, sql: str, means: str) -> str:
    return stable_id(hint, kind, sql or means)


@dataclass(frozen=True)
class Version:
    """One atomic change to the bank."""

    number: int
    at: datetime
    user: str
    summary: str

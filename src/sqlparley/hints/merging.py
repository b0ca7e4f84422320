"""Merges lessons into the bank: a duplicate adds an example, and a conflict adds a strategy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from datetime import UTC, datetime

from sqlparley.hints.bank import (
    SCOPES,
    Example,
    Hint,
    HintKind,
    Scope,
    Statistics,
    Strategy,
    StrategyKind,
    hint_id,
    strategy_id,
)
from sqlparley.hints.diffs import Diff
from sqlparley.hints.triggers import Triggers, trigger_key
from sqlparley.text import clip

MOST_EXAMPLES = 20
MOST_STRATEGIES = 20


@dataclass(frozen=True)
class Shelf:
    """Where a lesson is filed."""

    dialect: str
    database: str = ""
    user: str = ""

    @classmethod
    def of(cls, scope: Scope, dialect: str, database: str, user: str) -> "Shelf":
        return cls(dialect, "" if scope == "general" else database, user if scope == "user" else "")

    def id_of(self, kind: HintKind, trigger: str) -> str:
        return hint_id(kind, trigger_key(kind, trigger), self.dialect, self.database, self.user)

    def has(self, hint: Hint) -> bool:
        return Shelf(hint.dialect, hint.database, hint.user) == self


@dataclass
class Draft:
    """A temporary bank: changes laid over the hints that are stored."""

    stored: Mapping[str, Hint]
    changes: dict[str, Hint | None] = field(default_factory=dict)
    learned: dict[str, Hint] = field(default_factory=dict)
    """The hints that the lessons went into, changed or not."""
    conflicts: list[str] = field(default_factory=list)

    def hints(self) -> dict[str, Hint]:
        return {key: hint for key, hint in {**self.stored, **self.changes}.items() if hint}

    def get(self, key: str) -> Hint | None:
        return self.changes[key] if key in self.changes else self.stored.get(key)

    def add(
        self,
        shelf: Shelf,
        kind: HintKind,
        trigger: str,
        reading: tuple[StrategyKind, str, str],
        examples: Iterable[Example] = (),
    ) -> None:
        """`reading` is a strategy's kind, SQL and meaning. It becomes the one in use."""
        key = shelf.id_of(kind, trigger)
        hint = self.get(key) or Hint(
            key, kind, trigger, shelf.dialect, (), shelf.database, shelf.user
        )
        new = Strategy(strategy_id(key, *reading), *reading)
        old = next((one for one in hint.strategies if one.id == new.id), new)
        known = {example.id: example for example in (*old.examples, *examples)}
        kept = tuple(known.values())[-MOST_EXAMPLES:]
        merged = replace(old, means=new.means or old.means, examples=kept)
        rivals = [one for one in hint.strategies if one.id != new.id]
        in_use = hint.in_use()
        if not in_use or in_use.id != new.id:
            # The counts came from labels that this lesson overrules.
            merged = replace(merged, learned_at=datetime.now(UTC), statistics=Statistics())
            rivals = [r if r.retired else replace(r, statistics=Statistics()) for r in rivals]
            if in_use and kind != "syntax" and (in_use.sql or in_use.means != merged.means != ""):
                self.conflicts.append(_conflict(hint, in_use, "stays as a competing strategy"))
        elif merged != old:
            merged = replace(merged, learned_at=datetime.now(UTC))
        if in_use and in_use.kind == "advice" and not merged.means and merged.sql:
            merged = replace(merged, means=in_use.means)
        if merged != old or old is new or rivals != [s for s in hint.strategies if s.id != new.id]:
            rivals = [] if kind == "syntax" else rivals[1 - MOST_STRATEGIES :]
            hint = self.changes[key] = replace(hint, strategies=(*rivals, merged))
        self.learned[key] = hint
        self._note_other_shelves(hint, merged)

    def add_diff(
        self, shelf: Shelf, diff: Diff, example: Example, narrow: Callable[[str, str], str]
    ) -> None:
        """One correction leaves doubt about which words are the term, and which conditions.
        What it has in common with earlier ones settles both.

        `narrow` gives the conditions that two filters share, if the rest can be put down to
        other words.
        """
        trigger, sql, examples = diff.phrases[0], diff.sql, [example]
        for hint, strategy in self._guesses(shelf, diff.kind):
            questions = [each.question for each in strategy.examples]
            shared = [p for p in diff.phrases if all(map(Triggers([p]).find, questions))]
            common = shared and (sql if strategy.sql == sql else narrow(strategy.sql, sql))
            if common:
                is_settled = len(questions) > 1 and Triggers([hint.trigger]).find(example.question)
                trigger, sql = hint.trigger if is_settled else shared[0], common
                if (shelf.id_of("term", trigger), sql) != (hint.id, strategy.sql):
                    examples[:0] = strategy.examples
                    self.changes[hint.id] = hint.without(strategy)
                break
        self.add(shelf, "term", trigger, (diff.kind, sql, diff.reason), examples)

    def count(self, key: str, strategy: str, more: Statistics, *, afresh: bool = False) -> None:
        def counted(one: Strategy) -> Strategy:
            old = Statistics() if afresh else one.statistics
            total = Statistics(*map(sum, zip(astuple(old), astuple(more), strict=True)))
            return replace(one, statistics=total) if one.id == strategy else one

        if hint := self.get(key):
            self.changes[key] = replace(hint, strategies=tuple(map(counted, hint.strategies)))

    def _guesses(self, shelf: Shelf, kind: StrategyKind) -> list[tuple[Hint, Strategy]]:
        """Strategies that came from corrections alone, so that nobody has named their term."""
        hints = (hint for hint in self.hints().values() if hint.kind == "term" and shelf.has(hint))
        pairs = ((hint, strategy) for hint in hints for strategy in hint.strategies)
        return [(h, s) for h, s in pairs if s.kind == kind and s.examples and not s.means]

    def _note_other_shelves(self, hint: Hint, strategy: Strategy) -> None:
        users = {hint.user, *(other.user for other in self.stored.values())}
        databases = {hint.database, *(other.database for other in self.stored.values())}
        shelves = [Shelf(hint.dialect, d, u) for d in databases for u in users if d or not u]
        for other in filter(None, (self.get(s.id_of(hint.kind, hint.trigger)) for s in shelves)):
            rival = other.in_use()
            if other.id != hint.id and rival and rival.sql and rival.sql != strategy.sql:
                wins = SCOPES.index(other.scope) > SCOPES.index(hint.scope)
                fate = "still comes first for you" if wins else "still holds for others"
                self.conflicts.append(
                    _conflict(other, rival, f"has {other.scope} scope and {fate}")
                )


def _conflict(hint: Hint, rival: Strategy, fate: str) -> str:
    return (
        f'This contradicts an earlier lesson on "{clip(hint.trigger, 80)}", '
        f"which {fate}: {clip(rival.sql or rival.means, 300)}"
    )

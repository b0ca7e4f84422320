"""Retrieval and planning: the hints that a question calls up, and one strategy for each."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlparley.hints import fragments
from sqlparley.hints.bank import SCOPES, Hint, Strategy
from sqlparley.hints.triggers import Mention, Triggers, trigger_key
from sqlparley.settings import MAX_QUESTION_LENGTH
from sqlparley.sql.catalog import Catalog
from sqlparley.text import clip

MOST_TERMS = 5


@dataclass(frozen=True)
class Use:
    hint: Hint
    strategy: Strategy
    mention: Mention | None = None
    """None if the question does not say the term, which comes from the query before it."""

    def __str__(self) -> str:
        return describe(self.hint, self.strategy)


@dataclass
class Plan:
    uses: list[Use] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)

    def without_terms(self, question: str) -> str:
        """ "Drop rate by month" asks for no change, once the term is out of the way."""
        for mention in (use.mention for use in reversed(self.uses) if use.mention):
            question = f"{question[: mention.start]}it{question[mention.end :]}"
        return question


def describe(hint: Hint, strategy: Strategy) -> str:
    if hint.kind == "question":
        return f"the query taught for: {clip(hint.trigger, 200)}"
    if hint.kind == "syntax" and strategy.sql:
        return f"{hint.trigger} is written {strategy.sql}"
    return f"{hint.trigger}: {clip(strategy.sql or strategy.means, 400)}"


class Recall:
    """An index of the hints that one user can see."""

    def __init__(self, hints: Mapping[str, Hint]) -> None:
        self.hints = hints
        self._by_key: dict[tuple[str, str], list[Hint]] = defaultdict(list)
        for hint in sorted(hints.values(), key=lambda hint: -SCOPES.index(hint.scope)):
            key = "" if hint.kind == "syntax" else trigger_key(hint.kind, hint.trigger)
            self._by_key[hint.kind, key].append(hint)
        terms = [hint for hint in hints.values() if hint.kind == "term"]
        periods = [h for h in terms if any(s.kind in ("period", "bucket") for s in h.strategies)]
        self.triggers = Triggers((h.trigger for h in terms), (h.trigger for h in periods))

    def rivals(self, key: str) -> list[Hint]:
        """The hints for one term: the user's, the database's, then the general one."""
        return self._by_key.get(("term", key), [])

    def plan(self, question: str, catalog: Catalog) -> Plan:
        plan = Plan()
        for mention in self.triggers.find(question):
            known = (use for use in plan.uses if use.mention and use.mention.key == mention.key)
            if use := next(known, None) or _choose(self.rivals(mention.key), catalog, plan):
                plan.uses.append(Use(use.hint, use.strategy, mention))
            if len(plan.uses) == MOST_TERMS:
                break
        return plan

    def taught(
        self, question: str, catalog: Catalog, warnings: list[str]
    ) -> tuple[Use, str] | None:
        """The query that was given for this very question, unless a later lesson overrules it."""
        if not self.hints or len(question) > MAX_QUESTION_LENGTH:
            return None
        key, plan = trigger_key("question", question), self.plan(question, catalog)
        own = _choose(self._by_key.get(("question", key), []), catalog, plan)
        warnings += plan.withheld
        found = [(own, own.strategy.sql)] if own and own.strategy.sql else []
        for use in plan.uses:
            examples = reversed(use.strategy.examples)
            found += [(use, e.sql) for e in examples if trigger_key("question", e.question) == key]
        best = max(found, key=lambda pair: _authority(pair[0]), default=None)
        if best and all(_authority(best[0]) >= _authority(use) for use in plan.uses):
            return best
        return None

    def syntax(self, dialect: str) -> list[Use]:
        hints = (hint for hint in self._by_key.get(("syntax", ""), ()) if hint.dialect == dialect)
        return [Use(hint, best) for hint in hints if (best := hint.in_use())]


def _authority(use: Use) -> tuple[int, float]:
    return SCOPES.index(use.hint.scope), use.strategy.learned_at.timestamp()


def _choose(hints: list[Hint], catalog: Catalog, plan: Plan) -> Use | None:
    """When the best reading is withheld, a rival does not stand in: it means something else."""
    for hint in hints:
        if best := hint.in_use():
            if not (reason := fragments.problem(best, hint, catalog)):
                return Use(hint, best)
            if hint.database:  # a general hint is not expected to fit every database
                trigger = clip(hint.trigger, 80)
                plan.withheld.append(f'The hint for "{trigger}" is withheld: {reason}.')
                break
    return None

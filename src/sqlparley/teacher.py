"""The deployment loop: what a user teaches, corrects or accepts becomes a version of the bank."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from sqlparley.errors import UsageError
from sqlparley.hints import diffs, expansion, fragments, syntax
from sqlparley.hints.bank import SCOPES, Example, Hint, Scope, Statistics, StrategyKind
from sqlparley.hints.explained import Said
from sqlparley.hints.merging import Draft, Shelf
from sqlparley.hints.recall import Recall, describe
from sqlparley.hints.terms import Term, as_terms
from sqlparley.hints.triggers import trigger_key
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import conjuncts
from sqlparley.sql.spelling import spell
from sqlparley.store.hints import HintStore
from sqlparley.text import clip

NO_TERM = "No new term was found in it. If it has one, teach that term with its SQL."


@dataclass(frozen=True)
class Taught:
    """What came of a lesson. It is on disk by the time that this is returned."""

    message: str
    hints: list[Hint] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    version: int | None = None
    """None if the bank knew it already."""


@dataclass(frozen=True)
class Lesson:
    example: Example
    said: Said
    was_used: bool = False
    """The query, or the wrong one before it, was an answer that hints may have gone into."""


class Teacher:
    def __init__(self, store: HintStore, catalog: Catalog, scope: Scope | None = None) -> None:
        self._store, self._catalog = store, catalog
        scope = scope or ("user" if store.user else "database")
        if scope not in SCOPES:
            raise UsageError(f"There is no scope {scope!r}. Scopes: {', '.join(SCOPES)}.")
        if scope == "user" and not store.user:
            raise UsageError("A hint of one's own needs a user's name.")
        self.shelf = Shelf.of(scope, catalog.dialect, store.database, store.user)

    def define(self, term: str, kind: StrategyKind, sql: str, means: str) -> Taught:
        if not trigger_key("term", term):
            raise UsageError("A term needs at least one letter or digit.")
        return self.commit(
            f"taught {term}", lambda draft: draft.add(self.shelf, "term", term, (kind, sql, means))
        )

    def learn(self, lesson: Lesson, verb: str) -> Taught:
        if not self.shelf.database:
            raise UsageError("A question belongs to its database; only a term can be general.")
        summary = f"{verb}: {lesson.example.question}"
        return self.commit(summary, lambda draft: self.file(lesson, draft))

    def learn_rules(self, rules: Sequence[syntax.Rule]) -> Taught:
        summary = f"repaired {', '.join(rule.wrong for rule in rules)}"
        return self.commit(summary, lambda draft: self.file_rules(rules, draft))

    def file(self, lesson: Lesson, draft: Draft, found: Sequence[diffs.Diff] | None = None) -> None:
        """Lays a lesson over the bank. `found` takes the place of the diffs that code derives."""
        example, catalog = lesson.example, self._catalog
        right = guard.check(example.sql, catalog.dialect)
        wrong = guard.parsed(example.wrong_sql, catalog.dialect) if example.wrong_sql else None
        known = as_terms(Recall(draft.hints()).plan(example.question, catalog).uses, catalog)
        kept = [term for term in known if expansion.spells_out(right, term, catalog)]
        if lesson.was_used and wrong is None and len(kept) < len(known):
            # An accepted answer holds its terms in some other form, and redefines none.
            found, kept = [], [term for term in known if expansion.holds(right, term, catalog)]
        if found is None:
            found = diffs.derive(lesson.said, right, wrong, known, catalog)
        # A user's agreement with the team's reading is no reading of their own.
        theirs = [term.use for term in kept if not self.shelf.has(term.use.hint)]
        is_private = bool(self.shelf.user)
        agreed = {(use.hint.trigger,) for use in theirs if is_private}
        new = [diff for diff in found if diff.phrases not in agreed]
        for diff in new:
            draft.add_diff(self.shelf, diff, example, self._common_part(lesson.said, diff))
        question = self.shelf.id_of("question", example.question)
        if not new or draft.get(question):
            draft.add(self.shelf, "question", example.question, ("query", example.sql, ""))
        if lesson.was_used:
            self._count(known, kept, wrong, draft)

    def file_rules(self, rules: Sequence[syntax.Rule], draft: Draft) -> None:
        for rule in rules:
            shelf = Shelf(self._catalog.dialect) if rule.is_general else self.shelf
            draft.add(shelf, "syntax", rule.wrong, ("rewrite", rule.right, ""))

    def commit(self, summary: str, edit: Callable[[Draft], None]) -> Taught:
        drafts = []

        def changes(stored: Mapping[str, Hint]) -> dict[str, Hint | None]:
            drafts.append(Draft(stored))
            edit(drafts[-1])
            return drafts[-1].changes

        version = self._store.change(clip(summary, 200), changes)
        draft = drafts[-1]
        hints = list(filter(None, map(draft.get, draft.learned)))
        told = "; ".join(describe(hint, hint.strategies[-1]) for hint in hints)
        message = f"Learned {told}" if version else f"Already known: {told}"
        if [hint.kind for hint in hints] == ["question"]:
            message += f"\n{NO_TERM}"
        conflicts = list(dict.fromkeys(draft.conflicts)) if version else []
        return Taught(message, hints, conflicts, version.number if version else None)

    def _count(
        self, known: list[Term], kept: list[Term], wrong: exp.Expr | None, draft: Draft
    ) -> None:
        """Only on the user's own shelf: one person's dissent must not retire the team's rule."""
        for term in (term for term in known if self.shelf.has(term.use.hint)):
            hint, strategy = term.use.hint.id, term.use.strategy.id
            if term in kept and wrong is None:
                draft.count(hint, strategy, Statistics(success=1))
            elif term not in kept and wrong and expansion.holds(wrong, term, self._catalog):
                draft.count(hint, strategy, Statistics(harm=1))

    def _common_part(self, said: Said, diff: diffs.Diff) -> Callable[[str, str], str]:
        def narrow(old: str, new: str) -> str:
            if diff.kind != "filter" or not diff.is_guess:
                return ""
            dialect = self._catalog.dialect
            olds, news = (conjuncts(fragments.parse(s, dialect)) for s in (old, new))
            shared = [test for test in olds if test in news]
            if not shared or not any(map(said.unsaid, shared)):
                return ""
            return spell(exp.and_(*shared) if len(shared) > 1 else shared[0], dialect)

        return narrow

"""Looking after the Hint Bank: what `Database.hints` returns."""

import builtins
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from sqlparley.errors import UsageError
from sqlparley.hints import file, fragments, importing
from sqlparley.hints.bank import SCOPES, Hint, Strategy, Version
from sqlparley.hints.triggers import trigger_key
from sqlparley.sql.catalog import Catalog
from sqlparley.store.hints import HintStore
from sqlparley.text import clip, counted

SHORTEST_PREFIX = 4


class HintBook:
    """The hints that one user sees on one database. A change that alters nothing returns None."""

    def __init__(self, store: HintStore, catalog: Callable[[], Catalog]) -> None:
        self._store, self._catalog = store, catalog

    def list(self, search: str = "") -> builtins.list[Hint]:
        """Those whose trigger, meanings or SQL hold each word of `search`."""
        wanted, hints = search.casefold().split(), self._store.visible().values()
        return file.in_order(hint for hint in hints if _holds(hint, wanted))

    def get(self, name: str) -> Hint:
        """By its trigger, or by its id or a strategy's, or the start of either."""
        return _find(self._store.visible(), name)[0]

    def forget(self, name: str) -> Version | None:
        """Remove a hint, named as for `get`. The id of a strategy removes that strategy alone."""
        found, strategy = _find(self._store.visible(), name)

        def edit(hints: Mapping[str, Hint]) -> dict[str, Hint | None]:
            if not strategy or not (hint := hints.get(found.id)):
                return {found.id: None}
            return {hint.id: hint.without(strategy)}

        what = "a strategy of " if strategy else ""
        summary = f'Forgot {what}the {found.scope} hint "{clip(found.trigger, 80)}"'
        return self._store.change(summary, edit)

    def history(self) -> builtins.list[Version]:
        """The latest first."""
        return self._store.history()

    def rollback(self, number: int) -> Version | None:
        """Go back to how things stood after that version; 0 is empty. This is a version too."""
        return self._store.rollback(number)

    def export(self) -> str:
        return file.as_toml(self._store.visible().values())

    def import_(self, text: str) -> Version | None:
        """Merge a hints file in: all of it as one version, or on any error none of it."""
        store = self._store
        hints = importing.read_hints(text, self._catalog(), store.database, store.user)
        summary = f"Imported a file of {counted(len(hints), 'hint')}"
        return store.change(summary, lambda present: importing.merged(hints, present))

    def problems(self, hint: Hint) -> dict[str, str]:
        """Why a strategy is withheld, by its id."""
        return _problems(hint, self._catalog())

    def view(self, hint: Hint) -> dict[str, Any]:
        """Ready for JSON. The strategy in use comes first."""
        return _view(hint, self._catalog())

    def views(self, search: str = "") -> builtins.list[dict[str, Any]]:
        catalog = self._catalog()
        return [_view(hint, catalog) for hint in self.list(search)]


def version_view(version: Version) -> dict[str, Any]:
    return asdict(version) | {"at": version.at.isoformat()}


def _holds(hint: Hint, words: list[str]) -> bool:
    text = " ".join([hint.trigger, *(f"{s.means} {s.sql}" for s in hint.strategies)]).casefold()
    return all(word in text for word in words)


def _find(hints: Mapping[str, Hint], name: str) -> tuple[Hint, Strategy | None]:
    name = name.strip()
    keys = {kind: trigger_key(kind, name) for kind in {hint.kind for hint in hints.values()}}
    named = [h for h in hints.values() if trigger_key(h.kind, h.trigger) == keys[h.kind]]
    strongest = max((hint.scope for hint in named), key=SCOPES.index, default=None)
    found: list[tuple[Hint, Strategy | None]] = [(h, None) for h in named if h.scope == strongest]
    if not found and len(name) >= SHORTEST_PREFIX:
        pairs = (
            (hint, strategy) for hint in hints.values() for strategy in (None, *hint.strategies)
        )
        found = [(h, strategy) for h, strategy in pairs if (strategy or h).id.startswith(name)]
    if not found:
        raise UsageError(f"There is no hint {clip(name, 80)!r} for this database and user.")
    if len(found) > 1:
        ids = ", ".join((strategy or hint).id for hint, strategy in found[:5])
        raise UsageError(f"{clip(name, 80)!r} fits more than one. Give its id: {ids}.")
    return found[0]


def _problems(hint: Hint, catalog: Catalog) -> dict[str, str]:
    found = {one.id: fragments.problem(one, hint, catalog) for one in hint.strategies}
    return {key: problem for key, problem in found.items() if problem}


def _view(hint: Hint, catalog: Catalog) -> dict[str, Any]:
    problems = _problems(hint, catalog)
    ranked = [*hint.ranked(), *(one for one in hint.strategies if one.retired)]
    strategies = [
        asdict(one)
        | {
            "examples": [asdict(example) for example in one.examples],
            "learned_at": one.learned_at.isoformat(),
            "support": one.statistics.support,
            "rank": one.statistics.rank,
            "retired": one.retired,
            "withheld": problems.get(one.id, ""),
        }
        for one in sorted(ranked, key=lambda one: one.retired or one.id in problems)
    ]
    names = ("id", "kind", "trigger", "dialect", "scope", "user")
    return {name: getattr(hint, name) for name in names} | {"strategies": strategies}

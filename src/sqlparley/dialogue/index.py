"""Rose-SQL's trajectory search, over the shipped dialogues and those that the user added."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path

import numpy as np

from sqlparley.dialogue import index_file
from sqlparley.dialogue.trajectories import KnownDialogue, Trajectory, from_pairs
from sqlparley.dialogue.vectors import Embed, Vector, Vectors
from sqlparley.folders import home_folder
from sqlparley.models.protocol import Model
from sqlparley.sql.guard import parsed
from sqlparley.sql.roles import RoleState, role_state

SIZE_FACTOR = 2
MOST_EXTRA = 64


class TrajectoryIndex:
    """The file is read when it is first needed. Dialogues of excluded databases are never found."""

    def __init__(self, path: Path | None = None, *, exclude_databases: Iterable[str] = ()) -> None:
        self.path = path or home_folder() / "trajectories.json"
        self._excluded = {name.casefold() for name in exclude_databases}
        self._vectors: Vectors | None = None

    @cached_property
    def _stored(self) -> index_file.Stored:
        return index_file.read(self.path)

    def databases(self) -> dict[str, int]:
        """The db_ids that were added, each with its number of dialogues."""
        return dict(sorted(Counter(dialogue.db_id for dialogue in self._stored).items()))

    def add(self, dialogues: Iterable[KnownDialogue], embed: Embed) -> int:
        """Returns how many were new. One that is there already only gains a table count."""
        known = {_identity(dialogue): vectors for dialogue, vectors in self._stored.items()}
        before = len(known)
        added = {}
        for dialogue in filter(lambda dialogue: dialogue.trajectories, dialogues):
            if _identity(dialogue) not in known:
                texts = [trajectory.standalone for trajectory in dialogue.trajectories]
                known[_identity(dialogue)] = np.array(embed(texts), np.float32)
            added[dialogue] = known[_identity(dialogue)]
        index_file.update(self.path, lambda stored: _merged(stored, added))
        del self._stored
        return len(known) - before

    def clear(self) -> None:
        index_file.remove(self.path)
        self._stored = {}

    def search(
        self,
        standalone: str,
        anchor_sql: str | None,
        table_count: int,
        model: Model,
        limit: int,
        extra: Sequence[KnownDialogue] = (),
        *,
        dialect: str = "sqlite",
    ) -> list[Trajectory]:
        """The likest first, one for each dialogue. `extra` is oldest first, and wins ties.

        Without an anchor these are plain examples; an anchor that does not parse finds nothing.
        """
        tree = None if anchor_sql is None else parsed(anchor_sql, dialect)
        if limit < 1 or (anchor_sql is not None and tree is None):
            return []
        state = role_state(tree) if tree else None
        fitting = [
            *self._fitting(extra, state, table_count)[::-1][:MOST_EXTRA],
            *self._fitting([*self._stored, *shipped_dialogues()], state, table_count),
        ]
        if not fitting:
            return []
        if self._vectors is None:
            self._vectors = Vectors(model.embed)
        asked = self._vectors.of(standalone)
        best: dict[int, tuple[float, Trajectory]] = {}
        for dialogue, place in fitting:
            vector = self._vector(dialogue, place, self._vectors)
            if vector.shape != asked.shape:
                raise index_file.damaged(self.path)
            cosine = float(asked @ vector)
            if id(dialogue) not in best or cosine > best[id(dialogue)][0]:
                best[id(dialogue)] = cosine, dialogue.trajectories[place]
        ranked = sorted(best.values(), key=lambda found: -found[0])
        return list(dict.fromkeys(trajectory for _, trajectory in ranked))[:limit]

    def _fitting(
        self, dialogues: Iterable[KnownDialogue], state: RoleState | None, table_count: int
    ) -> list[tuple[KnownDialogue, int]]:
        """Equal states make the isomorphism check; None on both sides means no anchor."""
        return [
            (dialogue, place)
            for dialogue in dialogues
            if dialogue.db_id.casefold() not in self._excluded
            and _is_near(dialogue.table_count, table_count)
            for place, trajectory in enumerate(dialogue.trajectories)
            if (trajectory.anchor.state if trajectory.anchor else None) == state
        ]

    def _vector(self, dialogue: KnownDialogue, place: int, vectors: Vectors) -> Vector:
        rows = self._stored.get(dialogue)
        return vectors.of(dialogue.trajectories[place].standalone) if rows is None else rows[place]


@cache
def shipped_dialogues() -> tuple[KnownDialogue, ...]:
    """They show moves that any schema allows, so they have no table count."""
    lines = files(__package__).joinpath("dialogues.jsonl").read_text("utf-8").splitlines()
    return tuple(
        from_pairs([(turn["question"], turn["sql"]) for turn in one["turns"]], one["db_id"], None)
        for one in map(json.loads, lines)
    )


def _is_near(count: int | None, other: int) -> bool:
    return count is None or max(count, other) <= SIZE_FACTOR * min(count, other)


def _identity(dialogue: KnownDialogue) -> tuple[str, tuple[Trajectory, ...]]:
    return dialogue.db_id, dialogue.trajectories


def _merged(stored: index_file.Stored, added: index_file.Stored) -> index_file.Stored:
    kept = {_identity(dialogue): (dialogue, vectors) for dialogue, vectors in stored.items()}
    for dialogue, vectors in added.items():
        if dialogue.table_count is not None or _identity(dialogue) not in kept:
            kept[_identity(dialogue)] = dialogue, vectors
    return dict(kept.values())

"""A trajectory: one turn of a known conversation, after the turn that it followed up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlparley.dialogue import cues, rewriting, threads
from sqlparley.dialogue.history import PastTurn
from sqlparley.sql.guard import parsed
from sqlparley.sql.roles import RoleState, role_state


@dataclass(frozen=True)
class Step:
    question: str
    sql: str
    state: RoleState


@dataclass(frozen=True)
class Trajectory:
    anchor: Step | None
    """None for a question that opens a topic, which serves as a plain example."""
    turn: Step
    standalone: str

    @property
    def changed(self) -> tuple[str, ...]:
        return self.anchor.state.changes_to(self.turn.state) if self.anchor else ()


@dataclass(frozen=True)
class KnownDialogue:
    db_id: str
    table_count: int | None
    """None fits a schema of any size."""
    trajectories: tuple[Trajectory, ...]


def from_pairs(
    pairs: Iterable[tuple[str, str]], db_id: str, table_count: int | None, dialect: str = "sqlite"
) -> KnownDialogue:
    """From questions with their right queries. A query that is not one plain read is left out."""
    history: list[PastTurn] = []
    trees: list[exp.Expr | None] = []
    for question, sql in pairs:
        trees.append(parsed(sql, dialect))
        anchor = _anchor(question, trees)
        earlier = [history[place].question for place in threads.thread(history, anchor)]
        standalone = rewriting.joined(earlier, question)
        history.append(PastTurn(question, sql, standalone, anchor=anchor))
    return KnownDialogue(db_id, table_count, _trajectories(history, trees))


def from_history(
    history: Sequence[PastTurn], db_id: str, table_count: int | None, dialect: str = "sqlite"
) -> KnownDialogue:
    """From the accepted turns of a conversation. A follow-up needs its anchor accepted too."""
    trees = [parsed(turn.sql, dialect) if turn.sql and turn.accepted else None for turn in history]
    return KnownDialogue(db_id, table_count, _trajectories(history, trees))


def _trajectories(
    history: Sequence[PastTurn], trees: Sequence[exp.Expr | None]
) -> tuple[Trajectory, ...]:
    steps: dict[int, Step] = {}
    found = []
    for place, (turn, tree) in enumerate(zip(history, trees, strict=True)):
        if tree is None or turn.sql is None:
            continue
        if turn.anchor is None or turn.anchor in steps:
            anchor = None if turn.anchor is None else steps[turn.anchor]
            step = Step(turn.question, turn.sql, role_state(tree))
            found.append(Trajectory(anchor, step, turn.self_contained))
        # An anchor is shown without the turns before it, so it has to stand alone.
        steps[place] = Step(turn.self_contained, turn.sql, role_state(tree))
    return tuple(found)


def _anchor(question: str, trees: Sequence[exp.Expr | None]) -> int | None:
    """With the right queries at hand: the turn whose query shares most with the last one."""
    *earlier, current = trees
    if earlier and cues.is_fragment(question) and not cues.topic_returned_to(question):
        return len(earlier) - 1
    if current is None:
        return None
    tables, parts = _names(current, exp.Table), _names(current, exp.Identifier, exp.Literal)
    shares = {
        place: len(parts & (other := _names(tree, exp.Identifier, exp.Literal)))
        / len(parts | other)
        for place, tree in enumerate(earlier)
        if tree and tables & _names(tree, exp.Table)
    }
    return max(shares, key=lambda place: (shares[place], place), default=None)


def _names(tree: exp.Expr, *kinds: type[exp.Expr]) -> set[str]:
    return {node.name.lower() for node in tree.find_all(*kinds)} - {""}

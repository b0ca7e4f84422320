"""Questions about something that the database does not hold."""

from collections.abc import Sequence

from sqlglot import exp

from sqlparley.agent.runner import Failure
from sqlparley.agent.turn import Turn
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import qualified
from sqlparley.vocabulary import ASKING_WORDS, stems

LABEL_WORDS = frozenset({"id", "name", "title"})
ROOT_LENGTH = 4


def missing_name(failures: Sequence[Failure], turn: Turn) -> str | None:
    """A name that the user said and the model wrote twice, though nothing is called like it."""
    if len(failures) < 2:
        return None
    asked = set(stems(turn.question))
    for unknown in set(failures[-1].unknown) & set(failures[-2].unknown):
        name = unknown.name.rpartition(".")[2]
        if not unknown.near and stems(name) and asked.issuperset(stems(name)):
            return f"The database has no {unknown.kind} like {name}, so it cannot answer that."
    return None


def stand_ins(tree: exp.Expr, turn: Turn) -> list[str]:
    """Asked for a rating where there is none, a small model shows a price instead.

    A synonym looks the same from here, so this gives a remark and not a doubt.
    """
    if turn.base_sql:
        return []
    said = _roots(" ".join([*turn.earlier, turn.question, turn.evidence]))
    scopes, unnamed = Scopes(tree, turn.catalog), []
    valued = {(match.table, match.column) for match in turn.links.values}
    items = tree.selects if isinstance(tree, exp.Query) else []
    for node in (node for item in items for node in item.find_all(exp.Column)):
        if stored := scopes.stored(node):
            table, column = stored
            is_label = LABEL_WORDS.intersection(stems(column.name)) or column.name.endswith("name")
            is_said = said & _roots(f"{column.name} {column.comment}")
            if not (is_label or is_said or (table.name, column.name) in valued):
                unnamed.append(qualified(table.name, column.name))
    if not unnamed or not unmatched_words(turn):
        return []
    return [f"You did not name {unnamed[0]}; check that it is what you meant."]


def unmatched_words(turn: Turn) -> list[str]:
    """Those of the question that are like no name and no stored value."""
    tables = [table for table in turn.catalog.tables if table.name in turn.links.table_scores]
    names = [table.name for table in tables] + [c.name for table in tables for c in table.columns]
    known = _roots(" ".join([*names, *(match.phrase for match in turn.links.values)]))
    telling = (word for word in stems(turn.question) if word not in ASKING_WORDS)
    return [word for word in telling if word.isalpha() and word[:ROOT_LENGTH] not in known]


def _roots(text: str) -> set[str]:
    return {word[:ROOT_LENGTH] for word in stems(text)}

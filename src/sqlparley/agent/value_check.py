"""Checks the texts that a query filters on against what is stored."""

from rapidfuzz import fuzz, process
from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.filters import TextFilter, text_filters
from sqlparley.sql.spelling import literal, qualified
from sqlparley.sql.stored_names import use_stored_names
from sqlparley.text import clip, fold

MOST_CHECKED = 12
MOST_SUGGESTED = 3


def check_values(tree: exp.Expr, turn: Turn) -> tuple[list[str], list[str]]:
    """Respells in the tree what is stored under another spelling, or in the table that a key
    points to. The joins may then need repair.

    Gives a sentence for each change or remark, and one for each text that is not stored.
    A merely similar value is never put in: 'Mario' is not 'Maria'.
    """
    changes, doubts = [], []
    for test in text_filters(tree, turn.catalog)[:MOST_CHECKED]:
        if turn.snapshot.samples(test.table)[test.column.name].kind == "date":
            continue
        spellings = turn.snapshot.spellings(test.table, test.column, test.text)
        if spellings == [] and (label := _label_in_parent(test, turn)):
            changes.append(
                f"{_shown(test.text)} is stored in {qualified(label.table, label.column)}."
            )
            test.node.set("table", exp.to_identifier(label.table))
            test.node.set("this", exp.to_identifier(label.column))
            test.node.set("db", None)
            test.literal.set("this", label.value)
            use_stored_names(tree, turn.catalog)
        elif spellings == []:
            doubts.append(_doubt(test, turn))
        elif spellings and spellings[0] != test.text:
            changes.append(f"{_shown(test.text)} is stored as {_shown(spellings[0])}.")
            test.literal.set("this", spellings[0])
        if spellings and (others := turn.snapshot.variants(test.table, test.column, test.text)):
            listed = ", ".join(map(_shown, others[:MOST_SUGGESTED]))
            changes.append(f"Besides {_shown(test.text)}, the column also holds {listed}.")
    return list(dict.fromkeys(changes)), list(dict.fromkeys(doubts))


def _label_in_parent(test: TextFilter, turn: Turn) -> ValueMatch | None:
    """`country_id = 'France'` can only mean the country of that name."""
    target = turn.catalog.referenced(test.table.name, test.column.name)
    if not target or target[0] == test.table.name:
        return None
    typed = fold(test.text)
    matches = (m for m in turn.links.values if m.table == target[0])
    return next((m for m in matches if typed in (fold(m.value), fold(m.phrase))), None)


def _doubt(test: TextFilter, turn: Turn) -> str:
    doubt = f"No row has {qualified(test.table.name, test.column.name)} = {_shown(test.text)}."
    sample = turn.snapshot.samples(test.table)[test.column.name]
    texts = [value for value in sample.values if isinstance(value, str)]
    similar = process.extract(
        test.text, texts, scorer=fuzz.WRatio, processor=fold, limit=MOST_SUGGESTED, score_cutoff=75
    )
    if near := texts if sample.few else [value for value, _, _ in similar]:
        doubt += f" It does hold {', '.join(map(_shown, near))}."
    elsewhere = [
        match for match in turn.links.values if match.value.casefold() == test.text.casefold()
    ]
    if elsewhere:
        doubt += f" That value is in {qualified(elsewhere[0].table, elsewhere[0].column)}."
    return doubt


def _shown(text: str) -> str:
    return literal(clip(text, 80))

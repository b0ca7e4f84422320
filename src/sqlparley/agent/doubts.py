"""Signs that a query which ran is wrong."""

import re
from typing import Any

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.linking.links import STAR
from sqlparley.sql.fan_out import repeated_sums
from sqlparley.sql.names import used_schema
from sqlparley.sql.spelling import qualified, quote
from sqlparley.sql.vacuous import compares_counts, counted_singly, missing_keys
from sqlparley.text import words

SURE = 0.7
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
YEAR = re.compile(r"(?<![\d.,$€£])(?:19|20)\d\d(?![\d,.]?\d)")
NUMBER_WORDS = frozenset(
    """two three four five six seven eight nine ten eleven twelve dozen fifteen twenty thirty forty
    fifty sixty seventy eighty ninety hundred thousand million billion twice half second third both
    couple adult minor teenager minute hour day week month year decade""".split()  # noqa: SIM905
)
CHECKING = re.compile(r"\b(duplicat|dupe|unique|twice|null|missing)")
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)


def sum_doubts(tree: exp.Expr, turn: Turn) -> list[str]:
    """Of a query as the engine ran it."""
    return [
        f"The sum may be too large: {qualified(table, column)} counts once for each row of "
        f"{quote(child)} that is joined to it."
        for table, column, child in repeated_sums(tree, turn.briefing.catalog)
    ]


def form_doubts(tree: exp.Expr, turn: Turn) -> list[str]:
    """Whoever looks for duplicates or gaps in a key wants to hear that there are none."""
    if CHECKING.search(turn.question.lower()):
        return []
    return [
        *["It compares two counts, not the rows behind them."] * compares_counts(tree),
        *(
            f"Each group is one row of {quote(table)}, so every count is 1."
            for table in counted_singly(tree, turn.catalog)
        ),
        *(
            f"{qualified(*key)} is a primary key, which no row lacks."
            for key in missing_keys(tree, turn.catalog)
        ),
    ]


def question_doubts(tree: exp.Expr, turn: Turn) -> list[str]:
    """Only for a model that cannot explore, and so knows no number that the user did not say."""
    lost = [f"The query does not use {year}." for year in lost_years(tree, turn)]
    return [*_invented_numbers(tree, turn), *lost]


def left_out(tree: exp.Expr, turn: Turn) -> tuple[str, ...]:
    """The (table, column), or else the (table,), that SESE is surest of and the query lacks.

    Key columns do not count, since either end of a join will do.
    """
    if not (turn.settings.uses("sese") and turn.settings.uses("linking")):
        return ()
    used = used_schema(tree, turn.catalog)
    has_star = any(item.is_star for s in tree.find_all(exp.Select) for item in s.expressions)
    columns = {
        (table, column): score
        for (table, column), score in turn.links.column_scores.items()
        if score > SURE and column != STAR and column not in used.get(table, ())
        if not turn.catalog.identity(table, column) and not (has_star and table in used)
    }
    tables = {(t,): p for t, p in turn.links.table_scores.items() if p > SURE and t not in used}
    missing: dict[Any, float] = columns or tables
    return max(missing, key=missing.__getitem__, default=())


def _invented_numbers(tree: exp.Expr, turn: Turn) -> list[str]:
    said = " ".join([*turn.earlier, turn.question, turn.evidence])
    written = numbers(" ".join(node.name for node in tree.find_all(exp.Literal)))
    # A number that the query does not hold as it was said may be there in other units.
    if numbers(f"{turn.question} {turn.evidence}") - written:
        return []
    if NUMBER_WORDS.intersection(words(f"{turn.question} {turn.evidence}")):
        return []
    known = numbers(f"{said} {turn.base_sql or ''}") | {0, 1}
    if not turn.base_sql and NUMBER_WORDS.intersection(words(said)):
        return []
    compared = (
        node.name
        for node in tree.find_all(exp.Literal)
        if node.is_number and isinstance(node.parent, COMPARISONS) and numbers(node.name) - known
    )
    return [f"The query compares with {n}, which nobody said." for n in dict.fromkeys(compared)]


def lost_years(tree: exp.Expr, turn: Turn) -> list[str]:
    """A year of the last query may be named in order to drop it; "after 2023" may become 2024."""
    written = " ".join(node.name for node in tree.find_all(exp.Literal, exp.Identifier))
    return [
        year
        for year in dict.fromkeys(YEAR.findall(turn.question))
        if year not in (turn.base_sql or "")
        and not any(str(int(year) + step) in written for step in (-1, 0, 1))
    ]


def numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in NUMBER.findall(text)}

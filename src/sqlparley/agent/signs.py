"""What can be seen of a query that ran, and bears on whether it is right. Each is from 0 to 1."""

from sqlglot import exp

from sqlparley.agent.absence import unmatched_words
from sqlparley.agent.doubts import numbers
from sqlparley.agent.review import Verdict
from sqlparley.agent.runner import found_nothing
from sqlparley.agent.turn import Turn
from sqlparley.linking.links import STAR
from sqlparley.sql.filters import text_filters
from sqlparley.sql.names import used_schema
from sqlparley.text import fold

MANY_JOINS, MANY_WORDS, MANY_COLUMNS = 4, 4, 90
# The means of the tuning sets. Zeros would say that a linker which is off agrees entirely.
USUAL_DISAGREEMENT = {
    "lacks_a_column": 0.42,
    "lacks_a_table": 0.29,
    "odd_column": 0.26,
    "odd_table": 0.23,
}


def signs(verdict: Verdict, turn: Turn) -> dict[str, float]:
    success = verdict.success
    tree, rows = success.tree, success.result.rows
    joins = len(list(success.finished.tree.find_all(exp.Join)))
    return {
        "doubted": bool(verdict.doubts),
        "found_nothing": found_nothing(rows),
        "repeats_rows": success.repeats_rows,
        "repaired": bool(success.repairs),
        "joins": min(joins / MANY_JOINS, 1),
        "nested": len(list(tree.find_all(exp.Select))) > 1,
        "grouped": bool(tree.find(exp.Group)),
        "computed": bool(tree.find(exp.Div, exp.Mul, exp.Sub, exp.Add, exp.Case)),
        "schema_size": min(turn.catalog.column_count / MANY_COLUMNS, 1),
        "strange_words": min(len(unmatched_words(turn)) / MANY_WORDS, 1),
        **_against_the_question(tree, turn),
        **_against_the_linker(tree, turn),
        **_against_the_base(tree, turn),
    }


def _against_the_question(tree: exp.Expr, turn: Turn) -> dict[str, float]:
    literals = " ".join(node.name for node in tree.find_all(exp.Literal))
    said = fold(" ".join([*turn.earlier, turn.question, turn.evidence, turn.base_sql or ""]))
    values = turn.links.values
    asked = {match.phrase for match in values if fold(match.phrase) in fold(turn.question)}
    used = {match.phrase for match in values if fold(match.value) in fold(literals)}
    offered = {match.value for match in values}
    texts = [test.text for test in text_filters(tree, turn.catalog)]
    return {
        "drops_a_value": bool(asked - used),
        "drops_a_number": bool(numbers(turn.question) - numbers(literals)),
        "invents_a_text": any(text not in offered and fold(text) not in said for text in texts),
    }


def _against_the_linker(tree: exp.Expr, turn: Turn) -> dict[str, float]:
    """Key columns do not count, since either end of a join will do."""
    used, links = used_schema(tree, turn.catalog), turn.links
    if not turn.settings.uses("sese"):
        return USUAL_DISAGREEMENT
    columns = {
        (table, column): (score, column in used.get(table, ()))
        for (table, column), score in links.column_scores.items()
        if column != STAR and not turn.catalog.identity(table, column)
    }.values()
    tables = [(score, table in used) for table, score in links.table_scores.items()]
    return {
        "lacks_a_column": max((p for p, is_used in columns if not is_used), default=0),
        "lacks_a_table": max((p for p, is_used in tables if not is_used), default=0),
        "odd_column": max((1 - p for p, is_used in columns if is_used), default=0),
        "odd_table": max((1 - p for p, is_used in tables if is_used), default=0),
    }


def _against_the_base(tree: exp.Expr, turn: Turn) -> dict[str, float]:
    base = turn.parse_base()
    if base is None:
        return {"follows_no_query": bool(turn.earlier)}
    follows = bool(used_schema(base, turn.catalog).keys() & used_schema(tree, turn.catalog).keys())
    return {
        "follows_up": follows,
        "inherits_a_doubt": follows * (1 - turn.base_confidence),
        "changes_nothing": base == tree,
    }

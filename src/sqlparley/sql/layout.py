"""Line breaks for reading. Only white space changes, so what is shown is still what ran."""

from sqlglot.tokenizer_core import TokenType

from sqlparley.errors import UnreadableQueryError
from sqlparley.sql.parsing import DEPTH_CHANGE, tokenize

SHORT_ENOUGH = 60
JOIN_WORDS = {"JOIN", "LEFT", "RIGHT", "FULL", "INNER", "OUTER", "CROSS", "NATURAL"}
CLAUSES = JOIN_WORDS | {
    *("SELECT", "FROM", "WHERE", "GROUP_BY", "HAVING", "ORDER_BY", "LIMIT"),
    *("UNION", "EXCEPT", "INTERSECT"),
}
STAYS_AFTER = JOIN_WORDS | {"DISTINCT", "DOT", "L_PAREN"}


def lay_out(sql: str, dialect: str) -> str:
    """Start each clause on its own line. Short queries and laid-out ones stay as they are."""
    sql = sql.strip()
    if len(sql) <= SHORT_ENOUGH or "\n" in sql:
        return sql
    try:
        tokens = tokenize(sql, dialect)
    except UnreadableQueryError:
        return sql
    lines, start, previous = [], 0, ""
    indent, is_query = "", [True]  # for each open parenthesis, whether it holds a query
    for token in tokens:
        kind, change = token.token_type.name, DEPTH_CHANGE.get(token.token_type, 0)
        if change > 0:
            is_query.append(False)
        elif change < 0 and len(is_query) > 1:
            is_query.pop()
        opens_query = token.token_type is TokenType.SELECT
        is_query[-1] |= opens_query
        starts_clause = is_query[-1] and kind in CLAUSES and previous not in STAYS_AFTER
        if previous and (opens_query or starts_clause):
            lines.append(indent + sql[start : token.start].rstrip())
            indent, start = "  " * (sum(is_query) - 1), token.start
        previous = kind
    return "\n".join([*lines, indent + sql[start:]])

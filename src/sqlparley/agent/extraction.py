"""Finds the SQL in whatever a chat model wraps around it."""

import re
from itertools import islice

from sqlparley.errors import QueryError, UnsafeQueryError
from sqlparley.sql import guard

FENCE = re.compile(r"```(?:([\w+-]*)[ \t]*\r?\n|(sql(?:ite)?)[ \t])?(.*?)```", re.DOTALL | re.I)
SQL_LANGUAGES = {
    *("sql", "sqlite", "sqlite3", "postgresql", "postgres", "pgsql", "psql", "mysql", "mariadb"),
    *("duckdb", "trino", "snowflake", "bigquery", "tsql", "plsql"),
}
STATEMENT = re.compile(
    r"""(?:\([\s(]{0,60})?\b(?:
        select\s
      | with\s+(?:recursive\s+)?\S{1,128}\s*(?:\([^()]*\)\s*)?as\s*(?:(?:not\s+)?materialized\s*)?\(
      | delete\s+from\s | (?:insert|replace)\s+(?:or\s+\w+\s+)?into\s | update\s+\S{1,128}\s+set\s
      | (?:drop|alter|create|truncate)\s+(?:table|view|index|trigger)\s
      | pragma\s | attach\s+(?:database\s|') | vacuum\s+into\s
    )""",
    re.IGNORECASE | re.VERBOSE,
)
LABELS = re.compile(r"^\s*(?:SQL\s?Result|Result|Answer|Output|Explanation|Note)\s*:", re.I | re.M)
SENTENCE = re.compile(r"\n\s*(?=(?:[A-Z][a-z]+|I)(?:'[a-z]+)?,? [a-z]+ [^\n]*[.:!?]\s*$)", re.M)
CONTINUATION = re.compile(
    r"\s*(?:[(),]|--|(?:select|from|where|and|or|on|join|left|inner|cross|group|having|order|limit"
    r"|union|except|intersect)\b)",
    re.IGNORECASE,
)
UNFINISHED = re.compile(r"(?:[,(=]|\b(?:select|from|where|and|or|on|by))\s*\Z", re.IGNORECASE)
MOST_STARTS = 20


def extract_sql(text: str, dialect: str) -> str | None:
    """The last fenced query or else the first bare one, whole. It need not be valid."""
    blocks: list[str] = [
        body.strip()
        for language, inline, body in FENCE.findall(text)
        if (language or inline).lower() in SQL_LANGUAGES or not language
    ]
    if queries := [block for block in blocks if _starts_a_statement(block)]:
        return queries[-1]
    outside = FENCE.sub("\n\n", text)
    if "```" in outside:  # a fence that never closes may hold half a query
        return None
    return _bare_query(outside, dialect)


def _starts_a_statement(block: str) -> bool:
    """A made-up result often comes in a fence too."""
    code = re.sub(r"\A(?:\s|--[^\n]*|/\*.*?\*/)*+", "", block, flags=re.DOTALL)
    first = re.match(r"\w*", code)
    return bool(STATEMENT.match(code) or (first and first[0].lower() in guard.OTHER_STATEMENTS))


def _bare_query(text: str, dialect: str) -> str | None:
    """Chatter also says "select" and "with", so a start must look like SQL or parse as it."""
    for start in islice(STATEMENT.finditer(text), MOST_STARTS):
        before, query = text[: start.start()], _up_to_chatter(text[start.start() :])
        if before.endswith(("`", '"', "'")) and before[-1] in query:
            query = query[: query.rindex(before[-1])]
        has_from = re.search(r"\bfrom\b", query, re.IGNORECASE)
        in_a_sentence = re.search(r"[\w,] *\Z", before[-80:])
        if in_a_sentence and start[0].startswith("("):
            return None  # a subquery: part of a query is not the query
        if start[0].lstrip("( ")[:4].isupper():
            return query.strip()
        signs = [has_from, not in_a_sentence, _is_readable(query, dialect)]
        if sum(map(bool, signs)) >= 2:
            return query.strip()
    return None


def _is_readable(sql: str, dialect: str) -> bool:
    try:
        guard.check(sql, dialect)
    except QueryError as error:
        return isinstance(error, UnsafeQueryError)
    return True


def _up_to_chatter(text: str) -> str:
    text = LABELS.split(text)[0]
    first, *paragraphs = re.split(r"\n\s*\n", text)
    for paragraph in paragraphs:
        goes_on = CONTINUATION.match(paragraph) or UNFINISHED.search(first[-20:])
        if first.rstrip().endswith(";") or not goes_on:
            break
        first += "\n" + paragraph
    for sentence in SENTENCE.finditer(first):
        if not CONTINUATION.match(first, sentence.end()):
            first = first[: sentence.start()]
            break
    for end in re.finditer(r"'[^']*'|\"[^\"]*\"|(;)", first):
        if end[1] and not _starts_a_statement(first[end.end() :]):
            return first[: end.end()]
    return first

"""The comments inside a CREATE TABLE statement, and the form that every comment is given."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlglot.tokenizer_core import Token, TokenType

from sqlparley.errors import UnreadableQueryError
from sqlparley.sql.catalog import Table
from sqlparley.sql.parsing import DEPTH_CHANGE, tokenize
from sqlparley.text import clip, one_line

LONGEST_COMMENT = 120
# Only ever applied between two tokens, where there is nothing but space and comments.
COMMENT = re.compile(r"--+([^\n]*)|/\*+(.*?)\*/", re.DOTALL)
COMMENT_MARK = re.compile(r"(?<=\*)(?=/)|(?<=/)(?=\*)")


def comment_text(text: str) -> str:
    """One short, printable line that can stand between /* and */."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return clip(COMMENT_MARK.sub(" ", one_line(printable)), LONGEST_COMMENT)


def with_comments(table: Table, definition: str, dialect: str) -> Table:
    """A comment describes the column on its own line, or else the one below it."""
    has_comment = "--" in definition or "/*" in definition
    if not has_comment or not definition.upper().startswith("CREATE TABLE"):
        return table
    try:
        tokens = tokenize(definition, dialect)
    except UnreadableQueryError:
        return table
    beside: dict[str | None, list[str]] = {}
    above: dict[str | None, list[str]] = {}
    for (left, left_owner), (right, right_owner) in pairwise(_with_owners(tokens)):
        gap = definition[left.end + 1 : right.start]
        for found in COMMENT.finditer(gap):
            text = (found[1] or found[2] or "").strip(" \t\r\n*-=")
            follows_left = "\n" not in gap[: found.start()]
            leads_right = "\n" not in gap[found.end() :] and left_owner != right_owner
            if follows_left and not leads_right:
                beside.setdefault(left_owner, []).append(text)
            # A line that ends in a comma is a column that was commented out.
            elif not text.endswith(",") and right.token_type is not TokenType.R_PAREN:
                above.setdefault(right_owner, []).append(text)

    def comment(owner: str | None) -> str:
        return comment_text(" ".join(beside.get(owner) or above.get(owner, [])))

    columns = tuple(replace(c, comment=comment(c.name.lower())) for c in table.columns)
    return replace(table, columns=columns, comment=comment(None))


def _with_owners(tokens: list[Token]) -> Iterator[tuple[Token, str | None]]:
    """Each token with the first word of the definition that it is part of; None in the heading."""
    depth, owner, starts = 0, None, False
    for token in tokens:
        if starts:
            owner = token.text.lower()
        yield token, owner
        depth += DEPTH_CHANGE.get(token.token_type, 0)
        starts = depth == 1 and token.token_type in (TokenType.L_PAREN, TokenType.COMMA)

"""Text to parse trees, within limits."""

import logging
from itertools import accumulate, pairwise

from sqlglot import Dialect, Parser, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from sqlparley.errors import UnreadableQueryError
from sqlparley.text import clip

MAX_SQL_LENGTH = 100_000
MAX_NESTING = 30
MAX_TOKEN_READS = 2 * MAX_SQL_LENGTH
OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
DEPTH_CHANGE = {TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}
NESTING_CHANGE = DEPTH_CHANGE | {TokenType.CASE: 1, TokenType.END: -1}

# sqlglot's warnings quote the SQL, values included. This keeps them off stderr by default.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


def tokenize(sql: str, dialect: str) -> list[Token]:
    if len(sql) > MAX_SQL_LENGTH:
        raise UnreadableQueryError(f"The SQL is longer than {MAX_SQL_LENGTH:,} characters.")
    try:
        return Dialect.get_or_raise(dialect).tokenize(sql)
    except TokenError:
        raise UnreadableQueryError(
            "The SQL has a quote or comment that is never closed, or a malformed literal."
        ) from None


def split_statements(tokens: list[Token]) -> list[list[Token]]:
    statements: list[list[Token]] = [[]]
    for token in tokens:
        if token.token_type is TokenType.SEMICOLON:
            statements.append([])
        else:
            statements[-1].append(token)
    return [statement for statement in statements if statement]


def without_semicolon(sql: str, dialect: str) -> str:
    """The text up to its closing semicolons, for engines that take none."""
    tokens, end = tokenize(sql, dialect), len(sql)
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        end = tokens.pop().start
    return sql[:end]


def parse_statement(tokens: list[Token], sql: str, dialect: str) -> exp.Expr:
    too_deep = UnreadableQueryError(f"The SQL nests too deeply; the limit is {MAX_NESTING} levels.")
    if max(accumulate(NESTING_CHANGE.get(token.token_type, 0) for token in tokens)) > MAX_NESTING:
        raise too_deep
    parser = Dialect.get_or_raise(dialect).parser()
    if _is_too_costly(tokens, parser):
        raise UnreadableQueryError(
            "The SQL nests too deeply, in joins without ON or in calls named like a type."
        )
    try:
        tree = parser.parse(tokens, sql)[0]
    except RecursionError:
        raise too_deep from None
    except ParseError as error:
        raise UnreadableQueryError(_syntax_message(error)) from None
    # On some malformed function calls sqlglot fails with a built-in error instead of its own.
    except (AttributeError, IndexError, TypeError, ValueError):
        tree = None
    if tree is None:
        raise UnreadableQueryError("The SQL cannot be parsed.")
    return tree


def _is_too_costly(tokens: list[Token], parser: Parser) -> bool:
    """sqlglot reads some text twice, which doubles its work at each level: it first tries
    date(...) or array[...] as a type, and what follows a JOIN without ON as a nested join."""
    outer: list[tuple[int, int]] = []
    doublings = open_joins = reads = 0
    for previous, token in pairwise(tokens):
        kind = token.token_type
        if kind in OPENERS:
            outer.append((doublings, open_joins))
            doublings += open_joins + (previous.token_type in parser.TYPE_TOKENS)
            open_joins = 0
        elif kind in CLOSERS and outer:
            doublings, open_joins = outer.pop()
        elif kind is TokenType.JOIN:
            open_joins += previous.token_type not in (TokenType.CROSS, TokenType.NATURAL)
        elif kind in (TokenType.ON, TokenType.USING):
            open_joins = max(0, open_joins - 1)
        elif kind in (TokenType.WHERE, TokenType.GROUP_BY, TokenType.ORDER_BY, TokenType.SELECT):
            open_joins = 0
        reads += 2 ** (doublings + open_joins)
        if reads > MAX_TOKEN_READS:
            return True
    return False


def _syntax_message(error: ParseError) -> str:
    if not error.errors or not error.errors[0]["highlight"]:
        return "The SQL cannot be parsed."
    place = error.errors[0]
    near = clip(place["highlight"], 40)
    return f'Syntax error near "{near}" (line {place["line"]}, column {place["col"]}).'

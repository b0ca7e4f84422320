"""Where an engine sees quotes and comments. If sqlglot saw them elsewhere, the guard would judge
another query than the one that runs."""

import re

from sqlglot.tokenizer_core import Token, TokenType


def _between(mark: str, escape: str = "") -> str:
    return rf"{mark}(?:{escape}[^{mark}]|{mark}{mark})*+(?:{mark}|\Z)"


def _scanner(comments: list[str], quotes: list[str]) -> re.Pattern[str]:
    blank = "|".join([r"[ \t\n\r\f]+", *comments])
    # Words and numbers are taken whole: an E or a $ inside one opens no string.
    code = rf"[0-9]+\.?[0-9]*(?:[eE][+-]?[0-9]+)?|{LETTER}(?:{LETTER}|[0-9$])*|."
    return re.compile(f"(?P<blank>{blank})|(?P<quoted>{'|'.join(quotes)})|{code}", re.DOTALL)


LETTER = r"(?:[A-Za-z_]|[^\0-\x7f])"
STRING, NAME, BACKTICKS = map(_between, "'\"`")
ESCAPED_STRING, ESCAPED_NAME = (_between(mark, r"\\.|") for mark in "'\"")
# A string that follows an E'' string continues it, backslash escapes included.
E_STRING = rf"[eE]{ESCAPED_STRING}(?:(?:\s|--[^\n\r]*)*+{ESCAPED_STRING})*"
DOLLAR_STRING = rf"(?P<tag>\$(?:{LETTER}(?:{LETTER}|[0-9])*+)?\$).*?(?:(?P=tag)|\Z)"
BLOCK_COMMENT = r"/\*.*?(?:\*/|\Z)"
UNNESTED_COMMENT = r"/\*(?:(?!/\*).)*?\*/"
LIKE_POSTGRES = [r"--[^\n\r]*", UNNESTED_COMMENT], [E_STRING, DOLLAR_STRING, STRING, NAME]
# The engines see to it that no session setting changes these rules.
SCANNERS = {
    "sqlite": _scanner([r"--[^\n]*", BLOCK_COMMENT], [STRING, NAME, BACKTICKS, r"\[[^\]]*\]?"]),
    "postgres": _scanner(*LIKE_POSTGRES),
    "duckdb": _scanner(LIKE_POSTGRES[0], [*LIKE_POSTGRES[1], BACKTICKS]),
    "mysql": _scanner(
        [r"(?:#|--(?=[\0- \x7f]|\Z))[^\n]*", BLOCK_COMMENT],
        [ESCAPED_STRING, ESCAPED_NAME, BACKTICKS],
    ),
}
QUOTED_TOKENS = {TokenType.IDENTIFIER, *(kind for kind in TokenType if "STRING" in kind.name)}
PREFIX = re.compile(r"[^'\"`\[$]*")
BLANK, QUOTED, CODE = " qc"


def comments(sql: str, dialect: str) -> list[str]:
    """As the engine sees them. Empty for an engine whose rules are not known."""
    pieces = SCANNERS[dialect].finditer(sql) if dialect in SCANNERS else ()
    return [piece[0] for piece in pieces if piece["blank"] and not piece[0].isspace()]


def first_disagreement(sql: str, tokens: list[Token], dialect: str) -> int | None:
    """The first place that is code, quoted text or comment to the engine but not to sqlglot."""
    if dialect not in SCANNERS:
        return None
    engine = "".join(_marks(piece) for piece in SCANNERS[dialect].finditer(sql))
    parser = [BLANK] * len(sql)
    for token in tokens:
        span = slice(token.start, token.end + 1)
        if token.token_type in QUOTED_TOKENS:
            parser[span] = _quoted_marks(sql[span])
        elif " " in token.text and token.token_type is not TokenType.HINT:  # as in ORDER BY
            parser[span] = engine[span].replace(QUOTED, CODE)
        else:
            parser[span] = CODE * len(sql[span])
    pairs = enumerate(zip(engine, parser, strict=True))
    return next((place for place, (one, other) in pairs if one != other), None)


def _marks(piece: re.Match[str]) -> str:
    if piece["quoted"]:
        return _quoted_marks(piece[0])
    return (BLANK if piece["blank"] else CODE) * len(piece[0])


def _quoted_marks(text: str) -> str:
    """Letters before the opening quote, as in N'text', count as code."""
    inside = PREFIX.sub("", text, count=1)
    return CODE * (len(text) - len(inside)) + QUOTED * len(inside)

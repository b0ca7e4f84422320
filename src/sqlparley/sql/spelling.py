"""How names, values and whole queries are written out."""

import re

from sqlglot import ErrorLevel, exp
from sqlglot.tokenizer_core import TokenType

from sqlparley.sql.parsing import tokenize

# Words that SQLite, the parser or the embedded model's training does not take as a bare name.
RESERVED = frozenset(
    """add all alter and any as autoincrement between by case cast check collate commit
    connect_by_root constraint create cross current_date current_time current_timestamp
    current_user default deferrable delete desc describe distinct drop else end escape except
    exists false fetch for foreign from full glob grant group having if ilike in index inner insert
    intersect into is isnull join lateral left like limit natural not nothing notnull null on or
    order outer partitioned_by primary qualify raise references regexp returning revoke right rlike
    rollback select set table tablesample then to transaction true uncache union unique update
    using values when where window with xor""".split()  # noqa: SIM905
)
PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
KEPT_CASTS = ("decimal", "boolean", "date")
NEGATED_IN_PLACE = (exp.In, exp.Between, exp.Like)


def always_quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote(name: str) -> str:
    plain = PLAIN_NAME.fullmatch(name) and name.lower() not in RESERVED
    return name if plain else always_quote(name)


def qualified(table: str, column: str) -> str:
    return f"{quote(table)}.{quote(column)}"


def literal(value: object) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


def spell(tree: exp.Expr, dialect: str) -> str:
    """One line, in lower case but for names and strings, with no word that could be left out."""
    tree = exp.Paren(this=tree.copy())  # so that the top node can be replaced like any other
    for node in reversed(list(tree.walk())):
        _simplify(node, dialect)
    text = _generate(tree.this, dialect)
    pieces, end = [], 0
    for token in tokenize(text, dialect):
        word = text[token.start : token.end + 1]
        if token.token_type is TokenType.IDENTIFIER:
            word = quote(token.text)
        elif token.token_type is TokenType.NEQ:
            word = "!="
        elif token.token_type is not TokenType.STRING:
            word = word.lower()
        pieces += [text[end : token.start], word]
        end = token.end + 1
    return "".join(pieces)


def _generate(tree: exp.Expr, dialect: str) -> str:
    return tree.sql(dialect, identify=True, comments=False, unsupported_level=ErrorLevel.IGNORE)


def _simplify(node: exp.Expr, dialect: str) -> None:
    if isinstance(node, exp.Join):
        if node.kind in ("INNER", "OUTER"):
            node.set("kind", None)
    elif isinstance(node, exp.Ordered) and not node.args.get("desc"):
        node.set("desc", None)
    elif isinstance(node, exp.Cast) and node.to.is_type(*KEPT_CASTS):
        # sqlglot would write REAL, INTEGER or date(), which give other values.
        kind = "NUMERIC" if node.to.is_type("decimal") else node.to.sql()
        node.replace(exp.Var(this=f"CAST({_generate(node.this, dialect)} AS {kind})"))
    elif isinstance(node, exp.Not):
        test = node.this
        # sqlglot writes `not a in (...)`; people write `a not in (...)`.
        if isinstance(test, NEGATED_IN_PLACE) and not test.args.get("negate"):
            test.set("this", exp.Var(this=f"{_generate(test.this, dialect)} NOT"))
            node.replace(test)
        elif isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
            test.set("expression", exp.Var(this="NOT NULL"))
            node.replace(test)

"""How names, values and whole queries are written out."""

import re

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.tokenizer_core import TokenType

from sqlparley.sql.catalog import Table
from sqlparley.sql.keywords import reserved
from sqlparley.sql.parsing import tokenize

PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
KEPT_CASTS = ("decimal", "boolean", "date")
NEGATED_IN_PLACE = (exp.In, exp.Between, exp.Like, exp.ILike)
FOLDING = (NormalizationStrategy.LOWERCASE, NormalizationStrategy.UPPERCASE)


def always_quote(name: str, dialect: str = "sqlite") -> str:
    if dialect == "sqlite":
        return '"' + name.replace('"', '""') + '"'
    return exp.to_identifier(name, quoted=True).sql(dialect)


def quote(name: str, dialect: str = "sqlite") -> str:
    """Only if needed. SQLAlchemy gives a name that an engine folds, either way, in lower case."""
    plain = PLAIN_NAME.fullmatch(name) and name.lower() not in reserved(dialect)
    keeps_case = name == name.lower() or not _folds(dialect)
    return name if plain and keeps_case else always_quote(name, dialect)


def quote_table(table: Table, dialect: str) -> str:
    parts = filter(None, (table.schema, table.stored_name))
    return ".".join(quote(part, dialect) for part in parts)


def qualified(table: str, column: str) -> str:
    """For a message, not for a query."""
    return f"{quote(table)}.{quote(column)}"


def literal(value: object, dialect: str = "sqlite") -> str:
    if isinstance(value, bool):
        return str(int(value)) if dialect == "sqlite" else str(value).lower()
    if not isinstance(value, str):
        return str(value)
    if dialect == "sqlite":
        return "'" + value.replace("'", "''") + "'"
    return exp.Literal.string(value).sql(dialect)


def spell(tree: exp.Expr, dialect: str) -> str:
    """One line, in lower case but for names and strings, with no word that could be left out."""
    text = write(tree, dialect)
    pieces, end = [], 0
    for token in tokenize(text, dialect):
        word, kind = text[token.start : token.end + 1], token.token_type
        if kind is TokenType.IDENTIFIER:
            word = quote(token.text, dialect)
        elif kind is TokenType.NEQ:
            word = "!="
        elif kind is TokenType.HEX_STRING or not kind.name.endswith("STRING"):
            word = word.lower()
        pieces += [text[end : token.start], word]
        end = token.end + 1
    return "".join(pieces)


def write(tree: exp.Expr, dialect: str) -> str:
    """With every name in quotes, so that the text can be part of a tree that is spelt later."""
    tree = exp.Paren(this=tree.copy())  # so that the top node can be replaced like any other
    for node in reversed(list(tree.walk())):
        _simplify(node, dialect)
    return _generate(tree.this, dialect)


def _folds(dialect: str) -> bool:
    return dialect != "sqlite" and Dialect.get_or_raise(dialect).normalization_strategy in FOLDING


def _generate(tree: exp.Expr, dialect: str) -> str:
    return tree.sql(dialect, identify=True, comments=False, unsupported_level=ErrorLevel.IGNORE)


def _is_negated(test: exp.Expr) -> bool:
    in_place = isinstance(test.this, exp.Var) and test.this.name.endswith(" NOT")
    return in_place or bool(test.args.get("negate"))


def _simplify(node: exp.Expr, dialect: str) -> None:
    if isinstance(node, exp.Join):
        if node.kind in ("INNER", "OUTER"):
            node.set("kind", None)
    elif isinstance(node, exp.Ordered) and not node.args.get("desc"):
        node.set("desc", None)
    elif isinstance(node, exp.Identifier) and not node.quoted and dialect != "sqlite":
        word = node.name.lower()
        is_alone = isinstance(node.parent, exp.Column) and not node.parent.table
        if is_alone and word in reserved(dialect) and PLAIN_NAME.fullmatch(word):
            node.replace(exp.var(word))  # such as `user`, which in quotes would be a column
        elif _folds(dialect):
            node.set("this", word)
    elif isinstance(node, exp.Cast) and dialect == "sqlite" and node.to.is_type(*KEPT_CASTS):
        # sqlglot would write REAL, INTEGER or date(), which give other values.
        kind = "NUMERIC" if node.to.is_type("decimal") else node.to.sql()
        node.replace(exp.Var(this=f"CAST({_generate(node.this, dialect)} AS {kind})"))
    elif isinstance(node, exp.RegexpLike) and dialect == "mysql" and not node.args.get("flag"):
        # sqlglot would write REGEXP_LIKE, which MariaDB lacks.
        sides = (_generate(side, dialect) for side in (node.this, node.expression))
        node.replace(exp.Paren(this=exp.Var(this=" REGEXP ".join(sides))))
    elif isinstance(node, exp.Not) and not _is_negated(node.this):
        test = node.this
        # sqlglot writes `not a in (...)`; people write `a not in (...)`.
        if isinstance(test, NEGATED_IN_PLACE):
            test.set("this", exp.Var(this=f"{_generate(test.this, dialect)} NOT"))
            node.replace(test)
        elif isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
            test.set("expression", exp.Var(this="NOT NULL"))
            node.replace(test)

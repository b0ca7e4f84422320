"""Reads SQL into the small grammar that Spider's exact set match is defined on.

Whatever the grammar cannot express is refused, not dropped, so it cannot match by accident.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import SqlglotError

from sqlparley.sql.catalog import Catalog, Table

ColumnId = tuple[str, str]
"""A table and its column, spelt as in the catalog."""

_STAR: ColumnId = ("", "*")
_AGGREGATES = (exp.Avg, exp.Count, exp.Max, exp.Min, exp.Sum)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.Is)
_SQLITE = Dialect.get_or_raise("sqlite")


@dataclass(frozen=True)
class Term:
    column: ColumnId
    aggregate: str = ""
    distinct: bool = False


@dataclass(frozen=True)
class Operand:
    """One term, or two with an arithmetic operator."""

    terms: tuple[Term, ...]
    operator: str = ""


@dataclass(frozen=True)
class Condition:
    connector: str
    """The "and" or "or" that ties it to the condition before; empty for the first."""
    operand: Operand
    negated: bool
    operator: str
    values: tuple["Query | Term | str | float | None", ...]


@dataclass(frozen=True)
class Query:
    distinct: bool
    select: tuple[tuple[str, Operand], ...]
    """Each item's aggregate, if any, and what it applies to."""
    sources: tuple["str | Query", ...]
    on: tuple[Condition, ...]
    where: tuple[Condition, ...]
    group_by: tuple[Term, ...]
    having: tuple[Condition, ...]
    order_by: tuple[Operand, ...]
    descending: bool
    limited: bool
    set_operator: str = ""
    next_branch: "Query | None" = None


class _OutsideGrammarError(Exception):
    pass


def read_query(sql: str, catalog: Catalog) -> Query | None:
    """None if the text is broken, names something unknown or goes beyond the grammar."""
    try:
        return _query(_parse(sql), _Scope(catalog, aliases={}))
    except (_OutsideGrammarError, SqlglotError, RecursionError):
        return None


@dataclass(frozen=True)
class _Scope:
    catalog: Catalog
    aliases: dict[str, Table]
    tables: tuple[Table, ...] = ()

    def find(self, column: exp.Column) -> ColumnId | None:
        tables = self.tables
        if column.table:
            named = self.aliases.get(column.table.lower()) or self.catalog.table(column.table)
            tables = (named,) if named else ()
        for table in tables:
            if found := table.column(column.name):
                return table.name, found.name
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _OutsideGrammarError


def _require_only(node: exp.Expr, *parts: str) -> None:
    _require(all(name in parts for name, part in node.args.items() if part))


def _parse(sql: str) -> exp.Expr:
    tokens = _SQLITE.tokenize(sql)
    _require(tokens and tokens[0].token_type in (TokenType.SELECT, TokenType.L_PAREN))
    # sqlglot's builders for other functions fail in ways of their own on odd arguments.
    functions = _SQLITE.parser_class.FUNCTIONS.keys() - {"AVG", "COUNT", "MAX", "MIN", "SUM"}
    for token, following in pairwise(tokens):
        _require(following.token_type != TokenType.L_PAREN or token.text.upper() not in functions)
    statements = [tree for tree in _SQLITE.parser().parse(tokens, sql) if tree]
    _require(len(statements) == 1)
    return statements[0]


def _unwrap(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Subquery):
        _require_only(node, "this")
        node = node.this
    return node


def _query(node: exp.Expr, outer: _Scope, rest: tuple[str, Query] | None = None) -> Query:
    """Set operations chain to the right, and a final ORDER BY or LIMIT is the last branch's."""
    node = _unwrap(node)
    if isinstance(node, exp.SetOperation):
        _require_only(node, "this", "expression", "distinct", "order", "limit")
        _require(node.args.get("distinct"))
        for part in ("order", "limit"):
            if node.args.get(part):
                node.expression.set(part, node.args[part])
        return _query(node.this, outer, (node.key, _query(node.expression, outer, rest)))
    query = _select(node, outer)
    return replace(query, set_operator=rest[0], next_branch=rest[1]) if rest else query


def _select(node: exp.Expr, outer: _Scope) -> Query:
    _require(isinstance(node, exp.Select) and node.expressions and node.args.get("from_"))
    clauses = ("from_", "joins", "where", "group", "having", "order", "limit")
    _require_only(node, "expressions", "distinct", *clauses)
    joins: list[exp.Join] = node.args.get("joins") or []
    for join in joins:
        _require_only(join, "this", "on")
    for name, part in (("distinct", ""), ("group", "expressions"), ("order", "expressions")):
        if clause := node.args.get(name):
            _require_only(clause, part)
    if limit := node.args.get("limit"):
        _require_only(limit, "expression")
        _require(isinstance(limit.expression, exp.Literal))

    def listed(clause: str) -> list[exp.Expr]:
        return node.args[clause].expressions if node.args.get(clause) else []

    def conditions(clause: str) -> tuple[Condition, ...]:
        return _conditions(node.args[clause].this, scope) if node.args.get(clause) else ()

    sources, scope = _sources([part.this for part in (node.args["from_"], *joins)], outer)
    return Query(
        distinct=bool(node.args.get("distinct")),
        select=tuple(_select_item(item, scope) for item in node.expressions),
        sources=sources,
        on=_join_conditions(joins, scope),
        where=conditions("where"),
        group_by=tuple(_term(item, scope) for item in listed("group")),
        having=conditions("having"),
        order_by=tuple(_operand(item.this, scope) for item in listed("order")),
        descending=_descending(listed("order")),
        limited=bool(limit),
    )


def _sources(nodes: list[exp.Expr], outer: _Scope) -> tuple[tuple[str | Query, ...], _Scope]:
    sources: list[str | Query] = []
    tables, aliases = [], dict(outer.aliases)
    for node in nodes:
        if not isinstance(node, exp.Table):
            sources.append(_query(node, outer))
            continue
        _require_only(node, "this", "alias")
        table = outer.catalog.table(node.name)
        if table is None or not isinstance(node.this, exp.Identifier) or node.alias_column_names:
            raise _OutsideGrammarError
        sources.append(table.name)
        tables.append(table)
        aliases[node.alias_or_name.lower()] = table
    return tuple(sources), _Scope(outer.catalog, aliases, tuple(tables))


def _descending(keys: list[exp.Expr]) -> bool:
    """The grammar has one direction for all keys: the last that is stated."""
    for key in keys:
        _require(bool(key.args.get("nulls_first")) != bool(key.args.get("desc")))
    stated = [key.args["desc"] for key in keys if key.args.get("desc") is not None]
    return bool(stated and stated[-1])


def _select_item(node: exp.Expr, scope: _Scope) -> tuple[str, Operand]:
    if not isinstance(node, _AGGREGATES):
        return "", _operand(node, scope)
    argument, distinct = _argument(node)
    operand = _operand(argument, scope)
    first, *others = operand.terms
    return node.key, replace(operand, terms=(replace(first, distinct=distinct), *others))


def _argument(aggregate: exp.Expr) -> tuple[exp.Expr, bool]:
    """An aggregate's one argument, and whether DISTINCT precedes it."""
    _require_only(aggregate, "this", "big_int")
    argument = aggregate.this
    if not isinstance(argument, exp.Distinct):
        return argument, False
    _require_only(argument, "expressions")
    _require(len(argument.expressions) == 1)
    return argument.expressions[0], True


def _operand(node: exp.Expr, scope: _Scope) -> Operand:
    node = _unwrap(node)
    if isinstance(node, _ARITHMETIC):
        return Operand((_term(node.this, scope), _term(node.expression, scope)), node.key)
    return Operand((_term(node, scope),))


def _term(node: exp.Expr, scope: _Scope) -> Term:
    node = _unwrap(node)
    if isinstance(node, _AGGREGATES):
        argument, distinct = _argument(node)
        return Term(_column(_unwrap(argument), scope), node.key, distinct)
    return Term(_column(node, scope))


def _column(node: exp.Expr, scope: _Scope) -> ColumnId:
    if isinstance(node, exp.Star):
        _require_only(node)
        return _STAR
    if isinstance(node, exp.Column) and (found := scope.find(node)):
        _require_only(node, "this", "table")
        return found
    raise _OutsideGrammarError


def _join_conditions(joins: list[exp.Join], scope: _Scope) -> tuple[Condition, ...]:
    found: list[Condition] = []
    for join in joins:
        # sqlglot gives a JOIN that has no ON the condition TRUE.
        if (on := join.args.get("on")) in (None, exp.true()):
            continue
        for condition in _conditions(on, scope, "and" if found else ""):
            # The official reader skips an OR after a comparison of columns, and gold joins use it.
            if not (condition.connector == "or" and isinstance(found[-1].values[-1], Term)):
                found.append(condition)
    return tuple(found)


def _conditions(node: exp.Expr, scope: _Scope, connector: str = "") -> tuple[Condition, ...]:
    """A flat run of conditions: the grammar has no brackets around them."""
    if isinstance(node, exp.And | exp.Or):
        before = _conditions(node.this, scope, connector)
        return before + _conditions(node.expression, scope, node.key)
    negated = isinstance(node, exp.Not)
    if negated:
        node = node.this
        _require(isinstance(node, exp.In | exp.Like | exp.Between))
    values = tuple(_value(value, scope) for value in _right_side(node))
    negated ^= bool(node.args.get("negate"))
    return (Condition(connector, _operand(node.this, scope), negated, node.key, values),)


def _right_side(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Between):
        _require_only(node, "this", "low", "high")
        return [node.args["low"], node.args["high"]]
    if isinstance(node, exp.In):
        values = [node.args["query"]] if node.args.get("query") else node.expressions
        _require(len(values) == 1)
        return values
    _require(isinstance(node, _COMPARISONS))
    return [node.expression]


def _value(node: exp.Expr, scope: _Scope) -> Query | Term | str | float:
    node = _unwrap(node)
    if isinstance(node, exp.Query):
        return _query(node, scope)
    if isinstance(node, exp.Literal) and node.is_string:
        return node.name
    if node.is_number:
        try:
            return float(node.sql())
        except ValueError as error:
            raise _OutsideGrammarError from error
    # Spider's gold puts strings in double quotes, which parse as names.
    if isinstance(node, exp.Column) and not node.table and node.this.args.get("quoted"):
        return node.name
    return _term(node, scope)

"""Patterns, and functions on text."""

import re

from sqlglot import exp

from sqlparley.sql.translation.arithmetic import aggregated
from sqlparley.sql.translation.conversions import as_integer, as_number, as_text, constant, convert
from sqlparley.sql.translation.date_formats import joined
from sqlparley.sql.translation.kinds import Kind, kind_of, typed
from sqlparley.sql.translation.target import Rule, Target, put, untranslatable

GLOB_PIECE = re.compile(r"\[\^?.[^]]*]|.", re.DOTALL)
PRINTED = re.compile(r"(%%|%s|%(?:0\d)?d|%\.\df)")


def like(node: exp.Like, target: Target) -> exp.Expr:
    """SQLite ignores letter case, and a backslash is a character like any other."""
    convert([node.this, node.expression], as_text, target)
    value, pattern, text = node.this, node.expression, constant(node.expression)
    if target.dialect != "duckdb" and not isinstance(node.parent, exp.Escape):
        if text is None:
            slashes = map(exp.Literal.string, ("\\", "\\\\"))
            pattern = target.phrase(Kind.TEXT, "replace({0}, {1}, {2})", pattern, *slashes)
        else:
            pattern = exp.Literal.string(text.replace("\\", "\\\\"))
    has_case = text is None or text.lower() != text.upper()
    if has_case and target.dialect == "mysql":  # a column may have a collation that minds case
        value = target.phrase(Kind.TEXT, "lower({0})", value)
        if text is None:
            pattern = target.phrase(Kind.TEXT, "lower({0})", pattern)
        else:
            pattern = exp.Literal.string(pattern.unnest().name.lower())
    test = exp.ILike if has_case and target.dialect != "mysql" else exp.Like
    return test(this=value.copy(), expression=pattern.copy(), negate=node.args.get("negate"))


def glob(node: exp.Glob, target: Target) -> exp.Expr:
    text = constant(node.expression)
    if text is None:
        raise untranslatable("GLOB with a computed pattern", target)
    wild = {"*": ".*", "?": "."}
    pieces = (
        wild.get(piece) or (piece.replace("\\", "\\\\") if len(piece) > 1 else re.escape(piece))
        for piece in GLOB_PIECE.findall(text)
    )
    flags = {"mysql": "(?s-i)", "duckdb": "(?s)"}.get(target.dialect, "")
    pattern = exp.Literal.string(f"{flags}^{''.join(pieces)}$")
    value = as_text(node.this, target)
    return target.phrase(
        Kind.BOOL, "{0:operand} ~ {1}", value, pattern, mysql="{0:operand} regexp {1}"
    )


def collation(node: exp.Collate, target: Target) -> exp.Expr:
    if node.expression.name.lower() != "nocase":
        raise untranslatable(f"COLLATE {node.expression.name}", target)
    lowered = target.phrase(Kind.TEXT, "lower({0})", as_text(node.this, target))
    lowered.meta["nocase"] = True
    return lowered


def concatenation(node: exp.DPipe, target: Target) -> exp.Expr:
    if isinstance(node.parent, exp.DPipe):
        return node  # the whole chain is done at its end
    parts = node.walk(bfs=False, prune=lambda part: not isinstance(part, exp.DPipe))
    return joined([as_text(p, target) for p in parts if not isinstance(p, exp.DPipe)], target)


def text_function(node: exp.Func, target: Target) -> exp.Expr:
    convert(node.iter_expressions(), as_text, target)
    return typed(node, Kind.SMALL if isinstance(node, exp.StrPosition) else Kind.TEXT)


def length(node: exp.Length, target: Target) -> exp.Expr:
    value = as_text(node.this, target)
    return target.phrase(Kind.SMALL, "length({0})", value, mysql="char_length({0})")


def substring(node: exp.Substring, target: Target) -> exp.Expr:
    if not node.args.get("start"):
        return node
    value, start = as_text(node.this, target), _position(node.args["start"], target)
    size = _position(node.args["length"], target) if node.args.get("length") else None
    first = constant(start) or ""
    if size and (constant(size) or "").startswith("-"):
        raise untranslatable("substr with a negative length", target)
    if size and constant(size) is None:
        size = target.phrase(Kind.SMALL, "greatest({0}, 0)", size)
    if first.startswith("-"):
        start = target.phrase(Kind.SMALL, f"char_length({{0}}) - {int(first[1:]) - 1}", value)
    if target.dialect != "postgres" and (first == "0" or first.startswith("-")):
        # Before the first character, only PostgreSQL counts as SQLite does.
        if size:
            value = target.phrase(
                Kind.TEXT, "left({0}, greatest({1} + {2} - 1, 0))", value, start, size
            )
        start, size = target.phrase(Kind.SMALL, "greatest({0}, 1)", start), None
    if first.startswith("-") and not node.args.get("length"):
        return target.phrase(Kind.TEXT, f"right({{0}}, {first[1:]})", value)
    if size:
        return target.phrase(Kind.TEXT, "substring({0}, {1}, {2})", value, start, size)
    return target.phrase(Kind.TEXT, "substring({0}, {1})", value, start)


def group_concat(node: exp.GroupConcat, target: Target) -> exp.Expr:
    value = aggregated(node)
    put(value, as_text(value, target))
    node.set("null_separator_is_empty", None)
    return typed(node, Kind.TEXT)


def printf(arguments: list[exp.Expr], target: Target) -> exp.Expr:
    """With %s, %d, %02d and %.2f. NULL counts as '' or 0."""
    pattern, values = constant(arguments[0]) if arguments else None, iter(arguments[1:])
    pieces = PRINTED.split(pattern or "")
    if not pattern or any("%" in plain for plain in pieces[::2]):
        raise untranslatable("printf with such a format", target)
    parts = [
        _printed(piece, next(values, exp.null()), target)
        if piece.startswith("%") and piece != "%%"
        else exp.Literal.string(piece.replace("%%", "%"))
        for piece in pieces
        if piece
    ]
    return joined(parts, target)


def _printed(code: str, value: exp.Expr, target: Target) -> exp.Expr:
    if code == "%s":
        return target.phrase(Kind.TEXT, "coalesce({0}, '')", as_text(value, target))
    if code.endswith("f"):
        exact = f"cast(coalesce({{0}}, 0) as decimal(38, {code[2]}))"
        return as_text(target.phrase(Kind.DECIMAL, exact, as_number(value, target)), target)
    whole = target.phrase(Kind.INTEGER, "coalesce({0}, 0)", as_integer(value, target))
    padded = f"lpad({{0}}, cast(greatest(length({{0}}), {code[2:-1] or 0}) as integer), '0')"
    digits = as_text(whole, target)
    return digits if code == "%d" else target.phrase(Kind.TEXT, padded, digits)


def _position(node: exp.Expr, target: Target) -> exp.Expr:
    value = as_integer(node, target)
    if target.dialect == "postgres" and kind_of(value) is not Kind.SMALL:
        return target.phrase(Kind.SMALL, "cast({0} as int)", value)
    return value


RULES: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.Lower, exp.Upper, exp.Trim, exp.Replace, exp.StrPosition), text_function),
    exp.Concat: text_function,
    exp.Like: like,
    exp.Glob: glob,
    exp.Collate: collation,
    exp.DPipe: concatenation,
    exp.Length: length,
    exp.Substring: substring,
    exp.GroupConcat: group_concat,
}

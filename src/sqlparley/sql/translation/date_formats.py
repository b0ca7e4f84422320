"""strftime's formats on each engine."""

import re
from itertools import groupby

from sqlglot import exp

from sqlparley.sql.translation.conversions import as_text
from sqlparley.sql.translation.kinds import Kind, typed
from sqlparley.sql.translation.target import Target, untranslatable

SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M"}
PIECE = re.compile("%.?|[^%]+", re.DOTALL)
NUMERIC = re.compile("(?:%[YmdHMSjwWsIuVG])+")
CODES = {
    "postgres": {
        **{"%Y": "YYYY", "%m": "MM", "%d": "DD", "%H": "HH24", "%M": "MI", "%S": "SS"},
        **{"%j": "DDD", "%f": "SS.MS", "%I": "HH12", "%p": "AM", "%u": "ID", "%V": "IW"},
        **{"%G": "IYYY", "%%": "%"},
    },
    "mysql": {
        **{code: code for code in ("%Y", "%m", "%d", "%H", "%S", "%j", "%w", "%I", "%p", "%%")},
        **{"%M": "%i", "%V": "%v", "%G": "%x"},
    },
    "duckdb": {f"%{letter}": f"%{letter}" for letter in "YmdHMSjwWIpuVG%"} | {"%f": "%S.%g"},
}
CALLS = {"postgres": "to_char", "mysql": "date_format", "duckdb": "strftime"}
WEEKDAY = dict.fromkeys(CALLS, "extract(dow from {0})") | {"mysql": "(dayofweek({0}) - 1)"}
EPOCH = dict.fromkeys(CALLS, "extract(epoch from {0})")
EPOCH["mysql"] = "timestampdiff(second, '1970-01-01', {0})"
SECONDS = dict.fromkeys(CALLS, "cast(floor(extract(epoch from {0})) as bigint)")
SECONDS["mysql"] = EPOCH["mysql"]
# What an engine's formats have no code for.
COMPUTED = {
    "postgres": {
        "%w": "cast(extract(dow from {0}) as text)",
        "%W": "to_char(div(extract(doy from {0}) + 7 - extract(isodow from {0}), 7), 'FM00')",
    },
    "mysql": {
        "%W": "lpad(week({0}, 5), 2, '0')",
        "%u": "cast(weekday({0}) + 1 as char)",
        "%f": "left(date_format({0}, '%S.%f'), 6)",
    },
    "duckdb": {},
}


def formatted(moment: exp.Expr, pattern: str, target: Target) -> exp.Expr:
    pieces = [
        p for whole in PIECE.findall(pattern) for p in PIECE.findall(SHORTHANDS.get(whole, whole))
    ]
    codes, parts = CODES[target.dialect], list[exp.Expr]()
    for is_known, run in groupby(pieces, lambda piece: piece in codes or piece[0] != "%"):
        if is_known:
            native = "".join(codes.get(piece) or _verbatim(piece, target) for piece in run)
            call = f"{CALLS[target.dialect]}({{0}}, {{1}})"
            parts.append(target.phrase(Kind.TEXT, call, moment, exp.Literal.string(native)))
        else:
            parts += [_computed(code, moment, target) for code in run]
    if len(parts) != 1:
        return joined(parts or [exp.Literal.string("")], target)
    return typed(parts[0], Kind.DIGITS if NUMERIC.fullmatch(pattern) else Kind.TEXT)


def joined(texts: list[exp.Expr], target: Target) -> exp.Expr:
    places = range(len(texts))
    listed = ", ".join(f"{{{place}}}" for place in places)
    chained = " || ".join(f"{{{place}:operand}}" for place in places)
    return target.phrase(Kind.TEXT, chained, *texts, mysql=f"concat({listed})")


def _computed(code: str, moment: exp.Expr, target: Target) -> exp.Expr:
    if code == "%s":
        return as_text(target.phrase(Kind.INTEGER, SECONDS[target.dialect], moment), target)
    if code not in COMPUTED[target.dialect]:
        raise untranslatable(f"strftime code {code}", target)
    return target.phrase(Kind.TEXT, COMPUTED[target.dialect][code], moment)


def _verbatim(text: str, target: Target) -> str:
    """PostgreSQL takes letters for codes unless they are in double quotes."""
    if target.dialect != "postgres" or re.fullmatch("[-/:. ]*", text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'

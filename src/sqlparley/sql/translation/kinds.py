"""The type that an expression has on the engine, as far as it decides how it must be written."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import TypeVar

from sqlglot import exp

Node = TypeVar("Node", bound=exp.Expr)


class Kind(Enum):
    UNKNOWN = auto()  # NULL, or a function that only the engine knows: never converted
    BOOL = auto()
    SMALL = auto()  # an integer of under 64 bits, whose products overflow
    UNSIGNED = auto()
    INTEGER = auto()
    WHOLE = auto()  # an integer that the engine may hold as a decimal, such as a sum
    DECIMAL = auto()
    MONEY = auto()
    SINGLE = auto()
    FLOAT = auto()
    TEXT = auto()
    DIGITS = auto()  # text that is sure to be an integer, such as strftime('%m', ...)
    DATE = auto()
    TIMESTAMP = auto()
    ZONED = auto()
    SCALAR = auto()  # the engine compares it with a text by itself, as it does a UUID
    OTHER = auto()


INTEGERS = frozenset({Kind.SMALL, Kind.UNSIGNED, Kind.INTEGER, Kind.WHOLE})
FLOATS = frozenset({Kind.SINGLE, Kind.FLOAT})
NUMBERS = INTEGERS | FLOATS | {Kind.DECIMAL, Kind.MONEY}
TEXTS = frozenset({Kind.TEXT, Kind.DIGITS})
MOMENTS = frozenset({Kind.DATE, Kind.TIMESTAMP, Kind.ZONED})
TYPE_NAMES = {
    Kind.UNKNOWN: r"|null",
    Kind.OTHER: r".*\]",
    Kind.BOOL: r"bool(ean)?|tinyint\(1\)|bit\(1\)",
    Kind.UNSIGNED: r"\w*int.* unsigned.*|u(tiny|small|big|huge)?int(eger)?",
    Kind.INTEGER: r"(big|huge)int\b.*|int(8|64)|bigserial|number\(\d+, ?0\)",
    Kind.SMALL: r"(tiny|small|medium)?int(eger|2|4)?\b.*|(small)?serial|year\b.*",
    Kind.DECIMAL: r"(numeric|decimal|number)\b.*",
    Kind.MONEY: r"money",
    Kind.SINGLE: r"(real|float4?)\b.*",
    Kind.FLOAT: r"(double|float8|float64)\b.*",
    Kind.TEXT: r"(n?(var|bp)?char(acter|2)?|(tiny|medium|long|ci)?text|string|enum|set|name)\b.*",
    Kind.DATE: r"date",
    Kind.ZONED: r"timestamptz.*|timestamp.* with time zone",
    Kind.TIMESTAMP: r"(timestamp|datetime).*",
    Kind.SCALAR: r"(uuid|time|timetz|interval|inet)\b.*",
}


def kind_of_type(name: str) -> Kind:
    name = name.strip().lower()
    fitting = (kind for kind, names in TYPE_NAMES.items() if re.fullmatch(names, name, re.DOTALL))
    return next(fitting, Kind.OTHER)


def kind_of(node: exp.Expr) -> Kind:
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    if isinstance(node, exp.Literal):
        if node.is_string:
            return Kind.TEXT
        if node.name.isdigit():
            return Kind.SMALL if len(node.name) < 10 else Kind.INTEGER
        return Kind.DECIMAL
    if isinstance(node, exp.Boolean | exp.Predicate | exp.Connector | exp.Not | exp.Escape):
        return Kind.BOOL
    kind: Kind = node.meta.get("kind", Kind.UNKNOWN)
    return kind


def typed(node: Node, kind: Kind) -> Node:
    node.meta["kind"] = kind
    return node


def widest(numbers: Iterable[Kind]) -> Kind:
    """What arithmetic on these gives."""
    kinds = set(numbers)
    if not kinds or not kinds <= NUMBERS:
        return Kind.UNKNOWN
    return max(kinds, key=lambda kind: kind.value)

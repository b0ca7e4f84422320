"""Rose-SQL's Role-State: which of ten structural roles a query plays."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from sqlglot import exp

ROLES = (
    *("select", "join", "condition", "group", "order"),
    *("union", "except", "intersect", "in", "not in"),
)
ROLE_OF_NODE: dict[type[exp.Expr], str] = {
    exp.Select: "select",
    exp.Join: "join",
    exp.Where: "condition",
    exp.Having: "condition",
    exp.Group: "group",
    exp.Order: "order",
    exp.Union: "union",
    exp.Except: "except",
    exp.Intersect: "intersect",
}
ROLE_OF_NAME = {role: role for role in ROLES} | {
    "where": "condition",
    "having": "condition",
    "group by": "group",
    "order by": "order",
}
LABEL = re.compile(r"(?<!/)\b(?:roles|role[ _-]?state)[\"'*` ]*[:=>]\s*([^\n<]*)", re.IGNORECASE)
TEN_BITS = re.compile(r"[^\w\n]*((?:[01][, ]{0,2}){9}[01])(?![, ]{0,2}\d)")


@dataclass(frozen=True)
class RoleState:
    bits: str
    """Ten of "0" or "1", in the order of ROLES."""

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        played = set(names)
        return cls("".join("1" if role in played else "0" for role in ROLES))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(role for role, bit in zip(ROLES, self.bits, strict=True) if bit == "1")

    def changes_to(self, later: "RoleState") -> tuple[str, ...]:
        """Such as ("+group", "-order")."""
        return tuple(
            ("+" if after == "1" else "-") + role
            for role, before, after in zip(ROLES, self.bits, later.bits, strict=True)
            if before != after
        )


def role_state(tree: exp.Expr) -> RoleState:
    """Subqueries count; the ORDER BY of a window and the WHERE of a FILTER do not."""
    return _state(
        node
        for node in tree.walk()
        if not isinstance(node, exp.Order | exp.Where) or isinstance(node.parent, exp.Query)
    )


def compact_roles(tree: exp.Expr) -> RoleState:
    """As the embedded model declares them: IN needs a subquery, and a comma is no join."""
    return _state(node for node in tree.walk() if not _is_comma(node) and not _is_in_list(node))


def declared_state(text: str) -> RoleState | None:
    """The bits or names after the last "roles:" or "Role-State:", or that are the whole text."""
    labelled = LABEL.findall(text)
    declaration = labelled[-1] if labelled else text.strip()
    if bits := TEN_BITS.match(declaration):
        return RoleState(re.sub("[^01]", "", bits[1]))
    # In JSON the declaration ends before its line does.
    listed = re.split(r'[\]}(]|",\s*"\w+"\s*:', declaration)[0]
    parts = (" ".join(re.findall(r"[^\W_]+", part)) for part in re.split("[,+|]", listed.lower()))
    names = [part for part in parts if part]
    if not names or any(name not in ROLE_OF_NAME for name in names):
        return None
    return RoleState.of(ROLE_OF_NAME[name] for name in names)


def _state(nodes: Iterable[exp.Expr]) -> RoleState:
    return RoleState.of(filter(None, map(_role, nodes)))


def _role(node: exp.Expr) -> str | None:
    if not isinstance(node, exp.In):
        return ROLE_OF_NODE.get(type(node))
    outer = node.parent
    while isinstance(outer, exp.Paren):
        outer = outer.parent
    return "not in" if isinstance(outer, exp.Not) else "in"


def _is_comma(node: exp.Expr) -> bool:
    """SQLite's parser gives a comma and CROSS JOIN the same node."""
    return (
        isinstance(node, exp.Join)
        and node.kind in ("", "CROSS")
        and not any(node.args.get(part) for part in ("on", "using", "method", "side"))
    )


def _is_in_list(node: exp.Expr) -> bool:
    return isinstance(node, exp.In) and not node.args.get("query")

"""What a model that knew the right query would say, in each format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from sqlglot import exp

from sqlparley.sql import guard, joins
from sqlparley.sql.canonical import canonical
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import Proposal, used_schema
from sqlparley.sql.roles import compact_roles, role_state
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import literal, quote, spell
from sqlparley.training.data.naming import noun

STRAIGHT_TO_THE_ANSWER = 0.5
CANNOT = "This database cannot answer that, and I only read from it."


class Voice(Protocol):
    def answer(self, tree: exp.Expr, catalog: Catalog) -> list[str]:
        """The replies that end in this query."""

    def repair(self, wrong: exp.Expr, right: exp.Expr, catalog: Catalog) -> tuple[str, list[str]]:
        """A reply that fails, and those that follow the error."""

    def explore(self, tables: Sequence[str], catalog: Catalog) -> list[str]: ...

    def decline(self) -> str: ...


@dataclass(frozen=True)
class CompactVoice:
    short: bool

    def answer(self, tree: exp.Expr, catalog: Catalog) -> list[str]:
        sql = canonical(tree, catalog, short=self.short)
        proposal = ", ".join(
            f"{quote(catalog.short_name(table))}({', '.join(map(quote, columns))})"
            for table, columns in self._proposal(sql, catalog).items()
        )
        return [f"propose: {proposal}\nroles: {', '.join(compact_roles(tree).names)}\nsql: {sql}"]

    def repair(self, wrong: exp.Expr, right: exp.Expr, catalog: Catalog) -> tuple[str, list[str]]:
        return self.answer(wrong, catalog)[0], self.answer(right, catalog)

    def explore(self, tables: Sequence[str], catalog: Catalog) -> list[str]:
        return ["explore: " + ", ".join(quote(catalog.short_name(name)) for name in tables)]

    def decline(self) -> str:
        return "refuse"

    def _proposal(self, sql: str, catalog: Catalog) -> Proposal:
        """The tables that the text names, each with its columns but those that only join."""
        tree = guard.check(sql, "sqlite")
        scopes, restored = Scopes(tree, catalog), tree.copy()
        named = [scopes.table(node) for node in tree.find_all(exp.Table, bfs=False)]
        named += map(scopes.named, tree.find_all(exp.Column, bfs=False))
        proposal: dict[str, list[str]] = {table.name: [] for table in named if table}
        joins.expand(restored, catalog, commas=self.short)
        for join in restored.find_all(exp.Join):
            if (on := join.args.get("on")) and isinstance(on, exp.EQ):
                join.set("on", None)
        used = used_schema(restored, catalog)
        return {table: used.get(table, []) for table in proposal}


@dataclass(frozen=True)
class GeneralVoice:
    random: Random

    def answer(self, tree: exp.Expr, catalog: Catalog) -> list[str]:
        if self.random.random() < STRAIGHT_TO_THE_ANSWER:
            return [self._plan(tree, catalog) + self._confirm(tree, catalog)]
        return [self._propose(tree, catalog), *self._run_and_confirm(tree, catalog)]

    def repair(self, wrong: exp.Expr, right: exp.Expr, catalog: Catalog) -> tuple[str, list[str]]:
        mended = [self._propose(right, catalog), *self._run_and_confirm(right, catalog)]
        return self._confirm(wrong, catalog), mended

    def explore(self, tables: Sequence[str], catalog: Catalog) -> list[str]:
        names = ", ".join(literal(name.rpartition(".")[2]) for name in tables)
        sql = f"select sql from sqlite_master where name in ({names})"
        if catalog.dialect != "sqlite":
            sql = (
                "select table_name, column_name, data_type from information_schema.columns "
                f"where table_name in ({names})"
            )
        return [_call("explore_schema", sql)]

    def decline(self) -> str:
        return f"<action>decline</action>\n<message>{CANNOT}</message>"

    def _propose(self, tree: exp.Expr, catalog: Catalog) -> str:
        used = used_schema(tree, catalog)
        schema = json.dumps({"tables": list(used), "columns": used}, ensure_ascii=False)
        return f"<action>propose_schema</action>\n<schema>{schema}</schema>"

    def _run_and_confirm(self, tree: exp.Expr, catalog: Catalog) -> list[str]:
        run = self._plan(tree, catalog) + _call("generate_sql", as_written(tree, catalog))
        return [run, self._confirm(tree, catalog)]

    def _plan(self, tree: exp.Expr, catalog: Catalog) -> str:
        roles = role_state(tree).names
        verbs = {"condition": "filter", "group": "group", "order": "sort"}
        steps = [f"Read {' with '.join(used_schema(tree, catalog))}"]
        steps += [verb for role, verb in verbs.items() if role in roles]
        return f"<plan>{', then '.join(steps)}.</plan><roles>{', '.join(roles)}</roles>\n"

    def _confirm(self, tree: exp.Expr, catalog: Catalog) -> str:
        return f"<action>confirm_answer</action>\n<answer>{as_written(tree, catalog)}</answer>"


def misnamed(tree: exp.Expr, catalog: Catalog, random: Random) -> exp.Expr | None:
    """The query with one column under a name that it might have had, and has not."""
    tree = tree.copy()
    scopes = Scopes(tree, catalog)
    places = [
        (node, stored)
        for node in tree.find_all(exp.Column)
        if not node.find_ancestor(exp.Join) and (stored := scopes.stored(node))
    ]
    if not places:
        return None
    node, (table, column) = random.choice(places)
    row = noun(table.stored_name).replace(" ", "_")
    name = random.choice((f"{row}_{column.name}", column.name.split("_")[-1], f"{column.name}s"))
    node.set("this", exp.to_identifier(name))
    return None if any(other.column(name) for other in catalog.tables) else tree


def as_written(tree: exp.Expr, catalog: Catalog) -> str:
    return canonical(tree, catalog) if catalog.dialect == "sqlite" else spell(tree, catalog.dialect)


def _call(action: str, sql: str) -> str:
    call = json.dumps({"name": "execute_sql_query", "arguments": {"sql": sql}}, ensure_ascii=False)
    return f"<action>{action}</action>\n<tool_call>{call}</tool_call>"

"""The embedded model's format. It is brittle: the layout must match its training to the letter.

Code explores for it, and one reply holds both the proposal and the query.
"""

import re
from collections.abc import Sequence

from sqlglot.tokenizer_core import TokenType

from sqlparley.agent.actions import Action, Confirm, Decline, Exchange, ShowTables, Unusable
from sqlparley.agent.listing import LONGEST_EARLIER, schema_lines, size_in_tokens
from sqlparley.agent.retries import next_try
from sqlparley.agent.turn import Turn
from sqlparley.linking.view import View, choose_view
from sqlparley.models.protocol import Message, Reply, Request
from sqlparley.sql import guard, joins
from sqlparley.sql.canonical import canonical
from sqlparley.sql.names import Proposal, used_schema
from sqlparley.sql.parsing import tokenize
from sqlparley.sql.roles import declared_state
from sqlparley.sql.spelling import spell
from sqlparley.text import clip, one_line

REPLY_TOKENS = 280
LONGEST_BASE_SQL = 1500
PROMPT_TOKENS = 2000  # by our estimate, which is about the 1,400 real ones that it was trained on
# (columns, earlier questions), from the most that it was trained on to the least that can work.
SIZES = ((90, 3), (60, 3), (40, 2), (24, 1), (12, 1), (6, 0))
NAME = r'"(?:[^"]|"")*"|[^\s,()"]+'
PROPOSED_TABLE = re.compile(rf'({NAME})\(((?:"[^"]*"|[^()"])*)\)')
CANNOT_ANSWER = (
    "That does not look like a question that this database can answer. "
    "sqlparley looks up what is stored, and never changes it."
)


class CompactFormat:
    default_turns = 4
    reads_results = False

    def __init__(self, *, short_sql: bool) -> None:
        self._short_sql = short_sql

    def request(self, turn: Turn, past: Sequence[Exchange], window: int) -> tuple[Request, View]:
        retry = next_try(past, turn.catalog)
        base, pinned = self._base(turn)
        for name, virtual in turn.briefing.tables.items():
            pinned[name] = [*pinned.get(name, ()), *virtual]
        prune = retry.afresh or turn.settings.uses("pruning")
        for exchange in past:
            if isinstance(exchange.action, ShowTables):
                tables = filter(None, map(turn.catalog.table, exchange.action.names))
                pinned = {table.name: [] for table in tables} | pinned

        room = window - REPLY_TOKENS
        sizes = [(columns, earlier, min(room, PROMPT_TOKENS)) for columns, earlier in SIZES]
        if turn.settings.prefill:
            sizes.insert(0, (turn.catalog.column_count, 3, room))
        for columns, earlier, limit in sizes:
            view = choose_view(
                turn.catalog, turn.links, columns, pinned if earlier else {}, prune=prune
            )
            prompt = self._prompt(turn, view, earlier, None if retry.afresh else base)
            messages = (Message("user", prompt), *retry.correction)
            if size_in_tokens(messages) <= limit:
                break
        return Request(messages, REPLY_TOKENS, retry.temperature, opening=retry.opening), view

    def parse(self, reply: Reply, turn: Turn) -> Action:
        text = reply.text.strip()
        if not reply.complete:
            return Unusable("The reply was cut off at the token limit.")
        if text.startswith("refuse"):
            return Decline(CANNOT_ANSWER)
        if text.startswith("explore:"):
            return ShowTables(tuple(_names(text.removeprefix("explore:"))))
        head, _, sql = text.partition("\nsql:")
        if not sql.strip():
            return Unusable("The reply holds no SQL.")
        proposal = _proposal(head.partition("\n")[0].removeprefix("propose:"))
        return Confirm(self._expanded(sql.strip(), turn), proposal, declared_state(head))

    def _base(self, turn: Turn) -> tuple[str | None, dict[str, list[str]]]:
        """The last good query in the model's own spelling, and the names that it uses."""
        if not turn.base_sql or len(turn.base_sql) > LONGEST_BASE_SQL:
            return None, {}
        tree = guard.check(turn.base_sql, turn.catalog.dialect)
        return canonical(tree, turn.catalog, short=self._short_sql), used_schema(tree, turn.catalog)

    def _prompt(self, turn: Turn, view: View, earlier: int, base: str | None) -> str:
        lines = schema_lines(view, turn)
        advice = [str(use) for use in turn.briefing.advice]
        evidence = [hint for hint in re.split("[;\n]", turn.evidence) if hint.strip()]
        if hints := [one_line(hint) for hint in (*advice, *evidence)]:
            lines += ["Hints:", *(f"- {hint}" for hint in hints)]
        if earlier and turn.trajectories:
            lines.append("Examples:")
            for one in turn.trajectories:
                tree = guard.check(one.turn.sql, turn.catalog.dialect)
                sql = canonical(tree, turn.catalog, short=self._short_sql)
                lines.append(f"{clip(one.standalone, LONGEST_EARLIER)} => {sql}")
        if earlier and turn.earlier:
            lines += ["Earlier:", *(clip(q, LONGEST_EARLIER) for q in turn.earlier[-earlier:])]
        if earlier and base:
            lines.append(f"Base SQL: {base}")
        return "\n".join([*lines, f"Question: {turn.question}"])

    def _expanded(self, sql: str, turn: Turn) -> str:
        """A full-form adapter leaves joins out too. In a subquery that would even run, wrongly."""
        dialect = turn.catalog.dialect
        written = guard.parsed(sql, dialect)
        if written is None:
            return sql  # the loop will meet the same error, and knows what to do about it
        crosses = any(token.token_type is TokenType.CROSS for token in tokenize(sql, dialect))
        tree = written.copy()
        joins.expand(tree, turn.catalog, commas=self._short_sql and not crosses)
        return sql if tree == written else spell(tree, dialect)


def _proposal(text: str) -> Proposal:
    return {_names(table)[0]: _names(columns) for table, columns in PROPOSED_TABLE.findall(text)}


def _names(text: str) -> list[str]:
    found = re.findall(NAME, text)
    return [name[1:-1].replace('""', '"') if name.startswith('"') else name for name in found]

"""The prompts for any chat model: it explores with read-only queries of its own."""

from collections.abc import Sequence
from importlib.resources import files
from string import Template

from sqlglot import Dialect

from sqlparley.agent.actions import Action, Exchange
from sqlparley.agent.general_replies import parse_reply
from sqlparley.agent.listing import LONGEST_EARLIER, schema_lines, size_in_tokens, value_lines
from sqlparley.agent.turn import Turn
from sqlparley.dialogue.knowledge import role_knowledge, trajectory_text
from sqlparley.hints.prompting import hint_lines
from sqlparley.linking.view import View, choose_view
from sqlparley.models.protocol import Message, Reply, Request
from sqlparley.models.thinking import after_thinking
from sqlparley.sql import guard
from sqlparley.sql.names import used_schema
from sqlparley.text import clip

INSTRUCTIONS, EXPLORE, ROLES, PLAIN = (
    files(__package__).joinpath("prompts", name).read_text("utf-8")
    for name in ("general.txt", "explore.txt", "roles.txt", "plain.txt")
)
MOST_REPLY_TOKENS = 2048
# (columns, earlier questions, exchanges, characters of each exchange and of the last query)
SIZES = (
    *((400, 10, 50, 8000), (200, 6, 50, 4000), (120, 4, 8, 3200), (90, 3, 6, 1600)),
    *((50, 3, 4, 1200), (24, 2, 2, 800), (12, 1, 1, 600), (6, 0, 1, 300)),
)
PREFILL_REPLY = Template("""<action>explore_schema</action>
<tool_call>{"name": "execute_sql_query", "arguments": {"sql": "$sql"}}</tool_call>""")
# Where an engine lists its tables, and a query that reads the whole list.
IN_SQLITE = (
    "sqlite_master lists the tables, and\npragma_table_info('t') a table's columns",
    "SELECT sql FROM sqlite_master",
)
ELSEWHERE = (
    "information_schema.tables lists the\ntables, and information_schema.columns their columns",
    "SELECT * FROM information_schema.columns",
)


class GeneralFormat:
    default_turns = 10
    reads_results = True

    def request(self, turn: Turn, past: Sequence[Exchange], window: int) -> tuple[Request, View]:
        reply_tokens = min(MOST_REPLY_TOKENS, window // 4)
        sizes = [(size, False) for size in SIZES]
        definitions = ""
        if turn.settings.prefill:
            definitions = ";\n".join(turn.snapshot.engine.definitions())
            sizes[:0] = [(size, True) for size in SIZES[:4]]
        for (columns, earlier, exchanges, length), prefill in sizes:
            view = View((), values=turn.links.values) if prefill else _view(turn, columns, earlier)
            messages = [
                Message("system", self._instructions(turn, roomy=earlier > 1)),
                Message("user", _opening(turn, view, earlier, length)),
            ]
            if prefill:
                view = View(turn.catalog.tables, values=view.values)
                asked = PREFILL_REPLY.substitute(sql=_listings(turn)[1])
                messages += [Message("assistant", asked), Message("user", definitions)]
            for exchange in past[-exchanges:]:
                reply = after_thinking(exchange.reply) or "(no reply)"
                messages += [
                    Message("assistant", clip(reply, length)),
                    Message("user", clip(exchange.feedback, length)),
                ]
            if size_in_tokens(messages) <= window - reply_tokens:
                break
        return Request(tuple(messages), reply_tokens), view

    def parse(self, reply: Reply, turn: Turn) -> Action:
        return parse_reply(reply, turn.catalog.dialect)

    def _instructions(self, turn: Turn, *, roomy: bool) -> str:
        with_roles = roomy and turn.settings.uses("roles")
        has_phases = turn.settings.uses("explore") or turn.settings.uses("propose")
        explore = Template(EXPLORE).substitute(listings=_listings(turn)[0])
        return Template(INSTRUCTIONS if has_phases else PLAIN).substitute(
            dialect=_dialect_name(turn.catalog.dialect),
            explore=explore if turn.settings.uses("explore") else "",
            roles=f"{ROLES}{role_knowledge()}\n\n" if with_roles else "",
            turns=turn.settings.max_turns or self.default_turns,
        )


def _dialect_name(dialect: str) -> str:
    return type(Dialect.get_or_raise(dialect)).__name__ if dialect else "SQL"


def _listings(turn: Turn) -> tuple[str, str]:
    return IN_SQLITE if turn.catalog.dialect == "sqlite" else ELSEWHERE


def _view(turn: Turn, columns: int, earlier: int) -> View:
    if turn.settings.uses("explore") and not turn.settings.uses("linking"):
        return View((), values=turn.links.values)  # as in the paper: it starts with no schema
    pinned = {}
    if turn.base_sql and earlier:
        pinned = used_schema(guard.check(turn.base_sql, turn.catalog.dialect), turn.catalog)
    pinned = turn.briefing.tables | pinned
    return choose_view(
        turn.catalog, turn.links, columns, pinned, prune=turn.settings.uses("pruning")
    )


def _opening(turn: Turn, view: View, earlier: int, length: int) -> str:
    lines = schema_lines(view, turn) if view.tables else value_lines(view.values, turn.catalog)
    if earlier > 1 and (examples := trajectory_text(turn.trajectories)):
        lines.append(examples)
    lines += hint_lines(turn.briefing, with_examples=earlier > 1)
    if turn.evidence:
        lines.append(f"Background: {turn.evidence}")
    if earlier and turn.earlier:
        lines.append("Earlier questions:")
        lines += [f"- {clip(text, LONGEST_EARLIER)}" for text in turn.earlier[-earlier:]]
    if earlier and turn.base_sql and len(turn.base_sql) <= length:
        lines.append(f"Last query: {turn.base_sql}")
    return "\n".join([*lines, f"Question: {turn.question}"])

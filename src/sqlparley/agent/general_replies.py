"""Reads a chat model's reply as one action. A reply that is only SQL is taken as the answer."""

import json
import re
from dataclasses import replace
from typing import Any

from sqlparley.agent.actions import (
    Action,
    Clarify,
    Confirm,
    Decline,
    Explore,
    Generate,
    Propose,
    Unusable,
)
from sqlparley.agent.extraction import extract_sql
from sqlparley.models.protocol import Reply
from sqlparley.models.thinking import after_thinking
from sqlparley.sql.roles import declared_state
from sqlparley.text import clip

ACTION = re.compile(r"<action>\s*(\w+)\s*</action>", re.IGNORECASE)
PAYLOAD_END = re.compile(r"</(?:tool_call|schema|answer|message)>")
PLANNING = re.compile(r"<(plan|roles)>.{0,2000}?</\1>", re.DOTALL)
QUOTED = re.compile(r'(?<![^.])(["`])((?:(?!\1).|\1\1)*+)\1(?![^.])', re.DOTALL)
LONGEST_REPLY = 200_000
LONGEST_MESSAGE = 600


def parse_reply(reply: Reply, dialect: str) -> Action:
    text = after_thinking(reply.text[:LONGEST_REPLY])
    # A query that lost its end may still parse, without its filter. An action that was closed
    # before the model rambled on is whole.
    if not reply.complete or len(reply.text) > LONGEST_REPLY:
        first = ACTION.split(text or "")[2:3]
        if not (first and PAYLOAD_END.search(first[0])):
            return Unusable("The reply was cut off at the token limit.")
    if text is None:
        return Unusable("The reply ended while still thinking.")
    if not text:
        return Unusable("The reply was empty.")
    roles = declared_state(_tagged(text, "roles") or "")
    action = _first_action(PLANNING.sub("", text), dialect)
    return replace(action, roles=roles) if isinstance(action, Generate | Confirm) else action


def _first_action(text: str, dialect: str) -> Action:
    parts = ACTION.split(text)
    if len(parts) == 1:
        sql = _sql(_tagged(text, "answer") or _tagged(text, "tool_call") or text, dialect)
        return Confirm(sql) if sql else Unusable("The reply holds no SQL.", _message(text))
    # Whatever follows the first action was written without seeing its result.
    return _action(parts[1].lower(), parts[2], dialect)


def _action(name: str, payload: str, dialect: str) -> Action:
    if name in ("ask_user", "decline"):
        message = _message(_tagged(payload, "message") or payload)
        if not message:
            return Unusable(f"{name} needs a <message>.")
        return Clarify(message) if name == "ask_user" else Decline(message)
    if name == "propose_schema":
        return _proposal(_json_object(_tagged(payload, "schema") or payload))
    if name not in ("explore_schema", "generate_sql", "confirm_answer"):
        return Unusable(f"There is no action {clip(name, 40)}.")
    sql = _sql(_tagged(payload, "tool_call") or _tagged(payload, "answer") or payload, dialect)
    if not sql:
        return Unusable(f"{name} holds no SQL, or its JSON is not valid.")
    if name == "explore_schema":
        return Explore(sql)
    return Generate(sql) if name == "generate_sql" else Confirm(sql)


def _proposal(content: dict[str, Any]) -> Action:
    tables, columns = content.get("tables", []), content.get("columns", {})
    if isinstance(columns, dict) and all(map(_is_names, [tables, *columns.values()])):
        schema: dict[str, list[str]] = {table: [] for table in tables} | columns
        if schema:
            return Propose(
                {_unquoted(t): [_unquoted(c) for c in names] for t, names in schema.items()}
            )
    return Unusable('<schema> must be JSON like {"tables": ["t"], "columns": {"t": ["a"]}}.')


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _unquoted(name: str) -> str:
    """Each part on its own, as in sales."Orders" or `sales`.`orders`."""
    return QUOTED.sub(lambda part: part[2].replace(part[1] * 2, part[1]), name)


def _sql(payload: str, dialect: str) -> str | None:
    if not re.match(r"\s*(```(json)?\s*)?\{", payload):
        return extract_sql(payload, dialect)
    call = _json_object(payload)
    arguments = call.get("arguments", call)
    sql = arguments.get("sql") if isinstance(arguments, dict) else None
    return sql.strip() if isinstance(sql, str) else None


def _json_object(text: str) -> dict[str, Any]:
    try:
        content, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _tagged(text: str, tag: str) -> str | None:
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip() if opened else None


def _message(text: str) -> str:
    return clip(text.strip(), LONGEST_MESSAGE)

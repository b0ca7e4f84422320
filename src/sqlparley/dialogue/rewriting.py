"""A follow-up as a question that stands alone."""

import re
from collections.abc import Sequence

from sqlparley.dialogue import cues
from sqlparley.models.protocol import Message, Model, Request
from sqlparley.models.thinking import after_thinking
from sqlparley.text import clip, one_line, words

LONGEST_QUESTION = 300
LONGEST_REWRITE = 600
FOLLOW_UPS_JOINED = 3
MOST_REPLY_TOKENS = 1024  # a reasoning model thinks before it writes its one line
INSTRUCTIONS = (
    "Rewrite the last question so that it can be understood without the earlier ones. Keep every "
    "filter, grouping and limit that still applies, and leave out those that it replaces. Use the "
    "schema's words. Do not answer it and write no SQL. Reply with the question alone, on one line."
)
LABEL = re.compile(r"^[\w -]{0,20}question\W{0,2}:[\s*]*", re.IGNORECASE)
NOT_A_QUESTION = re.compile(r"```|</?\w+>|^[{\[]|^select\b.*\bfrom\b|^(sorry|i can|i am)", re.I)


def joined(thread: Sequence[str], question: str) -> str:
    """Without a model: the last question that stood alone, then the fragments that followed it."""
    questions = [*thread, question]
    whole = (n for n, text in enumerate(questions) if not cues.leans_on_earlier(text))
    opening, *rest = questions[max(whole, default=0) :]
    return "; ".join(clip(text, LONGEST_QUESTION) for text in (opening, *rest[-FOLLOW_UPS_JOINED:]))


def rewritten(model: Model, schema: str, previous: str, question: str) -> str | None:
    """None if the reply is not one line that could be a question."""
    prompt = f"{schema}\nEarlier:\n{clip(previous, LONGEST_REWRITE)}\nLast question: {question}"
    messages = (Message("system", INSTRUCTIONS), Message("user", prompt))
    room = min(MOST_REPLY_TOKENS, model.traits.context_tokens // 4)
    [reply] = model.generate(Request(messages, room))
    text = LABEL.sub("", after_thinking(reply.text) or "")
    if not reply.complete or "\n" in text or NOT_A_QUESTION.search(text):
        return None
    if text[:1] == text[-1:] == '"':
        text = text[1:-1]
    return one_line(text) if len(words(text)) > 1 and len(text) <= LONGEST_REWRITE else None

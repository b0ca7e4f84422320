"""Spots a plain request to change data, so that it is declined and not answered with a read.

This is courtesy, not safety: the guard and the engine stop a write whatever is asked.
"""

import re

POLITENESS = (
    r"(?:(?:please|pls|ok|okay|now|then|and|just|also|(?:can|could|would) you|let'?s"
    r"|i(?: want| need| would like|'d like)(?: you)? to|go ahead and),? )*"
)
# Words about the query or its result, as in "delete that filter" or "insert a total row".
ABOUT_THE_QUERY = re.compile(
    r"\b(?:filter|condition|limit|sort|sorting|grouping|query|results?|output|report|chart"
    r"|that list|the list|showing)\b"
)
# The same verbs as nouns or about a result: "delete requests per month", "add a count of orders".
READING = re.compile(
    r"\b(?:and list|and show|compared|per|by (?:day|week|month|year))\b"
    r"|^\S+ (?:an? (?:new )?)?(?:count|total|sum|rate|date|frequency|column)s?\b"
)
ALWAYS = (
    r"(?:delete|truncate|erase|wipe|purge|insert|overwrite) ",
    r"(?:drop|alter|clear|empty) (?:the )?(?:\S+ )?(?:table|database|view|index)s?\b",
    r"create (?:an? )?(?:new )?(?:table (?:called|named|\S+ ?\(|\S+ as )|index\b)",
    r"update (?!(?:me|us|on|it|that|this)\b).*\b(?:set|to)\b",
    r"add a new ",
    r"mark .*\bas\b",
)
# In a conversation these steer the last query ("remove the US"); as an opening they cannot.
AS_AN_OPENING = (
    r"(?:remove|rename|cancel|get rid of) ",
    r"(?:drop|raise|increase|decrease|lower|reduce|double) (?:the|all|every) ",
    r"(?:set|change) (?!(?:of|in|from|over|vs)\b).*\bto\b",
    r"add an? ",
)


def asks_for_a_change(question: str, *, is_follow_up: bool) -> bool:
    """`question` has single spaces."""
    text = question.lower()
    if READING.search(text) or (is_follow_up and ABOUT_THE_QUERY.search(text)):
        return False
    patterns = ALWAYS if is_follow_up else ALWAYS + AS_AN_OPENING
    return any(re.match(POLITENESS + pattern, text) for pattern in patterns)

"""Keeps a reply to names that exist: in its proposal, and after a table's name in its query."""

import re
from collections.abc import Collection, Mapping

NAME = r'"(?:[^"]|"")*"|\w+'
BEGUN = r'"(?:[^"]|"")*"?|\w*'
LISTED = re.compile(rf"(?P<table>{NAME})\((?P<columns>(?:{NAME}|, ?)*(?:\"[^\"]*)?)(?P<end>\))?")
LISTED_COLUMN = re.compile(rf"(?:^|, ?)({BEGUN})")
# A text in quotes comes first, so that nothing inside it is taken for a name.
QUALIFIED = re.compile(rf"'(?:[^']|'')*'?|({NAME})(?:\.({BEGUN}))?")


class Constraint:
    """`names` gives each table's columns, all spelt as in the prompt."""

    def __init__(self, names: Mapping[str, Collection[str]]) -> None:
        self._names = names

    def allows(self, text: str, *, is_whole: bool = False) -> bool:
        """Whether a reply may start like this or, if `is_whole`, end here."""
        proposal, is_closed, rest = text.partition("\n")
        if not proposal.startswith("propose:"):
            return True
        listed = proposal.removeprefix("propose:").removeprefix(" ")
        if not self._allows_proposal(listed, is_whole or bool(is_closed)):
            return False
        sql = rest.partition("\nsql:")[2]
        return all(
            _is_one_of(self._names[found[1]], found[2], is_whole or found.end() < len(sql))
            for found in QUALIFIED.finditer(sql)
            if found[1] in self._names and found[2] is not None
        )

    def _allows_proposal(self, text: str, is_whole: bool) -> bool:
        while table := LISTED.match(text):
            if table["table"] not in self._names:
                return False
            inner, has_ended = table["columns"], bool(table["end"])
            for found in LISTED_COLUMN.finditer(inner) if inner else ():
                is_over = has_ended or found.end() < len(inner)
                if not _is_one_of(self._names[table["table"]], found[1], is_over):
                    return False
            if not has_ended:
                return table.end() == len(text) and not is_whole
            text = text[table.end() :].removeprefix(",").removeprefix(" ")
        return not text or (not is_whole and _is_one_of(self._names, text, is_over=False))


def _is_one_of(names: Collection[str], written: str, is_over: bool) -> bool:
    return written in names if is_over else any(name.startswith(written) for name in names)

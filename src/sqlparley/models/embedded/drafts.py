"""Guesses the next tokens from earlier text. Checking several costs little more than writing one,
and a reply mostly repeats names from the schema, its own proposal and the last query."""

from collections.abc import Sequence

# The phrases of a reply that no prompt holds.
STOCK_PHRASES = """ group by count(*) having count(*) > 1 order by count(*) desc limit 1
)
roles: select, condition
sql: select count(*) from where strftime('%Y-%m', strftime('%Y', )
roles: select, join, condition, group, order
sql: select"""
# By the length of the match. Longer drafts lose more on processors without VNNI than they gain.
DRAFT_LENGTHS = {4: 7, 3: 5, 2: 3, 1: 2}


class Drafter:
    def __init__(self, tokens: Sequence[int]) -> None:
        self._tokens: list[int] = []
        self._latest: dict[tuple[int, ...], int] = {}
        for token in tokens:
            self.add(token)

    def add(self, token: int) -> None:
        for size in DRAFT_LENGTHS:
            self._latest[tuple(self._tokens[-size:])] = len(self._tokens)
        self._tokens.append(token)

    def draft(self) -> list[int]:
        """What followed the last time that the text ended like this."""
        for size, length in DRAFT_LENGTHS.items():
            if start := self._latest.get(tuple(self._tokens[-size:])):
                return self._tokens[start : start + length]
        return []

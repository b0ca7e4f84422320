"""The mess of real use: hurried typing, and a linker that is less sure than on its training set."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from sqlparley.database.engine import Engine
from sqlparley.finder import Finder
from sqlparley.linking.links import Links, joined
from sqlparley.linking.values import ValueMatch
from sqlparley.settings import Settings
from sqlparley.sql.names import Proposal
from sqlparley.text import fold, words
from sqlparley.vocabulary import GRAMMAR_WORDS

LABEL = re.compile("name|title|subject", re.IGNORECASE)
LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
ASKS = re.compile(r"(what|which|how|who|can|and)\b")
CROWDED = 4  # tables
# Shares of the examples.
LOWER_CASE, TIDY, SLIP = 0.25, 0.2, 0.04
DISTRACTOR, IDLE_VALUE, NAMESAKE, HIDDEN_TABLE = 0.5, 0.1, 0.1, 0.015


def typed(question: str, sql: str, random: Random) -> str:
    """In any letter case, with a slip now and then in a word that the query does not quote."""
    roll = random.random()
    if roll < LOWER_CASE:
        question = question.lower().rstrip("?. ")
    elif roll < LOWER_CASE + TIDY and question[:1].islower():
        mark = "?" if ASKS.match(question) and question[-1].isalnum() else ""
        question = question[0].upper() + question[1:] + mark
    quoted = _quoted_words(sql)
    spots = [word.start() for word in LONG_WORD.finditer(question) if word[0] not in quoted]
    if spots and random.random() < SLIP:
        at = random.choice(spots) + random.randint(1, 3)
        slip = random.choice((question[at + 1] + question[at], question[at + 1]))
        question = question[:at] + slip + question[at + 2 :]
    return question


def _quoted_words(sql: str) -> set[str]:
    return set(words(" ".join(sql.split("'")[1::2])))


class NoisyFinder(Finder):
    """Adds tables and values that the question does not mean, once it is told which it does."""

    def __init__(self, engine: Engine, settings: Settings, random: Random) -> None:
        super().__init__(engine, settings)
        self._random = random
        self._meant: tuple[Proposal, str] | None = None

    def expect(self, used: Proposal, sql: str) -> None:
        self._meant = used, sql

    def wants_comments(self) -> bool:
        """They would be a real model's, and would be saved."""
        return False

    def link(
        self,
        question: str,
        earlier: Sequence[str] = (),
        previous: Proposal | None = None,
        evidence: str = "",
    ) -> Links:
        links = super().link(question, earlier, previous, evidence)
        if self._meant is None or not links.kept:
            return links
        used, sql = self._meant
        kept = self._tables(links, used)
        decoys = self._decoys(links, kept, question, sql)
        values = [*links.values, *decoys]
        if decoys:
            self._random.shuffle(values)
        return replace(links, kept=kept, values=tuple(values))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _tables(self, links: Links, used: Proposal) -> Proposal:
        names = list(links.kept)
        spare = [table.name for table in links.tables if table.name not in {*names, *used}]
        if spare and len(names) < CROWDED and self._chance(DISTRACTOR):
            names = joined(self.catalog(), [self._random.choice(spare[:3])], names)
        if len(used) > 1 and self._chance(HIDDEN_TABLE):
            names = [name for name in names if name != list(used)[-1]]
        return {name: links.kept.get(name, ()) for name in names}

    def _decoys(self, links: Links, kept: Proposal, question: str, sql: str) -> list[ValueMatch]:
        """Real databases hold a title that spells an idle word, and one name in two columns."""
        labels = [
            (table.name, column.name)
            for table in links.tables
            for column in table.columns
            if table.name in kept and LABEL.search(column.name)
        ]
        taken = GRAMMAR_WORDS | _quoted_words(sql)
        idle = [w for w in words(question) if w not in taken and w.isalpha() and len(w) > 3]
        decoys = []
        if labels and idle and self._chance(IDLE_VALUE):
            decoys.append(
                ValueMatch(*self._random.choice(labels), self._random.choice(idle).title())
            )
        # Only where the question names the right table can the two be told apart.
        for match in links.values[:1]:
            others = [place for place in labels if place[0] != match.table]
            if others and fold(match.table) in fold(question) and self._chance(NAMESAKE):
                decoys.append(ValueMatch(*self._random.choice(others), match.value))
        return decoys

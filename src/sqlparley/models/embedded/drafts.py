"""Guesses a reply's next tokens. Checking several costs little more than writing one, and a reply
mostly repeats the schema's names, its own proposal and the last query. No guess can change it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

Encode = Callable[[str], list[int]]
Weighted = tuple[str, float]

STOCK_PHRASES = (
    ")\nroles: select, join, condition, group, order\nsql: select",
    ")\nroles: select, join, condition\nsql: select",
    ")\nroles: select, condition\nsql: select count(*) from",
    ")\nroles: select, join, group, order\nsql: select",
    *(" group by", " order by count(*) desc limit 1", " having count(*) > 1", ", count(*) from"),
    *(" where strftime('%Y',", ") = '2024' group by", " strftime('%Y-%m',", ") desc limit 10"),
    *(" is not null", " not in (select", " count(distinct", " avg(julianday(", ") - julianday("),
    *(" 100.0 * sum(case when", " then 1 else 0 end) / count(*) from"),
)
ROLE_WORDS = {"condition": " where | having ", "group": " group by ", "order": " order by "}
TABLE = re.compile(r"(\w+)\((.*?)\)(?=$|, \w+\()", re.MULTILINE)
# How much each source counts. These and the next were tuned on replies of the training data.
QUESTION, NAME, STOCK, OWN, BASE, PROPOSED = 0.2, 2.5, 1.75, 0.8, 3.0, 4.0
LONGEST_MATCH, LONGEST_DRAFT = 6, 16
UNSEEN = 2.5  # the weight of a token that no source suggests
LEAST_CHANCE = 0.25  # below it, checking a token costs more than it is likely to save


class Drafter:
    """Every source votes on the next token, twice as strongly for each token that it matches."""

    def __init__(self, encode: Encode, prompt: str, opening: str, recent: Sequence[int]) -> None:
        """`recent` is the last reply, which a reply to the same prompt will resemble."""
        self._encode, self._prompt = encode, prompt
        self._followers = defaultdict[tuple[int, ...], dict[int, float]](lambda: defaultdict(float))
        self._tokens, self._has_proposal = encode(f"\n{opening}"), False
        self._learn(recent, BASE)
        self._read(_before_the_proposal(prompt))
        self.add([], opening)

    def add(self, tokens: Iterable[int], text: str) -> None:
        """`text` is the whole reply so far."""
        for token in tokens:
            if self._has_proposal:
                self._count(self._tokens, token, OWN)
            self._tokens.append(token)
        if not self._has_proposal and "\n" in text:
            self._has_proposal = True
            self._read(_after_the_proposal(self._prompt, text.partition("\n")[0]))

    def draft(self) -> list[int]:
        tokens, chance = self._tokens[-LONGEST_MATCH:], 1.0
        known = len(tokens)
        while len(tokens) - known < LONGEST_DRAFT and (votes := self._votes(tokens)):
            token = max(votes, key=votes.__getitem__)
            chance *= votes[token] / (sum(votes.values()) + UNSEEN)
            if chance < LEAST_CHANCE:
                break
            tokens.append(token)
        return tokens[known:]

    def _votes(self, tokens: list[int]) -> dict[int, float]:
        votes = defaultdict[int, float](float)
        for size in range(1, min(len(tokens), LONGEST_MATCH) + 1):
            for token, weight in self._followers.get(tuple(tokens[-size:]), {}).items():
                votes[token] += weight * 2 ** (size - 1)
        return votes

    def _read(self, texts: Iterable[Weighted]) -> None:
        for text, weight in texts:
            self._learn(self._encode(text), weight)

    def _learn(self, tokens: Sequence[int], weight: float) -> None:
        for place in range(1, len(tokens)):
            self._count(tokens[max(place - LONGEST_MATCH, 0) : place], tokens[place], weight)

    def _count(self, before: Sequence[int], token: int, weight: float) -> None:
        for size in range(1, min(len(before), LONGEST_MATCH) + 1):
            self._followers[tuple(before[-size:])][token] += weight


def _before_the_proposal(prompt: str) -> Iterator[Weighted]:
    yield from ((phrase, STOCK) for phrase in ("\npropose:", *STOCK_PHRASES))
    rest = []
    for line in prompt.splitlines():
        if table := TABLE.match(line):
            yield f" {table[1]}(", NAME
            for name in re.findall(r"(?:^|, )(\w+) ", table[2]):
                yield from ((f"({name}", NAME / 4), (f" {name}", NAME / 4))
            yield from ((f" {value}", NAME / 4) for value in re.findall("'.*?'", table[2]))
        elif line.startswith("Base SQL: "):
            yield "\n" + _reply_with(line.removeprefix("Base SQL: ")), BASE
        else:
            rest.append(line)
    yield "\n".join(rest), QUESTION


def _after_the_proposal(prompt: str, proposal: str) -> Iterator[Weighted]:
    tables = TABLE.findall(proposal)
    columns = [f"{table}.{name}" for table, names in tables for name in names.split(", ") if name]
    for column in columns:
        yield from ((f" {column}", PROPOSED), (f"({column})", PROPOSED / 2))
    for table, _ in tables[:1]:
        yield f" from {table}", 3 * PROPOSED
    if columns:
        yield f" select {columns[0]}", PROPOSED
        yield from ((f" {word} {columns[-1]}", PROPOSED) for word in ("where", "by"))
    for values in re.findall("^Values: (.*)", prompt, re.MULTILINE):
        yield from ((f" where {test}", PROPOSED) for test in values.split("; "))


def _reply_with(sql: str) -> str:
    """Roughly the reply that ends in this query."""
    used: dict[str, dict[str, None]] = {name: {} for name in re.findall(r" from (\w+)", sql)}
    for table, column in re.findall(r"([^\W\d]\w*)\.(\w+)", sql):
        used.setdefault(table, {})[column] = None
    proposal = ", ".join(f"{table}({', '.join(columns)})" for table, columns in used.items())
    roles = ["select", *["join"] * (len(used) > 1)]
    roles += [role for role, words in ROLE_WORDS.items() if re.search(words, sql)]
    return f"propose: {proposal}\nroles: {', '.join(roles)}\nsql: {sql}"

"""The side of the network's input that depends on the schema alone."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sqlparley.database.snapshot import TYPE_WORDS, declared_kind
from sqlparley.linking.links import STAR, ColumnScores
from sqlparley.linking.sese.wording import name_words, stem
from sqlparley.models.embedder import Vectors
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.names import Proposal

TRAITS = 22
STAR_WORDS = ("everything",)

Item = tuple[str, str | None]
"""(table, None), (table, "*") or (table, column)."""
Phrase = tuple[str, ...]


def phrases(table: Table, label: str = "") -> list[tuple[Phrase, Phrase]]:
    """The words of each item's name and comment. With no comment, a name is put in its table."""
    name = name_words(label or table.name)
    topic = name_words(table.comment) if table.comment else name
    found = [(name, topic), (STAR_WORDS, topic + STAR_WORDS)]
    for column in table.columns:
        own = name_words(column.name)
        in_table = tuple(dict.fromkeys(name + own))
        found.append((own, name_words(column.comment) if column.comment else in_table))
    return found


class Schema:
    """Some tables of a catalog as one list of items: each table, its `*`, then its columns."""

    def __init__(
        self,
        catalog: Catalog,
        tables: Sequence[Table],
        cache: VectorCache,
        wording: Sequence[Table] = (),
    ) -> None:
        """`wording` is the same tables under other names, to be read in place of theirs."""
        self.tables = tables
        self.items: list[Item] = [
            (table.name, column)
            for table in tables
            for column in (None, STAR, *(column.name for column in table.columns))
        ]
        self.places = {item: place for place, item in enumerate(self.items)}
        worded = (phrases(table, catalog.short_name(table.name)) for table in wording or tables)
        names, comments = zip(*(pair for pairs in worded for pair in pairs), strict=True)
        self.words = sorted({word for phrase in (*names, *comments) for word in phrase})
        self.stems = set(map(stem, self.words))
        cache.store(self.words)
        self.word_vectors = cache.vectors(self.words)
        self.name_shares, self.comment_shares = self._shares(names), self._shares(comments)
        self.spellings = [f" {' '.join(stem(w) or w for w in name)} " for name in names]
        self.arrays = {
            "names": _unit(self.name_shares.T @ self.word_vectors),
            "comments": _unit(self.comment_shares.T @ self.word_vectors),
            "traits": self._traits(catalog, names),
            **self._structure(catalog),
        }

    def places_of(self, proposal: Proposal) -> list[int]:
        items = ((table, c) for table, columns in proposal.items() for c in (None, *columns))
        return [self.places[item] for item in items if item in self.places]

    def by_name(self, scores: Sequence[float]) -> tuple[dict[str, float], ColumnScores]:
        """The items' scores, as those of the tables and those of the columns."""
        scored = list(zip(self.items, scores, strict=True))
        return (
            {table: score for (table, column), score in scored if column is None},
            {(table, column): score for (table, column), score in scored if column is not None},
        )

    def _shares(self, texts: Sequence[Phrase]) -> Vectors:
        """Words by items: the part of each item's phrase that a word makes up."""
        rows = {word: row for row, word in enumerate(self.words)}
        shares = np.zeros((len(rows), len(texts)), np.float32)
        for place, phrase in enumerate(texts):
            for word in phrase:
                shares[rows[word], place] = 1 if stem(word) else 0.2
        shares /= shares.sum(axis=0)
        return shares

    def _traits(self, catalog: Catalog, names: Sequence[Phrase]) -> Vectors:
        namesakes, rows = Counter(names), list[list[float]]()
        for table in self.tables:
            keys = catalog.keys_of(table.name)
            parents = sum(key.child == table.name for key in keys)
            sizes = (len(self.tables), len(table.columns), parents, len(keys) - parents)
            shared = [math.log1p(size) / 2 for size in sizes]
            kinds = Counter(declared_kind(column, catalog.dialect) for column in table.columns)
            rows += [[*shared, 1, 0, *(kind in kinds for kind in TYPE_WORDS)], [*shared, 0, 1]]
            for place, column in enumerate(table.columns):
                name, kind = names[len(rows)], declared_kind(column, catalog.dialect)
                about = [
                    math.log(namesakes[name]) / 2,
                    1 / len(name),
                    1 / (1 + place),
                    1 / kinds[kind],
                    kind == "text",
                    not set(name).isdisjoint(name_words(table.stored_name)),
                    *_key_roles(catalog, table, column),
                ]
                rows.append([*shared, 0, 0, *(kind == other for other in TYPE_WORDS), *about])
        return np.array([row + [0] * (TRAITS - len(row)) for row in rows], np.float32)

    def _structure(self, catalog: Catalog) -> dict[str, Vectors]:
        number = {table.name: place for place, table in enumerate(self.tables)}
        owner, heads, leads_to = np.zeros((3, len(self.items), len(number)), np.float32)
        for place, (table, column) in enumerate(self.items):
            owner[place, number[table]] = 1
            heads[place, number[table]] = column is None
        parents = np.zeros((len(number), len(number)), np.float32)
        for key in (key for table in number for key in catalog.keys_of(table)):
            if key.child in number and key.parent in number and key.child != key.parent:
                parents[number[key.child], number[key.parent]] = 1
                for ours, theirs in key.pairs:
                    leads_to[self.places[key.child, ours], number[key.parent]] = 1
                    if (key.parent, theirs) in self.places:  # it may be a hidden rowid
                        leads_to[self.places[key.parent, theirs], number[key.child]] = 1
        near = np.linalg.matrix_power(parents + parents.T + np.eye(len(number)), 4) > 0
        return {
            "owner": owner,
            "heads": heads.T.copy(),
            "members": (owner - heads).T.copy(),
            "leads_to": leads_to,
            "parents": parents,
            "near": near.astype(np.float32),
        }


def _unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def _key_roles(catalog: Catalog, table: Table, column: Column) -> list[bool]:
    target = catalog.referenced(table.name, column.name)
    return [
        column.primary_key,
        target is not None,
        target is not None and target[0] == table.name,
        catalog.identity(table.name, column.name) == (table.name, column.name),
        name_words(column.name)[-1] == "id",
        name_words(column.name)[-1] in ("name", "title"),
    ]

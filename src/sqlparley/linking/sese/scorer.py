"""Runs the network on one snapshot of a database."""

from collections.abc import Sequence
from dataclasses import replace

from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.links import Links, keep
from sqlparley.linking.sese.features import Candidate, Request, features
from sqlparley.linking.sese.network import Network, sigmoid
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.shortlist import Shortlist, needs_shortlist
from sqlparley.linking.sese.weights import Weights
from sqlparley.linking.values import ValueFinder, ValueMatch
from sqlparley.linking.vocabulary import stems
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.catalog import Table
from sqlparley.sql.names import Proposal
from sqlparley.text import fold

# Of the columns that hold one value, those far behind the likeliest are not offered.
RIVAL_SHARE = 0.8


class ValueSource:
    def __init__(self, snapshot: Snapshot) -> None:
        tables = snapshot.catalog.tables
        names = {t.name for t in tables} | {column.name for t in tables for column in t.columns}
        self._snapshot = snapshot
        self._finder = ValueFinder(snapshot, {word for name in names for word in stems(name)})

    def find(self, question: str, tables: Sequence[Table]) -> list[Candidate]:
        by_name = {table.name: table for table in tables}
        return [
            Candidate(match, self._snapshot.samples(by_name[match.table])[match.column].repeats)
            for match in self._finder.find(question, tables)
        ]


class Scorer:
    def __init__(self, snapshot: Snapshot, weights: Weights) -> None:
        self._catalog, self._thresholds = snapshot.catalog, weights.thresholds
        self._network = Network(weights.layers)
        self._values = ValueSource(snapshot)
        self._cache = VectorCache()
        self._index = (
            Shortlist(self._catalog, self._cache)
            if needs_shortlist(self._catalog)
            else Schema(self._catalog, self._catalog.tables, self._cache)
        )

    def link(
        self,
        question: str,
        earlier: Sequence[str],
        previous: Proposal,
        evidence: str,
        *,
        values: bool,
    ) -> Links:
        request = Request(question, earlier, previous, evidence)
        schema, others = self._schema(request)
        if values:
            request = replace(request, candidates=self._values.find(question, schema.tables))
        logits = self._network(features(schema, [request], self._cache))
        item_scores, value_scores = (sigmoid(part[0]).tolist() for part in logits)
        tables, columns = schema.by_name(item_scores)
        limits = self._thresholds
        kept = keep(self._catalog, tables, columns, limits.table, limits.column)
        matches = dict(zip((c.match for c in request.candidates), value_scores, strict=False))
        ranked = sorted(schema.tables, key=lambda table: -tables[table.name])
        return Links((*ranked, *others), columns, self._meant(matches, kept), tables, kept)

    def _schema(self, request: Request) -> tuple[Schema, list[Table]]:
        if isinstance(self._index, Schema):
            return self._index, []
        tables, others = self._index.choose(request)
        return Schema(self._catalog, tables, self._cache), others

    def _meant(self, scores: dict[ValueMatch, float], kept: Proposal) -> tuple[ValueMatch, ...]:
        best: dict[str, float] = {}
        return tuple(
            match
            for match in sorted(scores, key=scores.__getitem__, reverse=True)
            if match.table in kept and scores[match] > self._thresholds.value
            if scores[match] >= RIVAL_SHARE * best.setdefault(fold(match.value), scores[match])
        )

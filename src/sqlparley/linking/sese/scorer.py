"""Runs the network on one snapshot of a database."""

from collections.abc import Sequence
from dataclasses import replace

from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.links import ColumnScores, Links, keep
from sqlparley.linking.sese.features import Candidate, Request, features
from sqlparley.linking.sese.network import Network, sigmoid
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.shortlist import Shortlist, needs_shortlist
from sqlparley.linking.sese.weights import Weights
from sqlparley.linking.values import ValueFinder, ValueMatch
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.catalog import Table
from sqlparley.sql.names import Proposal
from sqlparley.vocabulary import stems

FINALISTS = 16
# Of the values that one phrase may mean, those far behind the likeliest are not offered.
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
        tables, columns, matches = self._score(schema, request)
        limits = self._thresholds
        kept = keep(self._catalog, tables, columns, limits.table, limits.column)
        ranked = sorted(schema.tables, key=lambda table: -tables[table.name])
        return Links((*ranked, *others), columns, self._meant(matches, kept), tables, kept)

    def _schema(self, request: Request) -> tuple[Schema, list[Table]]:
        """What to score, and the tables left out. Reading a table's values costs far more than
        scoring it, so a shortlist is first scored without them, and cut down."""
        if isinstance(self._index, Schema):
            return self._index, []
        tables, others = self._index.choose(request)
        scores, _, _ = self._score(Schema(self._catalog, tables, self._cache), request)
        tables.sort(key=lambda table: (table.name not in request.previous, -scores[table.name]))
        return Schema(self._catalog, tables[:FINALISTS], self._cache), tables[FINALISTS:] + others

    def _score(
        self, schema: Schema, request: Request
    ) -> tuple[dict[str, float], ColumnScores, dict[ValueMatch, float]]:
        logits = self._network(features(schema, [request], self._cache))
        items, values = (sigmoid(part[0]).tolist() for part in logits)
        matches = (candidate.match for candidate in request.candidates)
        return *schema.by_name(items), dict(zip(matches, values, strict=False))

    def _meant(self, scores: dict[ValueMatch, float], kept: Proposal) -> tuple[ValueMatch, ...]:
        best: dict[str, float] = {}
        return tuple(
            match
            for match in sorted(scores, key=scores.__getitem__, reverse=True)
            if match.table in kept and scores[match] > self._thresholds.value
            if scores[match] >= RIVAL_SHARE * best.setdefault(match.phrase, scores[match])
        )

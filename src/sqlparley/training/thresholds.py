"""The highest thresholds at which held-out turns keep what they need."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sqlparley.linking.links import STAR, keep
from sqlparley.linking.sese.features import features
from sqlparley.linking.sese.network import Network, sigmoid
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.weights import Thresholds
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.names import Proposal
from sqlparley.training.corpus import Domain
from sqlparley.training.variation import plain_batches

TABLE_RECALL = 0.99
COLUMN_RECALL = 0.96
VALUE_THRESHOLD = 0.25
STEPS = (0.5, 0.4, 0.35, 0.3, 0.275, 0.25, 0.225, 0.2, 0.175, 0.15, 0.125, 0.1)


@dataclass(frozen=True)
class Calibration:
    thresholds: Thresholds
    turns: int
    table_recall: float
    column_recall: float


def has_tables(kept: Proposal, needed: Proposal) -> bool:
    return all(table in kept for table in needed)


def has_columns(kept: Proposal, needed: Proposal) -> bool:
    return all({*names} <= {STAR, *kept.get(table, ())} for table, names in needed.items())


def calibrate(network: Network, domains: Sequence[Domain], cache: VectorCache) -> Calibration:
    """A target that is out of reach gets the lowest step, which is the paper's threshold."""
    turns = []
    for domain in domains:
        schema = Schema(domain.catalog, domain.catalog.tables, cache)
        for batch in plain_batches(domain):
            logits = network(features(schema, batch.requests, cache)).items
            for scores, gold in zip(sigmoid(logits).tolist(), batch.golds, strict=True):
                turns.append((domain.catalog, *schema.by_name(scores), gold.used))

    def recalls(table: float, column: float) -> list[float]:
        kept = [(keep(catalog, t, c, table, column), needed) for catalog, t, c, needed in turns]
        return [float(np.mean([has(*pair) for pair in kept])) for has in (has_tables, has_columns)]

    table = next((step for step in STEPS if recalls(step, 1)[0] >= TABLE_RECALL), STEPS[-1])
    column = next((step for step in STEPS if recalls(table, step)[1] >= COLUMN_RECALL), STEPS[-1])
    thresholds = Thresholds(table, column, VALUE_THRESHOLD)
    return Calibration(thresholds, len(turns), *recalls(table, column))

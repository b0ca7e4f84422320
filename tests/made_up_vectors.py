"""MiniLM's place taken by a hash: equal texts get equal vectors, and others unrelated ones."""

import zlib

import numpy as np

from sqlparley.models import embedder


def use_made_up_vectors(monkeypatch):
    """Returns the list to which every text that is embedded gets added."""
    embedded = []

    def vectors(texts):
        embedded.extend(texts)
        seeds = (zlib.crc32(text.encode(errors="replace")) for text in texts)
        rows = [np.random.default_rng(seed).normal(size=embedder.WIDTH) for seed in seeds]
        units = [row / np.linalg.norm(row) for row in rows]
        return np.array(units, np.float32).reshape(-1, embedder.WIDTH)

    monkeypatch.setattr(embedder, "vectors", vectors)
    return embedded

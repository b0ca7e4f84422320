"""Many token sequences in one row, with no padding, and what they start with in common only once.

The questions on one schema, the episodes of one group and the turns of one episode share most of
their tokens. The result and its gradient are those of running each sequence alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface

ATTENTION = "sqlparley"
CPU_BLOCK = 128


@dataclass(frozen=True)
class Sample:
    tokens: NDArray[np.int32]
    given: int
    """How many of the tokens are the prompt. The model wrote the rest."""

    @classmethod
    def of(cls, prompt: Sequence[int], reply: Sequence[int]) -> "Sample":
        return cls(np.array([*prompt, *reply], np.int32), len(prompt))

    @property
    def written(self) -> int:
        return len(self.tokens) - self.given


@dataclass
class Pack:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    members: list[int] = field(default_factory=list)
    """Each sample's place among those that were packed."""
    paths: list[list[int]] = field(default_factory=list)
    """For each sample, where its tokens lie in the row. The last token predicts nothing."""

    def add(self, member: int, tokens: NDArray[np.int32], shared: int) -> None:
        start = len(self.tokens)
        self.tokens += tokens[shared:].tolist()
        self.positions += range(shared, len(tokens))
        before = self.paths[-1][:shared] if shared else []
        self.paths.append([*before, *range(start, len(self.tokens))])
        self.members.append(member)

    def blocks(self, device: torch.device) -> list[tuple[int, Tensor]]:
        """The row in order, as runs of tokens: how many, and the path that ends with them."""
        blocks, done = [], 0
        size = CPU_BLOCK if device.type == "cpu" else len(self.tokens)
        for path in self.paths:
            new = max(path[-1] + 1 - done, 0)
            for start in range(len(path) - new, len(path), size):
                seen = path[: start + size]
                blocks.append((len(seen) - start, torch.tensor(seen, device=device)))
            done += new
        return blocks


def packs(samples: Sequence[Sample], room: int) -> Iterator[Pack]:
    """A sample of over `room` tokens gets a pack of its own."""
    pack, last = Pack(), np.empty(0, np.int32)
    for member in sorted(range(len(samples)), key=lambda n: samples[n].tokens.tobytes()):
        tokens = samples[member].tokens[:-1]
        length = min(len(tokens), len(last))
        shared = int(np.argmin(np.append(tokens[:length] == last[:length], False)))
        if pack.members and len(pack.tokens) + len(tokens) - shared > room:
            yield pack
            pack, shared = Pack(), 0
        pack.add(member, tokens, shared)
        last = tokens
    if pack.members:
        yield pack


def _attention(
    module: torch.nn.Module, query: Tensor, key: Tensor, value: Tensor, *rest: Any, **options: Any
) -> Any:
    blocks = options.pop("packed_blocks", None)
    if blocks is None:
        return AttentionInterface()["sdpa"](module, query, key, value, *rest, **options)
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    window = options.get("sliding_window") or key.shape[2]
    parts = []
    queries = torch.split(query, [count for count, _ in blocks], 2)
    for part, (count, path) in zip(queries, blocks, strict=True):
        mask = torch.ones(count, len(path), dtype=torch.bool, device=path.device)
        mask = mask.tril(len(path) - count).triu(len(path) - count - window + 1)
        seen = key.index_select(2, path), value.index_select(2, path)
        parts.append(_attend(part, *seen, mask, scale).transpose(1, 2))
    return torch.cat(parts, 1), None


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scale: float) -> Tensor:
    _, heads, count, width = query.shape
    groups = heads // key.shape[1]
    query, mask = query.reshape(1, -1, groups * count, width), mask.repeat(groups, 1)
    if query.device.type == "cpu":  # where two plain products are several times as fast
        bias = torch.where(mask, 0, -torch.inf).to(query.dtype)
        scores = torch.baddbmm(bias, query[0], key[0].mT, alpha=scale)
        attended = torch.bmm(scores.softmax(-1), value[0])
    else:
        attended = functional.scaled_dot_product_attention(query, key, value, mask, scale=scale)
    return attended.reshape(1, heads, count, -1)


AttentionInterface.register(ATTENTION, _attention)
AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])

"""The arithmetic of TRUST-SQL's Dual-Track GRPO."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

import torch
from torch import Tensor

CLIP_LOW, CLIP_HIGH = 0.2, 0.28
MOST_ADVANTAGE = 10.0


def advantages(rewards: Sequence[float | None]) -> list[float]:
    """Within one group. An aborted episode has no reward, and stays out of the statistics."""
    valid = [reward for reward in rewards if reward is not None]
    if len(set(valid)) < 2:
        return [0.0] * len(rewards)
    mean, spread = fmean(valid), pstdev(valid) + 1e-6
    scaled = [0.0 if reward is None else (reward - mean) / spread for reward in rewards]
    return [max(-MOST_ADVANTAGE, min(MOST_ADVANTAGE, advantage)) for advantage in scaled]


@dataclass(frozen=True)
class Track:
    """One episode's credit on one track."""

    weight: float
    advantage: float
    mask: Tensor
    """Over the episode's tokens: 1 on those that the track answers for."""

    def loss(self, new: Tensor, old: Tensor, start: int = 0) -> Tensor:
        """The part of the episode's loss that falls on the tokens with these log probabilities."""
        ratio = (new - old).exp()
        clipped = ratio.clamp(1 - CLIP_LOW, 1 + CLIP_HIGH)
        losses = -torch.minimum(ratio * self.advantage, clipped * self.advantage)
        mask = self.mask[start : start + len(new)].to(new.device)
        return self.weight * (mask * losses).sum() / max(1, int(self.mask.sum()))

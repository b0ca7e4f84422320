"""The policy behind the model protocol, writing many replies at once.

Replies that are the same so far share a row of the batch, as most of a group's do for a while.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from sqlparley.errors import ContextOverflowError, ModelError
from sqlparley.models import embedder
from sqlparley.models.protocol import Message, Reply, Request, Traits
from sqlparley.training.packing import Pack, Sample, packs
from sqlparley.training.policy import Policy

PACKS_AT_ONCE = 8  # with no backward pass to come, a token takes far less memory


@dataclass(frozen=True, kw_only=True)
class Sampled(Reply):
    sample: Sample
    """The very tokens: encoding the text again might give others."""


@dataclass
class _Draft:
    request: Request
    prompt: list[int]
    random: Random
    written: list[int] = field(default_factory=list)
    log_probability: float = 0.0


class Sampler:
    def __init__(self, policy: Policy, traits: Traits, at_once: int) -> None:
        self._policy, self.traits, self._at_once = policy, traits, at_once

    def generate(self, request: Request) -> list[Reply]:
        replies = []
        for reply in self.generate_all([request] * request.count):
            if isinstance(reply, ModelError):
                raise reply
            replies.append(reply)
        return replies

    def score(self, messages: Sequence[Message], continuation: str) -> None:
        return None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return embedder.embed(texts)

    @torch.no_grad()
    def generate_all(self, requests: Sequence[Request]) -> list[Reply | ModelError]:
        policy, randoms = self._policy, {r.seed: Random(r.seed) for r in requests}
        drafts = [
            _Draft(r, policy.template.chat(r.messages, r.opening), randoms[r.seed])
            for r in requests
        ]
        fitting = [
            d for d in drafts if len(d.prompt) + d.request.max_tokens <= policy.context_tokens
        ]
        with policy.autocast():
            for start in range(0, len(fitting), self._at_once):
                part = fitting[start : start + self._at_once]
                prompts = [Sample.of(draft.prompt, ()) for draft in part]
                for pack in packs(prompts, PACKS_AT_ONCE * policy.pack_tokens):
                    self._write(pack, [part[member] for member in pack.members])
        return [self._reply(draft) for draft in drafts]

    def _reply(self, draft: _Draft) -> Reply | ModelError:
        template = self._policy.template
        if not draft.written:
            return ContextOverflowError(f"A prompt of {len(draft.prompt):,} tokens does not fit.")
        return Sampled(
            draft.request.opening + template.decode(draft.written),
            complete=draft.written[-1] == template.end,
            log_probability=draft.log_probability,
            prompt_tokens=len(draft.prompt),
            reply_tokens=len(draft.written),
            sample=Sample.of(draft.prompt, draft.written),
        )

    def _write(self, pack: Pack, drafts: list[_Draft]) -> None:
        policy, paths = self._policy, list(dict.fromkeys(map(tuple, pack.paths)))
        cache, mask = self._read_prompts(pack, paths)
        # Each unfinished draft, with the row that holds its past and the token to read next.
        live = [
            (draft, (paths.index(tuple(path)), draft.prompt[-1]))
            for draft, path in zip(drafts, pack.paths, strict=True)
        ]
        while live:
            rows = {key: row for row, key in enumerate(dict.fromkeys(key for _, key in live))}
            parents, tokens = map(list, zip(*rows, strict=True))
            if parents != list(range(len(mask))):
                cache.reorder_cache(policy.tensor(parents))
            mask = torch.nn.functional.pad(mask[parents], (0, 1), value=1)
            logits = policy.model(
                policy.tensor(tokens)[:, None],
                attention_mask=mask,
                position_ids=mask.sum(1, keepdim=True) - 1,
                cache=cache,
                use_cache=True,
            ).logits[[rows[key] for _, key in live], -1]
            _extend([draft for draft, _ in live], logits.float())
            live = [
                (draft, (rows[key], draft.written[-1]))
                for draft, key in live
                if draft.written[-1] != policy.template.end
                and len(draft.written) < draft.request.max_tokens
            ]

    def _read_prompts(self, pack: Pack, paths: list[tuple[int, ...]]) -> tuple[Any, Tensor]:
        """The cache with a row for each path, padded on the left, and its attention mask."""
        policy, width = self._policy, max(map(len, paths))
        whole = {"cache": DynamicCache()} if policy.pack_tokens else {}
        read = policy.model(**policy.inputs(pack), **whole, use_cache=True, logits_to_keep=1)
        places = policy.tensor([[-1] * (width - len(path)) + list(path) for path in paths])
        for layer in read.cache.layers if policy.pack_tokens else ():
            layer.keys, layer.values = (
                part[0][:, places].transpose(0, 1) for part in (layer.keys, layer.values)
            )
        return read.cache, (places >= 0).long()


def _extend(drafts: list[_Draft], logits: Tensor) -> None:
    """Each draws from its own generator, so what else is in the batch does not matter."""
    heat = logits.new_tensor([[max(draft.request.temperature, 1e-4)] for draft in drafts])
    draws = logits.new_tensor([[1 - draft.random.random()] for draft in drafts])
    cumulative = (logits / heat).softmax(-1).cumsum(-1)
    tokens = torch.searchsorted(cumulative, draws * cumulative[:, -1:])
    scores = logits.log_softmax(-1).gather(1, tokens)
    for draft, [token], [score] in zip(drafts, tokens.tolist(), scores.tolist(), strict=True):
        draft.written.append(token)
        draft.log_probability += score

"""Writes one reply, token by token, and notes where it nearly took another way."""

import math
import time
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sqlparley.models.embedded.constraints import Constraint
from sqlparley.models.embedded.drafts import Drafter
from sqlparley.models.embedded.runtime import Runtime
from sqlparley.models.protocol import Fork, Reply, Request

Scores = NDArray[np.float32]

LEAST_FORK = math.log(0.01)
MOST_FORKS = 8
MOST_REFUSED = 2000  # tokens tried against the constraint in one place, before it is given up


class Writer:
    def __init__(
        self, runtime: Runtime, prompt: list[int], request: Request, random: np.random.Generator
    ) -> None:
        self._runtime, self._prompt, self._request, self._random = runtime, prompt, request, random
        constraint = Constraint(dict(request.names))
        self._constraint = (
            constraint if request.names and constraint.allows(request.opening) else None
        )
        self._written: list[int] = []
        self._forks: list[Fork] = []
        self._log_probability = 0.0

    def reply(self) -> Reply:
        started, runtime, request = time.perf_counter(), self._runtime, self._request
        prompt, written = self._prompt, self._written
        recent = runtime.last_reply(runtime.chat(request.messages))
        drafter = Drafter(runtime.encode, request.messages[0].content, request.opening, recent)
        while runtime.end not in written[-1:] and len(written) < request.max_tokens:
            before = len(written)
            draft = drafter.draft()[: request.max_tokens - before - 1]
            rows = runtime.log_probabilities(prompt + written + draft, keep=len(draft) + 1)
            for scores, guess in zip(rows, [*draft, None], strict=True):
                token = self._write(scores)
                if token != guess or token == runtime.end:  # later rows follow another token
                    break
            drafter.add(written[before:], self._text())
        forks = sorted(self._forks, key=lambda fork: -fork.log_probability)
        return Reply(
            self._text(),
            runtime.end in written[-1:],
            log_probability=self._log_probability,
            prompt_tokens=len(prompt),
            reply_tokens=len(written),
            seconds=time.perf_counter() - started,
            forks=tuple(forks[:MOST_FORKS]),
        )

    def _write(self, scores: Scores) -> int:
        token = self._pick(scores)
        for other in map(int, np.flatnonzero(scores > LEAST_FORK)):
            if other != token and self._allows(other):
                chance = self._log_probability + float(scores[other])
                self._forks.append(Fork(self._text(other), chance, other == self._runtime.end))
        self._log_probability += float(scores[token])
        self._written.append(token)
        return token

    def _pick(self, scores: Scores) -> int:
        if temperature := self._request.temperature:
            # Adding Gumbel noise and taking the best is sampling from the softmax.
            scores = scores + (temperature * self._random.gumbel(size=len(scores))).astype("f4")
        if self._allows(best := int(scores.argmax())):
            return best
        ranked = islice(map(int, np.argsort(-scores)), MOST_REFUSED)
        if (allowed := next(filter(self._allows, ranked), None)) is None:
            self._constraint = None
        return best if allowed is None else allowed

    def _allows(self, token: int) -> bool:
        is_whole = token == self._runtime.end
        return not self._constraint or self._constraint.allows(self._text(token), is_whole=is_whole)

    def _text(self, *further: int) -> str:
        return self._request.opening + self._runtime.decode([*self._written, *further])

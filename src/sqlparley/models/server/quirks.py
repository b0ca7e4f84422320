"""What a server has taught us about itself, and the request body that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from sqlparley.models.protocol import Request
from sqlparley.models.server.failure import Failure


@dataclass(frozen=True)
class Quirks:
    refused_fields: frozenset[str] = frozenset()
    cap_limit: int | None = None

    def options(self, request: Request, cap: int) -> dict[str, object]:
        """The fields of the body that a server may refuse."""
        # The older name goes first: a server that lacks the newer one ignores it without a word.
        renamed = "max_tokens" in self.refused_fields
        options: dict[str, object] = {
            "max_completion_tokens" if renamed else "max_tokens": min(cap, self.cap_limit or cap),
            "temperature": request.temperature,
            "seed": request.seed,
        }
        if request.temperature > 0:
            options["logprobs"] = True
            if request.count > 1:
                options["n"] = request.count
        return {name: value for name, value in options.items() if name not in self.refused_fields}

    def adapted_to(self, failure: Failure, sent: Mapping[str, object]) -> Self | None:
        """None if the failure suggests no change that is still untried."""
        if limit := failure.stated_cap_limit:
            is_news = self.cap_limit is None or limit < self.cap_limit
            return replace(self, cap_limit=limit) if is_news else None
        if name := failure.refused_field(sent):
            return replace(self, refused_fields=self.refused_fields | {name})
        return None

"""Getting one completion out of a server: adapt the request, wait and retry, or give up."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlparley.errors import ModelError
from sqlparley.models.protocol import Request
from sqlparley.models.server.advice import explain
from sqlparley.models.server.completion import Choice, Completion, read_completion
from sqlparley.models.server.endpoint import Endpoint
from sqlparley.models.server.failure import Failure
from sqlparley.models.server.quirks import Quirks
from sqlparley.models.server.transport import Response, post
from sqlparley.text import encodable

BACK_OFF_SECONDS = (1, 2, 4, 8, 8)
LONGEST_WAIT_SECONDS = 60


@dataclass
class Connection:
    endpoint: Endpoint
    model_name: str
    deadline: float
    sleep: Callable[[float], object]
    window: int | None
    quirks: Quirks = field(default_factory=Quirks)

    def complete(self, request: Request, cap: int) -> Completion:
        """At least one choice, and perhaps fewer than the request's count."""
        give_up_at = time.monotonic() + self.deadline
        back_offs = iter(BACK_OFF_SECONDS)
        quirks = self.quirks
        while True:
            options = quirks.options(request, cap)
            response = self._post(request, options, give_up_at)
            if response and response.status == 200 and (found := read_completion(response.text)):
                # Kept only now that they have worked: an error may name a field by chance.
                self.quirks = quirks
                return found
            failure = Failure.read(response) if response else None
            if failure and failure.is_cut_off:
                return Completion((Choice("", "length"),), shows_reasoning=True)
            if failure and failure.is_overflow:
                self._learn_window(failure.stated_window)
                raise explain(failure, self.endpoint, self.model_name)
            if failure and (adapted := quirks.adapted_to(failure, options)):
                quirks = adapted
                continue
            wait = _wait_before_retry(failure, next(back_offs, None))
            if wait is None or wait > min(LONGEST_WAIT_SECONDS, give_up_at - time.monotonic()):
                raise explain(failure, self.endpoint, self.model_name)
            self.sleep(wait)

    def _post(
        self, request: Request, options: dict[str, object], give_up_at: float
    ) -> Response | None:
        messages = [
            {"role": message.role, "content": encodable(message.content)}
            for message in request.messages
        ]
        body = {"model": encodable(self.model_name), "messages": messages, **options}
        try:
            return post(self.endpoint, body, give_up_at - time.monotonic())
        except TimeoutError:
            raise ModelError(
                f"The server at {self.endpoint.address} did not finish its reply within "
                f"{self.deadline:g} s. Check that it is not overloaded, or raise --deadline."
            ) from None

    def _learn_window(self, stated: int) -> None:
        if stated > 0:
            self.window = min(stated, self.window or stated)


def _wait_before_retry(failure: Failure | None, back_off: float | None) -> float | None:
    if back_off is None or (failure and not failure.may_pass):
        return None
    if failure and failure.retry_after is not None:
        return failure.retry_after
    return back_off * random.uniform(0.75, 1)

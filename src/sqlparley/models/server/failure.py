"""Reading a response that is no completion: what the server is telling us."""

import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Self

from sqlparley.models.server.loose_json import parse, pick
from sqlparley.models.server.transport import Response

OVERFLOW = (
    r"context_length_exceeded|exceed_context_size|maximum (context|model) length|max_model_len"
    r"|exceed[^.]{0,40}context (length|size|window|limit)|context (size|length)[^.]{0,20}exceeded"
    r"|context length is only|(prompt|input) (is )?too long"
)
WINDOW = (
    r"(?:context (?:length|size|window)|model length|max_model_len|max_total_tokens"
    r"|configured limit|tokens >)(?: is| of| only|[ (=:])*(\d[\d,]*)"
)
CAP_LIMIT = r"max_(?:completion_)?tokens.*?(?:at most|less than or equal to|<=)\W*(\d[\d,]*)"
# llama.cpp refuses `n` without using that name.
OTHER_NAMES = {"n": "n|n_cmpl|one completion choice", "logprobs": "logprobs|top_logprobs"}


@dataclass(frozen=True, repr=False)
class Failure:
    status: int
    message: str = ""
    """The server's own words, which may echo a secret."""
    labels: str = ""
    """The error's code and type."""
    parameter: str = ""
    stated_window: int = 0
    retry_after: float | None = None

    @classmethod
    def read(cls, response: Response) -> Self:
        body = parse(response.text)
        if isinstance(body, list) and body:
            body = body[0]
        error = pick(dict, body, "error") or pick(dict, body)
        is_plain_text = body is None and not response.text.lstrip().startswith(("<", "{"))
        message = (
            pick(str, error, "message")
            or pick(str, error, "error")
            or _detail(error)
            or (response.text if is_plain_text and response.status >= 400 else "")
        )
        # A gateway that has already sent 200 can only put the true status in the body.
        inner_status = pick(int, error, "code") if response.status == 200 else 0
        return cls(
            status=inner_status if 400 <= inner_status < 600 else response.status,
            message=message,
            labels=f"{pick(str, error, 'code')} {pick(str, error, 'type')}",
            parameter=pick(str, error, "param"),
            stated_window=pick(int, error, "n_ctx") or _number(WINDOW, message),
            retry_after=_retry_after(response.headers),
        )

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or (self.status != 429 and self._says(OVERFLOW))

    @property
    def is_cut_off(self) -> bool:
        """OpenAI may answer with an error when reasoning uses up the whole cap."""
        return self._says("could not finish the message")

    @property
    def is_spent_quota(self) -> bool:
        return self.status == 402 or self._says("insufficient_quota|billing_hard_limit")

    @property
    def is_unknown_model(self) -> bool:
        return self.status < 500 and self._says(
            r"model_not_found|(unknown|invalid) model|\bmodel\b.*(not found|does not exist)"
        )

    @property
    def may_pass(self) -> bool:
        is_passing_status = self.status in (408, 429) or self.status >= 500
        return is_passing_status and self.status != 501 and not self.is_spent_quota

    @property
    def stated_cap_limit(self) -> int:
        return _number(CAP_LIMIT, self.message)

    def refused_field(self, sent: Collection[str]) -> str | None:
        """The field that the error is about: the one it labels, or else mentions first."""
        # OpenAI refuses logprobs with a 403, and llama.cpp some fields with a 500.
        if self.status not in (400, 403, 422, 500, 501):
            return None
        if self.parameter in sent:
            return self.parameter
        mentions = {
            name: found.start()
            for name in sent
            if (found := re.search(_as_word(OTHER_NAMES.get(name, name)), self.message, re.I))
        }
        return min(mentions, key=mentions.__getitem__, default=None)

    def _says(self, pattern: str) -> bool:
        return re.search(pattern, f"{self.labels} {self.message}", re.I) is not None


def _as_word(pattern: str) -> str:
    return rf"(?<![\w\\/-])(?:{pattern})(?![\w/-])"


def _number(pattern: str, text: str) -> int:
    found = re.search(pattern, text, re.I)
    return int(found[1].replace(",", "")) if found else 0


def _detail(error: object) -> str:
    """FastAPI's shape: a sentence, or a list of complaints about fields."""
    return pick(str, error, "detail") or "; ".join(
        f"{'.'.join(map(str, pick(list, complaint, 'loc')))}: {pick(str, complaint, 'msg')}"
        for complaint in pick(list, error, "detail")
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else None

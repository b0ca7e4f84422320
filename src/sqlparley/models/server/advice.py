"""One plain message for each failure that the client cannot work around."""

from sqlparley.errors import ContextOverflowError, ModelError
from sqlparley.models.server.endpoint import Endpoint
from sqlparley.models.server.failure import Failure


def explain(failure: Failure | None, endpoint: Endpoint, model_name: str) -> ModelError:
    """`failure` is None for a connection that broke."""
    server = f"The server at {endpoint.address}"
    if failure is None:
        return ModelError(
            f"{server} keeps dropping the connection. "
            "Check its log, and whether the base URL needs http or https."
        )
    if failure.status == 401:
        # Not quoted: servers answer with pieces of the key, which no redaction would recognise.
        problem = "rejected the credentials" if endpoint.authorization else "needs an API key"
        return ModelError(f"{server} {problem} (HTTP 401). Set OPENAI_API_KEY to a valid key.")
    words = endpoint.quote(failure.message).rstrip(".")
    evidence = f"HTTP {failure.status}: {words}" if words else f"HTTP {failure.status}"
    problem, remedy = _diagnose(failure, model_name)
    kind = ContextOverflowError if failure.is_overflow else ModelError
    return kind(f"{server} {problem} ({evidence}). {remedy}")


def _diagnose(failure: Failure, model_name: str) -> tuple[str, str]:
    check_url = "Check the base URL, which usually ends in /v1."
    if failure.is_overflow:
        return (
            "cannot fit the prompt in the model's context window",
            "Lower --context-tokens, or give the model a larger window.",
        )
    if failure.is_spent_quota:
        return "says that the account's quota is spent", "Add credit, or use another API key."
    if failure.is_unknown_model:
        return f"has no model named {model_name!r}", "Check --model against the models it serves."
    if failure.may_pass:
        wait = f"in {failure.retry_after:.0f} s" if failure.retry_after else "later"
        if failure.status == 429:
            return "is limiting the rate of requests", f"Try again {wait}."
        return "is failing", f"Check its log, or try again {wait}."
    if failure.status == 403:
        return "denied access", "Check that the key in OPENAI_API_KEY may use this model."
    if failure.status in (404, 405, 501):
        return "has no chat API at that path", check_url
    if failure.status >= 400:
        return "refused the request", "Check that --model names a chat model."
    if failure.status >= 300:
        return "redirects elsewhere", "Give the final address as the base URL."
    return "did not answer with a chat completion", check_url

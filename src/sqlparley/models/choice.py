"""Picks the backend. Unless a model is named, it is the embedded one and nothing is sent out."""

import os

from sqlparley.errors import UsageError
from sqlparley.models.protocol import Model
from sqlparley.settings import DEFAULT_DEADLINE


def choose_model(
    model: str | Model | None = None,
    base_url: str | None = None,
    *,
    api_key: str | None = None,
    adapter: str | os.PathLike[str] | None = None,
    context_tokens: int | None = None,
    deadline: float = DEFAULT_DEADLINE,
) -> Model:
    if model is not None and not isinstance(model, str):
        return model
    name = model or os.environ.get("SQLPARLEY_MODEL")
    if name and adapter:
        raise UsageError("An adapter is for the embedded model, but a server's model is named too.")
    if name:
        from sqlparley.models.server import ServerModel

        return ServerModel(
            name, base_url, api_key, context_tokens=context_tokens, deadline=deadline
        )
    if base_url:
        raise UsageError("A base URL needs the name of a model on that server too (--model).")

    from sqlparley.models.embedded import EmbeddedModel

    return EmbeddedModel(adapter)

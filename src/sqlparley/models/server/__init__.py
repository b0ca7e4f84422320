"""A model behind any server that speaks OpenAI's chat API."""

from sqlparley.models.server.model import ServerModel

__all__ = ["ServerModel"]

"""The model that needs no key and no server: SmolLM2-360M-Instruct with our adapter."""

from sqlparley.models.embedded.model import EmbeddedModel

__all__ = ["EmbeddedModel"]

"""Generates conversations about any database, from its schema and rows alone.

A question and its query are drawn together, from parts that know both their SQL and their words.
"""

from sqlparley.training.data.generation.conversations import generate

__all__ = ["generate"]

"""The names of tables and columns as a person says them."""

import re

from sqlparley.sql.inferred_keys import CAMEL_CASE
from sqlparley.text import words
from sqlparley.vocabulary import singular

TABLE_PREFIX = re.compile(r"^(ref|tbl|dim|fact|fct) ")
UNCOUNTED = ("people", "data", "staff", "info", "stock", "series", "equipment", "children")


def spoken(name: str) -> str:
    return " ".join(words(CAMEL_CASE.sub(" ", name))) or name


def one(phrase: str) -> str:
    head, space, last = phrase.rpartition(" ")
    return head + space + (last if last in UNCOUNTED else singular(last))


def many(phrase: str) -> str:
    phrase = one(phrase)
    if phrase.endswith(UNCOUNTED):
        return phrase
    if phrase.endswith(("s", "x", "ch", "sh")):
        return f"{phrase}es"
    return re.sub(r"(?<![aeiou])y$", "ie", phrase) + "s"


def noun(table: str) -> str:
    """What one of a table's rows is called."""
    return one(TABLE_PREFIX.sub("", spoken(table)))

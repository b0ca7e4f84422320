"""Names as people say them, and a little grammar."""

import re
from collections.abc import Iterable

WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
PLURALS = {"person": "people", "child": "children", "man": "men", "woman": "women"}
SINGULARS = {many: one for one, many in PLURALS.items()} | {
    f"{one}s": one for one in ("movie", "cookie", "menu", "sku", "cache", "tie")
}
MOMENTS = {"on": "date", "at": "time"}
UNCHANGING = ("series", "species", "news", "staff", "aircraft", "equipment", "lens")


def humanised(name: str) -> str:
    return " ".join(filter(None, WORD_BREAK.split(name))).lower() or f'"{name}"'


def column_name(name: str) -> str:
    """`shipped_on` is no noun, but "shipped-on date" is."""
    words = humanised(name)
    start, _, last = words.rpartition(" ")
    is_moment = start.endswith("ed") and last in MOMENTS
    return f"{start}-{last} {MOMENTS[last]}" if is_moment else words


def singular(noun: str) -> str:
    start, space, last = noun.rpartition(" ")
    if last in SINGULARS:
        return start + space + SINGULARS[last]
    if last in UNCHANGING or len(last) < 4 or last.endswith(("ss", "us", "is")):
        return noun
    if last.endswith("ies"):
        return noun[:-3] + "y"
    if last.endswith(("sses", "xes", "ches", "shes", "tuses", "puses", "buses")):
        return noun[:-2]
    return noun.removesuffix("s")


def plural(noun: str) -> str:
    start, space, last = noun.rpartition(" ")
    if last in PLURALS:
        return start + space + PLURALS[last]
    if last in UNCHANGING or singular(last) != last:
        return noun
    if last in ("in", "on", "to", "by", "with", "of") or not last[-1:].isalpha():
        return f"{noun} entries"
    if re.search("[^aeiou]y$", last):
        return noun[:-1] + "ies"
    return noun + ("es" if last.endswith(("s", "x", "ch", "sh")) else "s")


def one(noun: str) -> str:
    return f"{'an' if re.match('[aeio]|u[^sn]', noun) else 'a'} {noun}"


def bare(phrase: str) -> str:
    return phrase.removeprefix("the ")


def listed(items: Iterable[str], joint: str = "and") -> str:
    *first, last = [*items] or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last


def in_quotes(text: str) -> str:
    """Doubled inside, so that a value cannot pass for more of the sentence."""
    return '"' + text.replace('"', '""') + '"'

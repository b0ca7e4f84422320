"""Small helpers for text that came from somewhere else."""

import re

# Control characters but tab and newline, line separators, and the marks that reorder a line.
ACTIVE_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return ACTIVE_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

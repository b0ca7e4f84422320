"""Small helpers for text that came from somewhere else."""

import re
import unicodedata

# Control characters but tab and newline, line separators, and the marks that reorder a line.
ACTIVE_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
WORD = re.compile(r"[^\W_]+")


def visible(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return ACTIVE_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def encodable(text: str) -> str:
    """Undecodable bytes from a terminal or a database cannot be written as UTF-8."""
    return text.encode(errors="replace").decode()


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def words(text: str) -> list[str]:
    """Without letter case, accents or punctuation, as people type when they are in a hurry."""
    if not text.isascii():
        text = "".join(
            c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)
        )
    return WORD.findall(text.casefold())


def fold(text: str) -> str:
    return " ".join(words(text))


def final_sign(text: str) -> str:
    """What folding loses and must not: 'AB+' is not 'AB-', and 'C#' is not 'C'."""
    text = text.rstrip()
    return text[len(text.rstrip("+-#")) :]
